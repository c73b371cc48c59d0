"""Turning a formula into a function on arrays that is right where its parts overflow or cancel."""

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import acb, arb, fmpq

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.precision import working_precision
from qfmsym.core.rationals import as_fmpq
from qfmsym.numeric.evaluation import accurate
from qfmsym.numeric.floating import SLACK, FloatEvaluator
from qfmsym.numeric.values import Undefined, Value
from qfmsym.printing.formulas import as_text
from qfmsym.symbolic.expressions import read_expression
from qfmsym.symbolic.normal_form import OutOfReach

_CHUNK = 1 << 15  # points at a time, so that every intermediate array stays in the cache


def lambdify(symbols: Any, expr: Any, backend: str = "numpy") -> Callable[..., Any]:
    """A function of ``symbols`` that evaluates ``expr`` on numbers or on arrays, which broadcast.

    The "numpy" back end gives floats, right to about ten digits or more: only the result has to fit in a
    float, and a point where terms cancel is redone in ball arithmetic. The "mpmath" back end gives ``mpf``
    numbers of any size, right to mpmath's working precision.

    >>> L = sympy.Symbol("L")
    >>> lambdify(L, sympy.binomial(2 * L, L) / 4**L)([1, 600, 10**18]).round(11).tolist()
    [0.5, 0.02302814527, 5.6e-10]
    """
    variables = (
        list(symbols)
        if isinstance(symbols, Sequence | sympy.Tuple) and not isinstance(symbols, str)
        else [symbols]
    )
    formula = read_expression(expr, "The formula")
    if not all(isinstance(variable, sympy.Symbol) for variable in variables) or len(
        set(variables)
    ) < len(variables):
        raise QfmsymError(
            f"lambdify takes a SymPy symbol, or a list of different ones; got {shown(symbols)}."
        )
    if missing := sorted(map(str, formula.free_symbols - set(variables))):
        raise QfmsymError(
            f"The formula also has the symbols {', '.join(missing)}. List them, or substitute values. "
            "Symbols of one name differ if their assumptions do."
        )
    if backend not in ("numpy", "mpmath"):
        raise QfmsymError(f"backend must be 'numpy' or 'mpmath'; got {shown(backend)}.")
    return _Function(formula, variables, backend)


@dataclass(frozen=True, eq=False)
class _Function:
    """What `lambdify` returns. Unlike a nested function, it can be pickled."""

    formula: sympy.Expr
    variables: list[sympy.Symbol]
    backend: str

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) != len(self.variables):
            raise QfmsymError(
                f"This function takes values for {shown(self.variables)}; got {len(arguments)} arguments."
            )
        arrays = list(map(_as_array, arguments))
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays))
        except ValueError:
            raise QfmsymError(
                f"The arguments' shapes {[a.shape for a in arrays]} do not broadcast."
            ) from None
        flat = [
            array.reshape(()) if array.size == 1 else np.broadcast_to(array, shape).ravel()
            for array in arrays
        ]
        evaluate = _floats if self.backend == "numpy" else _mpfs
        values = evaluate(self.formula, self.variables, flat, int(np.prod(shape)))
        return values.reshape(shape)[()]

    def __repr__(self) -> str:
        return f"<function of {as_text(tuple(self.variables))}, from lambdify>"


def _as_array(argument: Any) -> np.ndarray:
    try:
        array = np.asarray(argument)
    except ValueError:
        raise QfmsymError(
            f"The rows of an argument must have one length; got {shown(argument)}."
        ) from None
    if (
        isinstance(argument, list | tuple)
        and array.dtype.kind == "f"
        and np.isfinite(array).all()
        and (abs(array) >= 2**53).any()
    ):
        array = np.asarray(argument, dtype=object)  # NumPy may have rounded long integers
    is_real = array.dtype.kind in "iuf" or (
        array.dtype == object and all(map(_is_real, array.flat))
    )
    if not is_real:
        raise QfmsymError(
            f"The arguments must be real numbers or arrays of them; got {shown(argument)}."
        )
    return array


def _is_real(value: Any) -> bool:
    return isinstance(value, numbers.Real) or (
        isinstance(value, sympy.Expr) and value.is_number and value.is_real
    )


