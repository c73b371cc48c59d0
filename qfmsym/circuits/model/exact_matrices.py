"""The matrices of operations with exact entries, for the methods that do not round."""

from functools import lru_cache
from typing import TypeAlias

import numpy as np
import sympy

from qfmsym.circuits.model.arrays import require_state
from qfmsym.circuits.model.generators import Dense, Diagonal, Generator, Pauli, projectors
from qfmsym.encoding.numbers.floats import Inexact
from qfmsym.paulis.strings import IDENTITY, PauliString
from qfmsym.paulis.sums import entries

Entries: TypeAlias = dict[tuple[int, int], sympy.Expr]
"""The entries of a matrix by row and column. Those that are left out are 0."""

_MAX_PROJECTED = 16  # rows of a dense generator


def entries_of(matrix: np.ndarray) -> Entries:
    """List the non-zero entries of a matrix as SymPy numbers."""
    positions = np.argwhere(matrix != 0).tolist()
    return {(row, column): sympy.S(matrix[row, column]) for row, column in positions}


@lru_cache(maxsize=256)
def exact_projectors(generator: Generator) -> list[Entries] | None:
    """Return the projector on each of a generator's ``values``.

    The result is None if the generator has floats, or eigenvalues with no short form.
    """
    if isinstance(generator, Diagonal):
        return _diagonal_projectors(generator)
    if isinstance(generator, Pauli):
        return [_pauli_projector(generator, sign) for sign in (1, -1)]
    return _dense_projectors(generator)


def sympy_projectors(generator: Generator) -> list[Entries]:
    """Return the projectors exactly where that can be done, and otherwise with SymPy's floats."""
    exact = exact_projectors(generator)
    if exact is not None:
        return exact
    _, in_floats = projectors(generator)
    return [entries_of(projector) for projector in in_floats]


def _diagonal_projectors(generator: Diagonal) -> list[Entries]:
    parts: list[Entries] = [{} for _ in generator.values]
    for row, label in enumerate(generator.labels.tolist()):
        parts[label][row, row] = sympy.S.One
    return parts


def _pauli_projector(generator: Pauli, sign: int) -> Entries:
    """Return (1 + sign·P)/2 for the Pauli string P."""
    require_state(len(generator.letters), 30)
    terms = {IDENTITY: sympy.S.Half, PauliString.of(generator.letters): sign * sympy.S.Half}
    return entries(terms, len(generator.letters), sympy.I)


def _dense_projectors(generator: Dense) -> list[Entries] | None:
    """Find the projectors by Lagrange's interpolation, as Π (G − b)/(a − b) over all b ≠ a."""
    values = sympy.Tuple(*generator.values)
    if generator.matrix.exact is None or len(generator.labels) > _MAX_PROJECTED:
        return None
    matrix = sympy.Matrix(generator.matrix.exact)
    if values.has(sympy.CRootOf, Inexact) or matrix.has(Inexact):
        return None
    identity = sympy.eye(matrix.rows)
    parts = []
    for value in values:
        projector = identity
        for other in values:
            if other != value:
                scale = sympy.radsimp(1 / (value - other))
                projector = (projector * (matrix - other * identity) * scale).expand()
        parts.append(entries_of(np.array(projector)))
    return parts
