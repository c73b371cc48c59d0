"""A formula for r_ω where layers do not overlap: a product over the digits of ω.

For ternary weights, for example, it is 2 to the number of zeros among those digits.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy

from qfmsym.core.types import Count
from qfmsym.encoding.combine import stack
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.product import Power, Product
from qfmsym.exact.expansion.blocks import grouped
from qfmsym.exact.expansion.poly import Poly, common_step, top
from qfmsym.exact.frequencies.packing import pack
from qfmsym.exact.frequencies.variables import fresh_symbol

ClosedForm = Callable[[Encoding, sympy.Symbol], sympy.Expr | None]
"""A function that gives r_ω for a small encoding, if that has a closed form."""


def _eigenvalues(poly: Poly) -> Sequence[int]:
    """Return the exponents, each as often as its weight says."""
    if poly.weights is None:
        return poly.exponents
    eigenvalues = []
    for exponent, weight in zip(poly.exponents, poly.weights):
        eigenvalues += [exponent] * weight
    return eigenvalues


def _level(polys: Sequence[Poly], step: int) -> Encoding:
    """Return the encoding of these polynomials, with frequencies counted in units of ``step``."""
    layers = [Encoding(_eigenvalues(poly.divided(step)), poly.repeats) for poly in polys]
    return stack(*layers)


def _nearest(omega: sympy.Expr, step: Count) -> sympy.Expr:
    """Return ω/step, rounded to the nearest integer."""
    return omega if step == 1 else sympy.floor(omega / step + sympy.S.Half)


def _over_listed_digits(
    product: Product, omega: sympy.Expr, formula: ClosedForm
) -> sympy.Expr | None:
    """Return a product with a factor for each group of gates, whose sizes are numbers."""
    _, polys = pack(product)
    groups = grouped(polys)
    steps = [common_step(group) for group in groups]
    if len(groups) < 2 or steps[0] != 1:
        return None
    digit = sympy.Dummy(integer=True)
    factors = []
    for group, step, coarser in zip(groups, steps, [*steps[1:], 0]):
        if coarser % step:
            return None
        own = formula(_level(group, step), digit)
        if own is None:
            return None
        value = _nearest(omega, step)
        if coarser:
            value -= coarser // step * _nearest(omega, coarser)
        factors.append(own.xreplace({digit: value}))
    return sympy.Mul(*factors)


def _over_growing_digits(
    product: Product, omega: sympy.Expr, formula: ClosedForm
) -> sympy.Expr | None:
    """Return a SymPy ``Product`` over a symbolic number of layers, which grow fast enough."""
    (shape, repeats, growth, depth), *others = product.merged
    first_layer = replace(product, powers=(Power(shape, repeats),), constants=())
    if others or not isinstance(growth, int) or not first_layer.is_numeric:
        return None
    _, polys = pack(first_layer)
    span = top(polys)
    if abs(growth) <= 2 * span:
        return None
    digit = sympy.Dummy(integer=True)
    own = formula(_level(polys, 1), digit)
    if own is None:
        return None
    base = sympy.Integer(abs(growth))
    place = fresh_symbol("q", sympy.Tuple(omega, depth).free_symbols, integer=True)
    value = _nearest(omega, base**place) - base * _nearest(omega, base ** (place + 1))
    over_places = sympy.Product(own.xreplace({digit: value}), (place, 0, depth - 1))
    within = abs(omega) <= span * (base**depth - 1) / (base - 1)
    return sympy.Piecewise((over_places, within), (0, True))


def over_digits(encoding: Encoding, omega: sympy.Expr, formula: ClosedForm) -> sympy.Expr | None:
    """Return r_ω as a product over digits, or ``None`` if it has no such form.

    The encoding has one independent frequency, and ``omega`` is counted in its steps.
    """
    if encoding.product.is_numeric:
        return _over_listed_digits(encoding.product, omega, formula)
    return _over_growing_digits(encoding.product, omega, formula)
