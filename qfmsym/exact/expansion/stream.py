"""The coefficients one after another, from a linear recurrence.

Write z^top·F = Π b^e over small polynomials b, and let U_b = F/b. Then z F' = Σ e·(z b')·U_b, so

    n·F[n] = Σ_b Σ_{j>0} e·j·b[j]·U_b[n−j],        b[0]·U_b[n] = F[n] − Σ_{j>0} b[j]·U_b[n−j].

The work for one coefficient is the sum of the polynomials' lengths, where the recurrence in F alone has
their product. A run is (1 − z^(step·length)) / (1 − z^step), two terms whatever its length.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from gmpy2 import divexact, mpz

from qfmsym.exact.expansion.poly import Poly, both_sides

Base = tuple[tuple[int, int], ...]
"""A polynomial as its (exponent, coefficient) pairs."""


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


def _loop(polys: Sequence[Poly], length: int, first: mpz) -> tuple[list[str], dict[str, Any]]:
    """The statements for one coefficient, and the values of the names in them."""
    names: dict[str, Any] = {}
    reads, writes = [], []
    by_multiplier: dict[int, list[str]] = defaultdict(list)

    def named(value: Any) -> str:
        names[name := f"c{len(names)}"] = value
        return name

    for i, (((_, leading), *terms), exponent) in enumerate(bases(polys).items()):
        if not (terms := [(j, c) for j, c in terms if j < length]):
            continue
        size, sign = terms[-1][0], -1 if terms[0][1] < 0 else 1
        ring = named(
            [divexact(first, leading), *repeat(mpz(0), size - 1)]
        )  # U[n] is kept at n % size
        reads.append(f"at{i} = n % {size}")
        # Summing by parts, Σ j·t_j = Σ gap·(tail sum of t): the tails are needed for U anyway, and equal
        # gaps share one multiplication.
        tail = ""
        for (j, c), (before, _) in reversed(list(zip(terms, [(0, 0), *terms]))):
            term = f"{ring}[at{i} - {j}]" + (f" * {named(mpz(c))}" if abs(c) != 1 else "")
            reads.append(f"t{i}_{j} = {term}" + (f" + {tail}" if tail else ""))
            by_multiplier[sign * exponent * (j - before)].append(tail := f"t{i}_{j}")
        quotient = f"value {'-' if sign > 0 else '+'} {tail}"
        writes.append(
            f"{ring}[at{i}] = "
            + (f"divexact({quotient}, {named(leading)})" if leading != 1 else quotient)
        )
    products = [
        f"{named(mpz(multiplier))} * {_sum(tails)}" for multiplier, tails in by_multiplier.items()
    ]
    return [
        *reads,
        f"value = divexact({_sum(products or ['0'])}, n)",
        *writes,
        "yield value",
    ], names


def _sum(terms: list[str]) -> str:
    """Balanced, since the compiler recurses on a long chain."""
    half = len(terms) // 2
    return f"({_sum(terms[:half])} + {_sum(terms[half:])})" if half else terms[0]


def coefficients(polys: Sequence[Poly], length: int) -> Iterator[mpz]:
    """F[0], …, F[length − 1]. Only the values that are still needed are kept.

    The loop is written out for these polynomials and compiled, as the interpreter's own work for each term
    would otherwise rival the arithmetic. Its text holds only names made here and integer lags.
    """
    first = math.prod(
        mpz(p.weights[0] * p.weights[-1]) ** p.repeats for p in polys if p.weights
    ) * mpz(1)
    statements, names = _loop(polys, length, first)
    source = f"def loop(steps, divexact, {', '.join(names)}):\n for n in steps:\n  " + "\n  ".join(
        statements
    )
    scope: dict[str, Any] = {}
    exec(source, scope)
    return chain([first], scope["loop"](range(1, length), divexact, *names.values()))
