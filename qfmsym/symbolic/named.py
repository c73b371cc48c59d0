"""SymPy objects that keep a name or a short form, and still evaluate."""

from functools import lru_cache
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from qfmsym.core.errors import MAX_BYTES, magnitude
from qfmsym.symbolic.evaluable import Evaluable


class Unfolds(Evaluable):
    """Lets ``sympy.lambdify`` and ``evalf`` see through a named object."""

    def numerical_form(self) -> sympy.Expr:
        """The same value in standard functions."""
        raise NotImplementedError

    def value_in(self, evaluate: Any) -> Any:
        return evaluate(_unfolded(self))

    floats_in = value_in

    def _pythoncode(self, printer: StrPrinter) -> str:
        return f"({printer._print(self.numerical_form())})"

    _numpycode = _mpmathcode = _lambdacode = _pythoncode

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        return self.numerical_form()._evalf(prec) if self.is_number else None


@lru_cache(maxsize=1024)
def _unfolded(expr: Unfolds) -> sympy.Expr:
    return expr.numerical_form()


class HeldPower(Unfolds, sympy.Function):
    """``base**exponent`` for whole numbers, kept as a power because its value is long."""

    is_positive = is_integer = True
    precedence = PRECEDENCE["Pow"]

    def numerical_form(self) -> sympy.Expr:
        return sympy.Pow(*self.args, evaluate=False)

    def doit(self, **hints: Any) -> sympy.Expr:
        base, exponent = self.args
        return base**exponent if _power_bits(base, exponent) < MAX_BYTES / 100 else self

    def _sympystr(self, printer: StrPrinter) -> str:
        return str(printer._print(self.numerical_form()))

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        power = printer._print(self.numerical_form())
        return str(power) if exp is None else rf"\left({power}\right)^{{{exp}}}"


def _power_bits(base: sympy.Integer, exponent: sympy.Integer) -> float:
    return int(base - 1).bit_length() * magnitude(int(exponent))


def held_power(base: Any, exponent: Any) -> sympy.Expr:
    """``base**exponent``, left as a power when it is a whole number of more than about 40 digits."""
    base, exponent = sympy.sympify((base, exponent), strict=True)
    if (
        base.is_Integer
        and exponent.is_Integer
        and exponent > 1
        and _power_bits(base, exponent) > 132
    ):
        return HeldPower(base, exponent)
    return base**exponent


def lattice_margin(slack: float, size: Any) -> Any:
    """How many steps off a lattice a float of ``size`` steps may be, given its relative error ``slack``.

    Points of a computed grid share the error of its ends, so even one near 0 gets some room.
    """
    return slack * size + slack ** (2 / 3)


class Mod(sympy.Mod):
    """The remainder in a test for a lattice. A float within rounding of a multiple has the remainder 0."""

    @classmethod
    def eval(cls, p: sympy.Expr, q: sympy.Expr) -> sympy.Expr | None:
        if not (floats := p.atoms(sympy.Float) | q.atoms(sympy.Float)):
            return super().eval(p, q)
        if not (p.is_number and q.is_number):
            return None
        steps, slack = (p / q).evalf(30), 2.0 ** (3 - min(value._prec for value in floats))
        return (
            sympy.S.Zero
            if abs(steps - round(steps)) <= lattice_margin(slack, abs(steps))
            else q * (steps % 1)
        )


class FiniteSum(sympy.Sum):
    """A sum that is empty when its range runs backwards, and is added term by term once it has numbers.

    SymPy's own would be negative then, and would seek a closed form past 100 terms.
    """

    def doit(self, **hints: Any) -> sympy.Expr:
        *inner, (k, low, high) = self.limits
        if not (low.is_Integer and high.is_Integer):
            return self
        term = self.func(self.function, *inner) if inner else self.function
        terms = (term.xreplace({k: sympy.Integer(i)}) for i in range(low, high + 1))
        return sympy.Add(*(each.doit() if each.has(sympy.Sum) else each for each in terms))

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        return None if self.free_symbols or (value := self.doit()) == self else value._evalf(prec)


class Gcd(sympy.Function):
    """The greatest common divisor of rationals. SymPy's would take symbols for polynomials, and give 1."""

    is_nonnegative = True

    @classmethod
    def eval(cls, *numbers: sympy.Expr) -> sympy.Expr | None:
        return (
            abs(sympy.gcd_list(numbers)) if all(number.is_Rational for number in numbers) else None
        )

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        return rf"\gcd\left({', '.join(map(printer._print, self.args))}\right)" + (
            f"^{{{exp}}}" if exp else ""
        )
