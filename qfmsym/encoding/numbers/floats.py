"""What a float stands for: a simple rational, or a number known only to its precision."""

import math
from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy
from sympy.printing.printer import Printer

from qfmsym.core.rationals import as_fraction, as_rational
from qfmsym.symbolic.named import Unfolds

ROUNDING_UNITS = 4
"""A float may be this many machine epsilons away from the number that it stands for."""

_FAR_SHORTER = Fraction(1, 10_000)


class Float(NamedTuple):
    """A float of any type, as its exact value, its type's bits and its shortest text."""

    value: Fraction
    bits: int
    text: str

    @classmethod
    def of(cls, number: float | np.floating | sympy.Float) -> "Float":
        """Describe a float of Python, NumPy or SymPy."""
        if isinstance(number, sympy.Float):
            is_double = number._prec == 53 and 1e-300 < abs(number) < 1e300
            text = str(float(number)) if is_double else str(number)
            return cls(as_fraction(sympy.Rational(number)), number._prec, text)
        bits = 53 if isinstance(number, float) else int(np.finfo(type(number)).nmant) + 1
        return cls(Fraction(*number.as_integer_ratio()), bits, str(number))

    def as_single(self) -> "Float | None":
        """Return the float32 that has the same value as this float64, if there is one."""
        is_in_range = self.value == 0 or 1e-37 < abs(self.value) < 1e38
        if self.bits != 53 or not is_in_range:
            return None
        single = np.float32(float(self.value))
        return Float.of(single) if float(single) == float(self.value) else None

    @property
    def epsilon(self) -> Fraction:
        """The machine epsilon of its type."""
        return Fraction(2, 1 << self.bits)

    @property
    def rounding(self) -> Fraction:
        """How far it may be from the number that it stands for."""
        return ROUNDING_UNITS * self.epsilon * abs(self.value)


class Inexact(Unfolds, sympy.AtomicExpr):
    """A positive number known to lie within ``radius`` of ``value``.

    It behaves as a constant like π: sums of several stay apart even where their float values
    collide. ``grain`` is the spacing of the values that it could have had, which sets how likely a
    coincidence is.
    """

    is_commutative = is_number = is_positive = is_comparable = True
    value: Fraction
    radius: Fraction
    grain: Fraction
    text: str

    def __new__(cls, value: Fraction, radius: Fraction, grain: Fraction, text: str) -> "Inexact":
        self = super().__new__(cls)
        self.value = value
        self.radius = radius
        self.grain = grain
        self.text = text
        return self

    def __getnewargs__(self) -> tuple[Fraction, Fraction, Fraction, str]:
        return self.value, self.radius, self.grain, self.text

    def _hashable_content(self) -> tuple[str, int, int]:
        return self.text, hash(self.value), hash(self.radius)

    def numerical_form(self) -> sympy.Expr:
        return as_rational(self.value)

    def _sympystr(self, printer: Printer) -> str:
        return self.text

    _sympyrepr = _sympystr

    def _latex(self, printer: Printer) -> str:
        return self.typeset(self.text)

    @staticmethod
    def typeset(text: str) -> str:
        """Write the text of a float in LaTeX."""
        mantissa, _, exponent = text.partition("e")
        return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


class Precise(Inexact):
    """An eigenvalue of an exact matrix that has no short closed form, held to hundreds of bits.

    It was never rounded to a float, so its grain is 0.
    """

    @classmethod
    def near(cls, value: Fraction, radius: Fraction) -> sympy.Expr:
        """Return the constant, or the negative of one, that lies within ``radius`` of ``value``."""
        size = abs(value)
        text = f"{Context(prec=17).divide(size.numerator, size.denominator):g}"
        constant = cls(size, radius, Fraction(0), text)
        return constant if value > 0 else -constant


def has_floats(expr: sympy.Basic) -> bool:
    """Tell whether ``expr`` holds a constant that was given as a float."""
    return any(atom.grain for atom in expr.atoms(Inexact))


def log2(value: Fraction) -> float:
    """Return log₂|value|, also beyond the range of floats."""
    return math.log2(abs(value.numerator)) - math.log2(value.denominator)


def nearby_fraction(
    value: Fraction | float, radius: Fraction | float, max_denominator: int
) -> Fraction | None:
    """Return the nearest fraction with a small denominator, if it lies within ``radius``."""
    fraction = Fraction(value).limit_denominator(max_denominator)
    return fraction if abs(fraction - Fraction(value)) <= radius else None


