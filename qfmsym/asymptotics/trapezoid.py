"""r_ω/total from Cauchy's integral on the circle through the saddle, with a proven error bound.

docs/asymptotics.md has the proof. All sizes here are in lattice steps.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import acb, arb, ctx, fmpq

from qfmsym.asymptotics import tilting
from qfmsym.asymptotics.nodes import significant_nodes
from qfmsym.exact.expansion.poly import Poly, top

MAX_SPAN = 100_000
_MAX_COUNT = 2**55


class Rule(NamedTuple):
    """A trapezoid rule with ``size`` nodes on the circle of radius e^t, of which only ``nodes`` are evaluated.

    With their mirror images and the node θ = 0 they give the tilted probability to within ``error``.
    """

    t: arb
    size: int
    nodes: list[int]
    error: arb
    precision: int


def _gates(polys: Sequence[Poly]) -> list[tilting.Gate]:
    return [
        tilting.Listed(p.repeats, p.exponents, p.weights)
        if p.weights
        else tilting.Spaced(p.repeats, p.terms, p.exponents[1])
        for p in polys
    ]


def _tail(gates: Sequence[tilting.Gate], t: arb, at_t: list[arb], bound: int, direction: int) -> arb:
    """Chernoff's bound on the tilted probability of ``bound`` and beyond. It holds for any shift of t that way."""
    if direction * bound > tilting.top(gates):
        return arb(0)
    shift, best = (direction * abs(bound - at_t[1]) / at_t[2]).mid(), arb(0)
    # The Gaussian's best shift is too long where the tail is heavier, so shorter ones are tried.
    for _ in range(200):
        exponent = (tilting.derivatives(gates, t + shift, 0)[0] - at_t[0] - shift * bound).upper()
        if best < 0 and not exponent < best:
            break
        best, shift = exponent if exponent < best else best, shift / 2
    return best.exp()


def seconds_per_node(polys: Sequence[Poly], bits: int) -> float:
    work = sum(4 + (poly.terms if poly.weights else 2) + poly.repeats.bit_length() / 4 for poly in polys)
    return work * 3e-6 * (1 + (bits / 700) ** 1.6)


def plan(polys: Sequence[Poly], key: int, bits: int, most: int) -> Rule | None:
    """A rule whose error is 2^−bits of a Gaussian peak's height, or ``None`` if it needs over ``most`` nodes."""
    gates, reach = _gates(polys), top(polys)
    # Powers magnify errors by their exponents, and the tilted moments cancel near the centre and the edge.
    precision = bits + 4 * reach.bit_length() + len(polys) + 40
    with ctx.workprec(precision):
        t = arb(float(tilting.saddle(gates, key, arb(0.01))))
        at_t = tilting.derivatives(gates, t, 2)
        deviation = math.sqrt(max(1, float(at_t[2])))
        decay = bits * math.log(2) + math.log(8 * deviation)
        allowed, count = arb(-decay).exp(), int(1.03 * deviation * math.sqrt(2 * decay)) + 2
        while not (aliased := sum(_tail(gates, t, at_t, key + side * count, side) for side in (1, -1))) < 2 * allowed:
            count += count // 4 + 1
        nodes = significant_nodes(polys, float(t), count, decay, most) if count < _MAX_COUNT else None
        return None if nodes is None else Rule(t, count, nodes, (aliased + allowed).upper(), precision)


def _characteristic(poly: Poly, t: arb, count: int) -> Callable[[int], acb]:
    """m ↦ f(z)·f(1/z) at z = exp(t + 2πi·m/count), over its value at m = 0."""

    def turned(multiple: int) -> tuple[arb, arb]:
        return arb.sin_cos_pi_fmpq(fmpq(multiple % (2 * count), count))

    if poly.weights is None:
        length, step = poly.terms, poly.exponents[1]
        stretches = [(k, (k * t / 2).sinh_cosh()) for k in (length * step, step)]
        peak = stretches[0][1][0] / stretches[1][1][0] if t != 0 else arb(length)

        def run(m: int) -> acb:
            if t == 0 and step * m % count == 0:
                return acb(1)
            upper, lower = (
                acb(sinh * cos, cosh * sin) for k, (sinh, cosh) in stretches for sin, cos in [turned(k * m)]
            )
            return (upper / (lower * peak)) ** 2

        return run
    tilts = [(t * exponent).exp() for exponent in poly.exponents]
    forward, backward = [w * e for w, e in zip(poly.weights, tilts)], [w / e for w, e in zip(poly.weights, tilts)]
    peak = sum(forward) * sum(backward)

    def listed(m: int) -> acb:
        phases = [acb(cos, sin) for sin, cos in (turned(2 * m * exponent) for exponent in poly.exponents)]
        ahead, behind = (sum(map(acb.__mul__, phases, weights)) for weights in (forward, backward))
        return ahead * behind.conjugate() / peak

    return listed


def _power(value: acb, exponent: int) -> acb:
    """A ball that holds zero has no logarithm, which a high power would go through."""
    if value.rel_accuracy_bits() < exponent.bit_length() + 8:
        size = abs(value).upper() ** exponent
        return acb(arb(0, size), arb(0, size))
    return value**exponent


def apply(rule: Rule, polys: Sequence[Poly], key: int) -> arb:
    """A ball that holds r/total at ``key``."""
    with ctx.workprec(rule.precision):
        factors = [(_characteristic(poly, rule.t, rule.size), poly.repeats) for poly in polys]
        total = arb(1)
        for m in rule.nodes:
            value = acb(fmpq(-2 * m * key % (2 * rule.size), rule.size)).exp_pi_i()
            for characteristic, repeats in factors:
                value *= _power(characteristic(m), repeats)
            total += value.real * (1 if 2 * m == rule.size else 2)
        untilt = (tilting.derivatives(_gates(polys), rule.t, 0)[0] - rule.t * key).exp()
        return (total / rule.size + arb(0, rule.error)) * untilt
