"""The factor g of a formula whose eigenvalues are symbols, so that their lattice is not known."""

from collections.abc import Sequence

import numpy as np
import sympy
from flint import fmpq
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from qfmsym.core.errors import QfmsymError
from qfmsym.core.types import Scalar
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.formulas.coordinates import where
from qfmsym.numeric.evaluation import Evaluator
from qfmsym.numeric.values import Value, as_sympy, real_ball
from qfmsym.symbolic.evaluable import NumericFunction
from qfmsym.symbolic.named import Mod


def _without_noise(difference: sympy.Expr) -> Scalar:
    """Round a float to a short decimal that is very near it.

    A difference of floats, such as 10.2 − 10.1, has lost digits, and the decimal is what was meant.
    """
    if not difference.is_Float:
        return difference
    short = float(f"{float(difference):.6g}")
    if abs(short - difference) <= 1e-11 * abs(short):
        return short
    return difference


def _as_given(value: Value) -> Scalar:
    """Return a value as the user gave it. A float arrives as a fraction with a long denominator."""
    if isinstance(value, fmpq) and value.q < 2**20:
        return as_sympy(value)
    return float(real_ball(value))


def _gcd(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Return the greatest common divisor of arrays of whole floats, entry by entry."""
    divisor = np.zeros((), np.int64)
    for array in arrays:
        divisor = np.gcd(divisor, array.astype(np.int64))
    return divisor


class AssumedGcd(NumericFunction):
    """The factor g, the gcd of the eigenvalue differences, in a formula for r_ω.

    While the differences are symbols it states the paper's assumption that g is 1, and ``.doit()``
    applies that. Given their values it becomes the true factor: g where ω is a multiple of g, and
    0 elsewhere.

    Parameters
    ----------
    omega
        The frequency.
    growing
        How many of the differences belong to layers that grow in number.
    *differences
        The differences of the layers that grow in number, and then those of the others.

    See Also
    --------
    laplace : Its formula has this factor if the eigenvalues are symbols.

    Examples
    --------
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
        """Return the true factor once all differences are numbers."""
        if not all(difference.is_number for difference in differences):
            return None
        numbers = list(map(_without_noise, differences))
        basis = Encoding([0, *numbers[:growing]]).basis
        basis_of_all = Encoding([0, *numbers]).basis
        if len(basis) != 1 or basis != basis_of_all:
            raise QfmsymError(
                "This formula assumes that all eigenvalue differences are multiples of one step, "
                f"which the layers that grow in number generate; got {differences}. "
                "Substitute them in the encoding, and ask again."
            )
        step = abs(sympy.S(basis[0]))
        return where(sympy.Eq(Mod(omega, step), 0), step)

    @staticmethod
    def float_value(
        omega: np.ndarray, growing: np.ndarray, *differences: np.ndarray
    ) -> np.ndarray | np.float64:
        """Evaluate on arrays of floats. The value is NaN where floats will not do."""
        if any((value != np.floor(value)).any() for value in (omega, *differences)):
            return np.float64(np.nan)
        step = _gcd(differences[: int(growing)])
        is_valid = (step == _gcd(differences)) & (step > 0)
        is_multiple = omega == np.rint(omega / step) * step
        factor = np.where(is_multiple, step, 0)
        return np.where(is_valid, factor, np.nan)

    @classmethod
    def ball_value(cls, *values: Value) -> Value:
        """Evaluate in ball arithmetic."""
        return Evaluator({})(cls(*map(_as_given, values)))

    def doit(self, **hints: object) -> sympy.Expr:
        """Apply the assumption that g is 1."""
        return sympy.S.One

    def _listed(self, printer: StrPrinter | LatexPrinter) -> str:
        """Print the differences of the layers that grow in number."""
        _, growing, *differences = self.args
        return ", ".join(map(printer._print, differences[:growing]))

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"[assuming gcd({self._listed(printer)}) = 1]"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        statement = rf"\left[\text{{assuming }} \gcd\left({self._listed(printer)}\right) = 1\right]"
        return f"{statement}^{{{exp}}}" if exp else statement
