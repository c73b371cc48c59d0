"""Sums of Pauli strings, and the way from a sum to its matrix and back.

A sum is a dictionary from strings to coefficients. The coefficients may be floats, fractions, SymPy
expressions or polynomials: they only need to add, subtract and multiply.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from qfmsym.paulis.strings import PauliString

Coefficient: TypeAlias = Any
"""An element of any commutative ring. The rings of Python, SymPy and FLINT share no type."""

PauliTerms: TypeAlias = dict[PauliString, Coefficient]
"""The coefficient of each string in a sum."""

SparseMatrix: TypeAlias = dict[tuple[int, int], Coefficient]
"""The entries of a matrix by their row and column. Those left out are 0."""


def turned(value: Coefficient, turns: int, i: Coefficient) -> Coefficient:
    """Return ``value * i**turns``, where ``i`` is the imaginary unit of its ring."""
    if turns & 1:
        value = value * i
    return -value if turns & 2 else value


def collected(terms: Iterable[tuple[PauliString, Coefficient]]) -> PauliTerms:
    """Add up the coefficients of equal strings, and leave out those that come to 0."""
    totals: PauliTerms = {}
    for string, value in terms:
        totals[string] = totals[string] + value if string in totals else value
    return {string: value for string, value in totals.items() if value != 0}


def walsh(values: Sequence[Coefficient]) -> list[Coefficient]:
    """Return Σ ±values[k] for each mask, with a minus where it shares an odd number of bits with k.

    Divided by their number, these are the coefficients of the Z strings in a diagonal matrix.

    >>> walsh([1, 0, 0, 3])
    [4, -2, -2, 4]
    """
    found = list(values)
    for _ in range(len(found).bit_length() - 1):
        pairs = list(zip(found[::2], found[1::2]))
        sums = [even + odd for even, odd in pairs]
        differences = [even - odd for even, odd in pairs]
        found = sums + differences
    return found


def decomposed(matrix: SparseMatrix, qubits: int, i: Coefficient) -> PauliTerms:
    """Write a matrix as a sum of strings, with one Walsh transform for each pattern of flips."""
    size = 2**qubits
    by_flips: dict[int, list[Coefficient]] = defaultdict(lambda: [0] * size)
    for (row, column), value in matrix.items():
        by_flips[row ^ column][column] = value
    terms = {}
    for flips, values in by_flips.items():
        for signs, total in enumerate(walsh(values)):
            if total != 0:
                string = PauliString(flips, signs)
                terms[string] = turned(total / size, -string.turns(), i)
    return terms


def entry_parts(terms: Mapping[PauliString, Coefficient], qubits: int) -> SparseMatrix:
    """Return the matrix of a sum with real coefficients, with each entry as [real, imaginary]."""
    parts: SparseMatrix = defaultdict(lambda: [0, 0])
    for string, value in terms.items():
        signed = (value, -value)
        for column in range(2**qubits):
            row = column ^ string.flips
            # Half a turn negates the value, and a quarter turn moves it to the imaginary part.
            half_turns, quarter_turns = divmod(string.turns(column), 2)
            parts[row, column][quarter_turns] += signed[half_turns]
    return dict(parts)


def entries(terms: Mapping[PauliString, Coefficient], qubits: int, i: Coefficient) -> SparseMatrix:
    """Return the matrix of a sum. ``i`` is the imaginary unit of its coefficients."""
    parts = entry_parts(terms, qubits)
    return {index: real + i * imaginary for index, (real, imaginary) in parts.items()}
