"""Products by shifted adds, on rows of machine words whose carries are delayed."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from qfmsym.exact.expansion.poly import Poly, Progress, both_sides, one_sided_bits, top

_LONG_RUN = 16
_CACHED = 1 << 15  # words that go through a batch of gates together


def passes(poly: Poly) -> float:
    """About how many times one multiplication by ``poly`` goes over the array, carries included."""
    adds = (
        min(poly.terms, _LONG_RUN) - 1
        if poly.weights is None
        else 2 * poly.terms - poly.weights.count(1) - 1
    )
    return adds + math.log2(poly.dimension) / 3


def word_width(polys: Sequence[Poly]) -> int | None:
    """The bits of a count that each word holds, leaving room for any one gate; ``None`` if a gate is too large."""
    if 2 * one_sided_bits(polys) < 62:
        return 63
    room = 2 * max(poly.dimension for poly in polys).bit_length()
    return next((width for width in (48, 32, 16) if width + room <= 62), None)


def times(values: np.ndarray, poly: Poly) -> np.ndarray:
    """Each row of coefficients times one copy of ``poly``, cut to the same length."""
    size, step = values.shape[1], poly.exponents[1]
    if poly.weights is None and poly.terms > _LONG_RUN:
        # (1 − z^end) / (1 − z^step). Sums may wrap around, since the result fits.
        end, result = step * poly.terms, np.zeros((len(values), -(-size // step) * step), np.int64)
        result[:, :size] = values
        result[:, end:size] -= values[:, : max(0, size - end)]
        return np.cumsum(result.reshape(len(values), -1, step), axis=1).reshape(len(values), -1)[
            :, :size
        ]
    terms = zip(poly.exponents, poly.weights or repeat(1))
    _, weight = next(terms)
    sums, result = values if weight == 1 else values * weight, np.empty_like(values)
    result[:, :step] = sums[:, :step]
    for exponent, weight in terms:
        shifted = values[:, : max(0, size - exponent)]
        np.add(
            sums[:, exponent:],
            shifted if weight == 1 else shifted * weight,
            out=result[:, exponent:],
        )
        sums = result
    return result


def _batches(polys: Sequence[Poly], width: int) -> Iterator[list[Poly]]:
    """Single gates, as many at a time as a word has room for."""
    batch: list[Poly] = []
    room = 62.0
    # Many terms over a short span go first, while the array is still short.
    for poly in sorted(
        polys, key=lambda poly: poly.span / passes(poly) if poly.span < 1e18 else 1e18
    ):
        single, bits = poly._replace(repeats=1), 2 * math.log2(poly.dimension)
        for _ in range(poly.repeats):
            if bits > room and batch:
                yield batch
                batch, room = [], 62 - width
            batch.append(single)
            room -= bits
    yield batch


def half_product(polys: Sequence[Poly], width: int, progress: Progress) -> np.ndarray:
    """The counts up to ω = 0. Row k holds their words of weight 2^(k·width), not yet fully carried."""
    words, bits, final = np.ones((1, 1), np.int64), 0.0, top(polys)
    for batch in _batches(polys, width):
        rows, half, size = int(bits) // width + 1, words.shape[1], words.shape[1] + top(batch)
        grown = np.zeros((max(rows, len(words)), size), np.int64)
        grown[: len(words), :half] = words
        words, mirrored = grown, min(half - 1, size - half)
        for _ in range(1 if width == 48 else 64 // width - 1):
            carries = words[:-1, :half] >> width
            words[:-1, :half] &= (1 << width) - 1
            words[1:, :half] += carries
        words[:, half : half + mirrored] = words[:, half - 1 - mirrored : half - 1][:, ::-1]
        sides, step = both_sides(batch), 1 + _CACHED // size
        for start in range(0, len(words), step):
            values = words[start : start + step]
            for side in sides:
                values = times(values, side)
            words[start : start + step] = values
        bits += 2 * one_sided_bits(batch)
        progress((size / (final + 1)) ** 3)
    return words