def _rounded(array: np.ndarray) -> np.ndarray:
    """As floats, with NaN for an integer that a float does not hold."""
    if array.dtype == object:
        fits = np.frompyfunc(lambda value: float(value) if abs(value) <= 2**53 else np.nan, 1, 1)
        return np.asarray(fits(array), float)
    floats = array.astype(float, copy=False)
    if array.dtype.kind != "f" and max(floats.max(initial=0), -floats.min(initial=0)) >= 2**53:
        return np.where(abs(floats) >= 2**53, np.nan, floats)
    return floats


def _floats(
    formula: sympy.Expr, variables: list[sympy.Symbol], flat: list[np.ndarray], size: int
) -> np.ndarray:
    values = np.empty(size, complex if formula.has(sympy.I) else float)
    slack = max(
        [
            SLACK,
            *(4 * float(np.finfo(array.dtype).eps) for array in flat if array.dtype.kind == "f"),
        ]
    )
    arrays = {symbol: array for symbol, array in zip(variables, flat) if array.ndim}
    constants = {
        symbol: _rounded(array)[()] for symbol, array in zip(variables, flat) if not array.ndim
    }
    floats = [symbol for symbol, array in zip(variables, flat) if array.dtype.kind not in "iu"]
    poles: list[object] = []
    for start in range(0, size, _CHUNK):
        part = values[start : start + _CHUNK]
        point = constants | {
            symbol: _rounded(array[start : start + _CHUNK]) for symbol, array in arrays.items()
        }
        evaluator = FloatEvaluator(
            point, {s for s in floats if (point[s] != np.rint(point[s])).any()}, slack
        )
        try:
            with np.errstate(
                over="raise",
                under="raise",
                divide="call",
                invalid="ignore",
                call=lambda *_: poles.append(1),
            ):
                part[:] = evaluator.result(formula)
        except FloatingPointError:
            part[:] = np.nan
        if poles:  # an infinity may then be a pole, and not an overflow
            part[np.isinf(part)] = np.nan
        if start == 0 and size > _CHUNK:
            constants = evaluator.without(list(arrays))
    at = _pointwise(formula, variables, flat, 56)
    for i in np.flatnonzero(np.isnan(values)).tolist():
        value = at(i)
        is_real = value.imag.contains(0)
        values[i] = (
            complex(value) if values.dtype == complex else float(value.real) if is_real else np.nan
        )
    return values


def _mpfs(
    formula: sympy.Expr, variables: list[sympy.Symbol], flat: list[np.ndarray], size: int
) -> np.ndarray:
    def converted(part: arb) -> mpmath.mpf:
        return mpmath.mpf(tuple(map(int, part.mid().man_exp()))) if part.is_finite() else mpmath.nan

    values, at = np.empty(size, object), _pointwise(formula, variables, flat, mpmath.mp.prec + 4)
    for i in range(size):
        value = at(i)
        real = converted(value.real)
        values[i] = real if value.imag.contains(0) else mpmath.mpc(real, converted(value.imag))
    return values


def _exactly(value: Any, bits: int) -> tuple[Value, float]:
    """An argument, and the relative error that it may have as a float."""
    if isinstance(value, numbers.Rational):
        return as_fmpq(value), 0
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            raise Undefined
        return as_fmpq(Fraction(*value.as_integer_ratio())), 4 * float(np.finfo(type(value)).eps)
    return accurate(sympy.sympify(value, strict=True), {}, 4 * bits + 400), SLACK * isinstance(
        value, sympy.Float
    )


def _pointwise(
    formula: sympy.Expr, variables: list[sympy.Symbol], flat: list[np.ndarray], bits: int
) -> Callable[[int], acb]:
    @cache
    def value_at(point: tuple[Any, ...]) -> acb:
        try:
            read = [_exactly(value, bits) for value in point]
            slack = max((error for _, error in read), default=0)
            value = accurate(
                formula, {symbol: value for symbol, (value, _) in zip(variables, read)}, bits, slack
            )
        except Undefined:
            return acb("nan")
        except OutOfReach as failure:
            raise QfmsymError(
                f"Cannot evaluate this formula at {shown(point)}: {failure}."
            ) from None
        with working_precision(bits + 16):
            return acb(value) if isinstance(value, fmpq) else value

    def at(i: int) -> acb:
        point: tuple[Any, ...] = tuple(array[i] if array.ndim else array[()] for array in flat)
        return value_at(point)

    return at
