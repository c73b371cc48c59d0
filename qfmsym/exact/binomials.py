"""Many binomial draws at once, each with its own number of trials."""

import math
from typing import Any

import numpy as np

_MAX_TRIALS = 10**12  # NumPy's binomial works in floats, and loses its last digits far above this
_CELLS = 1024


def _tabulated(
    generator: np.random.Generator,
    trials: np.ndarray,
    chance: float,
    kinds: range,
    outcomes: np.ndarray,
) -> np.ndarray:
    """By inversion. Most cells of the unit interval lie within one outcome, so one look-up settles most draws."""
    rows, fewest = np.array(kinds)[:, None], kinds.start
    with np.errstate(divide="ignore"):
        ratios = np.log(
            np.maximum(rows - outcomes[:-1], 0) / outcomes[1:] * (chance / (1 - chance))
        )
    logs = np.pad(ratios.cumsum(1), ((0, 0), (1, 0)))
    sums = np.exp(logs - logs.max(1, keepdims=True)).cumsum(1)
    # All rows on one ascending line, in units of a cell.
    ends = ((sums / sums[:, -1:] + (rows - fewest)) * _CELLS).ravel()
    outcome_at = np.tile(outcomes.astype(np.int32), len(rows))
    table = np.repeat(outcome_at, np.diff(np.ceil(ends), prepend=0).astype(int))
    table[ends[ends < len(table)].astype(int)] = -1
    cells = (trials - fewest) * _CELLS + generator.integers(
        _CELLS, size=len(trials), dtype=np.uint16
    )
    found = table.take(cells)
    split = np.flatnonzero(found < 0)
    found[split] = outcome_at[
        ends.searchsorted(cells[split] + generator.integers(1, 2**30, len(split)) / 2**30)
    ]
    return found.astype(np.int64)


def binomials(generator: np.random.Generator, trials: Any, chance: Any, size: int) -> np.ndarray:
    """From a table with a row for each number of trials, if the draws are many enough to pay for it."""
    fewest, most = int(np.min(trials, initial=2**62)), int(np.max(trials, initial=0))
    kinds = range(fewest, most + 1)
    if 0 < chance < 1 and 0 < 2 * _CELLS * len(kinds) <= size and most < 2**31:
        reach = (
            9 * math.sqrt(most * chance * (1 - chance)) + 30
        )  # by Bernstein's inequality, 10⁻¹⁷ lies beyond
        low, high = max(0, int(fewest * chance - reach)), min(most, int(most * chance + reach))
        if high - low < _CELLS:
            return _tabulated(
                generator, np.broadcast_to(trials, size), chance, kinds, np.arange(low, high + 1)
            )
    # Very many trials are halved at their median, which is Gaussian to within 1/trials.
    found = 0
    while np.max(trials, initial=0) > _MAX_TRIALS:
        is_many, rank = trials > _MAX_TRIALS // 4, trials // 2 + 1
        median = rank / (trials + 1) + generator.standard_normal(size) / 2 / np.sqrt(trials + 2)
        is_below = is_many & (median <= chance)
        found = found + rank * is_below
        trials = np.where(is_below, trials - rank, np.where(is_many, rank - 1, trials))
        chance = np.where(
            is_below, (chance - median) / (1 - median), np.where(is_many, chance / median, chance)
        )
    return np.asarray(found + generator.binomial(trials, chance, size))
