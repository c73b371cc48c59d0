"""A circuit as a PennyLane QNode.

Each angle goes into a gate that every device runs and every method of differentiation knows.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.export.angles import translated
from qfmsym.circuits.export.lowering import exported_operations
from qfmsym.circuits.model.arrays import Controls
from qfmsym.circuits.model.generators import Pauli
from qfmsym.circuits.model.observables import PauliSum
from qfmsym.circuits.model.operations import (
    Evolution,
    InitialState,
    Operation,
    Unitary,
    unsupported,
)
from qfmsym.circuits.model.record import CircuitRecord
from qfmsym.circuits.model.standard import PHASE, STANDARD, standard_name
from qfmsym.core.errors import QfmsymError, optional, shown
from qfmsym.paulis.sums import walsh

_NAMES = dict(zip(STANDARD, ("X", "Y", "Z", "H", "S", "T", "SX", "SWAP")))
_SEEDED_DEVICES = {"default.qubit", "default.mixed", "default.clifford", "lightning.qubit"}


def _controlled(qml: Any, op: Any, controls: Controls) -> Any:
    if not controls:
        return op
    wires, values = zip(*controls)
    return qml.ctrl(op, list(wires), list(values))


def _is_one_plain_control(controls: Controls) -> bool:
    return [value for _, value in controls] == [1]


def _rotation(
    qml: Any, letters: str, angle: Any, wires: Sequence[int], controls: Controls
) -> list[Any]:
    """Build a Pauli rotation under ``controls``."""
    if len(wires) == 1 and (not controls or _is_one_plain_control(controls)):
        return [_controlled(qml, getattr(qml, f"R{letters}")(angle, wires), controls)]
    if not controls:
        return [qml.PauliRot(angle, letters, wires)]
    # Two halves undo each other, except where a controlled flip reverses the second.
    flip = qml.Z if letters[0] == "X" else qml.X
    return [
        *_rotation(qml, letters, angle / 2, wires, ()),
        _controlled(qml, flip(wires[0]), controls),
        *_rotation(qml, letters, -angle / 2, wires, ()),
        _controlled(qml, flip(wires[0]), controls),
    ]


def _phase(qml: Any, angle: Any, controls: Controls) -> list[Any]:
    """Build the factor exp(i·angle) under ``controls``. With none it cannot be observed."""
    if not controls:
        return []
    (wire, value), others = controls[-1], controls[:-1]
    if value and (not others or _is_one_plain_control(others)):
        return [_controlled(qml, qml.PhaseShift(angle, wire), others)]
    turn = angle if value else -angle
    return [*_rotation(qml, "Z", turn, [wire], others), *_phase(qml, angle / 2, others)]


def _in_eigenbasis(qml: Any, step: Evolution, angle: Any) -> list[Any]:
    """Build any evolution from Z rotations in the eigenbasis of its generator."""
    generator = step.generator
    found = [qml.QubitUnitary(vectors.conj().T, wires) for vectors, wires in step.eigenbasis]
    diagonal = np.array(generator.values, float)[generator.labels]
    constant, *shares = walsh((diagonal / len(diagonal)).tolist())
    if constant:
        found += _phase(qml, -constant * angle, step.controls)
    for mask, share in enumerate(shares, 1):
        wires = [wire for bit, wire in enumerate(reversed(step.targets)) if mask >> bit & 1]
        if share:
            found += _rotation(qml, "Z" * len(wires), 2 * share * angle, wires, step.controls)
    return found + [qml.QubitUnitary(vectors, wires) for vectors, wires in step.eigenbasis]


def _fixed(qml: Any, unitary: Unitary) -> Any:
    wires = list(unitary.targets)
    if name := standard_name(unitary.matrix):
        op = getattr(qml, _NAMES[name])(wires)
    else:
        op = qml.QubitUnitary(np.array(unitary.matrix.array), wires)
    return _controlled(qml, op, unitary.controls)


def _operations(qml: Any, step: Operation, values: Mapping[sympy.Symbol, Any]) -> list[Any]:
    if isinstance(step, InitialState):
        return [qml.StatePrep(np.array(step.amplitudes.array), list(step.targets))]
    if isinstance(step, Unitary):
        return [_fixed(qml, step)]
    if not isinstance(step, Evolution):
        raise unsupported(step, "to_pennylane")
    angle = translated(step.angle, values, lambda name, value: getattr(qml.math, name)(value))
    if isinstance(step.generator, Pauli):
        return _rotation(qml, step.generator.letters, angle, list(step.targets), step.controls)
    if step.generator == PHASE:
        return _phase(qml, angle, (*step.controls, (step.targets[0], 1)))
    return _in_eigenbasis(qml, step, angle)


def _observable(qml: Any, circuit: CircuitRecord) -> Any:
    if not isinstance(circuit.observable, PauliSum):
        return qml.Hermitian(np.array(circuit.observable.matrix.array), circuit.observable.qubits)
    terms = {}
    for letters, share in circuit.observable.terms:
        word = {qubit: letter for qubit, letter in enumerate(letters) if letter != "I"}
        terms[qml.pauli.PauliWord(word)] = float(share)
    return qml.pauli.PauliSentence(terms).operation(wire_order=range(circuit.qubits))


def _input_values(qml: Any, circuit: CircuitRecord, data: Any) -> dict[sympy.Symbol, Any]:
    symbols = [each for each in circuit.inputs if each.is_Symbol]
    if isinstance(data, list | tuple):
        data = qml.math.stack(data)
    shape = tuple(qml.math.shape(data))
    if shape[-1:] == (len(symbols),):
        return {symbol: data[..., column] for column, symbol in enumerate(symbols)}
    if len(symbols) > 1:
        count = len(symbols)
        raise QfmsymError(
            f"The model has {count} inputs, so x needs the shape (..., {count}); got {shape}."
        )
    return {symbols[0]: data}


def _weight_values(circuit: CircuitRecord, weights: Any) -> dict[sympy.Symbol, Any]:
    values = circuit.layout.in_order(weights)
    if values is None:
        is_sequence = isinstance(weights, list | tuple) or getattr(weights, "ndim", 0) > 0
        if not is_sequence or len(weights) != len(circuit.weights):
            raise QfmsymError(
                f"The model has {len(circuit.weights)} weights, flat or in the shape of its "
                f"source; got {shown(weights)}."
            )
        values = [weights[position] for position in range(len(weights))]
    return dict(zip(circuit.weights, values))


class _Model:
    """The function of a QNode. Unlike a nested function, it can be pickled."""

    def __init__(self, circuit: CircuitRecord) -> None:
        self.__name__ = "model"
        self._circuit = circuit
        self._steps = exported_operations(circuit)

    def __call__(self, x: Any, weights: Any = (), *more_weights: Any) -> Any:
        qml = optional("pennylane", "pennylane")
        if more_weights:
            weights = (weights, *more_weights)
        values = _input_values(qml, self._circuit, x) | _weight_values(self._circuit, weights)
        with qml.QueuingManager.stop_recording():
            operations = [op for step in self._steps for op in _operations(qml, step, values)]
        for op in operations:
            qml.apply(op)
        return qml.expval(_observable(qml, self._circuit))


def _device(qml: Any, name: str, qubits: int, options: Mapping[str, Any]) -> Any:
    """Make a device. Only one that takes shots may draw its seed from NumPy's global state."""
    if name in _SEEDED_DEVICES and options.get("shots") is None:
        return qml.device(name, wires=qubits, seed=None)
    return qml.device(name, wires=qubits)


def to_pennylane(circuit: CircuitRecord, device: Any, options: Mapping[str, Any]) -> Any:
    qml = optional("pennylane", "pennylane")
    model = _Model(circuit)
    try:
        if isinstance(device, str):
            device = _device(qml, device, circuit.qubits, options)
        return qml.QNode(model, device, **options)
    except Exception as error:  # PennyLane has no common error
        raise QfmsymError(
            f"PennyLane cannot build a QNode on {shown(device)} with the options {shown(options)} "
            f"({type(error).__name__}: {error}). Try the device 'default.qubit' with no options."
        ) from error
