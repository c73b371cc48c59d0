"""The `Circuit` class."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NoReturn

import numpy as np
import sympy

from qfmsym.circuits.model import drawing
from qfmsym.circuits.model.constants import exact
from qfmsym.circuits.model.gate import Gate, read_substitutions, substituted
from qfmsym.circuits.model.layering import Layered, layered
from qfmsym.circuits.model.observables import Observable, read_observable
from qfmsym.circuits.model.operations import Evolution, Group, InitialState, Upload
from qfmsym.circuits.model.record import CircuitRecord
from qfmsym.circuits.model.weights import WeightLayout, arranged, completed, read_layout
from qfmsym.circuits.statevector.program import Program, compiled
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.numbers.reading import simplest
from qfmsym.printing.excerpts import listed
from qfmsym.printing.formulas import as_text
from qfmsym.printing.results import Typeset

MAX_QUBITS = 10_000


def natural_order(symbol: sympy.Basic) -> list[Any]:
    """x2 comes before x10."""
    return [
        int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d{1,18})", str(symbol)))
    ]


@lru_cache(maxsize=4096)
def _by_input(angle: sympy.Expr, symbols: frozenset[sympy.Symbol]) -> dict[sympy.Expr, sympy.Expr]:
    """The factor that each function of the inputs has in ``angle``, and under 1 the rest."""
    if angle in symbols:
        return {angle: sympy.S.One}
    parts: dict[sympy.Expr, sympy.Expr] = {}
    for term in sympy.Add.make_args(exact(angle).expand(power_exp=False, log=False)):
        factor, function = term.as_independent(*symbols, as_Add=False)
        parts[function] = parts.get(function, 0) + factor
    return {function: factor for function, factor in parts.items() if factor != 0}


def flattened(items: Any) -> Iterator[Any]:
    if isinstance(items, np.ndarray):
        yield from np.asarray(items).flat
    elif isinstance(items, Iterable | sympy.MatrixBase) and not isinstance(items, str):
        for item in items:
            yield from flattened(item)
    else:
        yield items


def _read_inputs(inputs: Any, used: set[sympy.Symbol]) -> tuple[sympy.Expr, ...]:
    found = tuple(flattened(inputs))
    if (
        not found
        or not all(isinstance(each, sympy.Expr) and each.free_symbols for each in found)
        or len(set(found)) < len(found)
    ):
        raise QfmsymError(
            f"inputs must be one SymPy symbol, or a list of different ones; got {shown(inputs)}."
        )
    symbols = {each for each in found if each.is_Symbol}
    for each in found:
        if not each.free_symbols <= symbols:
            raise QfmsymError(
                f"An input must be a symbol, or a function of the other inputs; got {shown(each)}."
            )
    names = {symbol.name for symbol in symbols - used}
    if twin := next((symbol for symbol in used - symbols if symbol.name in names), None):
        raise QfmsymError(
            f"The gates have another symbol called {twin} than the inputs: their assumptions differ."
        )
    return found


class Circuit(Typeset):
    """The model f(x) = ⟨0|U(x)† M U(x)|0⟩, from ``gates`` in the order in which they act.

    Parameters
    ----------
    qubits
        Their number.
    gates
        Gates from ``qf.gates``, also in nested lists. Their angles must be affine in the inputs.
    observable
        A Pauli string, a mapping of them, or a matrix. Qubit 0 comes first in each.
    inputs
        The symbols that stand for data. Every other symbol is a weight.
    products
        Whether each other function of the inputs, such as x₀x₁, becomes a further feature.
    weights
        The weights in the order and shape in which their values will be given. By default they
        are flat, in order of first use.

    Examples
    --------
    >>> from qfmsym import gates
    >>> x, w = sympy.symbols("x w")
    >>> circuit = Circuit(2, [gates.ry(w, 0), gates.crx(x, 0, 1)], "XI", x)
    >>> print(circuit)
    0: ─ry(w)───●───┤
    1: ───────rx(x)─┤  ⟨X0⟩
    >>> circuit.weights, circuit.encoding
    ((w,), Encoding({0, 0, 1/2, -1/2}))
    """

    record: CircuitRecord
    qubits: int
    gates: tuple[Gate, ...]
    observable: Observable
    inputs: tuple[sympy.Expr, ...]
    weights: tuple[sympy.Symbol, ...]
    layout: WeightLayout

    def __init__(
        self,
        qubits: int,
        gates: Iterable[Any],
        observable: Any,
        inputs: Any,
        products: bool = False,
        weights: Any = None,
    ) -> None:
        self._assemble(qubits, gates, observable, inputs, products, weights)
        used = used_symbols(self.gates)
        if set(self.inputs).isdisjoint(used):
            raise QfmsymError(
                f"The gates use none of the inputs {listed(self.inputs, as_text, '…', 6)}. "
                f"Their symbols are: {listed(used, as_text, '…', 9) or 'none'}. Name as inputs "
                "those that stand for data, or add a gate that encodes an input."
            )

    @classmethod
    def assembled(
        cls, qubits: int, gates: Iterable[Any], observable: Any, inputs: Any, weights: Any = None
    ) -> "Circuit":
        """Build a circuit that need not use its inputs, such as a trainable block by itself."""
        self = cls.__new__(cls)
        self._assemble(qubits, gates, observable, inputs, False, weights)
        return self

    def _assemble(
        self,
        qubits: int,
        gates: Iterable[Any],
        observable: Any,
        inputs: Any,
        products: bool,
        weights: Any,
    ) -> None:
        size = read_count(qubits, "qubits")
        if size > MAX_QUBITS:
            raise QfmsymError(
                f"A circuit has a number of qubits from 1 to {MAX_QUBITS}; got {shown(qubits)}."
            )
        listed_gates = tuple(flattened(gates))
        _require_gates(listed_gates, size)
        used = used_symbols(listed_gates)
        features = _read_inputs(inputs, set(used))
        symbols = frozenset(each for each in features if each.is_Symbol)
        features += _further_features(listed_gates, features, symbols, products)
        layout = read_layout(weights, [symbol for symbol in used if symbol not in symbols], symbols)
        measured = read_observable(observable, size)
        groups = [group for gate in listed_gates for group in _groups(gate, features, symbols)]
        self.__dict__.update(
            record=CircuitRecord(size, listed_gates, measured, features, layout, tuple(groups)),
            qubits=size,
            gates=listed_gates,
            observable=measured,
            inputs=features,
            weights=layout.symbols,
            layout=layout,
        )

    @cached_property
    def tuning_weights(self) -> tuple[sympy.Symbol, ...]:
        """The weights that the frequencies depend on, such as w in rx(w·x)."""
        uploads = (
            item for group in self.record.groups for item in group if isinstance(item, Upload)
        )
        slopes = {
            slope for upload in uploads for slope in upload.slopes if isinstance(slope, sympy.Expr)
        }
        symbols = {symbol for slope in slopes for symbol in slope.free_symbols}
        return tuple(weight for weight in self.weights if weight in symbols)

    @cached_property
    def layered(self) -> Layered:
        """The blocks and layers of the paper's form."""
        return layered(self.record.groups, through_cliffords=True)

    @cached_property
    def _as_written(self) -> Layered:
        """Layers that no gate was carried into. They couple fewer qubits, so samples run faster."""
        return layered(self.record.groups, through_cliffords=False)

    @cached_property
    def encoding(self) -> Encoding:
        """Encoding gates that commute and can be brought side by side form a layer, which spans all qubits."""
        return self.layered.encoding(self.qubits, len(self.inputs))

    @cached_property
    def program(self) -> Program:
        """The layers of the encoding and the blocks that can affect the observable, compiled."""
        return compiled(self.layered, self.observable.qubits, self.weights)

    @cached_property
    def output_program(self) -> Program:
        """The gates that can affect the observable, compiled to run on samples."""
        return compiled(self._as_written, self.observable.qubits, self.weights)

    @cached_property
    def whole_program(self) -> Program:
        """All gates, compiled to run on samples."""
        return compiled(self._as_written, range(self.qubits), self.weights)

    def subs(self, *substitutions: Any) -> "Circuit":
        """Return the circuit with values for some weights. The others keep their order.

        Parameters
        ----------
        substitutions
            A symbol and its value, or a dict or list of such pairs, as for SymPy's ``subs``.
        """
        symbols = [each for each in self.inputs if each.is_Symbol]
        pairs = read_substitutions(substitutions, [*symbols, *self.weights])
        gates = [substituted(gate, pairs) for gate in self.gates]
        replaced = {old for old, _ in pairs}
        if replaced.intersection(self.weights):
            remaining = [
                weight.subs(pairs) if weight in replaced else weight for weight in self.weights
            ]
            layout = WeightLayout(arranged([remaining], symbols), self.layout.is_positional)
        else:
            layout = self.layout
        used = [symbol for symbol in used_symbols(gates) if symbol not in symbols]
        return Circuit.assembled(
            self.qubits, gates, self.observable, self.inputs, completed(layout, used)
        )

    def __call__(self, data: Any, weights: Any = None) -> Any:
        """Return f(x) for one set of ``weights``. With several inputs, ``data`` has them on its last axis."""
        from qfmsym.circuits.statevector.simulation import outputs

        return outputs(self.record, self.output_program, data, weights)

    def to_pennylane(self, device: Any = "default.qubit", **options: Any) -> Any:
        """Return a QNode ``model(x, weights)`` that takes what the circuit takes, with these ``options``."""
        from qfmsym.circuits.export.to_pennylane import to_pennylane

        return to_pennylane(self.record, device, options)

    def to_qiskit(self) -> tuple[Any, Any]:
        """Return a ``QuantumCircuit`` and the observable as a ``SparsePauliOp``.

        Parameters have the symbols' names. Where Qiskit would sort those out of the order in which
        they were imported or listed, they become the vectors x and w.
        """
        from qfmsym.circuits.export.to_qiskit import to_qiskit

        return to_qiskit(self.record)

    def to_sympy(self) -> sympy.Expr:
        """U as a product of ``sympy.physics.quantum`` gates. SymPy counts qubits from the right, so q is n − 1 − q."""
        from qfmsym.circuits.export.to_sympy import to_sympy

        return to_sympy(self.record)

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Circuit) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[Any, ...]:
        return self.qubits, self.gates, self.observable, self.inputs, self.weights

    def __reduce__(self) -> tuple[Any, ...]:
        return Circuit.assembled, (
            self.qubits,
            self.gates,
            self.observable,
            self.inputs,
            self.layout,
        )

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(
            "A Circuit is immutable. Build a new one from circuit.gates, or use subs."
        )

    def __repr__(self) -> str:
        counts = ((self.qubits, "qubit"), (len(self.gates), "gate"), (len(self.weights), "weight"))
        sizes = ", ".join(f"{count} {name}{'s' * (count != 1)}" for count, name in counts)
        return (
            f"Circuit({sizes}, inputs {listed(self.inputs, as_text, '…', 6)}, ⟨{self.observable}⟩)"
        )

    def __str__(self) -> str:
        return drawing.text(self.gates, self.qubits, str(self.observable))

    def _repr_html_(self) -> str:
        picture = drawing.text(self.gates, self.qubits, str(self.observable), short=True)
        return f'<pre style="line-height: 1.2; white-space: pre">{html.escape(picture)}</pre>'

    _repr_latex_ = None  # type: ignore[assignment]

    def latex(self, short: bool) -> str:
        return drawing.latex(self.gates)


