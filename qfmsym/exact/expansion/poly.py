"""The engine's input: powers of polynomials in one variable."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from qfmsym.core.errors import magnitude

Keys: TypeAlias = range | np.ndarray
"""Ascending exponents. An array holds int64 where they fit, and Python integers otherwise."""

Progress: TypeAlias = Callable[[float], None]
"""Called now and then with the fraction of the work that is done."""

T = TypeVar("T")


class Poly(NamedTuple):
    """f^repeats for f = Σ weights·z^exponents, with exponents ascending from 0.

    A run of unit terms has a ``range`` of exponents and no weights, so its length costs nothing.
    """

    exponents: Sequence[int]
    weights: Sequence[int] | None
    repeats: int

    @classmethod
    def run(cls, step: int, length: int, repeats: int) -> "Poly":
        return cls(range(0, step * length, step), None, repeats)

    @property
    def span(self) -> int:
        return self.exponents[-1]

    @property
    def terms(self) -> int:
        return self.span // self.exponents[1] + 1 if self.weights is None else len(self.weights)

    @property
    def dimension(self) -> int:
        return self.terms if self.weights is None else sum(self.weights)

    @property
    def gcd(self) -> int:
        return self.exponents[1] if self.weights is None else math.gcd(*self.exponents)

    def mirrored(self) -> "Poly":
        """z^span·f(1/z)."""
        if self.weights is None:
            return self
        span = self.span
        return Poly(
            tuple([span - e for e in reversed(self.exponents)]), self.weights[::-1], self.repeats
        )

    def moved(self, image: Callable[[int], int]) -> "Poly":
        """The polynomial under an additive, increasing map of its exponents."""
        if self.weights is None:
            return Poly.run(image(self.exponents[1]), self.terms, self.repeats)
        return self._replace(exponents=tuple(map(image, self.exponents)))


def top(polys: Iterable[Poly]) -> int:
    """The degree of Π f, which is the highest frequency."""
    return sum(poly.span * poly.repeats for poly in polys)


def one_sided_bits(polys: Iterable[Poly]) -> float:
    """log2 of Π f(1), which bounds the coefficients of Π f. Twice this bounds the redundancies."""
    return sum(math.log2(poly.dimension) * magnitude(poly.repeats) for poly in polys)


def both_sides(polys: Sequence[Poly]) -> list[Poly]:
    return [side for poly in polys for side in (poly, poly.mirrored())]


def key_array(keys: Sequence[int] | np.ndarray, largest: int) -> np.ndarray:
    """``keys`` in an array whose type has room for sums and differences of numbers up to ``largest``."""
    kind = np.int64 if largest < 2**61 else object
    if isinstance(keys, range) and kind is np.int64:
        return np.arange(len(keys)) * keys.step + keys.start
    return np.asarray(keys, dtype=kind)


def symmetric(half: list[T]) -> list[T]:
    """The whole of a palindrome, given up to its middle. Both halves share their objects."""
    return half + half[-2::-1]


def portion(progress: Progress, start: float, end: float) -> Progress:
    """A reporter for a part of the work."""
    return lambda fraction: progress(start + (end - start) * fraction)
