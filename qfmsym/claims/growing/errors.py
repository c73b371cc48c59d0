"""How far a claim is off at one point, and what three such errors say about the limit.

An error is kept as its logarithm. On a ladder of depths N, N² and N⁴, the logarithm of a power of
the depth makes a second step twice as long as its first. That of a power of log N makes equal
steps.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import sympy
from flint import acb, arb

from qfmsym.claims.growing.counts import evaluator_at
from qfmsym.claims.growing.depths import constant_digits
from qfmsym.claims.growing.hypotheses import AsymptoticClaim
from qfmsym.claims.growing.paths import bits_for
from qfmsym.core.precision import working_precision
from qfmsym.numeric.evaluation import Evaluator
from qfmsym.numeric.values import Imprecise, Value, as_sympy
from qfmsym.proof.instances import Point
from qfmsym.symbolic.indexed import BigO
from qfmsym.symbolic.integrals import closed_form
from qfmsym.symbolic.normal_form import OutOfReach

Trend = Literal["falls", "settles", "grows", "unclear"]

_BITS = (160, 700, 2400)
_NEGLIGIBLE_DIGITS = 28
_CLEAR = 0.01  # a step that rounding ω to the lattice cannot explain
_STILL = 1e-4  # a shorter step than any power of the depth makes, if its denominator is allowed
_MAX_DENOMINATOR = 10_000


class RatioError:
    """The error |log(lhs/rhs)| of an equivalence, which must tend to 0."""

    passing: tuple[Trend, ...] = ("falls",)

    def __init__(self, claim: AsymptoticClaim) -> None:
        # An integrand with the depth in an exponent is past quadrature.
        self._sides = claim.sides.replace(
            lambda part: isinstance(part, sympy.Integral), closed_form
        )
        self.claim = replace(claim, sides=self._sides)

    @cached_property
    def _negligible(self) -> float:
        return -math.log(10) * (_NEGLIGIBLE_DIGITS + 6 * constant_digits(self.claim))

    def _ball(self, evaluate: Evaluator) -> arb | None:
        """Return the error, or ``None`` if it is infinite."""
        return _log_ratio(*map(evaluate, self._sides))

    def at(self, point: Point, certified: bool = False) -> float:
        """Return the logarithm of the error. It is −∞ for a negligible one."""
        for bits in _BITS:
            with working_precision(bits + bits_for(point)):
                try:
                    error = self._ball(
                        evaluator_at(self.claim, self.claim.sides, point, bits, certified)
                    )
                except Imprecise:
                    continue
                if error is None:
                    return math.inf
                if error < arb(self._negligible).exp():
                    return -math.inf
                if error.rel_accuracy_bits() > 30:
                    return float(error.log())
        raise OutOfReach("the precision did not suffice")

    def sides_at(self, point: Point) -> list[sympy.Expr]:
        """Return both sides from certified counts, with enough digits to show their difference."""
        for bits in _BITS:
            with working_precision(bits + bits_for(point)):
                evaluate = evaluator_at(self.claim, self._sides, point, bits, certified=True)
                lhs, rhs = (acb(evaluate(side)) for side in self._sides)
                gap = abs(lhs - rhs)
                if gap.rel_accuracy_bits() > 30:
                    agreeing = float(((abs(lhs) + abs(rhs)) / gap).log()) / math.log(10)
                    return [as_sympy(side, 8 + int(agreeing)) for side in (lhs, rhs)]
        raise OutOfReach("the sides cannot be told apart")

    def ratio_at(self, point: Point) -> acb:
        """Return lhs/rhs, which is not finite if the right side is 0."""
        with working_precision(_BITS[1] + bits_for(point)):
            evaluate = evaluator_at(self.claim, self._sides, point, _BITS[1])
            return acb(evaluate(self._sides[0])) / acb(evaluate(self._sides[1]))

    def trend(self, errors: Sequence[float]) -> Trend:
        """Tell where the error goes, from its logarithms on a ladder."""
        self._require_plain_exponents()
        first, second, third = errors
        if third == -math.inf:
            return "falls"
        if second == third == math.inf:
            return "grows"
        early = second - first
        late = third - second
        is_power = abs(early) > _CLEAR and abs(late / early - 2) < 0.02
        is_small = third < math.log(0.25)
        falls_steadily = early < -_CLEAR and late < 0.9 * early
        if late < -_CLEAR and (is_power or (is_small and (falls_steadily or late < -3))):
            return "falls"
        if abs(late) < _STILL:
            return "settles"
        if early > _CLEAR and late > early - 1e-6:
            return "grows"
        return "unclear"

    def _require_plain_exponents(self) -> None:
        """Refuse a power like L^0.000001, which looks constant on a ladder."""
        for power in sympy.Tuple(self.claim.sides, self.claim.domain).atoms(sympy.Pow):
            if power.base.free_symbols and power.exp.is_Rational and power.exp.q > _MAX_DENOMINATOR:
                raise OutOfReach(
                    f"the exponent {power.exp} is too fine to show at the depths tried"
                )


class RemainderError(RatioError):
    """The constant that the O-terms of the right side need at a point, which must stay bounded."""

    passing = ("falls", "settles")

    def __init__(self, claim: AsymptoticClaim) -> None:
        super().__init__(claim)
        lhs, rhs = self._sides
        if orders_in(lhs):
            raise OutOfReach("both sides have an O-term")
        constants = {term: sympy.Dummy(real=True) for term in orders_in(rhs)}
        general = rhs.xreplace(
            {term: constant * term.args[0] for term, constant in constants.items()}
        )
        slopes = sympy.Tuple(*(general.diff(constant) for constant in constants.values()))
        log_slopes = sympy.Tuple(
            *(_log_slope(general, constant) for constant in constants.values())
        )
        self._in_exponent = slopes.has(*constants.values()) and not log_slopes.has(
            *constants.values()
        )
        if self._in_exponent:
            slopes = log_slopes
        # Any other function of an O-term is nearly linear in it, while the term is small.
        self._small = (
            [term.args[0] for term in constants] if slopes.has(*constants.values()) else []
        )
        zeros = dict.fromkeys(constants.values(), sympy.S.Zero)
        self._slopes = slopes.xreplace(zeros)
        if self._small and 0 in self._slopes:
            raise OutOfReach("an O-term has no effect in the first order")
        self._sides = sympy.Tuple(lhs, general.xreplace(zeros))

    def _ball(self, evaluate: Evaluator) -> arb | None:
        if not all(abs(acb(evaluate(size))) < 0.01 for size in self._small):
            raise OutOfReach("an O-term is not small where it stands")
        lhs, rhs = map(evaluate, self._sides)
        gap = _log_ratio(lhs, rhs) if self._in_exponent else abs(acb(lhs - rhs))
        allowed = sum((abs(acb(evaluate(slope))) for slope in self._slopes), arb(0))
        if gap is None or (allowed == 0 and gap > 0):
            return None
        return gap if gap == 0 else gap / allowed

    def trend(self, errors: Sequence[float]) -> Trend:
        """Tell where the constant goes. It need not tend to a value, if it does not rise."""
        trend = super().trend(errors)
        first, second, third = errors
        levels_off = third - second < min(0.1, (second - first) / 3)
        if trend == "unclear" and math.isfinite(second) and (third < second or levels_off):
            return "settles"
        return trend


def orders_in(expr: sympy.Basic) -> list[sympy.Expr]:
    """Return the O-terms of an expression. The first argument of each is its size."""
    return sorted(expr.atoms(BigO, sympy.Order), key=sympy.default_sort_key)


def _log_slope(product: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr:
    """Return the derivative of the logarithm of a product."""
    slope = sympy.S.Zero
    for factor in sympy.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        slope += (exponent * sympy.log(base)).diff(variable)
    return slope


def _log_ratio(lhs: Value, rhs: Value) -> arb | None:
    """Return |log(lhs/rhs)|, or ``None`` if it is infinite. Two zeros have the ratio 1."""
    sizes = [abs(acb(side)) for side in (lhs, rhs)]
    if not all(size == 0 or size > 0 for size in sizes):
        raise Imprecise
    if 0 in sizes:
        return arb(0) if sizes[0] == sizes[1] else None
    ratio = acb(lhs) / acb(rhs)
    return None if ratio.real < 0 else abs(ratio.log())
