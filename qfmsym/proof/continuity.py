"""When a proof may divide by an expression that is 0 for some values of the symbols.

A geometric sum is (qⁿ − 1)/(q − 1) only where q ≠ 1. An identity that holds there extends to q = 1
if both sides are continuous in a symbol, and an arbitrarily small change of it moves q off 1.
"""

import sympy

from qfmsym.numeric.evaluation import standard_name
from qfmsym.symbolic.normal_form import is_never_zero

_ANALYTIC = {
    "Add",
    "Mul",
    "exp",
    "sin",
    "cos",
    "tan",
    "cot",
    "sec",
    "csc",
    "sinc",
    "sinh",
    "cosh",
    "tanh",
    "coth",
}
_CONTINUOUS = _ANALYTIC | {"Abs", "re", "im", "conjugate", "Max", "Min", "erf", "erfc"}


def is_analytic(expr: sympy.Basic, x: sympy.Symbol) -> bool:
    """Tell whether ``expr`` is known to be analytic in x, apart from poles."""
    if expr == x or not expr.has(x):
        return True
    if expr.is_Pow:
        base, exponent = expr.args
        if not base.has(x):
            return bool(base.is_zero is False and is_analytic(exponent, x))
        if base == x and x.is_positive:
            return is_analytic(exponent, x)
        return bool(exponent.is_integer and not exponent.has(x) and is_analytic(base, x))
    return standard_name(expr) in _ANALYTIC and all(is_analytic(part, x) for part in expr.args)


def is_continuous(expr: sympy.Basic, x: sympy.Symbol) -> bool:
    """Tell whether ``expr`` is known to be continuous in x wherever it is defined."""
    if expr == x or not expr.has(x):
        return True
    if isinstance(expr, sympy.Sum | sympy.Product):
        is_fixed = not sympy.Tuple(*expr.limits).has(x, sympy.oo, -sympy.oo)
        return is_fixed and is_continuous(expr.function, x)
    if isinstance(expr, sympy.Piecewise):
        return all(not case.cond.has(x) and is_continuous(case.expr, x) for case in expr.args)
    if expr.is_Pow:
        base, exponent = expr.args
        if exponent.has(x):
            is_safe = base.is_positive or (not base.has(x) and base.is_zero is False)
        else:
            is_safe = exponent.is_integer or base.is_nonnegative
    elif isinstance(expr, sympy.log):
        is_safe = expr.args[0].is_nonnegative
    else:
        is_safe = standard_name(expr) in _CONTINUOUS
    return bool(is_safe) and all(is_continuous(part, x) for part in expr.args)


def may_divide(difference: sympy.Expr, divisor: sympy.Expr) -> bool:
    """Tell whether ``difference`` is 0 everywhere if it is 0 wherever ``divisor`` is not.

    >>> x = sympy.Symbol("x", real=True)
    >>> may_divide(x, sympy.exp(sympy.I * x) - 1)
    True
    >>> may_divide(x, sympy.exp(sympy.I * sympy.floor(x)) - 1)
    False
    """
    if is_never_zero(divisor):
        return True
    movable = []
    for x in sorted(divisor.free_symbols & difference.free_symbols, key=sympy.default_sort_key):
        if not x.is_integer and is_analytic(divisor, x) and is_continuous(difference, x):
            movable.append(x)
    if not movable:
        return False
    # An analytic function that is not 0 at one point has no interval of zeros.
    t = sympy.Dummy(positive=True)
    on_a_line = divisor.xreplace({x: (i + 1) * t for i, x in enumerate(movable)})
    slope = on_a_line.diff(t)
    return any(
        is_never_zero(function.subs(t, place))
        for function in (on_a_line, slope)
        for place in (0, 1)
    )
