"""A circuit in the paper's form. Encoding gates that commute, and can be brought side by side, are one layer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qfmsym.circuits.model.arrays import applied, require_state, spread
from qfmsym.circuits.model.cliffords import Carried, can_be_carried, folded
from qfmsym.circuits.model.generators import EIGENVECTORS
from qfmsym.circuits.model.operations import Group, Operation, Upload
from qfmsym.core.errors import TooLarge
from qfmsym.encoding.eigenvalues import require_dense
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.layers import Factor, Layer, Points, rotation
from qfmsym.encoding.numbers.reading import PerFeature, simplest
from qfmsym.paulis.strings import PauliString, are_independent

MAX_COUPLED_QUBITS = 20
_MAX_LISTED_QUBITS = 8  # up to here even independent rotations are listed as one gate


def _generator_on(step: Operation, register: Sequence[int]) -> np.ndarray:
    require_dense(2 ** len(register))
    values = np.array(step.diagonal.entries, float)
    matrix = np.diag(spread(values, step.qubits, register)).astype(complex)
    for _ in range(2):  # from the left, and then from the right
        for vectors, targets in step.eigenbasis:
            applied(matrix[None], vectors, list(map(register.index, targets)))
        matrix = matrix.conj().T.copy()
    return matrix


def _commute(a: Operation, b: Operation) -> bool:
    if a.letters is not None and b.letters is not None:
        own = dict(zip(a.qubits, a.letters))
        clashes = sum(
            own.get(qubit, letter) != letter for qubit, letter in zip(b.qubits, b.letters)
        )
        if not clashes or (a.is_pauli_rotation and b.is_pauli_rotation):
            return clashes % 2 == 0
    register = sorted({*a.qubits, *b.qubits})
    product = (first := _generator_on(a, register)) @ (second := _generator_on(b, register))
    return bool(
        abs(product - product.conj().T).max() <= 1e-12 * abs(first).max() * abs(second).max()
    )


@dataclass(frozen=True)
class Cluster:
    """Uploads of one layer that overlap, with their joint eigenvectors and eigenvalues."""

    qubits: tuple[int, ...]
    uploads: tuple[Upload, ...]

    @cached_property
    def _diagonalized(self) -> tuple[list[tuple[np.ndarray, tuple[int, ...]]], list[np.ndarray]]:
        """The change of basis and, in that basis, the labels of each upload's eigenvalues."""
        steps, register = [upload for upload in self.uploads], self.qubits
        require_state(len(register), len(steps))
        letters = {
            (q, letter)
            for step in steps
            for q, letter in zip(step.qubits, step.letters or "?" * len(register))
        }
        if len(steps) == 1 or (
            len(letters) == len(register) and all(letter != "?" for _, letter in letters)
        ):
            basis: list[Any] = (
                steps[0].eigenbasis
                if len(steps) == 1
                else [(EIGENVECTORS[k], (q,)) for q, k in letters if k != "Z"]
            )
            return basis, [spread(step.diagonal.labels, step.qubits, register) for step in steps]
        # A generic sum of commuting matrices has their joint eigenvectors.
        matrices, generator = (
            [_generator_on(step, register) for step in steps],
            np.random.default_rng(0),
        )
        vectors = np.linalg.eigh(
            sum(generator.uniform(1, 2) * m / (abs(m).max() or 1) for m in matrices)
        )[1]
        found = (
            np.einsum("ij,ij->j", vectors.conj(), matrix @ vectors).real for matrix in matrices
        )
        known = (np.array(step.diagonal.values, float) for step in steps)
        return [(vectors, register)], [abs(a[:, None] - b).argmin(1) for a, b in zip(found, known)]

    @property
    def eigenbasis(self) -> list[tuple[np.ndarray, tuple[int, ...]]]:
        return self._diagonalized[0]

    @cached_property
    def eigenvalues(self) -> tuple[list[PerFeature], np.ndarray]:
        """Some points and, for each joint eigenvector, the position of its own among them."""
        points: list[PerFeature] = [(0,) * len(self.uploads[0].slopes)]
        labels = np.zeros(1, int)
        for upload, own_labels in zip(self.uploads, self._diagonalized[1]):
            points, labels = _with_upload(points, labels, upload, own_labels)
        return points, labels

    @cached_property
    def _independent_slopes(self) -> list[PerFeature] | None:
        """The slopes of each Pauli string, if this is a wide cluster of independent ones.

        Strings are independent if none is a product of others, as in a chain or a tree of ZZ
        rotations. All choices of their signs then occur equally often, as on separate qubits.
        """
        if len(self.qubits) <= _MAX_LISTED_QUBITS:
            return None
        totals: dict[PauliString, PerFeature] = {}
        for step in self.uploads:
            slopes = step.slopes
            if not step.is_pauli_rotation:
                return None
            string = _string(step)
            earlier = totals.get(string, (0,) * len(slopes))
            totals[string] = _sum(earlier, slopes)
        return list(totals.values()) if are_independent(totals) else None

    def reaching(self, qubits: Set[int]) -> "Cluster":
        """Leave out the independent rotations that miss ``qubits``. They commute with the rest."""
        if self._independent_slopes is None:
            return self
        kept = [upload for upload in self.uploads if not qubits.isdisjoint(upload.qubits)]
        return Cluster(tuple(sorted(_qubits_of([*kept]))), tuple(kept))

    def factors(self) -> list[Factor]:
        step, *others = self.uploads
        slopes = step.slopes
        is_one_rotation = not others and step.is_pauli_rotation
        rotations = [slopes] if is_one_rotation else self._independent_slopes
        if rotations is not None:
            idle = [_idle(len(slopes))] * (len(self.qubits) - len(rotations))
            return [*map(rotation, rotations), *idle]
        if others and len(self.qubits) > MAX_COUPLED_QUBITS:
            raise TooLarge(
                f"The eigenvalues of overlapping gates are listed for up to {MAX_COUPLED_QUBITS} "
                f"qubits; got {len(self.qubits)}. Use fewer qubits, or Pauli rotations of which "
                "none is a product of others, such as an open chain of ZZ rotations."
            )
        points, labels = self.eigenvalues
        return [Points(tuple(points[label] for label in labels.tolist()))]


