"""A user's value as a SymPy expression."""

from typing import Any

import sympy

from qfmsym.core.errors import QfmsymError, shown


def read_expression(
    value: Any, name: str, kinds: str = "a number or a scalar SymPy expression"
) -> sympy.Expr:
    try:
        expr = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expr = None
    if not isinstance(expr, sympy.Expr) or expr.is_Matrix or expr.is_commutative is False:
        raise QfmsymError(f"{name} must be {kinds}; got {shown(value)}.")
    return expr
