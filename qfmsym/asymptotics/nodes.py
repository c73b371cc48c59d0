"""Finding the few nodes of a trapezoid rule at which a characteristic function φ is not negligible.

For one side of a gate, |h|² = 1 − 4·Σ_{j<k} p_j·p_k·sin²((λ_j − λ_k)·θ/2), and 1 − y ≤ exp(−y). So

    |φ(θ)| ≤ exp(−D(θ)),     D(θ) = Σ_δ c_δ·sin²(δθ/2),     with every c_δ ≥ 0.

√D is a norm of the vector of sines, so it changes by at most √(Σ c_δ·δ²)/2 per unit of θ. One value of D
therefore bounds a whole stretch of nodes. Floats suffice: every sum has terms of one sign, and the margins below
are far wider than their rounding errors.
"""

import math
from collections.abc import Sequence

import numpy as np

from qfmsym.exact.expansion.poly import Poly

_MARGIN = 1e-9
_ANGLE_ERROR = 1e-14
_BRANCHES = 16
_BATCH = 1 << 18
_MAX_NODES = 10**6
_SINES_PER_SECOND = 3e7


def _pair_weights(polys: Sequence[Poly], t: float) -> np.ndarray:
    """c_δ for δ = 0, 1, …, after tilting by exp(t·ω)."""
    weights = np.zeros(max(poly.span for poly in polys) + 1)
    for poly in polys:
        exponents = np.array(poly.exponents)
        gaps = (
            np.subtract.outer(exponents, exponents).ravel()
            if poly.terms**2 < 100 * poly.span
            else None
        )
        for distance in (exponents, poly.span - exponents):
            with np.errstate(under="ignore"):
                shares = np.exp(-t * distance) * (poly.weights or 1)
                shares /= shares.sum()
                if gaps is None:
                    dense = np.bincount(exponents, shares)
                    pairs = np.correlate(dense, dense, "full")
                else:
                    pairs = np.bincount(gaps + poly.span, np.multiply.outer(shares, shares).ravel())
                weights[1 : poly.span + 1] += 2 * float(poly.repeats) * pairs[poly.span + 1 :]
    return weights * (1 - _MARGIN)


def significant_nodes(
    polys: Sequence[Poly], t: float, count: int, decay: float, most: int, seconds: float
) -> list[int] | None:
    """Every m from 1 to count/2 at which |φ(2πm/count)| may exceed exp(−decay), or ``None``
    if they are over ``most`` or predicted to take over ``seconds`` to find."""
    weights = _pair_weights(polys, t)
    gaps, last = np.flatnonzero(weights), count // 2
    slope = math.sqrt(weights[gaps] @ gaps.astype(float) ** 2) / 2 * (1 + _MARGIN)

    def may_matter(values: np.ndarray, reach: float | np.ndarray) -> np.ndarray:
        return np.sqrt(values.clip(min=0)) * (1 - _MARGIN) - slope * (
            reach + _ANGLE_ERROR
        ) < math.sqrt(decay)

    # One FFT gives D on a grid that resolves every peak.
    cells = 1 << max(8 * len(weights), min(count, 1000)).bit_length()
    on_grid = (weights.sum() * (1 - _MARGIN) - np.fft.rfft(weights, cells).real) / 2
    kept = np.flatnonzero(may_matter(on_grid, math.pi / cells)).tolist()
    first = [
        -(-(2 * k - 1) * count // (2 * cells)) for k in kept
    ]  # in Python's integers, which do not overflow
    after = [-(-(2 * k + 1) * count // (2 * cells)) for k in kept]
    starts, stops = np.maximum(first, 1), np.minimum(after, last + 1)
    starts, stops = starts[starts < stops], stops[starts < stops]
    if count <= cells and len(starts) <= most:  # no cell holds two nodes
        return [int(start) for start in starts]
    while len(starts):
        if (seconds := seconds - len(starts) * len(gaps) / _SINES_PER_SECOND) < 0:
            return None
        middles, reach = (
            (starts + stops - 1) * (math.pi / count),
            (stops - starts - 1) * (math.pi / count),
        )
        step = 1 + _BATCH // max(1, len(gaps))
        batches = (
            np.multiply.outer(middles[i : i + step], gaps / 2) for i in range(0, len(middles), step)
        )
        keep = may_matter(
            np.concatenate([np.sin(angles) ** 2 @ weights[gaps] for angles in batches]), reach
        )
        starts, stops = starts[keep], stops[keep]
        if len(starts) > min(most, _MAX_NODES):
            return None
        if (stops - starts <= 1).all():
            break
        cuts = starts[:, None] + (stops - starts)[:, None] * np.arange(_BRANCHES + 1) // _BRANCHES
        filled = cuts[:, :-1] < cuts[:, 1:]
        starts, stops = cuts[:, :-1][filled], cuts[:, 1:][filled]
    return [int(start) for start in starts]