def _symbols_in(angle: sympy.Expr) -> list[sympy.Symbol]:
    return [angle] if angle.is_Symbol else sorted(angle.free_symbols, key=natural_order)


def used_symbols(gates: Iterable[Gate]) -> list[sympy.Symbol]:
    """List the symbols in the angles of ``gates``, in order of first use."""
    angles: dict[sympy.Expr, None] = {}
    for gate in gates:
        angles.update(dict.fromkeys(gate.angles))
        for operation in gate.operations:
            angles.update(dict.fromkeys(operation.parameters))
    return list(dict.fromkeys(symbol for angle in angles for symbol in _symbols_in(angle)))


def _require_gates(gates: Sequence[Any], qubits: int) -> None:
    touched: set[int] = set()
    for gate in gates:
        if not isinstance(gate, Gate):
            raise QfmsymError(
                f"A circuit is made of gates from qf.gates, such as qf.gates.rx(x, 0); got {shown(gate)}."
            )
        if max(gate.qubits, default=0) >= qubits:
            raise QfmsymError(
                f"The gate {gate!r} lies outside the circuit, whose qubits are 0 to {qubits - 1}."
            )
        if (
            gate.operations
            and isinstance(gate.operations[0], InitialState)
            and not touched.isdisjoint(gate.qubits)
        ):
            raise QfmsymError(
                f"The gate {gate!r} sets an initial state, so it must be the first on its qubits."
            )
        touched.update(gate.qubits)


