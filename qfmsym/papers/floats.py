"""Evaluating a printed formula in floats, where its letters may be matrices."""

import operator
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import scipy.linalg
import sympy
from sympy.core.function import AppliedUndef

from qfmsym.errors import QfmsymError
from qfmsym.proof.indexed import Collection
from qfmsym.proof.verdict import Verdict, Witness


class InFloats:
    """A symbol is looked up in ``values``, and an unknown function is the method of its name."""

    values: dict[str, Any]

    def __call__(self, expr: sympy.Basic, **values: Any) -> Any:
        """A number, a matrix or a list. In a product of matrices the later factor stands on the left."""
        self.values |= values
        if expr.is_number:
            return int(expr) if expr.is_Integer else complex(expr)
        if expr.is_Symbol:
            return self.values[str(expr)]
        if isinstance(expr, sympy.Sum | sympy.Product | Collection):
            element, limits = expr.args[:2] if isinstance(expr, Collection) else (expr.function, expr.limits)
            found = self._listed(element, list(limits))
            return (
                found
                if isinstance(expr, Collection)
                else sum(found)
                if isinstance(expr, sympy.Sum)
                else reduce(_times, found[::-1], 1)
            )
        parts = [self(part) for part in expr.args]
        if isinstance(expr, AppliedUndef):
            return getattr(self, expr.name)(*parts)
        return _OPERATIONS[expr.func](*parts)

    def _listed(self, element: sympy.Expr, limits: list[Any]) -> list[Any]:
        if not limits:
            return [self(element)]
        (index, low, high), found = limits[-1], []
        if not isinstance(self(high - low), int):
            raise QfmsymError(f"A range must have a whole number of steps; got {low} to {high}.")
        for k in range(self(low), self(high) + 1):
            found += self._listed(element.xreplace({index: sympy.Integer(k)}), limits[:-1])
        return found


def _times(a: Any, b: Any) -> Any:
    return a @ b if np.ndim(a) == np.ndim(b) == 2 else a * b


def _power(base: Any, exponent: Any) -> Any:
    return np.linalg.matrix_power(base, exponent) if np.ndim(base) else base**exponent


_OPERATIONS: dict[Any, Any] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(_times, factors),
    sympy.Pow: _power,
    sympy.exp: lambda value: scipy.linalg.expm(value) if np.ndim(value) else np.exp(value),
    sympy.adjoint: lambda matrix: matrix.conj().T,
    sympy.Abs: lambda value: len(value) if isinstance(value, list) else abs(value),
}


def _shown(a: Any, b: Any) -> list[sympy.Expr]:
    """The entries that differ most, or else the lengths."""
    a, b = np.asarray(a, complex), np.asarray(b, complex)
    worst = a.size, b.size
    if a.shape == b.shape:
        # The first of equal gaps, which rounding would otherwise choose between.
        i = np.argmax((gaps := abs(a - b)) >= (1 - 1e-9) * gaps.max())
        worst = a.flat[i], b.flat[i]
    return [sympy.sympify(complex(value), strict=True).evalf(6, chop=True) for value in worst]


def in_agreement(pairs: Iterable[tuple[Mapping[str, int], Any, Any]], compared: str, models: str) -> Verdict:
    """The verdict on (sizes, as printed, computed another way)."""
    for sizes, printed, other in pairs:
        if np.shape(printed) != np.shape(other) or not np.allclose(printed, other, rtol=1e-9, atol=1e-9):
            values = {sympy.Symbol(name): sympy.S(size) for name, size in sizes.items()}
            return Verdict("refuted", f"{compared}, on a seeded model", Witness(values, *_shown(printed, other)))
    return Verdict("checked", f"{compared}, agree to 9 digits on {models}")
