"""The coefficients one after another, from a linear recurrence.

Write z^top·F = Π b^e over small polynomials b, and let U_b = F/b. Then z F' = Σ e·(z b')·U_b, so

    n·F[n] = Σ_b Σ_{j>0} e·j·b[j]·U_b[n−j],        b[0]·U_b[n] = F[n] − Σ_{j>0} b[j]·U_b[n−j].

The work for one coefficient is the sum of the polynomials' lengths, where the recurrence in F alone has
their product. A run is (1 − z^(step·length)) / (1 − z^step), two terms whatever its length.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, repeat, tee
from operator import add, itemgetter, mul, sub

from gmpy2 import divexact, mpz

from qfmsym.exact.expansion.poly import Poly, both_sides

Base = tuple[tuple[int, int], ...]
"""A polynomial as its (exponent, coefficient) pairs."""

_Stream = Iterator[mpz]


def bases(polys: Sequence[Poly]) -> dict[Base, int]:
    """The polynomials b, and their exponents e."""
    found: dict[Base, int] = {}
    for poly in both_sides(polys):
        step = poly.exponents[1]
        parts: list[tuple[Base, int]]
        if poly.weights is not None:
            parts = [(tuple(zip(poly.exponents, poly.weights)), 1)]
        elif poly.terms == 2:
            parts = [(((0, 1), (step, 1)), 1)]
        else:
            parts = [(((0, 1), (step * poly.terms, -1)), 1), (((0, 1), (step, -1)), -1)]
        for base, sign in parts:
            found[base] = found.get(base, 0) + sign * poly.repeats
    return {base: exponent for base, exponent in found.items() if exponent}


def _sum(streams: list[_Stream]) -> _Stream:
    while len(streams) > 1:
        half = len(streams) // 2
        streams = [map(add, a, b) for a, b in zip(streams[:half], streams[half:])] + streams[2 * half :]
    return streams[0]


def _delays(lags: Sequence[int]) -> tuple[Callable[[mpz], None], list[_Stream]]:
    """A function that takes a sequence's next value, and the sequence as it was each of ``lags`` ago."""
    queue: deque[mpz] = deque()
    copies = tee(map(deque.popleft, repeat(queue)), len(lags))
    return queue.append, [chain(repeat(mpz(0), lag), copy) for lag, copy in zip(lags, copies)]


def coefficients(polys: Sequence[Poly], length: int) -> _Stream:
    """F[0], F[1], …, valid for the first ``length``. Only the values that are still needed are kept.

    The loop is wired from iterators, so that no Python code runs for a coefficient.
    """
    first = math.prod(mpz(p.weights[0] * p.weights[-1]) ** p.repeats for p in polys if p.weights) * mpz(1)
    by_multiplier: dict[int, list[_Stream]] = defaultdict(list)
    quotients = []
    for ((_, leading), *terms), exponent in bases(polys).items():
        if terms := [(j, c) for j, c in terms if j < length]:
            lags, sign = [j for j, _ in terms], -1 if terms[0][1] < 0 else 1
            push, delayed = _delays(lags)
            # Summing by parts, Σ j·t_j = Σ gap·(tail sum of t): the tails are needed for U anyway, and
            # equal gaps share one multiplication.
            tail = None
            for (j, c), before, u in reversed(list(zip(terms, [0, *lags], delayed))):
                term = u if abs(c) == 1 else map(mul, repeat(mpz(c)), u)
                tail, copy = tee(term if tail is None else map(add, tail, term))
                by_multiplier[sign * exponent * (j - before)].append(copy)
            quotients.append((push, leading, sub if sign > 0 else add, tail))
    if not quotients:
        return chain([first], repeat(mpz(0)))
    total = _sum([map(mul, repeat(mpz(multiplier)), _sum(tails)) for multiplier, tails in by_multiplier.items()])
    next(total)  # n = 0 reads 0 = 0
    values, *copies = tee(chain([first], map(divexact, total, count(1))), len(quotients) + 1)
    updates = []
    for (push, leading, combine, tail), value in zip(quotients, copies):
        quotient = map(combine, value, tail or ())
        updates.append(map(push, quotient if leading == 1 else map(divexact, quotient, repeat(mpz(leading)))))
    # zip pulls in order, so each U[n] is pushed before F[n + 1] is asked for.
    return map(itemgetter(0), zip(values, *updates))
