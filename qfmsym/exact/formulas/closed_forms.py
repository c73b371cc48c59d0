"""Closed forms of r_ω for arithmetic spectra. Each holds for any whole number ω of steps."""

import math

import sympy

from qfmsym.encoding.numbers.reading import Size
from qfmsym.exact.frequencies.variables import fresh_symbol
from qfmsym.symbolic.named import FiniteSum

MAX_POLYNOMIAL_LAYERS = 16
"""The pieces have about L² terms each. Past this the finite sum is the more useful form."""


def run_redundancy(d: Size, layers: Size, omega: sympy.Expr) -> sympy.Expr:
    """Return the simplest form of r_ω for layers of ``d`` equally spaced eigenvalues."""
    if d == 2:
        return sympy.binomial(2 * layers, layers - omega)
    has_few_layers = isinstance(layers, int) and layers <= MAX_POLYNOMIAL_LAYERS
    if layers == 1 or (has_few_layers and not isinstance(d, int)):
        return piecewise_polynomial(sympy.S(d), layers, omega)
    return finite_sum(sympy.S(d), sympy.S(layers), omega)


def finite_sum(d: sympy.Expr, layers: sympy.Expr, omega: sympy.Expr) -> sympy.Expr:
    """Return the coefficient of (1 − z^d)^{2L} / (1 − z)^{2L}, by the binomial series of both."""
    taken = sympy.Tuple(d, layers, omega).free_symbols
    k = fresh_symbol("k", taken, integer=True, nonnegative=True)
    top = layers * (d - 1)
    rest = top - abs(omega) - k * d
    # The two lower indices agree, except that only the second is right for L = 0.
    lower = 2 * layers - 1 if layers.is_positive else rest
    term = (-1) ** k * sympy.binomial(2 * layers, k) * sympy.binomial(rest + 2 * layers - 1, lower)
    total = FiniteSum(term, (k, 0, sympy.floor((top - abs(omega)) / d)))
    return sympy.Piecewise((total, abs(omega) <= top), (0, True))


def piecewise_polynomial(d: sympy.Expr, layers: int, omega: sympy.Expr) -> sympy.Expr:
    """Return one polynomial in d and |ω| for each stretch (j − 1)·d ≤ |ω| < j·d.

    Term k of the finite sum is a polynomial that vanishes for 2L − 1 values of ω around (L − k)·d,
    so the term can be switched off exactly there. One layer gives Eq. 25.
    """
    ring, length, distance = sympy.ring("d, w", sympy.ZZ)
    denominator = math.factorial(2 * layers - 1)
    total = ring.zero
    pieces = []
    for k in range(layers):
        gap = (layers - k) * length - distance
        vanishing = math.prod(gap + i for i in range(1 - layers, layers))
        total += (-1) ** k * math.comb(2 * layers, k) * vanishing
        terms = [int(c) * d**i * abs(omega) ** j for (i, j), c in total.terms()]
        pieces.append((sympy.Add(*terms) / denominator, abs(omega) < (layers - k) * d))
    return sympy.Piecewise(*reversed(pieces), (0, True))
