"""Arithmetic on truncated power series, each given as the list of its terms by degree.

The terms may lie in any ring whose elements can be divided by integers: fractions, balls, arrays
of floats, polynomials or SymPy's formulas. Formulas need a function ``tidy`` that multiplies each
new term out, or they nest ever deeper.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Element: TypeAlias = Any
"""An element of the ring. The libraries that supply the rings have no type in common."""


def _unchanged(term: Element) -> Element:
    return term


def log_series(
    terms: Sequence[Element], tidy: Callable[[Element], Element] = _unchanged
) -> list[Element]:
    """Return the terms of log h, for a series h that starts with 1.

    They follow one by one from h·(log h)′ = h′.

    >>> from fractions import Fraction
    >>> [str(term) for term in log_series([Fraction(1), Fraction(1), Fraction(0), Fraction(0)])]
    ['0', '1', '-1/2', '1/3']
    """
    zero = terms[0] * 0
    logs = [zero]
    for n in range(1, len(terms)):
        known = sum((k * logs[k] * terms[n - k] for k in range(1, n)), zero)
        logs.append(tidy(terms[n] - known / n))
    return logs


def exp_series(
    terms: Sequence[Element], tidy: Callable[[Element], Element] = _unchanged
) -> list[Element]:
    """Return the terms of exp h, for a series h that starts with 0.

    They follow one by one from (exp h)′ = h′·exp h.
    """
    zero = terms[0]
    exps = [zero + 1]
    for n in range(1, len(terms)):
        derivative = sum((k * terms[k] * exps[n - k] for k in range(1, n + 1)), zero)
        exps.append(tidy(derivative / n))
    return exps


def series_product(left: Sequence[Element], right: Sequence[Element]) -> list[Element]:
    """Return the product of two series, with as many terms as ``left`` has."""
    product = []
    for n in range(len(left)):
        term = left[n] * right[0]
        for k in range(1, n + 1):
            term = term + left[n - k] * right[k]
        product.append(term)
    return product
