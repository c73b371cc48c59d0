from dataclasses import dataclass

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from sympy import stats

import qfmsym as qf
from qfmsym.circuits import gates as g
from qfmsym.circuits.model.exact_matrices import exact_projectors
from qfmsym.circuits.model.gate import Gate
from qfmsym.circuits.model.operations import Operation, unitary_of

x, w = sympy.symbols("x w", real=True)
GENERATORS = [np.diag([1, 4]), np.array([[0, -1j], [1j, 0]]), np.diag([0, 1, 1, 3])]


@dataclass(frozen=True)
class Novel(Operation):
    kind = "a novel operation"
    targets: tuple[int, ...]
    strength: sympy.Expr = sympy.S.Half

    @property
    def parameters(self):
        return (self.strength,)

    def moved(self, place):
        return Novel(tuple(place[qubit] for qubit in self.targets), self.strength)


def novel(strength=sympy.S.Half):
    return Gate("novel", (), (0,), (Novel((0,), strength),))


@pytest.mark.parametrize(
    "run",
    [
        lambda circuit: circuit(0.3),
        qf.coefficients,
        qf.fourier_series,
        qf.support,
        qf.confirm,
        qf.Circuit.to_sympy,
        qf.Circuit.to_qiskit,
        lambda circuit: circuit.to_pennylane()(0.3),
    ],
)
def test_a_back_end_refuses_a_kind_that_it_does_not_know(run):
    circuit = qf.Circuit(1, [g.rx(x, 0), novel(), g.rx(x, 0)], "Z", x)
    with pytest.raises(qf.QfmsymError, match="cannot take a novel operation"):
        run(circuit)


def test_a_new_kind_parts_layers_and_may_hold_weights_but_no_input():
    circuit = qf.Circuit(1, [g.rx(x, 0), novel(w), g.rx(x, 0)], "Z", x)
    assert circuit.weights == (w,)
    assert circuit.encoding.depth == 2
    with pytest.raises(qf.QfmsymError, match="cannot take a novel operation"):
        qf.Circuit(1, [novel(x)], "Z", x)
    with pytest.raises(qf.QfmsymError, match="Only a unitary gate"):
        g.adjoint(novel())


@given(st.sampled_from(GENERATORS), st.lists(st.integers(0, 1), max_size=2))
def test_controls_are_folded_in_as_a_kronecker_product(generator, values):
    targets = range(len(generator).bit_length() - 1)
    gate = g.controlled(g.evolution(generator, 0.7, targets), [5, 3][: len(values)], values)
    (evolution,) = gate.operations
    whole = generator
    for value in reversed(values):
        whole = np.kron(np.diag([1 - value, value]), whole)

    exact_parts = evolution.with_controls(exact_projectors(evolution.generator), 1)
    from_exact = np.zeros(whole.shape, complex)
    for value, part in zip(evolution.values, exact_parts, strict=True):
        for position, entry in part.items():
            from_exact[position] += complex(value * entry)
    assert np.allclose(from_exact, whole)
    assert np.allclose(
        np.sort(np.array(evolution.diagonal.entries, float)), np.linalg.eigvalsh(whole)
    )
    assert np.allclose(unitary_of([evolution], evolution.qubits), expm(-0.7j * whole))


def test_a_controlled_global_phase_has_an_exact_average():
    circuit = qf.Circuit(1, [g.h(0), g.controlled(g.global_phase(x), 0)], "X", x)
    average = qf.average_state(circuit, stats.Normal("n", 0, 1))
    coherence = np.exp(-1 / 2) / 2
    assert np.allclose(np.array(average, complex), [[0.5, coherence], [coherence, 0.5]])
