"""Textbook formulas that bring a function to those whose series are known."""

from typing import Any

import sympy
from sympy import I, S, cos, cosh, exp, floor, gamma, log, pi, sin, sinh, sqrt

from qfmsym.symbolic.indexed import BigO


def _largest(first: sympy.Expr, *others: sympy.Expr) -> sympy.Expr:
    for other in others:
        first = sympy.Piecewise((first, first >= other), (other, True))
    return first


DEFINITIONS: dict[str, Any] = {
    "tan": lambda y: sin(y) / cos(y),
    "cot": lambda y: cos(y) / sin(y),
    "sec": lambda y: 1 / cos(y),
    "csc": lambda y: 1 / sin(y),
    "sinc": lambda y: sin(y) / y,
    "tanh": lambda y: sinh(y) / cosh(y),
    "coth": lambda y: cosh(y) / sinh(y),
    "sech": lambda y: 1 / cosh(y),
    "csch": lambda y: 1 / sinh(y),
    "ceiling": lambda y: -floor(-y),
    "frac": lambda y: y - floor(y),
    "factorial": lambda y: gamma(y + 1),
    "fibonacci": lambda *y: sympy.fibonacci(*y).rewrite(sqrt),
    "KroneckerDelta": lambda a, b: sympy.Piecewise((1, sympy.Eq(a, b)), (0, True)),
    "Max": _largest,
    "Min": lambda *values: -_largest(*(-value for value in values)),
}

# Each function as a·exp(ry) + b·exp(−ry), given by (a, b, r).
EXPONENTIALS = {
    "sin": (-I / 2, I / 2, I),
    "cos": (S.Half, S.Half, I),
    "sinh": (S.Half, -S.Half, S.One),
    "cosh": (S.Half, S.Half, S.One),
}


def stirling(y: sympy.Expr, length: int) -> sympy.Expr:
    """Return log Γ(y), for a large positive y."""
    orders = range(2, length + 1, 2)
    corrections = [sympy.bernoulli(k) / (k * (k - 1) * y ** (k - 1)) for k in orders]
    return sympy.Add(
        (y - S.Half) * log(y), -y, log(2 * pi) / 2, *corrections, BigO(y ** -(orders[-1] + 1))
    )


def euler_maclaurin(n: sympy.Expr, p: sympy.Expr, length: int) -> sympy.Expr:
    """Return the sum of 1/k^p over k = 1 … n, for a large n."""
    if p == 1:
        main = log(n) + sympy.EulerGamma
    else:
        main = sympy.zeta(p) + n ** (1 - p) / (1 - p)
    orders = range(2, length + 1, 2)
    corrections = [
        -sympy.bernoulli(k) / sympy.factorial(k) * sympy.rf(p, k - 1) * n ** (1 - p - k)
        for k in orders
    ]
    return sympy.Add(main, n**-p / 2, *corrections, BigO(n ** (-1 - p - orders[-1])))


def at_infinity(name: str, y: sympy.Expr, length: int) -> sympy.Expr:
    """Return Si(y) for that name, and otherwise erf(y), for a large positive y."""
    if name == "Si":
        return pi / 2 - cos(y) / y + BigO(y**-2)
    terms = [sympy.factorial2(2 * k - 1) / (-2 * y**2) ** k for k in range(length)]
    return 1 - exp(-(y**2)) / (y * sqrt(pi)) * sympy.Add(*terms, BigO(y ** (-2 * length)))
