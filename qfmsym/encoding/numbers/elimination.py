"""Writing numbers over fewer and fewer terms, as relations between them are accepted."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

import numpy as np
import sympy

from qfmsym.encoding.numbers.chance import Relation
from qfmsym.encoding.numbers.gaps import Equalities
from qfmsym.encoding.numbers.relations import Combination

_PRIME = 2**61 - 1  # four residues still add up within 64 bits


def combined(parts: Iterable[tuple[Fraction | int, Combination]]) -> Combination:
    """Add up multiples of combinations."""
    total: Combination = {}
    for multiple, combination in parts:
        for term, share in combination.items():
            total[term] = total.get(term, 0) + multiple * share
    return {term: share for term, share in total.items() if share}


class Elimination:
    """Numbers as combinations of terms. Each relation removes the last ``free`` term in it.

    Every number also has a residue: its value modulo a prime, with a random value for each term.
    The residues show at a glance which of many relations hold already.
    """

    def __init__(self, given: Sequence[Combination], free: Iterable[sympy.Expr]) -> None:
        self.combinations = list(given)
        self.free = {term: place for place, term in enumerate(free)}
        generator = random.Random(0)
        self._point: dict[sympy.Expr, int] = defaultdict(lambda: generator.randrange(_PRIME))
        self._users: dict[sympy.Expr, set[int]] = defaultdict(set)
        self._residues = np.zeros(len(given), np.int64)
        for i, combination in enumerate(given):
            self._store(i, combination)

    def _store(self, i: int, combination: Combination) -> None:
        """Set the combination of number ``i``, and with it its residue."""
        self.combinations[i] = combination
        residue = 0
        for term, share in combination.items():
            self._users[term].add(i)
            residue += self._point[term] * share.numerator * pow(share.denominator, -1, _PRIME)
        self._residues[i] = residue % _PRIME

    def impose(self, relation: Relation) -> None:
        """Make a relation hold, if a free term is left to solve it for."""
        zero = combined((c, self.combinations[i]) for i, c in relation.items())
        candidates = [term for term in zero if term in self.free]
        if not candidates:
            return
        term = max(candidates, key=self.free.__getitem__)
        del self.free[term]
        for i in self._users.pop(term):
            combination = self.combinations[i]
            if term in combination:
                multiple = -Fraction(combination[term]) / zero[term]
                self._store(i, combined([(1, combination), (multiple, zero)]))

    def unmet(self, equalities: Equalities) -> Equalities:
        """Select the equalities that do not hold yet."""
        totals = (self._residues[equalities.indices] * equalities.signs).sum(axis=1)
        return equalities.select(totals % _PRIME != 0)

    def impose_all(self, equalities: Equalities, accept: Callable[[Relation], bool]) -> None:
        """Impose the equalities that ``accept`` lets through, from the least numbers up."""
        last = equalities.indices.max(axis=1)
        order = np.argsort(last, kind="stable")
        changes = np.flatnonzero(np.diff(last[order])) + 1
        for rows in np.split(order, changes):
            waiting = self.unmet(equalities.select(rows))
            while waiting.size:
                relation = waiting.relation(0)
                if accept(relation):
                    self.impose(relation)
                waiting = self.unmet(waiting.select(slice(1, None)))
