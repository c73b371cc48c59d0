"""Weak terms that hide in the strong entries of a float Hamiltonian.

A field of 1e-9 along Z only ever adds to the entries of a ZZ coupling, so no entry is small. The
coefficients of the matrix's Pauli strings show it all the same.
"""

from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from qfmsym.encoding.numbers.floats import ROUNDING_UNITS, Float
from qfmsym.encoding.numbers.reading import Number, NumberReader, simplest
from qfmsym.encoding.weak_couplings import UNRESOLVED
from qfmsym.paulis.strings import IDENTITY
from qfmsym.paulis.sums import Coefficient, PauliTerms, decomposed, entry_parts

Folded: TypeAlias = dict[tuple[int, int], Coefficient]
"""A Hermitian matrix with each entry a + ib held as the real number a − b, which loses nothing."""

_WEAK = 0.1
_LEAST_ORDER = 4  # even a single weak term may first split levels at this power
_UNLIKELY = 0.03


def _most_terms(size: int) -> int:
    """Return how many terms a matrix may have that is built from couplings, and is not dense."""
    qubits = (size - 1).bit_length()
    return 2 * qubits**2 + 4 * qubits


def _pauli_terms(matrix: Folded, size: int, noise: Fraction | float) -> PauliTerms | None:
    """Return the coefficients above ``noise``, if the matrix is a short Pauli sum."""
    flips = {row ^ column for row, column in matrix}
    if size.bit_count() != 1 or len(flips) > _most_terms(size):
        return None
    # With a − b in the place of a + ib, and 1 in that of i, the coefficients stay the same.
    terms = decomposed(matrix, size.bit_length() - 1, i=1)
    visible = {string: value for string, value in terms.items() if abs(value) > noise}
    return visible if len(visible) <= _most_terms(size) else None


def weak_strength(matrix: Folded, size: int, epsilon: float, noise: Fraction | float) -> float:
    """Return the relative size of a term whose splittings floats may miss, or 0 if there is none.

    Such a term is a small coefficient, or a small difference of two. Anything up to ``noise`` is
    no term. A matrix that is no short Pauli sum has its entries in the place of coefficients.
    """
    terms = _pauli_terms(matrix, size, noise)
    if terms is None:
        values = list(set(matrix.values()))
    else:
        values = [value for string, value in terms.items() if string != IDENTITY]
    sizes = sorted(abs(value) for value in values if abs(value) > noise)
    if not sizes or len(sizes) > _most_terms(size):
        return 0
    unresolved = UNRESOLVED * max(epsilon, float(np.finfo(float).eps))
    strengths = []

    # Each of several weak terms may be needed once, as a field is to flip every qubit.
    weakest = float(sizes[0] / sizes[-1])
    as_weak = sum(other <= 3 * sizes[0] for other in sizes)
    order = max(_LEAST_ORDER, min(as_weak, (size - 1).bit_length()))
    if weakest < _WEAK and weakest**order < unresolved:
        strengths.append(weakest)

    # Among k random coefficients, the closest two are about 1/k² apart.
    gaps = [float((b - a) / sizes[-1]) for a, b in pairwise(sizes) if b - a > 2 * noise]
    closest = min(gaps, default=1)
    if closest * (len(gaps) + 1) ** 2 < _UNLIKELY and closest**_LEAST_ORDER < unresolved:
        strengths.append(closest)
    return min(strengths, default=0)


def _folded(matrix: np.ndarray) -> Folded:
    """Return the entries that are not 0, each as one real number."""
    real = matrix.real.astype(float) - matrix.imag
    rows, columns = np.nonzero(real)
    return dict(zip(zip(rows.tolist(), columns.tolist()), real[rows, columns].tolist()))


def _noise(matrix: np.ndarray, epsilon: float) -> float:
    """Return how far rounding may have moved a Pauli coefficient of the matrix."""
    return ROUNDING_UNITS * epsilon * float(abs(matrix).max())


def has_weak_term(matrix: np.ndarray, epsilon: float) -> bool:
    """Tell whether a matrix of floats with the relative error ``epsilon`` has a weak term."""
    if np.count_nonzero(matrix) > len(matrix) * _most_terms(len(matrix)):
        return False
    return weak_strength(_folded(matrix), len(matrix), epsilon, _noise(matrix, epsilon)) > 0


def entries_from_terms(
    matrix: np.ndarray, epsilon: float, reader: NumberReader
) -> dict[tuple[int, int], tuple[Number, Number]] | None:
    """Read a matrix of floats through its Pauli coefficients, if it has few.

    Each entry was rounded by itself, which splits levels as a weak term does. Entries that are
    built anew from the coefficients have the symmetries of the Hamiltonian again.
    """
    noise = _noise(matrix, epsilon)
    terms = _pauli_terms(_folded(matrix), len(matrix), noise)
    if terms is None:
        return None
    leader_of = {}  # sizes that agree within the noise become one
    leader = 0.0
    for size in sorted(abs(float(value)) for value in terms.values()):
        if size - leader > 2 * noise or not leader:
            leader = size
        leader_of[size] = leader
    floats = [Float.of(np.copysign(leader_of[abs(c)], c)) for c in map(float, terms.values())]
    coefficients = dict(zip(terms, reader.floats(floats, Fraction(noise))))
    entries = {}
    for index, (real, imaginary) in entry_parts(coefficients, len(matrix).bit_length() - 1).items():
        if real != 0 or imaginary != 0:
            entries[index] = simplest(real), simplest(imaginary)
    return entries
