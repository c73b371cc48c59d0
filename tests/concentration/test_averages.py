import itertools
import math
import tracemalloc
from itertools import pairwise

import mpmath
import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import unitary_group
from sympy import Rational, exp, pi, stats

import qfmsym as qf
from qfmsym.circuits import gates as g

x, y, w, mu = sympy.symbols("x y w mu", real=True)
sigma = sympy.Symbol("sigma", positive=True)
TABLE = {
    False: (
        [1.984247, 0.525644, 0.196486, 0.051629, 0.022792],
        [1.862880, 0.606440, 0.152989, 0.041737, 0.009023],
    ),
    True: (
        [5.602282, 3.760555, 1.911874, 0.943165, 0.342583],
        [5.633590, 3.597815, 1.958188, 1.167533, 0.246626],
    ),
}


def by_pennylane(circuit, points, chances, weights=()):
    tapes = (
        qml.workflow.construct_tape(circuit.to_pennylane())(np.array(p, float), weights)
        for p in points
    )
    states = np.array(
        [
            qml.device("default.qubit", wires=circuit.qubits).execute(
                t.copy(measurements=[qml.state()])
            )
            for t in map(ordered(circuit), tapes)
        ]
    )
    return (states.T * chances) @ states.conj()


def ordered(circuit):
    return lambda tape: tape.copy(operations=[*tape.operations, *map(qml.I, range(circuit.qubits))])


@pytest.mark.parametrize("averaged", [False, True])
def test_the_tutorials_divergences(averaged):
    rows = qf.concentration_study(*qf.tutorial_digits(averaged).train).rows
    assert [row.depth for row in rows] == [2, 3, 4, 6, 8]
    for label, expected in zip((3, 6), TABLE[averaged]):
        assert [row.divergence[label] for row in rows] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("gate", "entangler"), list(itertools.product(["ry", "u3"], ["ring", "chain", "cz", None]))
)
def test_samples_against_pennylane(gate, entangler):
    circuit, data = (
        qf.angle_encoding(3, 11, gate, entangler),
        np.random.default_rng(0).normal(size=(9, 11)),
    )
    expected = by_pennylane(circuit, data, 1 / 9)
    assert qf.average_state(circuit, data) == pytest.approx(expected)
    assert qf.excess_purity(circuit, data) == pytest.approx(
        8 * np.trace(expected @ expected).real - 1
    )


