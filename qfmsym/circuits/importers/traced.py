"""Stand-ins for the symbols that a QNode is called with.

A bare SymPy symbol will not do. NumPy's functions call a method of their own name, which it lacks.
And ``x == 1`` is simply false for it, so that a branch on its value would be dropped unseen.
"""

import operator
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import numpy as np
import sympy

from qfmsym.circuits.export.angles import FUNCTIONS


class Branched(BaseException):
    """Python asked for the truth of ``condition``.

    This is no ``Exception``, so that a handler in the traced code does not pick a branch instead.
    """

    def __init__(self, condition: sympy.Basic) -> None:
        self.condition = condition


class Traced:
    """An expression that takes part in arithmetic, and refuses to decide a branch."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, expr: sympy.Basic) -> None:
        self._expr = expr

    def _sympy_(self) -> sympy.Basic:
        return self._expr

    def __bool__(self) -> bool:
        # qml.dot leaves out a factor that equals 1, which gives the same operator either way.
        asker = sys._getframe(1).f_globals.get("__name__")
        if asker == "pennylane.ops.functions.dot" and isinstance(self._expr, sympy.Eq):
            return False
        raise Branched(self._expr)

    def __float__(self) -> NoReturn:
        raise TypeError(f"{self._expr} is a symbol here, and has no value as a float")

    def __repr__(self) -> str:
        return str(self._expr)


def _method(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        if any(isinstance(operand, np.ndarray) for operand in operands):
            return np.frompyfunc(method, len(operands), 1)(*map(np.asarray, operands))
        try:
            exprs = [sympy.sympify(operand, strict=True) for operand in operands]
        except sympy.SympifyError:  # such as a PennyLane operator, which multiplies by itself
            return NotImplemented
        if reflected:
            exprs.reverse()
        return Traced(function(*exprs))

    return method


_RELATIONS = {
    "eq": sympy.Eq,
    "ne": sympy.Ne,
    "lt": sympy.Lt,
    "le": sympy.Le,
    "gt": sympy.Gt,
    "ge": sympy.Ge,
}
_NUMPY_NAMES = FUNCTIONS | {
    "sqrt": "sqrt",
    "tanh": "tanh",
    "sinh": "sinh",
    "cosh": "cosh",
    "atan2": "arctan2",
}

for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Traced, f"__{_name}__", _method(getattr(operator, _name)))
    setattr(Traced, f"__r{_name}__", _method(getattr(operator, _name), reflected=True))
for _name in ("neg", "pos", "abs"):
    setattr(Traced, f"__{_name}__", _method(getattr(operator, _name)))
for _name, _relation in _RELATIONS.items():
    setattr(Traced, f"__{_name}__", _method(partial(_relation, evaluate=False)))
for _name, _numpy_name in _NUMPY_NAMES.items():
    setattr(Traced, _numpy_name, _method(getattr(sympy, _name)))


def with_leaves(value: Any, change: Callable[[sympy.Expr], Any]) -> Any:
    """Return ``value`` with each SymPy expression in it changed. A SymPy matrix becomes an array."""
    if isinstance(value, sympy.MatrixBase | sympy.NDimArray):
        value = _as_array(value)
    if isinstance(value, sympy.Expr | Traced):
        return change(sympy.sympify(value, strict=True))
    if isinstance(value, np.ndarray) and value.dtype == object:
        changed = [with_leaves(item, change) for item in np.asarray(value).flat]
        return np.array(changed).reshape(value.shape)
    if isinstance(value, dict):
        return {key: with_leaves(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_leaves(item, change) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):  # a named tuple
        return value._make(with_leaves(item, change) for item in value)
    return value


def _as_array(value: Any) -> np.ndarray:
    array = np.array(value.tolist(), object)
    is_vector = isinstance(value, sympy.MatrixBase) and value.cols == 1
    return array.reshape(-1) if is_vector else array


def traced(value: Any) -> Any:
    """Return ``value`` with a stand-in for each expression in it that has symbols."""
    return with_leaves(value, lambda expr: Traced(expr) if expr.free_symbols else expr)
