"""Products with few terms over a wide span, as sorted arrays of exponents."""

import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from qfmsym.core.errors import magnitude
from qfmsym.exact.expansion.poly import Poly, Progress, both_sides, key_array, one_sided_bits, top

BATCH = 1 << 20


def _ordered(polys: Sequence[Poly]) -> list[Poly]:
    return sorted(polys, key=lambda poly: poly.span)


def _generic_size(terms: int, repeats: int, two_sided: bool) -> float:
    """The terms of f^repeats, or of (f(z) f(1/z))^repeats, when f's exponents have no relations."""
    rank, smaller = terms - 1, min(terms - 1, repeats)
    if smaller * math.log2(rank + repeats) > 4000:
        return magnitude(math.inf)
    if not two_sided:
        return magnitude(math.comb(rank + repeats, rank))
    return magnitude(
        sum(
            math.comb(rank, j) ** 2 * math.comb(repeats - j + rank, rank)
            for j in range(smaller + 1)
        )
    )


def size_bounds(polys: Sequence[Poly], two_sided: bool = True) -> Iterator[tuple[Poly, float]]:
    """Each polynomial, with a bound on the terms of the product up to and including it."""
    size, reach, gcd = 1.0, 0, 0
    for poly in _ordered(polys):
        width, own_gcd = (1 + two_sided) * poly.span * poly.repeats, poly.gcd
        reach, gcd = reach + width, math.gcd(gcd, own_gcd)
        own = magnitude(width // own_gcd + 1)
        if poly.weights is not None:
            own = min(own, _generic_size(poly.terms, poly.repeats, two_sided))
        size = min(size * own, magnitude(reach // gcd + 1))
        yield poly, size


def size_bound(polys: Sequence[Poly], two_sided: bool = True) -> float:
    """At least the number of frequencies, or of the terms of Π f."""
    return deque(size_bounds(polys, two_sided), maxlen=1)[0][1]


def _times(keys: np.ndarray, counts: np.ndarray, poly: Poly) -> tuple[np.ndarray, np.ndarray]:
    exponents = np.array(poly.exponents, dtype=keys.dtype)
    weights = np.array(poly.weights or [1] * poly.terms, dtype=counts.dtype)
    new_keys, new_counts = keys[:0], counts[:0]
    start = 0
    while start < poly.terms:
        # A batch as long as the sum so far keeps both the memory and the number of merges down.
        batch = slice(start, start + 1 + max(BATCH, len(new_keys)) // len(keys))
        merged = np.concatenate([new_keys, np.add.outer(exponents[batch], keys).ravel()])
        added = np.concatenate(
            [new_counts, *(counts if w == 1 else counts * w for w in weights[batch])]
        )
        order = np.argsort(merged, kind="stable")  # which merges sorted runs in linear time
        merged = merged[order]
        starts = np.flatnonzero(np.concatenate([[True], merged[1:] != merged[:-1]]))
        new_keys, new_counts, start = (
            merged[starts],
            np.add.reduceat(added[order], starts),
            batch.stop,
        )
    return new_keys, new_counts


def product(
    polys: Sequence[Poly], progress: Progress, kind: type | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The exponents and coefficients of Π f. With ``kind=bool`` nothing is counted."""
    keys = key_array([0], top(polys))
    counts: np.ndarray = np.ones(1, kind or (np.int64 if one_sided_bits(polys) < 63 else object))
    steps = [poly for poly in _ordered(polys) for _ in range(poly.repeats)]
    for done, poly in enumerate(steps, 1):
        keys, counts = _times(keys, counts, poly)
        counts = counts.astype(kind, copy=False) if kind else counts
        progress((done / len(steps)) ** 3)
    return keys, counts


def profile(
    polys: Sequence[Poly], progress: Progress, kind: type | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies and their redundancies."""
    keys, counts = product(both_sides(polys), progress, kind)
    return keys - top(polys), counts


def coefficient(polys: Sequence[Poly], key: int) -> int:
    """One r_ω: the dot product of Π f with its own shift."""
    keys, counts = product(polys, lambda _: None)
    shifted = np.searchsorted(keys, keys + key).clip(max=len(keys) - 1)
    both = keys[shifted] == keys + key
    return int(np.dot(counts[both].astype(object), counts[shifted[both]].astype(object)))
