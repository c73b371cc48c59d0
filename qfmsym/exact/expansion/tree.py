"""The product as a tree of FFT products: powers by squaring, and distinct factors by halves."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import TypeVar

import numpy as np
from flint import fmpz_poly
from gmpy2 import mpz

from qfmsym.exact.expansion import adds, limbs
from qfmsym.exact.expansion.circle import fast_length
from qfmsym.exact.expansion.limbs import Table
from qfmsym.exact.expansion.poly import Poly, Progress, one_sided_bits, portion, symmetric, top

_MAX_LEAF_PASSES = 300
_NARROWEST = 4
_MAX_IN_FLOATS = 1 << 24
T = TypeVar("T")


def _correlation(poly: Poly) -> np.ndarray:
    """f(z)·f(1/z) up to its middle, for a polynomial with too many terms to add one by one."""
    size = fast_length(2 * poly.span + 1)
    dense = np.zeros(size)
    dense[list(poly.exponents)] = poly.weights or 1
    values = np.fft.rfft(dense)
    half = limbs.rounded(np.fft.irfft(values.real**2 + values.imag**2, size)[None, poly.span :: -1])
    if 2 * int(half.sum()) - int(half[0, -1]) != poly.dimension**2:
        raise limbs.PrecisionLost
    return half


def _long_correlation(poly: Poly) -> np.ndarray:
    """The same in rows of 32-bit words, for weights too long for floats."""
    dense = np.zeros(poly.span + 1, object)
    dense[list(poly.exponents)] = poly.weights or 1
    half = (fmpz_poly(dense.tolist()) * fmpz_poly(dense[::-1].tolist())).coeffs()[: poly.span + 1]
    words = int(half[-1]).bit_length() // 32 + 1
    data = b"".join(int(count).to_bytes(4 * words, "little") for count in half)
    return np.frombuffer(data, "<u4").reshape(-1, words).T.astype(np.int64)


def _leaf(polys: Sequence[Poly], width: int) -> Table | None:
    """The product, if it is quicker without further FFT products."""
    is_light = sum(adds.passes(poly) * poly.repeats for poly in polys) <= _MAX_LEAF_PASSES
    is_single = len(polys) == 1 and polys[0].repeats == 1
    if is_single and polys[0].dimension > _MAX_IN_FLOATS:
        return Table.of_words(_long_correlation(polys[0]), 32, width)
    if is_single and not is_light:
        with suppress(limbs.PrecisionLost):
            return Table.of_words(_correlation(polys[0]), 63, width)
    if (is_single or is_light) and (word_width := adds.word_width(polys)):
        return Table.of_words(
            adds.half_product(polys, word_width, lambda _: None), word_width, width
        )
    return None


def _factors(polys: Sequence[Poly], width: int, progress: Progress) -> tuple[Table, Table | None]:
    """Two tables whose product is that of ``polys``, or the product itself where it is a leaf."""
    if leaf := _leaf(polys, width):
        return leaf, None
    halved = [poly._replace(repeats=poly.repeats // 2) for poly in polys if poly.repeats > 1]
    odd = [poly._replace(repeats=1) for poly in polys if poly.repeats % 2]
    first, second = portion(progress, 0, 0.5), portion(progress, 0.5, 1)
    if len(odd) > 1 and one_sided_bits(odd) > one_sided_bits(halved) / 3:
        spans = list(accumulate(poly.span for poly in odd))
        cut = min(range(1, len(odd)), key=lambda i: abs(2 * spans[i - 1] - spans[-1]))
        cut = min(max(cut, len(odd) // 4), len(odd) - len(odd) // 4)  # keeps the tree shallow
        return _product(halved + odd[:cut], width, first), _product(
            halved + odd[cut:], width, second
        )
    root = _product(halved, width, first)
    return root, limbs.multiply(root, _product(odd, width, lambda _: None), second) if odd else root


def _product(polys: Sequence[Poly], width: int, progress: Progress) -> Table:
    a, b = _factors(polys, width, portion(progress, 0, 0.4))
    return a if b is None else limbs.multiply(a, b, portion(progress, 0.4, 1))


def _verified(work: Callable[[int], T], polys: Sequence[Poly]) -> T:
    """``work`` with the widest digits for which every product passes its verification."""
    for width in range(limbs.safe_width(top(polys) + 1), _NARROWEST, -2):
        with suppress(limbs.PrecisionLost):
            return work(width)
    return work(_NARROWEST)


def _in_three_parts(a: Table, b: Table, progress: Progress) -> list[int]:
    """The product by Karatsuba's identity on the digits, which halves the memory."""
    cut = min(len(a.digits), len(b.digits)) // 2
    shift, counts = cut * a.width, [0] * (a.length + b.length - 1)
    pairs = ((part, part) for part in a.parts(cut)) if a is b else zip(a.parts(cut), b.parts(cut))
    for i, (x, y) in enumerate(pairs):
        values = chain.from_iterable(
            limbs.multiply(x, y, portion(progress, i / 3, (i + 1) / 3)).integers()
        )
        for k, value in enumerate(values):
            counts[k] += value << shift if i == 2 else (value << 2 * shift * i) - (value << shift)
    return counts


def half_profile(polys: Sequence[Poly], progress: Progress, lean: bool = False) -> list[int]:
    """r_ω for ω = −top … 0."""

    def work(width: int) -> list[int]:
        (a, b), last = _factors(polys, width, portion(progress, 0, 0.4)), portion(progress, 0.4, 1)
        if lean and b is not None and min(len(a.digits), len(b.digits)) > 1:
            return _in_three_parts(a, b, last)
        return list(
            chain.from_iterable((a if b is None else limbs.multiply(a, b, last)).integers())
        )

    return _verified(work, polys)


def coefficient(polys: Sequence[Poly], key: int) -> int:
    """One r_ω: the last product needs only a dot product."""

    def whole(table: Table) -> list[mpz]:
        return symmetric([mpz(value) for piece in table.integers() for value in piece])

    a, b = _verified(lambda width: _factors(polys, width, lambda _: None), polys)
    first = whole(a)
    second = [1] if b is None else first if b is a else whole(b)
    # Both are palindromes, so the convolution is a dot product of one with the other's shift.
    shift = (len(first) - len(second)) // 2 + key
    return int(sum(x * y for x, y in zip(first[max(0, shift) :], second[max(0, -shift) :])))
