"""Products whose coefficients fit in a machine word, by shifted adds."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from qfmsym.exact.expansion.poly import Poly

_LONG_RUN = 8


def passes(poly: Poly) -> int:
    """About how many times one multiplication by ``poly`` goes over the array."""
    return min(poly.terms, _LONG_RUN) if poly.weights is None else poly.terms


def _times(values: np.ndarray, poly: Poly, size: int) -> np.ndarray:
    if poly.weights is None and poly.terms > _LONG_RUN:
        # (1 − z^(step·terms)) / (1 − z^step). Sums may wrap around, since the result fits.
        step, end = poly.exponents[1], poly.exponents[1] * poly.terms
        result = np.zeros(-(-size // step) * step, np.uint64)
        result[: len(values)] = values
        result[end : end + len(values)] -= values[: max(0, len(result) - end)]
        return np.cumsum(result.reshape(-1, step), axis=0).ravel()[:size]
    result = np.zeros(size, np.uint64)
    if len(values) == 1 and size > poly.span:
        result[list(poly.exponents)] = poly.weights or 1
        return result
    for exponent, weight in zip(poly.exponents, poly.weights or repeat(1)):
        if exponent < size:
            part = values[: size - exponent]
            result[exponent : exponent + len(part)] += part if weight == 1 else part * np.uint64(weight)
    return result


def product(polys: Sequence[Poly], limit: int) -> np.ndarray:
    """The first ``limit`` coefficients of Π f, which must all be below 2⁶⁴."""
    values = np.ones(1, np.uint64)
    # Many terms over a short span go first, while the array is still short.
    for poly in sorted(polys, key=lambda poly: poly.span // passes(poly)):
        for _ in range(poly.repeats):
            values = _times(values, poly, min(limit, len(values) + poly.span))
    return values
