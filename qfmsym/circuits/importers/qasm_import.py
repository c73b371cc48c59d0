"""`from_qasm`: a `Circuit` from the text of an OpenQASM 3 program."""

from typing import Any

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.importers.qiskit_import import _Reader, split_parameters
from qfmsym.core.errors import QfmsymError, optional, shown


def from_qasm(text: str, observable: Any, inputs: Any, products: bool = False) -> Circuit:
    """Read an OpenQASM 3 program as its specification defines it, or refuse it.

    Measurements at the end are left out.

    Parameters
    ----------
    text
        The program itself, not the name of a file.
    observable
        As for `Circuit`, with qubit 0 first. An operator of Qiskit keeps its own order.
    inputs
        The names of those ``input`` variables that stand for data. The others are weights.
    products
        Whether each product of inputs becomes a further feature.

    Examples
    --------
    >>> program = 'OPENQASM 3; include "stdgates.inc"; input float x; qubit[2] q; rx(2 * x) q[0]; cx q[0], q[1];'
    >>> from_qasm(program, "IZ", "x").encoding
    Encoding({1, -1} ⊗ {0, 0})
    """
    optional("openqasm3.parser", "qiskit")
    from qfmsym.circuits.importers.qasm.statements import Model
    from qfmsym.circuits.importers.qasm.syntax import statements_of

    if not isinstance(text, str):
        raise QfmsymError(
            f"from_qasm takes the text of a program; got {shown(text)}. For a file, use Path.read_text()."
        )
    try:
        model = Model(statements_of(text))
    except RecursionError:
        raise QfmsymError(
            "The program nests its expressions or its gates too deeply. Split or flatten them."
        ) from None
    data, weights = split_parameters(inputs, [parameter.name for parameter in model.parameters])
    if type(observable).__module__.startswith("qiskit"):
        observable = _Reader().observable(observable, model.qubits)
    return Circuit(model.qubits, model.gates, observable, data, products, weights)
