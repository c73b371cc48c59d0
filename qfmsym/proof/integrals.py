"""Closed forms for integrals of xⁿ·exp(ax² + bx), which cover trigonometric polynomials and Gaussians."""

from collections import defaultdict
from collections.abc import Iterator

import flint
import sympy

from qfmsym.proof.induction import written_out
from qfmsym.proof.normal_form import NormalForm, OutOfReach
from qfmsym.rationals import as_rational


class Diverges(OutOfReach):
    """The integral has no value."""


def _require_negative(rate: sympy.Expr) -> None:
    if not rate.is_negative:
        raise (Diverges if rate.is_nonnegative else OutOfReach)("an integral is not known to converge")


def _terms(integrand: sympy.Expr, x: sympy.Symbol) -> Iterator[tuple[sympy.Expr, int, sympy.Expr, sympy.Expr]]:
    """The integrand as a sum of coefficient·xⁿ·exp(ax² + bx): each (coefficient, n, a, b)."""
    form = NormalForm(integrand)
    meanings = form.meanings
    moving = [i for i, meaning in enumerate(meanings) if meaning.has(x)]
    rates = [_rates(meanings[i], x) for i in moving]

    def grouped(polynomial: flint.fmpq_mpoly) -> dict[tuple[int, ...], sympy.Expr]:
        groups = defaultdict(list)
        for powers, c in polynomial.terms():
            fixed = (meaning ** int(powers[i]) for i, meaning in enumerate(meanings) if i not in moving)
            groups[tuple(int(powers[i]) for i in moving)].append(sympy.Mul(as_rational(c), *fixed))
        return {key: sympy.Add(*terms) for key, terms in groups.items()}

    if len(bottom := grouped(form.denominator)) > 1:
        raise OutOfReach("the integrand is a quotient")
    ((lowest, divisor),) = bottom.items()
    for powers, coefficient in grouped(form.numerator).items():
        n, a, b = (sum((p - low) * rate[k] for p, low, rate in zip(powers, lowest, rates)) for k in range(3))
        if n < 0:
            raise OutOfReach("the integrand has a pole")
        yield coefficient / divisor, n, sympy.S(a), sympy.S(b)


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
    if b.is_zero is not False:
        raise OutOfReach("the integral has a special case")
    return sympy.exp(b * x) * sum((-1) ** k * sympy.ff(n, k) * x ** (n - k) / b ** (k + 1) for k in range(n + 1))


def _gaussian(n: int, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    """Over the whole line, by completing the square."""
    _require_negative(a)
    moments = [sympy.S.Zero, sympy.S.One]
    for k in range(n):
        moments.append(-(b * moments[-1] + k * moments[-2]) / (2 * a))
    return sympy.sqrt(-sympy.pi / a) * sympy.exp((-(b**2) / (4 * a)).expand()) * moments[-1]


def _definite(integrand: sympy.Expr, x: sympy.Symbol, low: sympy.Expr, high: sympy.Expr) -> sympy.Expr:
    terms = list(_terms(integrand, x))
    if all(a == 0 for _, _, a, _ in terms):
        return sympy.Add(*(c * (_antiderivative(n, b, high) - _antiderivative(n, b, low)) for c, n, _, b in terms))
    whole = sympy.Add(*(c * _gaussian(n, a, b) for c, n, a, b in terms))
    if (low, high) == (-sympy.oo, sympy.oo):
        return whole
    if (low, high) == (0, sympy.oo) and integrand.xreplace({x: -x}) == integrand:
        return whole / 2
    if (low, high) == (0, sympy.oo) and all(b == 0 for *_, b in terms):
        halves = ((c, sympy.Rational(n + 1, 2), a) for c, n, a, _ in terms)
        return sympy.Add(*(c * sympy.gamma(s) / (2 * (-a) ** s) for c, s, a in halves))
    raise OutOfReach("a Gaussian is integrated over part of the line")


def closed_form(integral: sympy.Integral) -> sympy.Expr:
    """The value of a definite integral, term by term. It raises `OutOfReach` for any other kind of integrand.

    >>> x = sympy.Symbol("x")
    >>> closed_form(sympy.Integral((sympy.sin(3 * x / 2) / sympy.sin(x / 2)) ** 2, (x, -sympy.pi, sympy.pi)))
    6*pi
    """
    value = written_out(integral.function)
    for x, *ends in integral.limits:
        if len(ends) != 2:
            raise OutOfReach("an integral has no limits")
        # The variable takes only the values between its limits, whatever it was declared to be.
        real = sympy.Dummy(real=True)
        value = _definite(value.xreplace({x: real}), real, *ends)
    return value
