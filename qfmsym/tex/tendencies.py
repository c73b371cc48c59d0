"""The limit that a claim is about, and the limit of each of its O-terms."""

import sympy

from qfmsym.core.errors import QfmsymError
from qfmsym.proof.model.limit import Limit
from qfmsym.symbolic.indexed import BigO
from qfmsym.tex.formulas.limits import Tendency
from qfmsym.tex.formulas.notation import COUNT_LETTERS
from qfmsym.tex.parsing.spellings import Unreadable


def side_condition(tendency: Tendency) -> sympy.Basic:
    """Return what a one-sided limit says of its variable."""
    variable, point, side = tendency
    if side == "+-" or point.is_infinite:
        return sympy.true
    return variable > point if side == "+" else variable < point


def _usual_limit(size: sympy.Expr) -> Limit:
    """A positive power of a real symbol tends to 0. Any other size, or a count such as n, grows."""
    if len(size.free_symbols) != 1:
        raise QfmsymError(
            f"It is ambiguous what tends to a limit in O({size}). "
            r"Add a clause such as L \to \infty."
        )
    (variable,) = size.free_symbols
    is_count = variable.is_integer or variable.name in COUNT_LETTERS
    is_small = size.as_coeff_exponent(variable)[1].is_positive and not is_count
    return Limit(variable, sympy.S.Zero if is_small else sympy.oo)


def with_limits_of_orders(side: sympy.Basic, limit: Limit | None) -> sympy.Basic:
    """Give each O-term its limit: that of a lim around it, the stated one, or the usual one."""
    if not side.has(BigO):
        return side
    if isinstance(side, sympy.Limit):
        operand, variable, point, direction = side.args
        operand = with_limits_of_orders(operand, Limit(variable, point))
        return sympy.Limit(operand, variable, point, direction)
    parts = [with_limits_of_orders(part, limit) for part in side.args]
    if isinstance(side, BigO) and len(parts) == 2:
        size, number = parts
        return BigO(size, *(limit or _usual_limit(size)), number)
    return side.func(*parts)


def require_bound_variables(sides: sympy.Tuple, counts: set[sympy.Symbol]) -> None:
    """Refuse the variable of a lim outside it, and a whole number that tends to a finite point."""
    for limit in sides.atoms(sympy.Limit):
        _, variable, point, _ = limit.args
        if variable in sides.free_symbols:
            raise Unreadable(
                f"it is ambiguous what {variable} is outside its limit. Rename it there, "
                "or add brackets"
            )
        if point.is_finite and (variable.is_integer or variable in counts):
            raise Unreadable(f"the whole number {variable} cannot tend to {point}")
