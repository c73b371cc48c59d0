"""The paper's equations that are checked on explicit models.

Each procedure reads the whole formula, and yields pairs of (as printed, computed another way).
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import sympy

from qfmsym.claims.claim import Claim
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.families import arithmetic, pauli
from qfmsym.papers.floats import in_agreement
from qfmsym.papers.models import Model, notation
from qfmsym.papers.printed import is_within, quantified, require_equations, statements
from qfmsym.proof.model.statement import Statement
from qfmsym.proof.model.verdict import Verdict

Pairs = Iterator[tuple[Any, Any]]
Procedure = Callable[[Model, Sequence[Statement]], Pairs]

_SIZES = ((1, 1), (1, 2), (2, 1), (1, 3), (2, 2), (3, 1))  # qubits and layers
_FREQUENCIES = (0, 1, -3, 40)
_STEPS = (0, 1, -1, 2, 0.5)
_TURNS = sorted({p / q for q in range(1, 13) for p in range(1, q // 2 + 1)})


def _free_values(model: Model, statement: Statement) -> Iterator[dict[str, Any]]:
    """Yield values for the frequency and the multi-index of an equation, if it has them."""
    names = {symbol.name for symbol in statement.free_symbols}
    frequencies = _FREQUENCIES if "omega" in names else (0,)
    if statement.sides[0].has(sympy.Function("total")):
        indices = model.multi_indices()
    else:
        indices = [()]
    for omega, index in itertools.product(frequencies, indices):
        yield {"omega": omega, r"\mathbf{j}": index}


def _equations(model: Model, read: Sequence[Statement]) -> Pairs:
    """Yield each further side of each equation with its first side."""
    for statement in read:
        if not is_within(statement, model.values):
            raise QfmsymError(f"The model does not meet the conditions {statement.domain}.")
        for values in _free_values(model, statement):
            first, *others = (model(side, **values) for side in statement.sides)
            yield from ((_in_order(other), _in_order(first)) for other in others)


def _in_order(value: Any) -> Any:
    """Return a set as a sorted list, with a pair of multi-indices as one row that a 0 divides."""
    if not isinstance(value, list):
        return value
    return sorted(
        (*member[0], 0, *member[1]) if isinstance(member, tuple) else member for member in value
    )


def _arithmetic(model: Model, read: Sequence[Statement]) -> Pairs:
    """Compare the sides for the eigenvalues of `arithmetic`."""
    model.set_eigenvalues([arithmetic(model.d).eigenvalues()] * model.layers)
    yield from _equations(model, read)


def _equidistant(model: Model, read: Sequence[Statement]) -> Pairs:
    """Compare the sides for equally spaced eigenvalues, and test the printed conditions."""
    spaced = np.array(arithmetic(model.d, step=model.values["c"]).eigenvalues(), float)
    model.set_eigenvalues([spaced + model.values["a"]] * model.layers)
    yield from _equations(model, read)
    # The printed conditions must allow any shift, and just the steps that keep eigenvalues apart.
    for shift, step in itertools.product(_STEPS, repeat=2):
        yield is_within(read[0], model.values | {"a": shift, "c": step}), step != 0


def _rotations(model: Model, read: Sequence[Statement]) -> Pairs:
    """Compare the sides for the eigenvalues of Pauli rotations."""
    model.set_eigenvalues([pauli(weights).eigenvalues() for weights in model.weights.tolist()])
    yield from _equations(model, read)


def _multiple(model: Model, equation: Statement, values: dict[str, Any]) -> float:
    """Return the n that solves the first link of an equation that is linear in n."""
    gap = equation.sides[0] - equation.sides[1]
    at_zero, at_one = (model(gap, **values, n=value) for value in (0, 1))
    return float(np.real(at_zero / (at_zero - at_one)))


def _maxima(model: Model, read: Sequence[Statement]) -> Pairs:
    """Compare whether every pair has an n that the conditions allow with whether |h| is 1."""
    scope, equation = read
    model.eigenvalues *= 1 + model.d // 2 + model.layers  # so that |h| has several maxima
    names = [symbol.name for symbol in scope.sides]
    candidates = itertools.product(range(model.d + 2), repeat=len(names))
    bound = [dict(zip(names, indices)) for indices in candidates]
    pairs = [pair for pair in bound if is_within(scope, model.values | pair)]
    yield len(pairs), model.d**2
    for turns in _TURNS:
        angle = {"theta": 2 * math.pi * turns, "a": 1 / (2 * turns)}
        multiples = set()
        for pair in pairs:
            multiple = _multiple(model, equation, angle | pair)
            multiples.add(multiple)
            yield from (
                (model(side, n=multiple), model(equation.sides[0])) for side in equation.sides[2:]
            )
        is_met = all(is_within(equation, {"n": multiple}) for multiple in multiples)
        yield is_met, abs(model.mean_phase(angle["theta"])) > 1 - 1e-9


_PROCEDURES: dict[str, tuple[Procedure, str]] = {
    "matrices": (_equations, "the sides, computed in independent ways"),
    "features": (_equations, "the sides, computed in independent ways for two features"),
    "arithmetic": (_arithmetic, "the sides, with the eigenvalues of arithmetic(d) in H"),
    "equidistant": (
        _equidistant,
        "the sides, with the shifted eigenvalues of arithmetic(d, step=c) in H",
    ),
    "rotations": (_rotations, "the sides, with the eigenvalues of pauli(a) in H"),
    "maxima": (_maxima, "the condition and the maxima of |h|"),
}


def _compared(
    procedure: Procedure, read: Sequence[Statement], features: int
) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the pairs of a procedure on each seeded model, with that model's sizes."""
    for seed, (qubits, layers) in enumerate(_SIZES):
        for printed, other in procedure(Model(qubits, layers, seed, features), read):
            yield {"n": qubits, "L": layers}, printed, other


def verdict_by_procedure(claim: Claim) -> Verdict:
    """Return the verdict on one of the paper's equations that names a procedure."""
    procedure, compared = _PROCEDURES[claim.procedure]
    letters = notation()
    if claim.procedure == "maxima":
        del letters.symbols["n"]  # here it is no number of qubits
        read: Sequence[Statement] = quantified(claim, letters)
    else:
        read = statements(claim, letters)
    require_equations(read)
    features = 2 if claim.procedure == "features" else 1
    models = f"{len(_SIZES)} seeded models of up to 3 qubits and layers"
    return in_agreement(_compared(procedure, read, features), compared, models)
