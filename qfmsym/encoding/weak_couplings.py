"""Float Hamiltonians with a weak term, which can split levels by less than floats resolve.

A field of 0.01 on 8 qubits splits levels by 1e-16. Such a gap is real, and stays as it is when the
coefficients move within their rounding. A gap that only rounding made moves as much as they do.
"""

import random
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import sympy

from qfmsym.encoding.numbers.floats import Inexact

UNRESOLVED = 1e4  # a splitting of fewer epsilons than this may be lost in the solver's error
_MANY = 0.15
_WEAK = 0.25
_STEADY = 16


def has_weak_coupling(matrices: Sequence[np.ndarray], epsilon: float) -> bool:
    """Tell whether many entries are so weak that on n qubits their nth power is rounded off."""
    epsilon = max(epsilon, float(np.finfo(float).eps))
    qubits = (sum(map(len, matrices)) - 1).bit_length()
    diagonal = np.concatenate([matrix.diagonal().real for matrix in matrices])
    rest = np.concatenate([matrix[np.triu_indices(len(matrix), 1)] for matrix in matrices])
    largest = max(abs(diagonal).max(), abs(rest).max(initial=0))
    for sizes in map(abs, (diagonal, rest.real, rest.imag)):
        visible = sizes[sizes > 16 * epsilon * largest]
        if not len(visible):
            continue
        # The largest entry adds up about one term for each qubit.
        strength = np.quantile(visible, _MANY) / largest * qubits
        if strength < _WEAK and strength**qubits < UNRESOLVED * epsilon:
            return True
    return False


def float_values(parts: sympy.Basic, moved: bool) -> dict[sympy.Expr, sympy.Rational]:
    """Give each float in ``parts`` its own value or, if ``moved``, another within its error."""
    generator = random.Random(0)
    values = {}
    for atom in sorted(parts.atoms(Inexact), key=lambda atom: atom.value):
        share = Fraction(0)
        if moved:
            share = Fraction(generator.uniform(0.5, 1)) * generator.choice([-1, 1])
        values[atom] = sympy.Rational(atom.value + share * atom.radius)
    return values


class SmallGaps:
    """The gaps above ``zero`` and below ``small`` between the differences of some eigenvalues."""

    def __init__(self, values: Sequence[Fraction], zero: Fraction, small: Fraction) -> None:
        self._zero = zero
        differences = self._differences(values)
        self._order = sorted(range(len(differences)), key=differences.__getitem__)
        self._gaps = np.diff(differences[self._order])
        self._is_small = (self._gaps > _STEADY) & (self._gaps < small // zero)

    def _differences(self, values: Sequence[Fraction]) -> np.ndarray:
        whole = np.array([value // self._zero for value in values], dtype=object)
        rows, columns = np.indices((len(values), len(values))).reshape(2, -1)
        return np.asarray(whole[rows] - whole[columns])

    @property
    def exist(self) -> bool:
        return bool(self._is_small.any())

    def are_steady(self, moved: Sequence[Fraction]) -> np.ndarray:
        """Tell for each gap whether it stays much the same between the ``moved`` eigenvalues."""
        changes = abs(np.diff(self._differences(moved)[self._order]) - self._gaps)
        return np.asarray(_STEADY * changes < self._gaps)[self._is_small]
