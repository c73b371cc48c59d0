"""Π f by a tree of FFT products, and the redundancies as its correlation with itself."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import TypeVar

from gmpy2 import mpz

from qfmsym.exact.expansion import limbs, words
from qfmsym.exact.expansion.limbs import Table
from qfmsym.exact.expansion.poly import Poly, Progress, one_sided_bits, portion, top

_MAX_LEAF_PASSES = 400
_NARROWEST = 4
T = TypeVar("T")


def _is_leaf(polys: Sequence[Poly]) -> bool:
    if len(polys) == 1 and polys[0].repeats == 1:
        return True
    return one_sided_bits(polys) < 63 and sum(words.passes(p) * p.repeats for p in polys) <= _MAX_LEAF_PASSES


def _product(polys: Sequence[Poly], width: int, progress: Progress) -> Table:
    if _is_leaf(polys):
        total = math.prod(poly.dimension**poly.repeats for poly in polys)
        return Table.of_words(words.product(polys, top(polys) + 1), width, total)
    halved = [poly._replace(repeats=poly.repeats // 2) for poly in polys if poly.repeats > 1]
    odd = [poly._replace(repeats=1) for poly in polys if poly.repeats % 2]
    first, second, last = (portion(progress, *ends) for ends in ((0, 0.25), (0.25, 0.5), (0.5, 1)))
    if not halved:
        spans = list(accumulate(poly.span for poly in odd))
        cut = min(range(1, len(odd)), key=lambda i: abs(2 * spans[i - 1] - spans[-1]))
        cut = min(max(cut, len(odd) // 4), len(odd) - len(odd) // 4)  # keeps the tree shallow
        return limbs.multiply(_product(odd[:cut], width, first), _product(odd[cut:], width, second), last)
    root = _product(halved, width, first)
    other = limbs.multiply(root, _product(odd, width, lambda _: None), second) if odd else root
    return limbs.multiply(root, other, last)


def _verified(work: Callable[[int], T], polys: Sequence[Poly]) -> T:
    """``work`` with the widest digits for which every product passes its verification."""
    for width in range(limbs.safe_width(top(polys) + 1), _NARROWEST, -2):
        try:
            return work(width)
        except limbs.PrecisionLost:
            continue
    return work(_NARROWEST)


def _in_three_parts(table: Table, progress: Progress) -> list[int]:
    """The correlation by Karatsuba's identity on the digits, which halves the memory."""
    low, high, both, shift = table.halves()
    counts = [0] * table.length
    for i, (part, plus, minus) in enumerate([(low, 0, shift), (high, 2 * shift, shift), (both, shift, None)]):
        values = chain.from_iterable(limbs.correlate(part, portion(progress, i / 3, (i + 1) / 3)).integers())
        for k, value in enumerate(values):
            counts[k] += value << plus if minus is None else (value << plus) - (value << minus)
    return counts


def half_profile(polys: Sequence[Poly], progress: Progress, lean: bool = False) -> list[int]:
    """r_ω for ω = −top … 0."""

    def work(width: int) -> list[int]:
        table, rest = _product(polys, width, portion(progress, 0, 0.4)), portion(progress, 0.4, 1)
        if lean and len(table.digits) > 1:
            return _in_three_parts(table, rest)
        return list(chain.from_iterable(limbs.correlate(table, rest).integers()))

    return _verified(work, polys)[::-1]


def coefficient(polys: Sequence[Poly], key: int) -> int:
    """One r_ω: the dot product of Π f with its own shift."""
    table = _verified(lambda width: _product(polys, width, lambda _: None), polys)
    values = [mpz(value) for piece in table.integers() for value in piece]
    return int(sum(a * b for a, b in zip(values, values[key:])))
