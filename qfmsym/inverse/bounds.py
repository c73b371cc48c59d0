"""Ceilings on the overlap, from what all profiles have in common.

The index pairs off the diagonal come in whole couples ±ω, and the kernel Σ r_ω cos ωθ is never negative. Any multiple
λ(θ) ≥ 0 of the kernel may be added to the overlap, and the best placing of couples for that sum is found greedily. So
each λ gives a valid ceiling, and a subgradient search lowers it.
"""

import numpy as np

from qfmsym.inverse.spaces import TOLERANCE, Best, Space, Work

_STEPS = 400


def _placed(space: Space, prices: np.ndarray) -> tuple[float, np.ndarray]:
    """The most that overlap + Σ prices·masses can be, and those masses."""
    base, unit, room = (
        min(space.floor, space.masses[0]),
        max(2 * space.floor**2, 1e-100),
        space.reachable.copy(),
    )
    room[0] -= base
    whole = room if unit < 1e-18 else np.floor(room / unit) * unit
    # Each frequency takes couples that fit, then one that fits in part, then any number that do not.
    sizes = np.concatenate([whole, np.full(len(room), unit), np.ones(len(room))])
    worth = np.concatenate([1 + prices, (room - whole) / unit + prices, prices])
    order = np.argsort(-worth, kind="stable")
    taken = np.zeros(len(sizes))
    taken[order] = np.clip(
        1 - space.floor - (np.cumsum(sizes[order]) - sizes[order]), 0, sizes[order]
    )
    masses = taken.reshape(3, -1).sum(0)
    masses[0] += space.floor
    return float(base + space.floor * prices[0] + taken @ worth), masses


def first_ceiling(space: Space) -> float:
    """From the one angle at which the target's own kernel is lowest."""
    lowest = np.fft.rfft(space.masses, 4 << len(space.masses).bit_length()).real.min()
    return min(1.0, float(1 + lowest / 2 + TOLERANCE))


def bounding(space: Space, best: Best) -> Work:
    angles = 2 << (2 * space.reach).bit_length()
    shares, step, lowest, stalled = np.zeros(angles // 2 + 1), 1.0, 2.0, 0
    for _ in range(_STEPS):
        prices = np.fft.rfft(shares, angles).real[: space.reach + 1]
        ceiling, masses = _placed(space, prices)
        best.ceiling = min(
            best.ceiling, ceiling + TOLERANCE * shares.sum()
        )  # a margin for rounding
        stalled, lowest = (0, ceiling) if ceiling < lowest else (stalled + 1, lowest)
        step *= 0.5 if stalled % 10 == 9 else 1
        yield 1e-4 + 1e-7 * angles
        kernel = np.fft.rfft(masses, angles).real
        slope = np.where(shares > 0, kernel, np.minimum(kernel, 0))
        if (size := slope @ slope) < TOLERANCE:
            return
        shares = np.maximum(0, shares - step * (ceiling - best.overlap) / size * slope)
