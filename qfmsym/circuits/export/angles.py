"""Angles in the numbers of another library."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from qfmsym.core.errors import QfmsymError

FUNCTIONS = {
    "sin": "sin",
    "cos": "cos",
    "tan": "tan",
    "exp": "exp",
    "log": "log",
    "Abs": "abs",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
}
"""The functions that an angle may hold. SymPy's name of each maps to NumPy's."""


def translated(
    angle: sympy.Expr, values: Mapping[sympy.Symbol, Any], apply: Callable[[str, Any], Any]
) -> Any:
    """Compute ``angle`` from the ``values`` of its symbols, which are another library's objects.

    ``apply(name, value)`` applies that library's function with this NumPy name.
    """
    if not angle.free_symbols:
        return int(angle) if angle.is_Integer else float(angle)
    if angle.is_Symbol:
        return values[angle]
    first, *others = (translated(part, values, apply) for part in angle.args)
    if angle.is_Add:
        return sum(others, first)
    if angle.is_Mul:
        return math.prod(others, start=first)
    if angle.is_Pow:
        return first ** others[0]
    name = type(angle).__name__
    if name not in FUNCTIONS:
        raise QfmsymError(f"An angle with {name} cannot be exported; got {angle}.")
    return apply(FUNCTIONS[name], first)
