"""The logarithm and exponential of a power series, over any ring that can be divided by integers."""

from collections.abc import Sequence
from typing import Any


def log_series(terms: Sequence[Any]) -> list[Any]:
    """The terms of log(Σ terms), for ``terms[0]`` = 1, from h·(log h)′ = h′.

    >>> from fractions import Fraction
    >>> [str(term) for term in log_series([Fraction(1), Fraction(1), Fraction(0), Fraction(0)])]
    ['0', '1', '-1/2', '1/3']
    """
    logs = [terms[0] * 0]
    for n in range(1, len(terms)):
        logs.append(terms[n] - sum((k * logs[k] * terms[n - k] for k in range(1, n)), logs[0]) / n)
    return logs


def exp_series(terms: Sequence[Any]) -> list[Any]:
    """The terms of exp(Σ terms), for ``terms[0]`` = 0."""
    exps = [terms[0] + 1]
    for n in range(1, len(terms)):
        exps.append(sum((k * terms[k] * exps[n - k] for k in range(1, n + 1)), terms[0]) / n)
    return exps


def times(a: Sequence[Any], b: Sequence[Any]) -> list[Any]:
    """The product of two series, as far as the first goes."""
    return [sum((a[n - k] * b[k] for k in range(1, n + 1)), a[n] * b[0]) for n in range(len(a))]
