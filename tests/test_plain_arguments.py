"""The public functions read their flags and counts, and refuse a bad one in our own words."""

import numpy as np
import pennylane as qml
import pytest
import qiskit
import sympy
from qiskit.circuit import Parameter

import qfmsym as qf

X = sympy.Symbol("x", real=True)
N = sympy.Symbol("n", positive=True, integer=True)
ENCODING = qf.hamming(1, 40)
ANGLE = qf.angle_encoding(1, 1)
SAMPLES = np.linspace(0, 1, 8)[:, None]
PAIR = SAMPLES, np.arange(8) % 2
QASM = 'OPENQASM 3; include "stdgates.inc"; input float x; qubit q; rx(x) q;'
HUGE = 10**400


@qml.qnode(qml.device("default.qubit"))
def qnode(x):
    qml.RX(x, 0)
    return qml.expval(qml.Z(0))


def qiskit_circuit():
    circuit = qiskit.QuantumCircuit(1)
    circuit.rx(Parameter("x"), 0)
    return circuit


# Each row is a function, its first arguments, further arguments by name, and its flags.
CALLS = [
    (qf.Circuit, (1, [qf.gates.rx(X, 0)], "Z", X), {}, "products"),
    (qf.from_qasm, (QASM, "Z", "x"), {}, "products"),
    (qf.from_qiskit, (qiskit_circuit(), "Z", "x"), {}, "products"),
    (qf.from_pennylane, (qnode, X), {"inputs": X}, "products ideal"),
    (qf.reuploading, (qf.hamming(1),), {}, "pad"),
    (qf.average_state, (ANGLE, SAMPLES), {}, "exact"),
    (qf.excess_purity, (ANGLE, SAMPLES), {}, "exact unbiased"),
    (qf.train_classifier, (ANGLE, PAIR, PAIR), {"epochs": 1}, "shuffle"),
    (qf.accuracy_study, (PAIR, PAIR, [1], 1), {"epochs": 1}, "shuffle"),
    (qf.tutorial_digits, (), {}, "averaged"),
    (qf.design, ([1, 2, 1], 2), {}, "pauli identical progress"),
    (qf.realize, ([1, 2, 1],), {}, "pauli"),
    (qf.laplace, (ENCODING, 0), {}, "normalized strict"),
    (qf.edgeworth, (ENCODING, 0), {}, "normalized strict"),
    (qf.saddle_point, (ENCODING, 0), {}, "normalized strict"),
    (qf.sample, (ENCODING, 3), {}, "distinct"),
    (qf.redundancy(ENCODING).to_numpy, (), {}, "normalized"),
    (qf.check_identity, (N, N), {"seconds": None}, "asymptotic"),
    (qf.check, (2, qf.hamming(1), 0), {"seconds": None}, "asymptotic"),
]
FLAGS = [
    pytest.param(function, first, named, flag, id=f"{function.__name__}-{flag}")
    for function, first, named, flags in CALLS
    for flag in flags.split()
]


@pytest.mark.parametrize(("function", "first", "named", "flag"), FLAGS)
def test_a_flag_is_a_truth_value(function, first, named, flag):
    assert function(*first, **named, **{flag: np.False_}) is not None
    for value in (np.array([True, False]), np.array([]), "no", HUGE, X > 0):
        with pytest.raises(qf.QfmsymError, match=f"{flag} must be True"):
            function(*first, **named, **{flag: value})


def test_a_numpy_flag_asks_for_a_limit():
    assert qf.check_identity(N + 1, N, asymptotic=np.True_, seconds=None)
    assert qf.check_identity(N + 1, N, asymptotic=np.False_, seconds=None).status == "refuted"


@pytest.mark.parametrize(
    ("function", "first", "name"),
    [
        (qf.train_classifier, (ANGLE, PAIR, PAIR), "epochs"),
        (qf.train_classifier, (ANGLE, PAIR, PAIR), "layers"),
        (qf.accuracy_study, (PAIR, PAIR, [1]), "epochs"),
        (qf.accuracy_study, (PAIR, PAIR, [1]), "layers"),
        (qf.accuracy_study, (PAIR, PAIR, [1]), "seeds"),
        (qf.design, ([1], 1), "layers"),
        (qf.check_identity, (N, N), "instances"),
    ],
)
def test_a_count_has_a_limit(function, first, name):
    for value in (10**9, HUGE):
        with pytest.raises(qf.TooLarge, match=f"{name} must be at most"):
            function(*first, **{name: value})
    with pytest.raises(qf.QfmsymError, match=f"{name} must be a whole number"):
        function(*first, **{name: np.array([1, 2])})


@pytest.mark.parametrize("value", [HUGE, -HUGE, np.array([0.5, 0.5])], ids=["up", "down", "array"])
def test_a_real_argument_must_fit_a_float(value):
    state = np.eye(2) / 2
    with pytest.raises(qf.QfmsymError, match="prior is a probability"):
        qf.best_accuracy(state, state, value)
    with pytest.raises(qf.QfmsymError, match="seconds must be"):
        qf.check_identity(N, N, seconds=value)


@pytest.mark.parametrize("name", ["gate", "entangler"])
def test_a_choice_is_text(name):
    for value in (10**5000, np.array(["ry", "ring"])):
        with pytest.raises(qf.QfmsymError, match=f"{name} must be one of"):
            qf.angle_encoding(1, 1, **{name: value})