@pytest.mark.parametrize("centre", [0.3, -40.25, 1e15, 10**30 + 1])
def test_the_float_average_is_the_exact_one_rounded(centre):
    circuit = qf.Circuit(
        2, [g.ry(x + 0.5, 0), g.rx(2 * y, 1), g.cnot(0, 1), g.rx(x, 1)], "ZI", (x, y)
    )
    data = [stats.Normal("a", centre, 0.4), stats.Uniform("b", -0.2, 0.9)]
    expected = np.array(qf.average_state(circuit, data, exact=True).evalf(60), complex)
    assert np.allclose(qf.average_state(circuit, data), expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize("qubits", [2, 4, 7])
def test_samples_shared_between_threads_each_count_once(qubits):
    circuit, generator = qf.angle_encoding(qubits, 11, "u3"), np.random.default_rng(0)
    points, chosen = (
        generator.normal(size=(5, 11)),
        generator.integers(5, size=2 ** (20 - qubits) - 3),
    )
    expected = by_pennylane(circuit, points, np.bincount(chosen) / len(chosen))
    assert np.allclose(qf.average_state(circuit, points[chosen]), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("unbiased", [False, True])
@pytest.mark.parametrize(("count", "max_bytes"), [(5, 2e9), (40, 2e9), (15, 6e5)])
def test_each_route_to_the_purity(count, max_bytes, unbiased):
    circuit, data = (
        qf.angle_encoding(4, 14, "u3"),
        np.random.default_rng(1).normal(size=(count, 14)),
    )
    states = [qf.average_state(circuit, row[None]) for row in data]
    overlaps = [
        np.trace(a @ b).real
        for a, b in itertools.product(states, repeat=2)
        if not (unbiased and a is b)
    ]
    assert qf.excess_purity(circuit, data, unbiased=unbiased, max_bytes=max_bytes) == pytest.approx(
        16 * np.mean(overlaps) - 1
    )


def peak(work):
    tracemalloc.start()
    work()
    found = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return found


def test_memory_with_threads():
    circuit, data = qf.angle_encoding(4, 8), np.ones((800_000, 8), np.float32)
    assert peak(lambda: qf.average_state(circuit, data)) < 2 * peak(
        lambda: qf.average_state(circuit, data[:40_000])
    )


def test_memory(monkeypatch):
    monkeypatch.setattr(
        "os.cpu_count", lambda: 1
    )  # with threads the peak depends on how they overlap
    circuit, data = qf.angle_encoding(4, 8), np.ones((400_000, 8), np.float32)
    assert peak(lambda: qf.average_state(circuit, data)) < 1.3 * peak(
        lambda: qf.average_state(circuit, data[:20_000])
    )
    wide = qf.angle_encoding(16, 16)
    assert peak(lambda: qf.excess_purity(wide, np.ones((20, 16)))) < 60e6
    with pytest.raises(qf.TooLarge, match="excess_purity"):
        qf.average_state(wide, np.ones((20, 16)))


GATES = [
    lambda a, p, q: g.ry(a, p),
    lambda a, p, q: g.u3(a, 0.4, a, p),
    lambda a, p, q: g.crx(a, p, q),
    lambda a, p, q: g.rzz(a, p, q),
    lambda a, p, q: g.cnot(p, q),
    lambda a, p, q: g.cy(p, q),
    lambda a, p, q: g.t(p),
    lambda a, p, q: g.evolution({"XI": 1, "ZY": 2}, a, [p, q]),
    lambda a, p, q: g.unitary(unitary_group.rvs(4, random_state=0), [p, q]),
]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(GATES),
            st.sampled_from([x, 2 * y, x - y + 1, w * x, w]),
            st.permutations([0, 1, 2]),
        ),
        max_size=6,
    )
)
def test_discrete_features_against_enumeration(chosen):
    gates = [
        g.state([0.6, 0, 0.48j, 0.64], [2, 0]),
        g.rx(w, 1),
        *(gate(a, *qubits[:2]) for gate, a, qubits in chosen),
    ]
    circuit, outcomes = (
        qf.Circuit.assembled(3, gates, "ZII", [x, y]),
        {-1: Rational(1, 4), Rational(1, 2): Rational(3, 4)},
    )
    data = [stats.FiniteRV("a", outcomes), 2 * stats.Die("b", 3) - 1]
    samples = np.array(list(itertools.product([-1, 0.5, 0.5, 0.5], [1, 3, 5])))
    assert qf.average_state(circuit, data, [0.7]) == pytest.approx(
        qf.average_state(circuit, samples, [0.7]), abs=1e-12
    )
    assert qf.excess_purity(circuit, data, weights=[0.7]) == pytest.approx(
        qf.excess_purity(circuit, samples, weights=[0.7])
    )


CONTINUOUS = [
    stats.Normal("x", 0.3, 0.8),
    stats.Uniform("x", -1, 2),
    stats.Exponential("x", 2),
    stats.Gamma("x", 3, 0.5),
]
CONTINUOUS += [
    stats.Laplace("x", 1, 0.5),
    stats.Beta("x", 2, 3),
    stats.Logistic("x", 0.5, 0.3),
    stats.Rayleigh("x", 1),
]


@pytest.mark.parametrize("variable", CONTINUOUS, ids=lambda v: type(v.pspace.distribution).__name__)
def test_a_feature_uploaded_twice_against_quadrature(variable):
    circuit = qf.Circuit(2, [g.ry(x, 0), g.cnot(0, 1), g.h(0), g.rz(x / 2, 0), g.rx(x, 1)], "ZI", x)
    low, high = variable.pspace.domain.set.inf, variable.pspace.domain.set.sup
    edges = np.linspace(max(float(low), -20), min(float(high), 22), 43)
    nodes, weights = np.polynomial.legendre.leggauss(12)
    points = (edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2).ravel()
    chances = sympy.lambdify(x, stats.density(variable)(x), "mpmath")
    mass = (
        np.array([float(chances(p)) for p in points])
        * np.outer(np.diff(edges) / 2, weights).ravel()
    )
    expected = sum(m * qf.average_state(circuit, [p]) for m, p in zip(mass, points))
    assert qf.average_state(circuit, [variable]) == pytest.approx(expected, abs=1e-7)


