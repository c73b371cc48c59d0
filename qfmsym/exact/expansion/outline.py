"""A spectrum too large to list, as a sum of small or gap-free ones that do not overlap."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qfmsym.exact.expansion import engine
from qfmsym.exact.expansion.blocks import grouped, nearest_divmod
from qfmsym.exact.expansion.poly import Poly, top

_MAX_TRIED = 3 * 10**7  # the work of expanding a few layers, to see whether they have gaps


class Part(NamedTuple):
    """``step`` times ``keys``, or with no keys times every whole number from −reach to reach."""

    step: int
    reach: int
    keys: np.ndarray | None

    @property
    def size(self) -> int:
        return 2 * self.reach + 1 if self.keys is None else len(self.keys)

    @property
    def run(self) -> int:
        """The most keys in a row after 0."""
        if self.keys is None:
            return self.reach
        upper = self.keys[len(self.keys) // 2 :]
        return int((upper == np.arange(len(upper))).sum()) - 1

    def holds(self, key: int) -> bool:
        return abs(key) <= self.reach and (
            self.keys is None or self.keys[bisect_left(self.keys, key)] == key
        )


def _widest_gap(poly: Poly) -> int:
    return (
        poly.exponents[1]
        if poly.weights is None
        else max(b - a for a, b in pairwise(poly.exponents))
    )


def _interval(reach: int) -> list[Poly]:
    return [Poly.run(1, reach + 1, 1)] if reach else []


@lru_cache(maxsize=256)
def _fills(poly: Poly, reach: int) -> bool:
    return (
        isinstance(keys := engine.frequencies([*_interval(reach), poly], math.inf), range)
        and keys.step == 1
    )


def _closes(poly: Poly, reach: int) -> bool:
    """Whether it leaves −reach … reach with no gaps. If a few of its repeats do, so do all."""
    if _widest_gap(poly) <= 2 * reach + 1:
        return True
    # Next to the top frequency there is a gap at any depth, unless a step from an end is short enough.
    if (
        poly.weights is None
        or min(poly.exponents[1], poly.span - poly.exponents[-2]) > 2 * reach + 1
    ):
        return False
    few = min(poly.repeats, poly.span)
    is_cheap = (reach + poly.span * few) * max(poly.terms, 30) < _MAX_TRIED
    return is_cheap and _fills(poly._replace(repeats=few), reach)


def _merged(polys: Sequence[Poly]) -> list[Poly]:
    """With the same spectrum, and one run for all those that make a gap-free start."""
    reach, rest = 0, []
    for poly in sorted(polys, key=_widest_gap):
        if _closes(poly, reach):
            reach += poly.span * poly.repeats
        else:
            rest.append(poly)
    return [*_interval(reach), *rest]


def parts_of(polys: Sequence[Poly], max_bytes: float) -> list[Part]:
    """From the finest. All parts before one fit between two of its frequencies."""
    if not polys:
        return []
    step = math.gcd(*(poly.gcd for poly in polys))
    polys = _merged(
        [poly.moved(lambda exponent: exponent // step) for poly in polys] if step > 1 else polys
    )
    if len(polys) == 1 and polys[0].weights is None:
        return [Part(step, top(polys), None)]
    if len(groups := grouped(polys)) > 1:
        return [
            part._replace(step=step * part.step)
            for group in groups
            for part in parts_of(group, max_bytes)
        ]
    keys = engine.frequencies(polys, max_bytes)
    return [Part(step, top(polys), None if isinstance(keys, range) else keys)]


def size_of(parts: Sequence[Part]) -> int:
    return math.prod(part.size for part in parts)


def run_of(parts: Sequence[Part]) -> int:
    """The largest K with all of 0 … K present."""
    run = 0
    for part in parts:
        if part.step != 2 * run + 1:
            break
        run += part.step * part.run
        if part.run < part.reach:
            break
    return run


def holds(parts: Sequence[Part], key: int) -> bool:
    for part in reversed(parts):
        own, key = nearest_divmod(key, part.step)
        if not part.holds(own):
            return False
    return not key
