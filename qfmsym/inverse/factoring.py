"""Marks on a line from their distances, by factoring f(z)·f(1/z). It is fast when the span is short.

f has one factor of each mirror pair, and half of each power of a factor that is its own mirror image. That also holds
modulo a prime, where short polynomials factor faster, and a prime above every coefficient of f loses nothing.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy
from flint import fmpz_poly, nmod_poly

from qfmsym.errors import Cost, magnitude
from qfmsym.inverse.turnpike import Marks

_REMEDY = "design finds a near encoding within a set time."
_MAX_PRIME, _MAX_MODULAR_SPAN = 1 << 20, 400  # past these, FLINT's lifting from a small prime is as fast
Choices = list[list[Any]]
"""f is, up to a constant, a product of one polynomial from each list."""


def factoring_cost(counts: Mapping[int, int]) -> Cost:
    span, bits = magnitude(max(counts)), counts[0].bit_length()
    return Cost(span**2 * 4 + span * bits, 1e-4 + 4e-7 * span**2 * (1 + span / 100) ** 0.5 * (1 + bits / span))


def _mirrored(poly: Any) -> Any:
    """Normalised as FLINT's factors are."""
    if isinstance(poly, nmod_poly):
        return poly.reverse() / poly[0]
    return fmpz_poly(poly.coeffs()[::-1]) * (1 if poly[0] > 0 else -1)


def _choices(factors: Sequence[tuple[Any, int]]) -> Choices | None:
    halves: Choices = []
    pairs: Choices = []
    for factor, power in factors:
        if (mirror := _mirrored(factor)) == factor:
            if power % 2:
                return None
            halves.append([factor ** (power // 2)])
        elif next(int(factor[k]) - int(mirror[k]) for k in range(len(factor)) if factor[k] != mirror[k]) < 0:
            # Half of the choices in one pair give only the mirror images of the others.
            shares = range(power + 1 if pairs else power // 2 + 1)
            pairs.append([factor**share * mirror ** (power - share) for share in shares])
    return [[math.prod(half for (half,) in halves)], *pairs]


def _products(choices: Sequence[Sequence[Any]], start: Any = 1) -> Iterator[Any]:
    if not choices:
        yield start
    for choice in choices[0] if choices else ():
        yield from _products(choices[1:], start * choice)


def _seconds(choices: Choices, span: int) -> float:
    return magnitude(math.prod(map(len, choices))) * (5e-6 + 3e-7 * span)


def _modulo_a_prime(whole: fmpz_poly, dimension: int, patience: float) -> list[list[int]] | None:
    """``None`` if this would not be faster, as when the prime leaves too many factors to combine."""
    span = whole.degree() // 2
    if (prime := math.isqrt(int(whole[span]))) > _MAX_PRIME or span > _MAX_MODULAR_SPAN:
        return None
    while whole[0] * whole(1) % (prime := int(sympy.nextprime(prime))) == 0:
        pass
    if (choices := _choices(nmod_poly(whole, prime).factor()[1])) is None:
        return []
    if _seconds(choices, span) > patience:
        return None
    scaled = (product * (dimension / product(1)) for product in _products(choices))
    lifted = (list(map(int, each.coeffs())) for each in scaled if int(each[0]) * int(each[span]) == whole[0])
    return [each for each in lifted if fmpz_poly(each) * fmpz_poly(each[::-1]) == whole]


def _over_the_integers(whole: fmpz_poly, max_seconds: float) -> list[list[Any]]:
    content, factors = whole.factor()
    if (root := math.isqrt(int(content))) ** 2 != content or (choices := _choices(factors)) is None:
        return []
    Cost(0, _seconds(choices, whole.degree() // 2)).require(
        f"Combining the {len(choices) - 1} pairs of factors of this profile", _REMEDY, max_seconds=max_seconds
    )
    return [each for product in _products(choices, root) if min(each := product.coeffs()) >= 0]


def by_factoring(counts: Mapping[int, int], max_seconds: float) -> list[Marks]:
    """All solutions for the counts at distances from 0 up, some with their mirror images."""
    span = max(counts)
    whole = fmpz_poly([counts.get(abs(k), 0) for k in range(-span, span + 1)])
    patience = min(max_seconds, 4 * factoring_cost(counts).seconds)
    if (found := _modulo_a_prime(whole, math.isqrt(int(whole(1))), patience)) is None:
        found = _over_the_integers(whole, max_seconds)
    return [{k: int(c) for k, c in enumerate(each) if c} for each in found]
