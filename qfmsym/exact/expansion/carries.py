"""One coefficient of a product whose factors have very different steps, as in long addition.

The coarsest factor goes first. Only the few remainders that the finer ones can still make up are carried on.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from qfmsym.core.errors import magnitude


def work(factors: Iterable[tuple[int, int]], reach: int) -> tuple[float, float]:
    """For factors as (step, top), and ``reach`` over these and all others: the products, and the last remainders."""
    products, remainders, common = 0.0, 1.0, 0
    for step, top in factors:
        reach, common = reach - top, math.gcd(common, step)
        made = remainders * magnitude(2 * min(top, reach) // step + 1)
        products, remainders = products + made, min(made, magnitude(2 * reach // common + 1))
    return products, remainders


def remainders(
    tables: Iterable[tuple[Sequence[int], Sequence[int]]], key: int, reach: int
) -> dict[int, int]:
    """What may be left of ``key`` after symmetric tables (exponents, counts), with the number of ways to each."""
    left = {key: 1}
    for exponents, counts in tables:
        reach, carried = reach - exponents[-1], defaultdict[int, int](int)
        for rest, ways in left.items():
            for i in range(
                bisect_left(exponents, rest - reach), bisect_right(exponents, rest + reach)
            ):
                carried[rest - exponents[i]] += ways * counts[i]
        left = carried
    return left
