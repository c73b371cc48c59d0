"""What is known of a coefficient: its sign, and whether one may divide by it."""

from collections.abc import Iterator, Set

import sympy
from flint import acb, arb

from qfmsym.numeric.evaluation import Evaluator, accurate
from qfmsym.numeric.values import Imprecise, Undefined
from qfmsym.proof.growth.scales import UnknownSign, sign_of
from qfmsym.proof.growth.series import moves
from qfmsym.proof.instances.existence import may_diverge
from qfmsym.symbolic.indexed import labels
from qfmsym.symbolic.normal_form import OutOfReach, is_never_zero


def _range(oscillation: sympy.Expr) -> acb:
    """Return a ball that holds all values of a coefficient that oscillates."""
    oscillation = oscillation.rewrite(sympy.exp, sympy.cos).expand()
    waves = [wave for wave in oscillation.atoms(sympy.sin, sympy.cos) if wave.args[0].is_real]
    balls = {wave: acb(arb(0, 1)) for wave in waves}
    balls |= {part: acb(arb(0.5, 0.5)) for part in oscillation.atoms(sympy.frac)}
    try:
        return acb(Evaluator(balls)(oscillation))
    except (OutOfReach, Undefined, Imprecise):
        return acb("nan")


def steady_sign(coefficient: sympy.Expr) -> int:
    """Return the sign of a real coefficient that stays away from 0."""
    if not moves(coefficient):
        return sign_of(coefficient)
    values = _range(coefficient)
    if values.imag == 0 and values.real > 0:
        return 1
    if values.imag == 0 and values.real < 0:
        return -1
    raise OutOfReach("a part of it keeps changing its sign, or comes near 0")


def _factors(value: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield expressions of which one is 0 wherever ``value`` is."""
    is_small = sympy.count_ops(value) < 100 and not value.is_number and not moves(value)
    for factor in sympy.Mul.make_args(sympy.factor(value) if is_small else value):
        base, exponent = factor.as_base_exp()
        if not exponent.is_negative:
            yield base


def require_nonzero(coefficient: sympy.Expr, nonzero: Set[sympy.Expr] = frozenset()) -> None:
    """Raise `OutOfReach` unless the coefficient stays away from 0, given that ``nonzero`` do."""
    if not moves(coefficient) and is_never_zero(coefficient):
        return
    for factor in _factors(coefficient):
        if moves(factor):
            steady_sign(factor)
        elif not is_never_zero(factor) and factor not in nonzero:
            raise UnknownSign(factor)


def require_a_value(constant: sympy.Expr) -> None:
    """Raise `Undefined` if a number that holds a sum or an integral is not seen to exist."""
    if (
        constant.free_symbols
        or labels(constant)
        or not constant.has(sympy.Sum, sympy.Product, sympy.Integral)
    ):
        return
    try:
        accurate(constant, {}, 10)
    except OutOfReach:
        if may_diverge(sympy.Tuple(constant)):
            raise Undefined from None


def divisors(expr: sympy.Basic, variable: sympy.Symbol) -> frozenset[sympy.Expr]:
    """Return expressions, free of ``variable``, that are not 0 wherever ``expr`` is defined."""
    if isinstance(expr, sympy.Piecewise | sympy.Sum | sympy.Product | sympy.Integral):
        return frozenset()  # a branch may not be taken, and a range may be empty
    found = set().union(*(divisors(part, variable) for part in expr.args))
    if isinstance(expr, sympy.log) or (expr.is_Pow and expr.exp.is_negative):
        # x^n is not 0 at x = n = 0, so such a power says nothing of its base.
        is_plain = all(power.exp.is_Rational for power in expr.args[0].atoms(sympy.Pow))
        if is_plain and not expr.args[0].has(variable):
            found.update(_factors(expr.args[0]))
    elif isinstance(expr, sympy.tan | sympy.sec):
        found.add(sympy.cos(expr.args[0]))
    elif isinstance(expr, sympy.cot | sympy.csc):
        found.add(sympy.sin(expr.args[0]))
    return frozenset(found)
