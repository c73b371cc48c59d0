"""Paths ω(L) along the edges of a range of frequencies, and through its inside.

A claim for a range holds only if it holds along every path that stays in the range. The paths here
are laid out over the whole line, and those that break a condition are then left out.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

import sympy
from sympy.core.relational import Relational

from qfmsym.claims.counting.notation import CONTINUOUS, COUNTS, counts_in
from qfmsym.claims.growing.counts import evaluator_at, highest_frequency
from qfmsym.claims.growing.depths import Ladder, period_in
from qfmsym.claims.growing.hypotheses import AsymptoticClaim, remainders_in
from qfmsym.core.precision import working_precision
from qfmsym.numeric.evaluation import Evaluator
from qfmsym.numeric.values import Imprecise, Undefined, midpoint_floor, real_ball
from qfmsym.proof.instances import Point, values_at
from qfmsym.symbolic.indexed import fits
from qfmsym.symbolic.normal_form import OutOfReach

_PLACE = sympy.Dummy("t", real=True)  # how far out a frequency is in its direction
_SCALES = [sympy.Rational(power) for power in ("1/4", "1/2", "2/3", "3/4", "7/8")]
_FIXED_DISTANCES = (7, 100)
_MAX_SHIFTS = 6
_MAX_BRANCHES = 64


class FrequencyPath(NamedTuple):
    """A ``formula`` for ω, and on a ladder the ``points`` near it that meet the conditions.

    ``on`` gives such points at other depths, or none if a depth has none.
    """

    formula: tuple[sympy.Expr, ...]
    points: tuple[Point, ...]
    on: Callable[[Ladder], tuple[Point, ...]]


def bits_for(point: Point) -> int:
    """Return the precision that the sheer size of a point's numbers uses up."""
    lengths = [
        abs(number.p).bit_length() for number in sympy.Tuple(*point.values()).atoms(sympy.Rational)
    ]
    return 3 * max(lengths) + 64


def is_allowed(claim: AsymptoticClaim, point: Point) -> bool:
    """Tell whether a point meets the claim's conditions, and the assumptions of its symbols."""
    if not all(fits(value, symbol) for symbol, value in point.items()):
        return False
    with working_precision(bits_for(point) + 200):
        try:
            return bool(evaluator_at(claim, claim.domain, point, 64)(claim.domain))
        except (Undefined, Imprecise):
            return False


