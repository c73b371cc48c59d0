"""The Hermitian matrix G of an evolution exp(−i·angle·G), in three forms.

Each form has ``values``, its distinct eigenvalues, and ``labels``, which gives for each vector of
its eigenbasis the position of the eigenvalue in ``values``. Its ``letters`` name, for each qubit,
the Pauli matrix in whose eigenbasis it is diagonal. They are None if there is no such basis.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import TypeAlias

import numpy as np
import sympy

from qfmsym.circuits.model.arrays import require_state
from qfmsym.circuits.model.constants import Constant
from qfmsym.encoding.hamiltonians import matrix_eigenvalues
from qfmsym.encoding.numbers.reading import Number, NumberReader, simplest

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
        require_state(len(self.letters), 1)
        vectors = np.arange(2 ** len(self.letters))
        return np.bitwise_count(vectors).astype(int) % 2


@dataclass(frozen=True)
class Diagonal:
    """A diagonal matrix with exact entries."""

    entries: tuple[Number, ...]

    @property
    def letters(self) -> str:
        qubits = len(self.entries).bit_length() - 1
        return "Z" * qubits

    @cached_property
    def values(self) -> tuple[Number, ...]:
        return tuple(dict.fromkeys(self.entries))

    @cached_property
    def labels(self) -> np.ndarray:
        label_of = {value: label for label, value in enumerate(self.values)}
        return np.array([label_of[entry] for entry in self.entries])


@dataclass(frozen=True)
class Dense:
    """Any other Hermitian matrix. Its eigenvalues are exact where its entries are."""

    matrix: Constant
    letters = None

    @cached_property
    def _ascending(self) -> Diagonal:
        eigenvalues = matrix_eigenvalues(self.matrix.given, NumberReader())
        return Diagonal(tuple(sorted(eigenvalues, key=float)))

    @property
    def values(self) -> tuple[Number, ...]:
        return self._ascending.values

    @property
    def labels(self) -> np.ndarray:
        return self._ascending.labels

    @cached_property
    def vectors(self) -> np.ndarray:
        """The eigenvectors in floats, as the columns of a matrix."""
        return np.linalg.eigh(self.matrix.array).eigenvectors


Generator: TypeAlias = Pauli | Diagonal | Dense


@lru_cache(maxsize=256)
def projectors(generator: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues of a generator and the projector on each, in floats."""
    if isinstance(generator, Dense):
        vectors = generator.vectors
    else:
        factors = [EIGENVECTORS[letter] for letter in generator.letters]
        vectors = reduce(np.kron, factors) if factors else np.eye(1)
    matrices = []
    for label in range(len(generator.values)):
        columns = vectors[:, generator.labels == label]
        matrices.append(columns @ columns.conj().T)
    return np.array(generator.values, float), np.array(matrices, complex)
