"""Moving a point until equations hold, by Newton's method."""

from collections.abc import Sequence
from typing import Any

import sympy
from flint import acb, arb, arb_mat

from qfmsym.core.precision import working_precision
from qfmsym.numeric.values import Imprecise, Undefined, midpoint_floor, real_ball
from qfmsym.proof.instances.axes import PointAxis, moved_along
from qfmsym.proof.instances.meter import Meter
from qfmsym.proof.instances.numbers import as_root
from qfmsym.proof.instances.point import ROOT_BITS, Point, value_of, values_at
from qfmsym.proof.instances.watching import Tally, Watchful
from qfmsym.symbolic.normal_form import OutOfReach

_MAX_STEPS = 40
_MAX_SETBACKS = 3
_STEP_WORK = 15


def _residual(equation: sympy.Eq, at: Watchful) -> acb:
    """Return by how much an equation fails. A remainder aims at the nearest fitting value."""
    for remainder, target in (equation.args, equation.args[::-1]):
        if isinstance(remainder, sympy.Mod):
            excess = acb(at(remainder.args[0]) - at(target))
            modulus = acb(at(remainder.args[1]))
            return excess - modulus * midpoint_floor(excess / modulus + 0.5)
    return acb(at(equation.lhs) - at(equation.rhs))


class _System:
    """This treats equations as a function of the positions on some axes."""

    def __init__(
        self, equations: Sequence[sympy.Eq], point: Point, axes: Sequence[PointAxis], meter: Meter
    ) -> None:
        self._equations = equations
        self._values: dict[sympy.Basic, Any] = values_at(point)
        self._axes = axes
        self._meter = meter

    def residuals(self, positions: list[arb]) -> list[arb]:
        self._meter.charge(_STEP_WORK)
        values = self._values
        for axis, position in zip(self._axes, positions):
            values = axis.placed(values, acb(position))
        at = Watchful(values, Tally(self._meter))
        parts = []
        for equation in self._equations:
            residual = _residual(equation, at)
            if not residual.is_finite():
                raise Undefined
            parts += [residual.real.mid(), residual.imag.mid()]
        return parts

    def step(self, positions: list[arb], residuals: list[arb]) -> list[arb]:
        """Return the shortest move that cancels the residuals to first order."""
        slopes = []
        for i, position in enumerate(positions):
            nudge = (_scale(position) * arb(2) ** -(ROOT_BITS // 2)).mid()
            nudged = self.residuals([*positions[:i], (position + nudge).mid(), *positions[i + 1 :]])
            slopes.append([(after - before) / nudge for before, after in zip(residuals, nudged)])
        transposed = arb_mat(slopes).mid()
        gram = transposed.transpose() * transposed
        damping = gram.trace() * arb(2) ** -(ROOT_BITS // 2)  # some equations may repeat others
        for i in range(len(residuals)):
            gram[i, i] += damping
        weights = gram.solve(arb_mat(len(residuals), 1, residuals), algorithm="approx")
        return [entry.mid() for entry in (transposed * weights).entries()]

    def root(self, positions: list[arb]) -> list[arb] | None:
        previous = arb("inf")
        setbacks = 0
        for _ in range(_MAX_STEPS):
            residuals = self.residuals(positions)
            error = max(residual.abs_upper() for residual in residuals)
            if error == 0:
                return positions
            step = self.step(positions, residuals)
            positions = [(position - move).mid() for position, move in zip(positions, step)]
            if all(
                abs(move) < _scale(x) * arb(2) ** -ROOT_BITS for x, move in zip(positions, step)
            ):
                return positions
            if error >= previous:
                setbacks += 1
            previous = error
            if setbacks > _MAX_SETBACKS:
                break
        return None


def _scale(position: arb) -> arb:
    return abs(position) + arb(2) ** -100


def solved_along(
    equations: Sequence[sympy.Eq], point: Point, axes: Sequence[PointAxis], meter: Meter
) -> Point | None:
    """Return a point that differs only on ``axes`` and should satisfy the equations."""
    with working_precision(ROOT_BITS + 200):
        try:
            start = [real_ball(value_of(axis.position(point))).mid() for axis in axes]
            root = _System(equations, point, axes, meter).root(start)
            if root is None:
                return None
            positions = list(map(as_root, root))
        except (Undefined, Imprecise, OutOfReach, ZeroDivisionError):
            return None
    return moved_along(point, axes, positions)
