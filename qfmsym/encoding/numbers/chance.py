"""Whether an integer relation between floats is too simple to be chance."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from qfmsym.encoding.numbers.balls import Estimate
from qfmsym.encoding.numbers.floats import log2
from qfmsym.encoding.numbers.relations import reduced_rows

Relation = Mapping[int, int]
"""Non-zero coefficients by position in a list of numbers, whose sum is about 0."""


def _residual(relation: Relation, numbers: Sequence[Estimate]) -> Fraction:
    return abs(sum((c * numbers[i].value for i, c in relation.items()), Fraction(0)))


def holds(relation: Relation, numbers: Sequence[Estimate]) -> bool:
    """Whether the relation is true within rounding, with no term so small that it is lost in it."""
    error = sum(abs(c) * numbers[i].radius for i, c in relation.items())
    return _residual(relation, numbers) <= error and all(numbers[i].value > error for i in relation)


def is_significant(
    relation: Relation, numbers: Sequence[Estimate], pool: int, tests: int, floor: Fraction
) -> bool:
    """Whether the relation holds, and random numbers would hardly ever show one as simple and as close.

    It was sought for one of ``tests`` floats among ``pool`` other numbers. The floats lie above ``floor``:
    the closer they cluster, like trained weights near 1, the more easily they coincide.
    """
    floats = [i for i in relation if numbers[i].grain]
    if not floats or len(relation) < 2 or not holds(relation, numbers):
        return False
    x, others = numbers[max(floats)], len(relation) - 1
    as_simple = (
        math.comb(pool, others)
        * 2**others
        * math.comb(sum(map(abs, relation.values())), others + 1)
    )
    grain = x.value * min(numbers[i].grain / numbers[i].value for i in floats)
    window = max(2 * _residual(relation, numbers) / abs(relation[max(floats)]), grain)
    # One in a million for float64. Single precision has too few digits for that, and gets 1e-4.
    threshold = min(max(log2(window / x.value) / 2, math.log2(1e-6)), math.log2(1e-4))
    return math.log2(as_simple * tests) + log2(window / max(x.value - floor, x.radius)) < threshold


def short_relations(positions: Sequence[int], numbers: Sequence[Estimate]) -> Iterator[Relation]:
    """Candidates among the numbers at ``positions``, by lattice reduction."""
    tolerance = max(numbers[i].radius for i in positions) / 4
    for row in reduced_rows([numbers[i].value for i in positions], tolerance):
        yield {i: c for i, c in zip(positions, row) if c}
