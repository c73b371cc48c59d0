"""Cauchy's integral for r_ω (Eq. 17)."""

from typing import Any

import sympy

from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.lattice import Vector
from qfmsym.exact.coordinates import coordinates, on_lattice, require_fixed_lattice, where
from qfmsym.exact.generating import kernel_in
from qfmsym.exact.lookup import read_frequency
from qfmsym.exact.variables import fresh_symbols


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
    found = coordinates(encoding, queries)
    if found is None:
        return sympy.S.Zero
    # On a rational axis the numerator stays, so that integer eigenvalues give Eq. 17 as printed.
    kept = [axis.scale.numerator if axis.is_rational else 1 for axis in encoding.product.lattice.axes]

    def exponents(vector: Vector) -> list[sympy.Expr]:
        return [sympy.S(k) * c for k, c in zip(kept, vector)]

    turns = [k * c for k, c in zip(kept, found)]
    taken = encoding.free_symbols | sympy.Tuple(*found).free_symbols
    angles = fresh_symbols("theta", max(1, len(kept)), taken, real=True)
    wave = sympy.cos(sympy.Add(*(turn * angle for turn, angle in zip(turns, angles))))
    integrand = kernel_in(encoding, angles, exponents) * wave / (2 * sympy.pi) ** len(angles)
    integral = FourierIntegral(integrand, *((angle, -sympy.pi, sympy.pi) for angle in angles))
    return where(on_lattice(encoding, queries, turns), integral)


class FourierIntegral(sympy.Integral):
    """An integral of a trigonometric polynomial over whole periods.

    Once every other symbol has a value, ``doit`` reads off the constant term, where SymPy would search for
    an antiderivative for minutes.
    """

    def doit(self, **hints: Any) -> sympy.Expr:
        if self.free_symbols:
            return self
        angles = self.variables
        # Half angles appear in the kernels, so each variable stands for e^{iθ/2}.
        phases = [sympy.Dummy() for _ in angles]
        polynomial = self.function.doit().rewrite(sympy.exp)
        polynomial = polynomial.replace(
            lambda e: isinstance(e, sympy.exp) and e.has(*angles),
            lambda e: sympy.Mul(*(p ** (2 * e.exp.diff(a) / sympy.I) for p, a in zip(phases, angles))),
        )
        scale, polynomial = polynomial.as_independent(*phases, as_Add=False)
        if not polynomial.is_rational_function(*phases):
            return super().doit(**hints)
        value = sympy.field(phases, sympy.QQ_I if polynomial.has(sympy.I) else sympy.QQ)[0].from_expr(polynomial)
        ((exponents, leading),) = value.denom.terms()
        constant = value.field.domain.to_sympy(value.numer.get(exponents, 0 * leading) / leading)
        return scale * constant * (2 * sympy.pi) ** len(angles)
