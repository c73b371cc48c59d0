"""Running through the statements of a program. Only those that are listed here are accepted."""

from dataclasses import replace

import sympy
from openqasm3 import ast, visitor

from qfmsym.circuits.importers.qasm import library, values
from qfmsym.circuits.importers.qasm.calls import Call, GateTable, name_of
from qfmsym.circuits.importers.qasm.values import Number, Register
from qfmsym.circuits.model.assembly import MAX_QUBITS
from qfmsym.circuits.model.gate import Gate
from qfmsym.core.errors import QfmsymError, shown


class _PhysicalQubits(visitor.QASMVisitor):
    """Collects the numbers of the qubits $0, $1, …, which need no declaration."""

    def __init__(self) -> None:
        self.found: dict[str, int] = {}

    def visit_Identifier(self, node: ast.Identifier) -> None:
        if node.name.startswith("$"):
            self.found[node.name] = int(node.name[1:20])


class Model:
    """The qubits, the ``parameters`` and the ``gates`` of a program, each in its own order."""

    def __init__(self, statements: list[ast.Statement]) -> None:
        self.qubits = 0
        self.parameters: list[sympy.Symbol] = []
        self.gates: list[Gate] = []
        self._table = GateTable()
        self._scope: dict[str, Number | Register] = {}
        self._used: set[int] = set()
        self._measured: set[int] = set()
        self._bits = 0
        self._declare_physical(statements)
        for statement in statements:
            try:
                self._run(statement)
            except QfmsymError as error:
                raise type(error)(f"OpenQASM, line {statement.span.start_line}: {error}") from None

    def _declare_physical(self, statements: list[ast.Statement]) -> None:
        physical = _PhysicalQubits()
        for statement in statements:
            physical.visit(statement)
        if physical.found and any(
            isinstance(statement, ast.QubitDeclaration) for statement in statements
        ):
            raise QfmsymError(
                "A program cannot mix declared qubits with physical ones such as $0. Use one kind."
            )
        for name, position in physical.found.items():
            self._scope[name] = Register((position,), "qubit", is_single=True)
            self.qubits = max(self.qubits, position + 1)

    def _run(self, statement: ast.Statement) -> None:
        if getattr(statement, "annotations", None):
            raise QfmsymError(
                "An annotation may change what a statement means, so it is not skipped. Remove it."
            )
        match statement:
            case ast.QuantumGate() | ast.QuantumPhase():
                self._call(statement)
            case ast.QuantumGateDefinition():
                self._table.define(statement)
            case ast.Include(filename="stdgates.inc"):
                self._table.include_standard()
            case ast.Include():
                raise QfmsymError(
                    f"Only stdgates.inc can be included; got {shown(statement.filename)}. Paste it in."
                )
            case ast.IODeclaration(
                io_identifier=ast.IOKeyword.input, type=ast.FloatType() | ast.AngleType()
            ):
                self._declare_input(statement)
            case ast.QubitDeclaration():
                members = self._new_members(self.qubits, statement.size)
                self.qubits += len(members)
                self._declare(statement.qubit, Register(members, "qubit", statement.size is None))
            case ast.ClassicalDeclaration(
                type=ast.BitType(), init_expression=None | ast.QuantumMeasurement()
            ):
                self._declare_bits(statement)
            case ast.AliasStatement():
                self._declare(statement.target, values.register(statement.value, self._scope))
            case ast.QuantumMeasurementStatement(measure=ast.QuantumMeasurement()):
                self._measure(statement.measure, statement.target)
            case ast.QuantumReset():
                self._reset(statement)
            case ast.QuantumBarrier() | ast.DelayInstruction():  # without noise, they do nothing
                for operand in statement.qubits:
                    values.qubits(operand, self._scope)
            case _:
                raise QfmsymError(
                    f"{values.source(statement)} is not supported. A model has qubits, float or angle inputs, gates "
                    "and final measurements. Write out loops, constants and subroutines."
                )

    def _declare(self, identifier: ast.Identifier, value: Number | Register) -> None:
        if identifier.name in self._scope:
            raise QfmsymError(f"{shown(identifier.name)} is already declared. Use another name.")
        self._scope[identifier.name] = value

    def _declare_input(self, statement: ast.IODeclaration) -> None:
        symbol = sympy.Symbol(statement.identifier.name, real=True)
        is_angle = isinstance(statement.type, ast.AngleType)
        self._declare(statement.identifier, Number(symbol, "angle" if is_angle else "float"))
        self.parameters.append(symbol)

    def _new_members(self, first: int, size: ast.Expression | None) -> tuple[int, ...]:
        count = 1 if size is None else values.integer(size, self._scope)
        if count < 1 or first + count > MAX_QUBITS:
            raise QfmsymError(
                f"Registers hold from 1 to {MAX_QUBITS} members in all; got {shown(count)} here."
            )
        return tuple(range(first, first + count))

    def _declare_bits(self, statement: ast.ClassicalDeclaration) -> None:
        members = self._new_members(self._bits, statement.type.size)
        self._bits += len(members)
        self._declare(statement.identifier, Register(members, "bit", statement.type.size is None))
        if statement.init_expression is not None:
            self._measure(statement.init_expression, statement.identifier)

    def _measure(self, measurement: ast.QuantumMeasurement, target: ast.QASMNode | None) -> None:
        measured = values.qubits(measurement.qubit, self._scope).members
        if target is not None:
            bits = values.register(target, self._scope)
            if bits.kind != "bit" or len(bits.members) != len(measured):
                raise QfmsymError(
                    f"A measurement of {len(measured)} qubit(s) needs as many bits for its result."
                )
        self._measured.update(measured)

    def _reset(self, statement: ast.QuantumReset) -> None:
        if self._used.intersection(values.qubits(statement.qubits, self._scope).members):
            raise QfmsymError(
                "A reset is not unitary, so it must come before every gate on its qubits."
            )

    def _call(self, call: Call) -> None:
        for gate in self._table.expanded(call, self._scope).gates:
            if self._measured.intersection(gate.qubits):
                raise QfmsymError(
                    f"{name_of(call)} follows a measurement of its qubit. Only measure at the end."
                )
            if gate.qubits:  # a global phase has no effect
                self._used.update(gate.qubits)
                self.gates.append(replace(library.without_turns(gate), origin=name_of(call)))
        library.require_few(len(self.gates))
