"""Branches on plain SymPy expressions, and the global state that importing must leave alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pennylane as qml
import pytest
import sympy

import qfmsym as qf

x, hidden, placeholder = sympy.symbols("x hidden placeholder")


def imported(before):
    def body(x):
        before(x)
        qml.RY(hidden, 0)
        qml.RX(x, 0)
        return qml.expval(qml.Z(0))

    return qf.from_pennylane(qml.QNode(body, qml.device("default.qubit", seed=0)), x, inputs=x)


@pytest.mark.parametrize(
    "condition",
    [
        lambda x: hidden == 2,
        lambda x: hidden != 2.5,
        lambda x: hidden,
        lambda x: hidden in [2, 3],
        lambda x: hidden in {2, 3},
        lambda x: {2: True}.get(hidden),
        lambda x: sympy.Integer(2) == hidden,
        lambda x: sympy.Float(2) == hidden,
        lambda x: np.any(np.array([hidden]) == 2),
        lambda x: sympy.sin(x) == 0.3,
        lambda x: sympy.cos(x) == x,
        lambda x: sympy.floor(x) in {3, 4},
        lambda x: qml.cond(hidden, qml.Y)(0),
    ],
)
def test_a_branch_on_a_plain_expression_is_an_error(condition):
    methods = dict(vars(sympy.Expr))
    with pytest.raises(qf.QfmsymError, match="control flow"):
        imported(lambda x: qml.X(0) if condition(x) else None)
    assert dict(vars(sympy.Expr)) == methods


def test_a_branch_in_a_users_decomposition_is_an_error():
    class Flip(qml.operation.Operation):
        @staticmethod
        def compute_decomposition(angle, wires):
            return [qml.X(wires)] if angle == 3 else []

    with pytest.raises(qf.QfmsymError, match="control flow"):
        imported(lambda x: Flip(hidden, 0))


def test_placeholders_and_constants_are_no_branches():
    def scaled(x):
        if sympy.pi != 3 and hidden != "off":
            qml.RY(sympy.expand((2 * (placeholder + 1)).subs({placeholder: x})), 0)

    assert imported(scaled)(0.3, [0.5]) == pytest.approx(np.cos(0.3) * np.cos(3.1))


def test_other_threads_compare_as_usual():
    answers = []
    with ThreadPoolExecutor(1) as pool:
        imported(lambda x: answers.append(pool.submit(lambda: hidden == 2).result()))
    assert set(answers) == {False}


@pytest.mark.parametrize("device", ["default.qubit", "default.mixed", "lightning.qubit"])
def test_importing_and_exporting_leave_numpys_random_state(device):
    np.random.seed(1)
    imported(lambda x: None).to_pennylane(device)(0.3, [0.5])
    assert np.random.random() == np.random.RandomState(1).random()
