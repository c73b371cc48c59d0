"""Evaluating a formula on float arrays, with NaN wherever floats cannot be trusted.

Powers, exponentials and binomials are multiplied as logarithms, so only the result has to fit in a float. A
named object takes part through a method ``float_value(*arrays)``, or through its `Unfolds` form.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy

from qfmsym.core.rationals import height_bits
from qfmsym.numeric.evaluation import standard_name
from qfmsym.symbolic.evaluable import Evaluable, NumericFunction
from qfmsym.symbolic.named import HeldPower, Mod, lattice_margin

SLACK = 2.0**-50
"""The relative error that a float64 argument may have."""

_MAX_LOSS = 1e5  # the factor by which cancellation may magnify a rounding error
_EXP_RANGE = 700
_UFUNCS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name) for name in ("sin", "cos", "tan", "log", "sign")
}
_UFUNCS |= {
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "Abs": np.abs,
    "sinc": lambda x: np.sinc(x / np.pi),
}
_UFUNCS |= {"Max": lambda *x: reduce(np.maximum, x), "Min": lambda *x: reduce(np.minimum, x)}
_RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": lambda gap, margin: abs(gap) <= margin,
    "!=": lambda gap, margin: abs(gap) > margin,
    "<": lambda gap, margin: gap < -margin,
    "<=": lambda gap, margin: gap <= margin,
    ">": lambda gap, margin: gap > margin,
    ">=": lambda gap, margin: gap >= -margin,
}


def _largest(values: Any) -> float:
    """The largest size among the values that are not NaN."""
    return float(max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)))


def _stirling_error(n: Any) -> Any:
    inverse = 1 / n
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square / 1260))


class _LogBinomialShare(NumericFunction):
    """log(C(n, k)/2ⁿ), which stays small near the centre however large n is."""

    @staticmethod
    def float_value(n: Any, k: Any) -> Any:
        # Stirling's series, with its large terms cancelled by hand (C. Loader's form).
        rest = n - k
        u = (k - rest) / n
        spread, skew = np.log1p(-u * u), np.arctanh(u)
        if _largest(u) > 0.9:  # 1 − |u| has lost its digits there
            spread = np.where(abs(u) > 0.9, np.log(4 * k * rest / (n * n)), spread)
            skew = np.where(abs(u) > 0.9, np.log(k / rest) / 2, skew)
        errors = _stirling_error(n) - _stirling_error(k) - _stirling_error(rest)
        logs = np.asarray(
            errors - 0.5 * ((n + 1) * spread + np.log(n * (np.pi / 2))) - n * u * skew
        )
        if (edge := np.minimum(k, rest) < 30).any():
            from scipy.special import betaln

            n, k = (np.broadcast_to(value, logs.shape)[edge] for value in (n, k))
            outside = np.where((n >= 0) & (n % 1 == 0) & (k % 1 == 0), -np.inf, np.nan)
            inside = -np.log1p(n) - betaln(k + 1, n - k + 1) - n * math.log(2)
            logs[edge] = np.where((k >= 0) & (k <= n), inside, outside)
        return logs


class _Scaled(NamedTuple):
    """A product as exp(Σ logs)·Π base^exponent·Π factors, where the bases may be negative."""

    logs: tuple[sympy.Expr, ...]
    powers: tuple[tuple[sympy.Expr, sympy.Expr], ...]
    factors: tuple[sympy.Expr, ...]


def _log_of_rational(value: sympy.Rational) -> sympy.Expr:
    """Over small primes, so that 2^(2L) and 4^L cancel before any rounding."""
    return sympy.Add(*(k * sympy.log(p) for p, k in sympy.factorrat(value, limit=100).items()))


@lru_cache(maxsize=4096)
def _scaled(expr: sympy.Expr) -> _Scaled:
    logs, powers, factors = [], [], []
    for factor in sympy.Mul.make_args(expr):
        base, exponent = factor.as_base_exp()
        if isinstance(base, HeldPower):
            base, exponent = base.args[0], base.args[1] * exponent
        is_short = exponent.is_Rational and abs(exponent) <= 64
        if isinstance(base, sympy.binomial):
            logs += [
                exponent * _LogBinomialShare(*base.args),
                (exponent * base.args[0] * sympy.log(2)).expand(),
            ]
        elif base is sympy.E:
            logs.append(exponent)
        elif base.is_Rational and base != 0 and (not is_short or height_bits(base) > 500):
            logs.append((exponent * _log_of_rational(abs(base))).expand(log=False))
            powers += [(sympy.S.NegativeOne, exponent)] * bool(base < 0)
        elif is_short:
            factors.append(factor)
        else:
            powers.append((base, exponent))
    total = sympy.Add(*logs)
    # Constants are gathered first, which spares a pass over the array for each.
    factors.sort(key=lambda factor: len(factor.free_symbols))
    return _Scaled(sympy.Add.make_args(total) if total != 0 else (), tuple(powers), tuple(factors))


def _is_plain(term: sympy.Expr) -> bool:
    """Whether whole inputs make it whole, by exact operations."""
    if term.is_Pow:
        return bool(term.exp.is_Integer and term.exp > 0 and _is_plain(term.base))
    composite = term.is_Add or term.is_Mul or isinstance(term, sympy.Abs)
    return bool(term.is_Integer or term.is_Symbol or (composite and all(map(_is_plain, term.args))))


@lru_cache(maxsize=4096)
def _summands(expr: sympy.Add) -> tuple[tuple[sympy.Expr, ...], int, bool]:
    """The terms over a common denominator, that denominator, and whether they are plain."""
    denominator = math.lcm(*(term.as_coeff_Mul(rational=True)[0].q for term in expr.args))
    terms = tuple(denominator * term for term in expr.args)
    return (
        (terms, denominator, True)
        if denominator < 2**53 and all(map(_is_plain, terms))
        else (expr.args, 1, False)
    )


@lru_cache(maxsize=4096)
def _constant(expr: sympy.Expr) -> np.float64:
    value = expr.evalf(20)
    return np.float64(
        value if value.is_Number and (value == 0 or 1e-300 < abs(value) < 1e300) else np.nan
    )


def _combined(combine: Callable[[Any, Any], Any], values: list[Any]) -> Any:
    return reduce(combine, sorted(values, key=np.ndim))  # scalars first


class FloatEvaluator:
    """The values of expressions on arrays of one length, and scalars."""

    def __init__(
        self, values: Mapping[sympy.Basic, Any], fractional: set[sympy.Symbol], slack: float
    ) -> None:
        """``fractional`` holds the symbols with a value that is not whole; ``slack`` is their relative error."""
        self._known, self._fractional, self._slack = dict(values), fractional, slack

    def without(self, symbols: Sequence[sympy.Symbol]) -> dict[sympy.Basic, Any]:
        """The values found so far that do not depend on ``symbols``."""
        return {expr: value for expr, value in self._known.items() if not expr.has(*symbols)}

    def result(self, expr: sympy.Expr) -> Any:
        """The value of a whole formula. Unlike a part of one, it may overflow or underflow."""
        if isinstance(expr, sympy.Piecewise):
            return self._cases(expr, self.result)
        return self._sum(expr, self.result) if expr.is_Add else self._product(expr, is_final=True)

    def __call__(self, expr: sympy.Basic) -> Any:
        if (value := self._known.get(expr)) is None:
            value = self._known[expr] = self._computed(expr)
        return value

    def _computed(self, expr: sympy.Basic) -> Any:
        if expr.is_Atom or (isinstance(expr, sympy.log) and expr.args[0].is_Rational):
            return _constant(expr)
        if expr.is_Add:
            return self._sum(expr, self)
        if _scaled(expr).factors != (expr,):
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
            return 1.0 * self._truth(sympy.Eq(*expr.args, evaluate=False))
        if standard_name(expr) not in _UFUNCS:
            return np.float64(np.nan)
        arguments = list(map(self, expr.args))
        value = _UFUNCS[standard_name(expr)](*arguments)
        if isinstance(expr, sympy.log) and not expr.args[0].is_Symbol:
            return np.where(abs(value) * _MAX_LOSS < 1, np.nan, value)
        if isinstance(expr, sympy.sin | sympy.cos | sympy.tan | sympy.sinc):
            # A rounded angle gives a large relative error near a zero or a pole.
            size = (
                abs(value * arguments[0])
                if isinstance(expr, sympy.sinc)
                else np.minimum(abs(value), 1 / abs(value))
            )
            return np.where(size * _MAX_LOSS < abs(arguments[0]), np.nan, value)
        return value

    def _stepwise(self, expr: sympy.Expr) -> Any:
        """A floor or a remainder, which rounding can tip only next to a step."""
        a, b = map(self, expr.args if isinstance(expr, sympy.Mod) else (*expr.args, sympy.S.One))
        steps = a / b
        size, miss = abs(steps), abs(steps - np.rint(steps))
        value = (a - np.floor(steps) * b) if isinstance(expr, sympy.Mod) else np.floor(steps)
        if isinstance(expr, Mod) and expr.has(*self._fractional):
            value = np.where(miss <= lattice_margin(self._slack, size), 0.0, value)
        elif expr.has(*self._fractional) or not all(map(_is_plain, expr.args)):
            value = np.where(miss <= lattice_margin(self._slack, size), np.nan, value)
        return (
            np.where(abs(a) + size > 1e14, np.nan, value)
            if _largest(a) + _largest(size) > 1e14
            else value
        )

    def _short_power(self, base: sympy.Expr, exponent: sympy.Rational) -> Any:
        if exponent.q == 2 and abs(exponent.p) == 1:
            return np.sqrt(self(base)) if exponent > 0 else 1 / np.sqrt(self(base))
        if exponent.q > 1:
            return self(base) ** float(exponent)
        if exponent < 0:
            return 1 / self(base ** (-exponent))
        # By products, which are far faster than a general power.
        half = self(sympy.Pow(base, exponent // 2, evaluate=False)) if exponent > 3 else self(base)
        return half * half * self(base) if exponent % 2 else half * half

    def _sum(self, expr: sympy.Add, evaluate: Callable[[sympy.Expr], Any]) -> Any:
        terms, denominator, is_plain = _summands(expr)
        is_plain = is_plain and not (self._fractional and expr.has(*self._fractional))
        values = list(map(evaluate, terms))
        total = _combined(operator.add, values)
        # Whole numbers below 2⁵³ add exactly, however much cancels.
        harmless = 2.0**53 if is_plain else _MAX_LOSS * np.fmin.reduce(abs(total), axis=None)
        if not sum(map(_largest, values)) < harmless:
            size = _combined(operator.add, list(map(abs, values)))
            total = np.where(
                (size / _MAX_LOSS > abs(total)) & (size >= 2.0**53 * is_plain), np.nan, total
            )
        return total / denominator if denominator > 1 else total

    def _product(self, expr: sympy.Expr, is_final: bool) -> Any:
        scaled = _scaled(expr)
        logs, factors = list(map(self, scaled.logs)), list(map(self, scaled.factors))
        errors = list(logs)
        for base, exponent in scaled.powers:
            value, times = self(base), self(exponent)
            logs.append(times * np.log(abs(value)))
            errors += [logs[-1]] if base.is_Atom else [logs[-1], times]
            if (value < 0).any():
                factors.append(np.where(value < 0, np.power(-1.0, times), 1.0))
        rest = _combined(operator.mul, factors) if factors else np.float64(1)
        if not logs:
            return rest
        log = _combined(operator.add, logs)
        if len(errors) > 1 and not sum(map(_largest, errors)) < _MAX_LOSS:
            error = _combined(operator.add, list(map(abs, errors)))
            log = np.where(
                (error > _MAX_LOSS) & (abs(log) < 3 * _EXP_RANGE + SLACK * error), np.nan, log
            )
        with np.errstate(over="ignore", under="ignore"):
            if not is_final:
                log = (
                    np.where(abs(log) > _EXP_RANGE / 2, np.nan, log)
                    if _largest(log) > _EXP_RANGE / 2
                    else log
                )
            elif np.fmax.reduce(log, axis=None) > _EXP_RANGE or _largest(rest) > 1e6:
                half = np.exp(log / 2)  # the other factors may bring it back into range
                return half * rest * half
            return np.exp(log) * rest

    def _cases(self, expr: sympy.Piecewise, evaluate: Callable[[sympy.Expr], Any]) -> Any:
        value: Any = np.float64(np.nan)
        for piece, condition in reversed(expr.args):
            truth = self._truth(condition)
            if np.any(truth):
                value = (
                    evaluate(piece) if np.all(truth) else np.where(truth, evaluate(piece), value)
                )
            if truth.dtype != bool:
                value = np.where(np.isnan(truth), np.nan, value)
        return value

    def _truth(self, condition: sympy.Basic) -> Any:
        """Booleans or, where an operand is NaN, floats that are 1, 0 and NaN."""
        if isinstance(condition, sympy.And | sympy.Or):
            return reduce(
                np.minimum if isinstance(condition, sympy.And) else np.maximum,
                map(self._truth, condition.args),
            )
        if not condition.is_Relational:
            return np.True_ if condition == sympy.true else np.float64(np.nan)
        a, b = map(self, condition.args)
        # Within the margin the two count as equal. Whole numbers never come that close.
        margin = np.minimum(self._slack * abs(min(b, a, key=np.ndim)), 0.25)
        truth = _RELATIONS[condition.rel_op](a - b, margin)
        unknown = np.isnan(a) | np.isnan(b)
        return np.where(unknown, np.nan, truth) if unknown.any() else truth