def test_formulas():
    assert qf.excess_purity(qf.angle_encoding(1, 3), stats.Normal("x", 0, sigma)) == exp(
        -3 * sigma**2
    )
    circuit = qf.Circuit(2, [g.ry(x, 0), g.cnot(0, 1), g.u3(y, x, w, 1)], "ZI", [x, y])
    data, at = (
        [stats.Normal("x", mu, sigma), stats.Uniform("y", 0, sigma)],
        {mu: 0.3, sigma: 1.1, w: 0.5},
    )
    numbers = [stats.Normal("x", 0.3, 1.1), stats.Uniform("y", 0, 1.1)]
    assert np.array(qf.average_state(circuit, data).subs(at), complex) == pytest.approx(
        qf.average_state(circuit, numbers, [0.5])
    )
    assert complex(qf.excess_purity(circuit, data).subs(at)) == pytest.approx(
        qf.excess_purity(circuit, numbers, weights={w: 0.5})
    )
    assert (
        qf.average_state(qf.angle_encoding(2, 2), stats.Uniform("x", -pi, pi), exact=True)
        == sympy.eye(4) / 4
    )


def test_tiny_excesses_keep_their_digits():
    data = [stats.Normal(f"x{i}", np.pi / 2 * (i == 2), 5) for i in range(9)]
    assert qf.excess_purity(qf.angle_encoding(3, 9), data) == pytest.approx(
        1.92875e-22, rel=1e-5, abs=0
    )
    assert qf.concentration_bound(3, 3, 5) * math.log(2) == pytest.approx(
        1.85288e-22, rel=1e-5, abs=0
    )
    for depth in (3, 40):
        found = qf.excess_purity(qf.angle_encoding(1, depth), stats.Normal("x", 1, 5))
        assert abs(found / mpmath.exp(-25 * depth) - 1) < 1e-10
    # These terms cancel to 1e-20 of their size.
    near = stats.FiniteRV("x", {1: Rational(1, 2), 1 + pi + Rational(1, 10**20): Rational(1, 2)})
    circuit = qf.Circuit(1, [g.rx(0.3, 0), g.ry(x, 0), g.rx(-0.3, 0)], "Z", x)
    assert qf.excess_purity(circuit, [near]) == pytest.approx(math.sin(0.3) ** 2)
    undone = qf.Circuit(1, [g.rx(0.3, 0), g.rx(-0.3, 0), g.ry(x, 0)], "Z", x)
    assert qf.excess_purity(undone, [near]) == pytest.approx(0.25e-40, rel=1e-9, abs=0)
    assert qf.excess_purity(undone, [stats.Normal("x", 0, 10)]) == pytest.approx(
        math.exp(-100), rel=1e-9, abs=0
    )
    assert qf.excess_purity(qf.angle_encoding(8, 16), stats.Uniform("x", -pi, pi)) >= 0


def test_divergences_against_pennylane():
    rho, tau = (
        m @ m.conj().T / np.linalg.norm(m) ** 2
        for m in np.random.default_rng(0).normal(size=(2, 4, 4, 2)) @ [1, 1j]
    )
    assert qf.fidelity(rho, tau) == pytest.approx(qml.math.fidelity(rho, tau))
    assert qf.trace_distance(rho, tau) == pytest.approx(qml.math.trace_distance(rho, tau))
    assert qf.best_accuracy(rho, tau) == pytest.approx(0.5 + qml.math.trace_distance(rho, tau) / 2)
    assert qf.renyi2(rho, tau) == pytest.approx(
        np.log2(np.trace(rho @ rho @ np.linalg.inv(tau)).real)
    )
    assert qf.renyi2(rho) == pytest.approx(qf.renyi2(rho, np.eye(4) / 4))


