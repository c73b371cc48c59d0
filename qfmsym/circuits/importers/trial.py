"""Testing an imported circuit against its source library, on random numbers."""

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.layering import Layered
from qfmsym.circuits.statevector.program import Program, compiled
from qfmsym.core.errors import QfmsymError
from qfmsym.core.threads import one_thread
from qfmsym.printing.excerpts import listed

Point = Mapping[sympy.Symbol, float]

MAX_TESTED_QUBITS = 12
MAX_TESTED_GATE_QUBITS = 8  # as the source may build a gate's whole matrix
_TOLERANCE = 1e-5  # of the observable's norm; it allows for single precision
# The first range has both signs and whole turns. Functions such as arccos need the second.
_RANGES = ((-7.0, 7.0), (0.1, 0.9))
_WARNING_FILTERS = threading.RLock()  # they are global, so threads take turns to change them


def random_point(symbols: Sequence[sympy.Symbol], low: float, high: float) -> Point:
    """Draw a value for each symbol that fits its assumptions."""
    values = np.random.default_rng(0).uniform(low, high, len(symbols)).tolist()
    return {symbol: _fitted(symbol, value) for symbol, value in zip(symbols, values)}


def _fitted(symbol: sympy.Symbol, value: float) -> float:
    if symbol.is_integer:
        whole = 1 + int(abs(value))
        value = 2 * whole + bool(symbol.is_odd) if symbol.is_even or symbol.is_odd else whole
    if symbol.is_nonnegative:
        return abs(value)
    if symbol.is_nonpositive:
        return -abs(value)
    return value


class _GateByGate:
    """The output of a circuit, with its inputs taken as weights, which needs no search for layers."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self.symbols = [each for each in circuit.inputs if each.is_Symbol] + list(circuit.weights)

    @cached_property
    def _program(self) -> Program:
        steps = [each for each in self._circuit.record.written_operations if each.qubits]
        return compiled(Layered([steps], []), self._circuit.observable.qubits, self.symbols)

    def __call__(self, point: Point, scale: float = 1.0) -> float:
        values = scale * np.array([[point[symbol] for symbol in self.symbols]], float)
        with np.errstate(all="ignore"):
            state = self._program.run(values, ())
        measured = self._circuit.observable.action(self._program.register)(state)
        return float(np.vdot(state, measured).real)


def _is_cheap(circuit: Circuit) -> bool:
    widest = max((len(gate.qubits) for gate in circuit.gates), default=0)
    return circuit.qubits <= MAX_TESTED_QUBITS and widest <= MAX_TESTED_GATE_QUBITS


@one_thread()
def require_agreement(
    circuit: Circuit, source: Callable[[Point], float], library: str, remedy: str
) -> None:
    """Raise an error if ``source``, a local simulation in ``library``, gives another output."""
    if not _is_cheap(circuit):
        return
    output = _GateByGate(circuit)
    tolerance = _TOLERANCE * circuit.observable.norm
    for low, high in _RANGES:
        point = random_point(output.symbols, low, high)
        try:
            ours = output(point)
        except QfmsymError:  # an angle has no real value here
            continue
        try:
            with _WARNING_FILTERS, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the user did not ask for this run
                theirs = source(point)
        except (
            Exception
        ):  # such as on SymPy's numbers in an operator, which leaves nothing to compare
            continue
        if abs(ours - theirs) <= tolerance:
            return
        is_lost_in_rounding = abs(ours - output(point, 1 + 1e-12)) > tolerance
        if not is_lost_in_rounding:
            where = listed(list(point.items()), lambda pair: f"{pair[0]} = {pair[1]:.6g}", "…", 4)
            raise QfmsymError(
                f"An import must agree with its source. At {where}, {library} gives {theirs:.6g} "
                f"and the gates that were read give {ours:.6g}. {remedy}"
            )
