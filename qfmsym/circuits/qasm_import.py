"""Reading OpenQASM 3, through Qiskit's converter."""

import io
import re
from contextlib import redirect_stderr
from typing import Any

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.qiskit_import import imported
from qfmsym.errors import QfmsymError, optional, shown


def _converted(importer: Any, text: str) -> Any:
    """With two kinds of names changed for the converter.

    An input may have the name of a standard gate, such as x, so a space is added to it, and later stripped. The
    arguments of a gate are bound in alphabetical order, so they are numbered.
    """
    from openqasm3 import ast, parse, visitor

    class Renamer(visitor.QASMVisitor):
        def visit_Identifier(self, node: Any, names: dict[str, str]) -> None:
            node.name = names.get(node.name, node.name)

        def visit_QuantumGate(self, node: Any, names: dict[str, str]) -> None:
            name = node.name.name
            self.generic_visit(node, names)
            node.name.name = name

        def visit_QuantumGateDefinition(self, node: Any, names: dict[str, str]) -> None:
            self.generic_visit(node, names | {a.name: f" {k:06}" for k, a in enumerate(node.arguments)})

        def visit_BinaryExpression(self, node: Any, names: dict[str, str]) -> None:
            sides = [side.value for side in (node.lhs, node.rhs) if isinstance(side, ast.IntegerLiteral)]
            if node.op.name == "/" and len(sides) == 2 and sides[1] and sides[0] % sides[1]:
                raise ValueError(
                    f"line {node.span.start_line}: {sides[0]}/{sides[1]} would be rounded down. "
                    f"Write {sides[0]}.0/{sides[1]}"
                )
            self.generic_visit(node, names)

    program = parse(text)
    declared = [
        statement.identifier.name for statement in program.statements if isinstance(statement, ast.IODeclaration)
    ]
    Renamer().visit(program, {name: f"{name} " for name in ["", *declared]})
    return importer.convert(program)


def from_qasm(text: str, observable: Any, inputs: Any, products: bool = False) -> Circuit:
    """An OpenQASM 3 program. ``inputs`` are the names of those ``input`` variables that stand for data.

    The observable is as for `Circuit`, with qubit 0 first. Measurements at the end are left out.

    >>> program = 'OPENQASM 3; include "stdgates.inc"; input float x; qubit[2] q; rx(2 * x) q[0]; cx q[0], q[1];'
    >>> from_qasm(program, "IZ", "x").encoding
    Encoding({1, -1} ⊗ {0, 0})
    """
    importer = optional("qiskit_qasm3_import", "qiskit")
    if not isinstance(text, str):
        raise QfmsymError(
            f"from_qasm takes the text of a program; got {shown(text)}. For a file, use Path.read_text()."
        )
    if re.search(r"^\s*OPENQASM\s+2", text, re.MULTILINE):
        raise QfmsymError(
            "OpenQASM 2 has no free parameters, so it cannot hold a model. Export it with qiskit.qasm3.dumps."
        )
    if re.fullmatch(r"(?:\s|//.*|/\*[\s\S]*?\*/)*+", text):  # its parser fails with no reason on comments alone
        raise QfmsymError("The text cannot be read as OpenQASM 3: it has no statements.")
    complaints = io.StringIO()
    try:
        with redirect_stderr(complaints):  # where its parser names the line
            circuit = _converted(importer, text)
    except Exception as error:  # its parser and its converter have no common error
        token = getattr(getattr(error.__cause__, "args", [None])[0], "offendingToken", None)
        reason = (
            complaints.getvalue().strip()
            or str(error)
            or (f"line {token.line}: unexpected '{token.text}'" if token else "it is incomplete")
        )
        raise QfmsymError(f"The text cannot be read as OpenQASM 3: {reason.splitlines()[0]}.") from None
    return imported(circuit, observable, inputs, products, first_is_last=False)
