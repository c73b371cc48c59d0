"""The sums ±a ± b of some positive numbers that agree within rounding, found by sorting them.

These are the relations that a single layer's counts depend on.
"""

from typing import NamedTuple

import numpy as np

_MAX_SUMS = 5_000_000
_BAND = 10
_VOID = 30
_BREAK = 6


class EqualSums(NamedTuple):
    """Relations Σ signs[k]·values[indices[k]] = 0, one to a row, the closest first.

    ``abundant`` says that there are far more than chance gives. They are then ``clear`` if a wide gap
    sets them apart from the near misses, so that each can be trusted.
    """

    indices: np.ndarray
    signs: np.ndarray
    abundant: bool
    clear: bool


def _pairs(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Indices i ≥ j and a sign: all, or for many numbers the differences of neighbours and sums with the least."""
    reach = size if size**2 <= _MAX_SUMS else max(3, _MAX_SUMS // (10 * size))
    high, offset = (axis.ravel() for axis in np.indices((size, reach), dtype=np.int32))
    high, offset = high[offset <= high], offset[offset <= high]
    apart = offset > 0
    signs = np.repeat(np.array([0, 1, -1], np.int8), [size, len(high), apart.sum()])
    alone = np.arange(size, dtype=np.int32)
    return np.concatenate([alone, high, high[apart]]), np.concatenate([alone, offset, (high - offset)[apart]]), signs


def equal_sums(values: np.ndarray, radii: np.ndarray, grains: np.ndarray, inexact: np.ndarray) -> EqualSums:
    """For ascending ``values``, each with its error, its grain and whether it is a float."""
    radii = np.maximum(radii, 2**-52 * values)  # the sums are rounded too
    # A float that happens to end in zeros is no coarser than the others.
    grains = np.minimum(grains, values * np.median(grains[inexact] / values[inexact]))
    high, low, sign = _pairs(len(values))
    # Beside a far larger number, a small one would be lost in the rounding.
    visible = values[low] ** 2 > radii[high] * values[high]
    sums = values[high] + sign * values[low]
    order = np.flatnonzero(visible)[np.argsort(sums[visible])]
    high, low, sign = high[order], low[order], sign[order]

    def per_gap(quantity: np.ndarray) -> np.ndarray:
        each = quantity[high] + abs(sign) * quantity[low]
        return np.asarray(each[1:] + each[:-1])

    tolerance, gaps = per_gap(radii), np.diff(sums[order])
    gaps[per_gap(inexact.astype(np.int8)) == 0] = np.inf
    grain = np.maximum(per_gap(grains) / 4, 2**-53 * sums[order][1:])
    close = np.flatnonzero(gaps <= tolerance)
    near_misses = np.count_nonzero(gaps <= _BAND * np.maximum(tolerance, grain)) - len(close)
    # One relation makes up to three sums agree.
    abundant = len(close) >= 18 + 5 * near_misses / (_BAND - 1)
    distances = np.maximum(gaps, grain) / tolerance
    close = close[np.argsort(distances[close])]
    clear = False
    if abundant:
        ordered = np.append(distances[close], distances[gaps > tolerance].min(initial=np.inf))
        # Relations come many times over, so it is safe to stop at the first sign of a break.
        start = int(0.8 * len(close))
        jumps = ordered[start + 1 :] / ordered[start:-1]
        if clear := bool(jumps.max() >= _VOID):
            close = close[: start + 1 + np.argmax(jumps >= _BREAK)]
    indices = np.stack([high[close], low[close], high[close + 1], low[close + 1]], axis=1)
    ones = np.ones(len(close), np.int8)
    return EqualSums(indices, np.stack([ones, sign[close], -ones, -sign[close + 1]], axis=1), bool(abundant), clear)
