"""Finding a frequency on the lattice, however it is spelled."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import flint
import sympy

from qfmsym.encoding.balls import Ball, ball
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.floats import Float, Inexact
from qfmsym.encoding.lattice import Lattice, Vector, span
from qfmsym.encoding.numbers import Number, Reader, classify, is_tuple, simplest
from qfmsym.errors import QfmsymError, shown


class Query(NamedTuple):
    """One feature of a requested frequency: its exact reading, and the float that it came from, if any."""

    number: Number
    given: Float | None

    @property
    def ball(self) -> Ball:
        return Ball(self.given.value, self.given.rounding) if self.given else ball(self.number)

    @property
    def symbols(self) -> set[sympy.Symbol]:
        return set(getattr(self.number, "free_symbols", ()))


def read_frequency(omega: Any, features: int) -> list[Query]:
    parts = list(omega) if is_tuple(omega) else [omega]
    if len(parts) != features:
        form = "a single number" if features == 1 else f"a tuple of {features} numbers, one for each feature"
        raise QfmsymError(f"A frequency of this encoding is {form}; got {shown(omega)}.")
    values = [classify(part, "frequency") for part in parts]
    numbers = [Reader().floats([v], Fraction(0))[0] if isinstance(v, Float) else Reader().number(v, "") for v in values]
    return [Query(number, v if isinstance(v, Float) else None) for number, v in zip(numbers, values)]


def is_frequency(omega: Any, features: int) -> bool:
    """Whether ``omega`` has the form of a frequency."""
    try:
        read_frequency(omega, features)
    except QfmsymError:
        return False
    return True


def is_variable(encoding: Encoding, queries: Sequence[Query]) -> bool:
    """Whether the frequency has a symbol that is not in the encoding's basis."""
    symbols = {symbol for query in queries for symbol in query.symbols}
    return bool(symbols and symbols - sympy.Tuple(*encoding.product.lattice.units).free_symbols)


class Part(NamedTuple):
    """A feature of a frequency or, where the basis has symbols, its multiple of one symbolic factor.

    ``lattice`` is the one with a feature for each such part, and only constants in its basis.
    """

    lattice: Lattice
    feature: int
    query: Query

    @property
    def units(self) -> list[sympy.Expr]:
        return [self.lattice.units[i] for i in self.lattice.axes_of(self.feature)]

    @property
    def is_approximate(self) -> bool:
        """Whether floats take part, so that it may equal a point other than the one that it spells."""
        number, given = self.query
        if given and not (isinstance(number, int) and abs(number) <= 1 << given.bits):
            return True
        if given and not all(unit.is_Rational for unit in self.units):
            return True
        return any(isinstance(value, sympy.Expr) and value.has(Inexact) for value in (number, *self.units))

    @property
    def needs_listing(self) -> bool:
        """Whether only the spectrum can tell for sure which point it is, as several axes come near any value."""
        return len(self.units) > 1 and self.is_approximate

    def tolerance(self, coordinates: Sequence[int]) -> Fraction:
        """How far its value may be from a lattice point that it equals."""
        given, units = self.query.given, list(map(ball, self.units))
        error = self.query.ball.radius + sum(abs(c) * unit.radius for c, unit in zip(coordinates, units))
        if given is None:
            return error
        # A float was probably computed from the basis, in sums whose terms may cancel, even to 0.
        # One with few digits was typed, and is meant.
        noise = (1 << given.bits // 9) * (len(Decimal(given.text).as_tuple().digits) > given.bits // 7)
        return error + given.epsilon * sum(max(abs(c), noise) * unit.value for c, unit in zip(coordinates, units))

    def matches(self, coordinates: Sequence[int]) -> bool:
        value = sum(c * ball(unit).value for c, unit in zip(coordinates, self.units))
        return abs(value - self.query.ball.value) <= self.tolerance(coordinates)

    def locate(self, by_chance: bool) -> Vector | None:
        """Its coordinates, where they can be had without listing the spectrum.

        With ``by_chance``, a float on several axes is placed if its relation is too simple to be chance.
        """
        coordinates = self.lattice.coordinates(self.feature, self.query.number)
        if coordinates is not None and all(isinstance(c, int) for c in coordinates):
            return tuple(coordinates)
        if self.is_approximate and len(self.units) <= 1:
            nearest = tuple(round(self.query.ball.value / ball(unit).value) for unit in self.units)
            return nearest if self.matches(nearest) else None
        is_new = coordinates is None and isinstance(self.query.number, sympy.Expr)
        return self._by_relation() if (by_chance if self.is_approximate else is_new) else None

    def _by_relation(self) -> Vector | None:
        """Read the number together with the basis, and solve for it."""
        _, ((_, target, *basis),) = span([[(0,), (self.query.number,), *zip(map(simplest, self.units))]], 1)
        echelon, scale, rank = flint.fmpz_mat([*basis, target]).transpose().rref()
        solved = [divmod(int(echelon[i, len(basis)]), int(scale)) for i in range(rank)]
        if rank != len(basis) or any(echelon[i, i] == 0 or rest for i, (_, rest) in enumerate(solved)):
            return None
        return tuple(c for c, _ in solved)


def parts_of(lattice: Lattice, queries: Sequence[Query]) -> list[Part] | None:
    """The parts of a frequency, or ``None`` if it has a symbolic term that the lattice lacks."""
    separated, factors = lattice.separated
    multiples = [
        {s: Query(c, None) for s, c in lattice.by_symbolic_factor(query.number).items()}
        if query.symbols
        else {sympy.S.One: query}
        for query in queries
    ]
    parts = [Part(separated, i, multiples[feature].pop(s, Query(0, None))) for i, (feature, s) in enumerate(factors)]
    return None if any(multiples) else parts


def vector_of(lattice: Lattice, queries: Sequence[Query]) -> Vector | None:
    """The lattice vector of a frequency, where it can be had without listing the spectrum."""
    parts = parts_of(lattice, queries)
    located = [None] if parts is None else [part.locate(by_chance=True) for part in parts]
    return None if None in located else tuple(c for part in located for c in part or ())


def needs_listing(lattice: Lattice, queries: Sequence[Query]) -> bool:
    return any(part.needs_listing for part in parts_of(lattice, queries) or ())
