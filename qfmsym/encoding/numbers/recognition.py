"""Constants that libraries hand over as floats, like π/2 and 1/√2, recognised again.

A float is first read as an eigenvalue would be. Only if that leaves it inexact are the further
forms tried that an angle or an entry of a gate usually has.
"""

import math
from fractions import Fraction
from functools import lru_cache

import sympy

from qfmsym.encoding.numbers.floats import Float, nearby_fraction, read_float
from qfmsym.encoding.numbers.reading import NumberReader

_DOUBLE_ERROR = 2e-15
_SINGLE_ERROR = 1.2e-7


@lru_cache(maxsize=4096)
def recognised_angle(number: Float) -> sympy.Expr:
    """Return a float as a simple rational or a simple multiple of π, or else as an `Inexact`."""
    if not number.value:
        return sympy.S.Zero
    plain = read_float(number)
    if isinstance(plain, Fraction):
        return sympy.S(plain)
    # NumPy widens a float32 before SymPy sees it.
    single = number if number.bits < 53 else number.as_single()
    if single is not None:
        short = read_float(single)
        if isinstance(short, Fraction):
            return sympy.S(short)
    multiple = _multiple_of_pi(float(number.value), is_single=single is not None)
    return sympy.pi * multiple if multiple else plain


def _multiple_of_pi(angle: float, is_single: bool) -> Fraction | None:
    """Return angle/π if it is a fraction that is too simple to be chance."""
    multiple = angle / math.pi
    size = abs(multiple)
    if is_single:
        return nearby_fraction(multiple, _SINGLE_ERROR * size, 16) if size < 64 else None
    if size >= 10**6:
        return None
    max_denominator = 4096 if size < 64 else 16
    return nearby_fraction(multiple, _DOUBLE_ERROR * size, max_denominator)


@lru_cache(maxsize=4096)
def recognised_entry(value: float, largest: float) -> sympy.Expr | None:
    """Return a float as a short rational, the root of one or the cosine of a simple angle.

    Its rounding is that of the ``largest`` entry of its matrix. Any other float gives ``None``.
    """
    size = abs(value)
    if size <= _DOUBLE_ERROR * largest:
        return sympy.S.Zero
    plain = sympy.S(NumberReader().number(value, "matrix entry"))
    if plain.is_Rational:
        return plain
    if fraction := nearby_fraction(value, _DOUBLE_ERROR * min(largest, 1000), 1000):
        return sympy.S(fraction)
    if square := nearby_fraction(value**2, 2 * _DOUBLE_ERROR * size * max(1, size), 10_000):
        root = sympy.sqrt(sympy.S(square))
        return root if value > 0 else -root
    if 1e-3 < size < 1 - 1e-4:
        multiple = nearby_fraction(math.acos(value) / math.pi, 20 * _DOUBLE_ERROR, 64)
        if multiple is not None:
            return sympy.cos(sympy.pi * multiple)
    return None
