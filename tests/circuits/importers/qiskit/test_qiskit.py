import random

import numpy as np
import pytest
import sympy
from oracles import qiskit_output
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Parameter, ParameterVector, library
from qiskit.quantum_info import (
    Operator,
    SparsePauliOp,
    random_hermitian,
    random_unitary,
)

import qfmsym as qf

X, W = Parameter("x"), ParameterVector("w", 4)
STANDARD = {
    name: gate
    for name, gate in library.get_standard_gate_name_mapping().items()
    if isinstance(gate, Gate)
}
MIXED = SparsePauliOp(["XZIY", "IIYZ", "ZIII"], [0.5, -1, 0.25])


def started():
    circuit = QuantumCircuit(4)
    for qubit, weight in enumerate(W):
        circuit.ry(weight, qubit)
    return circuit


@pytest.mark.parametrize("name", STANDARD)
def test_random_circuits_and_back(name, agree):
    choose, circuit = random.Random(name), started()
    circuit.rz(X, 1)
    for position in range(6):
        model = STANDARD[name if position == 2 else choose.choice(list(STANDARD))]
        angles = (
            [X, 2 * X - W[0], X / 2 + 0.3]
            if position in (2, 4)
            else [W[1], W[2] + W[3], 0.7, np.pi / 2]
        )
        gate = model.base_class(*choose.choices(angles, k=len(model.params)))
        if (form := choose.random()) < 0.2:
            gate = gate.inverse(annotated=form < 0.1)
        elif form < 0.45 and 0 < gate.num_qubits < 4:
            gate = gate.control(1, ctrl_state=int(form < 0.3), annotated=form < 0.35)
        circuit.append(gate, choose.sample(range(4), gate.num_qubits))
    found = qf.from_qiskit(circuit, MIXED, X)
    agree(found, qiskit_output(circuit, MIXED))
    agree(found, qiskit_output(*found.to_qiskit()), exact=False)


def test_evolutions_matrices_and_states(agree):
    circuit = QuantumCircuit(4)
    circuit.prepare_state([0.6, 0, 0.48j, 0.64], [2, 0])
    circuit.initialize("+r", [1, 3])
    circuit.append(
        library.PauliEvolutionGate(SparsePauliOp(["XI", "ZZ"], [3, 4]), X).control(1), [1, 0, 3]
    )
    circuit.append(library.HamiltonianGate(random_hermitian(4, seed=1).data, X), [2, 1])
    circuit.unitary(random_unitary(8, seed=2), [3, 0, 1])
    circuit.compose(library.efficient_su2(4, reps=1), inplace=True, wrap=True)
    observable = random_hermitian(16, seed=3)
    found = qf.from_qiskit(circuit, observable, [X])
    agree(found, qiskit_output(circuit, observable), exact=False)
    agree(found, qiskit_output(*found.to_qiskit()), exact=False)


@pytest.mark.parametrize("bound", [{}, {W[0]: 0.4}, {X: 2 * X}, {X: W[0], W[0]: X}])
def test_a_controlled_custom_gate_after_binding(bound, agree):
    inner, circuit = QuantumCircuit(2), started()
    inner.rx(X, 0)
    inner.ryy(W[0], 0, 1)
    circuit.append(inner.to_gate().control(1, annotated=False), [3, 0, 2])
    circuit = circuit.assign_parameters(bound)
    agree(qf.from_qiskit(circuit, MIXED, X), qiskit_output(circuit, MIXED))


def test_an_evolution_is_not_taken_apart(recwarn):
    circuit = QuantumCircuit(1)
    circuit.append(library.PauliEvolutionGate(SparsePauliOp(["X", "Z"]), X), [0])
    found = qf.from_qiskit(circuit, "Z", X)
    assert not recwarn  # Qiskit's own simulation of it warns
    assert (
        qf.spectrum(found.encoding)
        == qf.support(found)
        == [-2 * sympy.sqrt(2), 0, 2 * sympy.sqrt(2)]
    )


@pytest.mark.parametrize(
    "feature_map",
    [library.zz_feature_map(2), library.pauli_feature_map(2, reps=1, paulis=["Y", "XZ"])],
)
def test_feature_maps_with_products(feature_map, agree):
    with pytest.raises(qf.QfmsymError, match=r"not a Fourier series.*products=True"):
        qf.from_qiskit(feature_map, "XI", feature_map.parameters)
    found = qf.from_qiskit(feature_map, "XI", "x", products=True)
    assert len(found.inputs) == 3
    agree(found, qiskit_output(feature_map, SparsePauliOp("XI")))


def test_each_library_keeps_its_order_of_qubits():
    circuit = QuantumCircuit(2)
    circuit.rx(X, 0)
    circuit.measure_all()
    for observable in ("IZ", {"IZ": 1}, np.diag([1, -1, 1, -1]), Operator.from_label("IZ")):
        assert qf.support(qf.from_qiskit(circuit, observable, X)) == [-1, 1]


def test_vectors_are_in_numerical_order():
    found = qf.from_qiskit(library.z_feature_map(11, reps=1), "Z" * 11, "x")
    assert [symbol.name for symbol in found.inputs] == [f"x[{i}]" for i in range(11)]


def test_controlled_library_gates_after_binding(agree):
    circuit = started()
    circuit.append(library.RGate(X, 0.2).control(1, annotated=False), [0, 1])
    circuit.append(library.CUGate(0.1, 0.5, 0.2, 0.7).control(1, annotated=False), [3, 2, 1])
    circuit.append(library.PermutationGate([2, 0, 1]), [0, 1, 3])
    circuit = circuit.assign_parameters({X: 2 * Parameter("a")})
    agree(qf.from_qiskit(circuit, MIXED, "a"), qiskit_output(circuit, MIXED), exact=False)
