"""Integrals of xⁿ·exp(ax² + bx), which cover trigonometric polynomials and Gaussians."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import sympy
from sympy.core.function import AppliedUndef

from qfmsym.symbolic.normal_form import NormalForm, OutOfReach, is_never_zero
from qfmsym.symbolic.sums import written_out

_BOUNDED = [
    sympy.Add,
    sympy.Mul,
    sympy.exp,
    sympy.sin,
    sympy.cos,
    sympy.sinh,
    sympy.cosh,
    sympy.sinc,
    sympy.erf,
]
_BOUNDED += [sympy.Abs, sympy.conjugate, sympy.re, sympy.im, sympy.floor, sympy.ceiling, sympy.sign]


class Diverges(OutOfReach):
    """The integral has no value."""


def _require_negative(rate: sympy.Expr) -> None:
    if not rate.is_negative:
        raise (Diverges if rate.is_nonnegative else OutOfReach)(
            "an integral is not known to converge"
        )


def _terms(
    integrand: sympy.Expr, x: sympy.Symbol
) -> Iterator[tuple[sympy.Expr, int, sympy.Expr, sympy.Expr]]:
    """The integrand as a sum of coefficient·xⁿ·exp(ax² + bx): each (coefficient, n, a, b)."""
    for coefficient, powers in NormalForm(integrand).separated(x):
        n, a, b = (
            sum(power * _rates(generator, x)[k] for generator, power in powers.items())
            for k in range(3)
        )
        if n < 0:
            raise OutOfReach("the integrand has a pole")
        yield coefficient, n, sympy.S(a), sympy.S(b)


@lru_cache(maxsize=256)
def _rates(generator: sympy.Expr, x: sympy.Symbol) -> tuple[int, sympy.Expr, sympy.Expr]:
    if generator == x:
        return 1, sympy.S.Zero, sympy.S.Zero
    base, exponent = generator.as_base_exp()
    rate, power = (exponent * sympy.log(base)).as_independent(x, as_Add=False)
    if power not in (x, x**2):
        raise OutOfReach("the integrand is no polynomial times an exponential")
    return (0, sympy.S.Zero, rate) if power == x else (0, rate, sympy.S.Zero)


def _antiderivative(n: int, b: sympy.Expr, x: sympy.Expr) -> sympy.Expr:
    """Of xⁿ·exp(bx)."""
    if x.is_infinite:
        _require_negative(sympy.re(b) * sympy.sign(x))
        return sympy.S.Zero
    if b == 0:
        return x ** (n + 1) / (n + 1)
    return sympy.exp(b * x) * sum(
        (-1) ** k * sympy.ff(n, k) * x ** (n - k) / b ** (k + 1) for k in range(n + 1)
    )


def _between(n: int, b: sympy.Expr, low: sympy.Expr, high: sympy.Expr) -> sympy.Expr:
    """The integral of xⁿ·exp(bx), with b = 0 as a case of its own."""
    if (
        n == 0
        and b != 0
        and high is sympy.pi
        and low == -high
        and b.as_coeff_Mul()[0].is_Integer
        and b.as_coeff_Mul()[1] is sympy.I
    ):
        return sympy.S.Zero  # whole turns, which are nearly all the terms of a Fourier integral
    value = _antiderivative(n, b, high) - _antiderivative(n, b, low)
    if b.is_zero or is_never_zero(b) or low.is_infinite or high.is_infinite:
        return value
    rate = (b / sympy.I).expand() if b.has(sympy.I) else b
    return sympy.Piecewise((_between(n, sympy.S.Zero, low, high), sympy.Eq(rate, 0)), (value, True))


def _gaussian(n: int, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    """Over the whole line, by completing the square."""
    _require_negative(a)
    moments = [sympy.S.Zero, sympy.S.One]
    for k in range(n):
        moments.append(-(b * moments[-1] + k * moments[-2]) / (2 * a))
    return sympy.sqrt(-sympy.pi / a) * sympy.exp((-(b**2) / (4 * a)).expand()) * moments[-1]


def _definite(
    integrand: sympy.Expr, x: sympy.Symbol, low: sympy.Expr, high: sympy.Expr
) -> sympy.Expr:
    terms = list(_terms(integrand, x))
    if all(a == 0 for _, _, a, _ in terms):
        return sympy.Add(*(c * _between(n, b, low, high) for c, n, _, b in terms))
    is_half_line = (low, high) == (0, sympy.oo)
    if (low, high) == (-sympy.oo, sympy.oo) or (
        is_half_line and integrand.xreplace({x: -x}) == integrand
    ):
        whole = sympy.Add(*(c * _gaussian(n, a, b) for c, n, a, b in terms))
        return whole / 2 if is_half_line else whole
    if not is_half_line or any(b != 0 for *_, b in terms):
        raise OutOfReach("a Gaussian is integrated over part of the line")
    halves = []
    for c, n, a, _ in terms:
        _require_negative(a)
        s = sympy.Rational(n + 1, 2)
        halves.append(c * sympy.gamma(s) / (2 * (-a) ** s))
    return sympy.Add(*halves)


def closed_form(integral: sympy.Integral) -> sympy.Expr:
    """Integrate term by term. Any other kind of integrand raises `OutOfReach`.

    >>> x = sympy.Symbol("x")
    >>> closed_form(sympy.Integral((sympy.sin(3 * x / 2) / sympy.sin(x / 2)) ** 2, (x, -sympy.pi, sympy.pi)))
    6*pi
    """
    value = written_out(integral.function)
    for x, *ends in integral.limits:
        if len(ends) != 2:
            raise OutOfReach("an integral has no limits")
        is_analytic = not value.has(sympy.Abs, sympy.conjugate, sympy.re, sympy.im, sympy.log)
        if not is_analytic and sympy.Tuple(*ends).has(sympy.I):
            raise OutOfReach("an integral leaves the real line")
        # The variable takes only the values between its limits, whatever it was declared to be.
        real = sympy.Dummy(real=True)
        value = _definite(value.xreplace({x: real}), real, *ends)
    return value


def _is_bounded(expr: sympy.Basic, variables: Sequence[sympy.Symbol]) -> bool:
    """Tell whether ``expr`` is known to be bounded on every finite range of real ``variables``."""
    if expr.is_Symbol or not expr.has(*variables):
        return True
    if isinstance(expr, sympy.Sum | sympy.Product):
        is_fixed = not sympy.Tuple(*expr.limits).has(*variables, sympy.oo, -sympy.oo)
        return is_fixed and _is_bounded(expr.function, variables)
    if expr.is_Pow:
        base, exponent = expr.args
        has_no_pole = exponent.is_nonnegative or (base.is_positive and not base.is_Symbol)
        return (
            bool(has_no_pole) and _is_bounded(base, variables) and _is_bounded(exponent, variables)
        )
    is_known = isinstance(expr, (*_BOUNDED, AppliedUndef))
    return is_known and all(_is_bounded(part, variables) for part in expr.args)


def is_proper(integral: sympy.Integral) -> bool:
    """Tell whether an integral has a finite range and a bounded integrand, so that it converges."""
    if sympy.Tuple(*integral.limits).has(sympy.oo, -sympy.oo):
        return False
    real = {x: sympy.Dummy(real=True) for x in integral.variables}
    return _is_bounded(integral.function.xreplace(real), list(real.values()))


def under_one_integral(expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield, for a sum of integrals over one range, the joint integrand and then its even part.

    The even part is all that counts on a symmetric range, provided that each integral converges.
    """
    variables = [sympy.Dummy(real=True) for _ in range(12)]
    integrands = []
    ranges = set()
    for term in sympy.Add.make_args(expr):
        factor, integral = term.as_independent(sympy.Integral, as_Add=False)
        if not isinstance(integral, sympy.Integral) or len(integral.limits) > len(variables):
            return
        for _, *ends in integral.limits:
            if len(ends) != 2 or sympy.Tuple(*ends).has(*integral.variables, sympy.I):
                return
            if any(
                symbol.is_complex and not symbol.is_real
                for symbol in sympy.Tuple(*ends).free_symbols
            ):
                return
        ranges.add(tuple(limit[1:] for limit in integral.limits))
        integrands.append(
            factor * integral.function.xreplace(dict(zip(integral.variables, variables)))
        )
    if len(ranges) != 1 or len(integrands) < 2:
        return
    joint = sympy.Add(*integrands)
    yield joint
    if all(low == -high for low, high in ranges.pop()):
        yield joint + joint.xreplace({x: -x for x in variables})
