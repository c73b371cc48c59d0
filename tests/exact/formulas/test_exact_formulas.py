import math

import mpmath
import numpy as np
import pytest
import sympy
from oracles import by_flint, convolved, convolved_vectors, pauli_eigenvalues
from sympy import Rational, sqrt

import qfmsym as qf

a, b, z, theta = sympy.symbols("a b z theta")
d, n, L = sympy.symbols("d n L", positive=True, integer=True)
omega = sympy.Symbol("omega", integer=True)
half = sympy.S.Half

CASES = [
    (qf.arithmetic(6, 2), [range(6)] * 2),
    (qf.arithmetic(4, step=3), [range(0, 12, 3)]),
    (qf.binary(3, 2), [range(8)] * 2),
    (qf.pauli([1, 2, 5, 5]), [pauli_eigenvalues(sympy.S([1, 2, 5, 5]))]),
    (qf.Encoding([0, 0, 1, 4, 6], 2), [[0, 0, 1, 4, 6]] * 2),
    (qf.Encoding([0, 0, half, half, 2, 2]), [[0, 0, half, half, 2, 2]]),
    (qf.Encoding([k * k for k in range(18)]), [[k * k for k in range(18)]]),
    (qf.stack(qf.arithmetic(5), qf.Encoding([0, 1, 3], 2, 2)), [range(5), [0, 1, 3], [0, 2, 6]]),
    (qf.Encoding([0, 1, sqrt(2)], 2), [[0, 1, sqrt(2)]] * 2),
    (qf.Encoding([7], 2), [[7]] * 2),
]


@pytest.mark.parametrize(("encoding", "layers"), CASES)
def test_generating_function_and_kernel(encoding, layers):
    counts, kernel = convolved(layers), qf.kernel(encoding, theta)
    for point in (Rational(7, 5), Rational(1, 3), 3):
        series = sum(r * sympy.S(point) ** w for w, r in counts.items())
        assert float(qf.generating_function(encoding, z).subs(z, point) / series) == pytest.approx(
            1, rel=1e-12
        )
    for point in (0, 0.7, 2 * math.pi, -11.3):
        expected = pytest.approx(sum(r * math.cos(w * point) for w, r in counts.items()), abs=1e-8)
        assert float(kernel.subs(theta, point)) == expected
        assert sympy.lambdify(theta, kernel, "numpy")(np.float64(point)) == expected
        assert sympy.lambdify(theta, kernel, "mpmath")(point) == expected
    assert float(kernel.doit().subs(theta, 0.7)) == pytest.approx(float(kernel.subs(theta, 0.7)))
    assert kernel.subs(theta, 0) == encoding.total


def test_kernels_are_named_and_unfold():
    quotient = sympy.sin(d * theta / 2) / sympy.sin(theta / 2)
    assert qf.kernel(qf.arithmetic(d, L), theta).doit() == quotient ** (2 * L)
    assert qf.kernel(qf.arithmetic(d), theta) == d * qf.FejerKernel(d - 1, theta)
    assert qf.kernel(qf.arithmetic(d), theta).doit() == quotient**2
    assert qf.kernel(qf.binary(n, L), theta) == qf.DirichletKernel(2**n, theta) ** (2 * L)
    assert qf.kernel(qf.pauli([a, b], 2), theta) == 256 * qf.CosineProduct(a, b, theta) ** 4
    assert qf.latex(qf.FejerKernel(d - 1, theta)) == r"F_{d - 1}\left(\theta\right)"
    assert (
        qf.DirichletKernel(d, theta).series(theta, 0, 3).removeO().expand()
        == (d - d * (d**2 - 1) * theta**2 / 24).expand()
    )


def test_huge_depths_stay_formulas():
    kernel = qf.kernel(qf.pauli([1, 3], 10**18), theta)
    assert "4**2000000000000000000" in str(kernel)
    assert len(str(qf.generating_function(qf.Encoding([0, 0, 5, 5], 10**18), 1))) < 200


