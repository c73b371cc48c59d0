"""K(t) = log E[exp(t·ω)] and its derivatives in ball arithmetic, and the saddle where K′(t) = ω.

K is the logarithm of the generating function at z = e^t, over the total. To tilt is to weight each
pair of eigenvalues by exp(t·ω). The derivatives of K are the cumulants of the tilted frequency.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, ctx

from qfmsym.asymptotics.cumulants import uniform_series
from qfmsym.core.rationals import as_fmpq
from qfmsym.symbolic.power_series import Element, log_series


class SpacedGate(NamedTuple):
    """A gate with ``length`` eigenvalues that are ``step`` apart, used ``repeats`` times."""

    repeats: Element
    length: Element
    step: Element


class ListedGate(NamedTuple):
    """A gate whose eigenvalues are listed with their multiplicities, used ``repeats`` times."""

    repeats: Element
    values: Element
    weights: Element


AxisGate = SpacedGate | ListedGate
"""A gate that moves the frequency along one axis. Its numbers are formulas, balls or floats."""


def _log_sinh(rate: arb, t: arb, degree: int) -> list[arb]:
    """Return the series in s of log |sinh(rate·(t + s))|."""
    sinh, cosh = (rate * t).sinh_cosh()
    terms = []
    for n in range(degree + 1):
        derivative = cosh / sinh if n % 2 else 1  # of sinh, over sinh itself
        terms.append(derivative * rate**n / math.factorial(n))
    return [abs(sinh).log(), *log_series(terms)[1:]]


def _spaced_series(gate: SpacedGate, t: arb, degree: int) -> list[arb]:
    """Return the Taylor coefficients of K at ``t``, for one use of the gate."""
    length = arb(gate.length)
    step = arb(gate.step)
    if t == 0:
        uniform = map(as_fmpq, uniform_series(degree))
        return [2 * term * (length**n - 1) * step**n for n, term in enumerate(uniform)]
    numerator = _log_sinh(length * step / 2, t, degree)
    denominator = _log_sinh(step / 2, t, degree)
    series = [2 * (upper - lower) for upper, lower in zip(numerator, denominator)]
    series[0] -= 2 * length.log()
    return series


def _listed_series(gate: ListedGate, t: arb, degree: int) -> list[arb]:
    """Return the Taylor coefficients of K at ``t``, for one use of the gate."""
    tilts = [(t * value).exp() for value in gate.values]
    forward = [weight * tilt for weight, tilt in zip(gate.weights, tilts)]
    backward = [weight / tilt for weight, tilt in zip(gate.weights, tilts)]
    series = [arb(0)] * (degree + 1)
    for sign, terms in ((1, forward), (-1, backward)):
        total = sum(terms, arb(0))
        moments = [arb(1)]
        for n in range(1, degree + 1):
            terms = [term * value for term, value in zip(terms, gate.values)]
            moments.append(sum(terms) * sign**n / (total * math.factorial(n)))
        logs = log_series(moments)
        logs[0] = (total / sum(gate.weights)).log()
        series = [known + term for known, term in zip(series, logs)]
    return series


def derivatives(gates: Sequence[AxisGate], t: arb, degree: int) -> list[arb]:
    """Return K(t), K′(t), … up to the derivative of order ``degree``."""
    totals = [arb(0)] * (degree + 1)
    for gate in gates:
        if isinstance(gate, SpacedGate):
            series = _spaced_series(gate, t, degree)
        else:
            series = _listed_series(gate, t, degree)
        for n, term in enumerate(series):
            totals[n] += gate.repeats * math.factorial(n) * term
    return totals


def _span(gate: AxisGate) -> Element:
    if isinstance(gate, SpacedGate):
        return abs(gate.step) * (gate.length - 1)
    return max(gate.values) - min(gate.values)


def top(gates: Sequence[AxisGate]) -> Element:
    """Return the highest frequency."""
    return sum(gate.repeats * _span(gate) for gate in gates)


def saddle(gates: Sequence[AxisGate], omega: Element, tolerance: arb) -> tuple[arb, list[arb]]:
    """Return an exact t near the saddle of a frequency 0 ≤ ω < top, with K, K′ and K″ there.

    K′(t) is within ``tolerance`` standard deviations of ω. The method is Newton's, kept within a
    bracket. It is applied to log(top − K′), which is nearly linear even next to the edge.
    """
    edge = top(gates)
    t = low = arb(0)
    high = None
    steps_left = 200 + ctx.prec
    while True:
        at_t = derivatives(gates, t, 2)
        mean = at_t[1].mid()
        variance = at_t[2].mid()
        steps_left -= 1
        is_near = variance > 0 and abs(mean - omega) <= tolerance * variance.sqrt()
        if is_near or not steps_left:
            return t, at_t
        if mean < omega:
            low = t
        else:
            high = t
        room = edge - mean
        t = (t + (room / (edge - omega)).log() * room / variance).mid()
        if high is None:
            if not low < t:
                t = (2 * low + 1).mid()
        elif not low < t < high:
            t = ((low + high) / 2).mid()
