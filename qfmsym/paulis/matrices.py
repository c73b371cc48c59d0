"""Pauli strings as NumPy matrices, and tables of what a gate makes of each string.

Rows and columns of a table are in the order of `all_strings`.
"""

from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

import numpy as np

from qfmsym.paulis.strings import PauliString, all_strings

CliffordTable: TypeAlias = dict[PauliString, tuple[int, PauliString]]
"""For each string P, the sign and the string of C†PC."""

_CLIFFORD_TOLERANCE = 1e-6


def string_matrix(string: PauliString, qubits: int) -> np.ndarray:
    """Return the matrix of a string on that many qubits."""
    columns = np.arange(2**qubits)
    matrix = np.zeros((len(columns), len(columns)), complex)
    matrix[columns ^ string.flips, columns] = string.phases(columns)
    return matrix


@cache
def string_matrices(qubits: int) -> np.ndarray:
    """Return the matrices of all 4ⁿ strings as one read-only array."""
    matrices = np.array([string_matrix(string, qubits) for string in all_strings(qubits)])
    matrices.flags.writeable = False
    return matrices


def transfer_table(pairs: Iterable[tuple[np.ndarray, np.ndarray]], qubits: int) -> np.ndarray:
    """Return the matrix by which ρ → Σ A ρ B† acts on the coefficients Tr(Pρ), for pairs (A, B).

    Its row for P also holds the coefficients of Σ B† P A.
    """
    strings = string_matrices(qubits)
    images = np.zeros_like(strings)
    for left, right in pairs:
        images += left @ strings @ right.conj().T
    count = len(strings)
    # For a Hermitian P, Tr(P·image) is the dot product of P's conjugate entries with the image's.
    traces = strings.reshape(count, -1).conj() @ images.reshape(count, -1).T
    return traces / 2**qubits


def clifford_table(unitary: np.ndarray) -> CliffordTable | None:
    """Return the table of the Clifford gate within rounding of ``unitary``, if there is one."""
    qubits = len(unitary).bit_length() - 1
    table = transfer_table([(unitary, unitary)], qubits).real
    rounded = table.round().astype(int)
    if abs(table - rounded).max() > _CLIFFORD_TOLERANCE:
        return None
    strings = all_strings(qubits)
    found = {}
    for row, column in np.argwhere(rounded).tolist():
        found[strings[row]] = (int(rounded[row, column]), strings[column])
    return found
