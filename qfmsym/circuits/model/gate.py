"""The `Gate` class, and new gates from old."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy

from qfmsym.circuits.model.arrays import Controls
from qfmsym.circuits.model.constants import exact, read_angle
from qfmsym.circuits.model.operations import Evolution, Operation, Unitary
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.printing.formulas import as_text


@dataclass(frozen=True, repr=False)
class Gate:
    """A named gate, and the ``steps`` that it is made of. If they ``commute``, they form one evolution."""

    name: str
    angles: tuple[sympy.Expr, ...]
    targets: tuple[int, ...]
    operations: tuple[Operation, ...]
    controls: Controls = ()
    commute: bool = False
    origin: str = field(
        default="", compare=False
    )  # what it was called in the library that it came from

    @property
    def qubits(self) -> tuple[int, ...]:
        return (*(qubit for qubit, _ in self.controls), *self.targets)

    @property
    def label(self) -> str:
        texts = (
            f"{float(angle):.4g}" if angle.is_Float else as_text(exact(angle), 12)
            for angle in self.angles
        )
        return f"{self.name}({', '.join(texts)})" if self.angles else self.name

    def __repr__(self) -> str:
        conditions = ", ".join(
            f"{'' if value else 'not '}{qubit}" for qubit, value in self.controls
        )
        return (
            f"{self.label} on {', '.join(map(str, self.targets)) or 'no qubit'}"
            + f" if {conditions}" * bool(conditions)
        )


def read_qubits(*given: Any) -> tuple[int, ...]:
    listed = given[0] if len(given) == 1 and isinstance(given[0], Iterable) else given
    try:
        qubits = tuple(map(operator.index, listed))
    except TypeError:
        qubits = (-1,)
    if min(qubits, default=0) < 0 or len(set(qubits)) < len(qubits):
        raise QfmsymError(
            f"A gate's qubits are different whole numbers from 0, after its angles; got {shown(listed)}."
        )
    return qubits


def _unitaries(gate: Any, action: str) -> list[Unitary | Evolution]:
    if isinstance(gate, Gate):
        unitaries = [each for each in gate.operations if isinstance(each, Unitary | Evolution)]
        if len(unitaries) == len(gate.operations):
            return unitaries
    raise QfmsymError(f"Only a unitary gate can be {action}; got {shown(gate)}.")


def controlled(gate: Gate, controls: Any, values: Sequence[int] | None = None) -> Gate:
    """``gate`` where each of the ``controls`` has its value, which is 1 by default."""
    qubits = read_qubits(controls)
    unitaries = _unitaries(gate, "controlled")
    read_qubits(*qubits, *gate.qubits)
    if values is None:
        values = [1] * len(qubits)
    values = list(values) if isinstance(values, Iterable) else [values]
    if len(values) != len(qubits) or not all(value in (0, 1) for value in values):
        raise QfmsymError(
            f"Each control has the value 0 or 1; got {shown(values)} for {len(qubits)} control(s)."
        )
    added = tuple(zip(qubits, map(int, values)))
    steps = tuple(unitary.controlled(added) for unitary in unitaries)
    return Gate(gate.name, gate.angles, gate.targets, steps, added + gate.controls, gate.commute)


def adjoint(gate: Gate) -> Gate:
    """The inverse of ``gate``."""
    steps = tuple(step.inverse() for step in reversed(_unitaries(gate, "inverted")))
    return replace(
        gate, name=gate.name[:-1] if gate.name.endswith("†") else f"{gate.name}†", operations=steps
    )


def composed(
    name: str, angles: Iterable[Any], parts: Sequence[Gate], commute: bool = False
) -> Gate:
    """Several gates, in the order in which they act, as one."""
    targets = tuple(dict.fromkeys(qubit for part in parts for qubit in part.qubits))
    steps = tuple(step for part in parts for step in part.operations)
    return Gate(name, tuple(map(read_angle, angles)), targets, steps, commute=commute)


def read_substitutions(
    given: Sequence[Any], symbols: Sequence[sympy.Symbol]
) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """Read the arguments of ``subs`` as pairs. One of ``symbols`` may be given by its name."""
    pairs = given[0] if len(given) == 1 else [given]
    if isinstance(pairs, Mapping):
        pairs = pairs.items()
    pairs = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise QfmsymError(
            f"subs takes a symbol and its value, or a dict of them; got {shown(given)}."
        )
    by_name = {symbol.name: symbol for symbol in symbols}
    known = set(symbols)
    found = []
    for old, new in pairs:
        if not isinstance(old, sympy.Expr | str) or (isinstance(old, str) and old not in by_name):
            raise QfmsymError(
                f"Only the symbols {shown(symbols)} can be given values; got {shown(old)}."
            )
        is_own = isinstance(old, sympy.Expr) and old in known
        found.append((old if is_own else by_name.get(str(old), old), read_angle(new)))
    return found


def substituted(gate: Gate, pairs: Sequence[tuple[sympy.Expr, sympy.Expr]]) -> Gate:
    """Return ``gate`` with the second of each pair in place of the first."""
    steps = [operation.substituted(pairs) for operation in gate.operations]
    return replace(
        gate, angles=tuple(angle.subs(pairs) for angle in gate.angles), operations=tuple(steps)
    )
