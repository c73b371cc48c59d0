"""A circuit compiled for NumPy. It acts on states of the shape (weight sets, 2ⁿ, columns).

Neighbouring one-qubit gates are fused, and act on a few qubits at a time as one matrix product. Runs of CNOT and
the like are one permutation. An encoding layer is diagonal, between changes of basis that fuse with their
neighbours. What a column is, a sample or a frequency, is up to the caller, who applies those layers.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy

from qfmsym.circuits.model.angles import Angles
from qfmsym.circuits.model.arrays import Controls, applied, require_state, spread
from qfmsym.circuits.model.clusters import Cluster
from qfmsym.circuits.model.generators import projectors
from qfmsym.circuits.model.layering import Layered
from qfmsym.circuits.model.operations import (
    Evolution,
    InitialState,
    Operation,
    Unitary,
    unsupported,
)
from qfmsym.circuits.model.topology import light_cone

_GROUP = 4  # qubits in one matrix product


class Turn(NamedTuple):
    """cos(rate·θ)·even + sin(rate·θ)·odd, with θ the angle at ``slot``. A global phase is left out."""

    slot: int
    rate: float
    even: np.ndarray
    odd: np.ndarray


_NO_TURN = Turn(0, 0.0, np.eye(2), np.zeros((2, 2)))


@dataclass
class Moment:
    """A chain of one-qubit gates on each of some qubits."""

    number: int
    chains: dict[int, list[Turn]] = field(default_factory=dict)

    def add(self, qubit: int, turn: Turn) -> None:
        chain = self.chains.setdefault(qubit, [])
        if chain and not turn.rate:
            chain[-1] = chain[-1]._replace(
                even=turn.even @ chain[-1].even, odd=turn.even @ chain[-1].odd
            )
        elif chain and not chain[-1].rate:
            chain[-1] = turn._replace(
                even=turn.even @ chain[-1].even, odd=turn.odd @ chain[-1].even
            )
        else:
            chain.append(turn)


@dataclass
class Permutation:
    """Amplitude i becomes ``phases[i]`` times the one at ``sources[i]``."""

    sources: np.ndarray
    phases: np.ndarray

    def add(self, matrix: np.ndarray, targets: Sequence[int], controls: Controls) -> None:
        moved = applied(
            np.arange(len(self.sources), dtype=float).reshape(1, -1, 1),
            abs(matrix).round(),
            targets,
            controls,
        )
        self.sources = self.sources[moved.reshape(-1).astype(int)]
        applied(self.phases.reshape(1, -1, 1), matrix, targets, controls)

    @cached_property
    def has_phases(self) -> bool:
        return bool((self.phases != 1).any())

    @cached_property
    def inverse(self) -> "Permutation":
        return Permutation(targets := np.argsort(self.sources), self.phases[targets].conj())

    def __call__(self, state: np.ndarray) -> np.ndarray:
        state = state.take(self.sources, 1)
        return np.multiply(state, self.phases[:, None], out=state) if self.has_phases else state


class Local(NamedTuple):
    """Any other gate: Σ exp(−i·θ·values[k])·parts[k] on ``targets``, with θ the angle at ``slot``."""

    slot: int
    values: np.ndarray
    parts: np.ndarray
    targets: tuple[int, ...]
    controls: Controls

    def matrices(self, angles: np.ndarray) -> np.ndarray:
        phases = np.exp(angles[:, self.slot, None] * (-1j * self.values))
        return (phases @ self.parts.reshape(len(self.values), -1)).reshape(
            -1, *self.parts.shape[1:]
        )


class Phases(NamedTuple):
    """A diagonal gate: exp(−i·θ·values[labels])."""

    slot: int
    values: np.ndarray
    labels: np.ndarray

    def factors(self, angles: np.ndarray) -> np.ndarray:
        return np.exp(angles[:, self.slot, None] * (-1j * self.values))[:, self.labels, None]


@dataclass
class Uploading:
    """Clusters of encoding gates, each in its eigenbasis."""

    clusters: list[Cluster] = field(default_factory=list)


Instruction = Moment | Permutation | Local | Phases | Uploading


def chain_products(
    even: np.ndarray, odd: np.ndarray, cosines: np.ndarray, sines: np.ndarray
) -> np.ndarray:
    """For turns of the shape (depth, 2, 2, chains, 1), each chain's matrix as (2, 2, chains, weight sets)."""
    turns = even * cosines[:, None, None] + odd * sines[:, None, None]
    return reduce(lambda done, turn: turn[:, :1] * done[:1] + turn[:, 1:] * done[1:], turns)


