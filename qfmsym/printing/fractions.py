"""Fractions too long for Python's int-to-text limit."""

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from qfmsym.core.integers import digits, printable_bits
from qfmsym.core.rationals import height_bits
from qfmsym.printing.formulas import as_latex


class LongRational(sympy.Rational):
    """A fraction that prints whatever its length, and shows its leading digits in a notebook."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(sympy.Rational.from_coprime_ints(self.p, self.q))

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"{digits(self.p)}/{digits(self.q)}"

    def _latex(self, printer: LatexPrinter) -> str:
        return rf"\frac{{{digits(self.p)}}}{{{digits(self.q)}}}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {as_latex(self, 30)}$"


def printable_fraction(value: sympy.Expr) -> sympy.Expr:
    """Return ``value`` itself, or as a `LongRational` if it is a fraction that would not print."""
    if isinstance(value, sympy.Rational) and value.q > 1 and height_bits(value) > printable_bits():
        long = sympy.Expr.__new__(LongRational)
        long.p = value.p
        long.q = value.q
        return long
    return value
