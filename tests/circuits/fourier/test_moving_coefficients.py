"""A look-up among weight sets with different frequencies matches as it does for each set alone."""

import pickle

import numpy as np
import pytest
import sympy

import qfmsym as qf
from qfmsym import gates

x, y, a, b, k, m = sympy.symbols("x y a b k m")
CIRCUIT = qf.Circuit(
    1,
    [gates.ry(a, 0), gates.rx(k * x, 0), gates.ry(b, 0), gates.rx(m * x, 0)],
    "Z",
    x,
    weights=[a, k, b, m],
)
WEIGHTS = np.array(
    [
        [0.4, 0.1, 1.1, 0.2],
        [0.9, 0.1, 0.3, 0.2],
        [0.4, 0.3, 0.7, 0.3],
        [0.4, float(np.float32(0.3)), 0.7, 1.0],
        [0.5, 0.3, 0.6, 1000.0],
        [0.2, 2**0.5, 0.8, 1 / 3],
    ]
)


@pytest.fixture(scope="module")
def alone():
    return [qf.coefficients(CIRCUIT, weights) for weights in WEIGHTS]


@pytest.mark.parametrize(
    "omega",
    [
        0,
        0.3,
        0.1 + 0.2,
        0.1 + 0.2 - 0.3,
        np.float32(0.3),
        np.float32(0.6),
        0.3 + 3e-12,
        0.3000001,
        "3/10",
        1 / 3,
        sympy.sqrt(2) - sympy.Rational(1, 3),
        np.float32(2**0.5),
    ],
    ids=repr,
)
def test_each_weight_set_gives_what_it_gives_alone(alone, omega):
    expected = [own[omega] for own in alone]
    assert qf.coefficients(CIRCUIT, WEIGHTS)[omega] == pytest.approx(expected, abs=1e-14)


def test_a_float32_finds_its_frequency_and_a_typed_neighbour_does_not():
    found = qf.coefficients(CIRCUIT, WEIGHTS[[0, 2]])
    assert found[np.float32(0.3)] == pytest.approx([found[k + m][0], found[k][1] + found[m][1]])
    assert found[np.float32(0.3)][0] != 0
    assert not found[0.3000001].any()


def test_look_ups_keep_the_shape_and_outlive_the_weights():
    weights = WEIGHTS.reshape(2, 3, 4).copy()
    found = pickle.loads(pickle.dumps(qf.coefficients(CIRCUIT, weights)))
    kept = qf.coefficients(CIRCUIT, weights)
    weights[:] = 0
    expected = qf.coefficients(CIRCUIT, WEIGHTS)[0.3].reshape(2, 3)
    assert found[0.3] == pytest.approx(expected)
    assert kept[0.3] == pytest.approx(expected)


def test_each_feature_is_matched():
    circuit = qf.Circuit(1, [gates.rx(k * x, 0), gates.rx(y / 10, 0)], "Z", [x, y])
    found = qf.coefficients(circuit, [[0.3], [0.7]])
    assert found[np.float32(0.3), np.float32(0.1)] == pytest.approx([0.5, 0])
