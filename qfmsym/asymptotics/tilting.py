"""K(t) = log E[exp(t·ω)] and its derivatives, in ball arithmetic, and the saddle t at which K′(t) = ω.

K is the logarithm of the generating function at z = e^t, over the total. Its derivatives are the cumulants of
the frequency once each pair of eigenvalues is weighted by exp(t·ω).
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from flint import arb, ctx

from qfmsym.asymptotics.cumulants import uniform_series
from qfmsym.asymptotics.series import log_series
from qfmsym.core.rationals import as_fmpq


class Spaced(NamedTuple):
    """``length`` eigenvalues that are ``step`` apart, used ``repeats`` times."""

    repeats: Any
    length: Any
    step: Any


class Listed(NamedTuple):
    """Eigenvalues with their multiplicities, used ``repeats`` times."""

    repeats: Any
    values: Sequence[Any]
    weights: Sequence[Any]


Gate = Spaced | Listed


def _log_sinh(rate: arb, t: arb, degree: int) -> list[arb]:
    """The series in s of log sinh(rate·(t + s)), up to a sign inside the logarithm."""
    sinh, cosh = (rate * t).sinh_cosh()
    logs = log_series(
        [(cosh / sinh if n % 2 else 1) * rate**n / math.factorial(n) for n in range(degree + 1)]
    )
    return [abs(sinh).log(), *logs[1:]]


def _spaced_series(gate: Spaced, t: arb, degree: int) -> list[arb]:
    length, step = arb(gate.length), arb(gate.step)
    if t == 0:
        return [
            2 * as_fmpq(c) * (length**n - 1) * step**n for n, c in enumerate(uniform_series(degree))
        ]
    series = [
        2 * (a - b)
        for a, b in zip(_log_sinh(length * step / 2, t, degree), _log_sinh(step / 2, t, degree))
    ]
    return [series[0] - 2 * length.log(), *series[1:]]


def _listed_series(gate: Listed, t: arb, degree: int) -> list[arb]:
    powers = [(t * value).exp() for value in gate.values]
    series = [arb(0)] * (degree + 1)
    for sign in (1, -1):
        terms: list[Any] = [
            weight * power if sign > 0 else weight / power
            for weight, power in zip(gate.weights, powers)
        ]
        total, moments = sum(terms, arb(0)), [arb(1)]
        for n in range(1, degree + 1):
            terms = [term * value for term, value in zip(terms, gate.values)]
            moments.append(sum(terms) * sign**n / (total * math.factorial(n)))
        logs = [(total / sum(gate.weights)).log(), *log_series(moments)[1:]]
        series = [a + b for a, b in zip(series, logs)]
    return series


def derivatives(gates: Sequence[Gate], t: arb, degree: int) -> list[arb]:
    """K(t), K′(t), … up to the derivative of order ``degree``."""
    found = [arb(0)] * (degree + 1)
    for gate in gates:
        series = (
            _spaced_series(gate, t, degree)
            if isinstance(gate, Spaced)
            else _listed_series(gate, t, degree)
        )
        found = [
            total + gate.repeats * math.factorial(n) * c
            for n, (total, c) in enumerate(zip(found, series))
        ]
    return found


def top(gates: Sequence[Gate]) -> Any:
    """The highest frequency."""

    def span(gate: Gate) -> Any:
        return (
            abs(gate.step) * (gate.length - 1)
            if isinstance(gate, Spaced)
            else max(gate.values) - min(gate.values)
        )

    return sum(gate.repeats * span(gate) for gate in gates)


def saddle(gates: Sequence[Gate], omega: Any, tolerance: arb) -> tuple[arb, list[arb]]:
    """An exact number t for which K′(t) is within ``tolerance`` standard deviations of ω, for 0 ≤ ω < top;
    and K, K′ and K″ there.

    It is Newton's method on log(top − K′), which is nearly linear even next to the edge, kept within a bracket.
    """
    edge, t, low, high = top(gates), arb(0), arb(0), None
    steps = 200 + ctx.prec
    while True:
        at_t = derivatives(gates, t, 2)
        mean, variance = at_t[1].mid(), at_t[2].mid()
        if not (steps := steps - 1) or (
            variance > 0 and abs(mean - omega) <= tolerance * variance.sqrt()
        ):
            return t, at_t
        low, high = (t, high) if mean < omega else (low, t)
        t = (t + ((edge - mean) / (edge - omega)).log() * (edge - mean) / variance).mid()
        if not (low < t and (high is None or t < high)):
            t = (2 * low + 1 if high is None else (low + high) / 2).mid()
