"""The engine's input: powers of polynomials in one variable."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from qfmsym.core.errors import magnitude

Keys: TypeAlias = range | np.ndarray
"""Ascending exponents. An array holds int64 where they fit, and Python integers otherwise."""

Progress: TypeAlias = Callable[[float], None]
"""A function that is called now and then with the fraction of the work that is done."""

T = TypeVar("T")


class Poly(NamedTuple):
    """The power f^repeats of f = Σ weights·z^exponents, with exponents ascending from 0.

    A run is a polynomial with equally spaced exponents and all weights 1. It has a ``range`` of
    exponents and no weights, so its length costs nothing.
    """

    exponents: Sequence[int]
    weights: Sequence[int] | None
    repeats: int

    @classmethod
    def run(cls, step: int, length: int, repeats: int) -> "Poly":
        """Return a power of the run with ``length`` terms that are ``step`` apart."""
        return cls(range(0, step * length, step), None, repeats)

    @property
    def span(self) -> int:
        """The degree of f."""
        return self.exponents[-1]

    @property
    def terms(self) -> int:
        """The number of terms of f."""
        if self.weights is None:
            return self.span // self.exponents[1] + 1
        return len(self.weights)

    @property
    def dimension(self) -> int:
        """The value f(1), which is the number of eigenvalues."""
        return self.terms if self.weights is None else sum(self.weights)

    @property
    def gcd(self) -> int:
        """The greatest common divisor of the exponents."""
        if self.weights is None:
            return self.exponents[1]
        return math.gcd(*self.exponents)

    def mirrored(self) -> "Poly":
        """Return the same power of z^span·f(1/z)."""
        if self.weights is None:
            return self
        span = self.span
        exponents = [span - exponent for exponent in reversed(self.exponents)]
        return Poly(tuple(exponents), self.weights[::-1], self.repeats)

    def moved(self, image: Callable[[int], int]) -> "Poly":
        """Return the polynomial under an additive, increasing map of its exponents."""
        if self.weights is None:
            return Poly.run(image(self.exponents[1]), self.terms, self.repeats)
        return self._replace(exponents=tuple(map(image, self.exponents)))

    def divided(self, step: int) -> "Poly":
        """Return the polynomial with its exponents divided by ``step``, which divides them all."""
        if step == 1:
            return self
        return self.moved(lambda exponent: exponent // step)

    def dense(self, kind: type) -> np.ndarray:
        """Return all coefficients of f, zeros included, as an array of the type ``kind``."""
        coefficients: np.ndarray = np.zeros(self.span + 1, kind)
        coefficients[list(self.exponents)] = self.weights or 1
        return coefficients


def top(polys: Iterable[Poly]) -> int:
    """Return the degree of Π f, which is the highest frequency."""
    return sum(poly.span * poly.repeats for poly in polys)


def common_step(polys: Iterable[Poly]) -> int:
    """Return the greatest common divisor of all exponents."""
    return math.gcd(*(poly.gcd for poly in polys))


def one_sided_bits(polys: Iterable[Poly]) -> float:
    """Return log2 of Π f(1). It bounds the coefficients of Π f, and twice it the redundancies."""
    return sum(math.log2(poly.dimension) * magnitude(poly.repeats) for poly in polys)


def both_sides(polys: Sequence[Poly]) -> list[Poly]:
    """Return each polynomial followed by its mirror image."""
    return [side for poly in polys for side in (poly, poly.mirrored())]


def key_array(keys: Sequence[int] | np.ndarray, largest: int) -> np.ndarray:
    """Return ``keys`` in an array with room for sums of two numbers up to ``largest``."""
    kind = np.int64 if largest < 2**61 else object
    if isinstance(keys, range) and kind is np.int64:
        return np.arange(len(keys)) * keys.step + keys.start
    return np.asarray(keys, dtype=kind)


def ceiling_quotient(numerator: int, denominator: int) -> int:
    """Return the quotient, rounded up."""
    return -(-numerator // denominator)


def symmetric(half: list[T]) -> list[T]:
    """Return the whole of a palindrome given up to its middle. Both halves share their objects."""
    return half + half[-2::-1]


def silent(fraction: float) -> None:
    """Ignore a report of progress."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Return a reporter for the part of the work between two fractions."""
    return lambda fraction: progress(start + (end - start) * fraction)
