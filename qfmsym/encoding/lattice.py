"""The lattice: every difference of eigenvalues as an integer vector over a small basis."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain
from operator import itemgetter, sub
from typing import Any, NamedTuple, TypeAlias

import sympy

from qfmsym.encoding.numbers.balls import approximate
from qfmsym.encoding.numbers.coincidences import dependent_floats
from qfmsym.encoding.numbers.floats import Inexact, has_floats
from qfmsym.encoding.numbers.precise_relations import dependent_eigenvalues
from qfmsym.encoding.numbers.reading import Number, PerFeature, public, simplest
from qfmsym.encoding.numbers.relations import Combination, dependent_terms

Vector: TypeAlias = tuple[int, ...]
Term: TypeAlias = "tuple[sympy.Expr, sympy.Expr]"
"""A constant times a symbolic factor. Either may be 1."""

_ONE: Term = (sympy.S.One, sympy.S.One)


def _split(number: Number) -> dict[Term, Any]:
    """``number`` as a sum of rational multiples of terms."""
    if not isinstance(number, sympy.Expr):
        return {_ONE: number}
    parts: dict[Term, Any] = defaultdict(int)
    for summand in sympy.Add.make_args(number if number.is_Atom else number.expand()):
        share, rest = summand.as_coeff_Mul(rational=True)
        symbols = rest.free_symbols
        constant, symbolic = (
            rest.as_independent(*symbols, as_Add=False) if symbols else (rest, sympy.S.One)
        )
        if (
            not constant.is_extended_real and number.is_number
        ):  # real only as a whole, like Cardano's roots
            return {(number, sympy.S.One): 1}
        parts[constant, symbolic] += simplest(share)
    return parts


def _exact_parts(number: dict[Term, Any], floats: set[sympy.Expr]) -> list[Combination]:
    """List the constant that multiplies each symbolic factor of a number, without its floats."""
    parts: dict[sympy.Expr, Combination] = defaultdict(dict)
    for (constant, symbolic), share in number.items():
        if constant not in floats:
            parts[symbolic][constant] = Fraction(share)
    return list(parts.values())


def _repeated_floats(group: Sequence[PerFeature]) -> int:
    """Count the floats that come more than once, up to their sign, in a feature of one gate."""
    if len(group) <= 2:
        return 0
    sizes: Counter[tuple[int, sympy.Expr]] = Counter()
    for point in group:
        for feature, number in enumerate(point):
            if isinstance(number, sympy.Expr) and has_floats(number):
                sizes[feature, -number if number.could_extract_minus_sign() else number] += 1
    return sum(count > 1 for count in sizes.values())


@dataclass(frozen=True)
class Relations:
    """The constants and symbolic factors that are rational combinations of others.

    They are not ``complete`` if there were too many exact eigenvalues to seek more than the
    relations that a single gate depends on.
    """

    dependent: dict[sympy.Expr, Combination]
    complete: bool = True

    @classmethod
    def among(
        cls, numbers: Collection[dict[Term, Any]], rationals: Collection[Any], repeats: int
    ) -> "Relations":
        """Find the relations of exact terms, then those of `Precise` ones, then those of floats."""
        terms = {term for number in numbers for term in number}
        constants = {constant for constant, _ in terms} | {sympy.S.One}
        inexact = {constant for constant in constants if constant.has(Inexact)}
        floats = set(filter(has_floats, inexact))
        precise = inexact - floats
        dependent = dependent_terms(constants - inexact) | dependent_terms(
            {symbolic for _, symbolic in terms}
        )
        if not inexact:
            return cls(dependent)
        exact = sorted(constants - inexact - set(dependent), key=sympy.default_sort_key)
        complete = True
        if precise:
            eigenvalues = [{sympy.S.One: Fraction(rational)} for rational in rationals]
            for number in numbers:
                eigenvalues += _exact_parts(cls(dependent).reduce(number), floats)
            found, complete = dependent_eigenvalues(precise, exact, eigenvalues)
            dependent |= found
            exact += sorted(precise - set(found), key=approximate)
        if floats:
            dependent |= dependent_floats(floats, exact, map(Fraction, rationals), repeats)
        return cls(dependent, complete)

    def reduce(self, parts: dict[Term, Any]) -> dict[Term, Any]:
        """The same sum over independent terms only."""
        reduced: dict[Term, Any] = defaultdict(int)
        for (constant, symbolic), share in parts.items():
            for new_constant, a in self.dependent.get(constant, {constant: 1}).items():
                for new_symbolic, b in self.dependent.get(symbolic, {symbolic: 1}).items():
                    reduced[new_constant, new_symbolic] += share * a * b
        return {term: share for term, share in reduced.items() if share}

    def rewrite(self, number: Number) -> sympy.Expr:
        """``number`` in terms of independent constants and symbols."""
        return sympy.Add(*(c * s * share for (c, s), share in self.reduce(_split(number)).items()))


class Axis(NamedTuple):
    """A basis element, ``scale`` times a term, in one feature. A constant one is positive."""

    feature: int
    term: Term
    scale: Any

    @property
    def unit(self) -> sympy.Expr:
        return sympy.sympify(self.scale, strict=True) * self.term[0] * self.term[1]

    @property
    def is_rational(self) -> bool:
        return self.term == _ONE


@dataclass(frozen=True)
class Lattice:
    """Axes, ordered by feature, such that each frequency is one integer vector over them."""

    features: int
    axes: tuple[Axis, ...]
    relations: Relations

    @cached_property
    def units(self) -> tuple[sympy.Expr, ...]:
        return tuple(axis.unit for axis in self.axes)

    def axes_of(self, feature: int) -> list[int]:
        return [i for i, axis in enumerate(self.axes) if axis.feature == feature]

    def is_numeric(self, feature: int) -> bool:
        return all(self.axes[i].term[1] is sympy.S.One for i in self.axes_of(feature))

    @cached_property
    def separated(self) -> "tuple[Lattice, list[tuple[int, sympy.Expr]]]":
        """The same axes with a feature for each pair (feature, symbolic factor), and those pairs."""
        pairs = [(feature, sympy.S.One) for feature in range(self.features)]
        pairs = sorted(
            dict.fromkeys([*pairs, *((axis.feature, axis.term[1]) for axis in self.axes)]),
            key=itemgetter(0),
        )
        axes = (
            Axis(pairs.index((a.feature, a.term[1])), (a.term[0], sympy.S.One), a.scale)
            for a in self.axes
        )
        return Lattice(len(pairs), tuple(axes), self.relations), pairs

    def by_symbolic_factor(self, number: Number) -> dict[sympy.Expr, Number]:
        """``number`` as a sum of symbolic factors, each with its constant multiple."""
        multiples: dict[sympy.Expr, Any] = defaultdict(int)
        for (constant, symbolic), share in self.relations.reduce(_split(number)).items():
            multiples[symbolic] += share * constant
        return {symbolic: simplest(multiple) for symbolic, multiple in multiples.items()}

    def point(self, vector: Sequence[Any]) -> tuple[sympy.Expr, ...]:
        """The value of ``vector`` in each feature."""
        return tuple(
            sympy.Add(*(vector[i] * self.units[i] for i in self.axes_of(feature) if vector[i] != 0))
            for feature in range(self.features)
        )

    def frequency(self, vector: Sequence[Any]) -> Any:
        """The same as users see it: whole numbers as ``int``, and no tuple for a single feature."""
        values = tuple(map(public, self.point(vector)))
        return values if self.features > 1 else values[0]

    def coordinates(self, feature: int, number: Number) -> list[Any] | None:
        """The rational coordinates of ``number`` on a feature's axes, or ``None`` if it has other terms."""
        parts = self.relations.reduce(_split(number))
        axes = [self.axes[i] for i in self.axes_of(feature)]
        coordinates = [simplest(Fraction(parts.pop(axis.term, 0), axis.scale)) for axis in axes]
        return None if parts else coordinates


