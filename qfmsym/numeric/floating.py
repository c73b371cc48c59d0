"""Evaluating a formula on float arrays, with NaN wherever floats cannot be trusted.

Powers, exponentials and binomials are multiplied as logarithms, so only the result has to fit in a
float. This package's own objects take part through the protocol `Evaluable`.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy

from qfmsym.numeric.evaluation import standard_name
from qfmsym.numeric.logarithms import Floats, largest, log_product
from qfmsym.symbolic.evaluable import Evaluable
from qfmsym.symbolic.named import Mod, lattice_margin

SLACK = 2.0**-50
"""The relative error that a float64 argument may have."""

_MAX_LOSS = 1e5  # the factor by which cancellation may magnify a rounding error
_EXP_RANGE = 700  # exp overflows a little beyond this
_MAX_WHOLE = 2.0**53  # floats hold every whole number up to here
_MAX_STEPS = 1e14  # a larger float has too few digits left for a floor
_UFUNCS: dict[str, Callable[..., Floats]] = {
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "log": np.log,
    "sign": np.sign,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "Abs": np.abs,
    "sinc": lambda x: np.sinc(x / np.pi),
    "Max": lambda *values: reduce(np.maximum, values),
    "Min": lambda *values: reduce(np.minimum, values),
}
_RELATIONS = {
    "==": lambda gap, margin: abs(gap) <= margin,
    "!=": lambda gap, margin: abs(gap) > margin,
    "<": lambda gap, margin: gap < -margin,
    "<=": lambda gap, margin: gap <= margin,
    ">": lambda gap, margin: gap > margin,
    ">=": lambda gap, margin: gap >= -margin,
}


def _is_plain(term: sympy.Expr) -> bool:
    """Tell whether whole inputs make a term whole, by exact operations."""
    if term.is_Pow:
        return bool(term.exp.is_Integer and term.exp > 0 and _is_plain(term.base))
    if term.is_Add or term.is_Mul or isinstance(term, sympy.Abs):
        return all(map(_is_plain, term.args))
    return bool(term.is_Integer or term.is_Symbol)


class _Summands(NamedTuple):
    """This writes a sum as (Σ terms)/denominator."""

    terms: tuple[sympy.Expr, ...]
    denominator: int
    are_plain: bool


@lru_cache(maxsize=4096)
def _summands(expr: sympy.Add) -> _Summands:
    """Put a sum over a common denominator, if that makes its terms plain."""
    coefficients = [term.as_coeff_Mul(rational=True)[0] for term in expr.args]
    denominator = math.lcm(*(coefficient.q for coefficient in coefficients))
    terms = tuple(denominator * term for term in expr.args)
    if denominator < _MAX_WHOLE and all(map(_is_plain, terms)):
        return _Summands(terms, denominator, are_plain=True)
    return _Summands(expr.args, 1, are_plain=False)


@lru_cache(maxsize=4096)
def _constant(expr: sympy.Expr) -> np.float64:
    """Return a constant as a float, or NaN if it is not real or not well within their range."""
    value = expr.evalf(20)
    if value.is_Number and (value == 0 or 1e-300 < abs(value) < 1e300):
        return np.float64(value)
    return np.float64(np.nan)


def _combined(combine: Callable[[Floats, Floats], Floats], values: list[Floats]) -> Floats:
    """Add or multiply values, with the scalars first, which spares passes over the arrays."""
    return reduce(combine, sorted(values, key=np.ndim))


def _total_size(values: list[Floats]) -> Floats:
    return _combined(operator.add, list(map(abs, values)))


def _distrusted(where: Any, values: Floats) -> Floats:
    """Return the values with NaN at the points ``where``."""
    return np.where(where, np.nan, values)


def _exp_times(log: Floats, rest: Floats, is_final: bool) -> Floats:
    """Return exp(log)·rest. Only the final result may overflow or underflow."""
    with np.errstate(over="ignore", under="ignore"):
        if not is_final:
            if largest(log) > _EXP_RANGE / 2:
                log = _distrusted(abs(log) > _EXP_RANGE / 2, log)
        elif np.fmax.reduce(log, axis=None) > _EXP_RANGE or largest(rest) > 1e6:
            half = np.exp(log / 2)  # the other factors may bring it back into range
            return half * rest * half
        return np.exp(log) * rest


class FloatEvaluator:
    """The values of expressions on arrays of one length, and on scalars.

    ``fractional`` holds the symbols with a value that is not whole. ``slack`` is the relative error
    of those values.
    """

    def __init__(
        self, values: Mapping[sympy.Basic, Floats], fractional: set[sympy.Symbol], slack: float
    ) -> None:
        self._known = dict(values)
        self._fractional = fractional
        self._slack = slack

    def without(self, symbols: Sequence[sympy.Symbol]) -> dict[sympy.Basic, Floats]:
        """Return the values found so far that do not depend on ``symbols``."""
        return {expr: value for expr, value in self._known.items() if not expr.has(*symbols)}

    def result(self, expr: sympy.Expr) -> Floats:
        """Return the value of a whole formula. Unlike a part, it may overflow or underflow."""
        if isinstance(expr, sympy.Piecewise):
            return self._cases(expr, self.result)
        if expr.is_Add:
            return self._sum(expr, self.result)
        return self._product(expr, is_final=True)

    def __call__(self, expr: sympy.Basic) -> Floats:
        if expr not in self._known:
            self._known[expr] = self._computed(expr)
        return self._known[expr]

    def _computed(self, expr: sympy.Basic) -> Floats:
        if expr.is_Atom or (isinstance(expr, sympy.log) and expr.args[0].is_Rational):
            return _constant(expr)
        if expr.is_Add:
            return self._sum(expr, self)
        if log_product(expr).factors != (expr,):
            return self._product(expr, is_final=False)
        if expr.is_Pow:
            return self._short_power(*expr.args)
        if isinstance(expr, sympy.Piecewise):
            return self._cases(expr, self)
        if isinstance(expr, Evaluable):
            return expr.floats_in(self)
        if isinstance(expr, sympy.floor | sympy.Mod):
            return self._stepwise(expr)
        if isinstance(expr, sympy.KroneckerDelta):
            return self._truth(sympy.Eq(*expr.args, evaluate=False)).astype(float)
        return self._function(expr)

    def _function(self, expr: sympy.Expr) -> Floats:
        """Return the value of one of NumPy's functions, or NaN for any other."""
        name = standard_name(expr)
        if name not in _UFUNCS:
            return np.float64(np.nan)
        arguments = list(map(self, expr.args))
        value = _UFUNCS[name](*arguments)
        if name == "log" and not expr.args[0].is_Symbol:
            return _distrusted(abs(value) * _MAX_LOSS < 1, value)
        # A rounded angle gives a large relative error near a zero or a pole.
        angle = arguments[0]
        if name == "sinc":
            distance = abs(value * angle)
        elif name in ("sin", "cos", "tan"):
            distance = np.minimum(abs(value), 1 / abs(value))
        else:
            return value
        return _distrusted(distance * _MAX_LOSS < abs(angle), value)

    def _stepwise(self, expr: sympy.Expr) -> Floats:
        """Return a floor or a remainder, which rounding can tip only next to a step."""
        is_remainder = isinstance(expr, sympy.Mod)
        dividend = self(expr.args[0])
        divisor = self(expr.args[1] if is_remainder else sympy.S.One)
        steps = dividend / divisor
        size = abs(steps)
        if is_remainder:
            value = dividend - np.floor(steps) * divisor
        else:
            value = np.floor(steps)
        is_fractional = expr.has(*self._fractional)
        if is_fractional or not all(map(_is_plain, expr.args)):
            at_step = abs(steps - np.rint(steps)) <= lattice_margin(self._slack, size)
            is_lattice_test = is_fractional and isinstance(expr, Mod)
            value = np.where(at_step, 0.0 if is_lattice_test else np.nan, value)
        if largest(dividend) + largest(size) > _MAX_STEPS:
            return _distrusted(abs(dividend) + size > _MAX_STEPS, value)
        return value

    def _short_power(self, base: sympy.Expr, exponent: sympy.Rational) -> Floats:
        if exponent.q == 2 and abs(exponent.p) == 1:
            root = np.sqrt(self(base))
            return root if exponent > 0 else 1 / root
        if exponent.q > 1:
            return self(base) ** float(exponent)
        if exponent < 0:
            return 1 / self(base ** (-exponent))
        # Products are far faster than a general power.
        if exponent > 3:
            half = self(sympy.Pow(base, exponent // 2, evaluate=False))
        else:
            half = self(base)
        return half * half * self(base) if exponent % 2 else half * half

    def _sum(self, expr: sympy.Add, evaluate: Callable[[sympy.Expr], Floats]) -> Floats:
        """Return a sum, with NaN where too many of its digits cancel."""
        terms, denominator, are_plain = _summands(expr)
        are_whole = are_plain and not (self._fractional and expr.has(*self._fractional))
        values = list(map(evaluate, terms))
        total = _combined(operator.add, values)
        # Whole numbers below 2⁵³ add exactly, however much cancels.
        if are_whole:
            harmless = _MAX_WHOLE
        else:
            harmless = _MAX_LOSS * np.fmin.reduce(abs(total), axis=None)
        if not sum(map(largest, values)) < harmless:
            size = _total_size(values)
            has_cancelled = size / _MAX_LOSS > abs(total)
            if are_whole:
                has_cancelled &= size >= _MAX_WHOLE
            total = _distrusted(has_cancelled, total)
        return total / denominator if denominator > 1 else total

    def _product(self, expr: sympy.Expr, is_final: bool) -> Floats:
        """Return a product, with NaN where too many digits of its logarithms cancel."""
        product = log_product(expr)
        logs = list(map(self, product.logs))
        factors = list(map(self, product.factors))
        errors = list(logs)  # each adds its own size, in roundings, to the error of the logarithm
        for base, exponent in product.powers:
            value = self(base)
            times = self(exponent)
            logs.append(times * np.log(abs(value)))
            errors.append(logs[-1])
            if not base.is_Atom:
                errors.append(times)
            if (value < 0).any():
                factors.append(np.where(value < 0, np.power(-1.0, times), 1.0))
        rest = _combined(operator.mul, factors) if factors else np.float64(1)
        if not logs:
            return rest
        log = _combined(operator.add, logs)
        if len(errors) > 1 and not sum(map(largest, errors)) < _MAX_LOSS:
            error = _total_size(errors)
            may_be_in_range = abs(log) < 3 * _EXP_RANGE + SLACK * error
            log = _distrusted((error > _MAX_LOSS) & may_be_in_range, log)
        return _exp_times(log, rest, is_final)

    def _cases(self, expr: sympy.Piecewise, evaluate: Callable[[sympy.Expr], Floats]) -> Floats:
        """Return the first case that holds at each point. Earlier cases overwrite later ones."""
        value: Floats = np.float64(np.nan)
        for piece, condition in reversed(expr.args):
            truth = self._truth(condition)
            if np.any(truth):
                found = evaluate(piece)
                value = found if np.all(truth) else np.where(truth, found, value)
            if truth.dtype != bool:
                value = _distrusted(np.isnan(truth), value)
        return value

    def _truth(self, condition: sympy.Basic) -> Any:
        """Return booleans or, if an operand is NaN somewhere, floats that are 1, 0 and NaN."""
        if isinstance(condition, sympy.And):
            return reduce(np.minimum, map(self._truth, condition.args))
        if isinstance(condition, sympy.Or):
            return reduce(np.maximum, map(self._truth, condition.args))
        if not condition.is_Relational:
            return np.True_ if condition == sympy.true else np.float64(np.nan)
        left, right = map(self, condition.args)
        # Within the margin the two count as equal. Whole numbers never come that close.
        scalar_if_any = min(right, left, key=np.ndim)
        margin = np.minimum(self._slack * abs(scalar_if_any), 0.25)
        truth = _RELATIONS[condition.rel_op](left - right, margin)
        unknown = np.isnan(left) | np.isnan(right)
        return _distrusted(unknown, truth) if unknown.any() else truth
