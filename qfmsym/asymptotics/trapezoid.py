"""r_ω/total from Cauchy's integral on the circle through the saddle, with a proven error bound.

docs/asymptotics.md has the proof. All sizes here are in lattice steps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flint import acb, acb_poly, arb, fmpq

from qfmsym.asymptotics import tilting
from qfmsym.asymptotics.nodes import significant_nodes
from qfmsym.core.precision import working_precision
from qfmsym.exact.expansion.poly import Poly, top

MAX_SPAN = 100_000
_MAX_COUNT = 2**55
_BATCH = 4096
_CHAIN = 28  # phases that are found by repeated multiplication, before one is computed afresh


class Rule(NamedTuple):
    """A trapezoid rule with ``size`` nodes on the circle of radius e^t, of which only ``nodes`` are evaluated.

    With their mirror images and the node θ = 0 they give the tilted probability to within ``error``.
    """

    t: arb
    size: int
    nodes: list[int]
    error: arb
    precision: int
    log_scale: arb  # K(t)


def _gates(polys: Sequence[Poly]) -> list[tilting.Gate]:
    return [
        tilting.Listed(p.repeats, p.exponents, p.weights)
        if p.weights
        else tilting.Spaced(p.repeats, p.terms, p.exponents[1])
        for p in polys
    ]


def _tail(
    gates: Sequence[tilting.Gate],
    t: arb,
    at_t: list[arb],
    bound: int,
    direction: int,
    enough: float,
) -> arb:
    """Chernoff's bound on the tilted probability of ``bound`` and beyond. It holds for any shift of t that way."""
    if direction * bound > tilting.top(gates):
        return arb(0)
    shift, best = (direction * abs(bound - at_t[1]) / at_t[2]).mid(), arb(0)
    # The Gaussian's best shift is too long where the tail is heavier, so shorter ones are tried.
    for _ in range(200):
        exponent = (tilting.derivatives(gates, t + shift, 0)[0] - at_t[0] - shift * bound).upper()
        if exponent < enough:
            return exponent.exp()
        if best < 0 and not exponent < best:
            break
        best, shift = exponent if exponent < best else best, shift / 2
    return best.exp()


def seconds_per_node(polys: Sequence[Poly], bits: int) -> float:
    work = sum(
        4 + (poly.terms if poly.weights else 2) + poly.repeats.bit_length() / 4 for poly in polys
    )
    return work * 2e-6 * (1 + (bits / 700) ** 1.6)


def plan(polys: Sequence[Poly], key: int, bits: int, seconds: float) -> Rule | None:
    """A rule whose error is 2^−bits of a Gaussian peak's height, or ``None`` if predicted to take over ``seconds``."""
    gates, reach, most = _gates(polys), top(polys), int(seconds / seconds_per_node(polys, bits))
    if most < bits / 4:  # fewer than a single peak needs
        return None
    # Powers magnify errors by their exponents, the tilted moments cancel, and each complex product widens a ball.
    precision = bits + 3 * reach.bit_length() + len(polys) + _CHAIN + 8
    precision += max((poly.span for poly in polys if _is_dense(poly)), default=0)
    with working_precision(precision):
        t, at_t = tilting.saddle(gates, key, arb(0.3))
        deviation = math.sqrt(max(1, float(at_t[2])))
        if deviation > _MAX_COUNT:
            return None
        decay = bits * math.log(2) + math.log(8 * deviation)
        allowed, count = (
            arb(-decay).exp(),
            int(abs(float(at_t[1] - key)) + 1.01 * deviation * math.sqrt(2 * decay)) + 2,
        )
        while True:
            aliased = _tail(gates, t, at_t, key + count, 1, -decay) + _tail(
                gates, t, at_t, key - count, -1, -decay
            )
            if aliased < 2 * allowed:
                break
            count += count // 8 + 1
        nodes = (
            significant_nodes(polys, float(t), count, decay, most, seconds)
            if count < _MAX_COUNT
            else None
        )
        return (
            None
            if nodes is None
            else Rule(t, count, nodes, (aliased + allowed).upper(), precision, at_t[0])
        )


def _is_dense(poly: Poly) -> bool:
    """Whether Horner's rule on all its coefficients is cheaper than a phase for each term."""
    return poly.weights is not None and poly.span <= min(4 * poly.terms, 200)


def _phases(multiple: int, rule: Rule) -> list[acb]:
    """exp(iπ·multiple·m/size) at each node m."""

    def phase(m: int) -> acb:
        return acb(fmpq(multiple * m % (2 * rule.size), rule.size)).exp_pi_i()

    step, last, value, phases = phase(1), 0, acb(1), []
    for m in rule.nodes:
        value = value * step if m == last + 1 and m % _CHAIN else phase(m)
        last = m
        phases.append(value)
    return phases


def _characteristic(poly: Poly, rule: Rule) -> list[acb]:
    """f(z)·f(1/z) at each node of the circle, over its value at θ = 0."""
    t = rule.t
    if poly.weights is None:
        length, step = poly.terms, poly.exponents[1]
        sinhs = []
        for k in (length * step, step):
            grown = (k * t / 2).exp()
            sinhs.append([phase * grown - phase.conjugate() / grown for phase in _phases(k, rule)])
        peak = (length * step * t / 2).sinh() / (step * t / 2).sinh() if t != 0 else arb(length)
        ratios = (upper / (lower * peak) for upper, lower in zip(*sinhs))
        return [
            acb(1) if t == 0 and step * m % rule.size == 0 else r * r
            for m, r in zip(rule.nodes, ratios)
        ]
    tilts = [(t * exponent).exp() for exponent in poly.exponents]
    sides = (
        [w * e for w, e in zip(poly.weights, tilts)],
        [w / e for w, e in zip(poly.weights, tilts)],
    )
    shares = [[weight / total for weight in side] for side, total in zip(sides, map(sum, sides))]
    if _is_dense(poly):
        points, dense = _phases(2, rule), (dict(zip(poly.exponents, side)) for side in shares)
        ahead, behind = (
            list(map(acb_poly([side.get(e, 0) for e in range(poly.span + 1)]), points))
            for side in dense
        )
    else:
        ahead = behind = [acb(0)] * len(rule.nodes)
        for exponent, forward, backward in zip(poly.exponents, *shares):
            phases = _phases(2 * exponent, rule)
            ahead = [total + phase * forward for total, phase in zip(ahead, phases)]
            behind = [total + phase * backward for total, phase in zip(behind, phases)]
    return [a * b.conjugate() for a, b in zip(ahead, behind)]


def _power(value: acb, exponent: int) -> acb:
    """A ball that holds zero has no logarithm, which a high power would go through."""
    if value.rel_accuracy_bits() < exponent.bit_length() + 8:
        size = abs(value).upper() ** exponent
        return acb(arb(0, size), arb(0, size))
    return value**exponent


def apply(rule: Rule, polys: Sequence[Poly], key: int) -> arb:
    """A ball that holds r/total at ``key``."""
    with working_precision(rule.precision):
        total = arb(1)
        for start in range(0, len(rule.nodes), _BATCH):
            part = rule._replace(nodes=rule.nodes[start : start + _BATCH])
            values = _phases(-2 * key, part)
            for poly in polys:
                values = [
                    v * _power(factor, poly.repeats)
                    for v, factor in zip(values, _characteristic(poly, part))
                ]
            total += sum(
                value.real * (1 if 2 * m == rule.size else 2)
                for m, value in zip(part.nodes, values)
            )
        return (total / rule.size + arb(0, rule.error)) * (rule.log_scale - rule.t * key).exp()
