"""The factor g of a formula whose eigenvalues are symbols, so that their lattice is not known."""

from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import fmpq
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.formulas.coordinates import where
from qfmsym.numeric.evaluation import Evaluator
from qfmsym.numeric.values import Value, as_sympy, real_ball
from qfmsym.symbolic.evaluable import NumericFunction
from qfmsym.symbolic.named import Mod


class AssumedGcd(NumericFunction):
    """The factor g, the gcd of the eigenvalue differences, in a formula for r_ω.

    While the differences are symbols it states the paper's assumption that g is 1, and ``.doit()`` applies it.
    Given their values it becomes the true factor: g where ω is a multiple of g, and 0 elsewhere.

    Its arguments are ω, a count n, n differences of layers that grow in number, and those of layers that do not.

    >>> a, b, omega = sympy.symbols("a b omega")
    >>> factor = AssumedGcd(omega, 2, a, b)
    >>> factor
    [assuming gcd(a, b) = 1]
    >>> factor.doit(), factor.subs({a: 4, b: 6, omega: 10}), factor.subs({a: 4, b: 6, omega: 3})
    (1, 2, 0)
    """

    is_nonnegative = True

    @classmethod
    def eval(
        cls, omega: sympy.Expr, growing: sympy.Expr, *differences: sympy.Expr
    ) -> sympy.Expr | None:
        if not all(difference.is_number for difference in differences):
            return None
        numbers = list(map(_without_noise, differences))
        basis, whole = (Encoding([0, *numbers[:count]]).basis for count in (growing, None))
        if len(basis) != 1 or basis != whole:
            raise QfmsymError(
                "This formula assumes that all eigenvalue differences are multiples of one step, which the layers that "
                f"grow in number generate; got {differences}. Substitute them in the encoding, and ask again."
            )
        step = abs(sympy.S(basis[0]))
        return where(sympy.Eq(Mod(omega, step), 0), step)

    @staticmethod
    def float_value(omega: Any, growing: Any, *differences: Any) -> Any:
        if any((value != np.floor(value)).any() for value in (omega, *differences)):
            return np.float64(np.nan)
        step, whole = (
            reduce(np.gcd, (v.astype(np.int64) for v in differences[:n]), 0)
            for n in (int(growing), None)
        )
        return np.where(
            (step == whole) & (step > 0), step * (omega == np.rint(omega / step) * step), np.nan
        )

    @classmethod
    def ball_value(cls, *values: Value) -> Value:
        # Floats arrive as exact binary fractions, and are read again as floats.
        numbers = [
            as_sympy(v) if isinstance(v, fmpq) and v.q < 2**20 else float(real_ball(v))
            for v in values
        ]
        return Evaluator({})(cls(*numbers))

    def doit(self, **hints: Any) -> sympy.Expr:
        return sympy.S.One

    def _listed(self, printer: Any) -> str:
        return ", ".join(map(printer._print, self.args[2 : 2 + self.args[1]]))

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"[assuming gcd({self._listed(printer)}) = 1]"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        statement = rf"\left[\text{{assuming }} \gcd\left({self._listed(printer)}\right) = 1\right]"
        return statement + (f"^{{{exp}}}" if exp else "")


def _without_noise(difference: sympy.Expr) -> Any:
    """A difference of floats, such as 10.2 − 10.1, has lost digits; a short decimal that near is what was meant."""
    if difference.is_Float and abs(
        (short := float(f"{float(difference):.6g}")) - difference
    ) <= 1e-11 * abs(short):
        return short
    return difference
