import re

import numpy as np
import pytest
import sympy
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import Parameter, library
from qiskit.quantum_info import SparsePauliOp, Statevector

import qfmsym as qf


def reference(circuit, observable):
    def value(at):
        by_name = {symbol.name: value for symbol, value in at.items()}
        bound = circuit.assign_parameters({p: by_name.get(p.name, 0.0) for p in circuit.parameters})
        return Statevector(bound).expectation_value(observable).real

    return value


def test_qubit_0_is_first():
    circuit = QuantumCircuit(2)
    circuit.rx(Parameter("x"), 0)
    circuit.measure_all()
    assert qf.support(qf.from_qasm(qasm3.dumps(circuit), "ZI", "x")) == [-1, 1]


def test_qasm_with_gates_and_modifiers_of_its_own(agree):
    text = """OPENQASM 3.0; include "stdgates.inc"; input float[64] x; input angle w;
    gate mix(a) p, q { h p; crx(a / 2) p, q; gphase(a); }
    qubit[2] q; qubit r; h r; ry(w) q[1];
    ctrl @ mix(x) r, q[0], q[1]; inv @ mix(pi / 2) q[1], r; negctrl @ rz(x) q[0], r;"""
    agree(
        qf.from_qasm(text, {"XZY": 1, "IIX": 2}, "x"),
        lambda at: reference(qasm3.loads(re.sub(r"\bx\b", "v", text)), SparsePauliOp(["YZX", "XII"], [1, 2]))(
            {sympy.Symbol(s.name.replace("x", "v")): value for s, value in at.items()}
        ),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("OPENQASM 2.0; qreg q[1];", "OpenQASM 2"),
        ("OPENQASM 3; qubit q; rx(", "line 1"),
        ("OPENQASM 3; input float y; qubit q; U(y, 0, 0) q;", "no parameter 'x'"),
        ("OPENQASM 3; input float x; qubit q; bit c; c = measure q; U(x, 0, 0) q;", "measure"),
        ("OPENQASM 3; input float x; qubit q; U(x, 0, 0) q; reset q;", "reset"),
        ("OPENQASM 3; input float x; qubit q; U(1/2*x, 0, 0) q;", "rounded down"),
        ("", "no statements"),
        ("// a comment\n/* another */", "no statements"),
    ],
)
def test_bad_qasm(text, cause):
    with pytest.raises(qf.QfmsymError, match=cause):
        qf.from_qasm(text, "Z", "x")


def test_the_arguments_of_a_qasm_gate_keep_their_order(agree):
    circuit = library.z_feature_map(3, reps=1)
    circuit.append(library.real_amplitudes(3, reps=3).to_gate(), range(3))
    found = qf.from_qasm(qasm3.dumps(circuit), "ZXI", "x")
    values = np.linspace(0.1, 3, 15)
    expected = Statevector(circuit.assign_parameters(values)).expectation_value(SparsePauliOp("IXZ")).real
    assert found(values[:3], values[3:]) == pytest.approx(expected)
