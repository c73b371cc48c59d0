"""Many binomial draws at once, each with its own number of trials."""

import math

import numpy as np

_MAX_TRIALS = 10**12  # NumPy's binomial works in floats, and loses its last digits far above this
_CELLS = 1024

Counts = int | np.ndarray
"""One whole number for all draws, or an array with one for each."""


def _cumulative(kinds: range, chance: float, outcomes: np.ndarray) -> np.ndarray:
    """Return the distribution function at ``outcomes``, with a row for each number of trials."""
    trials = np.array(kinds)[:, None]
    odds = chance / (1 - chance)
    ratios = np.maximum(trials - outcomes[:-1], 0) / outcomes[1:] * odds  # of neighbouring chances
    with np.errstate(divide="ignore"):
        logs = np.pad(np.log(ratios).cumsum(1), ((0, 0), (1, 0)))
    sums = np.exp(logs - logs.max(1, keepdims=True)).cumsum(1)
    return sums / sums[:, -1:]


def _tabulated(
    generator: np.random.Generator,
    trials: np.ndarray,
    chance: float,
    kinds: range,
    outcomes: np.ndarray,
) -> np.ndarray:
    """Draw by inversion, where ``kinds`` holds every number of trials.

    Most cells of the unit interval lie within one outcome, so one look-up settles most draws.
    """
    # All rows go on one ascending line, in units of a cell.
    row_starts = np.arange(len(kinds))[:, None]
    ends = ((_cumulative(kinds, chance, outcomes) + row_starts) * _CELLS).ravel()
    outcome_at = np.tile(outcomes.astype(np.int32), len(kinds))
    cells_each = np.diff(np.ceil(ends), prepend=0).astype(int)
    table = np.repeat(outcome_at, cells_each)
    table[ends[ends < len(table)].astype(int)] = -1  # these cells are split between outcomes

    cell_in_row = generator.integers(_CELLS, size=len(trials), dtype=np.uint16)
    cells = (trials - kinds.start) * _CELLS + cell_in_row
    found = table.take(cells)
    split = np.flatnonzero(found < 0)
    within_cell = generator.integers(1, 2**30, len(split)) / 2**30
    found[split] = outcome_at[ends.searchsorted(cells[split] + within_cell)]
    return found.astype(np.int64)


def _by_halving(
    generator: np.random.Generator, trials: Counts, chance: float | np.ndarray, size: int
) -> np.ndarray:
    """Draw with NumPy, once very many trials have been halved down to what it can take.

    A trial succeeds if its uniform number is below ``chance``. The median of those numbers is
    Gaussian to within 1/trials, and settles the half on one side of it.
    """
    successes: Counts = 0
    while np.max(trials, initial=0) > _MAX_TRIALS:
        is_many = trials > _MAX_TRIALS // 4
        rank = trials // 2 + 1
        median = rank / (trials + 1) + generator.standard_normal(size) / 2 / np.sqrt(trials + 2)
        lower_half_succeeds = is_many & (median <= chance)
        cases = [lower_half_succeeds, is_many & (median > chance)]
        successes = successes + np.where(lower_half_succeeds, rank, 0)
        trials = np.select(cases, [trials - rank, rank - 1], trials)
        chance = np.select(cases, [(chance - median) / (1 - median), chance / median], chance)
    return np.asarray(successes + generator.binomial(trials, chance, size))


def binomials(
    generator: np.random.Generator, trials: Counts, chance: float, size: int
) -> np.ndarray:
    """Return ``size`` draws, from a table if they are many enough to pay for it."""
    fewest = int(np.min(trials, initial=2**62))
    most = int(np.max(trials, initial=0))
    kinds = range(fewest, most + 1)
    if 0 < chance < 1 and 0 < 2 * _CELLS * len(kinds) <= size and most < 2**31:
        # By Bernstein's inequality, a chance of 10⁻¹⁷ lies further than this from the mean.
        reach = 9 * math.sqrt(most * chance * (1 - chance)) + 30
        low = max(0, int(fewest * chance - reach))
        high = min(most, int(most * chance + reach))
        if high - low < _CELLS:
            outcomes = np.arange(low, high + 1)
            return _tabulated(generator, np.broadcast_to(trials, size), chance, kinds, outcomes)
    return _by_halving(generator, trials, chance, size)
