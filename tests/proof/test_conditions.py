"""Each step of a proof checks its own conditions."""

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import I, Integral, Product, Rational, Sum, cos, exp, floor, oo, pi, sin

import qfmsym as qf
from qfmsym.proof.identities import decide_identity, proof_of_zero
from qfmsym.symbolic.integrals import Diverges, closed_form
from qfmsym.symbolic.normal_form import OutOfReach

x, y = sympy.symbols("x y", real=True)
n = sympy.Symbol("n", integer=True, positive=True)
k, j, m = sympy.symbols("k j m", integer=True)
even = sympy.Symbol("e", even=True, nonnegative=True)
plain = sympy.Symbol("p")
step = sympy.Piecewise((0, m < 500), (1, True))


def roots_of_unity(turns):
    return Sum(exp(2 * pi * I * k * turns / 256), (k, 0, 255))


NOT_ZERO = {
    "a ratio that is 1 on intervals": roots_of_unity(floor(x)),
    "a ratio that SymPy takes to be imaginary": Sum(exp(pi * I * k * m / 2), (k, 0, 4 * n - 1)),
    "a ratio that is 1 on a lattice": roots_of_unity(m),
    "a ratio that is 1 at an outer index": Sum(
        Sum(exp(2 * pi * I * k * plain / n), (k, 0, n - 1)), (plain, 0, n - 1)
    ),
    "telescoping through a zero": Product(cos(2**k * pi * floor(x)), (k, 0, n - 1)),
    "bounds that are not whole": Sum(1, (k, 1, Rational(1, 2) * n)) - n / 2,
    "induction that skips the odd steps": Sum((-1) ** k, (k, 1, even)) + even,
    "an exponent with a step in it": 2 ** (m + step) - 2**m,
    "a power of 0": sympy.Pow(0, m + 1),
    "a derivative across cases": sympy.Derivative(
        sympy.Piecewise((1, sympy.Eq(x, 0)), (x + 1, True)), x
    )
    - sympy.Piecewise((0, sympy.Eq(x, 0)), (1, True)),
}


@pytest.mark.parametrize("name", NOT_ZERO)
def test_no_method_proves_a_difference_that_is_not_zero(name):
    assert proof_of_zero(NOT_ZERO[name]) is None


@pytest.mark.parametrize(
    ("difference", "domain"),
    [
        (
            Sum(exp(I * k * n * x), (k, 0, n - 1)) * (exp(I * n * x) - 1) - exp(I * n**2 * x) + 1,
            True,
        ),
        (Sum((x * y) ** k, (k, 0, n - 1)) * (x * y - 1) - (x * y) ** n + 1, True),
        (Product(cos(2**k * x), (k, 0, n - 1)) * 2**n * sin(x) - sin(2**n * x), True),
        (Sum(k, (k, 1, floor(n / 2))) - floor(n / 2) * (floor(n / 2) + 1) / 2, True),
        ((-1) ** m - 1, sympy.Eq(sympy.Mod(m, 2), 0)),
        ((x + y) ** 2 - 1 - 2 * x * y, sympy.Eq(x**2 + y**2, 1)),
        (sin(x) - sin(y), sympy.Eq(x + y, pi)),
        (abs(x) + x, x < 0),
    ],
    ids=str,
)
def test_what_meets_its_conditions_is_proved(difference, domain):
    assert proof_of_zero(difference, sympy.S(domain))


@pytest.mark.parametrize(
    ("lhs", "rhs", "domain"),
    [
        (Integral(1 / x**3 + 1, (x, -1, 1)), Integral(1, (x, -1, 1)), True),
        (Integral(sin(x) + exp(-(x**2)), (x, -oo, oo)), Integral(exp(-(x**2)), (x, -oo, oo)), True),
        (2 * Sum(k, (k, 1, oo)), Sum(j, (j, 1, oo)) * 2, True),
        (sin(x) ** 2 + cos(x) ** 2, 1, sympy.And(x > 1, x**2 < 1)),
        (sin(x) ** 2 + cos(x) ** 2, 1, sympy.Eq(sin(x), 2 + cos(x) ** 2)),
        (sympy.log(floor(x)), sympy.log(floor(x)), sympy.And(x > 0, x < 1)),
    ],
    ids=str,
)
def test_a_claim_that_says_nothing_does_not_pass(lhs, rhs, domain):
    assert decide_identity(lhs, sympy.S(rhs), 100, sympy.S(domain)).status == "undecided"


