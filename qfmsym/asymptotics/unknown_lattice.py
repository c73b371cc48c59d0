"""The factor g of a formula whose eigenvalues are symbols, so that their lattice is not known."""

from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import fmpq
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from qfmsym.encoding.encoding import Encoding
from qfmsym.errors import QfmsymError
from qfmsym.exact.coordinates import where
from qfmsym.proof.evaluation import Evaluator, Value, as_sympy, real_ball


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
        if omega.is_number:
            return step * int(Encoding([0, step, omega]).basis in ((step,), (-step,)))
        return where(sympy.Eq(sympy.Mod(omega, step), 0), step)

    @staticmethod
    def float_value(omega: Any, *differences: Any) -> Any:
        if any((value != np.floor(value)).any() for value in (omega, *differences)):
            return np.float64(np.nan)
        step = reduce(np.gcd, (value.astype(np.int64) for value in differences))
        return np.where(omega == np.rint(omega / step) * step, step, np.where(step, 0, np.nan))

    @classmethod
    def ball_value(cls, *values: Value) -> Value:
        # Floats arrive as exact binary fractions, and are read again as floats.
        numbers = [as_sympy(v) if isinstance(v, fmpq) and v.q < 2**20 else float(real_ball(v)) for v in values]
        return Evaluator({})(cls(*numbers))

    def doit(self, **hints: Any) -> sympy.Expr:
        return sympy.S.One

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"[assuming gcd({', '.join(map(printer._print, self.args[1:]))}) = 1]"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        differences = ", ".join(map(printer._print, self.args[1:]))
        return rf"\left[\text{{assuming }} \gcd\left({differences}\right) = 1\right]" + (f"^{{{exp}}}" if exp else "")
