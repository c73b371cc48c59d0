"""Marks on a line from their distances, by factoring f(z)·f(1/z). It is fast for a short span.

f has one factor of each mirror pair, and half of each power of a factor that is its own mirror
image. That also holds modulo a prime, where short polynomials factor faster, and a prime above
every coefficient of f loses nothing.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import sympy
from flint import fmpz_poly, nmod_poly

from qfmsym.core.errors import Cost, magnitude
from qfmsym.inverse.turnpike import Marks

# Past these, FLINT's own lifting from a small prime is as fast.
_MAX_PRIME = 1 << 20
_MAX_MODULAR_SPAN = 400

_Polynomial: TypeAlias = Any
"""An ``fmpz_poly`` or an ``nmod_poly``, which have no type in common, or a constant."""

_Choices: TypeAlias = list[list[_Polynomial]]
"""Up to a constant, f is a product of one polynomial from each list."""


def factoring_cost(steps: int, peak: int) -> Cost:
    """Predict the cost of factoring a profile that spans ``steps`` and has ``peak`` at 0."""
    span = magnitude(steps)
    bits = peak.bit_length()
    memory = span**2 * 4 + span * bits
    seconds = 1e-4 + 4e-7 * span**2 * (1 + span / 100) ** 0.5 * (1 + bits / span)
    return Cost(memory, seconds)


def _coefficients(poly: _Polynomial) -> list[int]:
    return list(map(int, poly.coeffs()))


def _mirrored(poly: _Polynomial) -> _Polynomial:
    """Return the polynomial with its coefficients reversed, normalised as FLINT's factors are."""
    if isinstance(poly, nmod_poly):
        return poly.reverse() / poly[0]
    mirror = fmpz_poly(poly.coeffs()[::-1])
    return mirror if poly[0] > 0 else -mirror


def _choices(factors: Sequence[tuple[_Polynomial, int]]) -> _Choices | None:
    """Return the ways to share the factors between f(z) and f(1/z), or ``None`` if none exists."""
    common = 1
    pairs: _Choices = []
    for factor, power in factors:
        mirror = _mirrored(factor)
        if mirror == factor:
            if power % 2:
                return None
            common *= factor ** (power // 2)
        elif _coefficients(factor) < _coefficients(mirror):  # so each pair is taken once
            # In the first pair, half of the choices would give only mirror images of the others.
            most = power if pairs else power // 2
            pairs.append([factor**share * mirror ** (power - share) for share in range(most + 1)])
    return [[common], *pairs]


def _products(choices: _Choices, start: _Polynomial = 1) -> Iterator[_Polynomial]:
    """Yield ``start`` times each product of one polynomial from each list."""
    if not choices:
        yield start
        return
    for choice in choices[0]:
        yield from _products(choices[1:], start * choice)


def _combining_seconds(choices: _Choices, span: int) -> float:
    return magnitude(math.prod(map(len, choices))) * (5e-6 + 3e-7 * span)


def _modulo_a_prime(whole: fmpz_poly, seconds: float) -> list[list[int]] | None:
    """Return the coefficients of each f, or ``None`` if this way would not be the faster.

    That is so for a large prime, a long span, or too many factors to combine in ``seconds``.
    """
    span = whole.degree() // 2
    dimension = math.isqrt(int(whole(1)))
    largest_coefficient = math.isqrt(int(whole[span]))
    if largest_coefficient > _MAX_PRIME or span > _MAX_MODULAR_SPAN:
        return None
    prime = int(sympy.nextprime(largest_coefficient))
    while whole[0] * whole(1) % prime == 0:
        prime = int(sympy.nextprime(prime))
    _, factors = nmod_poly(_coefficients(whole), prime).factor()
    choices = _choices(factors)
    if choices is None:
        return []
    if _combining_seconds(choices, span) > seconds:
        return None
    found = []
    for product in _products(choices):
        candidate = product * (dimension / product(1))
        if int(candidate[0]) * int(candidate[span]) != whole[0]:  # a quick first test
            continue
        lifted = _coefficients(candidate)
        if fmpz_poly(lifted) * fmpz_poly(lifted[::-1]) == whole:
            found.append(lifted)
    return found


def _negated(poly: fmpz_poly) -> fmpz_poly:
    """Return p(−z) for the polynomial p(z)."""
    return fmpz_poly([-value if k % 2 else value for k, value in enumerate(poly.coeffs())])


def _closed_under_squaring(poly: fmpz_poly, negate: bool) -> fmpz_poly:
    """Return the largest factor whose roots stay its roots under ζ → ζ², or under ζ → −ζ²."""
    while True:
        image = _negated(poly) if negate else poly
        common = poly.gcd(image.inflate(2))
        if common.degree() == poly.degree():
            return poly
        poly = common


def _roots_of_unity(poly: fmpz_poly) -> fmpz_poly:
    """Return the product of the cyclotomic factors of a square-free polynomial.

    FLINT is slow to part them, and there is no need. A root of unity ζ is conjugate to ζ², to −ζ²
    or to −ζ, and a finite set that either of the first two maps keeps holds only roots of unity.
    """
    found = _closed_under_squaring(poly, negate=False)
    found = found * _closed_under_squaring(poly // found, negate=True)
    rest = poly // found
    even = rest.gcd(_negated(rest))
    if even.degree() > 0:
        in_z_squared = fmpz_poly(even.coeffs()[::2])
        found = found * _roots_of_unity(in_z_squared).inflate(2)
    return found


class Factoring:
    """The polynomial of the counts at distances from 0 up, with its quick factors taken out.

    ``cost`` is the predicted cost of factoring what is left.
    """

    def __init__(self, counts: Mapping[int, int]) -> None:
        self._span = span = max(counts)
        self._whole = fmpz_poly([counts.get(abs(k), 0) for k in range(-span, span + 1)])
        self._content, parts = self._whole.factor_squarefree()
        self._cyclotomic = []
        self._unfactored = []
        for part, power in parts:
            # Roots of unity need no parting here, as f has half of the power of each.
            if power % 2 == 0:
                cyclotomic = _roots_of_unity(part)
                if cyclotomic.degree() > 0:
                    self._cyclotomic.append((cyclotomic, power))
                part = part // cyclotomic
            self._unfactored.append((part, power))
        degree = sum(part.degree() for part, _ in self._unfactored)
        self.cost = factoring_cost(degree // 2 + 1, counts[0])

    def _over_the_integers(self, max_seconds: float) -> list[list[int]]:
        """Return the coefficients of each f that has no negative one."""
        constant = math.isqrt(int(self._content))
        if constant**2 != self._content:
            return []
        factors = list(self._cyclotomic)
        for part, power in self._unfactored:
            _, irreducible = part.factor()
            factors += [(factor, power) for factor, _ in irreducible]
        choices = _choices(factors)
        if choices is None:
            return []
        Cost(0, _combining_seconds(choices, self._span)).require(
            f"Combining the {len(choices) - 1} pairs of factors of this profile",
            "design finds a near encoding within a set time.",
            max_seconds=max_seconds,
        )
        candidates = (product.coeffs() for product in _products(choices, constant))
        return [coefficients for coefficients in candidates if min(coefficients) >= 0]

    def solutions(self, max_seconds: float) -> list[Marks]:
        """Return all solutions, some of them with their mirror images."""
        rows = None
        if not self._cyclotomic:
            rows = _modulo_a_prime(self._whole, min(max_seconds, 4 * self.cost.seconds))
        if rows is None:
            rows = self._over_the_integers(max_seconds)
        return [{mark: int(number) for mark, number in enumerate(row) if number} for row in rows]
