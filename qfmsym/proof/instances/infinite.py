"""Estimates of infinite sums and products.

Terms near the indices 10²⁰ and 10⁴⁰ tell whether a sum converges. If its terms soon become
negligible, they are added. Otherwise the partial sums are extrapolated by Levin and Sidi's
d-transformation, from two stretches of terms, and the results must agree. The radius of the ball
is a generous estimate and no proof, so only the search for counterexamples uses these values.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import sympy
from flint import acb, acb_mat, arb, ctx

from qfmsym.core.precision import working_precision
from qfmsym.numeric.values import Imprecise, Undefined, Value
from qfmsym.proof.instances.meter import Meter, TooCostly
from qfmsym.symbolic.normal_form import OutOfReach

_FAR = 10**20
_OFFSETS = (0, 1, 38, 1003, 10**5 + 2, 10**8, 10**11 + 7)  # they fall on all phases of a wave
_WINDOW = 180  # terms on each side of a far one, over which an oscillation must cancel
_MAX_ADDED = 1600
_STEEP = 12  # terms that fall like a lower power of k never become negligible
_MAX_SCALE = 300
_MAX_DEPTH = 24
_EXTRA_BITS = 640  # which extrapolation loses
_AGREEMENT = 80  # bits
_ACCURACY = 120  # bits
_FITTING_PRECISION = 1000
# The order of the recurrence that the terms may obey, and how many powers of 1/k are fitted.
_MODELS = ((1, 24), (2, 20), (3, 16))


class Divergent(OutOfReach):
    """The terms of an infinite sum or product fall too slowly, or an integrand does."""


@dataclass(frozen=True)
class Terms:
    """The terms of a sum, with the ``constants`` in their formula and the ``depth`` of those.

    Terms can change their course as late as the index where a constant stops mattering.
    """

    at: Callable[[int], acb]
    constants: list[Value]
    depth: int
    is_smooth: bool
    meter: Meter

    def starting(self, first: int, step: int) -> "Terms":
        """Return the terms at first, first + step, …, numbered from 0."""
        return replace(self, at=cache(lambda j: self.at(first + step * j)))

    def scale(self, reciprocals: bool) -> float:
        """Return the size of the largest constant, or also of the largest reciprocal of one."""
        sizes = [abs(acb(constant)) for constant in self.constants]
        if reciprocals:
            sizes += [1 / size for size in sizes if size > 0]
        return max(map(float, sizes), default=0)


def constants_in(expr: sympy.Basic, indices: set[sympy.Symbol]) -> Iterator[sympy.Expr]:
    """Yield the largest parts of an expression that hold no index."""
    if isinstance(expr, sympy.Expr) and not expr.free_symbols & indices:
        if not expr.is_infinite:
            yield expr
        return
    bound = indices | set(getattr(expr, "bound_symbols", ()))
    for part in expr.args:
        yield from constants_in(part, bound)


def _size(values: list[acb]) -> arb:
    if not all(value.is_finite() for value in values):
        raise Imprecise
    return max(value.abs_upper() for value in values)


def _decay(terms: Terms) -> float:
    """Return the p for which the far terms fall like k⁻ᵖ, if the sum is seen to converge."""
    near = _size([terms.at(_FAR + offset) for offset in _OFFSETS])
    farthest = [terms.at(_FAR**2 + offset) for offset in _OFFSETS]
    far = _size(farthest)
    if all(term.contains(0) for term in farthest) and far < 1 / arb(_FAR) ** 3:
        return math.inf
    decay = float((near / far).log()) / math.log(_FAR)
    if decay > 1.05:
        return decay
    if decay > 1 + 1e-6:  # a power converges, but 1/(k log k) only looks like one
        nearer = _size([terms.at(math.isqrt(_FAR) + offset) for offset in _OFFSETS])
        if abs(2 * float((nearer / near).log()) / math.log(_FAR) - decay) < 1e-7:
            return decay
    if terms.depth > _MAX_DEPTH:  # the terms may turn beyond the far ones
        raise TooCostly("an infinite sum or product is not known to converge")
    if not decay > 0.01:
        raise Divergent("an infinite sum or product diverges")
    offsets = range(-_WINDOW, _WINDOW + 1)
    weights = [(-((arb(9 * j) / _WINDOW) ** 2) / 2).exp() for j in offsets]
    weighted = [weight * terms.at(_FAR + j) for weight, j in zip(weights, offsets)]
    mean = abs(sum(weighted, acb(0)) / sum(weights, arb(0)))
    if mean < 1e-15 * near:
        return decay
    if mean > 0.999 * near and decay < 1 + 1e-9:
        raise Divergent("an infinite sum or product diverges")
    raise TooCostly("an infinite sum or product is not known to converge")


def widened(value: acb, error: arb) -> acb:
    """Return a ball with a further error, which stays real if it was."""
    blur = arb(0, error.abs_upper())
    if value.imag == 0:
        return value + blur
    return value + acb(blur, blur)


def _added(terms: Terms, bits: int, reaches_far: bool) -> acb | None:
    """Return the sum if its terms soon become negligible, to ``bits`` if they are enough."""
    scale = terms.scale(reciprocals=not terms.is_smooth)
    if not 2 * scale < _MAX_ADDED:
        return None
    most = _MAX_ADDED if reaches_far else _MAX_ADDED // 5  # such terms grow dearer with the index
    count = 32 + 2 * int(scale)
    while True:
        values = [terms.at(j) for j in range(count)]
        total = sum(values, acb(0))
        size = max(total.abs_lower(), arb(2) ** -(_ACCURACY // 2) * _size(values))
        noise = 8 * count * total.rad()
        error = count * _size(values[-count // 4 :])
        if error <= arb(2) ** -bits * size + noise or count + count // 2 > most:
            break
        count += count // 2
    negligible = arb(2) ** -_ACCURACY * size + 2**50 * noise
    if not error <= negligible:
        return None
    if error == 0 and not terms.is_smooth:  # a case may still set in
        return None
    if reaches_far:
        error += sum(count * 2**j * _size([terms.at(count * 2**j + j)]) for j in range(30))
    return widened(total, error) if error <= 2 * negligible else None


def _fitted(terms: Terms, start: int, order: int, powers: int) -> acb:
    """Return the limit of a model that is fitted to the partial sums from ``start`` on.

    In the model, what is missing is a combination of the last term's first ``order`` differences,
    each times a series in 1/k.
    """
    size = order * powers + 1
    terms.meter.charge(size**3 / 30)
    values = [terms.at(j).mid() for j in range(start + size + order)]
    partial_sums = list(itertools.accumulate(values))
    rows = []
    for j in range(start, start + size):
        row = [acb(1)]
        differences = values[j : j + order]
        for rank in range(order):
            row += [differences[0] * arb(j) ** (rank + 1 - power) for power in range(powers)]
            differences = [after - before for before, after in itertools.pairwise(differences)]
        rows.append(row)
    targets = acb_mat(size, 1, partial_sums[start : start + size])
    with working_precision(_FITTING_PRECISION):
        return acb_mat(rows).solve(targets, algorithm="approx")[0, 0]


def _extrapolated(terms: Terms, bits: int) -> acb:
    scale = terms.scale(reciprocals=True)
    if not terms.is_smooth or not scale <= _MAX_SCALE or terms.depth > _MAX_DEPTH:
        raise TooCostly("an infinite sum or product converges too slowly")
    # The start moves with the precision, so a witness is confirmed from other terms.
    start = 20 + 4 * bits.bit_length() + 4 * int(scale)
    head = [terms.at(j) for j in range(start)]
    largest = _size(head)
    noise = 2**40 * sum(head, acb(0)).rad()
    for order, powers in _MODELS:
        try:
            first = _fitted(terms, start, order, powers)
            second = _fitted(terms, 3 * start // 2, order, powers + 2)
        except ZeroDivisionError:
            continue
        size = max(second.abs_lower(), largest)
        disagreement = abs(first - second)
        if disagreement < arb(2) ** -_AGREEMENT * size:
            return widened(second, 1000 * disagreement + arb(2) ** -_ACCURACY * size + noise)
    raise TooCostly("the extrapolations of an infinite sum or product disagree")


def _tail(terms: Terms) -> acb:
    """Return the sum of the terms from 0 on."""
    bits = max(ctx.prec - 200, _ACCURACY)
    with working_precision(ctx.prec + _EXTRA_BITS):
        reaches_far = True
        try:
            terms.at(_FAR)
        except (OutOfReach, Imprecise, Undefined):
            reaches_far = False
        is_steep = not reaches_far or _decay(terms) > _STEEP
        if is_steep and (total := _added(terms, bits, reaches_far)) is not None:
            return total
        if not reaches_far:
            raise OutOfReach("the far terms of an infinite sum or product cannot be evaluated")
        return _extrapolated(terms, bits)


def _tails(terms: Terms, low: int | None, high: int | None) -> list[Terms]:
    if low is not None:
        tails = [(low, 1)]
    elif high is not None:
        tails = [(high, -1)]
    else:
        tails = [(0, 1), (-1, -1)]
    first = tails[0][0]
    if first * tails[0][1] < 0 or abs(first) > _MAX_SCALE // 10:
        depth = max(terms.depth, first.bit_length())
        terms = replace(terms, constants=[*terms.constants, acb(first)], depth=depth)
    return [terms.starting(*tail) for tail in tails]


def sum_of(terms: Terms, low: int | None, high: int | None) -> acb:
    """Return the sum from ``low`` to ``high``, where ``None`` is infinite."""
    return sum(map(_tail, _tails(terms, low, high)), acb(0))


def _tail_product(factors: Terms) -> acb:
    vanishing = []

    def logarithm(j: int) -> acb:
        factor = factors.at(j)
        if factor == 0:
            vanishing.append(j)
            return acb(0)
        return factor.log()

    total = _tail(replace(factors, at=cache(logarithm)))
    return acb(0) if vanishing else total.exp()


def product_of(factors: Terms, low: int | None, high: int | None) -> acb:
    """Return the product from ``low`` to ``high``, where ``None`` is infinite."""
    return math.prod(map(_tail_product, _tails(factors, low, high)), start=acb(1))