def _sum(first: PerFeature, second: PerFeature) -> PerFeature:
    return tuple(simplest(a + b) if b != 0 else a for a, b in zip(first, second))


def _with_upload(
    points: Sequence[PerFeature], labels: np.ndarray, upload: Upload, own_labels: np.ndarray
) -> tuple[list[PerFeature], np.ndarray]:
    """Add an upload's eigenvalues to ``points``. The labels give each eigenvector's place in both."""
    values = upload.diagonal.values
    shares = [tuple(simplest(slope * value) for slope in upload.slopes) for value in values]
    pairs, pair_of_vector = np.unique(labels * len(shares) + own_labels, return_inverse=True)
    places: dict[PerFeature, int] = {}
    place_of_pair = []
    for pair in pairs.tolist():
        earlier, own = divmod(pair, len(shares))
        point = _sum(points[earlier], shares[own])
        place_of_pair.append(places.setdefault(point, len(places)))
    return list(places), np.array(place_of_pair)[pair_of_vector]


def _string(step: Upload) -> PauliString:
    """Return the string of a Pauli rotation, with qubit q at bit q."""
    return PauliString.of(step.letters or "").placed(step.qubits)


def _idle(features: int) -> Factor:
    return Points(((0,) * features,) * 2)


def _clusters(uploads: Sequence[Upload]) -> list[Cluster]:
    cluster_of: dict[int, Cluster] = {}
    for upload in uploads:
        met = {id(cluster_of[q]): cluster_of[q] for q in upload.qubits if q in cluster_of}.values()
        qubits = tuple(sorted({*upload.qubits, *(q for cluster in met for q in cluster.qubits)}))
        joined = Cluster(qubits, (*(each for cluster in met for each in cluster.uploads), upload))
        cluster_of |= dict.fromkeys(qubits, joined)
    return [cluster for qubit, cluster in sorted(cluster_of.items()) if qubit == cluster.qubits[0]]


class CircuitEncoding(Encoding):
    """The encoding of a circuit. ``missing_block`` says where it lacks a trainable block, if it does."""

    missing_block: str | None

    def subs(self, *substitutions: Any, simultaneous: bool = False) -> Encoding:
        return _marked(super().subs(*substitutions, simultaneous=simultaneous), self.missing_block)


def _marked(encoding: Encoding, missing_block: str | None) -> Encoding:
    marked = CircuitEncoding.__new__(CircuitEncoding)
    marked.__dict__.update(encoding.__dict__, missing_block=missing_block)
    return marked


def _trained_qubits(block: Iterable[Operation]) -> set[int]:
    """Find the qubits that some weight of ``block`` can affect by the end of it."""
    reached: set[int] = set()
    for step in block:
        if step.has_symbols or not reached.isdisjoint(step.qubits):
            reached.update(step.qubits)
    return reached