def _common_scale(shares: Sequence[Any]) -> Any:
    """The largest rational of which all ``shares`` are whole multiples."""
    if set(map(type, shares)) <= {int}:
        return math.gcd(*shares)
    numerator = math.gcd(*(share.numerator for share in shares))
    return simplest(Fraction(numerator, math.lcm(*(share.denominator for share in shares))))


def _by_symbolic_factor(term: Term) -> tuple[Any, ...]:
    return term[1] != 1, *map(sympy.default_sort_key, term[::-1])


def span(
    groups: Sequence[Sequence[PerFeature]], features: int
) -> tuple[Lattice, list[list[Vector]]]:
    """The lattice of the differences within each group, and each point's vector from its group's first.

    >>> lattice, vectors = span([[(1,), (4,)], [(0,), (6 + sympy.sqrt(8),)]], features=1)
    >>> lattice.units, vectors
    ((3, 2*sqrt(2)), [[(0, 0), (1, 0)], [(0, 0), (2, 1)]])
    """
    numbers = set(chain.from_iterable(chain.from_iterable(groups)))
    parts = {number: _split(number) for number in numbers if type(number) not in (int, Fraction)}
    relations = Relations({})
    if parts:
        repeats = sum(map(_repeated_floats, groups))
        relations = Relations.among(parts.values(), numbers.difference(parts), repeats)
    parts = {number: relations.reduce(split) for number, split in parts.items()}
    terms = {term for split in parts.values() for term in split} - {_ONE}
    firsts, start = [], 0
    for group in groups:
        firsts += [start] * len(group)
        start += len(group)

    axes, columns = [], []
    for feature in range(features):
        values = [point[feature] for group in groups for point in group]
        splits = [parts.get(value, {_ONE: value}) for value in values] if parts else []
        for term in [_ONE, *sorted(terms, key=_by_symbolic_factor)]:
            shares = [split.get(term, 0) for split in splits] if parts else values
            shares = list(map(sub, shares, map(shares.__getitem__, firsts)))
            if scale := _common_scale(shares):
                scale = scale if term is _ONE or approximate(term[0]) > 0 else -scale
                axes.append(Axis(feature, term, scale))
                columns.append([share // scale if share else 0 for share in shares])
    vectors = list(zip(*columns)) if columns else [()] * len(firsts)
    starts = [*dict.fromkeys(firsts), len(firsts)]
    return Lattice(features, tuple(axes), relations), [
        vectors[a:b] for a, b in itertools.pairwise(starts)
    ]
