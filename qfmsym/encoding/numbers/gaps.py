"""The gaps between sorted numbers, and how many small ones chance would leave."""

from typing import NamedTuple

import numpy as np

BEYOND_CHANCE = 1e-6
"""Coincidences that chance gives less often than this are real."""

SUSPICIOUS = 1e-3
"""Coincidences that chance gives less often than this cannot be put down to it."""

MAX_SUMS = 5_000_000
GAPS_PER_RELATION = 3  # a + b = c + d also gives a − c = d − b and a − d = c − b
_LEAST_WINDOW = 8


class Pairs(NamedTuple):
    """The sums ``values[high] + sign·values[low]``. A sign of 0 stands for one value alone."""

    high: np.ndarray
    low: np.ndarray
    sign: np.ndarray

    @classmethod
    def among(cls, size: int) -> "Pairs":
        """List all pairs. Of many values, list only neighbours' differences and the least sums."""
        reach = size if size**2 <= MAX_SUMS else max(3, MAX_SUMS // (10 * size))
        high, small = np.indices((size, reach), dtype=np.int32).reshape(2, -1)
        in_range = small <= high
        high = high[in_range]
        small = small[in_range]
        # A value is added to each of the first few values, and compared with the few before it.
        minuend = high[small > 0]
        subtrahend = minuend - small[small > 0]
        alone = np.arange(size, dtype=np.int32)
        highs = np.concatenate([alone, high, minuend])
        lows = np.concatenate([alone, small, subtrahend])
        signs = np.repeat(np.array([0, 1, -1], np.int8), [size, len(high), len(minuend)])
        return cls(highs, lows, signs)

    def select(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(self.high[chosen], self.low[chosen], self.sign[chosen])

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values[self.high] + self.sign * values[self.low])

    def per_gap(self, quantity: np.ndarray) -> np.ndarray:
        """Add up a quantity over the values that make up each two consecutive sums."""
        each = quantity[self.high] + abs(self.sign) * quantity[self.low]
        return np.asarray(each[1:] + each[:-1])

    def equalities(self, gaps: np.ndarray) -> "Equalities":
        """State that sum k equals sum k + 1, for each k in ``gaps``."""
        left, right = self.select(gaps), self.select(gaps + 1)
        ones = np.ones(len(gaps), np.int8)
        indices = np.stack([left.high, left.low, right.high, right.low], axis=1)
        return Equalities(indices, np.stack([ones, left.sign, -ones, -right.sign], axis=1))


class Equalities(NamedTuple):
    """The relations Σ signs[k]·values[indices[k]] = 0, one to a row."""

    indices: np.ndarray
    signs: np.ndarray

    @property
    def size(self) -> int:
        return len(self.indices)

    def select(self, rows: np.ndarray | slice) -> "Equalities":
        return Equalities(self.indices[rows], self.signs[rows])

    def relation(self, row: int) -> dict[int, int]:
        """Return the non-zero coefficients of one row, by position."""
        total: dict[int, int] = {}
        for i, sign in zip(self.indices[row].tolist(), self.signs[row].tolist()):
            total[i] = total.get(i, 0) + sign
        return {i: c for i, c in total.items() if c}


def densities(ascending: np.ndarray, window: int = 0) -> np.ndarray:
    """Estimate how many numbers lie in a unit of length around each gap.

    The average is over at least ``window`` gaps, so that a few equal numbers do not raise it.
    """
    gaps = len(ascending) - 1
    window = min(gaps, max(window, _LEAST_WINDOW, gaps // 64))
    first = np.clip(np.arange(gaps) - window // 2, 0, gaps - window)
    width = ascending[first + window] - ascending[first]
    return np.asarray(window / np.maximum(width, 1e-290))


def chance_of(observed: np.ndarray | float, expected: np.ndarray | float) -> np.ndarray:
    """Return the probability of at least ``observed`` chance events, where ``expected`` are usual.

    The expectation is only an estimate, so it is taken half as large again.
    """
    from scipy.special import pdtrc  # slow to load, and most encodings never come here

    events = np.ceil(observed)
    return np.where(events > 0, pdtrc(np.maximum(events - 1, 0), 1.5 * expected), 1.0)
