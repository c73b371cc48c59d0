import flint
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Integral, O, Rational, Sum, binomial, cos, exp, log, oo, pi, sin, sqrt

import qfmsym as qf
from qfmsym.symbolic.normal_form import is_zero

x, y, theta = sympy.symbols("x y theta")
a = sympy.Symbol("a", positive=True)
d, n, L = sympy.symbols("d n L", positive=True, integer=True)
k, omega = sympy.symbols("k omega", integer=True)
dirichlet = sin(d * theta / 2) / sin(theta / 2)
triangle = sympy.Piecewise((d - abs(omega), abs(omega) < d), (0, True))

TRUE = [
    ((x + y) ** 3, x**3 + 3 * x**2 * y + 3 * x * y**2 + y**3, "proved"),
    (sin(8 * x) / sin(x), 8 * cos(x) * cos(2 * x) * cos(4 * x), "proved"),
    (sympy.tanh(x), (exp(2 * x) - 1) / (exp(2 * x) + 1), "proved"),
    (4**L * (d**2 - 1) ** L, (2 * d - 2) ** L * (2 * d + 2) ** L, "proved"),
    (sqrt(12 / (4 * pi * L * (d**2 - 1))), sqrt(3 / pi) / sqrt(L * d**2 - L), "proved"),
    (1 / (1 + sqrt(2)), sqrt(2) - 1, "proved"),
    (log(6 * a**2), log(2) + log(3) + 2 * log(a), "proved"),
    (qf.FejerKernel(2, theta), 1 + 4 * cos(theta) / 3 + 2 * cos(2 * theta) / 3, "proved"),
    (0.5 * x, x / 2, "proved"),
    (Sum(k**2, (k, 1, n)), n * (n + 1) * (2 * n + 1) / 6, "proved"),
    (Sum(x**k, (k, 1, d)), x * (x**d - 1) / (x - 1), "proved"),
    (Sum(exp(sympy.I * k * x), (k, -n, n)), sin((2 * n + 1) * x / 2) / sin(x / 2), "proved"),
    (Sum(binomial(n, k) ** 2, (k, 0, n)), binomial(2 * n, n), "checked"),
    (sympy.Max(d - abs(omega), 0), triangle, "proved"),
    (sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2), "checked"),
    (
        Integral(exp(-a * x**2) * cos(y * x), (x, -oo, oo)),
        sqrt(pi / a) * exp(-(y**2) / (4 * a)),
        "proved",
    ),
    (Integral(x**4 * exp(-(x**2)), (x, -oo, oo)), 3 * sqrt(pi) / 4, "proved"),
    (Integral(x**3 * exp(-a * x), (x, 0, oo)), 6 / a**4, "proved"),
    (Integral(sin(x) ** 2, (x, 0, y)), y / 2 - sin(2 * y) / 4, "proved"),
    (Integral(exp(-y * x**2), (x, 0, oo)), sqrt(pi / y) / 2, "checked"),
    (Integral(dirichlet**2 * cos(omega * theta), (theta, -pi, pi)) / (2 * pi), triangle, "checked"),
    (Integral(1 / (1 + x**2), (x, -oo, oo)), pi, "checked"),
    (Integral(sqrt(x), (x, 1, 4)), Rational(14, 3), "checked"),
    (Integral(1 / (2 + cos(x)), (x, 0, 2 * pi)), 2 * pi / sqrt(3), "checked"),
    (Integral(sqrt(1 - x**2), (x, -1, 1)), pi / 2, "checked"),
    (Sum(sympy.fibonacci(k), (k, 1, n)), sympy.fibonacci(n + 2) - 1, "checked"),
    (1 / (y + x), 1 / y - x / y**2 + O(x**2), "proved"),
    (log(dirichlet / d), -(d**2 - 1) * theta**2 / 24 + O(theta**4), "proved"),
    ((dirichlet / d) ** (2 * L), 1 - L * (d**2 - 1) * theta**2 / 12 + O(theta**4), "proved"),
    (sympy.cot(x), 1 / x - x / 3 + O(x**3), "proved"),
    (log(x), (x - 1) - (x - 1) ** 2 / 2 + O((x - 1) ** 3, (x, 1)), "proved"),
    (sqrt(n + 1), sqrt(n) + 1 / (2 * sqrt(n)) + O(n ** Rational(-3, 2), (n, oo)), "proved"),
    (binomial(2 * L, L) / 4**L * sqrt(pi * L), 1 - 1 / (8 * L) + O(L**-2, (L, oo)), "proved"),
]


