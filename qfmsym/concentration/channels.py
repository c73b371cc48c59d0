"""A circuit, averaged over random features, as linear maps on the Pauli coefficients Tr(Pρ).

A rotation splits into parts that turn at the differences of its eigenvalues. Averaging multiplies each by the
characteristic function there. A variable that is uploaded again keeps a column for each of its frequencies so far,
until its last upload: that is the joint series ρ̄ = Σ ρ_ω φ(ω).
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.constants import Constant, exact
from qfmsym.circuits.model.operations import (
    Evolution,
    Generated,
    InitialState,
    Operation,
    Unitary,
    Upload,
    unitary_of,
    unsupported,
)
from qfmsym.concentration.distributions import Features, characteristic, float_characteristic, phase
from qfmsym.core.errors import Cost, QfmsymError, TooLarge, magnitude
from qfmsym.paulis.matrices import transfer_table

MAX_GATE_QUBITS = 4
Column = frozenset[tuple[int, sympy.Expr]]
"""The frequency of each variable that is yet to be averaged, by its position."""


class Part(NamedTuple):
    """``table`` acts on each column k, and adds factors[k] times the result to the new column targets[k]."""

    table: Constant
    targets: tuple[int, ...]
    factors: tuple[Any, ...]


class Channel(NamedTuple):
    qubits: tuple[int, ...]
    parts: tuple[Part, ...]
    columns: int


def _table(pairs: list[tuple[np.ndarray, np.ndarray]]) -> Constant:
    """Of ρ → Σ A ρ B†. Rounding must not leave a trace where 0 or 1 is meant, as it would outlive the true terms."""
    qubits = len(pairs[0][0]).bit_length() - 1
    table = transfer_table(pairs, qubits)
    rounded = np.round(table * 2**10) / 2**10
    return Constant(
        sum(
            np.where(abs(f(table - rounded)) < 2e-15, f(rounded), f(table)) * u
            for f, u in ((np.real, 1), (np.imag, 1j))
        ),
        "A gate",
    )


@lru_cache(maxsize=256)
def _tables(operation: Operation) -> dict[sympy.Expr, Constant]:
    """For each difference δ of eigenvalues, the part that gets the phase exp(−iδ·angle)."""
    if isinstance(operation, Unitary):
        whole = unitary_of([operation], operation.qubits)
        return {sympy.S.Zero: _table([(whole, whole)])}
    if not isinstance(operation, Evolution | Upload):
        raise unsupported(operation, "An exact average")
    pairs = defaultdict(list)
    for (a, left), (b, right) in product(zip(operation.values, operation.float_parts()), repeat=2):
        pairs[sympy.S(a - b).expand()].append((left, right))
    return {difference: _table(own) for difference, own in pairs.items()}


def _shape_of(operation: Operation) -> Operation:
    """Strip an operation of what its tables do not depend on, so that they are shared."""
    moved = operation.moved({qubit: place for place, qubit in enumerate(operation.qubits)})
    if isinstance(moved, Generated):
        return Evolution(moved.generator, moved.targets, sympy.S.Zero, moved.controls)
    return moved


def _angles(
    circuit: Circuit, features: Features, weights: Mapping[sympy.Symbol, sympy.Expr]
) -> Iterator[tuple[Operation, sympy.Expr, dict[int, sympy.Expr]]]:
    """Each step with its angle, as a constant and a share of each variable."""
    for item in circuit.record.operations:
        step, shares = item, defaultdict[int, sympy.Expr](lambda: sympy.S.Zero)
        offset = (
            sympy.S.Zero if not isinstance(step, Evolution) else exact(step.angle).xreplace(weights)
        )
        for i, slope in enumerate(item.slopes if isinstance(item, Upload) else ()):
            if slope != 0:
                slope = sympy.S(slope).xreplace(weights)
                offset += slope * features.offsets[i]
                for variable, share in features.shares[i].items():
                    shares[variable] += slope * share
        if not isinstance(step, InitialState):
            yield step, offset, shares


def channels(
    circuit: Circuit,
    features: Features,
    weights: Mapping[sympy.Symbol, sympy.Expr],
    max_bytes: float,
    rounded: Callable[[sympy.Expr], complex] | None = None,
) -> Iterator[Channel]:
    """The factors are exact, or complex floats if a function ``rounded`` is given."""

    def averaged(variable: Any, omega: sympy.Expr) -> Any:
        if not rounded:
            return characteristic(variable, omega)
        return (
            rounded(characteristic(variable, omega))
            if (z := float_characteristic(variable, omega)) is None
            else z
        )

    if not all(each.is_Symbol for each in circuit.inputs):
        raise QfmsymError(
            "Products of inputs are not independent of those, so they have no exact average. Pass samples."
        )
    steps = list(_angles(circuit, features, weights))
    last = {
        variable: position for position, (_, _, shares) in enumerate(steps) for variable in shares
    }
    columns: list[Column] = [frozenset()]
    for position, (step, offset, shares) in enumerate(steps):
        if len(step.qubits) > MAX_GATE_QUBITS:
            raise TooLarge(
                f"An exact average takes gates on up to {MAX_GATE_QUBITS} qubits; got {len(step.qubits)}. Pass samples."
            )
        found: dict[Column, int] = {}
        parts = []
        for difference, table in _tables(_shape_of(step)).items():
            targets, factors, turn = (
                [],
                [],
                phase(-difference * offset) if difference and offset else sympy.S.One,
            )
            turn = rounded(turn) if rounded else turn
            for column in columns:
                moved, factor = dict(column), turn
                for variable, share in shares.items():
                    moved[variable] = (moved.get(variable, 0) - difference * share).expand()
                    if last[variable] == position:
                        factor *= averaged(features.variables[variable], moved.pop(variable))
                targets.append(
                    found.setdefault(
                        frozenset(pair for pair in moved.items() if pair[1] != 0), len(found)
                    )
                )
                factors.append(factor)
            parts.append(Part(table, tuple(targets), tuple(factors)))
        columns = list(found)
        cost = Cost(64 * magnitude(4**circuit.qubits) * len(columns) + 20_000 * len(columns))
        cost.require(
            "This exact average",
            "Use fewer qubits, upload each feature less often, or pass samples.",
            max_bytes,
        )
        yield Channel(step.qubits, tuple(parts), len(columns))
