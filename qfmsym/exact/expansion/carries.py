"""One coefficient of a product whose factors have very different steps, as in long addition.

The coarsest factor goes first. Only the few remainders that the finer ones can still make up are
carried on. In both functions, ``reach`` is the top frequency of these factors and all finer ones.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from qfmsym.core.errors import magnitude


def work(factors: Iterable[tuple[int, int]], reach: int) -> tuple[float, float]:
    """Bound the multiplications and the last remainders, for factors given as (step, top)."""
    products = 0.0
    left = 1.0
    common_step = 0
    for step, top in factors:
        reach -= top
        common_step = math.gcd(common_step, step)
        made = left * magnitude(2 * min(top, reach) // step + 1)
        products += made
        left = min(made, magnitude(2 * reach // common_step + 1))
    return products, left


def remainders(
    tables: Iterable[tuple[Sequence[int], Sequence[int]]], key: int, reach: int
) -> dict[int, int]:
    """Return what the factors may leave of ``key``, with the number of ways to each remainder.

    Each factor is a table (exponents, counts) that is symmetric about 0.
    """
    left = {key: 1}
    for exponents, counts in tables:
        reach -= exponents[-1]
        carried: dict[int, int] = defaultdict(int)
        for rest, ways in left.items():
            start = bisect_left(exponents, rest - reach)
            stop = bisect_right(exponents, rest + reach)
            for i in range(start, stop):
                carried[rest - exponents[i]] += ways * counts[i]
        left = carried
    return left
