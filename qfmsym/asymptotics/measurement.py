"""How far the approximations are from the exact r₀, depth by depth."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import sympy
from flint import acb, arb, fmpq

from qfmsym.asymptotics.enclosure import enclosed, keyed
from qfmsym.asymptotics.family import Family
from qfmsym.asymptotics.gaussian import laplace
from qfmsym.core.errors import TooLarge
from qfmsym.core.precision import working_precision
from qfmsym.numeric.evaluation import accurate

TOLERANCE = 0.01
DEEPEST = 2**40
_SECONDS = 0.5  # predicted, for one exact value
_CONFIRMED = 8
_MAX_GROWING_DEPTH = 24


class Threshold(NamedTuple):
    """The leading term is within the tolerance at every depth tried from ``depth`` to ``deepest``, if not None."""

    depth: int | None
    deepest: int


class Errors:
    """Relative errors of `laplace` for a family's example."""

    def __init__(self, family: Family) -> None:
        self._family, self._depth = family, sympy.Dummy(integer=True, positive=True)
        self._shallowest = family.at(1).product
        self._formulas: dict[tuple[int, int], sympy.Expr] = {}
        self._leading: dict[int, float | None] = {}

    def _frequency(self, steps: int) -> object:
        return self._shallowest.lattice.frequency(
            [steps * c for c in self._shallowest.generators[0]]
        )

    def _approximation(self, depth: int, steps: int, order: int, bits: int) -> arb:
        if self._family.growth != 1:
            formula = laplace(
                self._family.at(depth), self._frequency(steps), order, normalized=True, strict=False
            )
            return acb(accurate(formula, {}, bits)).real
        if (steps, order) not in self._formulas:
            self._formulas[steps, order] = laplace(
                self._family.at(self._depth), self._frequency(steps), order, True
            )
        return acb(accurate(self._formulas[steps, order], {self._depth: fmpq(depth)}, bits)).real

    def at(
        self, depth: int, orders: range, steps: int = 0, seconds: float = _SECONDS
    ) -> list[float] | None:
        """approximation/exact − 1 for each order, ``steps`` lattice steps from 0; ``None`` if that is too costly."""
        bits = 30 + (orders.stop + 1) * depth.bit_length() * (orders.stop > 1)
        try:
            polys, key = keyed(self._family.at(depth), self._frequency(steps))
            exact = enclosed(polys, key or 0, bits, seconds)
        except TooLarge:
            return None
        with working_precision(bits + 30):
            return [
                float(self._approximation(depth, steps, order, bits) / exact - 1)
                for order in orders
            ]

    def leading(self, depth: int) -> float | None:
        if depth not in self._leading:
            self._leading[depth] = found[0] if (found := self.at(depth, range(1))) else None
        return self._leading[depth]

    def _is_close(self, depth: int) -> bool:
        error = self.leading(depth)
        return error is not None and abs(error) <= TOLERANCE

    def threshold(self) -> Threshold:
        """Searched from the deep end, as the error may pass through the tolerance while secondary peaks live."""
        if self._family.growth != 1:
            deepest = next(
                (n for n in range(1, _MAX_GROWING_DEPTH) if self.leading(n + 1) is None),
                _MAX_GROWING_DEPTH,
            )
            last_far = max((n for n in range(1, deepest + 1) if not self._is_close(n)), default=0)
            return Threshold(last_far + 1 if last_far + 3 <= deepest else None, deepest)
        deepest = DEEPEST
        if self.leading(deepest) is None:
            deepest = 1
            while deepest < 2048 and self.leading(2 * deepest) is not None:
                deepest *= 2
        if not self._is_close(deepest):
            return Threshold(None, deepest)
        close = deepest
        while close > 1 and self._is_close(close // 2):
            close //= 2
        far = close // 2
        while close - far > 1:
            middle = (far + close) // 2
            far, close = (far, middle) if self._is_close(middle) else (middle, close)
        while late := [
            n for n in range(close, min(deepest, close + _CONFIRMED)) if not self._is_close(n)
        ]:
            close = late[-1] + 1
        return Threshold(close, deepest)

    def table(self, threshold: Threshold, order: int) -> Mapping[int, list[float]]:
        """The errors up to ``order`` at depths that span the threshold, and at the user's own."""
        if self._family.growth != 1:
            depths, order = (
                {*range(1, 4), *range(4, threshold.deepest + 1, 4), threshold.deepest},
                0,
            )
        else:
            last = min(threshold.deepest, max(1000, 10 * (threshold.depth or 0)))
            depths = {
                2,
                5,
                *(10**k for k in range(int(math.log10(last)) + 1)),
                threshold.depth or last,
            }
        own = self._family.own_depth
        rows = {depth: self.at(depth, range(order + 1)) for depth in sorted(depths | {own or 1})}
        return {depth: row for depth, row in rows.items() if row is not None}
