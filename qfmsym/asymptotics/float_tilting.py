"""K(t), its derivatives and the saddle on float arrays, as `tilting` has them in balls. NaN means "use those"."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from qfmsym.asymptotics.series import log_series
from qfmsym.asymptotics.tilting import Gate, Listed

_MAX_LENGTH = 600
_MAX_STEPS = 40


def listed(gates: Sequence[Gate]) -> list[Listed] | None:
    """The gates with their eigenvalues in a column and centred, unless those are too many or differ by point."""
    found = []
    for gate in gates:
        if any(
            np.ndim(part)
            for part in ((*gate.values, *gate.weights) if isinstance(gate, Listed) else gate[1:])
        ):
            return None
        if isinstance(gate, Listed):
            values, weights = np.array(gate.values), np.array(gate.weights) / sum(gate.weights)
            found.append(Listed(gate.repeats, values - weights @ values, weights))
            continue
        if not (2 <= gate.length < 2**53 and gate.length % 1 == 0):
            return None
        step = gate.step
        # A run of length a·b is a run of length a beside a coarser one of length b.
        for length in sympy.factorint(int(gate.length), multiple=True):
            if length > _MAX_LENGTH:
                return None
            found.append(
                Listed(
                    gate.repeats,
                    (np.arange(length) - (length - 1) / 2) * step,
                    np.ones(length) / length,
                )
            )
            step = step * length
    return found


def derivatives(gates: Sequence[Listed], t: Any, orders: Sequence[int]) -> list[Any]:
    """The derivatives of K of these ``orders``, which are at least 1."""
    found: list[Any] = [0.0] * len(orders)
    size = abs(np.atleast_1d(t))
    for repeats, values, weights in gates:
        for signed in (np.asarray(values), -np.asarray(values)):
            # Measured from the likeliest value, so that the moments keep their digits near the edge.
            gaps = signed - signed.max()
            powers = gaps ** np.arange(max(orders) + 1)[:, None]
            sums = (powers * weights) @ np.exp(np.multiply.outer(gaps, size))
            logs = log_series([sums[n] / (sums[0] * math.factorial(n)) for n in range(len(sums))])
            logs[1] = logs[1] + signed.max()
            found = [
                total + repeats * math.factorial(n) * logs[n] for total, n in zip(found, orders)
            ]
    return [value * np.sign(t) if n % 2 else value for value, n in zip(found, orders)]


def logarithm(gates: Sequence[Listed], t: Any) -> Any:
    """K(t), in a form that keeps its digits at small t."""
    total = 0.0
    for repeats, values, weights in gates:
        angles = np.multiply.outer(values, np.atleast_1d(t))
        up, down = np.expm1(angles), np.expm1(-angles)
        # (1 + a)(1 + b) − 1 for the means a and b. Their first-order terms cancel, and up + down = −up·down.
        excess = (weights @ up) * (weights @ down) - weights @ (up * down)
        total = total + repeats * np.log1p(np.where(excess < np.inf, excess, np.nan))
    return total


def saddle(gates: Sequence[Listed], omega: Any) -> Any:
    edge = sum(gate.repeats * np.ptp(gate.values) for gate in gates)
    room = np.atleast_1d(edge - abs(omega))
    # Outside the spectrum there is no saddle, and too near a high edge floats cannot place it.
    usable = room > 1e-5 * edge
    room, low, high = (
        np.where(usable, room, edge),
        np.zeros(room.shape),
        np.full(room.shape, np.inf),
    )
    t = np.minimum((edge - room) / derivatives(gates, np.zeros(1), (2,))[0], 1)
    for _ in range(_MAX_STEPS):
        mean, variance = derivatives(gates, t, (1, 2))
        miss = edge - room - mean
        if (
            settled := abs(miss) <= 1e-9 * np.minimum(room, np.sqrt(variance)) + 1e-14 * edge
        ).all():
            t = t + miss / variance
            break
        low, high = np.where(miss > 0, t, low), np.where(miss < 0, t, high)
        step = t + np.log1p(miss / room) * (edge - mean) / variance
        t = np.where(
            settled,
            t,
            np.where((low < step) & (step < high), step, np.fmin((low + high) / 2, 2 * low + 1)),
        )
    trusted = usable & settled & (1e-14 * edge < 1e-5 * np.sqrt(variance))
    return np.where(trusted, t * np.sign(omega), np.nan)
