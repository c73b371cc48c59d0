import sympy

from qfmsym.symbolic.power_series import exp_series, log_series, series_product

a, t = sympy.symbols("a t")
INNER = a * t - t**2 / 3 + 2 * t**5


def terms(expr):
    """Return the first Taylor coefficients, by differentiation."""
    return [(expr.diff(t, n).subs(t, 0) / sympy.factorial(n)).expand() for n in range(6)]


def test_logarithm_and_exponential():
    assert log_series(terms(1 + INNER), sympy.expand) == terms(sympy.log(1 + INNER))
    assert exp_series(terms(INNER), sympy.expand) == terms(sympy.exp(INNER))


def test_a_product_is_as_long_as_its_first_factor():
    product = series_product(terms(INNER)[:4], terms(sympy.cos(t)))
    assert product == terms(INNER * sympy.cos(t))[:4]
