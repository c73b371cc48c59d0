"""Reading PennyLane's operations as gates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.importers.traced import Branched, with_leaves
from qfmsym.circuits.importers.watching import branches_watched
from qfmsym.circuits.model.constants import exact, read_angle
from qfmsym.circuits.model.gate import Gate
from qfmsym.core.errors import QfmsymError, shown

_DIRECT: dict[str, Any] = {
    "RX": gates.rx,
    "RY": gates.ry,
    "RZ": gates.rz,
    "Rot": gates.rot,
    "U3": gates.u3,
}
_DIRECT |= {
    "PhaseShift": gates.phase,
    "U1": gates.phase,
    "U2": lambda phi, lam, q: gates.u3(sympy.pi / 2, phi, lam, q),
}
_DIRECT |= {
    "IsingXX": gates.rxx,
    "IsingYY": gates.ryy,
    "IsingZZ": gates.rzz,
    "CRX": gates.crx,
    "CRY": gates.cry,
}
_DIRECT |= {
    "PauliX": gates.x,
    "PauliY": gates.y,
    "PauliZ": gates.z,
    "Hadamard": gates.h,
    "S": gates.s,
    "T": gates.t,
}
_DIRECT |= {
    "SX": gates.sx,
    "SWAP": gates.swap,
    "CNOT": gates.cnot,
    "CY": gates.cy,
    "CZ": gates.cz,
    "CRZ": gates.crz,
}
_PASSED_OVER = {"Barrier", "Snapshot", "Identity", "WireCut"}


def _has_symbols(op: Any) -> bool:
    entries = (entry for value in op.data for entry in np.asarray(_plain(value)).flat)
    return any(isinstance(entry, sympy.Basic) and entry.free_symbols for entry in entries)


def _plain(value: Any) -> Any:
    """Return a number or an array of any interface as NumPy's or SymPy's."""
    if isinstance(value, sympy.Basic | float):
        return value
    array = np.asarray(value.detach() if hasattr(value, "detach") else value)
    if array.dtype != object:
        return array
    return with_leaves(array if array.ndim else array.item(), sympy.S)


def _own_name(op: Any) -> str | None:
    """Return the name of one of PennyLane's own operations. Another may reuse it for anything."""
    return op.name if type(op).__module__.startswith("pennylane.") else None


def _reason(error: BaseException) -> str:
    if isinstance(error, QfmsymError):
        return str(error)
    if isinstance(error, Branched):
        return f"Its gates depend on the value of {error.condition}, which is control flow on an input or a weight."
    return f"PennyLane cannot take it apart ({type(error).__name__}: {error})."


def _phase_of(entry: Any) -> sympy.Expr:
    """The φ of exp(−iφ)."""
    phase = sympy.S.Zero
    for factor in sympy.Mul.make_args(sympy.sympify(entry, strict=True)):
        if isinstance(factor, sympy.exp) and factor.free_symbols:
            phase += (sympy.I * factor.exp).expand()
        elif factor.is_number and abs(abs(complex(factor)) - 1) < 1e-9:
            phase -= float(np.angle(complex(factor)))
        else:
            raise QfmsymError(f"Each entry must have the form exp(i·angle); got {shown(entry)}.")
    return phase


