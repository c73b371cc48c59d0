"""Reading a PennyLane QNode."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.importers.pennylane_devices import faithful_transforms, is_relabelling
from qfmsym.circuits.importers.pennylane_gates import OperationReader
from qfmsym.circuits.importers.traced import Branched, Traced, traced, with_leaves
from qfmsym.circuits.importers.trial import Point, require_agreement
from qfmsym.circuits.importers.watching import branches_watched
from qfmsym.circuits.model.assembly import flattened, used_symbols
from qfmsym.circuits.model.observables import MatrixObservable, read_observable
from qfmsym.circuits.model.weights import WeightLayout, arranged, completed
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import QfmsymError, optional, shown


def _control_flow(evidence: str) -> QfmsymError:
    return QfmsymError(
        "The gates of a QNode must not depend on Python control flow on an input or a weight, and "
        f"this one {evidence}. Use the same gates for all values, and import each branch by itself."
    )


def _number_at(expr: sympy.Expr, point: Point) -> Any:
    if not expr.free_symbols and expr.is_Integer:  # it may be a count or a wire
        return int(expr)
    if expr.is_Symbol:
        return point.get(expr, 0.0)
    value = complex(expr.xreplace({symbol: point.get(symbol, 0.0) for symbol in expr.free_symbols}))
    return value if value.imag else value.real


class _Call:
    """A QNode's function with its arguments. The QNode itself, and so its device, is never run."""

    def __init__(
        self, qml: Any, qnode: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self._qml = qml
        self._function = qnode.func
        self._args = tuple(args)
        self._kwargs = dict(kwargs)
        self.keys: list[sympy.Expr] = []  # what the function looked up in a dict or a set

    def arguments(self) -> list[Any]:
        """List the arguments in the order of the function's signature."""
        try:
            names = list(inspect.signature(self._function).parameters)
        except ValueError:
            names = []
        ordered = [name for name in dict.fromkeys([*names, *self._kwargs]) if name in self._kwargs]
        return with_leaves([*self._args, *(self._kwargs[name] for name in ordered)], sympy.S)

    def symbolic_tape(self) -> Any:
        record = self._qml.tape.make_qscript(self._function)
        try:
            with branches_watched(self.keys):
                return record(*traced(self._args), **traced(self._kwargs))
        except Branched as branch:
            raise _control_flow(f"tests {branch.condition}") from None
        except Exception as error:
            raise QfmsymError(
                f"The QNode does not run on these arguments ({type(error).__name__}: {error}). On "
                "symbols it can use arithmetic and the elementary functions of SymPy or NumPy."
            ) from error

    def numeric_tape(self, point: Point) -> Any:
        def on_numbers(value: Any) -> Any:
            return with_leaves(value, lambda expr: _number_at(expr, point))

        tape = self._qml.tape.make_qscript(self._function)(
            *on_numbers(self._args), **on_numbers(self._kwargs)
        )
        # SymPy's functions and constants leave their own numbers in the gates.
        parameters = tape.get_parameters(trainable_only=False)
        symbolic = [place for place, value in enumerate(parameters) if _is_symbolic(value)]
        return tape.bind_new_parameters(
            [on_numbers(parameters[place]) for place in symbolic], symbolic
        )


def _is_symbolic(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_symbolic, value))
    return isinstance(value, sympy.Basic) or (
        isinstance(value, np.ndarray) and value.dtype == object
    )


def _with_one_measurement(qml: Any, tape: Any, position: int | None) -> Any:
    measured = tape.measurements
    if position is not None:
        is_from_end = isinstance(position, int) and position < 0
        first = position if is_from_end else read_count(position, "measurement", 0)
        measured = measured[first:][:1] if first >= -len(measured) else []
    is_expectation = len(measured) == 1 and isinstance(measured[0], qml.measurements.ExpectationMP)
    if not is_expectation or measured[0].obs is None:
        kinds = [type(each).__name__.removesuffix("MP") for each in tape.measurements]
        raise QfmsymError(
            "The QNode must return one qml.expval, or measurement= must give the position of one, "
            f"counted from 0; it returns {shown(kinds)}."
        )
    return tape.copy(measurements=measured)


def _wires(device: Any, used: Sequence[Any]) -> list[Any]:
    if device.wires is not None:
        if extra := set(used) - set(device.wires):
            raise QfmsymError(
                f"The circuit uses the wires {shown(extra)}, which its device does not have."
            )
        return list(device.wires)
    if all(isinstance(wire, int | np.integer) for wire in used):
        return sorted(used) or [0]
    return list(used)


def _labels(qml: Any, wires: Sequence[Any], transforms: Sequence[Any]) -> dict[Any, Any]:
    """Map each of a tape's wires to the device's wire that it ends up on."""
    labels = {wire: wire for wire in wires}
    for transform in transforms:
        if is_relabelling(qml, transform):
            wire_map = transform.args[0] if transform.args else transform.kwargs["wire_map"]
            labels = {wire: wire_map.get(label, label) for wire, label in labels.items()}
    if len(set(labels.values())) < len(labels):
        raise QfmsymError(f"map_wires must keep different wires apart; got {shown(labels)}.")
    return labels


