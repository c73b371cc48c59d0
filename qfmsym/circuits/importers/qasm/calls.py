"""Expanding the call of a gate, with its modifiers and through the program's own definitions."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from openqasm3 import ast

from qfmsym.circuits.importers.qasm import library, values
from qfmsym.circuits.importers.qasm.library import Block, Primitive
from qfmsym.circuits.importers.qasm.values import Number, Register, Scope
from qfmsym.core.errors import QfmsymError, shown

Call: TypeAlias = "ast.QuantumGate | ast.QuantumPhase"


class Definition(NamedTuple):
    """A program's own gate. Its ``body`` expands to ``size`` gates, before any powers."""

    arguments: list[str]
    qubits: list[str]
    body: list[Call]
    size: int


def name_of(call: Call) -> str:
    return "gphase" if isinstance(call, ast.QuantumPhase) else str(call.name.name)


def _control_count(modifier: ast.QuantumGateModifier, scope: Scope) -> int:
    if modifier.modifier.name not in ("ctrl", "negctrl"):
        return 0
    count = 1 if modifier.argument is None else values.integer(modifier.argument, scope)
    if count < 1:
        raise QfmsymError(f"The number of controls must be positive; got {shown(count)}.")
    return count


def _broadcast(operands: Sequence[Register]) -> list[list[int]]:
    """The qubits of each application. Registers go in step, and a single qubit is used every time."""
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


def _joined(first: Block, second: Block) -> Block:
    """``first``, whose list is extended in place, and then ``second``."""
    first.gates.extend(second.gates)
    library.require_few(len(first.gates))
    return Block(first.gates, first.disputed_phase + second.disputed_phase)


class GateTable:
    """The gates that a program knows so far. Their names are apart from those of its variables."""

    def __init__(self) -> None:
        self._known: dict[str, Primitive | Definition] = dict(library.BUILT_IN)

    def _add(self, name: str, gate: Primitive | Definition) -> None:
        if name in self._known:
            raise QfmsymError(f"The gate {name} is already defined. Define it once.")
        self._known[name] = gate

    def _find(self, call: Call) -> Primitive | Definition:
        name = name_of(call)
        if name not in self._known:
            remedy = 'include "stdgates.inc";' if name in library.STANDARD else f"gate {name} …"
            raise QfmsymError(
                f"The gate {name} is not defined. Before its first use, write: {remedy}"
            )
        if getattr(call, "duration", None) is not None or call.annotations:
            raise QfmsymError(
                f"A gate cannot have a duration or an annotation; got one on {name}. Remove it."
            )
        return self._known[name]

    def _size(self, call: Call) -> int:
        gate = self._find(call)
        return max(1, gate.size) if isinstance(gate, Definition) else 1

    def include_standard(self) -> None:
        for name, gate in library.STANDARD.items():
            self._add(name, gate)

    def define(self, node: ast.QuantumGateDefinition) -> None:
        arguments = [argument.name for argument in node.arguments]
        qubits = [qubit.name for qubit in node.qubits]
        if len({*arguments, *qubits}) < len(arguments) + len(qubits):
            raise QfmsymError(f"The arguments of the gate {node.name.name} need different names.")
        body = [
            statement for statement in node.body if not isinstance(statement, ast.QuantumBarrier)
        ]
        for statement in body:
            if not isinstance(statement, ast.QuantumGate | ast.QuantumPhase):
                raise QfmsymError(
                    f"A gate's body may only call gates; got {values.source(statement)}."
                )
        self._add(node.name.name, Definition(arguments, qubits, body, sum(map(self._size, body))))

    def _unmodified(self, call: Call, scope: Scope, qubits: Sequence[int]) -> Block:
        gate = self._find(call)
        nodes = [call.argument] if isinstance(call, ast.QuantumPhase) else call.arguments
        angles = [values.number(node, scope).value for node in nodes]
        if isinstance(gate, Primitive):
            expected = (gate.angles, gate.controls + gate.targets)
        else:
            expected = (len(gate.arguments), len(gate.qubits))
        if (len(angles), len(qubits)) != expected:
            raise QfmsymError(
                f"The gate {name_of(call)} takes {expected[0]} angle(s) and, after any controls, "
                f"{expected[1]} qubit(s); got {len(angles)} and {len(qubits)}."
            )
        if isinstance(gate, Primitive):
            return library.primitive_block(name_of(call), angles, qubits)
        inner: dict[str, Number | Register] = {}
        for name, angle in zip(gate.arguments, angles):
            inner[name] = Number(angle, "argument")
        for name, qubit in zip(gate.qubits, qubits):
            inner[name] = Register((qubit,), "qubit", is_single=True)
        block = Block([])
        for statement in gate.body:
            block = _joined(block, self.expanded(statement, inner))
        return block

    def _modified(self, call: Call, scope: Scope, qubits: Sequence[int]) -> Block:
        """The leftmost modifier acts last, and takes the first qubits as its controls."""
        counts = [_control_count(modifier, scope) for modifier in call.modifiers]
        stop = sum(counts)
        if stop > len(qubits):
            raise QfmsymError(
                f"{name_of(call)} has {shown(stop)} control(s), but only {len(qubits)} qubit(s)."
            )
        block = self._unmodified(call, scope, qubits[stop:])
        for modifier, count in zip(reversed(call.modifiers), reversed(counts)):
            match modifier.modifier.name:
                case "inv":
                    block = library.inverse(block)
                case "pow":
                    block = library.power(block, values.number(modifier.argument, scope).value)
                case "ctrl":
                    block = library.controlled(block, qubits[stop - count : stop], 1)
                case _:
                    block = library.controlled(block, qubits[stop - count : stop], 0)
            stop -= count
        return block

    def expanded(self, call: Call, scope: Scope) -> Block:
        """The gates that one statement stands for."""
        applications = _broadcast([values.qubits(operand, scope) for operand in call.qubits])
        library.require_few(self._size(call) * len(applications))
        block = Block([])
        for qubits in applications:
            block = _joined(block, self._modified(call, scope, qubits))
        return block
