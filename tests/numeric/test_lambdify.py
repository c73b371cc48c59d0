import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from oracles import by_flint

import qfmsym as qf

d, L = sympy.symbols("d L", positive=True, integer=True)
omega = sympy.Symbol("omega", integer=True)
x = sympy.Symbol("x")


def test_the_central_binomial():
    share = qf.lambdify(L, sympy.binomial(2 * L, L) / 4**L)
    assert share(600) == pytest.approx(0.023028145, abs=1e-9)
    small = np.arange(1, 700)
    assert share(small) == pytest.approx(
        [math.comb(2 * k, k) / 4**k for k in range(1, 700)], rel=1e-12
    )
    large = np.array([10**6, 10**12, 10**18])
    assert share(large) == pytest.approx(
        (1 - 1 / (8.0 * large)) / np.sqrt(np.pi * large), rel=1e-12, abs=0
    )


@pytest.mark.parametrize(
    ("encoding", "size", "layers"),
    [
        (qf.hamming(1, L), 2, 900),
        (qf.arithmetic(d), 50, 1),
        (qf.arithmetic(d, 8), 100, 8),
        (qf.arithmetic(d, L), 5, 230),
        (qf.arithmetic(d, L, step=3), 4, 6),
    ],
    ids=repr,
)
def test_closed_forms_where_terms_cancel_or_overflow(encoding, size, layers):
    step = encoding.basis[0]
    counts, total = by_flint([(range(0, size * step, step), layers)]), size ** (2 * layers)
    top = max(counts)
    frequencies = sorted(
        {*np.linspace(-top - 5, top + 5, 41).astype(int).tolist(), top, top - 1, top - 40}
    )
    share = qf.lambdify([d, L, omega], qf.redundancy_at(encoding, omega) / encoding.total)
    expected = [counts.get(w, 0) / total for w in frequencies]
    assert share(size, layers, frequencies) == pytest.approx(expected, rel=1e-10, abs=1e-310)


@pytest.mark.parametrize("formula", [qf.laplace, qf.edgeworth, qf.saddle_point])
@pytest.mark.parametrize(
    "encoding",
    [
        qf.Encoding([1, 2, 5, 7], L),
        qf.arithmetic(d, L),
        qf.stack(qf.Encoding([0, 3], L), qf.hamming(1)),
    ],
    ids=repr,
)
@pytest.mark.parametrize("normalized", [True, False])
def test_both_back_ends_agree_with_sympy(formula, encoding, normalized):
    expr = formula(encoding, omega, 2, normalized)
    layers, frequencies = (
        np.array([[3], [260], [10**5], [10**13]]),
        np.array([0, -1, 8, 777, 1040, 1500, 4 * 10**6]),
    )
    floats = qf.lambdify([d, L, omega], expr)(5, layers, frequencies)
    precise = qf.lambdify([d, L, omega], expr, "mpmath")(5, layers, frequencies)
    assert floats.shape == precise.shape == (4, 7)
    fits = abs(precise) < np.finfo(float).max
    assert np.isinf(floats[~fits]).all()
    assert floats[fits] == pytest.approx(precise[fits].astype(float), rel=1e-9, abs=1e-305)
    assert abs(precise[1, 3] / expr.subs({d: 5, L: 260, omega: 777}).evalf(30) - 1) < 1e-14


def test_a_long_array_beside_a_scalar():
    frequencies = np.arange(-50_000, 50_000)
    values = qf.lambdify([L, omega], qf.laplace(qf.hamming(1, L), omega, normalized=True))(
        10**8, frequencies
    )
    np.testing.assert_allclose(
        values, np.exp(-(frequencies**2) / 1e8) / math.sqrt(math.pi * 1e8), rtol=1e-12
    )


def test_mpmath_follows_the_working_precision():
    with mpmath.workdps(60):
        value = qf.lambdify([L, omega], qf.redundancy_at(qf.hamming(1, L), omega), "mpmath")(
            5000, 3
        )
        assert abs(value / math.comb(10000, 4997) - 1) < 1e-59


