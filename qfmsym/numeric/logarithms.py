"""Writing a product through logarithms, so that only its result has to fit in a float."""

import math
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sympy

from qfmsym.core.rationals import height_bits
from qfmsym.symbolic.evaluable import NumericFunction
from qfmsym.symbolic.named import HeldPower

Floats: TypeAlias = Any
"""An array with a float for each point, or one float for all. NumPy's own types cannot say this."""

_MAX_SHORT_EXPONENT = 64
_MAX_SHORT_BITS = 500
_STIRLING_START = 30  # from here on, three terms of Stirling's series suffice


def largest(values: Floats) -> float:
    """Return the largest size among the values that are not NaN."""
    return float(max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)))


def _stirling_error(n: Floats) -> Floats:
    """Return log n! minus Stirling's approximation to it."""
    inverse = 1 / n
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square / 1260))


def _log_share_by_stirling(n: Floats, k: Floats) -> Floats:
    """Return log(C(n, k)/2ⁿ) in C. Loader's form, in which the large terms have cancelled."""
    rest = n - k
    offset = (k - rest) / n  # from −1 to 1
    spread = np.log1p(-offset * offset)
    skew = np.arctanh(offset)
    if largest(offset) > 0.9:  # 1 − |offset| has lost its digits there
        is_far = abs(offset) > 0.9
        spread = np.where(is_far, np.log(4 * k * rest / (n * n)), spread)
        skew = np.where(is_far, np.log(k / rest) / 2, skew)
    errors = _stirling_error(n) - _stirling_error(k) - _stirling_error(rest)
    return errors - 0.5 * ((n + 1) * spread + np.log(n * (np.pi / 2))) - n * offset * skew


def _log_share_at_edge(n: Floats, k: Floats) -> Floats:
    """Return log(C(n, k)/2ⁿ) where k or n − k is small or negative."""
    from scipy.special import betaln

    vanishes = (n >= 0) & (n % 1 == 0) & (k % 1 == 0)
    outside = np.where(vanishes, -np.inf, np.nan)
    inside = -np.log1p(n) - betaln(k + 1, n - k + 1) - n * math.log(2)
    return np.where((k >= 0) & (k <= n), inside, outside)


class _LogBinomialShare(NumericFunction):
    """This is log(C(n, k)/2ⁿ) for floats. It stays small near the centre however large n is."""

    @staticmethod
    def float_value(n: Floats, k: Floats) -> Floats:
        logs = np.asarray(_log_share_by_stirling(n, k))
        at_edge = np.minimum(k, n - k) < _STIRLING_START
        if at_edge.any():
            edge_n = np.broadcast_to(n, logs.shape)[at_edge]
            edge_k = np.broadcast_to(k, logs.shape)[at_edge]
            logs[at_edge] = _log_share_at_edge(edge_n, edge_k)
        return logs


class LogProduct(NamedTuple):
    """A product as exp(Σ logs)·Π base^exponent·Π factors, where the bases may be negative."""

    logs: tuple[sympy.Expr, ...]
    powers: tuple[tuple[sympy.Expr, sympy.Expr], ...]
    factors: tuple[sympy.Expr, ...]


def _log_of_rational(value: sympy.Rational) -> sympy.Expr:
    """Return a logarithm over small primes, so that 2^(2L) and 4^L cancel before any rounding."""
    powers = sympy.factorrat(value, limit=100)
    return sympy.Add(*(power * sympy.log(prime) for prime, power in powers.items()))


@lru_cache(maxsize=4096)
def log_product(expr: sympy.Expr) -> LogProduct:
    """Sort the factors of a product into those that may leave the range of floats, and the rest."""
    logs = []
    powers = []
    factors = []
    for factor in sympy.Mul.make_args(expr):
        base, exponent = factor.as_base_exp()
        if isinstance(base, HeldPower):
            base, inner_exponent = base.args
            exponent *= inner_exponent
        is_short = exponent.is_Rational and abs(exponent) <= _MAX_SHORT_EXPONENT
        is_number = base.is_Rational and base != 0
        if isinstance(base, sympy.binomial):
            logs.append(exponent * _LogBinomialShare(*base.args))
            logs.append((exponent * base.args[0] * sympy.log(2)).expand())
        elif base is sympy.E:
            logs.append(exponent)
        elif is_number and (not is_short or height_bits(base) > _MAX_SHORT_BITS):
            logs.append((exponent * _log_of_rational(abs(base))).expand(log=False))
            if base < 0:
                powers.append((sympy.S.NegativeOne, exponent))
        elif is_short:
            factors.append(factor)
        else:
            powers.append((base, exponent))
    total = sympy.Add(*logs)
    terms = sympy.Add.make_args(total) if total != 0 else ()
    # Constants are gathered first, which spares a pass over the array for each.
    factors.sort(key=lambda factor: len(factor.free_symbols))
    return LogProduct(terms, tuple(powers), tuple(factors))
