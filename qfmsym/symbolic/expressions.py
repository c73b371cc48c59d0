"""A user's value as a SymPy expression."""

import sympy

from qfmsym.core.errors import QfmsymError, shown


def read_expression(
    value: object, name: str, kinds: str = "a number or a scalar SymPy expression"
) -> sympy.Expr:
    """Return ``value`` as a scalar expression, or refuse it. Text is never parsed."""
    try:
        expr = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expr = None
    if not isinstance(expr, sympy.Expr) or expr.is_Matrix or expr.is_commutative is False:
        raise QfmsymError(f"{name} must be {kinds}; got {shown(value)}.")
    return expr
