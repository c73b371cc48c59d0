"""A plain product Π f, with no mirror images."""

import math
from collections.abc import Sequence

import flint
import numpy as np

from qfmsym.core.errors import Cost, magnitude
from qfmsym.core.integers import printable
from qfmsym.exact.expansion import sparse
from qfmsym.exact.expansion.blocks import grouped
from qfmsym.exact.expansion.poly import Poly, common_step, key_array, one_sided_bits, silent, top


def _dense_product(polys: Sequence[Poly]) -> tuple[np.ndarray, np.ndarray]:
    """Return the exponents and coefficients of the product, from FLINT."""
    whole = flint.fmpz_poly([1])
    for poly in polys:
        whole *= flint.fmpz_poly(poly.dense(object).tolist()) ** poly.repeats
    counts = np.array(list(map(int, whole.coeffs())), object)
    keys = np.flatnonzero(counts)
    return keys, counts[keys]


def product(
    polys: Sequence[Poly], max_bytes: float, work: str, most: float = math.inf
) -> tuple[np.ndarray, list[int]]:
    """Return the exponents and coefficients of the product.

    ``work`` names the result in a refusal, and ``most`` is a known bound on its number of terms.
    """
    step = common_step(polys) or 1
    moving = [poly.divided(step) for poly in polys if poly.span]
    span = top(moving)
    bytes_each = 100 + one_sided_bits(polys) / 2
    group_sizes = (sparse.size_bound(group, two_sided=False) for group in grouped(moving))
    size = min(most, math.prod(group_sizes))
    is_dense = span < 20 * size
    if is_dense:
        cost = Cost(magnitude(span + 1) * bytes_each)
    else:
        passes = sum(magnitude(poly.terms * poly.repeats) for poly in moving)
        cost = Cost(magnitude(size) * bytes_each, size * passes * bytes_each * 1e-9)
    cost.require(work, "Use a smaller encoding.", max_bytes)

    if is_dense:
        keys, counts = _dense_product(moving)
    else:
        keys, counts = sparse.product(moving, silent)
    constant = math.prod(poly.dimension**poly.repeats for poly in polys if not poly.span)
    exponents = key_array(keys, span * step) * step
    return exponents, [printable(constant * count) for count in counts.tolist()]
