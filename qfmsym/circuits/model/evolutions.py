"""Writing a generator that a user gave as evolutions that commute with each other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import sympy
from numpy.typing import ArrayLike

from qfmsym.circuits.model.constants import Constant, read_angle
from qfmsym.circuits.model.generators import Dense, Diagonal, Pauli
from qfmsym.circuits.model.observables import acting_letters
from qfmsym.circuits.model.operations import Evolution
from qfmsym.core.clusters import qubit_clusters
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.eigenvalues import require_dense
from qfmsym.encoding.numbers.reading import Number, NumberReader, simplest
from qfmsym.paulis.strings import PauliString
from qfmsym.paulis.sums import entries

_HALF_IDENTITY = Diagonal(Pauli.values[:1])  # on no qubit
_shared_pauli = cache(Pauli)


def rotation_about(letters: str, targets: tuple[int, ...], angle: sympy.Expr) -> Evolution:
    """Return exp(−i·angle·P/2) on just the qubits on which the string P is not I."""
    if "I" in letters:
        targets = tuple(qubit for qubit, letter in zip(targets, letters) if letter != "I")
        letters = letters.replace("I", "")
    generator = _shared_pauli(letters) if letters else _HALF_IDENTITY
    return Evolution(generator, targets, angle)


def pauli_sum_evolutions(
    terms: Mapping[str, Number], targets: tuple[int, ...], angle: sympy.Expr
) -> list[Evolution]:
    """Write exp(−i·angle·H) for a Pauli sum H as evolutions.

    A term that commutes with all others is a rotation. Each cluster of the rest is one matrix.
    """
    present = [letters for letters, share in terms.items() if share != 0]
    clashing = _clashing(present)
    evolutions = []
    for letters in present:
        if letters not in clashing:
            own_angle = read_angle(2 * angle * terms[letters])
            evolutions.append(rotation_about(letters, targets, own_angle))

    rest = [letters for letters in present if letters in clashing]
    for places, members in qubit_clusters([acting_letters(letters) for letters in rest]):
        own_terms = {rest[member]: terms[rest[member]] for member in members}
        own_targets = tuple(targets[place] for place in places)
        evolutions.append(Evolution(_dense_generator(own_terms, places), own_targets, angle))
    return evolutions


def _clashing(names: Sequence[str]) -> set[str]:
    """Find the Pauli strings that do not commute with all the others."""
    strings = {letters: PauliString.of(letters) for letters in names}
    clashing: set[str] = set()
    for first, second in combinations(names, 2):
        if not strings[first].commutes(strings[second]):
            clashing.update((first, second))
    return clashing


def _dense_generator(terms: Mapping[str, Number], places: Sequence[int]) -> Dense:
    """Build the exact matrix of a Pauli sum whose strings are I except at ``places``."""
    size = 2 ** len(places)
    require_dense(size)
    if sympy.Tuple(*terms.values()).free_symbols:
        raise QfmsymError(
            "Terms of a generator that do not commute need numbers as their coefficients."
        )
    narrowed = {}
    for letters, share in terms.items():
        own_letters = "".join(letters[place] for place in places)
        narrowed[PauliString.of(own_letters)] = sympy.S(share)
    matrix = np.zeros((size, size), object)
    for position, value in entries(narrowed, len(places), sympy.I).items():
        matrix[position] = value
    return Dense(Constant(matrix, "A generator"))


def matrix_generator(given: ArrayLike, qubits: int) -> Dense | Diagonal:
    """Read a Hermitian matrix on that many qubits as a generator."""
    matrix = Constant(given, "A generator")
    matrix.require_size(qubits, "A generator")
    matrix.require_hermitian("A generator")
    is_diagonal = np.count_nonzero(matrix.array) == np.count_nonzero(matrix.array.diagonal())
    if not is_diagonal:
        return Dense(matrix)
    diagonal = matrix.given.diagonal()
    if diagonal.dtype != object:
        diagonal = diagonal.real
    return Diagonal(tuple(NumberReader().numbers(list(diagonal), "eigenvalue")))


def diagonal_shares(phases: Sequence[sympy.Expr]) -> dict[sympy.Expr, list[Number]]:
    """Write a list of phases as a sum of symbolic factors, each times a list of numbers.

    The constant terms stand under the factor 1.
    """
    shares: dict[sympy.Expr, list[Number]] = defaultdict(lambda: [0] * len(phases))
    for row, phase in enumerate(phases):
        for term in sympy.Add.make_args(phase.expand()):
            if term.free_symbols:
                share, factor = term.as_independent(*term.free_symbols, as_Add=False)
            else:
                share = term
                factor = sympy.S.One
            shares[factor][row] = simplest(shares[factor][row] + share)
    return shares
