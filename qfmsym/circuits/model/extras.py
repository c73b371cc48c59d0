"""What the importers and exporters share."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.model.steps import Step
from qfmsym.core.errors import QfmsymError

FUNCTIONS = {"sin": "sin", "cos": "cos", "tan": "tan", "exp": "exp", "log": "log", "Abs": "abs"}
FUNCTIONS |= {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}


def translated(
    angle: sympy.Expr, values: Mapping[sympy.Symbol, Any], apply: Callable[[str, Any], Any]
) -> Any:
    """``angle`` in another library's numbers. ``apply`` takes a function by its NumPy name."""
    if not angle.free_symbols:
        return int(angle) if angle.is_Integer else float(angle)
    if angle.is_Symbol:
        return values[angle]
    first, *others = (translated(part, values, apply) for part in angle.args)
    if angle.is_Add or angle.is_Mul:
        return sum(others, first) if angle.is_Add else math.prod(others, start=first)
    if angle.is_Pow:
        return first ** others[0]
    if type(angle).__name__ not in FUNCTIONS:
        raise QfmsymError(f"An angle with {type(angle).__name__} cannot be exported; got {angle}.")
    return apply(FUNCTIONS[type(angle).__name__], first)


def walsh(diagonal: np.ndarray) -> list[float]:
    """A diagonal as a sum of Z strings. Bit k of a position is the k-th qubit from the end."""
    signs = np.ones((1, 1))
    while len(signs) < len(diagonal):
        signs = np.block([[signs, signs], [signs, -signs]])
    return list(map(float, signs @ diagonal / len(diagonal)))


def joined_states(steps: Sequence[Step]) -> list[Step]:
    """With all initial states as one that comes first, as other libraries take it."""
    vectors = [
        step.operator.array
        for step in steps
        if step.is_state and isinstance(step.operator, Constant)
    ]
    qubits = tuple(qubit for step in steps if step.is_state for qubit in step.targets)
    first = (
        [Step(Constant(reduce(np.kron, vectors), "A state", dimensions=1), qubits)]
        if vectors
        else []
    )
    return first + [step for step in steps if not step.is_state]