@pytest.mark.parametrize(
    ("expr", "point", "expected"),
    [
        ((2**x + 3**x) / (3**x + 1), 2000, 1),
        (sympy.exp(x) / x**60, 1000, math.exp(1000 - 60 * math.log(1000))),
        (sympy.sqrt(x**2 + 1) - x, 1e9, 5e-10),
        (sympy.factorial(x) / sympy.factorial(x - 1), 500, 500),
        ((-2) ** x, 3, -8),
        ((1 + 1 / x) ** x, 1e15, math.e),
        (sympy.Mod(x, 3), 10**18 + 1, 2),
        (sympy.Integer(10) ** 400 * x**50, 1e-8, 1),
        (sympy.exp(sympy.I * x), math.pi / 2, 1j),
        (x**2, Fraction(1, 2), 0.25),
        (sympy.S(7), 1, 7),
        (sympy.expand((x - 1) ** 10), 1 + 2**-7, 2.0**-70),
        (sympy.Piecewise((1, sympy.Eq(sympy.Mod(x, 3), 1)), (2, True)), 10**11, 1),
        (sympy.sinc(x), 1e12, math.sin(1e12) / 1e12),
    ],
    ids=str,
)
def test_other_traps(expr, point, expected):
    assert qf.lambdify(x, expr)(point) == pytest.approx(expected, rel=1e-11, abs=0)


def test_float_frequencies_on_a_lattice():
    for unit in (sympy.Rational(1, 10), sympy.sqrt(2)):
        function = qf.lambdify(x, qf.redundancy_at(qf.arithmetic(4, 3, step=unit), x))
        assert function(np.arange(10) * float(unit)) == pytest.approx(
            list(by_flint([(range(4), 3)]).values())[9:]
        )
        assert function(0.55) == 0


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
@pytest.mark.parametrize(
    "grid", [np.linspace(-10, 10, 201), np.arange(-1, 1, 0.1), np.float32([0.3, -0.7])], ids=len
)
def test_computed_grids_lie_on_the_lattice(grid, backend):
    values = qf.lambdify(x, qf.laplace(qf.arithmetic(3, 50, 0.1), x, normalized=True), backend)(
        grid
    )
    steps = np.rint(10 * grid.astype(float))
    assert values.astype(float) == pytest.approx(
        np.exp(-0.0075 * steps**2) * math.sqrt(0.0075 / math.pi), rel=1e-6
    )


def test_a_saddle_point_in_symbolic_eigenvalues_up_to_the_edge():
    a, b = sympy.symbols("a b")
    values = qf.lambdify([a, b, x], qf.saddle_point(qf.Encoding([0, a, b], 50), x, 1))(
        1, 3, [10, 150]
    )
    assert values == pytest.approx([float(by_flint([([0, 1, 3], 50)])[10]), 1], rel=1e-4)


def test_undefined_points_are_nan_and_bad_input_is_an_error():
    assert np.isnan(qf.lambdify(x, 1 / x + sympy.tan(sympy.pi * x))([0, 0.5])).all()
    assert np.isnan(qf.lambdify(x, sympy.sqrt(x))([-1, np.nan])).all()
    for call, cause in [
        (lambda: qf.lambdify(L, L * d), "also has the symbols d"),
        (lambda: qf.lambdify("x", x), "SymPy symbol"),
        (lambda: qf.lambdify(x, "x + 1"), "SymPy expression"),
        (lambda: qf.lambdify(x, x, "torch"), "backend"),
        (lambda: qf.lambdify(x, x)(1, 2), "2 arguments"),
        (lambda: qf.lambdify(x, x)("1"), "real numbers"),
        (lambda: qf.lambdify(x, sympy.Function("f")(x))(1), "cannot be evaluated"),
    ]:
        with pytest.raises(qf.QfmsymError, match=cause):
            call()
