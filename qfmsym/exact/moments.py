"""The top frequency and the moments of a profile, which add up from those of its gates."""

import math
from collections.abc import Sequence

import sympy

from qfmsym.core.types import Count, Scalar
from qfmsym.encoding.lattice import Lattice, Vector
from qfmsym.encoding.numbers.reading import public
from qfmsym.encoding.product import Multiset, Product, Run
from qfmsym.symbolic.power_series import exp_series, log_series


def geometric_sum(ratio: Count, terms: Count) -> sympy.Expr:
    """Return 1 + ratio + ratio² + …, with so many terms."""
    if ratio == 1:
        return sympy.S(terms)
    return (sympy.S(ratio) ** terms - 1) / (ratio - 1)


def _values(lattice: Lattice, vectors: Sequence[Vector], feature: int) -> list[Count]:
    """Return one feature of each lattice vector."""
    units = [(i, public(lattice.units[i])) for i in lattice.axes_of(feature)]
    return [sum(vector[i] * unit for i, unit in units) for vector in vectors]


def _width(lattice: Lattice, shape: Run | Multiset, feature: int) -> Count:
    """Return the distance from a gate's least eigenvalue to its greatest."""
    if isinstance(shape, Run):
        (step,) = _values(lattice, [shape.step], feature)
        return abs(step) * (shape.length - 1)
    values = _values(lattice, shape.vectors, feature)
    if lattice.is_numeric(feature):
        return max(values) - min(values)
    return sympy.Max(*values) - sympy.Min(*values)


def top_frequency(product: Product, feature: int) -> sympy.Expr:
    """Return the highest frequency of one feature."""
    widths = []
    for power in product.merged:
        width = _width(product.lattice, power.shape, feature) * power.repeats
        if power.depth != 1:
            width *= geometric_sum(abs(power.growth), power.depth)
        widths.append(width)
    return sympy.S(sum(widths)).expand()


def _cumulants(
    lattice: Lattice, shape: Run | Multiset, feature: int, order: int
) -> list[sympy.Expr]:
    """Return the cumulants up to ``order`` of a random eigenvalue. Only the even ones are meant."""
    if isinstance(shape, Run):
        found = [sympy.S.Zero]
        (step,) = _values(lattice, [shape.step], feature)
        for k in range(1, order + 1):
            found.append(sympy.bernoulli(k) / k * (shape.length**k - 1) * step**k)
        return found
    values = _values(lattice, shape.vectors, feature)
    series = []  # of the mean of exp(λ·t), whose logarithm has the cumulants
    for k in range(order + 1):
        power_sum = sum(weight * value**k for weight, value in zip(shape.weights, values))
        series.append(sympy.S(power_sum) / (shape.dimension * math.factorial(k)))
    logs = log_series(series, sympy.expand)
    return [term * math.factorial(k) for k, term in enumerate(logs)]


def frequency_moment(product: Product, feature: int, order: int) -> Scalar:
    """Return Σ ω^order·r_ω/total for one feature. The odd cumulants of ket and bra cancel."""
    cumulants = dict.fromkeys(range(2, order + 1, 2), sympy.S.Zero)
    for power in product.merged:
        own = _cumulants(product.lattice, power.shape, feature, order)
        for k in cumulants:
            over_layers = geometric_sum(power.growth**k, power.depth)
            cumulants[k] += 2 * power.repeats * over_layers * own[k]
    logs = [cumulants.get(k, sympy.S.Zero) / math.factorial(k) for k in range(order + 1)]
    return exp_series(logs, sympy.expand)[order] * math.factorial(order)