def _observable(reader: OperationReader, given: Any, qubits: int) -> Any:
    observable = reader.observable(given, qubits)
    if isinstance(observable, dict):
        return observable
    matrix = read_observable(observable, len(given.wires))
    assert isinstance(matrix, MatrixObservable)
    return replace(matrix, qubits=reader.qubits(given.wires))


def _outline(tape: Any) -> list[tuple[str, Any]]:
    return [(op.name, op.wires) for op in tape.operations]


def _require_same_gates(call: _Call, tape: Any, circuit: Circuit) -> None:
    """Look for a branch that asks the symbols nothing, such as one on their type."""
    symbols = [*(each for each in circuit.inputs if each.is_Symbol), *circuit.weights]
    for value in (0.0, 1.0):
        try:
            with np.errstate(all="ignore"):
                outline = _outline(call.numeric_tape(dict.fromkeys(symbols, value)))
        except Exception:  # the model need not exist at this value
            continue
        if outline != _outline(tape):
            raise _control_flow(f"has other gates where they are all {value:g}")


def _require_no_lookup(keys: Sequence[sympy.Expr], circuit: Circuit) -> None:
    for key in keys:
        if not key.free_symbols.isdisjoint([*circuit.inputs, *circuit.weights]):
            raise _control_flow(f"uses {key} as a key of a dict or a set")


def _simulated(qml: Any, tape: Any, transforms: Sequence[Any]) -> float:
    """Run a tape on a simulator of our own. Without a seed it would draw one from NumPy's state."""
    tapes, combine = qml.CompilePipeline(list(transforms))((tape,))
    results = qml.execute(tapes, qml.device("default.qubit", seed=0), diff_method=None)
    return float(np.real(combine(results)[0]))


def from_pennylane(
    qnode: Any,
    *args: Any,
    inputs: Any,
    products: bool = False,
    measurement: int | None = None,
    ideal: bool = False,
    **kwargs: Any,
) -> Circuit:
    """Read the circuit that ``qnode(*args, **kwargs)`` runs, and test it against PennyLane.

    The QNode's own device is never run. Qubits are in the order of its wires.

    Parameters
    ----------
    qnode
        A QNode with no Python control flow on its inputs or weights.
    args, kwargs
        Its arguments, with SymPy symbols or object arrays of them in place of numbers. The circuit
        takes its weights in the shape that they have here, or flat in that order.
    inputs
        The symbols that stand for data.
    products
        Whether each product of inputs becomes a further feature.
    measurement
        The position of the expectation value to take, if the QNode returns several results.
    ideal
        Whether to take the gates alone. Otherwise a device or a transform that may change their
        result is refused.

    Examples
    --------
    >>> import pennylane as qml
    >>> @qml.qnode(qml.device("default.qubit"))
    ... def model(x, w):
    ...     qml.AngleEmbedding([x, 3 * x], wires=["a", "b"])
    ...     qml.BasicEntanglerLayers(w, wires=["a", "b"])
    ...     return qml.expval(qml.Z("a"))
    >>> x = sympy.Symbol("x")
    >>> from_pennylane(model, x, sympy.symarray("w", (1, 2)), inputs=x).encoding
    Encoding({1/2, -1/2} ⊗ {3/2, -3/2})
    """
    qml = optional("pennylane", "pennylane")
    if not isinstance(qnode, qml.QNode):
        raise QfmsymError(
            f"from_pennylane takes a QNode; got {shown(qnode)}. Decorate the function with @qml.qnode(device)."
        )
    # PennyLane asks the library of a list's items to make it an array, and SymPy has no such function.
    autoray = optional("autoray", "pennylane")
    autoray.register_function("sympy", "asarray", np.asarray)
    autoray.register_backend(Traced, "numpy")

    transforms = faithful_transforms(qml, qnode, ideal)
    call = _Call(qml, qnode, args, kwargs)
    tape = call.symbolic_tape()
    measured = _with_one_measurement(qml, tape, measurement).measurements[0].obs
    labels = _labels(qml, tape.wires, transforms)
    device_wires = _wires(qnode.device, list(labels.values()))
    reader = OperationReader(
        qml, {wire: device_wires.index(label) for wire, label in labels.items()}
    )
    with qml.QueuingManager.stop_recording():
        gates = [gate for op in tape.operations for gate in reader.gates_of(op)]
        observable = _observable(reader, measured, len(device_wires))

    data = list(flattened(inputs))
    symbols = [each for each in data if isinstance(each, sympy.Symbol)]
    layout = WeightLayout(arranged(call.arguments(), symbols), is_positional=True)
    used = [symbol for symbol in used_symbols(gates) if symbol not in symbols]
    circuit = Circuit(len(device_wires), gates, observable, data, products, completed(layout, used))

    def source(point: Point) -> float:
        return _simulated(
            qml, _with_one_measurement(qml, call.numeric_tape(point), measurement), transforms
        )

    _require_no_lookup([*call.keys, *reader.keys], circuit)
    _require_same_gates(call, tape, circuit)
    remedy = "The QNode must apply the same gates on each call, and a gate's matrix must fit its decomposition."
    require_agreement(circuit, source, "PennyLane", remedy)
    return circuit
