"""Relations between floats, accepted only when they are too simple to be chance.

The floats are taken in order of size. Each is tested against the numbers before it, and the simplest
relation found is kept if random numbers would show one as simple with a probability below a threshold.
"""

import math
from bisect import bisect, insort
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy

from qfmsym.encoding.balls import Ball, ball
from qfmsym.encoding.floats import log2
from qfmsym.encoding.relations import Combination, reduced_rows
from qfmsym.errors import TooLarge

MAX_UNRELATED = 1024
_MAX_REDUCED_RANK = 40  # beyond it, lattice reduction finds mostly chance relations
_NEIGHBOURS = 4
_SUM_POOL = 128


class _Known(NamedTuple):
    """A positive number that has been placed: its value, and its expression in the basis."""

    size: float  # log2 of the value, for sorting
    ball: Ball
    combination: Combination


class _Relation(NamedTuple):
    """``multiple·x = Σ c·known``, found among ``pool`` candidates."""

    multiple: int
    parts: list[tuple[int, _Known]]
    pool: int


def _known(number: Ball, combination: Combination) -> _Known:
    if number.value < 0:
        number, combination = number._replace(value=-number.value), {t: -c for t, c in combination.items()}
    return _Known(log2(number.value), number, combination)


def _by_reduction(x: Ball, pool: Sequence[_Known]) -> Iterator[_Relation]:
    tolerance = max(x.radius, *(known.ball.radius for known in pool)) / 4
    for *row, multiple in reduced_rows([*(known.ball.value for known in pool), x.value], tolerance):
        if multiple:
            yield _Relation(-multiple, [(c, known) for c, known in zip(row, pool) if c], len(pool))


def _by_sums(x: _Known, pool: Sequence[_Known]) -> Iterator[_Relation]:
    """The nearest x = ±a, ±a ± b and ±a ± b ± c, which are what a single layer's counts depend on."""
    sizes = np.exp2(np.minimum([known.size - x.size for known in pool], 60))
    signed = np.concatenate([sizes, -sizes, [0]])
    pairs = np.add.outer(signed, signed).ravel()
    ordered = np.sort(pairs)
    wanted = 1 - signed
    above = np.searchsorted(ordered, wanted).clip(1, len(ordered) - 1)
    miss = np.minimum(abs(ordered[above] - wanted), abs(ordered[above - 1] - wanted))
    # These sums are rough, so the caller tests each exactly.
    slack = 1e-12 + 16 * float(x.ball.radius / x.ball.value)
    for first in [i for i in (len(signed) - 1, *np.argsort(miss)[:6]) if miss[i] < slack]:
        counts: Counter[int] = Counter()
        for index in (first, *divmod(int(np.argmin(abs(pairs - wanted[first]))), len(signed))):
            if index < 2 * len(pool):
                counts[index % len(pool)] += 1 if index < len(pool) else -1
        yield _Relation(1, [(c, pool[i]) for i, c in counts.items() if c], len(pool))


def _log_odds(relation: _Relation, x: Ball, spread: Fraction, tests: int) -> float:
    """log2 of the relation's chance over the threshold: it is accepted below 0."""
    multiple, parts, pool = abs(relation.multiple), relation.parts, relation.pool
    residual = abs(relation.multiple * x.value - sum(c * known.ball.value for c, known in parts))
    if not parts or residual > multiple * x.radius + sum(abs(c) * known.ball.radius for c, known in parts):
        return math.inf
    norm = multiple + sum(abs(c) for c, _ in parts)
    as_simple = math.comb(pool, len(parts)) * 2 ** len(parts) * math.comb(norm, len(parts) + 1)
    window = max(2 * residual / multiple, x.grain)
    # One in a million for float64. Single precision has too few digits for that, and gets 1e-4.
    threshold = min(max(log2(window / x.value) / 2, math.log2(1e-6)), math.log2(1e-4))
    return math.log2(as_simple * tests) + log2(window / spread) - threshold


class _Placed:
    """The numbers placed so far."""

    def __init__(self, exact: Iterable[sympy.Expr], rationals: Iterable[Fraction]) -> None:
        self.basis = [_known(ball(term), {term: Fraction(1)}) for term in exact]
        self.floats: list[Fraction] = []  # the values of the unrelated floats
        others = [_known(Ball(r), {sympy.S.One: r}) for r in {abs(r) for r in rationals} - {0, 1}]
        self.all = sorted(self.basis + others, key=lambda known: known.size)

    def nearest(self, x: _Known, count: int) -> list[_Known]:
        at = bisect(self.all, x.size, key=lambda known: known.size)
        window = self.all[max(0, at - count) : at + count]
        return sorted(window, key=lambda known: abs(known.size - x.size))[:count]

    def searches(self, x: _Known) -> Iterator[Iterator[_Relation]]:
        if len(self.basis) <= _MAX_REDUCED_RANK:
            yield _by_reduction(x.ball, self.basis)
        yield _by_reduction(x.ball, self.nearest(x, _NEIGHBOURS))
        yield _by_sums(x, self.nearest(x, _SUM_POOL if len(self.floats) < _SUM_POOL else _SUM_POOL // 8))

    def relation(self, x: _Known, tests: int) -> _Relation | None:
        spread = x.ball.value
        if len(self.floats) >= 4:  # floats that cluster, like weights near 1, coincide more easily
            spread = max(spread - self.floats[0], x.ball.radius)
        for search in self.searches(x):
            scored = [(_log_odds(relation, x.ball, spread, tests), relation) for relation in search]
            odds, best = min(scored, key=lambda pair: pair[0], default=(math.inf, None))
            if odds < 0:
                return best
        return None


def dependent_floats(
    terms: Iterable[sympy.Expr], exact: Iterable[sympy.Expr], rationals: Iterable[Fraction]
) -> dict[sympy.Expr, Combination]:
    """Each inexact term that is tied to the others, as a combination of unrelated ones and of ``exact``.

    ``exact`` holds independent constants, 1 included. ``rationals`` are the rational numbers in use.
    """
    ordered = sorted(terms, key=sympy.default_sort_key)
    numbers = sorted((_known(ball(term), {term: Fraction(1)}) for term in ordered), key=lambda x: x.ball.value)
    placed, dependent = _Placed(exact, rationals), {}
    for x in numbers:
        ((term, sign),) = x.combination.items()
        (closest,) = placed.nearest(x, 1)
        if abs(closest.ball.value - x.ball.value) <= closest.ball.radius + x.ball.radius:
            dependent[term] = {t: sign * c for t, c in closest.combination.items()}  # equal within rounding
            continue
        if relation := placed.relation(x, len(numbers)):
            combination: Combination = {}
            for c, known in relation.parts:
                for t, share in known.combination.items():
                    combination[t] = combination.get(t, 0) + share * c / relation.multiple
            x = x._replace(combination={t: c for t, c in combination.items() if c})
            dependent[term] = {t: sign * c for t, c in x.combination.items()}
        else:
            placed.basis.append(x)
            placed.floats.append(x.ball.value)
            if len(placed.floats) > MAX_UNRELATED:
                raise TooLarge(
                    f"An encoding may hold at most {MAX_UNRELATED} unrelated floats, and this one has more. "
                    "Round them to a common grid."
                )
        insort(placed.all, x, key=lambda known: known.size)
    return dependent
