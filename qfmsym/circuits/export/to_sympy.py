"""A circuit as a product of the gates of ``sympy.physics.quantum``."""

import numpy as np
import sympy

from qfmsym.circuits.model.constants import exact
from qfmsym.circuits.model.exact_matrices import entries_of, sympy_projectors
from qfmsym.circuits.model.generators import Pauli
from qfmsym.circuits.model.operations import (
    Evolution,
    InitialState,
    Operation,
    Unitary,
    unsupported,
)
from qfmsym.circuits.model.record import CircuitRecord
from qfmsym.circuits.quantum import EvolutionGate, RXGate, RYGate, RZGate, UnitaryGate

_ROTATIONS = {"X": RXGate, "Y": RYGate, "Z": RZGate}


def to_sympy(record: CircuitRecord) -> sympy.Expr:
    """Return the unitary of a circuit as a product, whose last factor acts first."""
    operations = reversed(record.written_operations)
    return sympy.Mul(*(_gate(operation, record.qubits) for operation in operations))


def _gate(operation: Operation, qubits: int) -> sympy.Expr:
    targets = [qubits - 1 - qubit for qubit in operation.qubits]  # SymPy counts from the right
    match operation:
        case InitialState():
            return UnitaryGate(targets, _preparation(sympy.Matrix(operation.amplitudes.given)))
        case Unitary():
            return UnitaryGate(targets, _unitary(operation))
        case Evolution():
            return _evolution(operation, targets)
    raise unsupported(operation, "to_sympy")


def _preparation(state: sympy.Matrix) -> sympy.Matrix:
    """Return a Householder reflection, times a phase, whose first column is ``state``."""
    first = state[0]
    phase = first / abs(first) if first != 0 else sympy.S.One
    identity = sympy.eye(state.rows)
    mirror = state + phase * identity[:, 0]
    reflection = mirror * mirror.H / (1 + abs(first)) - identity
    return (phase * reflection).expand()


def _unitary(unitary: Unitary) -> sympy.Matrix:
    """Return the matrix of a fixed unitary on its controls and targets."""
    size = 2 ** len(unitary.qubits)
    on_targets = entries_of(np.array(sympy.Matrix(unitary.matrix.given)))
    entries = {}
    for part in unitary.with_controls([on_targets], sympy.S.One):
        entries.update(part)
    return sympy.SparseMatrix(size, size, entries)


def _evolution(evolution: Evolution, targets: list[int]) -> sympy.Expr:
    angle = exact(evolution.angle)
    generator = evolution.generator
    if not targets:
        return sympy.exp(-sympy.I * angle * generator.values[0])
    if isinstance(generator, Pauli) and len(targets) == 1:
        return _ROTATIONS[generator.letters](targets, angle)
    parts = evolution.with_controls(sympy_projectors(generator), sympy.S.One)
    size = 2 ** len(targets)
    matrix = sympy.zeros(size)
    for value, part in zip(evolution.values, parts):
        matrix += value * sympy.SparseMatrix(size, size, part)
    return EvolutionGate(targets, angle, matrix.expand())
