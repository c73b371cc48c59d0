"""Checking that two expressions are equal, by named methods only, so that a verdict never depends on load."""

import itertools
from typing import Any

import sympy
from flint import acb, arb

from qfmsym.errors import QfmsymError, shown
from qfmsym.proof import taylor
from qfmsym.proof.evaluation import Undefined, accurate, as_sympy, exact
from qfmsym.proof.induction import by_induction, written_out
from qfmsym.proof.instances import on_instances, points
from qfmsym.proof.integrals import closed_form
from qfmsym.proof.normal_form import NOT_FINITE, OutOfReach, is_zero
from qfmsym.proof.verdict import Verdict, Witness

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
    sides = [read_expression(side, "Each side") for side in (lhs, rhs)]
    lhs, rhs = (side.xreplace({f: sympy.Rational(str(f)) for f in side.atoms(sympy.Float)}) for side in sides)
    if lhs.has(sympy.Order) or rhs.has(sympy.Order):
        return _check_series(lhs, rhs)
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


def _check_series(lhs: sympy.Expr, rhs: sympy.Expr) -> Verdict:
    lhs, rhs = (side if side.getO() or not side.has(sympy.Order) else side.expand() for side in (lhs, rhs))
    order = rhs.getO() or lhs.getO()
    known = [side.removeO() for side in (lhs, rhs)]
    if order is None or any(side.has(sympy.Order) for side in known) or len(order.variables) != 1:
        return Verdict("undecided", "nothing, as the O-term is not a summand in one variable")
    if lhs.getO() and not order.contains(lhs.getO()):
        return Verdict("undecided", "nothing, as the left side is known less precisely than the right side claims")
    try:
        return _by_taylor(known[0], known[1], order)
    except OutOfReach as failure:
        return _by_remainder(known[0], known[1], order, f"Taylor series, but {failure}")


def _local_variable(order: sympy.Order, root: int) -> tuple[sympy.Symbol, sympy.Expr]:
    """A variable that tends to 0, and the O-term's variable in terms of it."""
    (x,), (point,) = order.variables, order.point
    one_sided = point.is_infinite or (x.is_nonnegative and point == 0)
    t = sympy.Dummy("t", positive=True) if one_sided else sympy.Dummy("t", real=True)
    step = t**root if one_sided else t
    return t, sympy.sign(point) / step if point.is_infinite else point + step


def _by_taylor(lhs: sympy.Expr, rhs: sympy.Expr, order: sympy.Order) -> Verdict:
    (x,) = order.variables
    root = sympy.ilcm(1, 1, *(p.exp.q for p in sympy.Tuple(lhs, rhs, order.expr).atoms(sympy.Pow) if p.exp.is_Rational))
    t, local = _local_variable(order, root)
    scale, stop = order.expr.subs(x, local).as_coeff_exponent(t)
    if scale.has(t) or not stop.is_Integer:
        raise OutOfReach("the O-term is no power")
    left, right = (taylor.series(side.subs(x, local), t, int(stop)) for side in (lhs, rhs))
    status = "proved"
    for k in range(min(left.start, right.start), stop):
        verdict = check_identity(left.at(k), right.at(k))
        if not verdict:
            power = (1 / x if order.point[0].is_infinite else x - order.point[0]) ** (
                sympy.Rational(k, root) if t.is_positive else k
            )
            return Verdict(
                verdict.status, f"Taylor series: the coefficient of {power}, by {verdict.method}", verdict.witness
            )
        if verdict.status == "checked":
            status, method = "checked", verdict.method
    if status == "checked":
        return Verdict("checked", f"Taylor series, in whose coefficients {method}")
    return Verdict("proved", f"Taylor series, with {_NORMAL_FORM} for each coefficient")


def _by_remainder(lhs: sympy.Expr, rhs: sympy.Expr, order: sympy.Order, tried: str) -> Verdict:
    """Whether the remainder, over the O-term, stays bounded as the variable comes very near its limit."""
    (x,), (t, local) = order.variables, _local_variable(order, 1)
    if not (order.point[0].is_Rational or order.point[0].is_infinite):
        return Verdict("undecided", tried)
    distances = [sympy.Rational(1, 10**power) for power in (8, 16, 32, 64)]
    others = sympy.Tuple(*(sympy.Tuple(lhs, rhs).free_symbols - {x}))
    method, bounded = "the remainder at distances from 1e-8 to 1e-64, in ball arithmetic", 0
    for point in points(others, 12):
        for side in (1,) if t.is_positive else (1, -1):
            near = [point | {x: local.subs(t, side * distance)} for distance in distances]
            try:
                values = [{symbol: exact(value) for symbol, value in each.items()} for each in near]
                sizes = [abs(acb(accurate((lhs - rhs) / order.expr, each, 20))) for each in values]
            except Undefined:
                continue
            except OutOfReach as failure:
                return Verdict("undecided", f"{tried}; then evaluation, but {failure}")
            if all(later > 100 * earlier for earlier, later in itertools.pairwise(sizes)) and sizes[0] > 0:
                a, b = (as_sympy(accurate(each, values[0], 400), 100) for each in (lhs, rhs))
                return Verdict("refuted", f"{method}: it outgrows the O-term", Witness(near[0], a, b))
            if not sizes[-1] <= arb(1.2) * sizes[0].max(sizes[1]).max(sizes[2]):
                return Verdict("undecided", f"{tried}; then {method}, which neither settles nor clearly grows")
            bounded += 1
    return Verdict("checked", f"{method}: it stays bounded") if bounded else Verdict("undecided", tried)