def _simple_rational(value: Fraction, radius: Fraction, digits: int) -> Fraction | None:
    """Return a decimal or a fraction of at most ``digits`` digits within ``radius``, if any."""
    if digits < 1:
        return None
    decimal = Fraction(Context(prec=digits).divide(value.numerator, value.denominator))
    if abs(decimal - value) <= radius:
        return decimal
    max_denominator = max(1, math.isqrt(int(10**digits / abs(value))))
    fraction = nearby_fraction(value, radius, max_denominator)
    if fraction and abs(fraction.numerator) * fraction.denominator < 10**digits:
        return fraction
    return None


def _half_digits(value: Fraction, radius: Fraction) -> float:
    """Return half the number of decimal digits that are known of ``value``."""
    return log2(value / radius) * math.log10(2) / 2


def lowest_bit(value: Fraction) -> Fraction:
    """Return the value of the last binary 1 in a float's exact value."""
    return Fraction(value.numerator & -value.numerator, value.denominator)


def last_place(text: str) -> Fraction:
    """Return the value of a 1 in the last digit of a decimal."""
    return Fraction(10) ** int(Decimal(text).as_tuple().exponent)


def short_reading(number: Float) -> Fraction | None:
    """Return the whole number, short decimal or simple fraction that a float spells, if any."""
    value = number.value
    if value.denominator == 1 and abs(value) <= 1 << number.bits:
        return value
    return _simple_rational(value, number.rounding, round(_half_digits(value, number.rounding)))


def is_short_in_binary(number: Float) -> bool:
    """Tell whether a float other than 0 has few binary digits, like ``2.0**70``."""
    return abs(number.value) / lowest_bit(number.value) < 1 << number.bits // 4


def read_float(
    number: Float, radius: Fraction = Fraction(0), share: float = 1, unit: Fraction = Fraction(0)
) -> Fraction | sympy.Expr:
    """Return the rational that ``number`` stands for, or an `Inexact`.

    ``radius`` is its error, if that is more than rounding. A rational that is only within
    ``radius`` may take ``share`` of the usual digits. ``unit`` is the last place of the printout
    that the float is from, if any.

    >>> read_float(Float.of(0.1 + 0.2)), read_float(Float.of(1 / 3)), read_float(Float.of(2**0.5))
    (Fraction(3, 10), Fraction(1, 3), 1.4142135623730951)
    """
    value = number.value
    size = abs(value)
    simple = short_reading(number)
    if size <= radius:
        # Noise is hardly ever a short decimal far below its usual size, like 1e-20 beside 1.0.
        if simple is not None and size <= _FAR_SHORTER * radius:
            return simple
        return Fraction(0)
    # Every entry of a printout is a decimal. Only a far shorter one is meant exactly.
    if simple is not None:
        is_far_shorter = simple.denominator * unit <= _FAR_SHORTER
        if simple.denominator == 1 or is_far_shorter:
            return simple
    if radius > number.rounding:
        simple = _simple_rational(value, radius, int(share * _half_digits(value, radius)))
        if simple is not None:
            return simple
    if is_short_in_binary(number) and not unit:
        return value
    # A float whose digits end early coincides with others more easily than its type suggests.
    coarse = min(max(lowest_bit(value), last_place(number.text)), size / 2**23)
    grain = unit or max(coarse, size * number.epsilon / 2)
    inexact = Inexact(size, max(radius, number.rounding), grain, number.text.lstrip("-"))
    return inexact if value > 0 else -inexact


def read_floats(
    numbers: Sequence[Float], radius: Fraction, units: Sequence[Fraction] | None = None
) -> list[Fraction | sympy.Expr]:
    """Read floats that share the error ``radius``, and then were rounded to any ``units``."""
    rounded = list(zip(numbers, units or [Fraction(0)] * len(numbers)))
    values = []
    for number, unit in rounded:
        values.append(read_float(number, radius + unit / 2, 1, unit))
        if not isinstance(values[-1], Fraction):
            # Among irrational numbers a near miss is likelier chance, so it must be shorter.
            return [read_float(number, radius + unit / 2, 0.5, unit) for number, unit in rounded]
    return values
