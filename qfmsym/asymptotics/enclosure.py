"""A ball that provably contains r_ω/total."""

import math
from collections.abc import Sequence
from typing import Any

from flint import arb

from qfmsym.asymptotics import trapezoid
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import MAX_BYTES, QfmsymError, TooLarge, shown
from qfmsym.core.precision import working_precision
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.exact.coefficient import listed_vector
from qfmsym.exact.expansion import engine, support
from qfmsym.exact.expansion.poly import Poly, top
from qfmsym.exact.frequencies import lookup
from qfmsym.exact.frequencies.packing import packed

MAX_DIGITS = 10_000
MAX_SECONDS = 120


class _Ball(arb):
    """A ``flint.arb`` that can be pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        middle = tuple(map(int, self.mid().man_exp()))
        radius = tuple(map(int, self.rad().man_exp()))
        return _Ball, (middle, radius)


def enclose(encoding: Encoding, omega: Any, digits: int = 30) -> arb:
    """A ``flint.arb`` that provably contains r_ω/total, with a radius below 10^−digits of its value.

    Its cost barely grows with the number of layers. A frequency outside the spectrum gives exactly 0.

    >>> from qfmsym import Encoding
    >>> print(enclose(Encoding([0, 1, 4, 6], 1000), 17).str(25, radius=False))
    0.003692972250115632723273887
    >>> print(enclose(Encoding([0, 1, 4, 6], 10**18), 10**18).str(10, radius=False))
    5.071879542e-19203599126691693
    """
    wanted = read_count(digits, "digits", 1)
    if wanted > MAX_DIGITS:
        raise QfmsymError(f"digits must be a number from 1 to {MAX_DIGITS}; got {shown(digits)}.")
    polys, key = keyed(encoding, omega)
    if key is None:
        return _Ball(0)
    return _Ball(enclosed(polys, key, math.ceil(wanted * math.log2(10)) + 2))


def keyed(encoding: Encoding, omega: Any) -> tuple[list[Poly], int | None]:
    """The encoding's polynomials and |ω|, both in lattice steps; ``None`` if ω is off the lattice."""
    queries = lookup.read_frequency(omega, require_encoding(encoding).features)
    packing, polys = packed(encoding)
    if lookup.is_variable(encoding, queries):
        raise QfmsymError(
            f"enclose needs a value for the frequency; got {shown(omega)}. Give it one."
        )
    vector = listed_vector(encoding, omega, MAX_BYTES)
    if vector is None or not packing.holds(vector):
        return polys, None
    step = math.gcd(*(poly.gcd for poly in polys)) or 1
    key, remainder = divmod(abs(packing.key(vector)), step)
    return [poly.moved(lambda e: e // step) for poly in polys], None if remainder else key


def _exact_seconds(polys: Sequence[Poly], key: int) -> float:
    cost = engine.coefficient_cost(polys, key, MAX_BYTES)
    return cost.seconds if cost.bytes <= MAX_BYTES else math.inf


def _suits_quadrature(polys: Sequence[Poly]) -> bool:
    return max(poly.span for poly in polys) <= trapezoid.MAX_SPAN


def reaches_centre(polys: Sequence[Poly]) -> bool:
    """Whether `enclose` has a route to a few digits of r₀."""
    return _suits_quadrature(polys) or _exact_seconds(polys, 0) <= MAX_SECONDS


def _exactly(polys: Sequence[Poly], key: int, bits: int) -> arb:
    count = engine.coefficient(polys, (), key, MAX_BYTES)
    with working_precision(bits + 20 + 2 * top(polys).bit_length()):
        return arb(count) / math.prod(arb(poly.dimension) ** (2 * poly.repeats) for poly in polys)


def enclosed(polys: Sequence[Poly], key: int, bits: int, max_seconds: float = MAX_SECONDS) -> arb:
    """The ball for polynomials whose exponents have no common divisor, by whichever route is predicted faster."""
    exact_seconds = _exact_seconds(polys, key)
    if key < top(polys) and _suits_quadrature(polys):
        working, budget = bits + 6, min(exact_seconds, max_seconds)
        while rule := trapezoid.plan(polys, key, working, budget):
            ball = trapezoid.apply(rule, polys, key)
            if (accuracy := ball.rel_accuracy_bits()) >= bits:
                return ball
            if (
                accuracy < 2
                and working == bits + 6
                and not support.is_sum_of_steps(polys, top(polys) - key)
            ):
                return arb(0)
            # Between the peaks of a profile with gaps the value is far below a Gaussian's, and needs more bits.
            budget -= (1 + len(rule.nodes)) * trapezoid.seconds_per_node(polys, working) + 1e-3
            working += bits - accuracy + 8 if accuracy > 2 else working
    if exact_seconds > max_seconds:
        raise TooLarge(
            f"This enclosure would take over {max_seconds} seconds, by quadrature and by exact counting alike. "
            f"Quadrature needs one independent frequency, a span of at most {trapezoid.MAX_SPAN} lattice steps, and a "
            "frequency that is not deep in a gap between peaks. "
            "Use laplace with strict=False for the Gaussian, or sample to draw from the true profile."
        )
    return _exactly(polys, key, bits)
