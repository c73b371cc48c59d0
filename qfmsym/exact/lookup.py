"""Finding a frequency on the lattice, however it is spelled."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from qfmsym.encoding.balls import Ball, ball
from qfmsym.encoding.floats import Float, Inexact
from qfmsym.encoding.lattice import Lattice, Vector
from qfmsym.encoding.numbers import Number, Reader, classify, is_tuple
from qfmsym.encoding.relations import vanishes
from qfmsym.errors import QfmsymError, shown


class Query(NamedTuple):
    """One feature of a requested frequency: its exact reading, and the float that it came from, if any."""

    number: Number
    given: Float | None

    @property
    def ball(self) -> Ball:
        return Ball(self.given.value, self.given.rounding) if self.given else ball(self.number)

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.number, sympy.Expr) or bool(self.number.is_number)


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


def exact_coordinates(lattice: Lattice, feature: int, query: Query) -> Vector | None:
    """The whole coordinates of the query's exact reading, if it has them."""
    coordinates = lattice.coordinates(feature, query.number)
    if coordinates is None or not all(isinstance(c, int) for c in coordinates):
        return None
    return tuple(coordinates)


def needs_search(lattice: Lattice, feature: int, query: Query) -> bool:
    """Whether the query may equal a lattice point other than the one that its exact reading spells."""
    if not query.is_numeric or not lattice.is_numeric(feature):
        return False
    inexact = query.given or any(unit.has(Inexact) for unit in _units(lattice, feature))
    return bool(inexact) or lattice.coordinates(feature, query.number) is None


def needs_listing(lattice: Lattice, feature: int, query: Query) -> bool:
    """Whether only the spectrum can tell which point the query is, as several axes come near any value."""
    return len(lattice.axes_of(feature)) > 1 and needs_search(lattice, feature, query)


def _units(lattice: Lattice, feature: int) -> list[sympy.Expr]:
    return [lattice.units[i] for i in lattice.axes_of(feature)]


def tolerance(lattice: Lattice, feature: int, query: Query, coordinates: Sequence[int]) -> Fraction:
    """How far the query's value may be from a lattice point that it equals."""
    # A float was probably computed as this very sum, whose terms may cancel.
    epsilon = query.given.epsilon if query.given else 0
    units = map(ball, _units(lattice, feature))
    return query.ball.radius + sum(abs(c) * (u.radius + epsilon * u.value) for c, u in zip(coordinates, units))


def matches(lattice: Lattice, feature: int, query: Query, coordinates: Sequence[int]) -> bool:
    """Whether the query equals a lattice point: within rounding if either has floats, otherwise exactly."""
    terms = list(zip(coordinates, _units(lattice, feature)))
    distance = abs(sum(c * ball(unit).value for c, unit in terms) - query.ball.value)
    if distance > tolerance(lattice, feature, query, coordinates):
        return False
    if query.given:
        return True
    gap = sympy.Add(*(c * unit for c, unit in terms)) - query.number
    return bool(gap.has(Inexact) or vanishes(gap.expand()))


def rounded_coordinates(lattice: Lattice, feature: int, query: Query) -> Vector | None:
    """The lattice point that the query equals, for a feature with at most one axis."""
    nearest = tuple(round(query.ball.value / ball(unit).value) for unit in _units(lattice, feature))
    return nearest if matches(lattice, feature, query, nearest) else None


def locate(lattice: Lattice, feature: int, query: Query) -> Vector | None:
    """The query's coordinates, where they can be had without listing the spectrum."""
    coordinates = exact_coordinates(lattice, feature, query)
    if coordinates is None and len(lattice.axes_of(feature)) <= 1 and needs_search(lattice, feature, query):
        return rounded_coordinates(lattice, feature, query)
    return coordinates
