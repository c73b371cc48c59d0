"""Minimising the gap of an inequality, from the instances at which it is smallest."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy

from qfmsym.core.rationals import as_rational
from qfmsym.proof.instances.axes import PointAxis, moved_along
from qfmsym.proof.instances.comparison import Outcome
from qfmsym.proof.instances.meter import TooCostly
from qfmsym.proof.instances.numbers import closed_forms, nearby, rounded
from qfmsym.proof.instances.point import Point, approximate
from qfmsym.proof.instances.trial import Trial

Line = tuple[PointAxis, list[Point]]
"""Points that differ in their position on one axis."""

# The places in `Outcome.gaps`.
_ABSOLUTE = 0
_RELATIVE = 1
_ROUNDS = 6
_MAX_AXES = 8
_WORK = 70_000
_STEPS_PER_AXIS = 90
_STEP_WORK = 8  # for each axis
_WORST = 1e301
_RESOLUTION = 2**48


class _DescentStart(NamedTuple):
    """This says where a descent starts, which gap it lowers, and the step length on some axes."""

    point: Point
    kind: int
    units: dict[PointAxis, Fraction]


def _gap(outcome: Outcome | None, kind: int) -> float:
    if outcome is None or outcome.gaps is None:
        return _WORST
    return outcome.gaps[kind]


class _Descent:
    """This is one run of Nelder and Mead's method. A step of 1 moves a number by about its size."""

    def __init__(self, trial: Trial, start: _DescentStart) -> None:
        self._trial = trial
        self._kind = start.kind
        axes = trial.space.axes(start.point)
        if any(axis.indices is not None for axis in axes):  # an index or a length must stay
            axes = [axis for axis in axes if axis.indices is not None or not axis.is_whole]
        self._axes = axes[:_MAX_AXES]
        self._start = start.point
        self._origin = [approximate(axis.position(start.point)) for axis in self._axes]
        self._units = [
            self._unit(axis, start.units.get(axis, origin))
            for axis, origin in zip(self._axes, self._origin)
        ]
        self._best = start.point
        self._lowest = _gap(trial.test(start.point), start.kind)

    @staticmethod
    def _unit(axis: PointAxis, length: Fraction) -> Fraction:
        size = abs(rounded(length, 1)[0]) or Fraction(1)
        return max(size, Fraction(4)) if axis.is_whole else size

    def _gap_at(self, positions: Sequence[sympy.Expr]) -> float:
        point = moved_along(self._start, self._axes, positions)
        if point is not None:
            point = self._trial.space.projected(point)
        gap = _gap(self._trial.test(point), self._kind)
        if point is not None and gap < self._lowest:
            self._best = point
            self._lowest = gap
        return gap

    def _objective(self, steps: np.ndarray) -> float:
        self._trial.space.meter.charge(_STEP_WORK * len(steps))
        positions = []
        for axis, origin, unit, step in zip(self._axes, self._origin, self._units, steps):
            position = origin + unit * Fraction(round(step * _RESOLUTION), _RESOLUTION)
            positions.append(as_rational(round(position) if axis.is_whole else position))
        return self._gap_at(positions)

    def run(self, is_strict: bool) -> None:
        from scipy.optimize import minimize  # it is slow to load, and only inequalities need it

        size = len(self._axes)
        if size == 0:
            return
        simplex = np.vstack([np.zeros(size), 0.3 * np.eye(size)])
        options = {
            "initial_simplex": simplex,
            "maxfev": _STEPS_PER_AXIS * size,
            "adaptive": size > 2,
        }
        options |= {"xatol": 1e-13, "fatol": math.inf}
        with suppress(TooCostly):
            minimize(self._objective, np.zeros(size), method="Nelder-Mead", options=options)
        with self._trial.space.meter.unlimited():
            if is_strict and self._is_steep():
                self._examine_touch()

    def _rises(self, digits: int) -> list[list[float]]:
        """Return how far the gap's logarithm rises on both sides of the minimum, along each axis.

        The sides agree with the minimum to this many digits.
        """
        lowest = _gap(self._trial.test(self._best), _ABSOLUTE)
        found = []
        for axis in self._axes:
            position = approximate(axis.position(self._best))
            if axis.is_whole or position == 0:
                continue
            sides = [
                axis.moved(self._best, as_rational(position + sign * position / 10**digits))
                for sign in (1, -1)
            ]
            admissible = [
                self._trial.space.projected(side, axis) for side in sides if side is not None
            ]
            gaps = [_gap(self._trial.test(side), _ABSOLUTE) for side in admissible]
            if len(gaps) == 2 and max(gaps) < _WORST:
                found.append([gap - lowest for gap in gaps])
        return found

    def _is_steep(self) -> bool:
        return any(min(rises) > math.log(1e4) for rises in self._rises(2))

    def _is_flat(self) -> bool:
        """Say whether the gap has a floor at its minimum, which it lacks at a zero."""
        return all(0 <= min(rises) < 0.01 for rises in self._rises(10))

    def _is_jump(self) -> bool:
        """Say whether the gap jumps next to its minimum, and so need not reach its bound."""
        wide, narrow = (max(map(max, self._rises(digits)), default=0) for digits in (2, 6))
        return narrow > wide - math.log(10)

    def _simple_neighbours(self) -> Iterator[list[sympy.Expr]]:
        """Yield the shortest numbers within ever smaller distances of the minimum."""
        found = [axis.position(self._best) for axis in self._axes]
        options = [[*nearby(position), position] for position in found]
        for position, own in zip(found, options):
            short = [number for number in own if number.is_Rational and number.q <= 1000]
            own[:] = [*short, *closed_forms(position, 30), *own]
        for digits in (3, 5, 8, 11):
            positions = []
            for position, unit, own in zip(found, self._units, options):
                value = approximate(position)
                reach = max(abs(value), unit / 1000) / 10**digits
                positions.append(
                    next(each for each in own if abs(approximate(each) - value) <= reach)
                )
            yield positions

    def _try_roots(self, point: Point) -> None:
        """Try the points next to a minimum at which the sides cross, as they may for ≠."""
        space = self._trial.space
        for axis in self._axes:
            with space.meter.budget(_WORK / 10):
                for root in space.roots([space.sides[0] - space.sides[1]], point, axis):
                    self._trial.test(space.admitted(axis.moved(point, root), axis))

    def _examine_touch(self) -> None:
        """Look for the exact point where the sides touch. If none is found, they still may."""
        minimum = self._best
        lowest = self._lowest
        is_explained = self._is_flat() or self._is_jump()
        for positions in list(self._simple_neighbours()):
            gap = self._gap_at(positions)
            is_short = all(
                not each.is_Number or sympy.Rational(each).q <= 10**6 for each in positions
            )
            # The minimum is at this point, where the claim holds or does not apply.
            if is_short and (gap <= lowest or gap == _WORST):
                is_explained = True
        if not is_explained:
            self._try_roots(minimum)
            shown = moved_along(
                minimum, self._axes, [nearby(axis.position(minimum))[-1] for axis in self._axes]
            )
            self._trial.suspect("the sides seem to touch", shown or minimum)


