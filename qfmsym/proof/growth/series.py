"""Arithmetic on asymptotic series: a few terms, and a bound on what is left out.

A coefficient is a constant, or a bounded oscillation such as exp(iX). Every operation keeps the
bound true, so a series proves what it shows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import sympy

from qfmsym.proof.growth.scales import ONE, Scale, by_growth, compare
from qfmsym.symbolic.normal_form import OutOfReach, is_zero

# The variable X that tends to infinity, through all real numbers or through the whole ones.
FAR_REAL = sympy.Dummy("X", positive=True)
FAR_WHOLE = sympy.Dummy("N", positive=True, integer=True)


def moves(expr: sympy.Basic) -> bool:
    """Tell whether ``expr`` depends on the variable that tends to infinity."""
    return bool(expr.has(FAR_REAL, FAR_WHOLE))


class TooShort(OutOfReach):
    """Cancellation has used up the terms. A longer series may do."""

    def __init__(self) -> None:
        super().__init__("too many of its terms cancel")


class ScaledTerm(NamedTuple):
    scale: Scale
    coefficient: sympy.Expr


@dataclass(frozen=True)
class Expansion:
    """The sum of ``terms``, largest first, plus O(``error``). With no error the sum is exact."""

    terms: tuple[ScaledTerm, ...] = ()
    error: Scale | None = None

    @classmethod
    def of(cls, terms: Iterable[ScaledTerm], errors: Iterable[Scale | None] = ()) -> "Expansion":
        """Collect like terms, and drop those that vanish or that the largest error covers."""
        error = max((scale for scale in errors if scale is not None), key=by_growth, default=None)
        like = defaultdict(list)
        for scale, coefficient in terms:
            like[scale].append(coefficient)
        kept = []
        for scale, coefficients in like.items():
            total = sympy.Add(*coefficients)
            if total == 0 or (error is not None and compare(scale, error) <= 0):
                continue
            if not (total.is_Add and is_zero(total)):
                kept.append(ScaledTerm(scale, total))
        kept.sort(key=lambda term: by_growth(term.scale), reverse=True)
        if any(compare(a.scale, b.scale) == 0 for a, b in pairwise(kept)):
            raise OutOfReach("one rate of growth is written in two ways")
        return cls(tuple(kept), error)

    @classmethod
    def single(cls, coefficient: sympy.Expr | int, scale: Scale = ONE) -> "Expansion":
        return cls.of([ScaledTerm(scale, sympy.S(coefficient))])

    @property
    def bound(self) -> Scale | None:
        """A scale that the series does not outgrow. It is ``None`` for the series 0."""
        return self.terms[0].scale if self.terms else self.error

    @property
    def leading(self) -> ScaledTerm:
        """The first term. Its coefficient may still be 0 for some values of the symbols."""
        if self.terms:
            return self.terms[0]
        raise OutOfReach("a part of it is 0") if self.error is None else TooShort()

    def is_known_to(self, scale: Scale) -> bool:
        """Tell whether the error is small beside ``scale``."""
        return self.error is None or compare(self.error, scale) < 0

    def __add__(self, other: "Expansion") -> "Expansion":
        return Expansion.of(self.terms + other.terms, (self.error, other.error))

    def __sub__(self, other: "Expansion") -> "Expansion":
        return self + other.mapped(lambda coefficient: -coefficient)

    def __mul__(self, other: "Expansion") -> "Expansion":
        return self.times(other)

    def times(self, other: "Expansion", error: Scale | None = None) -> "Expansion":
        """Multiply, without working out the terms that ``error`` covers."""
        if self.bound is None or other.bound is None:
            return Expansion()
        errors = [
            error,
            self.error and self.error * other.bound,
            other.error and other.error * self.bound,
        ]
        error = Expansion.of([], errors).error
        products = []
        for left in self.terms:
            for right in other.terms:
                scale = left.scale * right.scale
                if error is not None and compare(scale, error) <= 0:
                    break
                products.append(
                    ScaledTerm(scale, _multiplied_out(left.coefficient, right.coefficient))
                )
        return Expansion.of(products, [error])

    def mapped(self, linear: Callable[[sympy.Expr], sympy.Expr]) -> "Expansion":
        """Apply a bounded linear map, such as the real part, to each coefficient."""
        return Expansion.of(
            (ScaledTerm(scale, linear(value)) for scale, value in self.terms), [self.error]
        )

    def shortened(self, length: int) -> "Expansion":
        if len(self.terms) <= length:
            return self
        return Expansion(self.terms[:length], self.terms[length].scale)

    def parts(self) -> tuple["Expansion", sympy.Expr, "Expansion"]:
        """Split the series into its unbounded terms, its constant and a rest that tends to 0."""
        if not self.is_known_to(ONE):
            raise TooShort
        large = tuple(term for term in self.terms if compare(term.scale) > 0)
        small = tuple(term for term in self.terms if compare(term.scale) < 0)
        return (
            Expansion(large),
            dict(self.terms).get(ONE, sympy.S.Zero),
            Expansion(small, self.error),
        )

    def put_into(self, coefficients: list[sympy.Expr]) -> "Expansion":
        """Return f(self), for a series that tends to 0, from the first Taylor coefficients of f."""
        if self.bound is None:
            return Expansion.single(coefficients[0])
        error = self.bound ** len(coefficients)
        power = Expansion.single(1)
        terms = [ScaledTerm(ONE, coefficients[0])]
        errors: list[Scale | None] = [error]
        for coefficient in coefficients[1:]:
            power = power.times(self, error)
            if coefficient != 0:
                terms += [
                    ScaledTerm(scale, _multiplied_out(coefficient, value))
                    for scale, value in power.terms
                ]
                errors.append(power.error)
        return Expansion.of(terms, errors)

    def at(self, far: sympy.Expr) -> sympy.Expr:
        """Return the sum of the terms, with ``far`` in place of X in their scales."""
        return sympy.Add(*(coefficient * scale.at(far) for scale, coefficient in self.terms))


def _multiplied_out(left: sympy.Expr, right: sympy.Expr) -> sympy.Expr:
    """Multiply term by term, so that coefficients stay flat sums and like terms cancel."""
    return sympy.Add(
        *(a * b for a in sympy.Add.make_args(left) for b in sympy.Add.make_args(right))
    )
