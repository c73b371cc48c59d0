"""The factor g of a formula whose eigenvalues are symbols, so that their lattice is not known."""

from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.numbers import Reader
from qfmsym.errors import QfmsymError
from qfmsym.exact.coordinates import where


class AssumedGcd(sympy.Function):
    """The factor g, the gcd of the eigenvalue differences, in a formula for r_ω. Its arguments are ω and those.

    While the differences are symbols it states the paper's assumption that g is 1, and ``.doit()`` applies it.
    Given their values it becomes the true factor: g where ω is a multiple of g, and 0 elsewhere.

    >>> a, b, omega = sympy.symbols("a b omega")
    >>> factor = AssumedGcd(omega, a, b)
    >>> factor
    [assuming gcd(a, b) = 1]
    >>> factor.doit(), factor.subs({a: 4, b: 6, omega: 10}), factor.subs({a: 4, b: 6, omega: 3})
    (1, 2, 0)
    """

    is_nonnegative = True

    @classmethod
    def eval(cls, omega: sympy.Expr, *differences: sympy.Expr) -> sympy.Expr | None:
        if not all(difference.is_number for difference in differences):
            return None
        basis = Encoding([0, *differences]).basis
        if len(basis) != 1:
            raise QfmsymError(
                f"This formula assumes that the eigenvalue differences are multiples of one step; got {differences}. "
                "Substitute them in the encoding, and ask for the formula again."
            )
        step = abs(sympy.S(basis[0]))
        return where(sympy.Eq(sympy.Mod(Reader().number(omega, "frequency") / step, 1), 0), step)

    def doit(self, **hints: Any) -> sympy.Expr:
        return sympy.S.One

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"[assuming gcd({', '.join(map(printer._print, self.args[1:]))}) = 1]"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        differences = ", ".join(map(printer._print, self.args[1:]))
        return rf"\left[\text{{assuming }} \gcd\left({differences}\right) = 1\right]" + (f"^{{{exp}}}" if exp else "")
