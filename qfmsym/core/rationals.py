"""Rationals between Python, SymPy and FLINT."""

from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq


def as_fraction(value: Any) -> Fraction:
    """Return a rational of any library as Python's."""
    return Fraction(int(value.numerator), int(value.denominator))


def as_fmpq(value: Any) -> fmpq:
    """Return a rational of any library as FLINT's."""
    return fmpq(int(value.numerator), int(value.denominator))


def as_rational(value: Any) -> sympy.Rational:
    """Return a rational of any library as SymPy's."""
    return sympy.Rational(int(value.numerator), int(value.denominator))


def height_bits(value: sympy.Rational) -> int:
    """Return the bit length of the numerator or the denominator, whichever is longer."""
    return int(max(abs(value.p), value.q).bit_length())


def longest_rational(expr: sympy.Basic) -> int:
    """Return the greatest `height_bits` inside ``expr``."""
    return max(map(height_bits, expr.atoms(sympy.Rational)), default=0)


def with_decimals(expr: sympy.Expr) -> sympy.Expr:
    """Return ``expr`` with each float as the exact decimal that it prints as."""
    decimals = {number: sympy.Rational(str(number)) for number in expr.atoms(sympy.Float)}
    return expr.xreplace(decimals)
