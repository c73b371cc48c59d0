"""The precision that a list of floats really has, which may be far less than that of its type.

A float64 may be a widened float32, an entry of a rounded printout, or the difference of two larger
numbers. Each leaves a trace in the digits. Where none is left, near misses of sums still show it.
"""

import math
from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction
from itertools import pairwise

import numpy as np
import sympy

from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.numbers.few_bits import rounding_unit, unrounded
from qfmsym.encoding.numbers.floats import (
    ROUNDING_UNITS,
    Float,
    Inexact,
    is_short_in_binary,
    last_place,
    lowest_bit,
    nearby_fraction,
    read_floats,
    short_reading,
)
from qfmsym.encoding.numbers.near_misses import SPECTRUM_DIGITS, NearMisses

_DOUBLE_BITS = 53
_SINGLE_BITS = 24
_COMPUTED_DIGITS = 14  # nobody types so many, but arithmetic leaves them
_NOISIER = 16
_NOISIER_SINGLE = 4
_FULL_SINGLE = 2**21  # among a few float32 numbers, one has at least 22 binary digits
_FEW = 5  # so few numbers are taken as typed, whatever their sums do
_SHORT_DIGITS = 8
_SIMPLE = 100  # the largest denominator of a simple ratio
_SPARSE = 100  # rounded numbers lie, on average, at least this many last places apart
_ORDINARY = (1e-100, 1e100)
_WIDE = Context(prec=20)


def too_few_digits(count: int) -> QfmsymError:
    """Return the error for ``count`` floats whose digits do not settle their relations."""
    return QfmsymError(
        f"These {count} floats have sums that nearly agree, but too few digits to tell which are "
        "equal. Give them in higher precision, or pass their Hamiltonian to from_hamiltonian with "
        "exact coefficients. To take the digits as written, give each number x as Fraction(str(x))."
    )


def read_given_floats(numbers: Sequence[Float]) -> list[Fraction | sympy.Expr]:
    """Read floats that were given together, each at the precision that it really has."""
    if unit := rounding_unit(numbers):
        rationals = unrounded(numbers, unit)
        if rationals is None:
            raise too_few_digits(len(numbers))
        return list(rationals)
    numbers = narrowed(numbers)
    shared = _shared_radius(numbers)
    radius = shared
    units = None
    are_doubles = bool(numbers) and all(map(_is_ordinary_double, numbers))
    if are_doubles:
        units = _printed_units(numbers)
        radius = max(shared, _cancelled_radius(numbers), _scaled_single_radius(numbers))
    values = read_floats(numbers, radius, units)
    inexact = [number for number, value in zip(numbers, values) if isinstance(value, sympy.Expr)]
    if not inexact:
        return values
    if len(numbers) > 1 and any(number.bits < _SINGLE_BITS for number in inexact):
        raise too_few_digits(len(numbers))
    if are_doubles and len(numbers) > 2 and not units:
        # A grid that took a few steps to compute is a little noisier than one from linspace.
        on_grid = read_floats(numbers, _NOISIER * shared)
        if all(isinstance(value, Fraction) for value in on_grid):
            return on_grid
    if _barely_miss_rationals(numbers, shared):
        raise too_few_digits(len(numbers))

    atoms = sympy.Tuple(*values).atoms(Inexact)
    error = max(atom.radius for atom in atoms)
    given = [number.value for number in numbers]
    if len(numbers) > _FEW:
        require_no_hidden_noise(given, error)
    elif any(map(_looks_computed, inexact)) and _near_misses(given, error).show_lone_miss():
        raise too_few_digits(len(numbers))
    return values


def _barely_miss_rationals(numbers: Sequence[Float], radius: Fraction) -> bool:
    """Tell whether float32 numbers would all be simple rationals with a slightly larger error."""
    if len(numbers) < 3 or any(number.bits != _SINGLE_BITS for number in numbers):
        return False
    values = read_floats(numbers, _NOISIER_SINGLE * radius)
    return all(isinstance(value, Fraction) for value in values)


def _looks_computed(number: Float) -> bool:
    """Tell whether a float has the digits that arithmetic leaves, unlike 1.000001 or 1 + 2**-40."""
    digits = len(Decimal(number.text).as_tuple().digits)
    return digits >= _COMPUTED_DIGITS and number.value.numerator.bit_count() > 2


def _is_ordinary_double(number: Float) -> bool:
    """Tell whether a float is a float64 that is 0, or neither tiny nor huge."""
    least, most = _ORDINARY
    return number.bits == _DOUBLE_BITS and (not number.value or least < abs(number.value) < most)


