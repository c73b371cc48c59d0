"""The product as a tree of FFT products: powers by squaring, and distinct factors by halves.

Every result passes `spot_check`. One that fails any check is redone with narrower digits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import TypeVar

import numpy as np
from flint import fmpz_poly
from gmpy2 import mpz

from qfmsym.exact.expansion import adds, limbs, spot_check
from qfmsym.exact.expansion.circle import fast_length
from qfmsym.exact.expansion.limbs import DigitTable
from qfmsym.exact.expansion.poly import (
    Poly,
    Progress,
    one_sided_bits,
    portion,
    silent,
    symmetric,
    top,
)

_MAX_LEAF_PASSES = 300
_NARROWEST = 4
_MAX_IN_FLOATS = 1 << 24
T = TypeVar("T")


def _correlation(poly: Poly) -> np.ndarray:
    """Return f(z)·f(1/z) up to its middle, for an f with too many terms to add one by one."""
    size = fast_length(2 * poly.span + 1)
    values = np.fft.rfft(poly.dense(float), size)
    by_distance = np.fft.irfft(values.real**2 + values.imag**2, size)
    half = limbs.rounded(by_distance[None, poly.span :: -1])
    if 2 * int(half.sum()) - int(half[0, -1]) != poly.dimension**2:
        raise limbs.PrecisionLost
    return half


def _long_correlation(poly: Poly) -> np.ndarray:
    """Return f(z)·f(1/z) up to its middle in rows of 32-bit words, for very large weights."""
    coefficients = poly.dense(object).tolist()
    whole = fmpz_poly(coefficients) * fmpz_poly(coefficients[::-1])
    half = whole.coeffs()[: poly.span + 1]
    words = int(half[-1]).bit_length() // 32 + 1
    data = b"".join(int(count).to_bytes(4 * words, "little") for count in half)
    return np.frombuffer(data, "<u4").reshape(-1, words).T.astype(np.int64)


def _leaf(polys: Sequence[Poly], width: int) -> DigitTable | None:
    """Return the product, if it is quicker without further FFT products."""
    is_light = sum(adds.passes(poly) * poly.repeats for poly in polys) <= _MAX_LEAF_PASSES
    is_single = len(polys) == 1 and polys[0].repeats == 1
    if not (is_single or is_light):
        return None
    if is_single and polys[0].dimension > _MAX_IN_FLOATS:
        return DigitTable.of_words(_long_correlation(polys[0]), 32, width)
    if not is_light:
        with suppress(limbs.PrecisionLost):
            return DigitTable.of_words(_correlation(polys[0]), 63, width)
    word_width = adds.word_width(polys)
    if word_width is None:
        return None
    words = adds.half_product(polys, word_width, silent)
    return DigitTable.of_words(words, word_width, width)


def _even_cut(polys: Sequence[Poly]) -> int:
    """Return where to cut a list so that both parts have about the same span."""
    spans = list(accumulate(poly.span for poly in polys))
    cut = min(range(1, len(polys)), key=lambda i: abs(2 * spans[i - 1] - spans[-1]))
    quarter = len(polys) // 4  # the least on each side, which keeps the tree shallow
    return min(max(cut, quarter), len(polys) - quarter)


def _factors(
    polys: Sequence[Poly], width: int, progress: Progress
) -> tuple[DigitTable, DigitTable | None]:
    """Return two tables whose product is that of ``polys``; for a leaf, it and ``None``."""
    leaf = _leaf(polys, width)
    if leaf is not None:
        return leaf, None
    halved = [poly._replace(repeats=poly.repeats // 2) for poly in polys if poly.repeats > 1]
    odd = [poly._replace(repeats=1) for poly in polys if poly.repeats % 2]
    first_half = portion(progress, 0, 0.5)
    second_half = portion(progress, 0.5, 1)
    if len(odd) > 1 and one_sided_bits(odd) > one_sided_bits(halved) / 3:
        cut = _even_cut(odd)
        left = _product(halved + odd[:cut], width, first_half)
        right = _product(halved + odd[cut:], width, second_half)
        return left, right
    root = _product(halved, width, first_half)
    if not odd:
        return root, root
    return root, limbs.multiply(root, _product(odd, width, silent), second_half)


def _product(polys: Sequence[Poly], width: int, progress: Progress) -> DigitTable:
    a, b = _factors(polys, width, portion(progress, 0, 0.4))
    if b is None:
        return a
    return limbs.multiply(a, b, portion(progress, 0.4, 1))


def _verified(work: Callable[[int], T], polys: Sequence[Poly]) -> T:
    """Return ``work(width)`` for the widest digits with which it passes every check."""
    for width in range(limbs.safe_width(top(polys) + 1), _NARROWEST, -2):
        with suppress(limbs.PrecisionLost):
            return work(width)
    return work(_NARROWEST)


def _in_three_parts(a: DigitTable, b: DigitTable, progress: Progress) -> list[int]:
    """Return the product by Karatsuba's identity on the digits, which halves the memory.

    For a base B and a = low + B·high, it is (1 − B)·lows + (B² − B)·highs + B·sums. These three
    are the products of the low parts, of the high parts, and of the sums of both.
    """
    cut = min(a.rows, b.rows) // 2
    shift = cut * a.width
    pairs: Iterator[tuple[DigitTable, DigitTable]]
    if a is b:
        pairs = ((part, part) for part in a.parts(cut))
    else:
        pairs = zip(a.parts(cut), b.parts(cut))
    terms: list[Callable[[int], int]] = [
        lambda lows: lows - (lows << shift),
        lambda highs: (highs << 2 * shift) - (highs << shift),
        lambda sums: sums << shift,
    ]
    counts = [0] * (a.length + b.length - 1)
    for i, (x, y) in enumerate(pairs):
        values = limbs.multiply(x, y, portion(progress, i / 3, (i + 1) / 3)).integers()
        for k, term in enumerate(map(terms[i], values)):
            counts[k] += term
    return counts


def half_profile(polys: Sequence[Poly], progress: Progress, lean: bool = False) -> list[int]:
    """Return r_ω for ω = −top … 0. With ``lean``, the last product is taken in three parts."""

    def work(width: int) -> list[int]:
        a, b = _factors(polys, width, portion(progress, 0, 0.4))
        last_step = portion(progress, 0.4, 1)
        if lean and b is not None and min(a.rows, b.rows) > 1:
            counts = _in_three_parts(a, b, last_step)
            spot_check.require_product([spot_check.of_integers(counts)], polys)
            return counts
        table = a if b is None else limbs.multiply(a, b, last_step)
        spot_check.require_product([spot_check.of_table(table)], polys)
        return list(table.integers())

    return _verified(work, polys)


def _whole(table: DigitTable) -> list[mpz]:
    return symmetric(list(map(mpz, table.integers())))


def coefficient(polys: Sequence[Poly], key: int) -> int:
    """Return one r_ω, for which the last product needs only a dot product."""

    def work(width: int) -> tuple[DigitTable, DigitTable | None]:
        factors = _factors(polys, width, silent)
        halves = [spot_check.of_table(table) for table in factors if table is not None]
        spot_check.require_product(halves, polys)
        return factors

    a, b = _verified(work, polys)
    first = _whole(a)
    if b is None:
        second = [mpz(1)]
    elif b is a:
        second = first
    else:
        second = _whole(b)
    # Both are palindromes, so the convolution is a dot product of one with the other's shift.
    shift = (len(first) - len(second)) // 2 + key
    aligned = zip(first[max(0, shift) :], second[max(0, -shift) :])
    return int(sum(x * y for x, y in aligned))
