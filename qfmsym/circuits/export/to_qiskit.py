"""A circuit for Qiskit."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.export.angles import translated
from qfmsym.circuits.export.lowering import exported_operations
from qfmsym.circuits.model.generators import Pauli
from qfmsym.circuits.model.observables import PauliSum
from qfmsym.circuits.model.operations import Evolution, InitialState, Unitary, unsupported
from qfmsym.circuits.model.record import CircuitRecord
from qfmsym.circuits.model.standard import PHASE, standard_name
from qfmsym.core.errors import QfmsymError, optional
from qfmsym.paulis.strings import PauliString
from qfmsym.paulis.sums import walsh

_ELEMENT = re.compile(r"(.+)\[(0|[1-9]\d{0,4})\]")


def _named(library: Any, step: Unitary | Evolution, angle: Any) -> Any:
    """Qiskit's own gate for the step without its controls, if it has one."""
    if isinstance(step, Unitary):
        if name := standard_name(step.matrix):
            return library.get_standard_gate_name_mapping()[name]
        return library.UnitaryGate(np.array(step.matrix.array))
    if isinstance(step.generator, Pauli) and step.generator.letters in (
        "X",
        "Y",
        "Z",
        "XX",
        "YY",
        "ZZ",
    ):
        return getattr(library, f"R{step.generator.letters}Gate")(angle)
    return library.PhaseGate(angle) if step.generator == PHASE else None


def _by_name(qiskit: Any, symbols: Sequence[sympy.Symbol]) -> dict[sympy.Symbol, Any]:
    """Give each symbol a parameter of its name. One such as x[10] is an element of a vector."""
    parameters = {}
    vectors: dict[str, Any] = {}
    for symbol in symbols:
        if element := _ELEMENT.fullmatch(symbol.name):
            name, index = element[1], int(element[2])
            vector = vectors.setdefault(name, qiskit.circuit.ParameterVector(name))
            vector.resize(max(len(vector), index + 1))
            parameters[symbol] = vector[index]
        else:
            parameters[symbol] = qiskit.circuit.Parameter(symbol.name)
    return parameters


def _is_in_order(qiskit: Any, parameters: Sequence[Any]) -> bool:
    """Tell whether a Qiskit circuit would list ``parameters`` in this order."""
    probe = qiskit.QuantumCircuit(1)
    for parameter in parameters:
        probe.rz(parameter, 0)
    return list(probe.parameters) == list(parameters)


def _parameters(qiskit: Any, circuit: CircuitRecord) -> dict[sympy.Symbol, Any]:
    inputs = [each for each in circuit.inputs if each.is_Symbol]
    symbols = [*inputs, *circuit.weights]
    if len({symbol.name for symbol in symbols}) < len(symbols):
        raise QfmsymError(
            "Qiskit tells parameters apart by name, and two symbols of this circuit have the same."
        )
    parameters = _by_name(qiskit, symbols)
    if not circuit.layout.is_positional:
        return parameters
    # Qiskit sorts w_10 before w_2. Only the elements of a vector keep any order.
    for name, own in (("x", inputs), ("w", list(circuit.weights))):
        if not _is_in_order(qiskit, [parameters[symbol] for symbol in own]):
            while any(symbol.name.startswith(f"{name}[") for symbol in symbols):
                name += "_"
            parameters.update(zip(own, qiskit.circuit.ParameterVector(name, len(own))))
    return parameters


def _append(qiskit: Any, found: Any, step: Unitary | Evolution, angle: Any) -> None:
    library = qiskit.circuit.library
    gate = _named(library, step, angle)
    controls = [qubit for qubit, _ in step.controls]
    if gate is not None and (isinstance(step, Unitary) or len(step.qubits) <= 2):
        if controls:
            state = sum(value << k for k, (_, value) in enumerate(step.controls))
            gate = gate.control(len(controls), ctrl_state=state, annotated=False)
        found.append(gate, [*controls, *step.targets[::-1]])
    elif isinstance(step.generator, Pauli) and not controls:
        generator = qiskit.quantum_info.SparsePauliOp(step.generator.letters, 0.5)
        found.append(library.PauliEvolutionGate(generator, angle), step.targets[::-1])
    else:  # Z strings commute, so any synthesis of their evolution is exact
        terms = []
        diagonal = np.array(step.diagonal.entries, float)
        for mask, share in enumerate(walsh((diagonal / len(diagonal)).tolist())):
            if share or not mask:
                terms.append((PauliString(0, mask).letters(len(step.qubits)), share))
        generator = qiskit.quantum_info.SparsePauliOp.from_list(terms)
        for vectors, targets in step.eigenbasis:
            found.unitary(vectors.conj().T, targets[::-1])
        found.append(library.PauliEvolutionGate(generator, angle), step.qubits[::-1])
        for vectors, targets in step.eigenbasis:
            found.unitary(vectors, targets[::-1])


def _observable(qiskit: Any, circuit: CircuitRecord) -> Any:
    pauli_sum = qiskit.quantum_info.SparsePauliOp
    observable = circuit.observable
    if isinstance(observable, PauliSum):
        return pauli_sum.from_list(
            [(letters[::-1], float(share)) for letters, share in observable.terms]
        )
    local = pauli_sum.from_operator(np.array(observable.matrix.array), atol=0, rtol=0)
    return pauli_sum(local.paulis, local.coeffs.real).apply_layout(
        list(observable.qubits[::-1]), circuit.qubits
    )


def to_qiskit(circuit: CircuitRecord) -> tuple[Any, Any]:
    qiskit = optional("qiskit", "qiskit")
    optional("qiskit.circuit.library", "qiskit")
    parameters = _parameters(qiskit, circuit)
    found = qiskit.QuantumCircuit(circuit.qubits)
    for step in exported_operations(circuit):
        if isinstance(step, InitialState):
            preparation = qiskit.circuit.library.StatePreparation(np.array(step.amplitudes.array))
            found.append(preparation, step.targets[::-1])
            continue
        if not isinstance(step, Unitary | Evolution):
            raise unsupported(step, "to_qiskit")
        angle = None
        if isinstance(step, Evolution):
            angle = translated(step.angle, parameters, lambda name, value: getattr(value, name)())
        _append(qiskit, found, step, angle)
    # A parameter that no gate has still takes its place in a list of values.
    for unused in set(parameters.values()) - set(found.parameters):
        found.global_phase += 0 * unused
    return found, _observable(qiskit, circuit)
