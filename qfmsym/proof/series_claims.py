"""Checking a claim with an O-term."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import sympy
from flint import acb

from qfmsym.proof import taylor
from qfmsym.proof.evaluation import Undefined, accurate, as_sympy
from qfmsym.proof.instances import described, points, values_at
from qfmsym.proof.normal_form import NOT_FINITE, OutOfReach
from qfmsym.proof.verdict import Verdict, Witness

Check = Callable[[sympy.Expr, sympy.Expr], Verdict]

_INSTANCES = 24
_SCALES = (8, 16, 32, 64)
# Every residue modulo 6, and fractions, as a claim may hold only for even or whole values.
_OFFSETS = (*range(6), sympy.Rational(1, 2), sympy.Rational(3, 7))


def check_series(lhs: sympy.Expr, rhs: sympy.Expr, check: Check) -> Verdict:
    """``check`` compares two coefficients."""
    lhs, rhs = (side if side.getO() or not side.has(sympy.Order) else side.expand() for side in (lhs, rhs))
    order = rhs.getO() or lhs.getO()
    known = [side.removeO() for side in (lhs, rhs)]
    if order is None or any(side.has(sympy.Order) for side in known) or len(order.variables) != 1:
        return Verdict("undecided", "nothing, as the O-term is not a summand in one variable")
    if lhs.getO() and not order.contains(lhs.getO()):
        return Verdict("undecided", "nothing, as the left side is known less precisely than the right side claims")
    return _by_best_method(known[0], known[1], order, check)


def _by_best_method(lhs: sympy.Expr, rhs: sympy.Expr, order: sympy.Order, check: Check) -> Verdict:
    try:
        return _by_taylor(lhs, rhs, order, check)
    except OutOfReach as failure:
        tried = f"Taylor series, but {failure}"
    others = sympy.Tuple(*(sympy.Tuple(lhs, rhs, order.expr).free_symbols - set(order.variables)))
    if not others:
        return _by_remainder(lhs, rhs, order, tried)
    # One series may not serve all values of the other symbols, so each instance gets its own.
    held = []
    for point in points(others, _INSTANCES):
        sides = [side.subs(point) for side in (lhs, rhs)]
        if any(side.has(*NOT_FINITE) for side in sides):
            continue
        verdict = _by_best_method(sides[0], sides[1], order.subs(point), check)
        if not verdict:
            witness = verdict.witness and replace(verdict.witness, values={**point, **verdict.witness.values})
            return replace(verdict, witness=witness)
        held.append(point)
    return Verdict("checked", f"the series holds{described(held)}") if held else Verdict("undecided", tried)


def _local_variable(order: sympy.Order, root: int) -> tuple[sympy.Symbol, sympy.Expr]:
    """A variable that tends to 0, and the O-term's variable in terms of it."""
    (x,), (point,) = order.variables, order.point
    one_sided = point.is_infinite or (x.is_nonnegative and point == 0)
    t = sympy.Dummy("t", positive=True) if one_sided else sympy.Dummy("t", real=True)
    step = t**root if one_sided else t
    return t, sympy.sign(point) / step if point.is_infinite else point + step


def _by_taylor(lhs: sympy.Expr, rhs: sympy.Expr, order: sympy.Order, check: Check) -> Verdict:
    (x,) = order.variables
    root = sympy.ilcm(1, 1, *(p.exp.q for p in sympy.Tuple(lhs, rhs, order.expr).atoms(sympy.Pow) if p.exp.is_Rational))
    t, local = _local_variable(order, root)
    scale, stop = order.expr.subs(x, local).as_coeff_exponent(t)
    if scale.has(t) or not stop.is_Integer:
        raise OutOfReach("the O-term is no power")
    left, right = (taylor.series(side.subs(x, local), t, int(stop)) for side in (lhs, rhs))
    status = "proved"
    for k in range(min(left.start, right.start), stop):
        verdict = check(left.at(k), right.at(k))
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
    return Verdict("proved", "Taylor series, with a normal form for each coefficient")


def _by_remainder(lhs: sympy.Expr, rhs: sympy.Expr, order: sympy.Order, tried: str) -> Verdict:
    """Whether the remainder, over the O-term, stays bounded as the variable comes very near its limit."""
    (x,), (t, local) = order.variables, _local_variable(order, 1)
    if not (order.point[0].is_Rational or order.point[0].is_infinite):
        return Verdict("undecided", tried)
    method = "the remainder at distances from 1e-8 to 1e-64, in ball arithmetic"
    offsets, signs = _OFFSETS[: 6 if x.is_integer else None], (1,) if t.is_positive else (1, -1)

    def worst(scale: int) -> tuple[float, sympy.Expr]:
        """The largest log(remainder/order) around one distance, and where it is."""
        places = (local.subs(t, sign / sympy.S(10**scale + offset)) for sign in signs for offset in offsets)
        sizes = ((abs(acb(accurate((lhs - rhs) / order.expr, values_at({x: at}), 20))), at) for at in places)
        return max(((float(size.log()) if size > 0 else -1e300, at) for size, at in sizes), key=lambda pair: pair[0])

    try:
        logs, places = zip(*map(worst, _SCALES))
    except (OutOfReach, Undefined) as failure:
        return Verdict("undecided", f"{tried}; then evaluation, but {str(failure) or 'a side is undefined'}")
    rises = [later - earlier for earlier, later in pairwise(logs)]
    # A power of the distance doubles each rise. Slower growth may turn round beyond any distance tried.
    if rises[0] > 1 and all(later > 1.9 * earlier for earlier, later in pairwise(rises)):
        a, b = (as_sympy(accurate(side, values_at({x: places[0]}), 400), 100) for side in (lhs, rhs))
        return Verdict("refuted", f"{method}: it outgrows the O-term by a power", Witness({x: places[0]}, a, b))
    if logs[-1] > max(logs[:-1]) + 0.01:
        return Verdict("undecided", f"{tried}; then {method}, which neither settles nor grows by a power")
    return Verdict("checked", f"{method}: it stays bounded")
