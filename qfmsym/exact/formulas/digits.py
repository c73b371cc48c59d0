"""r_ω as a formula where layers do not overlap: a product over the digits of ω, as 2^zeros is for ternary weights."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy

from qfmsym.encoding.combine import stack
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.product import Power
from qfmsym.exact.expansion.blocks import grouped
from qfmsym.exact.expansion.poly import Poly, top
from qfmsym.exact.frequencies.packing import pack
from qfmsym.exact.frequencies.variables import fresh_symbol

Formula = Callable[[Encoding, sympy.Symbol], sympy.Expr | None]
"""The closed form of a small encoding, if it has one."""


def _level(polys: Sequence[Poly], step: int) -> Encoding:
    def eigenvalues(poly: Poly) -> Sequence[int]:
        if poly.weights is None:
            return poly.exponents
        return [
            exponent
            for exponent, weight in zip(poly.exponents, poly.weights)
            for _ in range(weight)
        ]

    return stack(
        *(Encoding(eigenvalues(poly.moved(lambda e: e // step)), poly.repeats) for poly in polys)
    )


def _nearest(omega: sympy.Expr, step: sympy.Expr) -> sympy.Expr:
    return omega if step == 1 else sympy.floor(omega / step + sympy.S.Half)


def over_digits(encoding: Encoding, omega: sympy.Expr, formula: Formula) -> sympy.Expr | None:
    """For one independent frequency, with ``omega`` counted in its steps."""
    product, digit = encoding.product, sympy.Dummy(integer=True)
    if product.is_numeric:
        groups, factors = grouped(pack(product)[1]), []
        steps = [math.gcd(*(poly.gcd for poly in group)) for group in groups]
        for group, step, coarser in zip(groups, steps, [*steps[1:], 0]):
            if (
                len(groups) < 2
                or steps[0] != 1
                or coarser % step
                or (own := formula(_level(group, step), digit)) is None
            ):
                return None
            higher = coarser and coarser // step * _nearest(omega, coarser)
            factors.append(own.xreplace({digit: _nearest(omega, step) - higher}))
        return sympy.Mul(*factors)
    (shape, repeats, base, depth), *others = product.merged
    level = replace(product, powers=(Power(shape, repeats),), constants=())
    if (
        others
        or not isinstance(base, int)
        or not level.is_numeric
        or abs(base) <= 2 * (span := top(polys := pack(level)[1]))
    ):
        return None
    if (own := formula(_level(polys, 1), digit)) is None:
        return None
    base, place = (
        sympy.Integer(abs(base)),
        fresh_symbol("q", sympy.Tuple(omega, depth).free_symbols, integer=True),
    )
    factor = own.xreplace(
        {digit: _nearest(omega, base**place) - base * _nearest(omega, base ** (place + 1))}
    )
    within = abs(omega) <= span * (base**depth - 1) / (base - 1)
    return sympy.Piecewise((sympy.Product(factor, (place, 0, depth - 1)), within), (0, True))
