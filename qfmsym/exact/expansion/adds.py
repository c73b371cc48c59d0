"""Products by shifted adds, on rows of machine words whose carries are delayed."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from qfmsym.exact.expansion.poly import (
    Poly,
    Progress,
    both_sides,
    ceiling_quotient,
    one_sided_bits,
    top,
)

_LONG_RUN = 16
_CACHED = 1 << 15  # words that go through a batch of gates together
_WORD_BITS = 62  # what a sum may fill of an int64


def passes(poly: Poly) -> float:
    """Estimate how often one multiplication by ``poly`` goes over the array, carries included."""
    if poly.weights is None:
        operations = min(poly.terms, _LONG_RUN) - 1
    else:
        multiplications = poly.terms - poly.weights.count(1)
        operations = poly.terms - 1 + multiplications
    return operations + math.log2(poly.dimension) / 3


def word_width(polys: Sequence[Poly]) -> int | None:
    """Return how many bits of a count a word can hold and still have room for any one gate.

    The result is ``None`` if a gate is too large for that.
    """
    if 2 * one_sided_bits(polys) < _WORD_BITS:
        return 63
    room = 2 * max(poly.dimension for poly in polys).bit_length()
    for width in (48, 32, 16):
        if width + room <= _WORD_BITS:
            return width
    return None


def _times_long_run(values: np.ndarray, step: int, length: int) -> np.ndarray:
    """Multiply by (1 − z^(step·length)) / (1 − z^step). Sums may wrap, since the result fits."""
    rows, size = values.shape
    end = step * length
    differences = np.zeros((rows, ceiling_quotient(size, step) * step), np.int64)
    differences[:, :size] = values
    differences[:, end:size] -= values[:, : max(0, size - end)]
    sums = np.cumsum(differences.reshape(rows, -1, step), axis=1)
    return sums.reshape(rows, -1)[:, :size]


def times(values: np.ndarray, poly: Poly) -> np.ndarray:
    """Multiply each row of coefficients by one copy of ``poly``, and cut it to the same length."""
    size = values.shape[1]
    step = poly.exponents[1]
    if poly.weights is None and poly.terms > _LONG_RUN:
        return _times_long_run(values, step, poly.terms)
    terms = zip(poly.exponents, poly.weights or repeat(1))
    _, weight = next(terms)
    sums = values if weight == 1 else values * weight
    result = np.empty_like(values)
    result[:, :step] = sums[:, :step]
    for exponent, weight in terms:
        shifted = values[:, : max(0, size - exponent)]
        if weight != 1:
            shifted = shifted * weight
        np.add(sums[:, exponent:], shifted, out=result[:, exponent:])
        sums = result
    return result


def _span_per_pass(poly: Poly) -> float:
    return min(poly.span, 10**18) / passes(poly)


def _batches(polys: Sequence[Poly], width: int) -> Iterator[list[Poly]]:
    """Yield single gates, as many at a time as a word has room for."""
    batch: list[Poly] = []
    room: float = _WORD_BITS
    # Many terms over a short span go first, while the array is still short.
    for poly in sorted(polys, key=_span_per_pass):
        single = poly._replace(repeats=1)
        bits = 2 * math.log2(poly.dimension)
        for _ in range(poly.repeats):
            if bits > room and batch:
                yield batch
                batch = []
                room = _WORD_BITS - width
            batch.append(single)
            room -= bits
    yield batch


def _carry(words: np.ndarray, width: int) -> None:
    """Pass carries up, in place, until each word has little more than ``width`` bits."""
    rounds = 1 if width == 48 else 64 // width - 1
    for _ in range(rounds):
        carries = words[:-1] >> width
        words[:-1] &= (1 << width) - 1
        words[1:] += carries


def _mirror(words: np.ndarray, half: int) -> None:
    """Continue a palindrome past its first ``half`` columns, as far as the array has room."""
    count = min(half - 1, words.shape[1] - half)
    before_middle = words[:, half - 1 - count : half - 1]
    words[:, half : half + count] = before_middle[:, ::-1]


def _multiply(words: np.ndarray, sides: Sequence[Poly]) -> None:
    """Multiply in place by all ``sides``, a few rows at a time so that they stay in the cache."""
    step = 1 + _CACHED // words.shape[1]
    for start in range(0, len(words), step):
        values = words[start : start + step]
        for side in sides:
            values = times(values, side)
        words[start : start + step] = values


def half_product(polys: Sequence[Poly], width: int, progress: Progress) -> np.ndarray:
    """Return the counts up to ω = 0.

    Row k holds their words of weight 2^(k·width), which are not yet fully carried.
    """
    words = np.ones((1, 1), np.int64)
    bits = 0.0
    final_size = top(polys) + 1
    for batch in _batches(polys, width):
        rows, half = words.shape
        size = half + top(batch)
        grown = np.zeros((max(rows, int(bits) // width + 1), size), np.int64)
        grown[:rows, :half] = words
        words = grown
        _carry(words[:, :half], width)
        _mirror(words, half)
        _multiply(words, both_sides(batch))
        bits += 2 * one_sided_bits(batch)
        progress((size / final_size) ** 3)
    return words