def _further_features(
    gates: Sequence[Gate],
    features: Sequence[sympy.Expr],
    symbols: frozenset[sympy.Symbol],
    products: bool,
) -> tuple[sympy.Expr, ...]:
    further = {}
    for gate in gates:
        moving = (
            s.angle
            for s in gate.operations
            if s.qubits
            and isinstance(s, Evolution)
            and not symbols.isdisjoint(s.angle.free_symbols)
        )
        for function in (
            f for angle in moving for f in _by_input(angle, symbols) if f != 1 and f not in features
        ):
            if not products or not function.free_symbols <= symbols:
                offer = " Pass products=True to treat each such term as a further feature." * (
                    function.free_symbols <= symbols
                )
                raise QfmsymError(
                    f"The gate {gate!r}{f', from {gate.origin},' * bool(gate.origin)} has {as_text(function)} in "
                    f"its angle, "
                    f"so the model is not a Fourier series in its inputs.{offer}"
                )
            further[function] = True
    return tuple(further)


def _groups(
    gate: Gate, features: Sequence[sympy.Expr], symbols: frozenset[sympy.Symbol]
) -> list[Group]:
    """Each step as what moves with the inputs and what does not. Those that commute stay together."""
    groups: list[Group] = []
    for step in (step for step in gate.operations if step.qubits):
        if not isinstance(step, Evolution) or symbols.isdisjoint(step.angle.free_symbols):
            groups.append([step])
            continue
        parts = _by_input(step.angle, symbols)
        slopes = tuple(simplest(parts.get(feature, 0)) for feature in features)
        rest = [replace(step, angle=parts[1])] if 1 in parts else []
        groups.append(
            [
                *rest,
                *[Upload(step.generator, step.targets, slopes, step.controls)]
                * any(slope != 0 for slope in slopes),
            ]
        )
    return [
        group
        for group in ([[item for group in groups for item in group]] if gate.commute else groups)
        if group
    ]


def require_circuit(value: Any) -> Circuit:
    if not isinstance(value, Circuit):
        raise QfmsymError(
            f"A Circuit is needed; got {shown(value)}. Use from_pennylane, from_qiskit or reuploading."
        )
    return value
