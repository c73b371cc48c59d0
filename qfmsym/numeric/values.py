"""A number with no error: an exact rational while that is short, and otherwise a ball.

A ball is a midpoint with a radius, and is certain to hold the true value.
"""

import math
from fractions import Fraction
from typing import TypeAlias, TypeGuard

import gmpy2
import sympy
from flint import acb, arb, fmpq

from qfmsym.core.rationals import as_rational

Value: TypeAlias = "fmpq | acb"

MAX_EXACT_BITS = 200_000
_MAX_EXACT_FACTORIAL = 10_000
_MAX_FACTORS = 1000  # of a binomial coefficient that is multiplied out


class Undefined(Exception):
    """The expression has no value here."""


class DivergentIntegral(Undefined):
    """An integral has no value here, as its integrand does not decay."""


class Imprecise(Exception):
    """The working precision does not settle something."""


def as_sympy(value: Value, digits: int = 30) -> sympy.Expr:
    """Return a value as a SymPy number. A part of a ball that may be 0 becomes 0."""
    if isinstance(value, fmpq):
        return as_rational(value)
    return _as_float(value.real, digits) + sympy.I * _as_float(value.imag, digits)


def _as_float(part: arb, digits: int) -> sympy.Expr:
    if part.contains(0):
        return sympy.S.Zero
    return sympy.Float(part.str(digits, radius=False), digits)


def real_ball(value: Value) -> arb:
    """Return a value that must be finite and real as a real ball."""
    ball = acb(value)
    if not ball.is_finite():
        raise Imprecise
    if not ball.imag.contains(0):
        raise Undefined
    return ball.real


def is_whole(value: Value) -> TypeGuard[fmpq]:
    """Tell whether a value is exactly a whole number."""
    return isinstance(value, fmpq) and value.q == 1


def power_of(base: Value, exponent: Value) -> Value:
    """Return the principal value of a power, exactly where that is short."""
    if base == 0 and exponent != 0:
        if not acb(exponent).real > 0:
            raise Undefined
        return fmpq(0)
    if isinstance(base, fmpq) and is_whole(exponent):
        if abs(base) == 1:
            return base ** int(exponent.p % 2)
        if base.height_bits() * abs(int(exponent.p)) <= MAX_EXACT_BITS:
            return base ** int(exponent.p)
    if isinstance(exponent, fmpq) and exponent.q == 2:
        # Unlike a general power, a square root is finite on a ball around 0.
        return acb(base).sqrt() ** exponent.p
    return acb(base) ** acb(exponent)


def binomial_of(n: Value, k: Value) -> Value:
    """Return the binomial coefficient, with SymPy's values at negative whole numbers."""
    if is_whole(k) and k < 0:
        return fmpq(0)
    if is_whole(n) and is_whole(k):
        if n < 0:
            return (-1) ** int(k.p % 2) * binomial_of(k - n - 1, k)
        if k > n:
            return fmpq(0)
        fewer = int(min(k, n - k).p)
        if fewer * int(n.p).bit_length() <= MAX_EXACT_BITS:
            return fmpq(int(gmpy2.comb(int(n.p), fewer)))
    elif is_whole(k) and k < _MAX_FACTORS:
        product: Value = fmpq(1)
        for i in range(int(k.p)):
            product *= (n - i) / (i + 1)
        return product
    elif is_whole(n) and n < 0:
        raise Undefined
    return acb(n + 1).gamma() * acb(k + 1).rgamma() * acb(n - k + 1).rgamma()


def factorial_of(n: Value) -> Value:
    """Return n!, which is Γ(n + 1) if n is not whole."""
    if is_whole(n) and n < 0:
        raise Undefined
    if is_whole(n) and n < _MAX_EXACT_FACTORIAL:
        return fmpq(math.factorial(int(n.p)))
    return acb(n + 1).gamma()


def midpoint_floor(value: acb | arb) -> int:
    """Return the floor of the real part of a ball's centre."""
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
