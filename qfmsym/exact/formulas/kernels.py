"""The named kernels. Each prints by its name, evaluates, and unfolds with ``.doit()``."""

import sympy
from sympy.printing.latex import LatexPrinter

from qfmsym.symbolic.named import Unfolds


class _Kernel(Unfolds, sympy.Function):
    """A kernel is a function of an angle, its last argument. The others print as a subscript."""

    letter: str

    def unfolded(self) -> sympy.Expr:
        raise NotImplementedError

    def numerical_form(self) -> sympy.Expr:
        return self.unfolded()

    def doit(self, **hints: object) -> sympy.Expr:
        return self.unfolded().doit(**hints)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return self.unfolded().diff(symbol)

    def _eval_nseries(self, *args: object, **options: object) -> sympy.Expr:
        return self.unfolded()._eval_nseries(*args, **options)

    def _eval_as_leading_term(
        self, x: sympy.Symbol, logx: sympy.Expr | None = None, cdir: int = 0
    ) -> sympy.Expr:
        return self.unfolded().as_leading_term(x, logx=logx, cdir=cdir)

    def _eval_rewrite(
        self, rule: object, args: tuple[sympy.Expr, ...], **hints: object
    ) -> sympy.Expr:
        return self.func(*args).unfolded().rewrite(rule)

    def _eval_is_real(self) -> bool | None:
        return True if all(argument.is_real for argument in self.args) else None

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        *subscript, angle = map(printer._print, self.args)
        power = "" if exp is None else f"^{{{exp}}}"
        return rf"{self.letter}_{{{', '.join(subscript)}}}{power}\left({angle}\right)"


class DirichletKernel(_Kernel):
    r"""The sum of d equally spaced phases, :math:`D_d(\theta) = \sin(d\theta/2) / \sin(\theta/2)`.

    This is Eq. 20. It is a SymPy function, which ``doit()`` unfolds.

    Parameters
    ----------
    d
        The number of phases.
    theta
        The angle between neighbouring phases.

    See Also
    --------
    kernel, FejerKernel

    Examples
    --------
    >>> d, theta = sympy.symbols("d theta")
    >>> DirichletKernel(d, theta).doit(), DirichletKernel(d, 0)
    (sin(d*theta/2)/sin(theta/2), d)
    """

    letter = "D"

    @classmethod
    def eval(cls, d: sympy.Expr, theta: sympy.Expr) -> sympy.Expr | None:
        turns = sympy.S.Zero if theta.is_zero else theta / (2 * sympy.pi)
        return d * (-1) ** (turns * (d - 1)) if turns.is_Integer else None

    def unfolded(self) -> sympy.Expr:
        d, theta = self.args
        return sympy.sin(d * theta / 2) / sympy.sin(theta / 2)

    def numerical_form(self) -> sympy.Expr:
        # Measured from the nearest full turn, the quotient has no 0/0.
        d, theta = self.args
        turns = sympy.floor(theta / (2 * sympy.pi) + sympy.S.Half)
        half = theta / 2 - sympy.pi * turns
        return sympy.cos(sympy.pi * turns * (d - 1)) * d * sympy.sinc(d * half) / sympy.sinc(half)


class FejerKernel(_Kernel):
    r"""The kernel :math:`F_N(\theta) = D_{N+1}(\theta)^2 / (N + 1)` of Eq. 51.

    Its Fourier coefficients are a triangle. It is a SymPy function, which ``doit()`` unfolds.

    Parameters
    ----------
    order
        The highest frequency N.
    theta
        The angle.

    See Also
    --------
    kernel, DirichletKernel

    Examples
    --------
    >>> FejerKernel(2, sympy.Symbol("theta")).doit()
    sin(3*theta/2)**2/(3*sin(theta/2)**2)
    """

    letter = "F"

    @classmethod
    def eval(cls, order: sympy.Expr, theta: sympy.Expr) -> sympy.Expr | None:
        if DirichletKernel.eval(order + 1, theta) is None:
            return None
        return order + 1

    def unfolded(self) -> sympy.Expr:
        return self.numerical_form().doit()

    def numerical_form(self) -> sympy.Expr:
        order, theta = self.args
        return DirichletKernel(order + 1, theta) ** 2 / (order + 1)


class CosineProduct(_Kernel):
    r"""The product :math:`C_{a_1,\dots,a_n}(\theta) = \prod_k \cos(a_k\theta/2)` of Eq. 29.

    It is a SymPy function, which ``doit()`` unfolds.

    Parameters
    ----------
    *args
        The weights of the Pauli rotations, and last the angle.

    See Also
    --------
    kernel, pauli

    Examples
    --------
    >>> CosineProduct(1, 3, sympy.Symbol("theta")).doit()
    cos(theta/2)*cos(3*theta/2)
    """

    letter = "C"

    @classmethod
    def eval(cls, *args: sympy.Expr) -> sympy.Expr | None:
        return sympy.S.One if args[-1].is_zero else None

    def unfolded(self) -> sympy.Expr:
        *weights, theta = self.args
        return sympy.Mul(*(sympy.cos(weight * theta / 2) for weight in weights))