def _dips(trial: Trial, line: Line) -> list[_DescentStart]:
    """Return the points of a line at which the gap is smaller than at both neighbours."""
    axis, points = line
    by_position = {approximate(axis.position(point)): point for point in points}
    positions = sorted(by_position)
    gaps = [_gap(trial.test(by_position[position]), _ABSOLUTE) for position in positions]
    found = []
    for i in range(1, len(positions) - 1):
        if gaps[i] < min(gaps[i - 1], gaps[i + 1]):
            spacing = (positions[i + 1] - positions[i - 1]) / 2
            found.append(_DescentStart(by_position[positions[i]], _ABSOLUTE, {axis: spacing}))
    return found


def descend(trial: Trial, small: list[Point], lines: list[Line], is_strict: bool) -> None:
    """Minimise the gap from the best small points, the dips along lines and the best of all."""
    meter = trial.space.meter

    def ranked(starts: Iterable[_DescentStart], kind: int) -> list[_DescentStart]:
        usable = [start for start in starts if _gap(trial.test(start.point), kind) < _WORST]
        return sorted(usable, key=lambda start: _gap(trial.test(start.point), kind))

    dips = [dip for line in lines for dip in _dips(trial, line)]
    relative = [_DescentStart(point, _RELATIVE, {}) for point in small]
    sources = [
        ranked(relative, _RELATIVE),
        ranked((_DescentStart(point, _ABSOLUTE, {}) for point in small), _ABSOLUTE),
        ranked(dips, _RELATIVE),
        trial.space.generator.sample(relative, len(relative)),
        ranked([_DescentStart(point, _RELATIVE, {}) for point, _ in trial.held], _RELATIVE)[:1],
        ranked(dips, _RELATIVE)[_ROUNDS:],
    ]
    with meter.budget(_WORK):
        for rank, source in itertools.product(range(_ROUNDS), sources):
            if rank < len(source) and not meter.is_spent:
                with meter.budget(_WORK / 3):
                    _Descent(trial, source[rank]).run(is_strict)