class OperationReader:
    """Reads operations and observables. ``place`` has the qubit of each wire."""

    def __init__(self, qml: Any, place: Mapping[Any, int]) -> None:
        self._qml = qml
        self._place = place
        self.keys: list[sympy.Expr] = []  # what decompositions looked up in a dict or a set
        self._fixed = cache(lambda name, qubits: _DIRECT[name](*qubits))

    def qubits(self, wires: Any) -> tuple[int, ...]:
        return tuple(map(self._place.__getitem__, wires))

    def _hermitian(self, op: Any, qubits: Sequence[int]) -> Any:
        """Return a Pauli sum on ``qubits`` if ``op`` is one, and otherwise its matrix on its own wires."""
        if op.name == "SparseHamiltonian":
            return op.sparse_matrix(wire_order=op.wires)
        if op.pauli_rep is None:
            return np.asarray(self._qml.matrix(op))
        terms = {}
        for word, share in op.pauli_rep.items():
            letters = dict(zip(self.qubits(word), word.values()))
            terms["".join(letters.get(qubit, "I") for qubit in qubits)] = _plain(share)
        return terms or {"I" * len(qubits): 0}

    def observable(self, op: Any, qubits: int) -> Any:
        try:
            return self._hermitian(op, range(qubits))
        except (Exception, Branched) as error:  # PennyLane has no one way of failing
            raise QfmsymError(
                f"The observable {op.name} cannot be read. {_reason(error)}"
            ) from None

    def _evolution(self, generator: Any, angle: Any, wires: Any) -> Gate:
        matrix = self._hermitian(generator, self.qubits(wires))
        return gates.evolution(
            matrix, angle, self.qubits(wires if isinstance(matrix, dict) else generator.wires)
        )

    def _power(self, op: Any) -> list[Gate]:
        exponent = sympy.sympify(np.asarray(_plain(op.z)).item(), strict=True)
        if exponent.is_number and float(exponent).is_integer():
            base = list(self.read(op.base))
            if exponent < 0:
                base = [gates.adjoint(gate) for gate in reversed(base)]
            return base * abs(int(exponent))
        if not exponent.is_number or _has_symbols(op):
            raise QfmsymError(
                "A power with a symbol must have a whole exponent, as its branch would depend on the value."
            )
        return [gates.unitary(self._qml.matrix(op), self.qubits(op.wires), op.name)]

    def _leaf(self, op: Any, name: str | None, qubits: tuple[int, ...]) -> Gate | None:
        ops, data = self._qml.ops, list(map(_plain, op.data))
        if name == "GlobalPhase":
            return gates.global_phase(-read_angle(data[0]))
        if isinstance(op, ops.Exp):
            return self._evolution(
                op.base,
                exact(
                    sympy.I * sympy.sympify(np.asarray(_plain(op.coeff)).item(), strict=True)
                ).expand(),
                op.wires,
            )
        if isinstance(op, self._qml.StatePrep):
            return gates.state(data[0], qubits)
        if name == "DiagonalQubitUnitary":
            return gates.diagonal(list(map(_phase_of, data[0].tolist())), qubits)
        if name in ("PauliRot", "MultiRZ"):
            return gates.pauli_rotation(
                data[0], op.hyperparameters.get("pauli_word", "Z" * len(qubits)), qubits
            )
        if len(data) == 1 and np.ndim(data[0]) == 0 and op.has_generator:
            return self._evolution(op.generator(), -read_angle(data[0]), op.wires)
        is_whole = (
            name in ("QubitUnitary", "SpecialUnitary", "BlockEncode") or not op.has_decomposition
        )
        if is_whole or (op.has_matrix and not data and len(qubits) <= 2):
            if _has_symbols(op) or not op.has_matrix:
                raise QfmsymError("It is neither a fixed matrix nor a product of evolutions.")
            return gates.unitary(self._qml.matrix(op), qubits, op.name)
        return None

    def _parts(self, op: Any) -> Any:
        """Return the decomposition of an operation. A user's own is watched for branches."""
        if _own_name(op) is not None:
            return op.decomposition()
        with branches_watched(self.keys):
            return op.decomposition()

    def read(self, op: Any) -> Iterator[Gate]:
        name = _own_name(op)
        ops = self._qml.ops
        qubits = self.qubits(op.wires)
        if name in _DIRECT:
            yield (
                _DIRECT[name](*map(_plain, op.data), *qubits)
                if op.data
                else self._fixed(name, qubits)
            )
        elif isinstance(
            op,
            ops.Conditional | ops.MidMeasure | self._qml.operation.Channel | self._qml.operation.CV,
        ):
            raise QfmsymError("Only unitary gates on qubits are supported.")
        elif isinstance(op, ops.Controlled):
            controls = self.qubits(op.control_wires)
            yield from (
                gates.controlled(gate, controls, op.control_values) for gate in self.read(op.base)
            )
        elif isinstance(op, ops.Adjoint):
            yield from map(gates.adjoint, reversed(list(self.read(op.base))))
        elif isinstance(op, ops.Pow):
            yield from self._power(op)
        elif name in _PASSED_OVER:
            return
        elif (gate := self._leaf(op, name, qubits)) is not None:
            has_own_angle = gate.angles and np.ndim(op.data[0]) == 0 and not isinstance(op, ops.Exp)
            angles = (read_angle(_plain(op.data[0])),) if has_own_angle else gate.angles
            yield replace(gate, name=op.name, angles=angles)
        else:
            for part in self._parts(op):
                yield from self.read(part)

    def gates_of(self, op: Any) -> list[Gate]:
        try:
            found = list(self.read(op))
        except (Exception, Branched) as error:  # PennyLane has no one way of failing on a symbol
            wires = op.wires.tolist()
            raise QfmsymError(
                f"The gate {op.name} on the wires {wires} cannot be read. {_reason(error)}"
            ) from None
        return [replace(gate, origin=op.name) if gate.angles else gate for gate in found]