def test_symbolic_growth_is_a_product():
    encoding = qf.Encoding([0, 1, 3], L, growth=7)
    for formula, variable in ((qf.kernel, theta), (qf.generating_function, z)):
        general, special = (
            formula(encoding, variable).subs(L, 3).doit(),
            formula(encoding.subs(L, 3), variable),
        )
        assert float((general / special).subs(variable, 0.9)) == pytest.approx(1)


@pytest.mark.parametrize(("encoding", "layers"), CASES)
def test_cauchy_integral_evaluates(encoding, layers):
    counts = convolved(layers)
    for frequency in [0, 1, half, max(counts), max(counts) + 1]:
        assert qf.cauchy_integral(encoding, frequency).doit() == counts[frequency]


def test_cauchy_integral_by_quadrature():
    integral = qf.cauchy_integral(qf.arithmetic(d, L), omega)
    assert isinstance(integral, sympy.Integral)
    integrand = sympy.lambdify(
        integral.variables, integral.function.subs({d: 4, L: 3, omega: 2}), "mpmath"
    )
    assert mpmath.quad(integrand, mpmath.linspace(-mpmath.pi, mpmath.pi, 9)) == pytest.approx(
        by_flint([(range(4), 3)])[2]
    )


@pytest.mark.parametrize(
    "encoding",
    [
        qf.arithmetic(d),
        qf.arithmetic(d, 2),
        qf.arithmetic(d, 3),
        qf.arithmetic(d, L),
        qf.arithmetic(3, L),
        qf.arithmetic(4, 2),
        qf.arithmetic(d, L, step=-2),
        qf.arithmetic(d, 2, step=a),
        qf.hamming(n, L),
        qf.pauli([3, -3], L),
        qf.pauli([half], L),
        qf.binary(n, L),
        qf.Encoding([1, 1, 3, 3], L),
        qf.pauli([1], L, growth=2),
        qf.pauli([1], L, growth=3),
        qf.Encoding([0, 1, 3], L),
        qf.Encoding([0, 1, 3], 2),
    ],
    ids=repr,
)
def test_closed_forms_hold_for_every_integer(encoding):
    formula = qf.redundancy_at(encoding, omega)
    for values in [
        {d: 1, L: 2, n: 1, a: 1},
        {d: 2, L: 1, n: 2, a: 3},
        {d: 5, L: 2, n: 2, a: -2},
        {d: 3, L: 3, n: 1, a: half},
    ]:
        concrete = encoding.subs(values)
        counts = convolved([concrete.eigenvalues(i) for i in range(concrete.depth)])
        special, top = formula.subs(values), int(max(counts))
        for frequency in [*range(-top - 7, top + 8), 50 * top + 50]:
            assert special.subs(omega, frequency).doit() == counts[frequency], (values, frequency)


def test_the_forms_are_the_expected_ones():
    assert qf.redundancy_at(qf.hamming(n, L), omega) == sympy.binomial(2 * n * L, n * L - omega)
    assert qf.redundancy_at(qf.arithmetic(d, 2), 0) == (2 * d**3 + d) / 3
    pieces = qf.redundancy_at(qf.arithmetic(d, 3), omega).args
    assert len(pieces) == 4 and all(piece.is_polynomial(d) for piece, _ in pieces)
    plain = sympy.Symbol("L")
    assert qf.redundancy_at(qf.arithmetic(3, plain), 0).subs(plain, 0).doit() == 1
    assert qf.redundancy_at(qf.arithmetic(d, L), half) == 0
    real = sympy.Symbol("omega", real=True)
    assert qf.redundancy_at(qf.hamming(2), real).subs(real, half) == 0


