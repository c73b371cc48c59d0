"""Expand the call of a gate, with its modifiers and through the program's own definitions."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from openqasm3 import ast

from qfmsym.circuits.importers.qasm import expressions, modifiers, primitives
from qfmsym.circuits.importers.qasm.expressions import Register, Scope, TypedNumber
from qfmsym.circuits.importers.qasm.modifiers import PhasedGates, require_few
from qfmsym.circuits.importers.qasm.primitives import Primitive
from qfmsym.core.errors import QfmsymError, shown

Call: TypeAlias = "ast.QuantumGate | ast.QuantumPhase"


class DefinedGate(NamedTuple):
    """A program defines this gate. Its ``body`` expands to ``size`` gates, before any powers."""

    arguments: list[str]
    qubits: list[str]
    body: list[Call]
    size: int


def name_of(call: Call) -> str:
    """Return the name of the gate that is called."""
    if isinstance(call, ast.QuantumPhase):
        return "gphase"
    return str(call.name.name)


def _signature(gate: Primitive | DefinedGate) -> tuple[int, int]:
    """Return how many angles and how many qubits a gate takes."""
    if isinstance(gate, Primitive):
        return gate.angles, gate.controls + gate.targets
    return len(gate.arguments), len(gate.qubits)


def _control_count(modifier: ast.QuantumGateModifier, scope: Scope) -> int:
    if modifier.modifier.name not in ("ctrl", "negctrl"):
        return 0
    if modifier.argument is None:
        count = 1
    else:
        count = expressions.integer(modifier.argument, scope)
    if count < 1:
        raise QfmsymError(f"The number of controls must be positive; got {shown(count)}.")
    return count


def _broadcast(operands: Sequence[Register]) -> list[list[int]]:
    """List the qubits of each application. Registers go in step, and a single qubit repeats."""
    sizes = {len(operand.members) for operand in operands if not operand.is_single}
    if len(sizes) > 1:
        raise QfmsymError(f"The registers of one gate must have one size; got {sorted(sizes)}.")
    applications = []
    for position in range(max(sizes, default=1)):
        qubits = [operand.members[0 if operand.is_single else position] for operand in operands]
        if len(set(qubits)) < len(qubits):
            raise QfmsymError(f"The qubits of one gate must differ; got {shown(qubits)}.")
        applications.append(qubits)
    return applications


def _joined(first: PhasedGates, second: PhasedGates) -> PhasedGates:
    """Return ``first`` followed by ``second``. The list of ``first`` is extended in place."""
    first.gates.extend(second.gates)
    require_few(len(first.gates))
    return PhasedGates(first.gates, first.disputed_phase + second.disputed_phase)


class GateTable:
    """The table has the gates that a program knows so far. Variables may reuse their names."""

    def __init__(self) -> None:
        self._known: dict[str, Primitive | DefinedGate] = dict(primitives.BUILT_IN)

    def _add(self, name: str, gate: Primitive | DefinedGate) -> None:
        if name in self._known:
            raise QfmsymError(f"The gate {name} is already defined. Define it once.")
        self._known[name] = gate

    def _find(self, call: Call) -> Primitive | DefinedGate:
        name = name_of(call)
        if name not in self._known:
            if name in primitives.STANDARD:
                remedy = 'include "stdgates.inc";'
            else:
                remedy = f"gate {name} …"
            raise QfmsymError(
                f"The gate {name} is not defined. Before its first use, write: {remedy}"
            )
        if getattr(call, "duration", None) is not None or call.annotations:
            raise QfmsymError(
                f"A gate cannot have a duration or an annotation; got one on {name}. Remove it."
            )
        return self._known[name]

    def _size(self, call: Call) -> int:
        """Return the number of gates that a call expands to, before any powers."""
        gate = self._find(call)
        return max(1, gate.size) if isinstance(gate, DefinedGate) else 1

    def include_standard(self) -> None:
        """Add the gates of stdgates.inc."""
        for name, gate in primitives.STANDARD.items():
            self._add(name, gate)

    def define(self, node: ast.QuantumGateDefinition) -> None:
        """Add a gate that the program defines."""
        arguments = [argument.name for argument in node.arguments]
        qubits = [qubit.name for qubit in node.qubits]
        if len({*arguments, *qubits}) < len(arguments) + len(qubits):
            raise QfmsymError(f"The arguments of the gate {node.name.name} need different names.")
        body = []
        for statement in node.body:
            if isinstance(statement, ast.QuantumGate | ast.QuantumPhase):
                body.append(statement)
            elif not isinstance(statement, ast.QuantumBarrier):
                raise QfmsymError(
                    f"A gate's body may only call gates; got {expressions.source(statement)}."
                )
        size = sum(self._size(call) for call in body)
        self._add(node.name.name, DefinedGate(arguments, qubits, body, size))

    def _unmodified(self, call: Call, scope: Scope, qubits: Sequence[int]) -> PhasedGates:
        """Expand one application of a call, without its modifiers."""
        gate = self._find(call)
        if isinstance(call, ast.QuantumPhase):
            nodes = [call.argument]
        else:
            nodes = call.arguments
        angles = [expressions.number(node, scope).value for node in nodes]
        angle_count, qubit_count = _signature(gate)
        if len(angles) != angle_count or len(qubits) != qubit_count:
            raise QfmsymError(
                f"The gate {name_of(call)} takes {angle_count} angle(s) and, after any controls, "
                f"{qubit_count} qubit(s); got {len(angles)} and {len(qubits)}."
            )
        if isinstance(gate, Primitive):
            return primitives.expanded(name_of(call), angles, qubits)
        inner: dict[str, TypedNumber | Register] = {}
        for name, angle in zip(gate.arguments, angles):
            inner[name] = TypedNumber(angle, "argument")
        for name, qubit in zip(gate.qubits, qubits):
            inner[name] = Register((qubit,), "qubit", is_single=True)
        expansion = PhasedGates([])
        for statement in gate.body:
            expansion = _joined(expansion, self.expanded(statement, inner))
        return expansion

    def _modified(self, call: Call, scope: Scope, qubits: Sequence[int]) -> PhasedGates:
        """Expand one application. Its leftmost modifier acts last, and takes the first controls."""
        counts = [_control_count(modifier, scope) for modifier in call.modifiers]
        stop = sum(counts)
        if stop > len(qubits):
            raise QfmsymError(
                f"{name_of(call)} has {shown(stop)} control(s), but only {len(qubits)} qubit(s)."
            )
        expansion = self._unmodified(call, scope, qubits[stop:])
        for modifier, count in zip(reversed(call.modifiers), reversed(counts)):
            controls = qubits[stop - count : stop]
            match modifier.modifier.name:
                case "inv":
                    expansion = modifiers.inverse(expansion)
                case "pow":
                    exponent = expressions.number(modifier.argument, scope).value
                    expansion = modifiers.power(expansion, exponent)
                case "ctrl":
                    expansion = modifiers.controlled(expansion, controls, 1)
                case _:  # negctrl
                    expansion = modifiers.controlled(expansion, controls, 0)
            stop -= count
        return expansion

    def expanded(self, call: Call, scope: Scope) -> PhasedGates:
        """Return the gates that one statement stands for."""
        applications = _broadcast([expressions.qubits(operand, scope) for operand in call.qubits])
        require_few(self._size(call) * len(applications))
        expansion = PhasedGates([])
        for qubits in applications:
            expansion = _joined(expansion, self._modified(call, scope, qubits))
        return expansion
