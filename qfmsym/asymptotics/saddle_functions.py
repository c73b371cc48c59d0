"""The saddle point and the tilted cumulants as SymPy functions, which evaluate and lambdify."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy
from flint import acb, arb, ctx, fmpq
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from qfmsym.asymptotics import float_tilting, tilting
from qfmsym.asymptotics.cumulants import uniform_series
from qfmsym.asymptotics.tilting import Gate, Listed, Spaced
from qfmsym.core.rationals import as_rational
from qfmsym.numeric.evaluation import accurate
from qfmsym.numeric.values import Imprecise, Undefined, Value, as_sympy, real_ball
from qfmsym.symbolic.evaluable import NumericFunction


def flattened(gates: Sequence[Gate]) -> list[Any]:
    """The gates as function arguments: for each its repeats, how many values it lists, and its numbers."""
    rows = (
        [g.repeats, 0, g.length, g.step]
        if isinstance(g, Spaced)
        else [g.repeats, len(g.values), *g.values, *g.weights]
        for g in gates
    )
    return [number for row in rows for number in row]


def _gates(arguments: Sequence[Any]) -> list[Gate]:
    gates: list[Gate] = []
    while arguments:
        repeats, size, *arguments = arguments
        size = int(size)
        gates.append(
            Listed(repeats, arguments[:size], arguments[size : 2 * size])
            if size
            else Spaced(repeats, *arguments[:2])
        )
        arguments = arguments[2 * size or 2 :]
    return gates


def _real(values: Sequence[Value]) -> list[Any]:
    return [value if isinstance(value, fmpq) else real_ball(value) for value in values]


class _OfGates(NumericFunction):
    """A real function whose last arguments describe an encoding, and are not printed."""

    is_real = True

    @classmethod
    def _should_evalf(cls, arg: sympy.Expr) -> int:
        return -1  # a float among the arguments is no reason to evaluate at once

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        if self.free_symbols:
            return None
        try:
            return as_sympy(accurate(self, {}, prec + 8), prec // 3 + 3).evalf(prec // 3 + 3)
        except Undefined:
            return sympy.nan


class SaddlePoint(_OfGates):
    """The t at which K′(t) = ω, for a frequency strictly inside the spectrum. Its first argument is ω."""

    @classmethod
    def eval(cls, omega: sympy.Expr, *gates: sympy.Expr) -> sympy.Expr | None:
        return sympy.S.Zero if omega.is_zero else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return (
            1 / TiltedCumulant(2, self, *self.args[1:])
            if argindex == 1
            else super().fdiff(argindex)
        )

    @staticmethod
    def float_value(omega: Any, *arguments: Any) -> Any:
        gates = float_tilting.listed(_gates(arguments))
        return np.float64(np.nan) if gates is None else float_tilting.saddle(gates, omega)

    @staticmethod
    def ball_value(*values: Value) -> Value:
        omega, *arguments = _real(values)
        gates, size = _gates(arguments), abs(omega)
        if omega == 0:
            return fmpq(0)
        if size >= tilting.top(gates):
            raise Undefined
        tolerance = arb(2) ** (-3 * ctx.prec // 4)
        t, at_t = tilting.saddle(gates, size, tolerance)
        # K′ increases, so the root is enclosed once K′ is seen on both sides of ω.
        radius = (4 * tolerance / at_t[2].sqrt()).mid()
        below, above = (
            tilting.derivatives(gates, (t + sign * radius).mid(), 1)[1] for sign in (-1, 1)
        )
        if not below < size < above:
            raise Imprecise
        return acb(arb(t, 2 * radius) * (1 if omega > 0 else -1))

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"SaddlePoint({printer._print(self.args[0])})"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        return f"t_{{{printer._print(self.args[0])}}}" + (f"^{{{exp}}}" if exp else "")


class TiltedCumulant(_OfGates):
    """The derivative K⁽ⁿ⁾(t) of K(t) = log(F(e^t)/total). Its first arguments are n and t.

    ``.doit()`` writes it out.
    """

    @classmethod
    def eval(cls, order: sympy.Expr, t: sympy.Expr, *gates: sympy.Expr) -> sympy.Expr | None:
        return sympy.S.Zero if t.is_zero and (order.is_odd or order.is_zero) else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return (
            self.func(self.args[0] + 1, *self.args[1:])
            if argindex == 2
            else super().fdiff(argindex)
        )

    def doit(self, **hints: Any) -> sympy.Expr:
        order, point, *arguments = self.args
        t, total = sympy.Dummy(), sympy.S.Zero
        for gate in _gates(arguments):
            if isinstance(gate, Listed):
                sides = (
                    sum(w * sympy.exp(sign * v * t) for v, w in zip(gate.values, gate.weights))
                    for sign in (1, -1)
                )
                total += gate.repeats * sympy.Add(
                    *(sympy.log(side / sum(gate.weights)) for side in sides)
                ).diff(t, order)
            elif point.is_zero:
                uniform = as_rational(uniform_series(order)[order]) * sympy.factorial(order)
                total += 2 * gate.repeats * uniform * (gate.length**order - 1) * gate.step**order
            else:
                ratio = sympy.sinh(gate.length * gate.step * t / 2) / (
                    gate.length * sympy.sinh(gate.step * t / 2)
                )
                total += 2 * gate.repeats * sympy.log(ratio).diff(t, order)
        return total.subs(t, point)

    @staticmethod
    def float_value(order: Any, t: Any, *arguments: Any) -> Any:
        gates = float_tilting.listed(_gates(arguments))
        if gates is None or order > 8:  # high cumulants cancel too much
            return np.float64(np.nan)
        return (
            float_tilting.derivatives(gates, t, [int(order)])[0]
            if order
            else float_tilting.logarithm(gates, t)
        )

    @staticmethod
    def ball_value(*values: Value) -> Value:
        order, t, *arguments = _real(values)
        return acb(tilting.derivatives(_gates(arguments), arb(t), int(order))[-1])

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"K{self.args[0] or ''}({printer._print(self.args[1])})"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        order, t = self.args[:2]
        name = "K" + ("'" * order if order < 4 else f"^{{({order})}}")
        return rf"{name}\left({printer._print(t)}\right)" + (f"^{{{exp}}}" if exp else "")
