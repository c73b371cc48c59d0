"""Floats that use only a few of their binary digits, and whose sums show that they were rounded.

Such a float is usually an exact binary fraction, like 0.375. But it may also be a widened float16,
or what is left of a difference of far larger numbers.
"""

import math
import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from qfmsym.encoding.numbers.floats import ROUNDING_UNITS, Float, log2, lowest_bit, read_floats
from qfmsym.encoding.numbers.gaps import SUSPICIOUS
from qfmsym.encoding.numbers.near_misses import NearMisses

_MOST_BITS = 21  # with more, a float is read as a float32
_LEAST_BITS = 6
_SPARE_BITS = 3
_HALF_BITS = (10, 11)
_TYPED_DIGITS = 8
_APART = 1000
_LONG_RUN = re.compile("0{8}|1{8}")
_UNLIKELY_IN_HALF = 0.03  # the digits themselves already point to float16


def _binary_digits(value: Fraction) -> str:
    """Write the binary digits of a float other than 0, from its first 1 to its last."""
    return f"{abs(value.numerator):b}".rstrip("0")


def _long_fractions(values: Collection[Fraction]) -> set[Fraction]:
    """Return the sizes of the binary fractions that are too long to be typed as decimals."""
    long = set()
    for value in values:
        digits = Decimal(float(value)).as_tuple().digits
        if value.denominator > 1 and len(digits) > _TYPED_DIGITS:
            long.add(abs(value))
    return long


def _look_arbitrary(values: Collection[Fraction]) -> bool:
    """Tell whether binary fractions have digits that nobody chooses, unlike 0.375 or 3 + 2**-20."""
    long = [_binary_digits(size) for size in _long_fractions(values)]
    arbitrary = sum(len(digits) >= _LEAST_BITS and not _LONG_RUN.search(digits) for digits in long)
    return arbitrary >= max(1, len(long) / 2)


def _may_be_noisy(sizes: Collection[Fraction], unit: Fraction) -> bool:
    """Tell whether binary fractions may hold noise, unlike the detuned pair 1 and 1 + 2**-20."""
    if _look_arbitrary(sizes):
        return True
    are_apart = all(b - a > _APART * unit for a, b in pairwise(sorted([Fraction(0), *sizes])))
    return are_apart and len(_long_fractions(sizes)) > 1


def _near_misses(values: Collection[Fraction], unit: Fraction) -> NearMisses:
    """Return the near misses of some numbers, counted in multiples of ``unit``."""
    return NearMisses([float(value / unit) for value in values], error=0.01)


def rounding_unit(numbers: Sequence[Float]) -> Fraction | None:
    """Return the last bit of the largest float, if all have few bits and yet were rounded."""
    bits = 0
    for number in numbers:
        bits = max(bits, len(_binary_digits(number.value)))
        if bits > min(_MOST_BITS, number.bits - _SPARE_BITS):
            return None
    values = {number.value for number in numbers}
    sizes = {abs(value) for value in values if value}
    if len(sizes) < 2 or not all(1e-100 < size < 1e100 for size in sizes):
        return None
    unit = Fraction(2) ** (math.floor(log2(max(sizes))) + 1 - bits)
    if not _may_be_noisy(sizes, unit):
        return None
    grain = min(map(lowest_bit, sizes))
    # In float16 the smaller numbers end at finer bits. The multiples of one fraction do not.
    is_half = bits in _HALF_BITS and grain < unit
    unlikely = _UNLIKELY_IN_HALF if is_half else SUSPICIOUS
    chance = _near_misses(values, unit).least_chance(ROUNDING_UNITS)
    return unit if chance < unlikely else None


def unrounded(numbers: Sequence[Float], unit: Fraction) -> list[Fraction] | None:
    """Return the simple rationals that were rounded to ``unit``, if they explain each near miss."""
    values = {number.value for number in numbers}
    if not _look_arbitrary(values):
        return None  # the last bit of 1 + 2**-20 may be meant
    read = read_floats(numbers, 2 * unit, [unit] * len(numbers))
    rationals = [value for value in read if isinstance(value, Fraction)]
    distinct = set(rationals)
    if len(rationals) < len(numbers) or len(distinct) < len(values):
        return None
    has_near_miss = _near_misses(distinct, unit).least_chance(4 * ROUNDING_UNITS) < 1
    return None if has_near_miss else rationals
