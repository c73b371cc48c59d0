"""Checking that two expressions are equal, by named methods only, so that a verdict never depends on load."""

from typing import Any

import sympy

from qfmsym.errors import QfmsymError, shown
from qfmsym.proof.induction import by_induction, written_out
from qfmsym.proof.instances import on_instances
from qfmsym.proof.integrals import closed_form
from qfmsym.proof.normal_form import NOT_FINITE, OutOfReach, is_zero
from qfmsym.proof.series_claims import check_series
from qfmsym.proof.verdict import Verdict
from qfmsym.rationals import with_decimals

_NORMAL_FORM = "a normal form in powers and exponentials"


def read_expression(value: Any, name: str) -> sympy.Expr:
    try:
        expr = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expr = None
    if not isinstance(expr, sympy.Expr) or expr.is_Matrix or expr.is_commutative is False:
        raise QfmsymError(f"{name} must be a number or a scalar SymPy expression; got {shown(value)}.")
    return expr


def check_identity(lhs: Any, rhs: Any, instances: int = 2500) -> Verdict:
    """Whether two expressions are equal wherever both are defined. They may hold sums, integrals and an O-term.

    A symbol ranges over what its assumptions allow, and over the reals if it has none. A float is the decimal
    that it prints as. What cannot be proved is tried on up to ``instances`` points.

    >>> x = sympy.Symbol("x")
    >>> check_identity(sympy.sin(2 * x), 2 * sympy.sin(x) * sympy.cos(x)).status
    'proved'
    >>> check_identity(sympy.sqrt(x**2), x).witness
    x = -1: 1.00000000000000 against -1
    >>> bool(check_identity(sympy.cos(x), 1 - x**2 / 2 + sympy.O(x**4)))
    True
    """
    if type(instances) is not int or instances < 1:
        raise QfmsymError(f"instances must be a whole number of at least 1; got {shown(instances)}.")
    sides = [read_expression(side, "Each side") for side in (lhs, rhs)]
    lhs, rhs = map(with_decimals, sides)
    if lhs.has(sympy.Order) or rhs.has(sympy.Order):
        return check_series(lhs, rhs, check_identity)
    if any(side.has(sympy.nan) or side in NOT_FINITE for side in (lhs, rhs)):
        return Verdict("undecided", "nothing, as a side is not finite")
    method = _proof(lhs - rhs)
    # A proof is tested too, on fewer instances, so that a fault in it cannot pass unseen.
    most = min(instances, 40) if lhs.has(sympy.Integral) or rhs.has(sympy.Integral) else instances
    tested = on_instances(lhs, rhs, 6 if method else most)
    if method and tested.status != "refuted":
        return Verdict("proved", method)
    if tested.status == "undecided":
        return Verdict("undecided", f"{_NORMAL_FORM} did not vanish; then {tested.method}")
    return tested


def _proof(difference: sympy.Expr) -> str | None:
    """The name of a method that proves ``difference`` zero."""
    method = _NORMAL_FORM
    difference = written_out(difference.replace(lambda e: isinstance(e, sympy.Derivative), lambda e: e.doit()))
    if difference.has(sympy.Integral):
        try:
            difference = difference.replace(lambda e: isinstance(e, sympy.Integral), closed_form)
        except OutOfReach:
            return None
        method = f"integration term by term, then {method}"
    if is_zero(difference):
        return method
    if 0 < len(difference.atoms(sympy.Piecewise)) <= 4:
        cases = sympy.piecewise_fold(difference)
        if isinstance(cases, sympy.Piecewise) and all(is_zero(value) for value, _ in cases.args):
            return f"{method}, case by case"
    if difference.has(sympy.Sum) and (n := by_induction(difference)):
        return f"induction on {n}, with {method}"
    return None
