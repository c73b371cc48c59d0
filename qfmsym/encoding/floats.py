"""What a float stands for: a simple rational, or a number known only to the float's precision."""

import math
from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import sympy

from qfmsym.named import Unfolds
from qfmsym.rationals import as_fraction, as_rational

ROUNDING_UNITS = 4
"""A float may be this many machine epsilons away from the number that it stands for."""


class Float(NamedTuple):
    """A float of any type: its exact binary value, its type's precision in bits and its shortest text."""

    value: Fraction
    bits: int
    text: str

    @classmethod
    def of(cls, number: float | np.floating | sympy.Float) -> "Float":
        if isinstance(number, sympy.Float):
            text = str(float(number)) if number._prec == 53 and 1e-300 < abs(number) < 1e300 else str(number)
            return cls(as_fraction(sympy.Rational(number)), number._prec, text)
        bits = 53 if isinstance(number, float) else int(np.finfo(type(number)).nmant) + 1
        return cls(Fraction(*number.as_integer_ratio()), bits, str(number))

    @property
    def epsilon(self) -> Fraction:
        return Fraction(2, 1 << self.bits)

    @property
    def rounding(self) -> Fraction:
        return ROUNDING_UNITS * self.epsilon * abs(self.value)


class Inexact(Unfolds, sympy.AtomicExpr):
    """A positive number known to lie within ``radius`` of ``value``.

    It behaves as a constant like π: sums of several stay apart even where their float values collide.
    ``grain`` is the spacing of the values that it could have had, which sets how likely a coincidence is.
    """

    is_commutative = is_number = is_positive = is_comparable = True
    value: Fraction
    radius: Fraction
    grain: Fraction
    text: str

    def __new__(cls, value: Fraction, radius: Fraction, grain: Fraction, text: str) -> "Inexact":
        self = super().__new__(cls)
        self.value, self.radius, self.grain, self.text = value, radius, grain, text
        return self

    def __getnewargs__(self) -> tuple[Fraction, Fraction, Fraction, str]:
        return self.value, self.radius, self.grain, self.text

    def _hashable_content(self) -> tuple[str, int, int]:
        return self.text, hash(self.value), hash(self.radius)

    def numerical_form(self) -> sympy.Expr:
        return as_rational(self.value)

    def _sympystr(self, printer: Any) -> str:
        return self.text

    _sympyrepr = _sympystr

    def _latex(self, printer: Any) -> str:
        return self.typeset(self.text)

    @staticmethod
    def typeset(text: str) -> str:
        mantissa, _, exponent = text.partition("e")
        return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


def log2(value: Fraction) -> float:
    return math.log2(abs(value.numerator)) - math.log2(value.denominator)


def _simple_rational(value: Fraction, radius: Fraction, digits: int) -> Fraction | None:
    """A decimal or a fraction within ``radius`` of ``value`` that takes at most ``digits`` digits."""
    if digits < 1:
        return None
    decimal = Fraction(Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator)))
    if abs(decimal - value) <= radius:
        return decimal
    fraction = value.limit_denominator(max(1, math.isqrt(int(10**digits / abs(value)))))
    if fraction and abs(fraction - value) <= radius and abs(fraction.numerator) * fraction.denominator < 10**digits:
        return fraction
    return None


def _half_digits(value: Fraction, radius: Fraction) -> float:
    return log2(value / radius) * math.log10(2) / 2


def _lowest_bit(value: Fraction) -> Fraction:
    return Fraction(value.numerator & -value.numerator, value.denominator)


def read_float(number: Float, radius: Fraction = Fraction(0), share: float = 1) -> Fraction | sympy.Expr:
    """The rational that ``number`` stands for, or an `Inexact`. ``radius`` is its error, if over rounding.

    A rational that is only within ``radius`` may take ``share`` of the usual digits.

    >>> read_float(Float.of(0.1 + 0.2)), read_float(Float.of(1 / 3)), read_float(Float.of(2**0.5))
    (Fraction(3, 10), Fraction(1, 3), 1.4142135623730951)
    """
    value, size = number.value, abs(number.value)
    if size <= radius:
        return Fraction(0)
    if value.denominator == 1 and size <= 1 << number.bits:
        return value
    simple = _simple_rational(value, number.rounding, round(_half_digits(value, number.rounding)))
    if simple is None and radius > number.rounding:
        simple = _simple_rational(value, radius, int(share * _half_digits(value, radius)))
    if simple is not None:
        return simple
    if size / _lowest_bit(value) < 1 << number.bits // 4:  # short in binary, like 2.0**70
        return value
    # A float32 widened to float64, or a number printed to ten digits, is coarser than its type.
    last_digit = Fraction(10) ** int(Decimal(number.text).as_tuple().exponent)
    coarse = min(max(_lowest_bit(value), last_digit), size / 2**23)
    grain = max(coarse, size * number.epsilon / 2)
    inexact = Inexact(size, max(radius, number.rounding), grain, number.text.lstrip("-"))
    return inexact if value > 0 else -inexact


def read_floats(numbers: Sequence[Float], radius: Fraction) -> list[Fraction | sympy.Expr]:
    """Floats with a common error. Among irrational ones a near miss is likelier chance, so it must be shorter."""
    values = []
    for number in numbers:
        values.append(read_float(number, radius))
        if not isinstance(values[-1], Fraction):
            return [read_float(number, radius, share=0.5) for number in numbers]
    return values


def shared_radius(numbers: Sequence[Float]) -> Fraction:
    """The error of floats that were computed together, as by ``linspace`` or an eigensolver.

    It is set by the largest of them, so 1e-16 beside 1.0 is noise around 0. A list that runs smoothly
    down to that level, such as 2.0**-k, has no noise to tell apart and gets no allowance.
    """
    if len(numbers) < 2:
        return Fraction(0)
    finest = max(numbers, key=lambda number: number.bits)
    scale = min(max(abs(number.value) for number in numbers), Fraction(1000))
    units = max(ROUNDING_UNITS, min(len(numbers), 1 << finest.bits // 6))
    radius = units * finest.epsilon * scale
    unclear = radius * (1 << finest.bits // 3)
    return Fraction(0) if any(radius < abs(number.value) < unclear for number in numbers) else radius
