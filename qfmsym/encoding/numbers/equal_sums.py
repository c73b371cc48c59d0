"""The sums ±a ± b of some positive numbers that agree, found by sorting them.

These are the relations that a single layer's counts depend on.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from qfmsym.encoding.numbers.balls import Estimate
from qfmsym.encoding.numbers.floats import log2
from qfmsym.encoding.numbers.gaps import (
    BEYOND_CHANCE,
    GAPS_PER_RELATION,
    SUSPICIOUS,
    Equalities,
    Pairs,
    chance_of,
    densities,
)

_VOID = 10  # the nearest miss is this many times further apart than any trusted sums
_WIDE_VOID = 30
_WELL_SAMPLED = 18  # so many equal sums show how large the rounding really is
_REGULAR = 8  # random sums would have put this many near misses into the void


class EqualSums(NamedTuple):
    """The sums of floats that agree within rounding, the closest first.

    The ``trusted`` ones are real. The ``doubtful`` ones may be chance, and ``are_suspicious`` says
    that it would be a guess to call them so.
    """

    trusted: Equalities
    doubtful: Equalities
    are_suspicious: bool


def as_arrays(numbers: Sequence[Estimate]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the values, radii and grains of ascending numbers as floats, scaled to about 1."""
    scale = Fraction(2) ** int(log2(numbers[-1].value))
    rows = [[float(part / scale) for part in number] for number in numbers]
    values, radii, grains = np.array(rows).T
    values = np.maximum(values, 1e-150)  # below this, only lattice reduction finds relations
    radii = np.maximum(radii, 2**-52 * values)  # sums of floats are rounded too
    return values, radii, grains


def equal_sums(numbers: Sequence[Estimate], has_symmetry: bool) -> EqualSums:
    """Find the equal sums of ascending numbers, and judge them against chance.

    ``has_symmetry`` says that the numbers repeat, as a spectrum's do and random ones never would.
    """
    values, radii, grains = as_arrays(numbers)
    is_float = np.array([bool(number.grain) for number in numbers])
    # A float that happens to end in zeros is no coarser than the others.
    relative_grain = np.median(grains[is_float] / values[is_float])
    grains = np.minimum(grains, np.maximum(values * relative_grain, np.median(grains[is_float])))

    pairs = Pairs.among(len(values))
    # Beside a far larger number, a small one would be lost in the rounding.
    pairs = pairs.select(values[pairs.low] ** 2 > radii[pairs.high] * values[pairs.high])
    pairs = pairs.select(np.argsort(pairs.sums(values)))
    sums = pairs.sums(values)

    # A distance is a gap in units of its tolerance. No gap is known more finely than its grain.
    tolerance = pairs.per_gap(radii)
    finest = np.clip(pairs.per_gap(grains) / 4, 2**-53 * sums[1:], tolerance)
    distances = np.maximum(np.diff(sums), finest) / tolerance
    has_float = pairs.per_gap(is_float.astype(np.int8)) > 0
    distances[~has_float] = np.inf
    close = np.flatnonzero(distances <= 1)
    close = close[np.argsort(distances[close])]
    found = pairs.equalities(close)
    if not len(close):
        return EqualSums(found, found, False)

    # How many relations chance puts within distance 1: if all the sums are unrelated, and if the
    # close ones are really equal.
    tolerance[~has_float] = 0
    unrelated_rate = tolerance @ densities(sums, 2 * len(values)) / GAPS_PER_RELATION
    apart = np.flatnonzero(np.diff(sums) > tolerance)
    distinct_sums = sums[np.append(0, apart + 1)]
    merged_rate = tolerance[apart] @ densities(distinct_sums) / GAPS_PER_RELATION

    ordered = np.append(distances[close], distances[distances > 1].min(initial=np.inf))
    count, are_suspicious = _judge(ordered, unrelated_rate, merged_rate, has_symmetry)
    trusted = found.select(slice(count))
    doubtful = found.select(slice(count, None))
    return EqualSums(trusted, doubtful, are_suspicious)


def _judge(
    distances: np.ndarray, unrelated_rate: float, merged_rate: float, has_symmetry: bool
) -> tuple[int, bool]:
    """Return how many of the closest sums to trust, and whether the others are suspicious.

    ``distances`` ascend and end with the nearest miss.
    """
    close = distances[:-1]
    relations = np.arange(1, len(close) + 1) / GAPS_PER_RELATION
    chance = chance_of(relations, unrelated_rate * close).min()
    count = 0
    if has_symmetry or chance < BEYOND_CHANCE:
        count = _count_trusted(distances, merged_rate)
    are_suspicious = has_symmetry or chance < SUSPICIOUS
    if count >= _WELL_SAMPLED and distances[count] >= _WIDE_VOID * distances[count - 1]:
        left_over = (len(close) - count) / GAPS_PER_RELATION
        are_suspicious = chance_of(left_over, merged_rate) < SUSPICIOUS
    return count, bool(are_suspicious)


def _count_trusted(distances: np.ndarray, rate: float) -> int:
    """Count the closest sums among which chance is unlikely to have put even one.

    ``distances`` ascend and end with the nearest miss. Chance gives ``rate`` relations up to 1.
    """
    inner = distances[:-1]
    outer = distances[1:]
    is_rare = rate * inner <= SUSPICIOUS
    # The sums of a grid keep their distance, however many there are.
    is_regular = (GAPS_PER_RELATION * rate * outer >= _REGULAR) & (outer >= _WIDE_VOID * inner)
    cuts = np.flatnonzero((is_rare & (outer >= _VOID * inner)) | is_regular)
    return int(cuts[-1]) + 1 if len(cuts) else 0


def precisely_equal_sums(numbers: Sequence[Estimate]) -> Equalities:
    """Find the equal sums of ascending numbers whose many digits leave no room for chance."""
    radius = max(number.radius for number in numbers)
    values = np.array([number.value // radius for number in numbers], dtype=object)
    pairs = Pairs.among(len(values))
    sums = pairs.sums(values).tolist()
    pairs = pairs.select(np.array(sorted(range(len(sums)), key=sums.__getitem__)))
    gaps = np.diff(pairs.sums(values))
    return pairs.equalities(np.flatnonzero(gaps <= 8))  # four radii, and four roundings down
