"""Record what a QNode's function does, on symbols or on numbers. PennyLane calls that a tape."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pennylane as qml
import sympy
from pennylane.tape import QuantumScript
from pennylane.transforms.core import BoundTransform

from qfmsym.circuits.importers.pennylane.branches import branches_watched
from qfmsym.circuits.importers.pennylane.stand_ins import Branched, traced, with_leaves
from qfmsym.circuits.importers.shared.agreement import Assignment
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import QfmsymError, shown


def control_flow_error(evidence: str) -> QfmsymError:
    """Build the error for a QNode whose gates depend on the values of its symbols."""
    return QfmsymError(
        "The gates of a QNode must not depend on Python control flow on an input or a weight, and "
        f"this one {evidence}. Use the same gates for all values, and import each branch by itself."
    )


def _number_at(expr: sympy.Expr, point: Assignment) -> complex:
    """Return the value of an expression in Python's numbers. A symbol with no value is 0."""
    if expr.is_Integer:  # it may be a count or a wire
        return int(expr)
    if expr.is_Symbol:
        return point.get(expr, 0.0)
    values = {symbol: point.get(symbol, 0.0) for symbol in expr.free_symbols}
    number = complex(expr.xreplace(values))
    return number if number.imag else number.real


def _is_symbolic(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_symbolic, value))
    if isinstance(value, np.ndarray):
        return value.dtype == object
    return isinstance(value, sympy.Basic)


class QNodeCall:
    """This is a QNode's function with its arguments. The QNode and its device are never run."""

    def __init__(
        self, function: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
    ) -> None:
        self._function = function
        self._args = tuple(args)
        self._kwargs = dict(kwargs)
        self.keys: list[sympy.Expr] = []  # what the function looked up in a dict or a set

    def arguments(self) -> list[object]:
        """List the arguments in the order of the function's signature."""
        try:
            declared = list(inspect.signature(self._function).parameters)
        except ValueError:
            declared = []
        names = [name for name in declared if name in self._kwargs]
        names += [name for name in self._kwargs if name not in declared]
        by_keyword = [self._kwargs[name] for name in names]
        return with_leaves([*self._args, *by_keyword], sympy.S)

    def symbolic_tape(self) -> QuantumScript:
        """Record the function on stand-ins for the symbols, and refuse any branch on those."""
        record = qml.tape.make_qscript(self._function)
        try:
            with branches_watched(self.keys):
                return record(*traced(self._args), **traced(self._kwargs))
        except Branched as branch:
            raise control_flow_error(f"tests {branch.condition}") from None
        except Exception as error:
            raise QfmsymError(
                f"The QNode does not run on these arguments ({type(error).__name__}: {error}). On "
                "symbols it can use arithmetic and the elementary functions of SymPy or NumPy."
            ) from error

    def numeric_tape(self, point: Assignment) -> QuantumScript:
        """Record the function with numbers in place of the symbols."""
        on_numbers = partial(with_leaves, change=partial(_number_at, point=point))
        record = qml.tape.make_qscript(self._function)
        tape = record(*on_numbers(self._args), **on_numbers(self._kwargs))
        # SymPy's functions and constants leave their own numbers in the gates.
        parameters = tape.get_parameters(trainable_only=False)
        places = [place for place, value in enumerate(parameters) if _is_symbolic(value)]
        numbers = [on_numbers(parameters[place]) for place in places]
        return tape.bind_new_parameters(numbers, places)


def _chosen_measurement(tape: QuantumScript, position: int | None) -> object:
    """Return the measurement at a position, or else the only one. It is ``None`` if missing."""
    count = len(tape.measurements)
    if position is None:
        return tape.measurements[0] if count == 1 else None
    is_from_end = isinstance(position, int) and position < 0
    if not is_from_end:
        position = read_count(position, "measurement", 0)
    return tape.measurements[position] if -count <= position < count else None


def chosen_expectation(tape: QuantumScript, position: int | None) -> qml.measurements.ExpectationMP:
    """Return the expectation value at a position among the results, or else the only result."""
    chosen = _chosen_measurement(tape, position)
    if not isinstance(chosen, qml.measurements.ExpectationMP) or chosen.obs is None:
        kinds = [type(each).__name__.removesuffix("MP") for each in tape.measurements]
        raise QfmsymError(
            "The QNode must return one qml.expval, or measurement= must give the position of one, "
            f"counted from 0; it returns {shown(kinds)}."
        )
    return chosen


def simulated_expectation(
    tape: QuantumScript, position: int | None, transforms: Sequence[BoundTransform]
) -> float:
    """Run a tape and its transforms on a new simulator, for its `chosen_expectation`."""
    tape = tape.copy(measurements=[chosen_expectation(tape, position)])
    pipeline = qml.CompilePipeline(list(transforms))
    tapes, combine = pipeline((tape,))
    device = qml.device("default.qubit", seed=0)  # without one, it would draw from NumPy's state
    results = combine(qml.execute(tapes, device, diff_method=None))
    return float(np.real(results[0]))