class Layered(NamedTuple):
    """``blocks[l]`` acts before ``layers[l]``, and one more block comes last."""

    blocks: list[list[Operation]]
    layers: list[list[Cluster]]

    def in_order(self) -> Iterator[Operation | Cluster]:
        for block, layer in zip(self.blocks, [*self.layers, []]):
            yield from block
            yield from layer

    def encoding(self, qubits: int, features: int) -> Encoding:
        """A layer's eigenvalues span all qubits, so an idle one repeats each twice."""
        layers, idle = [], _idle(features)
        for clusters in self.layers:
            by_qubit: dict[int, list[Factor]] = {
                qubit: [] for cluster in clusters for qubit in cluster.qubits
            }
            by_qubit |= {cluster.qubits[0]: cluster.factors() for cluster in clusters}
            layers.append(
                Layer(
                    tuple(
                        factor for qubit in range(qubits) for factor in by_qubit.get(qubit, [idle])
                    )
                )
            )
        return _marked(Encoding.from_layers(layers, features, ()), self._missing_block())

    def _missing_block(self) -> str | None:
        """Name a place where the model of Eq. 2 has a trainable block and this circuit has none."""
        trained = [_trained_qubits(block) for block in self.blocks]
        for number, clusters in enumerate(self.layers[1:], 1):
            for cluster in clusters:
                if trained[number].isdisjoint(cluster.qubits):
                    return f"between its layers {number - 1} and {number}, on qubit {cluster.qubits[0]}"
        if not trained[0]:
            return "before its first layer"
        if not trained[-1]:
            return "after its last layer"
        return None


def _qubits_of(group: Group) -> set[int]:
    return {qubit for item in group for qubit in item.qubits}


class _Layering:
    """Puts each group into the earliest block or layer that it can reach."""

    def __init__(self, through_cliffords: bool, qubits: int) -> None:
        self._through_cliffords = through_cliffords
        self._qubits = qubits
        self.blocks: dict[int, list[Operation]] = defaultdict(list)
        self.layers: dict[int, list[Upload]] = defaultdict(list)
        # A qubit's place is 2l in block l, and 2l + 1 in layer l.
        self._place: dict[int, int] = defaultdict(int)
        self._present: dict[tuple[int, int], list[Operation]] = defaultdict(
            list
        )  # by layer and qubit
        # Weights on all qubits in a row close a block, which spares searching it for a way through.
        self._trained_in_a_row: dict[int, set[int]] = defaultdict(set)
        self._closed: set[int] = set()

    def add(self, group: Group) -> None:
        qubits = _qubits_of(group)
        latest = max(self._place[qubit] for qubit in qubits)
        uploads: Group = [item for item in group if isinstance(item, Upload)]
        if not uploads:
            block = (latest + 1) // 2
            self._extend_block(block, group)
            self._place.update(dict.fromkeys(qubits, 2 * block))
            return
        layer, touches_it = divmod(latest, 2)
        if not self._commutes_with(layer, uploads):
            layer += 1
        elif self._through_cliffords and not touches_it:
            layer, group = self._carried_back(layer, group)
        self._join(layer, group)

    def _extend_block(self, block: int, steps: Iterable[Operation]) -> None:
        in_a_row = self._trained_in_a_row[block]
        for step in steps:
            self.blocks[block].append(step)
            if step.has_symbols:
                in_a_row.update(step.qubits)
            else:
                in_a_row.clear()
            if len(in_a_row) == self._qubits:
                self._closed.add(block)

    def _neighbours(self, layer: int, item: Operation) -> list[Operation]:
        return [other for qubit in item.qubits for other in self._present[layer, qubit]]

    def _commutes_with(self, layer: int, group: Group) -> bool:
        return all(
            _commute(item, other) for item in group for other in self._neighbours(layer, item)
        )

    def _carried_back(self, layer: int, group: Group) -> tuple[int, Group]:
        """Find the earliest layer that a group reaches through Clifford gates, and its form there."""
        if layer in self._closed or not can_be_carried(group):
            return layer, group
        carried = Carried(group)
        while (
            layer > 0
            and layer not in self._closed
            and carried.pass_back(reversed(self.blocks[layer]))
        ):
            moved = carried.group()
            has_upload = any(isinstance(item, Upload) for item in moved)
            if not has_upload or not self._commutes_with(layer - 1, moved):
                break
            layer -= 1
            group = moved
            if any(self._neighbours(layer, item) for item in group):
                break
        return layer, group

    def _join(self, layer: int, group: Group) -> None:
        for item in group:
            if isinstance(item, Upload):
                self.layers[layer].append(item)
                for qubit in item.qubits:
                    self._present[layer, qubit].append(item)
        # What the group has besides must commute with the layer too, if it is to act before it.
        rest: Group = [item for item in group if not isinstance(item, Upload)]
        can_lead = self._commutes_with(layer, rest)
        self._extend_block(layer if can_lead else layer + 1, rest)
        place = 2 * layer + 1 if can_lead else 2 * layer + 2
        for qubit in _qubits_of(group):
            self._place[qubit] = max(self._place[qubit], place)


def layered(groups: Sequence[Group], through_cliffords: bool) -> Layered:
    """Sort ``groups`` into blocks and layers, if so wished by carrying them through Clifford gates."""
    qubits = {qubit for group in groups for qubit in _qubits_of(group)}
    layering = _Layering(through_cliffords, len(qubits))
    for group in folded(groups) if through_cliffords else groups:
        layering.add(group)
    depth = len(layering.layers)
    blocks = [layering.blocks[number] for number in range(depth + 1)]
    return Layered(blocks, [_clusters(layering.layers[number]) for number in range(depth)])