def test_hypotheses_on_other_symbols_must_be_satisfiable_too():
    assert qf.check_identity("x + x = 2x", where=r"y^2 < 1", seconds=None).status == "proved"
    assert (
        qf.check_identity("x + x = 2x", where=r"y^2 + y + 1 < 0", seconds=None).status
        == "undecided"
    )


@pytest.mark.parametrize(
    "integral", [Integral(exp(x**2), (x, 0, 1)), Integral(exp(-(x**2)) + exp(-x), (x, 0, oo))]
)
def test_a_convergent_integral_is_not_called_divergent(integral):
    with pytest.raises(OutOfReach) as failure:
        closed_form(integral)
    assert not isinstance(failure.value, Diverges)


@settings(max_examples=10)
@given(
    st.sampled_from(
        [x, floor(x), m, abs(x) + x, sympy.sign(x), sympy.Max(x, 0), sympy.S.One, n * x]
    ),
    st.integers(2, 4),
)
def test_a_geometric_sum_that_is_proved_holds_where_its_ratio_is_one(turns, size):
    ratio = exp(2 * pi * I * turns / size)
    total = Sum(exp(2 * pi * I * k * turns / size), (k, 0, size * n - 1))
    closed = (exp(2 * pi * I * n * turns) - 1) / (ratio - 1)
    if proof_of_zero(total - closed):
        for value in (-size, 0, size, Rational(1, 3)):
            point = {x: value, m: floor(value), n: 2}
            claimed = closed.subs(point)
            by_hand = sum(complex(ratio.subs(point)) ** power for power in range(2 * size))
            assert claimed is sympy.nan or complex(claimed) == pytest.approx(by_hand, abs=1e-9)


@pytest.mark.parametrize(
    ("claim", "where", "status"),
    [
        (r"\lim_{h\to 0} \frac{(x+h)^2-x^2}{h} = 2x", (), "proved"),
        (r"x + O(x^2) = x", (), "refuted"),
        (r"(-1)^n n = n + O(1)", r"n \in 2\mathbb{Z}, n \to \infty", "proved"),
        (r"n^{1/10} = O((\ln n)^{20})", (), "refuted"),
        (r"k/n \to 0", r"n \to \infty, |k| \le \sqrt{n}", "checked"),
        (r"k/n \to 0", r"n \to \infty, |k| \le n", "undecided"),
        (r"k/n \to 0", r"n \to \infty, k \ge n/2", "refuted"),
        (r"\sum_{k=1}^n \frac{1}{2k-1} \sim \frac12 \ln n", (), "proved"),
        (r"3^n = 2^{O(n)}", r"n \to \infty", "proved"),
    ],
)
def test_limits_in_latex(claim, where, status):
    assert qf.check_identity(claim, where=where, seconds=None).status == status


def test_a_limit_of_a_redundancy_is_a_value():
    qubit = qf.Encoding([0, 1], sympy.Symbol("L"))
    claim = r"\lim_{L \to \infty} \frac{r_0 \sqrt{L}}{4^L} = "
    assert qf.check(claim + r"\frac{1}{\sqrt{\pi}}", qubit, seconds=None)
    assert qf.check(claim + "0", qubit, seconds=None).status == "refuted"
    assert not qf.check(r"r_0 \to \frac{4^L}{\sqrt{\pi L}}", qubit, seconds=None)


@pytest.mark.parametrize(
    ("claim", "condition"),
    [
        (r"\int_0^\infty e^{-ax} dx = 1/a", "a > 0"),
        (r"\int_{-\infty}^\infty e^{-ax^2} dx = \sqrt{\pi/|a|}", "a > 0"),
    ],
)
def test_an_integral_that_may_diverge_needs_its_condition(claim, condition):
    assert qf.check_identity(claim, seconds=None).status == "undecided"
    assert qf.check_identity(claim, where=condition, seconds=None)


def test_a_closed_form_does_not_hide_a_divergence():
    claim = r"\int_0^1 x^a dx = \frac{1}{a+1}"
    assert qf.check_identity(claim, instances=8, seconds=None).status == "undecided"
    assert qf.check_identity(claim, where="a > -1", instances=8, seconds=None)
