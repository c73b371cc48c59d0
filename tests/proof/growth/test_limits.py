"""Limits as values, ratios and O-terms."""

import pytest
import sympy
from sympy import E, I, Product, Rational, Sum, cos, exp, floor, log, oo, pi, sin, sqrt

from qfmsym.proof.decision import decide
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.statement import Statement
from qfmsym.symbolic.indexed import BigO

x, y, h = sympy.symbols("x y h", real=True)
a = sympy.Symbol("a", positive=True)
z = sympy.Symbol("z", complex=True)
n, m = sympy.symbols("n m", integer=True, positive=True)
k = sympy.Symbol("k", integer=True)
EVEN = sympy.Eq(sympy.Mod(n, 2), 0)


def lim(expr, variable, point=oo, side="+-"):
    return sympy.Limit(expr, variable, point, side)


def verdict_on(lhs, relation, rhs, domain=sympy.true, limit=None):
    return decide(Statement((sympy.S(lhs), sympy.S(rhs)), (relation,), domain, limit))


@pytest.mark.parametrize(
    "f",
    [x**2, sin(x), exp(2 * x), 1 / x, log(x), sqrt(x), sympy.tan(x), 1 / (1 + x), a**x],
    ids=str,
)
def test_the_limit_that_defines_a_derivative_is_proved(f):
    quotient = lim((f.subs(x, x + h) - f) / h, h, 0)
    assert verdict_on(quotient, "=", f.diff(x)).status == "proved"
    assert verdict_on(quotient, "=", f.diff(x) + x / 10**9).status == "refuted"


VALUES = [
    (lim(n + 1, n), "=", n, True, "refuted"),
    (lim((1 + x / n) ** n, n), "=", exp(x), True, "proved"),
    (lim((1 + 1 / n) ** n, n), "=", Rational(2718281828, 10**9), True, "refuted"),
    (lim(abs(x) / x, x, 0), "=", 1, True, "refuted"),
    (lim(abs(x) / x, x, 0), "=", 1, x > 0, "proved"),
    (lim(abs(x) / x, x, 0, "-"), "=", -1, True, "proved"),
    (2 * lim(abs(x) / x, x, 0), "=", 2, True, "undecided"),
    (lim(1 / x, x, 0), "=", oo, True, "refuted"),
    (lim(1 / x**2, x, 0), "=", oo, True, "proved"),
    (lim(log(x), x, 0, "+"), "=", -oo, True, "proved"),
    (lim(log(log(log(n))), n), "<", 10**6, True, "refuted"),
    (lim(n, n) - lim(m, m), "=", 0, True, "undecided"),
    (1 + lim(sin(x) / x, x, 0), ">", Rational(3, 2), True, "checked"),
    (lim((-1) ** n, n), "=", 1, True, "refuted"),
    (lim((-1) ** n, n), "=", 1, EVEN, "proved"),
    (lim(sin(n), n), "=", 0, True, "refuted"),
    (lim(sin(1 / x), x, 0), "=", 0, True, "refuted"),
    (lim(x * sin(1 / x), x, 0), "=", 0, True, "proved"),
    (lim(sin(pi * sqrt(n**2 + 1)), n), "=", 0, True, "proved"),
    (lim(floor(x), x, 1, "-"), "=", 0, True, "proved"),
    (lim(floor(x), x, 1), "=", 1, True, "refuted"),
    (lim(x**n, n), "=", 0, abs(x) < 1, "checked"),
    (lim(x**n, n), "=", 0, abs(x) <= 1, "refuted"),
    (lim(n * (x - 17) / (1 + n * (x - 17)), n), "=", 1, True, "refuted"),
    (lim(1 / (1 + n * (x**2 - 2) ** 2), n), "=", 0, True, "refuted"),
    (lim(1 / (1 + n * (x - 3 * y) ** 2), n), "=", 0, x > 100, "refuted"),
    (lim(cos(a) ** (2 * n), n), "=", 0, True, "refuted"),
    (lim(Sum(cos(k * a), (k, 1, n)) / n, n), "=", 0, True, "refuted"),
    (lim(x ** (1 / x), x, 0), "=", 0, True, "undecided"),
    (lim(x ** (1 / x), x, 0, "+"), "=", 0, True, "proved"),
    (lim(1 / (1 + n * (exp(x) - x - 2) ** 2), n), "=", 0, True, "undecided"),
    (lim(Sum(k, (k, 1, oo)) / n, n), "=", 0, True, "undecided"),
    (lim(Sum(1 / (k - 3) ** 2, (k, 1, n)) / n, n), "=", 0, True, "undecided"),
    (lim(Sum(x**k / sympy.factorial(k), (k, 0, n)), n), "=", exp(x), True, "checked"),
    (lim(exp(-n * ((x - 40) ** 2 + (y - 50) ** 2)), n), "=", 0, True, "refuted"),
    (lim(1 / n, n), "=", 0, n < 10, "undecided"),
    (lim(Sum(2**-k, (k, 0, n)), n), "=", 2, True, "proved"),
    (lim(Sum(k**2, (k, 1, n)) / n**3, n), "=", Rational(1, 3), True, "proved"),
    (lim(Sum(1 / k, (k, 1, n)) - log(n), n), "=", sympy.EulerGamma, True, "proved"),
    (lim(Sum(1 / k**2, (k, 1, n)), n), "=", pi**2 / 6, True, "proved"),
    (lim(Sum(1 / k, (k, 1, n)), n), "=", 100, True, "refuted"),
    (lim(Sum(exp(I * k * x), (k, 1, n)) / n, n), "=", 0, True, "refuted"),
    (lim(Product(k, (k, 1, n)) ** (1 / n) / n, n), "=", 1 / E, True, "proved"),
    (lim(lim(m / (m + n), m), n), "=", lim(lim(m / (m + n), n), m), True, "refuted"),
    (lim(sympy.conjugate(z) / z, z, 0), "=", 1, True, "refuted"),
    (lim(sin(z) / z, z, 0), "=", 1, True, "checked"),
    (lim(x * (pi / 2 - sympy.atan(x)), x), "=", 1, True, "proved"),
    (lim(sqrt(x**2 + x) + x, x, -oo), "=", Rational(-1, 2), True, "proved"),
    (lim((sin(x) - sin(y)) / (x - y), x, y), "=", cos(y), True, "proved"),
]


