"""A number with no error: an exact rational while that is short, and otherwise a ball."""

import math
from fractions import Fraction
from typing import TypeAlias

import gmpy2
import sympy
from flint import acb, arb, fmpq

from qfmsym.core.rationals import as_rational

Value: TypeAlias = "fmpq | acb"

MAX_EXACT_BITS = 200_000


class Undefined(Exception):
    """The expression has no value here."""


class Imprecise(Exception):
    """The working precision does not settle something."""


def as_sympy(value: Value, digits: int = 30) -> sympy.Expr:
    if isinstance(value, fmpq):
        return as_rational(value)
    real, imaginary = (
        sympy.S.Zero if part.contains(0) else sympy.Float(part.str(digits, radius=False), digits)
        for part in (value.real, value.imag)
    )
    return real + sympy.I * imaginary


def real_ball(value: Value) -> arb:
    ball = acb(value)
    if not ball.is_finite():
        raise Imprecise
    if not ball.imag.contains(0):
        raise Undefined
    return ball.real


def is_whole(value: Value) -> bool:
    return isinstance(value, fmpq) and value.q == 1


def power_of(base: Value, exponent: Value) -> Value:
    if base == 0 and exponent != 0:
        if not acb(exponent).real > 0:
            raise Undefined
        return fmpq(0)
    if isinstance(base, fmpq) and is_whole(exponent):
        if abs(base) == 1:
            return base ** int(exponent.p % 2)
        if base.height_bits() * abs(int(exponent.p)) <= MAX_EXACT_BITS:
            return base ** int(exponent.p)
    if (
        isinstance(exponent, fmpq) and exponent.q == 2
    ):  # unlike a general power, it is finite on a ball around 0
        return acb(base).sqrt() ** exponent.p
    return acb(base) ** acb(exponent)


def binomial_of(n: Value, k: Value) -> Value:
    if is_whole(k) and k < 0:
        return fmpq(0)
    if is_whole(n) and is_whole(k):
        if n < 0:
            return (-1) ** int(k.p % 2) * binomial_of(k - n - 1, k)
        if k > n:
            return fmpq(0)
        if (fewer := int(min(k, n - k).p)) * int(n.p).bit_length() <= MAX_EXACT_BITS:
            return fmpq(int(gmpy2.comb(int(n.p), fewer)))
    elif is_whole(k) and k < 1000:
        return math.prod(((n - i) / (i + 1) for i in range(int(k.p))), start=fmpq(1))
    elif is_whole(n) and n < 0:
        raise Undefined
    return acb(n + 1).gamma() * acb(k + 1).rgamma() * acb(n - k + 1).rgamma()


def factorial_of(n: Value) -> Value:
    if is_whole(n) and n < 0:
        raise Undefined
    return fmpq(math.factorial(int(n.p))) if is_whole(n) and n < 10_000 else acb(n + 1).gamma()


def midpoint_floor(value: acb) -> int:
    if not value.is_finite():
        raise Imprecise
    mantissa, exponent = map(int, value.real.mid().man_exp())
    if exponent > MAX_EXACT_BITS:
        raise Imprecise
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent


def midpoint(ball: arb) -> Fraction:
    """Return the centre of a ball, unless it is too long to write out."""
    if not ball.is_finite():
        raise Imprecise
    mantissa, exponent = map(int, ball.mid().man_exp())
    if abs(exponent) > MAX_EXACT_BITS:
        raise Imprecise
    return mantissa * Fraction(2) ** exponent
