"""The generating function F(z) of Eq. 15, and its kernel F(e^{iθ}) on the unit circle."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import sympy

from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Vector
from qfmsym.encoding.product import Multiset, Power, Product, Run
from qfmsym.exact.formulas.kernels import CosineProduct, DirichletKernel, FejerKernel
from qfmsym.exact.frequencies.variables import fresh_symbol, monomial, per_feature_symbols
from qfmsym.symbolic.named import held_power

_SHORT_RUN = 4  # a run up to this long is shorter written out than summed
_MAX_COSINES = 16

Exponents = Callable[[Vector], Sequence[sympy.Expr]]
"""Gives a lattice vector's exponent for each variable."""


def _display_powers(product: Product) -> tuple[Power, ...]:
    """Runs are shown joined only when one run is all that remains, as in Eq. 32."""
    steps = [power.shape.generators[0] for power in product.merged]
    disjoint = all(sum(map(bool, column)) <= 1 for column in zip(*steps))
    return product.merged if disjoint else product.powers


def _over_layers(
    power: Power,
    exponents: Exponents,
    factor: Callable[[Power, Exponents], sympy.Expr],
    taken: set[sympy.Symbol],
) -> sympy.Expr:
    if power.growth == 1:
        return factor(power, exponents)
    layer = fresh_symbol("l", taken, integer=True, nonnegative=True)
    growth = sympy.S(power.growth) ** layer
    return sympy.Product(
        factor(power, lambda v: [growth * e for e in exponents(v)]), (layer, 0, power.depth - 1)
    )


def constant_factor(product: Product) -> sympy.Expr:
    return sympy.Mul(*(held_power(base, exponent) for base, exponent in product.constants))


def _terms(shape: Run | Multiset) -> list[tuple[Vector, int]]:
    if isinstance(shape, Multiset):
        return list(zip(shape.vectors, shape.weights))
    return [(tuple(k * c for c in shape.step), 1) for k in range(shape.length)]


def generating_function(encoding: Encoding, z: Any = None) -> sympy.Expr:
    """F(z) = Π f_l(z) f_l(1/z) = Σ r_ω z^ω (Eqs. 10–16), with geometric sums in closed form (Eq. 19).

    Each f_l is shifted to start at z⁰, which F does not notice. For several features ``z`` is a tuple.

    >>> from qfmsym import Encoding, arithmetic
    >>> d, L, z = sympy.symbols("d L z")
    >>> generating_function(Encoding([0, 1, 4], L), z)
    (1 + 1/z + z**(-4))**L*(z**4 + z + 1)**L
    >>> generating_function(arithmetic(d, L), z)
    ((z**d - 1)/(z - 1))**(2*L)/z**(L*(d - 1))
    """
    variables, product = per_feature_symbols(z, "z", encoding), encoding.product

    def factor(power: Power, exponents: Exponents) -> sympy.Expr:
        def term(vector: Vector, times: Any) -> sympy.Expr:
            return monomial(variables, [times * exponent for exponent in exponents(vector)])

        shape, count = power.shape, power.repeats
        if isinstance(shape, Run) and not (
            isinstance(shape.length, int) and shape.length <= _SHORT_RUN
        ):
            step, d = shape
            if term(step, 1) == 1:
                return held_power(d, 2 * count)
            return ((term(step, d) - 1) / (term(step, 1) - 1)) ** (2 * count) / term(
                step, count * (d - 1)
            )
        sides = (
            sympy.Add(*(weight * term(v, sign) for v, weight in _terms(shape))) for sign in (1, -1)
        )
        return sympy.Mul(*(held_power(side, count) for side in sides))

    taken = encoding.free_symbols | sympy.Tuple(*variables).free_symbols
    factors = (
        _over_layers(power, product.lattice.point, factor, taken)
        for power in _display_powers(product)
    )
    return constant_factor(product) * sympy.Mul(*factors)


def squared_modulus(shape: Multiset, angle: Callable[[Vector], sympy.Expr]) -> sympy.Expr:
    """|f(e^{iθ})|²: a cosine sum as in Eq. 56 while that is short, else real part² + imaginary part²."""
    terms = _terms(shape)
    if len(terms) > _MAX_COSINES:
        return sympy.Add(
            *(
                sympy.Add(*(w * part(angle(v)) for v, w in terms)) ** 2
                for part in (sympy.cos, sympy.sin)
            )
        )
    differences: Counter[Vector] = Counter()
    for i, (vector, weight) in enumerate(terms):
        for lower, other in terms[:i]:
            differences[tuple(map(operator.sub, vector, lower))] += 2 * weight * other
    cosines = (count * sympy.cos(angle(difference)) for difference, count in differences.items())
    return sympy.Add(sum(weight**2 for weight in shape.weights), *cosines)


def kernel_in(encoding: Encoding, angles: Sequence[sympy.Expr], exponents: Exponents) -> sympy.Expr:
    """The kernel, where a lattice vector turns by ``exponents(vector)`` times ``angles``."""
    taken = encoding.free_symbols | sympy.Tuple(*angles).free_symbols

    def factor(power: Power, exponents: Exponents) -> sympy.Expr:
        def angle(vector: Vector) -> sympy.Expr:
            return sympy.Add(*map(operator.mul, exponents(vector), angles))

        shape, count = power.shape, power.repeats
        if isinstance(shape, Multiset):
            return held_power(squared_modulus(shape, angle), count)
        if shape.length == 2:
            return held_power(4, count) * sympy.cos(angle(shape.step) / 2) ** (2 * count)
        if count == 1:
            return shape.length * FejerKernel(shape.length - 1, angle(shape.step))
        return held_power(DirichletKernel(shape.length, angle(shape.step)), 2 * count)

    # Rotations in one feature that are repeated equally often make one cosine product.
    rotations: dict[tuple[Any, sympy.Expr], list[sympy.Expr]] = {}
    factors = []
    for power in _display_powers(encoding.product):
        turned = [(a, e) for a, e in zip(angles, exponents(power.shape.generators[0])) if e != 0]
        if (
            isinstance(power.shape, Run)
            and power.shape.length == 2
            and power.growth == 1
            and len(turned) == 1
        ):
            rotations.setdefault((power.repeats, turned[0][0]), []).append(turned[0][1])
        else:
            factors.append(_over_layers(power, exponents, factor, taken))
    for (count, angle), weights in rotations.items():
        weights.sort(key=sympy.default_sort_key)
        factors += [
            held_power(4, len(weights) * count),
            CosineProduct(*weights, angle) ** (2 * count),
        ]
    return constant_factor(encoding.product) * sympy.Mul(*factors)


def kernel(encoding: Encoding, theta: Any = None) -> sympy.Expr:
    """F(e^{iθ}) = Σ r_ω cos(ωθ), by its name where it has one. For several features ``theta`` is a tuple.

    >>> from qfmsym import arithmetic, binary, pauli
    >>> d, L, theta = sympy.symbols("d L theta")
    >>> kernel(arithmetic(d, L), theta), kernel(binary(3), theta)
    (DirichletKernel(d, theta)**(2*L), 8*FejerKernel(7, theta))
    >>> kernel(pauli([1, 5], L), theta).doit()
    4**(2*L)*(cos(theta/2)*cos(5*theta/2))**(2*L)
    """
    return kernel_in(
        encoding, per_feature_symbols(theta, "theta", encoding), encoding.product.lattice.point
    )