def _kronecker(factors: np.ndarray) -> np.ndarray:
    """Of matrices of the shape (2, 2, moments, qubits, weight sets), over the qubits."""
    if (count := factors.shape[3]) == 1:
        return factors[:, :, :, 0]
    left, right = (
        _kronecker(factors[:, :, :, : count // 2]),
        _kronecker(factors[:, :, :, count // 2 :]),
    )
    return (left[:, None, :, None] * right[:, None]).reshape(2**count, 2**count, *left.shape[2:])


class Program:
    """``operations`` on the qubits of ``register``, from the state ``start``."""

    def __init__(self, register: Sequence[int], weights: Sequence[sympy.Symbol]) -> None:
        require_state(len(register), 1)
        self.register, self.angles, self.size = register, Angles(weights), 2 ** len(register)
        self.start = np.zeros(self.size, complex)
        self.start[0] = 1
        self.instructions: list[Instruction] = []
        self._moments: list[Moment] = []
        self._last = [0] * len(register)  # the position of the last operation on each qubit

    def _joined(self, kind: type, qubits: Sequence[int], new: Callable[[], Any]) -> Any:
        """The first operation of this kind that a gate on ``qubits`` can join, or a new one."""
        first = max((self._last[qubit] for qubit in qubits), default=0)
        position = next(
            (i for i in range(first, len(self.instructions)) if type(self.instructions[i]) is kind),
            None,
        )
        if position is None:
            position = len(self.instructions)
            self.instructions.append(new())
        for qubit in qubits:
            self._last[qubit] = position
        return self.instructions[position]

    def _new_moment(self) -> Moment:
        self._moments.append(Moment(len(self._moments)))
        return self._moments[-1]

    def add_matrix(
        self, matrix: np.ndarray, targets: tuple[int, ...], controls: Controls = ()
    ) -> None:
        qubits = [*targets, *(qubit for qubit, _ in controls)]
        if len(qubits) == 1:
            self._joined(Moment, qubits, self._new_moment).add(
                qubits[0], _NO_TURN._replace(even=matrix)
            )
        elif np.count_nonzero(matrix) == len(matrix):
            new = lambda: Permutation(np.arange(self.size), np.ones(self.size, complex))  # noqa: E731
            self._joined(Permutation, qubits, new).add(matrix, targets, controls)
        else:
            self._joined(
                type(None), qubits, lambda: Local(0, np.zeros(1), matrix[None], targets, controls)
            )

    def add_step(self, step: Operation) -> None:
        if isinstance(step, InitialState):
            return self._add_state(step)
        if isinstance(step, Unitary):
            return self.add_matrix(step.matrix.array, step.targets, step.controls)
        if not isinstance(step, Evolution):
            raise unsupported(step, "The state-vector simulator")
        index = self.angles.slot(step.angle)
        if len(step.qubits) == 1 and step.targets:
            values, parts = projectors(step.generator)
            if len(values) == 2:
                turn = Turn(
                    index, (values[0] - values[1]) / 2, _NO_TURN.even, -1j * (parts[0] - parts[1])
                )
                self._joined(Moment, step.targets, self._new_moment).add(step.targets[0], turn)
        elif len(step.targets) <= 2 and step.eigenbasis:
            local = Local(index, *projectors(step.generator), step.targets, step.controls)
            self._joined(type(None), step.qubits, lambda: local)
        else:
            labels = spread(step.diagonal.labels, step.qubits, range(len(self.register)))
            phases = Phases(index, np.array(step.diagonal.values, float), labels)
            self._in_basis(
                step.eigenbasis, lambda: self._joined(type(None), step.qubits, lambda: phases)
            )
        return None

    def _add_state(self, step: InitialState) -> None:
        """Its qubits are still in |0…0⟩, so it can be set before all else."""
        qubits = range(len(self.register))
        mask = sum(self.size >> qubit + 1 for qubit in step.targets)
        self.start = self.start[np.arange(self.size) & ~mask] * spread(
            step.amplitudes.array, step.targets, qubits
        )

    def _in_basis(
        self, basis: Sequence[tuple[np.ndarray, tuple[int, ...]]], add: Callable[[], Any]
    ) -> None:
        for vectors, targets in basis:
            self.add_matrix(vectors.conj().T, targets)
        add()
        for vectors, targets in basis:
            self.add_matrix(vectors, targets)

    def add_clusters(self, clusters: Sequence[Cluster]) -> None:
        basis = [
            (v, tuple(map(self.register.index, qubits)))
            for cluster in clusters
            for v, qubits in cluster.eigenbasis
        ]
        qubits = [self.register.index(qubit) for cluster in clusters for qubit in cluster.qubits]
        self._in_basis(
            basis, lambda: self._joined(type(None), qubits, lambda: Uploading(list(clusters)))
        )

    @cached_property
    def groups(self) -> list[range]:
        qubits = len(self.register)
        count = -(-qubits // _GROUP)
        return [range(qubits * i // count, qubits * (i + 1) // count) for i in range(count)]

    @cached_property
    def turns(self) -> tuple[np.ndarray, ...]:
        """All chains as arrays: indices and rates as (depth, chains), and matrices for `chain_products`."""
        chains = [
            moment.chains.get(qubit, [])
            for moment in self._moments
            for qubit in range(len(self.register))
        ]
        depth = max(map(len, chains))
        padded = [chain + [_NO_TURN] * (depth - len(chain)) for chain in chains]
        index, rate, even, odd = (
            np.array([[turn[k] for turn in chain] for chain in padded]) for k in range(4)
        )
        return (
            index.T,
            rate.T[..., None],
            *(m.transpose(1, 2, 3, 0)[..., None].astype(complex) for m in (even, odd)),
        )

    def moment_matrices(self, angles: np.ndarray) -> list[np.ndarray]:
        """For each group of qubits, its matrices of the shape (moments, weight sets, 1, 2ᵏ, 2ᵏ)."""
        if not self._moments:
            return []
        index, rate, even, odd = self.turns
        turned = angles.T[index] * rate
        singles = chain_products(even, odd, np.cos(turned), np.sin(turned)).reshape(
            2, 2, len(self._moments), -1, len(angles)
        )
        products = (_kronecker(singles[:, :, :, group.start : group.stop]) for group in self.groups)
        return [
            np.ascontiguousarray(product.transpose(2, 3, 0, 1))[:, :, None] for product in products
        ]

    def apply(
        self,
        operation: Instruction,
        state: np.ndarray,
        angles: np.ndarray,
        matrices: list[np.ndarray],
    ) -> np.ndarray:
        """Any operation but an upload. It may overwrite ``state``."""
        if isinstance(operation, Moment):
            for group, matrix in zip(self.groups, matrices):
                if not operation.chains.keys().isdisjoint(group):
                    parts = state.reshape(len(state), 2**group.start, 2 ** len(group), -1)
                    state = (matrix[operation.number] @ parts).reshape(state.shape)
            return state
        if isinstance(operation, Local):
            return applied(state, operation.matrices(angles), operation.targets, operation.controls)
        if isinstance(operation, Phases):
            return np.multiply(state, operation.factors(angles), out=state)
        assert isinstance(operation, Permutation)
        return operation(state)

    def run(
        self,
        weights: np.ndarray,
        uploads: Iterable[Callable[[np.ndarray], np.ndarray]],
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        """The final states. ``uploads`` has a function for each encoding layer. ``start`` may be overwritten."""
        angles, remaining = self.angles(weights), iter(uploads)
        matrices = self.moment_matrices(angles)
        state = np.tile(self.start[:, None], (len(weights), 1, 1)) if start is None else start
        for operation in self.instructions:
            state = (
                next(remaining)(state)
                if isinstance(operation, Uploading)
                else self.apply(operation, state, angles, matrices)
            )
        return state

    @property
    def uploadings(self) -> list[Uploading]:
        return [operation for operation in self.instructions if isinstance(operation, Uploading)]


def _narrowed(item: Operation | Cluster, qubits: set[int]) -> Operation | Cluster:
    return item.reaching(qubits) if isinstance(item, Cluster) else item


def compiled(circuit: Layered, measured: Iterable[int], weights: Sequence[sympy.Symbol]) -> Program:
    """The part of a circuit that can affect the ``measured`` qubits."""
    items, register = light_cone(list(circuit.in_order()), measured, _narrowed)
    program, place = Program(register, weights), {qubit: i for i, qubit in enumerate(register)}
    clusters: list[Cluster] = []
    for item in [*items, None]:
        is_next_layer = isinstance(item, Cluster) and any(
            set(item.qubits) & set(other.qubits) for other in clusters
        )
        if clusters and (is_next_layer or not isinstance(item, Cluster)):
            program.add_clusters(clusters)
            clusters = []
        if isinstance(item, Cluster):
            clusters.append(item)
        elif item is not None:
            program.add_step(item.moved(place))
    return program