def test_singular_states():
    turn = unitary_group.rvs(3, random_state=0)
    inside, outside, half = (
        turn @ np.diag(d) @ turn.conj().T for d in ([1, 0, 0], [0.5, 0, 0.5], [0.5, 0.5, 0])
    )
    assert (qf.renyi2(inside, half), qf.renyi2(outside, half)) == (pytest.approx(1), math.inf)
    assert qf.fidelity(inside, half) == pytest.approx(0.5, abs=1e-12)
    assert qf.renyi2(np.eye(2) / 2, np.diag([1, 1e-30])) == pytest.approx(math.log2(0.25e30))
    assert qf.renyi2(sympy.diag(sigma, 1 - sigma), sympy.diag(1, 0)) == sympy.oo


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: qf.average_state(c, np.ones((5, 3))), "2 inputs"),
        (lambda c: qf.average_state(c, [[1, np.nan]]), "finite"),
        (lambda c: qf.average_state(c, np.ones((0, 2))), "at least one"),
        (lambda c: qf.excess_purity(c, [[1, 2]], unbiased=True), "two samples"),
        (lambda c: qf.average_state(c, [stats.Normal("x", 0, 1)] * 2), "same random variable"),
        (lambda c: qf.average_state(c, stats.Normal("x", 0, 1) ** 2), "affine"),
        (lambda c: qf.average_state(c, stats.LogNormal("x", 0, 1)), "no closed form"),
        (lambda c: qf.renyi2(np.eye(2)), "trace 1"),
        (lambda c: qf.fidelity(np.diag([2, -1]), [1, 0]), "negative"),
        (lambda c: qf.trace_distance([1, 0], [1, 0, 0]), "one dimension"),
        (lambda c: qf.angle_encoding(2, 4, "rw"), "ry, u3"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(qf.QfmsymError, match=cause):
        call(qf.angle_encoding(2, 2))


@pytest.mark.parametrize(
    "variable",
    [
        stats.QuadraticU("x", 1, 3),
        stats.Triangular("x", 0, 2, 0),
        stats.Triangular("x", 0, 2, 0.5),
        stats.Chi("x", 3),
    ],
    ids=str,
)
def test_awkward_characteristic_functions_against_quadrature(variable):
    t = sympy.Symbol("t")
    pdf, edges = sympy.lambdify(t, stats.density(variable)(t), "math"), [0, 0.5, 1, 2, 3, 12]
    parts = [
        sum(quad(lambda v, f=f: pdf(v) * f(v), a, b)[0] for a, b in pairwise(edges))
        for f in (np.cos, np.sin)
    ]
    assert qf.excess_purity(qf.angle_encoding(1, 1), variable) == pytest.approx(
        parts[0] ** 2 + parts[1] ** 2
    )


def test_float_parameters_keep_a_tiny_excess():
    circuit = qf.angle_encoding(1, 1)
    expected = abs(0.7 + 0.3 * np.exp(1j)) ** 800
    assert qf.excess_purity(circuit, stats.Binomial("x", 400, 0.3)) == pytest.approx(
        expected, rel=1e-9, abs=0
    )
    assert qf.excess_purity(circuit, stats.Normal("x", 1e200, 1)) == pytest.approx(np.exp(-1))


def test_features_that_only_look_affine_are_refused():
    x = stats.Normal("x", 0, 1)
    step = sympy.Piecewise((sympy.pi, x > 0), (0, True))
    for feature in (step, x - stats.Expectation(x), sympy.I * x, stats.Bernoulli("b", 0.3, 1, 1)):
        with pytest.raises(qf.QfmsymError):
            qf.excess_purity(qf.angle_encoding(1, 1), feature)


def test_divergences_of_exact_states():
    sigma = sympy.Symbol("sigma", positive=True)
    rho = qf.average_state(qf.angle_encoding(1, 3), stats.Normal("x", 0, sigma))
    assert qf.renyi2(rho.subs(sigma, 5)) == pytest.approx(np.exp(-75) / np.log(2), rel=1e-9, abs=0)
    assert qf.renyi2(rho, [1, 0]) == sympy.oo
    for other in (np.eye(2), qf.average_state(qf.angle_encoding(1, 1), [0.3])):
        with pytest.raises(qf.QfmsymError):
            qf.renyi2(rho, other)
    near = np.diag([0.5 + 1e-10, 0.5 - 1e-10])
    assert qf.renyi2(near, np.eye(2) / 2) == pytest.approx(4e-20 / np.log(2), rel=1e-5, abs=0)


def test_tables_are_read_by_their_column_names():
    circuit, data = qf.angle_encoding(2, 2), np.random.default_rng(0).uniform(0, 3, (60, 2))
    table, labels = pd.DataFrame(data, columns=["x0", "x1"]), data[:, 0] > 1.5
    assert np.allclose(
        qf.average_state(circuit, table[["x1", "x0"]]), qf.average_state(circuit, data)
    )
    table.columns = ["a", "b"]
    swapped = qf.train_classifier(circuit, (table, labels), (table[["b", "a"]], labels))
    assert swapped.history == qf.train_classifier(circuit, (data, labels), (data, labels)).history
    with pytest.raises(qf.QfmsymError, match="missing"):
        qf.concentration_study(table, [np.nan] * 4 + ["a", "b"] * 28)
