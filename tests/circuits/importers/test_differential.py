"""Random circuits against PennyLane and Qiskit, on the way in and on the way out.

Set QFMSYM_SEEDS to the number of circuits from each library, for a longer run.
"""

import os
import random

import numpy as np
import pennylane as qml
import pytest
import sympy
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Gate, Parameter, ParameterVector, library
from qiskit.quantum_info import SparsePauliOp, Statevector

import qfmsym as qf

SEEDS = range(int(os.environ.get("QFMSYM_SEEDS", 8)))
QUBITS = 3
PENNYLANE_GATES = """RX RY RZ RZ Rot U2 U3 PhaseShift Hadamard Hadamard PauliX PauliY S T SX SWAP
ISWAP ECR CNOT CNOT CNOT CY CZ CH CSWAP Toffoli CRX CRY CRZ CRot ControlledPhaseShift CPhaseShift01
IsingXX IsingYY IsingZZ IsingXY PSWAP SingleExcitation"""
QISKIT_GATES = [
    gate for gate in library.get_standard_gate_name_mapping().values() if isinstance(gate, Gate)
]


def an_angle(choose, x, weights):
    weight = choose.choice(weights)
    tuned = weights[0] * x
    return choose.choice(
        [x, x, -2 * x, x / 2 + weight, tuned, weight, weight, 2 * weight - 1, np.pi / 2, 0.7]
    )


def an_observable(choose):
    return {
        "".join(choose.choices("IXYZ", k=QUBITS - 1)) + letter: choose.uniform(0.5, 2)
        for letter in "XYZ"
    }


def in_qiskit(program, observable, x, weights):
    """Run a Qiskit circuit with its weights bound by position."""
    values = list(weights)
    values.insert([each.name for each in program.parameters].index("x"), x)
    return Statevector(program.assign_parameters(values)).expectation_value(observable).real


def assert_agreement(circuit, source, weights):
    """Compare the outputs, the series and both exports. ``weights`` are as in the source."""
    found = qf.coefficients(circuit, weights)
    frequencies, values = found.to_numpy()
    exported = circuit.to_pennylane()
    program, observable = circuit.to_qiskit()
    for x in (-2.3, 0.9):
        expected = pytest.approx(source(x), abs=1e-8)
        assert circuit(x, weights) == expected
        assert np.exp(1j * x * frequencies) @ values == expected
        assert exported(x, weights) == expected
        assert in_qiskit(program, observable, x, weights.flat) == expected


def random_qnode(seed):
    def body(x, weights):
        choose = random.Random(seed)
        flat = list(weights.flat)
        for wire in range(QUBITS):
            qml.Rot(*choose.sample(flat, 3), wire)
        qml.RY(x, 0)
        for _ in range(8):
            gate = getattr(qml, choose.choice(PENNYLANE_GATES.split()))
            wires = choose.sample(range(QUBITS), QUBITS)
            op = gate(
                *(an_angle(choose, x, flat) for _ in range(gate.num_params)),
                wires=wires[: gate.num_wires],
            )
            form = choose.random()
            if form < 0.15:
                qml.adjoint(op)
            elif form < 0.3 and gate.num_wires < QUBITS:
                qml.ctrl(op, wires[-1], control_values=[form < 0.2])
        terms = an_observable(choose)
        return qml.expval(
            qml.dot(list(terms.values()), list(map(qml.pauli.string_to_pauli_word, terms)))
        )

    model = qml.QNode(body, qml.device(["default.qubit", "default.mixed"][seed % 2], wires=QUBITS))
    return qml.transforms.cancel_inverses(model) if seed % 3 == 0 else model


@pytest.mark.parametrize("seed", SEEDS)
def test_against_pennylane(seed):
    model = random_qnode(seed)
    x = sympy.Symbol("x")
    circuit = qf.from_pennylane(model, x, sympy.symarray("w", (1, 12)), inputs=x)
    weights = np.random.default_rng(seed).uniform(-3, 3, (1, 12))
    assert_agreement(circuit, lambda at: model(at, weights), weights)


def random_program(seed):
    choose = random.Random(seed)
    x = Parameter("x")
    weights = [*ParameterVector("θ", 11), *map(Parameter, ("b2", "b10", "a"))]
    program = QuantumCircuit(QUBITS)
    for weight in choose.sample(weights, len(weights)):
        choose.choice([program.rx, program.ry])(weight, choose.randrange(QUBITS))
    program.ry(x, 0)
    for _ in range(8):
        model = choose.choice([gate for gate in QISKIT_GATES if gate.num_qubits <= QUBITS])
        gate = model.base_class(*(an_angle(choose, x, weights) for _ in model.params))
        form = choose.random()
        if form < 0.15:
            gate = gate.inverse(annotated=form < 0.07)
        elif form < 0.3 and 0 < gate.num_qubits < QUBITS:
            gate = gate.control(1, ctrl_state=int(form < 0.2), annotated=True)
        program.append(gate, choose.sample(range(QUBITS), gate.num_qubits))
    if seed % 4 == 0:
        program = transpile(program, basis_gates=["rz", "sx", "cx"], optimization_level=0)
    return program, SparsePauliOp.from_list(list(an_observable(choose).items()))


@pytest.mark.parametrize("seed", SEEDS)
def test_against_qiskit(seed):
    program, observable = random_program(seed)
    circuit = qf.from_qiskit(program, observable, "x")
    weights = np.random.default_rng(seed).uniform(-3, 3, program.num_parameters - 1)
    assert_agreement(circuit, lambda at: in_qiskit(program, observable, at, weights), weights)
