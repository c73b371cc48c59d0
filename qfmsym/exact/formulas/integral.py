"""Cauchy's integral for r_ω (Eq. 17)."""

import math
import operator
from typing import Any

import sympy

from qfmsym.core.errors import QfmsymError
from qfmsym.core.rationals import with_decimals
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.lattice import Vector
from qfmsym.encoding.product import free_sizes
from qfmsym.exact.formulas.coordinates import (
    coordinates,
    on_lattice,
    require_fixed_lattice,
    shares_symbols,
    where,
)
from qfmsym.exact.formulas.generating import kernel_in
from qfmsym.exact.frequencies.lookup import read_frequency
from qfmsym.exact.frequencies.variables import fresh_symbols
from qfmsym.symbolic.integrals import closed_form
from qfmsym.symbolic.normal_form import OutOfReach


def cauchy_integral(encoding: Encoding, omega: Any) -> sympy.Expr:
    """r_ω as the mean of F(e^{iθ})·cos(ωθ) over the circle: an unevaluated SymPy ``Integral`` (Eq. 17).

    Fractional or irrational frequencies are counted in lattice steps, so that the period is always 2π,
    and each further independent frequency has an angle of its own.

    >>> from qfmsym import arithmetic
    >>> d, L, omega = sympy.symbols("d L omega")
    >>> cauchy_integral(arithmetic(d, L), omega)
    Integral(cos(omega*theta)*DirichletKernel(d, theta)**(2*L)/(2*pi), (theta, -pi, pi))
    """
    queries = read_frequency(omega, require_encoding(encoding).features)
    require_fixed_lattice(encoding)
    lattice = encoding.product.lattice
    # Each angle turns by whole numbers: a weighted sum of the coordinates.
    if shares_symbols(encoding.product):
        weights, denominator = _whole_units(encoding)
        rows, turns = [weights], [denominator * sympy.S(queries[0].number)]
    elif (found := coordinates(encoding, queries)) is None:
        return sympy.S.Zero
    else:
        # On a rational axis the numerator stays, so that integer eigenvalues give Eq. 17 as printed.
        kept = [axis.scale.numerator if axis.is_rational else 1 for axis in lattice.axes]
        rows, turns = sympy.diag(*kept).tolist(), [k * c for k, c in zip(kept, found)]

    def exponents(vector: Vector) -> list[sympy.Expr]:
        return [sympy.Add(*map(operator.mul, row, vector)) for row in rows]

    taken = encoding.free_symbols | sympy.Tuple(*turns).free_symbols
    angles = fresh_symbols("theta", max(1, len(rows)), taken, real=True)
    wave = sympy.cos(sympy.Add(*(turn * angle for turn, angle in zip(turns, angles))))
    integrand = kernel_in(encoding, angles, exponents) * wave / (2 * sympy.pi) ** len(angles)
    integral = FourierIntegral(integrand, *((angle, -sympy.pi, sympy.pi) for angle in angles))
    return where(on_lattice(encoding, queries, turns), integral)


def _whole_units(encoding: Encoding) -> tuple[list[sympy.Expr], int]:
    """A basis that is made of the sizes, times the least number that makes it whole; and that number."""
    lattice = encoding.product.lattice
    denominator = math.lcm(*(axis.scale.denominator for axis in lattice.axes))
    whole = {
        size: sympy.Dummy(integer=True, positive=True) for size in free_sizes(encoding.product)
    }
    units = [denominator * unit for unit in lattice.units]
    if lattice.features > 1 or not all(unit.xreplace(whole).is_integer for unit in units):
        raise QfmsymError(
            "A size also appears in the eigenvalues, so which of them are related depends on its value. A formula "
            "then needs one feature and rational eigenvalues; otherwise give the size a value."
        )
    return units, denominator


class FourierIntegral(sympy.Integral):
    """An integral of a trigonometric polynomial over whole periods.

    Once every other symbol has a value, ``doit`` integrates term by term, where SymPy would search for
    an antiderivative for minutes.
    """

    def doit(self, **hints: Any) -> sympy.Expr:
        if self.free_symbols:
            return self
        try:
            return closed_form(with_decimals(self)).expand()
        except OutOfReach:
            return self
