"""Rationals between Python, SymPy and FLINT."""

from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq


def as_fraction(value: Any) -> Fraction:
    return Fraction(int(value.numerator), int(value.denominator))


def as_fmpq(value: Any) -> fmpq:
    return fmpq(int(value.numerator), int(value.denominator))


def as_rational(value: Any) -> sympy.Rational:
    return sympy.Rational(int(value.numerator), int(value.denominator))


def height_bits(value: sympy.Rational) -> int:
    """The length of the longer of its numerator and denominator."""
    return int(max(abs(value.p), value.q).bit_length())


def longest_rational(expr: sympy.Basic) -> int:
    """The greatest `height_bits` inside ``expr``."""
    return max(map(height_bits, expr.atoms(sympy.Rational)), default=0)


def with_decimals(expr: sympy.Expr) -> sympy.Expr:
    """``expr`` with each float as the exact decimal that it prints as."""
    return expr.xreplace({f: sympy.Rational(str(f)) for f in expr.atoms(sympy.Float)})
