"""The encodings and frequencies at which a claim about r_ω is tried."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product

import sympy

from qfmsym.claims.counting.counts import SizedEncoding, Supplier, largest_values
from qfmsym.claims.counting.notation import (
    CONTINUOUS,
    OF_THE_ENCODING,
    counts_in,
)
from qfmsym.encoding.encoding import Encoding
from qfmsym.numeric.values import Undefined
from qfmsym.proof.instances import Point, holding, points, thresholds
from qfmsym.proof.instances.comparison import Relation
from qfmsym.proof.instances.meter import TooCostly
from qfmsym.proof.instances.search import searched
from qfmsym.proof.instances.space import Space
from qfmsym.proof.model.domains import without
from qfmsym.proof.model.verdict import Verdict
from qfmsym.symbolic.indexed import fits

FrequencyParts = tuple[sympy.Expr, ...]

_MAX_INTEGRATED = 130  # frequencies, each a term to integrate
_SMALL = [0, *(sign * k for k in range(1, 13) for sign in (1, -1))]
_DEPTHS = (1000, 10**18, 10**6)


def _step_and_top(instance: SizedEncoding) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the step of a lattice of rank 1 or 0, and the highest frequency."""
    encoding = instance.encoding
    if not encoding.rank:
        return sympy.S.One, sympy.S.Zero
    top = encoding.product.lattice.frequency(instance.packing.reach)
    return abs(sympy.S(encoding.basis[0])), abs(sympy.S(top))


