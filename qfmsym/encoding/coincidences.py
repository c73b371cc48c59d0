"""Writing floats over as few unrelated ones as their trustworthy relations allow.

Equal sums tie a number to those already placed. When none does, the least number left is tried against the
basis and its neighbours by lattice reduction, and joins the basis if that fails too. The relations that were
not used on the way can then only shrink the basis.
"""

import random
from bisect import bisect, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np
import sympy

from qfmsym.encoding.balls import Ball, ball
from qfmsym.encoding.chance import Relation, holds, is_significant, short_relations
from qfmsym.encoding.equal_sums import equal_sums
from qfmsym.encoding.floats import log2
from qfmsym.encoding.relations import Combination
from qfmsym.errors import QfmsymError, TooLarge

MAX_UNRELATED = 1024
MAX_REDUCED = 48  # among more numbers, lattice reduction finds mostly chance relations
_MAX_RATIONALS = 256
_MAX_TESTED = 1000
_MAX_ROWS = 300_000
_NEIGHBOURS = 4
_CLUSTER = 4
_PRIME = 2**61 - 1


def _sum(parts: Iterable[tuple[Fraction | int, Combination]]) -> Combination:
    total: Combination = {}
    for multiple, combination in parts:
        for term, share in combination.items():
            total[term] = total.get(term, 0) + multiple * share
    return {term: share for term, share in total.items() if share}


