"""Sums of floats that nearly agree. Far more of them than chance gives show lost digits."""

from collections.abc import Sequence

import numpy as np

from qfmsym.encoding.numbers.gaps import (
    BEYOND_CHANCE,
    GAPS_PER_RELATION,
    SUSPICIOUS,
    Pairs,
    chance_of,
    densities,
)

_MAX_VALUES = 600  # a sample of this size shows what a longer list would
_LARGEST_NOISE = 1e-6
_LEAST_RELATIONS = 3
_EXCESS = 10
_LONE_CHANCE = 1e-5
SPECTRUM_DIGITS = 6
"""Decimals with fewer digits are likelier typed than a printed spectrum."""


def _distinct(ascending: np.ndarray, error: float) -> np.ndarray:
    """Keep one of each run of numbers that lie within ``error`` of the next."""
    return ascending[np.diff(ascending, prepend=-np.inf) > error]


class _Gaps:
    """The gaps above ``error`` between ascending numbers, of which ``copies`` show one relation."""

    def __init__(self, ascending: np.ndarray, error: float, copies: int, window: int = 0) -> None:
        gaps = np.diff(ascending)
        self._gaps = gaps[gaps > error]
        self._densities = densities(_distinct(ascending, error), window)
        self._copies = copies

    def closest(self) -> float:
        return float(self._gaps.min(initial=np.inf))

    def observed(self, width: float) -> float:
        """Count the relations that hold to within ``width``."""
        return np.count_nonzero(self._gaps <= width) / self._copies

    def expected(self, width: float) -> float:
        """Count those that chance would give."""
        return float(-np.expm1(-width * self._densities).sum()) / self._copies


class NearMisses:
    """The near misses among the sizes of some floats and among their sums ±a ± b.

    Whatever agrees to within ``error`` is equal, and so no near miss.
    """

    def __init__(self, values: Sequence[float], error: float) -> None:
        self._sizes = np.sort(np.abs(values))
        self._error = error

    def _among(self, sizes: np.ndarray, width: float) -> list[_Gaps]:
        """Return the gaps between the sizes, and those between their sums."""
        # Two values that nearly agree would make many sums do so. They count once, as values.
        distinct = _distinct(sizes, width)[:_MAX_VALUES]
        sums = np.sort(Pairs.among(len(distinct)).sums(distinct))
        return [
            _Gaps(sizes, self._error, 1),
            _Gaps(sums, self._error, GAPS_PER_RELATION, 2 * len(distinct)),
        ]

    def show_rounding(self, unit: float, digits: int) -> bool:
        """Tell whether decimals of so many digits look rounded to the last place ``unit``."""
        width = 2.5 * unit  # four numbers are off by up to half a unit each
        values, sums = self._among(self._sizes[self._sizes > width], width)
        observed = values.observed(width) + sums.observed(width)
        chance = chance_of(observed, values.expected(width) + sums.expected(width))
        if digits < SPECTRUM_DIGITS:
            return bool(observed >= _LEAST_RELATIONS and chance < BEYOND_CHANCE)
        # Values that repeat are a spectrum with symmetries, where any near miss may be a relation.
        is_repeat = np.diff(self._sizes) <= self._error
        repeated = len(_distinct(self._sizes[1:][is_repeat], self._error))
        has_symmetry = repeated > 1 and chance_of(repeated, values.expected(unit)) < SUSPICIOUS
        return bool(chance < SUSPICIOUS or (has_symmetry and observed > 0))

    def show_noise(self) -> bool:
        """Tell whether floats of size up to 1 look noisier than their ``error`` allows."""
        if self._error >= _LARGEST_NOISE:
            return False
        sizes = self._sizes[self._sizes > _LARGEST_NOISE**0.5]  # far smaller ones look like noise
        values, sums = self._among(sizes, _LARGEST_NOISE)
        width = _LARGEST_NOISE
        while width > self._error:
            observed = values.observed(width) + sums.observed(width)
            expected = values.expected(width) + sums.expected(width)
            is_excess = observed >= max(_LEAST_RELATIONS, _EXCESS * expected)
            if is_excess and chance_of(observed, expected) < BEYOND_CHANCE:
                return True
            width /= 4
        return False

    def least_chance(self, widest: float) -> float:
        """Return how likely chance gives the near misses, at the most telling width up to this."""
        sizes = self._sizes[self._sizes > widest]
        if len(sizes) < 2:
            return 1.0
        values, sums = self._among(sizes, widest)
        least = 1.0
        width = widest
        while width > self._error:
            observed = values.observed(width) + sums.observed(width)
            expected = values.expected(width) + sums.expected(width)
            least = min(least, float(chance_of(observed, expected)))
            width /= 2
        return least

    def show_lone_miss(self) -> bool:
        """Tell whether any two sums of a few floats of size up to 1 are too close for chance."""
        sizes = self._sizes[self._sizes > _LARGEST_NOISE**0.5]
        if len(_distinct(sizes, _LARGEST_NOISE)) < 2:
            return False
        _, sums = self._among(sizes, _LARGEST_NOISE)
        closest = sums.closest()
        return closest <= _LARGEST_NOISE and sums.expected(closest) < _LONE_CHANCE