def _in_a_lattice(
    instance: SizedEncoding, everywhere: bool, generator: random.Random
) -> list[FrequencyParts]:
    """Return frequencies to try in a lattice of higher rank: some inside, and their neighbours."""
    encoding = instance.encoding
    size = len(instance.spectrum)
    seeded = generator.sample(range(size), min(size, 2000 if everywhere else 30))
    inside = [sympy.Matrix([instance.spectrum[i]]).vec() for i in (size // 2, size - 1, 0, *seeded)]
    basis = [sympy.Matrix([vector]).vec() for vector in encoding.basis]
    moved = (point + sign * step for point, step, sign in product(inside[:12], basis, (1, -1)))
    whole = (sympy.ones(encoding.features, 1) * k for k in _SMALL)
    return list(map(tuple, chain(inside[:3], *zip(moved, whole), inside[3:])))


def _on_a_line(
    instance: SizedEncoding, everywhere: bool, generator: random.Random
) -> list[FrequencyParts]:
    """Return frequencies to try on a line: near 0, near the edges, and seeded ones."""
    step, top = _step_and_top(instance)
    # Whole frequencies off the lattice count too, and those between multiples of a fraction.
    unit = sympy.Rational(1, step.q) if step.is_Rational else step
    edges = [top + k * gap for k in (0, 1, -1, 2, -2) for gap in (step, unit)] + [2 * top + unit]
    found = [0, unit, -unit, *(sign * edge for edge in edges for sign in (1, -1))]
    found += [k * gap for k in _SMALL for gap in (unit, step, 1)]
    steps = int(top / step)
    found += [generator.randint(-steps, steps) * step for _ in range(40 if everywhere else 4)]
    if everywhere and instance.is_listed:
        size = len(instance.spectrum)
        listed = [
            instance.spectrum[i] for i in sorted(generator.sample(range(size), min(size, 2000)))
        ]
        found += [*listed, *(omega + unit for omega in listed[:500])]
    return [(sympy.S(omega),) for omega in found]


def frequencies(instance: SizedEncoding, everywhere: bool, seed: int) -> list[FrequencyParts]:
    """Return the most telling first: 0 and ±1, the edges and beyond, then small and seeded ones."""
    is_line = instance.encoding.rank <= 1 and instance.encoding.features == 1
    choose = _on_a_line if is_line else _in_a_lattice
    return list(dict.fromkeys(choose(instance, everywhere, random.Random(seed))))


def in_turn(found: list[Point], start: int) -> list[Point]:
    """Return the points from ``start`` on and round again, so that a few at a time cover all."""
    start %= max(1, len(found))
    return found[start:] + found[:start]


class _EncodingPoints:
    """These are the points of a claim about an encoding. ``omega`` has any frequency symbols."""

    def __init__(
        self,
        encoding: Encoding,
        sides: sympy.Tuple,
        omega: Sequence[sympy.Symbol],
        domain: sympy.Basic,
    ) -> None:
        self._supplier = Supplier(encoding)
        self._omega = omega
        counts = sympy.Tuple(*counts_in(sympy.Tuple(sides, domain)))
        # A real frequency or eigenvalue is matched through floats, so it must stay a plain number.
        matched = counts.free_symbols | encoding.free_symbols
        frozen = {symbol for symbol in matched if not symbol.is_integer}
        sizes = sorted(encoding.free_symbols, key=sympy.default_sort_key)
        self.space = Space(
            sympy.Tuple(*sides, *sizes), domain, self._supplier, OF_THE_ENCODING, frozen
        )

    def _outer(self, most: int) -> list[Point]:
        """Return small values of the symbols other than the frequency."""
        others = {*self._omega, *OF_THE_ENCODING}
        return list(
            holding(points(self.space.whole, most, others), without(self.space.domain, *others))
        )

    def _instance(self, point: Point) -> SizedEncoding | None:
        try:
            return self._supplier.instance(point)
        except (Undefined, TooCostly):
            return None

    def _special(self) -> list[FrequencyParts]:
        if len(self._omega) != 1:
            return []
        found = [
            value for value in thresholds(self.space.whole, self._omega[0]) if value.is_Integer
        ]
        if self._omega[0].assumptions0.get(CONTINUOUS):
            found += [sympy.Rational(k, 6) for k in (3, -2, 7)]
        return [(value,) for value in found]

    def _at(self, point: Point, found: list[FrequencyParts]) -> list[Point]:
        fitting = [parts for parts in found if all(map(fits, parts, self._omega))]
        return [point | dict(zip(self._omega, parts)) for parts in fitting]

    def small(self, most: int) -> Iterator[Point]:
        """Yield about ``most`` admissible points whose counts are cheap."""
        outer = self._outer(max(most // 20, min(most // 2, 40)) if self._omega else most)
        share = max(2, most // max(1, len(outer)))
        special = self._special()
        has_symbols = bool(self._supplier.encoding.free_symbols)
        seed = 0
        for point in outer:
            instance = self._instance(point)
            if instance is None or (has_symbols and not instance.is_cheap):
                continue
            seed += 1
            is_long = instance.size > _MAX_INTEGRATED and self.space.sides.has(sympy.Integral)
            if is_long and seed > 1:
                continue
            found = [point]
            if self._omega:
                found = self._at(point, frequencies(instance, len(outer) < 5, seed - 1) + special)
            if len(found) > share:
                found = in_turn(found, (seed - 1) * share)
            yield from islice(filter(self.space.holds, found), share)

    def deep(self) -> Iterator[Point]:
        """Yield points with many layers, at frequencies across the bell and out to the edge."""
        encoding = self._supplier.encoding
        if len(self._omega) != 1 or encoding.rank != 1 or self.space.sides.has(sympy.Integral):
            return
        largest = largest_values(encoding)
        others = {*self._omega, *OF_THE_ENCODING}
        starts = list(points(self.space.whole, 40, others))
        plain = [point for point in starts if all(value not in (0, 1) for value in point.values())]
        for depth, point in product(_DEPTHS, (plain or starts)[:1]):
            deepened = {
                symbol: sympy.Integer(depth)
                for symbol, most in largest.items()
                if most >= max(_DEPTHS)
            }
            instance = self._instance(point | deepened) if deepened else None
            if instance is None:
                continue
            step, top = _step_and_top(instance)
            steps = int(top / step)
            width = math.isqrt(steps)
            multiples = (
                0,
                width,
                -5 * width,
                width * math.isqrt(width),
                steps // 30,
                steps // 2,
                steps - 1,
                -steps,
            )
            yield from self._at(point | deepened, [(k * step,) for k in multiples])


def tested_for(
    claim: Relation,
    sides: sympy.Tuple,
    encoding: Encoding,
    omega: Sequence[sympy.Symbol],
    domain: sympy.Basic,
    most: int,
    is_thorough: bool = True,
) -> Verdict:
    """Return the verdict of a search for a counterexample to a claim about an encoding."""
    instances = _EncodingPoints(encoding, sides, omega, domain)
    return searched(
        claim, instances.space, most if is_thorough else 1, instances.small(most), instances.deep()
    )