@pytest.mark.parametrize(("lhs", "relation", "rhs", "domain", "status"), VALUES, ids=str)
def test_a_limit_is_a_value(lhs, relation, rhs, domain, status):
    assert verdict_on(lhs, relation, rhs, sympy.S(domain)).status == status


@pytest.mark.parametrize(
    ("lhs", "relation", "rhs", "status"),
    [
        (n + 1, "to", n, "refuted"),
        (n + 1, "~", n, "proved"),
        (sqrt(n**2 + 1), "to", n, "proved"),
        (2 / n, "to", 1 / n, "proved"),
        (2 / n, "~", 1 / n, "refuted"),
        (x + 1 / n, "to", x, "proved"),
        (x + 1 / n, "~", x, "refuted"),
        (-n, "to", oo, "refuted"),
        (n + log(n) ** 200, "~", n, "proved"),
        (1 + n ** Rational(1, 10) / log(n) ** 200, "~", 1, "refuted"),
    ],
    ids=str,
)
def test_only_an_equivalence_is_about_a_ratio(lhs, relation, rhs, status):
    assert verdict_on(lhs, relation, rhs, limit=Limit(n)).status == status


def small(size):
    return BigO(size, x, 0, 0)


def large(size):
    return BigO(size, n, oo, 0)


ORDERS = [
    (x + small(x**2), x, True, "refuted"),
    (x + small(x**3), sin(x), True, "undecided"),
    (small(x**2), small(x), True, "proved"),
    (small(x), small(x**2), True, "refuted"),
    (small(x) - BigO(x, x, 0, 1), small(x**2), True, "refuted"),
    (x**2, y * small(x**2), True, "refuted"),
    (abs(x), x + small(x**2), x > 0, "proved"),
    (x * log(x), small(x), x > 0, "refuted"),
    ((-1) ** n * n, n + large(1), EVEN, "proved"),
    ((-1) ** n * n, n + large(1), True, "refuted"),
    (n ** Rational(1, 10), large(log(n) ** 20), True, "refuted"),
    (log(n) ** 20, large(n ** Rational(1, 10)), True, "proved"),
    (n**1000, large(Rational(1001, 1000) ** n), True, "proved"),
    (exp(sqrt(log(n))), large(log(n) ** 100), True, "refuted"),
    (1 + n * exp(-1000), large(1), True, "refuted"),
    (n**a, large(n**100), True, "refuted"),
    (n**a, large(n**10**6), True, "refuted"),
    (-1, exp(large(1)), True, "undecided"),
    (n * sin(n), large(1), True, "refuted"),
    (1 / (2 + sin(n)), large(1), True, "proved"),
    (log(sympy.factorial(n)), n * log(n) - n + large(log(n)), True, "proved"),
    (log(sympy.factorial(n)), n * log(n) - n + large(1), True, "refuted"),
]


@pytest.mark.parametrize(("lhs", "rhs", "domain", "status"), ORDERS, ids=str)
def test_o_terms_have_a_direction_and_exact_rates(lhs, rhs, domain, status):
    assert verdict_on(lhs, "=", rhs, sympy.S(domain)).status == status
