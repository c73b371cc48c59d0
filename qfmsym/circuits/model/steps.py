"""What every gate is made of: fixed unitaries, initial states, and evolutions exp(−i·angle·G).

Qubit 0 is the leftmost factor of a tensor product, and so the most significant bit of an index.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant
from qfmsym.core.errors import Cost, magnitude
from qfmsym.encoding.hamiltonians import matrix_eigenvalues
from qfmsym.encoding.numbers.reading import Number, NumberReader, PerFeature, simplest

PAULIS = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}
EIGENVECTORS = {
    "X": np.array([[1, 1], [1, -1]]) / 2**0.5,
    "Y": np.array([[1, 1], [1j, -1j]]) / 2**0.5,
    "Z": np.eye(2),
}


@dataclass(frozen=True)
class Pauli:
    """Half a Pauli string with no I in it, so that the angle is that of a rotation."""

    letters: str
    values = (simplest(sympy.S.Half), simplest(-sympy.S.Half))

    @cached_property
    def labels(self) -> np.ndarray:
        """For each vector of its eigenbasis, the position of the eigenvalue in ``values``."""
        require_state(len(self.letters), 1)
        return np.bitwise_count(np.arange(2 ** len(self.letters))).astype(int) % 2


@dataclass(frozen=True)
class Diagonal:
    entries: tuple[Number, ...]

    @property
    def letters(self) -> str:
        return "Z" * (len(self.entries).bit_length() - 1)

    @cached_property
    def values(self) -> tuple[Number, ...]:
        return tuple(dict.fromkeys(self.entries))

    @cached_property
    def labels(self) -> np.ndarray:
        position = {value: i for i, value in enumerate(self.values)}
        return np.array([position[entry] for entry in self.entries])


@dataclass(frozen=True)
class Dense:
    """Any other Hermitian matrix. Its eigenvalues are exact where its entries are; ``vectors`` are floats."""

    matrix: Constant
    letters = None

    @cached_property
    def _ascending(self) -> Diagonal:
        return Diagonal(
            tuple(sorted(matrix_eigenvalues(self.matrix.given, NumberReader()), key=float))
        )

    @property
    def values(self) -> tuple[Number, ...]:
        return self._ascending.values

    @property
    def labels(self) -> np.ndarray:
        return self._ascending.labels

    @cached_property
    def vectors(self) -> np.ndarray:
        return np.linalg.eigh(self.matrix.array)[1]


Generator: TypeAlias = Pauli | Diagonal | Dense
Controls: TypeAlias = tuple[tuple[int, int], ...]
"""Pairs of a qubit and the value that it must have."""


class Step(NamedTuple):
    """With an ``angle``, the evolution of a generator.

    Without, a fixed unitary or the state that its qubits start in.
    """

    operator: Generator | Constant
    targets: tuple[int, ...]
    angle: sympy.Expr | None = None
    controls: Controls = ()

    @property
    def qubits(self) -> tuple[int, ...]:
        return (
            (*(qubit for qubit, _ in self.controls), *self.targets)
            if self.controls
            else self.targets
        )

    @property
    def is_state(self) -> bool:
        return isinstance(self.operator, Constant) and self.operator.array.ndim == 1

    @property
    def has_symbols(self) -> bool:
        return self.angle is not None and bool(self.angle.free_symbols)

    @property
    def is_pauli_rotation(self) -> bool:
        return isinstance(self.operator, Pauli) and not self.controls

    @property
    def generator(self) -> Generator:
        assert not isinstance(self.operator, Constant)
        return self.operator

    @property
    def letters(self) -> str | None:
        """For each of its qubits, the Pauli matrix in whose eigenbasis it is diagonal, if there is one."""
        letters = self.generator.letters
        return None if letters is None else "Z" * len(self.controls) + letters

    @property
    def diagonal(self) -> Diagonal:
        """The eigenvalues of its generator on all its qubits. They are 0 where a control is not met."""
        return _with_controls(
            self.generator, len(self.targets), self.control_index, len(self.controls)
        )

    @property
    def control_index(self) -> int:
        return reduce(lambda index, control: 2 * index + control[1], self.controls, 0)

    @property
    def eigenbasis(self) -> list[tuple[np.ndarray, tuple[int, ...]]]:
        """Unitaries on its targets that together have the eigenvectors as their columns."""
        if isinstance(generator := self.generator, Dense):
            return [(generator.vectors, self.targets)]
        return [
            (EIGENVECTORS[letter], (q,))
            for letter, q in zip(generator.letters, self.targets)
            if letter != "Z"
        ]

    def moved(self, place: dict[int, int]) -> "Step":
        controls = tuple((place[qubit], value) for qubit, value in self.controls)
        return Step(
            self.operator, tuple(place[qubit] for qubit in self.targets), self.angle, controls
        )

    def inverse(self) -> "Step":
        if isinstance(self.operator, Constant):
            return self._replace(operator=self.operator.adjoint)
        return self._replace(angle=-sympy.S(self.angle))


class Upload(NamedTuple):
    """The part of a step that moves with the inputs. Its angle is ``slopes`` times those."""

    step: Step
    slopes: PerFeature

    @property
    def qubits(self) -> tuple[int, ...]:
        return self.step.qubits


Group: TypeAlias = list[Step | Upload]
"""Steps that stay together. If one of them is an upload, they all commute."""


def step_of(item: Step | Upload) -> Step:
    return item.step if isinstance(item, Upload) else item


@lru_cache(maxsize=256)
def _with_controls(generator: Generator, targets: int, active: int, controls: int) -> Diagonal:
    require_state(targets + controls, 8)
    entries: list[Number] = [0] * 2 ** (targets + controls)
    entries[active << targets : (active + 1) << targets] = [
        generator.values[i] for i in generator.labels
    ]
    return Diagonal(tuple(entries))


def require_state(qubits: int, columns: float, max_bytes: float | None = None) -> None:
    """Refuse an array of that many complex states, with its working copies."""
    cost = Cost(64 * magnitude(2**qubits) * columns)
    remedy = "Use fewer qubits, or an observable that fewer gates can reach."
    cost.require(f"Simulating {qubits} coupled qubits", remedy, *([max_bytes] if max_bytes else []))


def spread(values: np.ndarray, qubits: Sequence[int], register: Sequence[int]) -> np.ndarray:
    """A diagonal on ``qubits`` as one on the whole ``register``."""
    places = [register.index(qubit) for qubit in qubits]
    shape = [2 if place in places else 1 for place in range(len(register))]
    ordered = values.reshape((2,) * len(qubits)).transpose(np.argsort(places).tolist())
    return np.broadcast_to(ordered.reshape(shape), (2,) * len(register)).reshape(-1)


def applied(
    state: np.ndarray, matrix: np.ndarray, targets: Sequence[int], controls: Controls = ()
) -> np.ndarray:
    """``matrix`` on states of the shape (batch, 2ⁿ, columns), in place. It may have a batch axis too."""
    qubits = state.shape[1].bit_length() - 1
    first = [*(qubit for qubit, _ in controls), *targets]
    axes = [0, *(q + 1 for q in first), *(q + 1 for q in range(qubits + 1) if q not in first)]
    chosen: Any = slice(None), *(value for _, value in controls)
    part = state.reshape(len(state), *(2,) * qubits, -1).transpose(axes)[chosen]
    part[...] = (matrix @ part.reshape(len(state), 2 ** len(targets), -1)).reshape(part.shape)
    return state


class _OnQubits(Protocol):
    @property
    def qubits(self) -> tuple[int, ...]: ...


T = TypeVar("T", bound=_OnQubits)


def light_cone(
    items: Sequence[T],
    measured: Iterable[int],
    narrowed: Callable[[T, set[int]], T] = lambda item, qubits: item,
) -> tuple[list[T], list[int]]:
    """Find what can affect the ``measured`` qubits, and the qubits that it acts on.

    ``narrowed`` gives the part of an item that can affect some qubits.
    """
    reached = set(measured)
    kept = []
    for item in reversed(items):
        if not reached.isdisjoint(item.qubits):
            part = narrowed(item, reached)
            reached.update(part.qubits)
            kept.append(part)
    return kept[::-1], sorted(reached)


@lru_cache(maxsize=256)
def projectors(generator: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Its eigenvalues and the projector on each, in floats."""
    vectors = reduce(
        np.kron,
        [generator.vectors]
        if isinstance(generator, Dense)
        else [EIGENVECTORS[k] for k in generator.letters],
    )
    columns = (vectors[:, generator.labels == k] for k in range(len(generator.values)))
    return np.array(generator.values, float), np.array(
        [part @ part.conj().T for part in columns], complex
    )
