"""Reading Qiskit circuits. Qiskit's matrices and strings have qubit 0 last."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.importers.trial import Point, require_agreement
from qfmsym.circuits.model.assembly import flattened, natural_order
from qfmsym.circuits.model.gate import Gate
from qfmsym.circuits.model.observables import MatrixObservable, read_observable
from qfmsym.circuits.model.standard import STANDARD
from qfmsym.circuits.model.weights import WeightLayout
from qfmsym.core.errors import QfmsymError, optional, shown


def _xx_yy(name: str, sign: int, theta: Any, beta: Any, first: int, second: int) -> Gate:
    quarter, turned = sympy.Rational(1, 4), first if sign > 0 else second
    exchange = gates.evolution({"XX": quarter, "YY": sign * quarter}, theta, [first, second])
    return gates.composed(
        name,
        (theta, beta),
        [gates.rz(sign * beta, turned), exchange, gates.rz(-sign * beta, turned)],
    )


_DIRECT = {
    name: getattr(gates, name) for name in (*STANDARD, "rx", "ry", "rz", "rxx", "ryy", "rzz")
}
_DIRECT |= {
    "p": gates.phase,
    "u1": gates.phase,
    "u": gates.u3,
    "u3": gates.u3,
    "global_phase": gates.global_phase,
}
_DIRECT["u2"] = lambda phi, lam, q: gates.u3(sympy.pi / 2, phi, lam, q)
_DIRECT["r"] = lambda a, phi, q: gates.composed(
    "r", (a, phi), [gates.rz(-phi, q), gates.rx(a, q), gates.rz(phi, q)]
)
_DIRECT["rzx"] = lambda theta, *qubits: gates.pauli_rotation(theta, "ZX", qubits)
_DIRECT["xx_plus_yy"] = lambda *arguments: _xx_yy("xx_plus_yy", 1, *arguments)
_DIRECT["xx_minus_yy"] = lambda *arguments: _xx_yy("xx_minus_yy", -1, *arguments)


def _symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, real=True)


class _Reader:
    def __init__(self) -> None:
        optional("qiskit", "qiskit")
        from qiskit import circuit, quantum_info, synthesis
        from qiskit.circuit import library

        self._circuit, self._info, self._library, self._synthesis = (
            circuit,
            quantum_info,
            library,
            synthesis,
        )
        self._standard = {
            name: gate.base_class for name, gate in library.get_standard_gate_name_mapping().items()
        }

    def angle(self, value: Any) -> Any:
        if not isinstance(value, self._circuit.ParameterExpression):
            return value
        expr = (
            sympy.S(value.sympify())
            if value.parameters
            else sympy.sympify(value.numeric(), strict=True)
        )
        return expr.xreplace({symbol: _symbol(symbol.name) for symbol in expr.free_symbols})

    def pauli_sum(self, operator: Any) -> dict[str, Any]:
        """With qubit 0 first."""
        terms: dict[str, Any] = {}
        for part in operator if isinstance(operator, list) else [operator]:
            is_sparse = isinstance(part, self._info.SparseObservable)
            summed = (
                self._info.SparsePauliOp.from_sparse_observable(part)
                if is_sparse
                else self._info.SparsePauliOp(part)
            )
            for letters, share in summed.to_list():
                terms[letters[::-1]] = terms.get(letters[::-1], 0) + self.angle(share)
        return terms

    def _modified(self, found: list[Gate], modifier: Any, controls: Sequence[int]) -> list[Gate]:
        if isinstance(modifier, self._circuit.InverseModifier):
            return [gates.adjoint(gate) for gate in reversed(found)]
        if isinstance(modifier, self._circuit.PowerModifier):
            if modifier.power != int(modifier.power):
                raise QfmsymError("A power of a gate must be whole.")
            inverse = self._circuit.InverseModifier()
            return (found if modifier.power > 0 else self._modified(found, inverse, ())) * abs(
                int(modifier.power)
            )
        values = [modifier.ctrl_state >> k & 1 for k in range(len(controls))]
        return [gates.controlled(gate, controls, values) for gate in found]

    def _annotated(self, op: Any, qubits: Sequence[int]) -> list[Gate]:
        first = (
            len(qubits) - op.base_op.num_qubits
        )  # each later control stands before the earlier ones
        found = list(self.read(op.base_op, qubits[first:]))
        for modifier in op.modifiers:
            count = getattr(modifier, "num_ctrl_qubits", 0)
            found, first = (
                self._modified(found, modifier, qubits[first - count : first]),
                first - count,
            )
        return found

    def read(self, op: Any, qubits: Sequence[int]) -> Iterator[Gate]:
        circuit, library = self._circuit, self._library
        if op.name in _DIRECT and getattr(op, "base_class", None) is self._standard[op.name]:
            yield _DIRECT[op.name](*map(self.angle, op.params), *qubits)
        elif isinstance(op, circuit.Barrier | circuit.Delay | library.IGate):
            return
        elif isinstance(op, circuit.AnnotatedOperation):
            yield from self._annotated(op, qubits)
        elif isinstance(op, library.PauliEvolutionGate):
            yield gates.evolution(self.pauli_sum(op.operator), self.angle(op.time), qubits)
        elif isinstance(op, library.HamiltonianGate):
            yield gates.evolution(op.params[0], self.angle(op.params[1]), qubits[::-1])
        elif isinstance(op, library.UnitaryGate):
            yield gates.unitary(op.params[0], qubits[::-1])
        elif isinstance(op, library.StatePreparation | library.Initialize) and self._is_fresh(
            op, qubits
        ):
            yield gates.state(
                self._info.Statevector(op).data
                if isinstance(op.params[0], str) or len(op.params) == 1
                else np.array(op.params),
                qubits[::-1],
            )
        elif isinstance(op, circuit.ControlledGate) and self._has_current_base(op):
            count = op.num_ctrl_qubits
            is_cu = isinstance(op, library.CUGate)  # whose fourth angle is not its base gate's
            base = (
                [
                    _DIRECT["u"](*map(self.angle, op.params[:3]), qubits[-1]),
                    gates.global_phase(self.angle(op.params[3])),
                ]
                if is_cu
                else self.read(op.base_gate, qubits[count:])
            )
            yield from self._modified(list(base), op, qubits[:count])
        elif (
            isinstance(op, circuit.Gate)
            and not op.params
            and len(qubits) <= 2
            and op.base_class is self._standard.get(op.name)
        ):
            yield gates.unitary(op.to_matrix(), qubits[::-1], op.name)
        elif isinstance(op, library.PermutationGate):
            yield from self.definition(self._synthesis.synth_permutation_basic(op.pattern), qubits)
        elif isinstance(op, self._info.Clifford):
            yield from self.definition(op.to_circuit(), qubits)
        elif getattr(op, "definition", None) is not None and not op.num_clbits:
            yield from self.definition(op.definition, qubits)
        else:
            raise QfmsymError(
                f"Only unitary gates are supported, and '{op.name}' is none, or has no definition."
            )

    def _has_current_base(self, op: Any) -> bool:
        """Binding parameters updates the definition of a controlled custom gate, but not that of its base."""
        base = op.base_gate
        if base.num_qubits + op.num_ctrl_qubits != op.num_qubits:
            return False
        if base.name in _DIRECT and base.base_class is self._standard[base.name]:
            return (
                isinstance(op, self._library.CUGate) or len(base.params) <= 3
            )  # a controlled CU has its phase as a fourth
        if (
            isinstance(base, self._library.PauliEvolutionGate | self._library.UnitaryGate)
            or base.definition is None
        ):
            return True
        return list(base.definition.parameters) == list(op.params)

    def _is_fresh(self, op: Any, qubits: Sequence[int]) -> bool:
        return (
            op is self._outermost
            and self._touched.isdisjoint(qubits)
            and not getattr(op, "_inverse", False)
        )

    def definition(self, circuit: Any, qubits: Sequence[int]) -> Iterator[Gate]:
        if circuit.global_phase != 0:
            yield gates.global_phase(self.angle(circuit.global_phase))
        for instruction in circuit.data:
            yield from self.read(
                instruction.operation,
                [qubits[circuit.find_bit(bit).index] for bit in instruction.qubits],
            )

    def gates_of(self, circuit: Any) -> list[Gate]:
        found: list[Gate] = []
        self._touched: set[int] = set()
        for instruction in circuit.data:
            op, qubits = (
                instruction.operation,
                [circuit.find_bit(bit).index for bit in instruction.qubits],
            )
            self._outermost = op
            if op.name == "reset" and self._touched.isdisjoint(qubits):
                continue
            try:
                added = [replace(gate, origin=op.name) for gate in self.read(op, qubits)]
            except Exception as error:  # Qiskit has no one way of failing to define a gate
                reason = (
                    error if isinstance(error, QfmsymError) else f"{type(error).__name__}: {error}"
                )
                raise QfmsymError(
                    f"The gate {op.name} on the qubits {qubits} cannot be read. {reason}"
                ) from None
            self._touched.update(qubit for gate in added for qubit in gate.qubits)
            found += added
        return found

    def observable(self, given: Any, qubits: int) -> Any:
        """Return an observable as `Circuit` takes it, with qubit 0 first."""
        if isinstance(
            given, self._info.SparsePauliOp | self._info.Pauli | self._info.SparseObservable
        ):
            return self.pauli_sum(given)
        found = read_observable(
            given.data if isinstance(given, self._info.Operator) else given, qubits
        )
        if isinstance(found, MatrixObservable):
            return replace(found, qubits=found.qubits[::-1])
        return {letters[::-1]: share for letters, share in found.terms}

    def expectation(self, circuit: Any, given: Any, point: Point) -> float:
        """Simulate ``circuit`` in Qiskit, and measure the observable as it was given."""
        info = self._info
        values = {parameter: point[_symbol(parameter.name)] for parameter in circuit.parameters}
        state = info.Statevector(circuit.assign_parameters(values))
        if isinstance(given, info.SparseObservable):
            given = info.SparsePauliOp.from_sparse_observable(given)
        if not isinstance(given, info.SparsePauliOp | info.Pauli | info.Operator):
            found = read_observable(given)
            if isinstance(found, MatrixObservable):
                given = info.Operator(np.array(found.matrix.array))
            else:
                given = info.SparsePauliOp.from_list(
                    [(letters, float(share)) for letters, share in found.terms]
                )
        return float(np.real(state.expectation_value(given)))


def split_parameters(
    inputs: Any, names: Sequence[str]
) -> tuple[list[sympy.Symbol], list[sympy.Symbol]]:
    """Split the parameters with these ``names`` into the inputs and the weights, which keep their order.

    The name of a vector, or a prefix that is numbered, stands for all its elements. Qiskit writes
    x[0] to OpenQASM as _x_0_.
    """
    chosen = []
    for item in flattened(inputs):
        name = str(getattr(item, "name", item))
        element = re.compile(rf"_?{re.escape(name)}(\[\d+\]|_\d+_?)")
        if name in names:
            chosen.append(name)
        elif elements := sorted(filter(element.fullmatch, names), key=natural_order):
            chosen += elements
        elif hasattr(
            item, "uuid"
        ):  # a parameter, such as an element of a vector, that no gate uses
            chosen.append(name)
        else:
            raise QfmsymError(
                f"The circuit has no parameter {shown(name)}; it has {shown(list(names))}."
            )
    others = [name for name in names if name not in chosen]
    return list(map(_symbol, chosen)), list(map(_symbol, others))


def _require_current(found: Sequence[Gate], names: Sequence[str]) -> None:
    known = set(names)
    for gate in found:
        if stale := {symbol.name for angle in gate.angles for symbol in angle.free_symbols} - known:
            raise QfmsymError(
                f"The gate {gate.origin} still holds {min(stale)}, which is bound in the circuit. Decompose it first."
            )


def from_qiskit(circuit: Any, observable: Any, inputs: Any, products: bool = False) -> Circuit:
    """Read a Qiskit circuit, and test it against Qiskit's ``Statevector``.

    Each parameter becomes a real symbol of its name. The weights are in the order of
    ``circuit.parameters``. Measurements at the end are left out.

    Parameters
    ----------
    circuit
        A ``QuantumCircuit``.
    observable
        As Qiskit takes it, with qubit 0 last in a string or a matrix.
    inputs
        The parameters, or the names, that stand for data.
    products
        Whether each product of inputs becomes a further feature.

    Examples
    --------
    >>> from qiskit.circuit.library import z_feature_map
    >>> from qfmsym import fourier_series
    >>> feature_map = z_feature_map(1, reps=2)
    >>> fourier_series(from_qiskit(feature_map, "X", feature_map.parameters))
    FourierSeries({-4: -1/4, 0: 1/2, 4: -1/4}, size=3)
    """
    if not isinstance(circuit, optional("qiskit", "qiskit").QuantumCircuit):
        raise QfmsymError(f"from_qiskit takes a QuantumCircuit; got {shown(circuit)}.")
    names = [parameter.name for parameter in circuit.parameters]
    if circuit.num_clbits:
        circuit = circuit.remove_final_measurements(inplace=False)
    reader = _Reader()
    found = reader.gates_of(circuit)
    _require_current(found, names)
    data, weights = split_parameters(inputs, names)
    measured = reader.observable(observable, circuit.num_qubits)
    # Qiskit orders parameters by their names, so an export that keeps those keeps the order.
    layout = WeightLayout(weights, is_positional=False)
    imported = Circuit(circuit.num_qubits, found, measured, data, products, layout)
    remedy = (
        "A gate's matrix must fit its definition. Pass circuit.decompose() to take the definitions."
    )
    require_agreement(imported, partial(reader.expectation, circuit, observable), "Qiskit", remedy)
    return imported
