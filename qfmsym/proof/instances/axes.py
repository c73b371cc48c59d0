"""The real numbers that make up a point, each of which a search can move by itself."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

import sympy
from flint import acb

from qfmsym.numeric.values import Value
from qfmsym.proof.instances.point import Drawn, Indices, Point
from qfmsym.symbolic.indexed import fits, is_complex


def _parts(number: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the real and the imaginary part of a number that is written as their sum."""
    real, rest = number.as_independent(sympy.I, as_Add=True)
    return real, rest.xreplace({sympy.I: sympy.S.One})


@dataclass(frozen=True)
class PointAxis:
    """A symbol, or with ``indices`` an entry of a family. For a complex one it is either part."""

    symbol: sympy.Symbol
    indices: Indices | None = None
    is_imaginary: bool = False
    counts: bool = False

    @property
    def is_whole(self) -> bool:
        return bool(self.counts or self.symbol.is_integer)

    def _number(self, point: Point) -> sympy.Expr:
        if self.indices is None:
            return point[self.symbol]
        return point[self.symbol].entry(self.indices)

    def position(self, point: Point) -> sympy.Expr:
        number = self._number(point)
        if not is_complex(self.symbol):
            return number
        real, imaginary = _parts(number)
        return imaginary if self.is_imaginary else real

    def moved(self, point: Point, position: sympy.Expr) -> Point | None:
        """Return the point at another position, unless the symbol's assumptions forbid it."""
        if self.counts and not (position.is_Integer and position >= 0):
            return None
        number = position
        if is_complex(self.symbol):
            real, imaginary = _parts(self._number(point))
            number = (
                real + sympy.I * position if self.is_imaginary else position + sympy.I * imaginary
            )
        if not fits(number, self.symbol):
            return None
        if self.indices is None:
            return point | {self.symbol: number}
        return point | {self.symbol: point[self.symbol].with_entries({self.indices: number})}

    def placed(self, values: dict[sympy.Basic, Any], position: Value) -> dict[sympy.Basic, Any]:
        """Return an evaluator's values at another position, whatever the assumptions are."""
        old = values[self.symbol]

        def changed(number: Value) -> Value:
            if not is_complex(self.symbol):
                return position
            if self.is_imaginary:
                return acb(acb(number).real, acb(position).real)
            return acb(acb(position).real, acb(number).imag)

        def entry(*indices: Value) -> Value:
            number = old(*indices)
            return changed(number) if indices == self.indices else number

        return values | {self.symbol: changed(old) if self.indices is None else entry}


def moved_along(
    point: Point, axes: Sequence[PointAxis], positions: Sequence[sympy.Expr]
) -> Point | None:
    """Return the point at a new position on each axis, unless an assumption forbids one."""
    for axis, position in zip(axes, positions):
        moved = axis.moved(point, position)
        if moved is None:
            return None
        point = moved
    return point


def axes_of(point: Point, counting: Set[sympy.Symbol]) -> list[PointAxis]:
    """Return the axes of a point's symbols, and then those of the entries that it has used."""
    names: list[tuple[sympy.Symbol, Indices | None]] = []
    for symbol, value in point.items():
        if isinstance(value, sympy.Expr):
            names.append((symbol, None))
    for label, entries in point.items():
        if isinstance(entries, Drawn):
            names += [(label, indices) for indices in entries.used]
    axes = []
    for symbol, indices in names:
        axes.append(PointAxis(symbol, indices, counts=symbol in counting))
        if is_complex(symbol) and symbol not in counting:
            axes.append(PointAxis(symbol, indices, is_imaginary=True))
    return axes