def _branches(gap: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield each smooth function that ``gap`` may equal, to within rounding."""
    kinks = gap.atoms(sympy.Abs, sympy.Min, sympy.Max, sympy.floor, sympy.ceiling)
    moving = [kink for kink in kinks if kink.has(_PLACE)]
    if not moving:
        yield gap
        return
    kink = min(moving, key=sympy.default_sort_key)
    values = list(kink.args)
    if isinstance(kink, sympy.Abs):
        values.append(-kink.args[0])
    for value in values:
        yield from _branches(gap.xreplace({kink: value}))


@lru_cache(maxsize=256)
def _roots(gap: sympy.Expr) -> list[sympy.Expr]:
    """Return the places where ``gap`` may change its sign: its zeros and its poles."""
    branches = list(itertools.islice(_branches(gap), _MAX_BRANCHES + 1))
    if len(branches) > _MAX_BRANCHES:
        raise OutOfReach("a condition on the frequency has too many cases")
    roots = []
    for branch in branches:
        for part in branch.as_numer_denom():
            if part.has(_PLACE):
                roots += _zeros(part)
    return roots


def _zeros(function: sympy.Expr) -> list[sympy.Expr]:
    slope = function.diff(_PLACE)
    if slope != 0 and not slope.has(_PLACE):
        return [-function.xreplace({_PLACE: sympy.S.Zero}) / slope]
    periodic = function.atoms(sympy.sin, sympy.cos, sympy.tan)
    zeros = []
    if not any(part.has(_PLACE) for part in periodic):
        # SymPy would take L^(149/200) for a polynomial of a high degree.
        powers = (power for power in function.atoms(sympy.Pow) if not power.has(_PLACE))
        names = {power: sympy.Dummy() for power in sorted(powers, key=sympy.default_sort_key)}
        try:
            zeros = sympy.solve(function.xreplace(names), _PLACE, check=False, simplify=False)
        except NotImplementedError:
            zeros = []
    if not zeros:
        raise OutOfReach("a condition cannot be solved for the frequency")
    return [zero.xreplace({name: power for power, name in names.items()}) for zero in zeros]


class _FrequencyLine:
    """These frequencies lie in one ``direction``. Their places are counted in steps of a unit."""

    def __init__(
        self, claim: AsymptoticClaim, direction: tuple[int, ...], ladders: list[Ladder]
    ) -> None:
        self._claim = claim
        self._direction = direction
        self._ladders = ladders
        self._along = {symbol: _PLACE * sign for symbol, sign in zip(claim.omega, direction)}
        self._highest = sympy.symbols(
            f"max_frequency_1:{claim.encoding.features + 1}", positive=True
        )
        if claim.encoding.features == 1:
            self._highest = (sympy.Symbol("max_frequency", positive=True),)
        self._unit, lattice_period = _unit(claim)
        everything = sympy.Tuple(claim.domain, claim.sides).xreplace(self._along)
        self._period = math.lcm(2, lattice_period, period_in(everything, _PLACE, self._unit))
        self._steps = cache(self._steps_to)
        self._allowed = cache(self._is_allowed)
        self._values = cache(self._values_at)

    def _values_at(self, size: sympy.Integer) -> Point:
        highest = highest_frequency(self._claim.encoding, self._claim.depth, size)
        return {self._claim.depth: size, **dict(zip(self._highest, highest))}

    def _steps_to(self, place: sympy.Expr, size: sympy.Integer) -> int | None:
        """Return the number of units that is nearest to a place, if that is a real number."""
        values = self._values(size)
        with working_precision(4 * bits_for(values)):
            try:
                steps = real_ball(Evaluator(values_at(values))(place / self._unit))
                if not steps.rad() < 0.25:
                    return None
                return midpoint_floor(steps + 0.5)
            except (Undefined, Imprecise):
                return None

    def _edges(self) -> list[sympy.Expr]:
        """Return the places where a condition or a case changes, and the ends of the spectrum."""
        claim = self._claim
        gaps = [_PLACE]
        for relation in sympy.Tuple(claim.domain, claim.sides).atoms(Relational):
            if not remainders_in(relation) and not relation.has(COUNTS):
                gaps.append(relation.lhs - relation.rhs)
        for kink in claim.sides.atoms(sympy.KroneckerDelta, sympy.Min, sympy.Max):
            if not kink.has(COUNTS):
                gaps.append(kink.args[0] - kink.args[1])
        for count in counts_in(claim.sides):
            for part, highest in zip(count.args[1:], self._highest):
                gaps += [part - multiple * highest for multiple in (0, 1, -1, 2, -2)]
        edges = {root for gap in gaps for root in _roots(gap.xreplace(self._along))}
        edges = {edge for edge in edges if edge.free_symbols <= {claim.depth, *self._highest}}
        if not claim.has_growing_range:
            edges = {edge for edge in edges if edge.is_number}
        deepest = self._ladders[0][-1]
        by_place: dict[int, sympy.Expr] = {}
        for edge in sorted(edges, key=sympy.default_sort_key):
            if (steps := self._steps(edge, deepest)) is not None:
                by_place.setdefault(steps, edge)
        return [by_place[steps] for steps in sorted(by_place)]

    def _distance(self, place: sympy.Expr) -> int:
        return abs(self._steps(place, self._ladders[0][-1]) or 0)

    def _inside(self, edges: list[sympy.Expr]) -> Iterator[sympy.Expr]:
        """Yield places between the edges, and at each scale of distance from one of them."""
        distances = [steps * self._unit for steps in _FIXED_DISTANCES]
        if self._claim.has_growing_range:
            distances += [self._claim.depth**power for power in _SCALES]
        for low, high in itertools.pairwise(edges):
            yield (low + high) / 2
            yield (6 * low + high) / 7
            yield (low + 6 * high) / 7
            for distance in distances:
                if 8 * self._distance(distance) < self._distance(high - low):
                    yield low + distance
                    yield high - distance
        for distance in distances:
            yield from (edge + distance for edge in edges[-1:])
            yield from (edge - distance for edge in edges[:1])

    def _point(self, steps: int, size: sympy.Integer) -> Point:
        parts = (sign * steps * self._unit for sign in self._direction)
        return {self._claim.depth: size, **dict(zip(self._claim.omega, parts))}

    def _is_allowed(self, steps: int, size: sympy.Integer) -> bool:
        return is_allowed(self._claim, self._point(steps, size))

    def _points(self, place: sympy.Expr, shift: int, ladder: Ladder) -> tuple[Point, ...]:
        """Return the allowed points nearest to a place, if possible all in one residue class."""
        points: list[Point] = []
        residue = None
        for size in ladder:
            centre = self._steps(place, size)
            if centre is None:
                return ()
            centre += shift
            nearby = range(centre - self._period, centre + self._period + 1)
            ranked = sorted(
                nearby, key=lambda steps: (steps % self._period != residue, abs(steps - centre))
            )
            found = next((steps for steps in ranked if self._allowed(steps, size)), None)
            if found is None:
                return ()
            residue = found % self._period
            points.append(self._point(found, size))
        return tuple(points)

    def paths(self, further: list[sympy.Expr]) -> Iterator[FrequencyPath]:
        """Yield the paths on the edges, beside them, at the ``further`` places, and inside."""
        edges = self._edges()
        shifts = range(1, min(self._period, _MAX_SHIFTS) + 1)
        descending = edges[::-1]  # so that a positive edge comes before its mirror image
        places = [(edge, 0) for edge in sorted(descending, key=self._distance)]
        places += itertools.product(edges, [*shifts, *(-shift for shift in shifts)])
        for number, place in enumerate([*further, *self._inside(edges)]):
            places.append((place, number % self._period))
        domain = self._claim.domain
        attempts = len(self._ladders) if domain.has(sympy.Eq, sympy.Ne) else 1
        for number, (place, shift) in enumerate(places):
            on = partial(self._points, place, shift)
            # Paths take turns with the depth's residue classes, but an edge is on a round one.
            first = 0 if number < len(edges) else number % len(self._ladders)
            in_turn = self._ladders[first:] + self._ladders[:first]
            for ladder in in_turn[:attempts]:
                if points := on(ladder):
                    yield FrequencyPath(tuple(sign * place for sign in self._direction), points, on)
                    break


def _unit(claim: AsymptoticClaim) -> tuple[sympy.Expr, int]:
    """Return the step between the frequencies to try, and how many make a step of the lattice."""
    encoding = claim.encoding
    if encoding.rank > encoding.features:
        raise OutOfReach("the frequencies are incommensurate, so that a range has no nearest ones")
    steps = [abs(step) for step in sympy.flatten(encoding.basis) if step != 0] or [1]
    steps = list(map(sympy.S, steps))
    if len(steps) == 1 and steps[0].is_number and not steps[0].is_Rational:
        return steps[0], 1
    if not all(step.is_Rational for step in steps):
        raise OutOfReach("the frequencies are on no fixed lattice")
    unit = sympy.Rational(1, math.lcm(*(step.q for step in steps)))
    if any(symbol.assumptions0.get(CONTINUOUS) for symbol in claim.omega):
        unit /= 2
    return unit, math.lcm(*(int(step / unit) for step in steps))


def _directions(parts: int) -> Iterator[tuple[int, ...]]:
    """Yield the axes and the diagonals, each with one of its two signs."""
    for direction in itertools.product((1, 0, -1), repeat=parts):
        if direction > (0,) * parts:
            yield direction


def _depths_only(claim: AsymptoticClaim, ladder: Ladder) -> tuple[Point, ...]:
    points = tuple({claim.depth: size} for size in ladder)
    return points if all(is_allowed(claim, point) for point in points) else ()


def paths(
    claim: AsymptoticClaim, further: list[sympy.Expr], ladders: list[Ladder]
) -> Iterator[FrequencyPath]:
    """Yield distinct paths through the range of ω, among them those near the ``further`` places.

    The claim has no other symbols than ω and the depth. If no bound on ω has the depth in it, ω
    stays fixed on all but the further paths.
    """
    if not claim.omega:
        on = partial(_depths_only, claim)
        yield from (FrequencyPath((), points, on) for points in map(on, ladders) if points)
        return
    seen = set()
    for direction in _directions(len(claim.omega)):
        for path in _FrequencyLine(claim, direction, ladders).paths(further):
            numbers = tuple(tuple(point.values()) for point in path.points)
            if numbers not in seen:
                seen.add(numbers)
                yield path
