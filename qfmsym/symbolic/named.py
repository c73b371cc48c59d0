"""SymPy objects that keep a name or a short form, and still evaluate."""

from functools import lru_cache
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from qfmsym.core.errors import MAX_BYTES, magnitude
from qfmsym.printing.latex_printer import raised
from qfmsym.symbolic.evaluable import Evaluable

_MAX_WRITTEN_BITS = 132  # about 40 digits


class Unfolds(Evaluable):
    """A named object that the evaluators, ``sympy.lambdify`` and ``evalf`` can see through."""

    def numerical_form(self) -> sympy.Expr:
        """Return the same value in standard functions."""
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
    """A power of whole numbers that is not multiplied out, because its value is long."""

    is_positive = is_integer = True
    precedence = PRECEDENCE["Pow"]

    def numerical_form(self) -> sympy.Expr:
        return sympy.Pow(*self.args, evaluate=False)

    def doit(self, **hints: Any) -> sympy.Expr:
        base, exponent = self.args
        if _power_bits(base, exponent) < MAX_BYTES / 100:
            return base**exponent
        return self

    def _sympystr(self, printer: StrPrinter) -> str:
        return str(printer._print(self.numerical_form()))

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        power = printer._print(self.numerical_form())
        return str(power) if exp is None else rf"\left({power}\right)^{{{exp}}}"


def _power_bits(base: sympy.Integer, exponent: sympy.Integer) -> float:
    return int(base - 1).bit_length() * magnitude(int(exponent))


def held_power(base: sympy.Expr | int, exponent: sympy.Expr | int) -> sympy.Expr:
    """Return ``base**exponent``, left as a power if it is a whole number of over 40 digits."""
    base = sympy.sympify(base, strict=True)
    exponent = sympy.sympify(exponent, strict=True)
    is_whole_power = base.is_Integer and exponent.is_Integer and exponent > 1
    if is_whole_power and _power_bits(base, exponent) > _MAX_WRITTEN_BITS:
        return HeldPower(base, exponent)
    return base**exponent


def lattice_margin(slack: float, size: Any) -> Any:
    """Return how many steps off a lattice a float of ``size`` steps may be.

    ``slack`` is its relative error. Points of a computed grid share the error of its ends, so even
    one near 0 gets some room.
    """
    return slack * size + slack ** (2 / 3)


class Mod(sympy.Mod):
    """The remainder in a test for a lattice. It is 0 for a float within rounding of a multiple."""

    @classmethod
    def eval(cls, p: sympy.Expr, q: sympy.Expr) -> sympy.Expr | None:
        floats = p.atoms(sympy.Float) | q.atoms(sympy.Float)
        if not floats:
            return super().eval(p, q)
        if not (p.is_number and q.is_number):
            return None
        steps = (p / q).evalf(30)
        fewest_bits = min(value._prec for value in floats)
        slack = 2.0 ** (3 - fewest_bits)
        if abs(steps - round(steps)) <= lattice_margin(slack, abs(steps)):
            return sympy.S.Zero
        return q * (steps % 1)


class FiniteSum(sympy.Sum):
    """A sum that is empty when its range runs backwards, and is added term by term.

    SymPy's own would be negative then, and would seek a closed form past 100 terms.
    """

    def doit(self, **hints: Any) -> sympy.Expr:
        *inner, (k, low, high) = self.limits
        if not (low.is_Integer and high.is_Integer):
            return self
        term = self.func(self.function, *inner) if inner else self.function
        terms = [term.xreplace({k: sympy.Integer(i)}) for i in range(low, high + 1)]
        return sympy.Add(*(each.doit() if each.has(sympy.Sum) else each for each in terms))

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        if self.free_symbols:
            return None
        value = self.doit()
        return None if value == self else value._evalf(prec)


class Gcd(sympy.Function):
    """The greatest common divisor of rationals. SymPy's takes symbols for coprime polynomials."""

    is_nonnegative = True

    @classmethod
    def eval(cls, *numbers: sympy.Expr) -> sympy.Expr | None:
        if all(number.is_Rational for number in numbers):
            return abs(sympy.gcd_list(numbers))
        return None

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        numbers = ", ".join(map(printer._print, self.args))
        return raised(rf"\gcd\left({numbers}\right)", exp)
