"""Writing floats over as few unrelated ones as their trustworthy relations allow.

Floats that are equal within rounding are joined first. Equal sums come next, and lattice reduction
then tries each float that is left. Coincidences that can be neither trusted nor put down to chance
are an error.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy

from qfmsym.core.errors import TooLarge
from qfmsym.encoding.numbers.balls import Estimate, ball
from qfmsym.encoding.numbers.chance import Relation, holds, is_significant, short_relations
from qfmsym.encoding.numbers.elimination import Elimination, combined
from qfmsym.encoding.numbers.equal_sums import as_arrays, equal_sums
from qfmsym.encoding.numbers.floats import log2
from qfmsym.encoding.numbers.gaps import BEYOND_CHANCE, SUSPICIOUS, Equalities, chance_of, densities
from qfmsym.encoding.numbers.precision import too_few_digits
from qfmsym.encoding.numbers.relations import Combination

MAX_UNRELATED = 1024
MAX_REDUCED = 48  # among more numbers, lattice reduction finds mostly chance relations
_MAX_RATIONALS = 256
_MAX_TESTED = 1000
_NEIGHBOURS = 4
_CLUSTER = 4


class _ScaledTerm(NamedTuple):
    """A positive number, which is ``share`` times ``term``."""

    number: Estimate
    term: sympy.Expr
    share: Fraction


class _Solver:
    """Finds the relations between ascending positive numbers, of which some are floats."""

    def __init__(self, entries: Sequence[_ScaledTerm]) -> None:
        self.entries = entries
        self.numbers = [entry.number for entry in entries]
        self.floats = [i for i, number in enumerate(self.numbers) if number.grain]
        exact = [i for i, number in enumerate(self.numbers) if not number.grain]
        self.exact_basis = [i for i in exact if abs(entries[i].share) == 1]
        given = [{entry.term: entry.share} for entry in entries]
        self.elimination = Elimination(given, [entries[i].term for i in self.floats])

    def solve(self, has_symmetry: bool) -> list[Combination]:
        """Return each number as a combination of exact terms and unrelated floats."""
        if not self.floats:
            return self.elimination.combinations
        trusted, doubtful, are_suspicious = equal_sums(self.numbers, has_symmetry)
        self.elimination.impose_all(trusted, self._holds)
        closest = doubtful.select(slice(_MAX_TESTED))
        self.elimination.impose_all(closest, self._is_significant_among_all)
        self._reduce_each()
        self._reduce_all()
        if self._any_left_out(trusted) or (are_suspicious and self._any_left_out(doubtful)):
            raise too_few_digits(len(self.floats))
        if len(self.elimination.free) > MAX_UNRELATED:
            raise TooLarge(
                f"An encoding may hold at most {MAX_UNRELATED} unrelated floats, and this one "
                "has more. Round them to a common grid, and give them as Fraction or Decimal."
            )
        return self.elimination.combinations

    def _holds(self, relation: Relation) -> bool:
        return holds(relation, self.numbers)

    def _is_significant(self, relation: Relation, pool: int, cluster: Sequence[int]) -> bool:
        floor = self.numbers[cluster[0]].value if len(cluster) >= _CLUSTER else Fraction(0)
        return is_significant(relation, self.numbers, pool, len(self.floats), floor)

    def _is_significant_among_all(self, relation: Relation) -> bool:
        return self._is_significant(relation, len(self.numbers) - 1, self.floats[:-1])

    def _is_unrelated(self, i: int) -> bool:
        return self.entries[i].term in self.elimination.free

    def _any_left_out(self, equalities: Equalities) -> bool:
        """Tell whether some of the equalities hold within rounding, but not in the combinations."""
        unmet = self.elimination.unmet(equalities)
        return any(self._holds(unmet.relation(row)) for row in range(unmet.size))

    def _reduce_each(self) -> None:
        """Try each unrelated float against the basis so far, and against its neighbours."""
        unrelated: list[int] = []
        for i in filter(self._is_unrelated, self.floats):
            for pool in (self.exact_basis + unrelated, self._neighbours(i)):
                if len(pool) < MAX_REDUCED and self._is_unrelated(i):
                    self._reduce(i, pool, unrelated)
            if self._is_unrelated(i):
                unrelated.append(i)
            if len(unrelated) > MAX_UNRELATED:
                return

    def _neighbours(self, i: int) -> list[int]:
        """List the smaller numbers and the exact ones that are nearest to number ``i``."""
        below = range(max(0, i - _NEIGHBOURS), i)
        above = range(i + 1, min(len(self.numbers), i + 1 + _NEIGHBOURS))
        near = [*below, *(j for j in above if not self.numbers[j].grain)]
        near.sort(key=lambda j: abs(log2(self.numbers[j].value / self.numbers[i].value)))
        return near[:_NEIGHBOURS]

    def _reduce(self, i: int, pool: Sequence[int], cluster: Sequence[int]) -> None:
        """Impose the first significant relation between float ``i`` and those in ``pool``."""
        for relation in short_relations([*pool, i], self.numbers):
            if i in relation and self._is_significant(relation, len(pool), cluster):
                self.elimination.impose(relation)
                return

    def _reduce_all(self) -> None:
        """Look for relations that are simple only in numbers that have left the basis."""
        if len(self.elimination.free) > 1 and len(self.numbers) <= MAX_REDUCED:
            for relation in short_relations(range(len(self.numbers)), self.numbers):
                if self._is_significant_among_all(relation):
                    self.elimination.impose(relation)


def _entries(terms: Iterable[sympy.Expr], rationals: Iterable[Fraction]) -> list[_ScaledTerm]:
    """List the sizes of the terms and of some of the rationals, in ascending order."""
    others = sorted({abs(rational) for rational in rationals} - {0, 1})
    others = others[:: 1 + len(others) // _MAX_RATIONALS]
    entries = [_ScaledTerm(Estimate(rational), sympy.S.One, rational) for rational in others]
    for term in terms:
        number = ball(term)
        sign = Fraction(1 if number.value > 0 else -1)
        entries.append(_ScaledTerm(number._replace(value=abs(number.value)), term, sign))

    def order(entry: _ScaledTerm) -> tuple[float, Estimate, int]:
        operations = sympy.count_ops(entry.term) if entry.term.args else 0
        return log2(entry.number.value), entry.number, operations

    return sorted(entries, key=order)


def _are_equal_floats(a: Estimate, b: Estimate) -> bool:
    return bool(a.grain or b.grain) and abs(a.value - b.value) <= a.radius + b.radius


def _float_error(entry: _ScaledTerm) -> Fraction:
    return entry.number.radius if entry.number.grain else Fraction(0)


def _grouped(entries: Sequence[_ScaledTerm]) -> list[list[_ScaledTerm]]:
    """Group the numbers that are equal within rounding, each with its most precise first."""
    groups: list[list[_ScaledTerm]] = []
    for entry in entries:
        if groups and _are_equal_floats(groups[-1][0].number, entry.number):
            groups[-1].append(entry)
            groups[-1].sort(key=_float_error)
        else:
            groups.append([entry])
    return groups


def _require_real_equality(groups: Sequence[Sequence[_ScaledTerm]]) -> None:
    """Refuse floats that lie so densely that chance may have made a few equal within rounding."""
    distances = []
    for leader, *others in groups:
        for other in others:
            gap = abs(other.number.value - leader.number.value)
            if gap:
                distances.append(float(gap / (other.number.radius + leader.number.radius)))
    if not distances:
        return
    values, radii, _ = as_arrays([group[0].number for group in groups])
    expected = max(distances) * np.dot(radii[1:] + radii[:-1], densities(values))
    if expected > SUSPICIOUS and chance_of(len(distances), expected) > BEYOND_CHANCE:
        raise too_few_digits(len(groups) + len(distances))


def dependent_floats(
    terms: Iterable[sympy.Expr],
    exact: Iterable[sympy.Expr],
    rationals: Iterable[Fraction],
    repeats: int,
) -> dict[sympy.Expr, Combination]:
    """Write each float term that is tied to the others over the unrelated ones and ``exact``.

    ``exact`` holds independent constants, 1 included, and ``rationals`` the rationals in use.
    ``repeats`` counts the floats that come again, up to sign, among the eigenvalues of a gate.
    """
    entries = _entries([*exact, *terms], rationals)
    groups = _grouped(entries)
    _require_real_equality(groups)
    repeats += sum(len(group) > 1 for group in groups)
    found = _Solver([group[0] for group in groups]).solve(has_symmetry=repeats > 1)
    dependent = {}
    for group, combination in zip(groups, found):
        for number, term, sign in group:
            if number.grain and term not in combination:
                dependent[term] = combined([(sign, combination)])
    return dependent