def test_closed_forms_in_several_directions():
    m, k = sympy.symbols("m k", integer=True)
    formula = qf.redundancy_at(qf.pauli([(1, 1), (0, 2)], L), (m, k)).subs(L, 2)
    counts = convolved_vectors([[(0, 0), (1, 1)], [(0, 0), (0, 2)]] * 2)
    assert all(
        formula.subs({m: i, k: j}) == counts[i, j] for i in range(-3, 4) for j in range(-7, 8)
    )
    expected = sympy.binomial(2 * L, L - m) * sympy.binomial(2 * L, L - 1)
    assert qf.redundancy_at(qf.pauli([1, sqrt(2)], L), m + sqrt(2)) == expected
    assert qf.redundancy_at(qf.pauli([a, b], 2), a - b) == 16


@pytest.mark.parametrize(
    "encoding",
    [
        *(encoding for encoding, _ in CASES[:6] + CASES[7:]),
        qf.arithmetic(d, L),
        qf.arithmetic(d, L, step=a),
        qf.pauli([a, b], L),
        qf.stack(qf.Encoding([0, 1, 3], L), qf.hamming(n), qf.arithmetic(d, 2)),
    ],
    ids=repr,
)
def test_recurrence_holds_everywhere(encoding):
    equation = qf.recurrence(encoding, omega)
    values = {d: 4, L: 2, n: 3, a: 3, b: 5}
    concrete = encoding.subs(values)
    counts = convolved([concrete.eigenvalues(i) for i in range(concrete.depth)])
    difference, r = (equation.lhs - equation.rhs).subs(values), sympy.Function("r")
    assert difference.has(r(omega))
    for frequency in {w + shift for w in counts for shift in (0, 1, 4)}:
        assert (
            difference.subs(omega, frequency)
            .replace(r, lambda w: sympy.S(counts[w.expand()]))
            .expand()
            == 0
        )


@pytest.mark.parametrize("encoding", [qf.arithmetic(300, L), qf.arithmetic(d, L), qf.binary(6, 9)])
def test_an_arithmetic_recurrence_has_three_earlier_terms(encoding):
    assert len(qf.recurrence(encoding).rhs.args) == 3


def test_a_recurrence_with_a_symbolic_length_twice():
    encoding = qf.pauli([1, -1], L, growth=2)
    equation, counts = qf.recurrence(encoding, omega).subs(L, 2), by_flint([(range(4), 2)])
    for frequency in range(-8, 14):
        assert (equation.lhs - equation.rhs).subs(omega, frequency).replace(
            sympy.Function("r"), lambda w: sympy.S(counts.get(w, 0))
        ) == 0


@pytest.mark.parametrize(
    "encoding",
    [
        qf.arithmetic(d, 2, growth=d),
        qf.stack(qf.binary(d), qf.pauli([2**d])),
        qf.pauli([half, 2 * d + 1], d),
    ],
    ids=repr,
)
def test_a_size_in_the_eigenvalues_is_a_whole_number(encoding):
    concrete = encoding.subs(d, 3)
    counts = convolved([concrete.eigenvalues(i) for i in range(concrete.depth)])
    for frequency in (0, 1, d + 1):
        assert (
            qf.redundancy_at(encoding, frequency).subs(d, 3).doit()
            == counts[sympy.S(frequency).subs(d, 3)]
        )


def test_a_long_finite_sum_adds_up():
    formula = qf.redundancy_at(qf.arithmetic(5, L), 0).subs(L, 200)
    assert formula.doit() == by_flint([(range(5), 200)])[0]
    assert float(formula) == pytest.approx(float(formula.doit()))


def test_a_plain_frequency_on_an_irrational_lattice():
    plain = sympy.Symbol("omega")
    formula = qf.redundancy_at(qf.pauli([1, sqrt(2)]), plain)
    assert [formula.subs(plain, w) for w in (0, sqrt(2), 1 - sqrt(2), 2)] == [4, 2, 1, 0]
    assert (
        qf.cauchy_integral(qf.Encoding([0, 1, 4], 3), plain).subs(plain, 3.0).doit()
        == by_flint([([0, 1, 4], 3)])[3]
    )