@pytest.mark.parametrize(("lhs", "rhs", "status"), TRUE, ids=str)
def test_true_claims_pass_and_a_slightly_wrong_one_does_not(lhs, rhs, status):
    verdict = qf.check_identity(lhs, rhs)
    assert (verdict.status, bool(verdict), verdict.witness) == (status, True, None)
    wrong = qf.check_identity(
        lhs, rhs.removeO() * (1 + Rational(1, 10**20 if not rhs.getO() else 10)) + (rhs.getO() or 0)
    )
    assert (wrong.status, bool(wrong)) == ("refuted", False)
    assert wrong.witness.lhs != wrong.witness.rhs


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (sqrt(x**2), x),
        (sqrt(x * y), sqrt(x) * sqrt(y)),
        (log(x**2), 2 * log(x)),
        ((x**2) ** y, x ** (2 * y)),
        (sympy.asin(sin(x)), x),
        (exp(2 * pi * sympy.I * x), 1),
        (d**2, d**2 + sympy.KroneckerDelta(d, 11)),
        (n, sympy.Min(n, 12)),
        (sympy.tanh(300), 1),
        (Integral(sin(k * x) ** 2, (x, 0, 2 * pi)), pi),
    ],
    ids=str,
)
def test_claims_that_fail_only_somewhere(lhs, rhs):
    verdict = qf.check_identity(lhs, rhs)
    assert verdict.status == "refuted"
    witness = verdict.witness
    assert all(abs(value) < 70 for value in witness.values.values())
    for side, value in ((lhs, witness.lhs), (rhs, witness.rhs)):
        assert complex(sympy.S(side).subs(witness.values).doit()) == pytest.approx(complex(value))


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (x / (y + x), O(x)),
        (1 + O(x), 1 + O(x**2)),
        (sqrt(y**2 + x**2), abs(y) + O(x**2)),
        (log(y + sympy.I * x), log(y) + O(x)),
        (sympy.atan(2 * sympy.I + x), sympy.atan(2 * sympy.I) + O(x)),
        (sympy.floor(n / 2), n / 2 + O(1 / n, (n, oo))),
        (sin(pi * a), O(1 / a, (a, oo))),
    ],
    ids=str,
)
def test_series_that_fail_only_somewhere(lhs, rhs):
    assert qf.check_identity(lhs, rhs).status == "refuted"


def test_slow_growth_is_not_guessed():
    assert qf.check_identity(log(log(n)), O(1, (n, oo))).status == "refuted"
    assert qf.check_identity(log(n) ** 8, O(n ** Rational(1, 100), (n, oo))).status == "proved"


def test_a_complex_symbol_takes_complex_values():
    z = sympy.Symbol("z", complex=True)
    assert qf.check_identity(abs(z) ** 2, z**2).status == "refuted"
    assert qf.check_identity(abs(z) ** 2, z * sympy.conjugate(z))


def test_a_wrong_coefficient_is_named():
    verdict = qf.check_identity(log(dirichlet / d), -(d**2) * theta**2 / 24 + O(theta**4))
    assert "theta**2" in verdict.method
    assert (verdict.witness.values, verdict.witness.lhs, verdict.witness.rhs) == (
        {d: 1},
        0,
        Rational(-1, 24),
    )
    assert qf.check_identity(sin(x), x + O(x**4)).status == "refuted"
    assert not qf.check_identity(abs(x), x + O(x**2))
    assert not qf.check_identity(a * log(a), O(a))


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (sympy.Function("f")(x), x),
        (Sum((-1) ** k, (k, 0, oo)), Rational(1, 2)),
        (Integral(1 / x**2, (x, -1, 1)), -2),
        (Integral(exp(x**2), (x, -oo, oo)), sqrt(-pi)),
        (sympy.nan, sympy.nan),
    ],
    ids=str,
)
def test_undecided_says_what_was_tried_and_is_no_pass(lhs, rhs):
    verdict = qf.check_identity(lhs, rhs)
    assert (verdict.status, bool(verdict)) == ("undecided", False)
    assert len(verdict.method) > 20


def expressions():
    leaves = st.sampled_from([x, y, a, n, *map(sympy.S, (2, -1, Rational(1, 2)))])
    exponents = st.sampled_from([2, -1, n, y, Rational(1, 2), Rational(3, 2)])
    return st.recursive(
        leaves,
        lambda inner: st.one_of(
            st.builds(sympy.Add, inner, inner),
            st.builds(sympy.Mul, inner, inner),
            st.builds(sympy.Pow, inner, exponents),
            st.builds(lambda f, e: f(e), st.sampled_from([sin, exp, log, sympy.Abs]), inner),
        ),
        max_leaves=5,
    )


@given(
    expressions(),
    st.sampled_from([sympy.powdenest, sympy.expand_power_base, sympy.expand_log, sympy.powsimp]),
)
def test_the_normal_form_proves_nothing_false(expr, careless):
    # With force=True SymPy applies laws that fail for negative numbers.
    changed = careless(expr, force=True)
    if is_zero(expr - changed):
        for point in (
            {x: -3, y: Rational(-1, 2), a: 2, n: 3},
            {x: Rational(-1, 3), y: Rational(1, 3), a: 5, n: 2},
        ):
            left, right = (side.subs(point).evalf(30) for side in (expr, changed))
            assert not left.is_finite or abs(left - right) <= 1e-20 * (1 + abs(left))


def test_a_list_is_refused_and_global_precision_is_left_alone():
    before = flint.ctx.prec
    with pytest.raises(qf.QfmsymError, match="SymPy expression"):
        qf.check_identity([x], 2 * x)
    qf.check_identity(sympy.tanh(300), 1, seconds=None)
    assert flint.ctx.prec == before