class _Solver:
    """Positive numbers in ascending order. The exact ones start out placed; the floats are placed here."""

    def __init__(self, numbers: Sequence[Ball], given: Sequence[Combination]) -> None:
        self.numbers, self.given = numbers, given
        self.floats = [i for i, number in enumerate(numbers) if number.grain]
        self.found = {i: given[i] for i, number in enumerate(numbers) if not number.grain}
        self.placed = sorted(self.found)
        self.exact_basis = [i for i in self.placed if abs(sum(given[i].values())) == 1]
        self.unrelated: list[int] = []

    def _significant(self, relation: Relation, pool: int, cluster: Sequence[int]) -> bool:
        floor = self.numbers[cluster[0]].value if len(cluster) >= _CLUSTER else Fraction(0)
        return is_significant(relation, self.numbers, pool, len(self.floats), floor)

    def _relation(self, indices: np.ndarray, signs: np.ndarray) -> Relation:
        total: Counter[int] = Counter()
        for i, sign in zip(indices.tolist(), signs.tolist()):
            total[i] += sign
        return {i: c for i, c in total.items() if c}

    def _trusted_sums(self) -> tuple[np.ndarray, np.ndarray]:
        scale = Fraction(2) ** int(log2(self.numbers[-1].value))
        values, radii, grains = np.array([[float(part / scale) for part in number] for number in self.numbers]).T
        values = np.maximum(values, 1e-150)  # beyond a float's range, only lattice reduction finds relations
        inexact = np.array([bool(number.grain) for number in self.numbers])
        indices, signs, abundant, clear = equal_sums(values, radii, grains, inexact)
        if clear or (radii < 2**-100 * values).all():  # with so many digits, holding is proof enough
            kept = np.random.default_rng(0).permutation(len(indices))[: max(_MAX_ROWS, 20 * len(values))]
            return indices[kept], signs[kept]
        if abundant and len(indices) > 4 * len(values) > MAX_REDUCED:
            raise QfmsymError(
                f"These {len(self.floats)} floats have many sums in common, but too few digits to tell which are "
                "equal. Give them in higher precision, or exactly, or as the weights that they are sums of."
            )
        rows = [
            row
            for row in range(min(len(indices), _MAX_TESTED))
            if self._significant(self._relation(indices[row], signs[row]), len(values) - 1, self.floats[:-1])
        ]
        return indices[rows], signs[rows]

    def _place(self, i: int, relation: Relation | None) -> None:
        if relation is None:
            self.found[i] = self.given[i]
            self.unrelated.append(i)
        else:
            self.found[i] = _sum((Fraction(-c, relation[i]), self.found[j]) for j, c in relation.items() if j != i)
        insort(self.placed, i)

    def _spread(self, indices: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Place what the equal sums determine, and return those that still hold an unplaced number."""
        while len(indices):
            unplaced = np.ones(len(self.numbers), bool)
            unplaced[self.placed] = False
            open_ = unplaced[indices]
            last = np.where(open_, indices, -1).max(axis=1)
            ready = np.flatnonzero((last >= 0) & (~open_ | (indices == last[:, None])).all(axis=1))
            tried = ready[np.unique(last[ready], return_index=True)[1]]
            for row in tried.tolist():
                relation, i = self._relation(indices[row], signs[row]), int(last[row])
                if i in relation and holds(relation, self.numbers):
                    self._place(i, relation)
            last[tried] = -1
            indices, signs = indices[last >= 0], signs[last >= 0]
            if not len(tried):
                break
        return indices, signs

    def _by_reduction(self, i: int) -> Relation | None:
        at, size = bisect(self.placed, i), log2(self.numbers[i].value)
        window = self.placed[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
        neighbours = sorted(window, key=lambda j: abs(log2(self.numbers[j].value) - size))[:_NEIGHBOURS]
        for pool in (self.exact_basis + self.unrelated, neighbours):
            for relation in short_relations([*pool, i], self.numbers) if len(pool) < MAX_REDUCED else ():
                if i in relation and self._significant(relation, len(pool), self.unrelated):
                    return relation
        return None

    def _impose(self, relation: Relation) -> None:
        """Take the latest float that the relation still ties out of the basis."""
        zero = _sum((c, self.found[i]) for i, c in relation.items())
        for i in reversed(self.unrelated):
            (term,) = self.given[i]
            if term in zero:
                self.unrelated.remove(i)
                for j, combination in self.found.items():
                    if term in combination:
                        self.found[j] = _sum([(1, combination), (-combination[term] / zero[term], zero)])
                return

    def _broken_sums(self) -> np.ndarray:
        """The equal sums that the combinations do not satisfy, seen at a random point modulo a prime."""
        generator = random.Random(0)
        point = {term: generator.randrange(_PRIME) for i in self.exact_basis + self.unrelated for term in self.given[i]}
        residues = np.array(
            [
                sum(point[t] * c.numerator * pow(c.denominator, -1, _PRIME) for t, c in self.found[i].items()) % _PRIME
                for i in range(len(self.numbers))
            ]
        )
        return np.flatnonzero((residues[self.indices] * self.signs).sum(axis=1) % _PRIME)

    def solve(self) -> dict[int, Combination]:
        if not self.floats:
            return self.found
        self.indices, self.signs = waiting = self._trusted_sums()
        waiting = self._spread(*waiting)
        for i in self.floats:
            if i not in self.found:
                self._place(i, self._by_reduction(i))
                waiting = self._spread(*waiting)
            if len(self.unrelated) > MAX_UNRELATED:
                raise TooLarge(
                    f"An encoding may hold at most {MAX_UNRELATED} unrelated floats, and this one has more. "
                    "Round them to a common grid."
                )
        if len(self.unrelated) > 1 and len(self.numbers) <= MAX_REDUCED:
            for relation in short_relations(range(len(self.numbers)), self.numbers):
                if self._significant(relation, len(self.numbers) - 1, self.floats[:-1]):
                    self._impose(relation)
        while len(self.indices) and len(broken := self._broken_sums()):
            relations = (self._relation(self.indices[row], self.signs[row]) for row in broken)
            rank = len(self.unrelated)
            self._impose(next((relation for relation in relations if holds(relation, self.numbers)), {}))
            if len(self.unrelated) == rank:
                break
        return self.found


def dependent_floats(
    terms: Iterable[sympy.Expr], exact: Iterable[sympy.Expr], rationals: Iterable[Fraction]
) -> dict[sympy.Expr, Combination]:
    """Each inexact term that is tied to the others, as a combination of unrelated ones and of ``exact``.

    ``exact`` holds independent constants, 1 included. ``rationals`` are the rational numbers in use.
    """
    others = sorted({abs(r) for r in rationals} - {0, 1})
    others = others[:: 1 + len(others) // _MAX_RATIONALS]
    entries = [(Ball(r), sympy.S.One, r) for r in others]
    for term in (*exact, *terms):
        number = ball(term)
        entries.append((number._replace(value=abs(number.value)), term, Fraction(1 if number.value > 0 else -1)))
    entries.sort(key=lambda entry: (log2(entry[0].value), entry[0], sympy.count_ops(entry[1]) if entry[1].args else 0))
    # Numbers that are equal within rounding share one place, under the most precise of them.
    groups: list[list[tuple[Ball, sympy.Expr, Fraction]]] = []
    for entry in entries:
        number, last = entry[0], groups[-1][0][0] if groups else None
        if last and (last.grain or number.grain) and abs(number.value - last.value) <= number.radius + last.radius:
            groups[-1].append(entry)
            groups[-1].sort(key=lambda member: member[0].grain and member[0].radius)
        else:
            groups.append([entry])
    leaders = [group[0] for group in groups]
    found = _Solver([number for number, _, _ in leaders], [{term: share} for _, term, share in leaders]).solve()
    return {
        term: _sum([(sign, found[i])])
        for i, group in enumerate(groups)
        for number, term, sign in group
        if number.grain and term not in found[i]
    }
