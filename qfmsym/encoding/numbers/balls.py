"""Numerical values of exact and inexact constants, with their uncertainty."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import flint
import sympy
from sympy.core.evalf import PrecisionExhausted

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.precision import working_precision
from qfmsym.core.rationals import as_fraction
from qfmsym.encoding.numbers.floats import Inexact
from qfmsym.encoding.numbers.reading import Number

BITS = 320


class Estimate(NamedTuple):
    """A number within ``radius`` of ``value``; ``grain`` is as for `Inexact`."""

    value: Fraction
    radius: Fraction = Fraction(0)
    grain: Fraction = Fraction(0)


@lru_cache(maxsize=64)
def real_roots(coefficients: tuple[int, ...], bits: int) -> list[Fraction]:
    """Return the ascending real roots of a square-free polynomial, each to ``bits`` bits."""
    roots = []
    with working_precision(bits + 16):
        # The stubs of python-flint leave out the multiplicity that comes with each root.
        pairs: list = flint.fmpz_poly(list(coefficients)).complex_roots()
        for root, _ in pairs:
            if root.imag == 0:
                mantissa, exponent = root.real.mid().man_exp()
                roots.append(int(mantissa) * Fraction(2) ** int(exponent))
    return sorted(roots)


@lru_cache(maxsize=4096)
def approximate(constant: Number, bits: int = BITS) -> Fraction:
    """Evaluate ``constant`` to a relative precision of ``bits``."""
    if isinstance(constant, Inexact):
        return constant.value
    if not isinstance(constant, sympy.Expr):
        return Fraction(constant)
    if isinstance(constant, sympy.CRootOf) and constant.is_real:
        # SymPy's own refinement is very slow.
        coefficients = tuple(map(int, reversed(constant.poly.all_coeffs())))
        return real_roots(coefficients, bits)[constant.index]
    try:
        value = constant.evalf(bits // 3 + 2, maxn=4 * bits, strict=True).as_real_imag()[0]
    except PrecisionExhausted:
        value = None
    if value is None or not value.is_Number or (value == 0 and constant != 0):
        raise QfmsymError(
            f"Cannot evaluate {shown(constant)}, or tell it from zero. Simplify it first."
        )
    return as_fraction(sympy.Rational(value))


def ball(constant: Number, bits: int = BITS) -> Estimate:
    """Evaluate ``constant``, and carry the errors of its floats through to first order."""
    if isinstance(constant, Inexact):
        return Estimate(constant.value, constant.radius, constant.grain)
    value = approximate(constant, bits)
    if not isinstance(constant, sympy.Expr):
        return Estimate(value)
    radius = abs(value) / 2**bits
    grain = Fraction(0)
    for atom in constant.atoms(Inexact):
        moved = Inexact(atom.value + atom.radius, atom.radius, atom.grain, atom.text)
        error = abs(approximate(constant.xreplace({atom: moved}), bits) - value)
        radius += error
        grain = max(grain, error * atom.grain / atom.radius)
    return Estimate(value, radius, grain)
