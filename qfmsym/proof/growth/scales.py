"""Rates of growth as a variable X tends to infinity, and their exact order.

A scale is a product of real powers of X, log X, log log X, … and of exp(M), where M is an unbounded
scale itself. So X^(1/10), (log X)^20, 2^X and X^X are scales. Two scales are compared by the
fastest factor of their quotient, never by their values, which may cross at any distance.
"""

from dataclasses import dataclass
from functools import cmp_to_key, lru_cache
from typing import TypeAlias

import sympy

from qfmsym.symbolic.normal_form import OutOfReach, is_zero

ScaleFactor: TypeAlias = "int | Scale"
"""A number k stands for the k-fold logarithm of X, and a scale M stands for exp(M)."""


class UnknownSign(OutOfReach):
    """The next step depends on the sign of ``value``, or on whether that is 0."""

    def __init__(self, value: sympy.Expr) -> None:
        super().__init__("a sign is not known")
        self.value = value


def sign_of(value: sympy.Expr) -> int:
    """Return the sign, 1 or −1, that ``value`` has for all values of its symbols."""
    for rewrite in (sympy.S, sympy.factor, sympy.logcombine):
        form = rewrite(value)
        if form.is_positive:
            return 1
        if form.is_negative:
            return -1
    raise UnknownSign(value)


@dataclass(frozen=True)
class Scale:
    """A product of factors, each with a real exponent."""

    powers: frozenset[tuple[ScaleFactor, sympy.Expr]] = frozenset()

    def __mul__(self, other: "Scale") -> "Scale":
        return _product(self, other)

    def __pow__(self, exponent: sympy.Expr | int) -> "Scale":
        return _scale({factor: power * exponent for factor, power in self.powers})

    @property
    def degree(self) -> sympy.Expr | None:
        """The exponent p if this scale is X^p, and otherwise ``None``."""
        exponents = dict(self.powers)
        return exponents.get(0, sympy.S.Zero) if set(exponents) <= {0} else None

    def at(self, far: sympy.Expr) -> sympy.Expr:
        """Return the scale as a formula, with ``far`` in place of X."""
        values = []
        for factor, power in self.powers:
            if isinstance(factor, Scale):
                values.append(sympy.exp(power * factor.at(far)))
                continue
            value = far
            for _ in range(factor):
                value = sympy.log(value)
            values.append(value**power)
        return sympy.Mul(*values)


def _scale(exponents: dict[ScaleFactor, sympy.Expr]) -> Scale:
    powers = []
    for factor, exponent in exponents.items():
        if not exponent.is_Rational:
            exponent = sympy.expand_log(exponent, factor=True).expand()
        if exponent != 0 and not (exponent.is_Add and is_zero(exponent)):
            powers.append((factor, exponent))
    return Scale(frozenset(powers))


@lru_cache(maxsize=4096)
def _product(left: Scale, right: Scale) -> Scale:
    exponents = dict(left.powers)
    for factor, power in right.powers:
        exponents[factor] = exponents.get(factor, 0) + power
    return _scale(exponents)


ONE = Scale()
LINEAR = _scale({0: sympy.S.One})


def logarithm_of(factor: ScaleFactor) -> Scale:
    """Return the logarithm of a factor, which is an unbounded scale."""
    if isinstance(factor, Scale):
        return factor
    return _scale({factor + 1: sympy.S.One})


def exponential_of(unbounded: Scale, rate: sympy.Expr) -> Scale:
    """Return exp(rate·unbounded), for a real rate."""
    for factor, _ in unbounded.powers:
        if isinstance(factor, int) and factor > 0 and unbounded == logarithm_of(factor - 1):
            return _scale({factor - 1: rate})
    return _scale({unbounded: rate})


def _compare_factors(left: ScaleFactor, right: ScaleFactor) -> int:
    if isinstance(left, int) and isinstance(right, int):
        return right - left
    order = compare(logarithm_of(left), logarithm_of(right))
    if order == 0:
        raise OutOfReach("one rate of growth is written in two ways")
    return order


@lru_cache(maxsize=4096)
def compare(left: Scale, right: Scale = ONE) -> int:
    """Return 1 if left/right tends to infinity, −1 if it tends to 0, and 0 if it is 1.

    >>> compare(LINEAR ** sympy.Rational(1, 10), logarithm_of(0) ** 20)
    1
    """
    exponents = dict((left * right**-1).powers)
    if not exponents:
        return 0
    fastest = max(exponents, key=cmp_to_key(_compare_factors))
    return sign_of(exponents[fastest])


by_growth = cmp_to_key(compare)
