"""The relaxation: ceilings on the overlap, from what all profiles have in common.

The index pairs off the diagonal come in whole couples ±ω, and the kernel Σ r_ω cos ωθ is never
negative. So any multiple λ(θ) ≥ 0 of the kernel may be added to the overlap, which puts a price on
each frequency. The best placing of couples for that sum is found greedily. Each λ gives a valid
ceiling, and a subgradient search lowers it.
"""

import numpy as np

from qfmsym.inverse.spaces import TOLERANCE, Best, SearchSpace, Work

RELAXATION = "relaxation"
_STEPS = 400
_PATIENCE = 10  # steps with no gain, after which the step size is halved


def _placed(space: SearchSpace, prices: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the most that overlap + Σ prices·masses can be, and the masses that reach it."""
    base = min(space.floor, space.masses[0])
    couple = max(2 * space.floor**2, 1e-100)
    room = space.reachable.copy()
    room[0] -= base
    fitting = room if couple < 1e-18 else np.floor(room / couple) * couple
    # A frequency takes the couples that fit, then one that fits in part, then any that do not.
    sizes = np.concatenate([fitting, np.full(len(room), couple), np.ones(len(room))])
    worth = np.concatenate([1 + prices, (room - fitting) / couple + prices, prices])
    order = np.argsort(-worth, kind="stable")
    taken_before = np.cumsum(sizes[order]) - sizes[order]
    taken = np.zeros(len(sizes))
    taken[order] = np.clip(1 - space.floor - taken_before, 0, sizes[order])
    masses = taken.reshape(3, -1).sum(0)
    masses[0] += space.floor
    return float(base + space.floor * prices[0] + taken @ worth), masses


def first_ceiling(space: SearchSpace) -> float:
    """Return a quick ceiling, from the one angle at which the target's own kernel is lowest."""
    angles = 4 << len(space.masses).bit_length()
    lowest = np.fft.rfft(space.masses, angles).real.min()
    return min(1.0, float(1 + lowest / 2 + TOLERANCE))


def bounding(space: SearchSpace, best: Best) -> Work:
    """Lower the ceiling of ``best`` step by step."""
    angles = 2 << (2 * space.reach).bit_length()
    multipliers = np.zeros(angles // 2 + 1)
    step = 1.0
    lowest = 2.0
    stalled = 0
    for _ in range(_STEPS):
        prices = np.fft.rfft(multipliers, angles).real[: space.reach + 1]
        ceiling, masses = _placed(space, prices)
        rounding = TOLERANCE * multipliers.sum()
        best.bound(ceiling + rounding, RELAXATION)
        if ceiling < lowest:
            lowest = ceiling
            stalled = 0
        else:
            stalled += 1
        if (stalled + 1) % _PATIENCE == 0:
            step /= 2
        yield 1e-4 + 1e-7 * angles

        kernel = np.fft.rfft(masses, angles).real
        slope = np.where(multipliers > 0, kernel, np.minimum(kernel, 0))
        squared_length = slope @ slope
        if squared_length < TOLERANCE:
            return
        change = step * (ceiling - best.overlap) / squared_length * slope
        multipliers = np.maximum(0, multipliers - change)