def _shared_radius(numbers: Sequence[Float]) -> Fraction:
    """Return the error of floats that were computed together, as by ``linspace`` or an eigensolver.

    It is set by the largest of them, so 1e-16 beside 1.0 is noise around 0. A list that runs
    smoothly down to that level, such as 2.0**-k, has no noise to tell apart and gets no allowance.
    """
    if len(numbers) < 2:
        return Fraction(0)
    finest = max(numbers, key=lambda number: number.bits)
    scale = min(max(abs(number.value) for number in numbers), Fraction(1000))
    units = max(ROUNDING_UNITS, min(len(numbers), 1 << finest.bits // 6))
    radius = units * finest.epsilon * scale
    unclear = radius * (1 << finest.bits // 3)
    if any(radius < abs(number.value) < unclear for number in numbers):
        return Fraction(0)
    return radius


def _is_long(number: Float) -> bool:
    """Tell whether a float is neither a simple rational nor short in binary."""
    return short_reading(number) is None and not is_short_in_binary(number)


def _looks_rounded(value: Fraction, unit: Fraction, base: int) -> bool:
    """Tell whether a multiple of ``unit`` ends arbitrarily, unlike 1.000001 or 1 + 2**-30."""
    block = 10**3 if base == 10 else 2**12
    rest = round(value / unit) % block
    return min(rest, block - rest) > 16


def _is_sparse(numbers: Sequence[Float], unit: Fraction) -> bool:
    """Tell whether numbers lie many last places apart, unlike those of a fine grid."""
    values = {number.value for number in numbers}
    return len(values) == 1 or max(values) - min(values) >= _SPARSE * len(values) * unit


def narrowed(numbers: Sequence[Float]) -> list[Float]:
    """Return the floats, with those that were widened from float32 as float32 again."""
    singles = {}
    for number in numbers:
        if single := number.as_single():
            singles[number] = single
    telling = [single for number, single in singles.items() if _is_long(number)]
    if not telling or not _were_rounded_to_single(telling):
        return list(numbers)
    if not all(number in singles for number in numbers):
        doubles = [number for number in numbers if number not in singles]
        if _end_near_single(numbers) or _has_simple_ratio(telling[0], doubles):
            return list(numbers)  # some of them fit into float32 by chance
        singles = {number: single for number, single in singles.items() if _is_long(number)}
    return [singles.get(number, number) for number in numbers]


def _has_simple_ratio(single: Float, doubles: Sequence[Float]) -> bool:
    """Tell whether a float32 is a simple multiple of a long float64, to the precision of that."""
    for double in filter(_is_long, doubles):
        ratio = abs(double.value / single.value)
        is_moderate = 1 / _SIMPLE < ratio < _SIMPLE
        if is_moderate and nearby_fraction(ratio, double.rounding / abs(single.value), _SIMPLE):
            return True
    return False


def _end_near_single(numbers: Sequence[Float]) -> bool:
    """Tell whether some float64 numbers all end within a few bits of where float32 does."""
    if not all(map(_is_ordinary_double, numbers)):
        return False
    top = max(abs(number.value) for number in numbers)
    return _cancelled_radius(numbers) > top / 2 ** (_SINGLE_BITS + 8)


def _were_rounded_to_single(singles: Sequence[Float]) -> bool:
    """Tell whether float32 numbers came from rounding, and are not exact like 1 + 2**-20."""
    if all(map(_is_nearest_to_short, singles)):
        return True
    values = [single.value for single in singles]
    full = [value for value in values if abs(value) / lowest_bit(value) >= _FULL_SINGLE]
    if not full:
        return False
    return len(singles) > 2 or any(_looks_rounded(value, lowest_bit(value), 2) for value in full)


def _is_nearest_to_short(single: Float) -> bool:
    """Tell whether a float32 is what a short decimal or a simple fraction rounds to."""
    short = short_reading(single)
    return short is not None and float(np.float32(float(short))) == single.value


def _scaled_single_radius(numbers: Sequence[Float]) -> Fraction:
    """Return the error of float32 numbers that were widened and then multiplied by one factor.

    The product is exact if the factor is short, so their binary digits are all multiples of it.
    """
    sizes = {abs(number.value) for number in numbers if number.value}
    odd_parts = [int(size / lowest_bit(size)) for size in sizes]
    factor = math.gcd(*odd_parts)
    if len(sizes) < 3 or factor == 1 or not any(map(_is_long, numbers)):
        return Fraction(0)
    if not _FULL_SINGLE <= max(odd_parts) // factor < 2**_SINGLE_BITS:
        return Fraction(0)
    return ROUNDING_UNITS * max(sizes) / 2**_SINGLE_BITS


def _cancelled_radius(numbers: Sequence[Float]) -> Fraction:
    """Return the error of differences of larger floats, which end at the last bit of those."""
    values = {number.value for number in numbers}
    top = max(map(abs, values))
    if not top:
        return Fraction(0)
    grain = min(lowest_bit(value) for value in values if value)
    # With its last bit in use, a list shows no cancellation. With few bits, it is exact.
    if not 2**_DOUBLE_BITS / 4 > top / grain > 2**24 or not _is_sparse(numbers, grain):
        return Fraction(0)
    long = {number.value for number in numbers if _is_long(number)}
    radius = ROUNDING_UNITS * grain
    if any(_looks_rounded(value, grain, 2) for value in long):
        return radius
    # All are next to short numbers. That is noise in a shifted list, but [1, 1 + 2**-40] is meant.
    are_apart = all(b - a > 2 * radius for a, b in pairwise(sorted(values)))
    if long and len(values) > 3 and (are_apart or len(long) > 2):
        return radius
    return Fraction(0)


def _decimals(numbers: Sequence[Float]) -> list[Decimal]:
    """Return the floats as decimals, without the noise that shifting a printout adds."""
    decimals = [Decimal(repr(float(number.value))) for number in numbers]
    top = max(decimal.copy_abs() for decimal in decimals)
    places = 12 - top.adjusted()
    noise = ROUNDING_UNITS * float(numbers[0].epsilon) * float(top)
    tidy = [round(float(decimal), places) for decimal in decimals]
    if all(abs(short - float(decimal)) <= noise for short, decimal in zip(tidy, decimals)):
        decimals = [Decimal(repr(short)) for short in tidy]
    return [decimal.normalize(_WIDE) for decimal in decimals]


def _printed_units(numbers: Sequence[Float]) -> list[Fraction] | None:
    """Return the last place of each float, if they are a rounded printout."""
    decimals = _decimals(numbers)
    digits = max(len(decimal.as_tuple().digits) for decimal in decimals)
    finest = min(int(decimal.as_tuple().exponent) for decimal in decimals)
    if digits < 4 or digits > 16 or finest >= 0:
        return None
    # A printout has a fixed number of places, or a fixed number of significant digits.
    units = []
    rounded = set()
    for number, decimal in zip(numbers, decimals):
        place = max(finest, decimal.adjusted() + 1 - digits) if decimal else finest
        units.append(Fraction(10) ** place)
        if _looks_rounded(number.value, units[-1], 10):
            rounded.add(abs(number.value))
    if not rounded or not _is_sparse(numbers, max(units)):
        return None
    if digits > _SHORT_DIGITS:
        # Exact binary fractions end early in decimal too.
        return units if any(_is_long(number) for number in numbers) else None
    # Short decimals are exact, unless their sums show that they were rounded.
    if len(numbers) <= _FEW or len(rounded) < 2:
        return None
    near_misses = NearMisses([float(number.value) for number in numbers], float(min(units)) / 100)
    return units if near_misses.show_rounding(float(max(units)), digits) else None


def long_decimals(texts: Sequence[str]) -> set[Decimal]:
    """Return the sizes of the decimals with 6 digits or more, of which the last look arbitrary."""
    long = set()
    for text in texts:
        decimal = Decimal(text).copy_abs().normalize(_WIDE)
        is_long = len(decimal.as_tuple().digits) >= SPECTRUM_DIGITS
        if is_long and _looks_rounded(Fraction(text), last_place(text), 10):
            long.add(decimal)
    return long


def may_be_rounded(texts: Sequence[str]) -> bool:
    """Tell whether more than a few decimals are long, as those of a printout are."""
    return len(long_decimals(texts)) > _FEW


def _near_misses(values: Sequence[Fraction], error: Fraction) -> NearMisses:
    """Return the near misses beyond ``error``, with the numbers scaled to at most 1."""
    top = max(map(abs, values))
    scaled = [float(value / top) for value in values]
    return NearMisses(scaled, 4 * max(float(error / top), 2.0**-50))


def require_no_hidden_noise(values: Sequence[Fraction], error: Fraction) -> None:
    """Refuse numbers with far more near misses beyond their ``error`` than chance gives."""
    if any(values) and _near_misses(values, error).show_noise():
        raise too_few_digits(len(values))
