"""Estimates of finite sums that are too long to add, such as the harmonic sum up to 10³⁰.

The first terms are added. Gregory's formula gives the others as an integral, with corrections
from the differences of the terms at both ends. The last correction estimates the error.
"""

import itertools
from collections.abc import Callable
from functools import cache

import sympy
from flint import acb, arb, fmpq

from qfmsym.core.precision import working_precision
from qfmsym.proof.instances.infinite import Terms, widened

_ORDER = 20
_HEAD = 150
_MAX_SCALE = 100
_MAX_LENGTH = 10**31
_PRECISION = 128


def is_tame(term: sympy.Basic, index: sympy.Symbol) -> bool:
    """Say whether a term has only powers and logarithms of the index, and so cannot oscillate."""
    if term == index or not term.has(index):
        return True
    if term.is_Pow:
        return is_tame(term.base, index) and term.exp.is_Rational
    is_known = term.is_Add or term.is_Mul or isinstance(term, sympy.log)
    return is_known and all(is_tame(part, index) for part in term.args)


@cache
def _gregory(n: int) -> fmpq:
    """Return the size of the coefficient of xⁿ in x/log(1 + x)."""
    return fmpq(1, n + 1) - sum((_gregory(j) / (n + 1 - j) for j in range(1, n)), fmpq(0))


def _corrections(values: list[acb]) -> list[acb]:
    """Return the terms of Gregory's formula for one end, from the values that lead inwards."""
    corrections = []
    for n in range(1, len(values) + 1):
        corrections.append(_gregory(n) * values[0])
        values = [outer - inner for outer, inner in itertools.pairwise(values)]
    return corrections


def sum_of(terms: Terms, low: int, high: int, integral: Callable[[int], acb]) -> acb | None:
    """Return a sum, given the ``integral`` of its terms from any index up to ``high``."""
    scale = terms.scale(reciprocals=True)
    if not scale <= _MAX_SCALE or abs(low) > _MAX_SCALE or high > _MAX_LENGTH:
        return None
    start = _HEAD + 4 * int(scale)  # far beyond any pole or bend of the terms
    if high < 2 * start:
        return None
    head = sum(map(terms.at, range(low, start)), acb(0))
    first = _corrections([terms.at(start + j) for j in range(_ORDER)])
    last = _corrections([terms.at(high - j) for j in range(_ORDER)])
    with working_precision(_PRECISION):
        area = integral(start)
    error = 1000 * sum((abs(each) for each in first[-2:] + last[-2:]), arb(0))
    return widened(head + area + sum(first + last), error)
