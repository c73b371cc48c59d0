"""Marks on a line from their distances, by factoring f(z)·f(1/z). It is fast when the span is short.

f has one factor of each mirror pair, and half of each power of a factor that is its own mirror image. That also holds
modulo a prime, where short polynomials factor faster, and a prime above every coefficient of f loses nothing.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy
from flint import fmpz_poly, nmod_poly

from qfmsym.core.errors import Cost, magnitude
from qfmsym.inverse.turnpike import Marks

_REMEDY = "design finds a near encoding within a set time."
_MAX_PRIME, _MAX_MODULAR_SPAN = (
    1 << 20,
    400,
)  # past these, FLINT's lifting from a small prime is as fast
Choices = list[list[Any]]
"""f is, up to a constant, a product of one polynomial from each list."""


def factoring_cost(steps: int, peak: int) -> Cost:
    span, bits = magnitude(steps), peak.bit_length()
    return Cost(
        span**2 * 4 + span * bits,
        1e-4 + 4e-7 * span**2 * (1 + span / 100) ** 0.5 * (1 + bits / span),
    )


def _mirrored(poly: Any) -> Any:
    """Normalised as FLINT's factors are."""
    if isinstance(poly, nmod_poly):
        return poly.reverse() / poly[0]
    return fmpz_poly(poly.coeffs()[::-1]) * (1 if poly[0] > 0 else -1)


def _choices(factors: Sequence[tuple[Any, int]]) -> Choices | None:
    common = 1
    pairs: Choices = []
    for factor, power in factors:
        if (mirror := _mirrored(factor)) == factor:
            if power % 2:
                return None
            common *= factor ** (power // 2)
        elif list(map(int, factor.coeffs())) < list(map(int, mirror.coeffs())):
            # Half of the choices in one pair give only the mirror images of the others.
            shares = range(power + 1 if pairs else power // 2 + 1)
            pairs.append([factor**share * mirror ** (power - share) for share in shares])
    return [[common], *pairs]


def _products(choices: Sequence[Sequence[Any]], start: Any = 1) -> Iterator[Any]:
    if not choices:
        yield start
    for choice in choices[0] if choices else ():
        yield from _products(choices[1:], start * choice)


def _seconds(choices: Choices, span: int) -> float:
    return magnitude(math.prod(map(len, choices))) * (5e-6 + 3e-7 * span)


def _modulo_a_prime(whole: fmpz_poly, patience: float) -> list[list[int]] | None:
    """``None`` if this would not be faster, as when the prime leaves too many factors to combine."""
    span, dimension = whole.degree() // 2, math.isqrt(int(whole(1)))
    if (prime := math.isqrt(int(whole[span]))) > _MAX_PRIME or span > _MAX_MODULAR_SPAN:
        return None
    while whole[0] * whole(1) % (prime := int(sympy.nextprime(prime))) == 0:
        pass
    if (choices := _choices(nmod_poly(whole, prime).factor()[1])) is None:
        return []
    if _seconds(choices, span) > patience:
        return None
    scaled = (product * (dimension / product(1)) for product in _products(choices))
    lifted = (
        list(map(int, each.coeffs()))
        for each in scaled
        if int(each[0]) * int(each[span]) == whole[0]
    )
    return [each for each in lifted if fmpz_poly(each) * fmpz_poly(each[::-1]) == whole]


def _roots_of_unity(poly: fmpz_poly) -> fmpz_poly:
    """The cyclotomic factors of a square-free polynomial, as one. FLINT is slow to part them, and there is no need.

    A root of unity ζ is conjugate to ζ², to −ζ² or to −ζ, and a finite set that either of the first two maps keeps
    holds only roots of unity.
    """
    found = fmpz_poly([1])
    for sign in (1, -1):
        kept = poly // found
        while (
            common := kept.gcd((kept if sign > 0 else _negated(kept)).inflate(2))
        ).degree() < kept.degree():
            kept = common
        found *= kept
    if (even := (rest := poly // found).gcd(_negated(rest))).degree() > 0:
        found *= _roots_of_unity(fmpz_poly(even.coeffs()[::2])).inflate(2)
    return found


def _negated(poly: fmpz_poly) -> fmpz_poly:
    return fmpz_poly([-c if k % 2 else c for k, c in enumerate(poly.coeffs())])


class Factoring:
    """The counts at distances from 0 up as a polynomial, with the factors that are quick to find taken out."""

    def __init__(self, counts: Mapping[int, int]) -> None:
        self._span = span = max(counts)
        self._whole = fmpz_poly([counts.get(abs(k), 0) for k in range(-span, span + 1)])
        self._content, parts = self._whole.factor_squarefree()
        self._known = [
            (_roots_of_unity(part) if power % 2 == 0 else part**0, power) for part, power in parts
        ]
        self._open = [
            (part // known, power) for (part, power), (known, _) in zip(parts, self._known)
        ]
        self.cost = factoring_cost(sum(part.degree() for part, _ in self._open) // 2 + 1, counts[0])

    def _over_the_integers(self, max_seconds: float) -> list[list[Any]]:
        if (root := math.isqrt(int(self._content))) ** 2 != self._content:
            return []
        factors = [(factor, power) for part, power in self._open for factor, _ in part.factor()[1]]
        if (
            choices := _choices([each for each in self._known if each[0].degree()] + factors)
        ) is None:
            return []
        Cost(0, _seconds(choices, self._span)).require(
            f"Combining the {len(choices) - 1} pairs of factors of this profile",
            _REMEDY,
            max_seconds=max_seconds,
        )
        return [each for product in _products(choices, root) if min(each := product.coeffs()) >= 0]

    def solutions(self, max_seconds: float) -> list[Marks]:
        """All of them, some with their mirror images."""
        is_open = all(known.degree() == 0 for known, _ in self._known)
        found = (
            _modulo_a_prime(self._whole, min(max_seconds, 4 * self.cost.seconds))
            if is_open
            else None
        )
        rows = self._over_the_integers(max_seconds) if found is None else found
        return [{k: int(c) for k, c in enumerate(row) if c} for row in rows]
