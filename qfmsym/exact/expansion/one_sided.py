"""A plain product Π f, with no mirror images."""

import math
from collections.abc import Sequence

import flint
import numpy as np

from qfmsym.core.errors import Cost, magnitude
from qfmsym.core.integers import printable
from qfmsym.exact.expansion import sparse
from qfmsym.exact.expansion.blocks import grouped
from qfmsym.exact.expansion.poly import Poly, key_array, one_sided_bits, top


def product(
    polys: Sequence[Poly], max_bytes: float, work: str, most: float = math.inf
) -> tuple[np.ndarray, list[int]]:
    """Its exponents and coefficients. ``most`` is a known bound on their number."""
    step = math.gcd(*(poly.gcd for poly in polys)) or 1
    moving = [poly.moved(lambda exponent: exponent // step) for poly in polys if poly.span]
    span, each = top(moving), 100 + one_sided_bits(polys) / 2
    size = min(most, math.prod(sparse.size_bound(group, False) for group in grouped(moving)))
    is_dense = span < 20 * size
    seconds = (
        0
        if is_dense
        else size * sum(magnitude(poly.terms * poly.repeats) for poly in moving) * each * 1e-9
    )
    Cost(magnitude(span + 1 if is_dense else size) * each, seconds).require(
        work, "Use a smaller encoding.", max_bytes
    )
    constant = math.prod(poly.dimension**poly.repeats for poly in polys if not poly.span)
    if is_dense:
        whole = flint.fmpz_poly([1])
        for poly in moving:
            dense = np.zeros(poly.span + 1, object)
            dense[list(poly.exponents)] = poly.weights or 1
            whole *= flint.fmpz_poly(dense.tolist()) ** poly.repeats
        counts = np.array(list(map(int, whole.coeffs())), object)
        counts = counts[keys := np.flatnonzero(counts)]
    else:
        keys, counts = sparse.product(moving, lambda _: None)
    return key_array(keys, span * step) * step, [
        printable(constant * count) for count in counts.tolist()
    ]
