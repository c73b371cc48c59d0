"""Finding a frequency on the lattice, however it is spelled.

A float matches a frequency to within its own rounding. Failing that, it matches to within the
rounding that stepping through the whole spectrum leaves: the spectrum's size, times the machine
epsilon, times its top. A float with few digits was typed, and gets no such allowance.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import flint
import sympy

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Lattice, Vector, span
from qfmsym.encoding.numbers.balls import Estimate, ball
from qfmsym.encoding.numbers.floats import Float, Inexact, read_float
from qfmsym.encoding.numbers.precision import narrowed
from qfmsym.encoding.numbers.reading import Number, NumberReader, classify, simplest
from qfmsym.exact.frequencies.packing import Packing
from qfmsym.exact.frequencies.variables import per_feature_parts

_LEAST_WIDENED = 1e-6  # a smaller float with few bits is the noise around 0, and no float32
_FAR_APART = 1000


class Query(NamedTuple):
    """One feature of a requested frequency: its exact reading, and the float given, if any."""

    number: Number
    given: Float | None

    @property
    def ball(self) -> Estimate:
        if self.given is None:
            return ball(self.number)
        return Estimate(self.given.value, self.given.rounding)

    @property
    def symbols(self) -> set[sympy.Symbol]:
        return set(getattr(self.number, "free_symbols", ()))


def read_frequency(omega: object, features: int) -> list[Query]:
    """Read a user's frequency as one query for each feature."""
    parts = per_feature_parts(omega)
    if len(parts) != features:
        form = "a single number"
        if features > 1:
            form = f"a tuple of {features} numbers, one for each feature"
        raise QfmsymError(f"A frequency of this encoding is {form}; got {shown(omega)}.")
    return list(map(_query, parts))


def _query(given: object) -> Query:
    value = classify(given, "frequency")
    if not isinstance(value, Float):
        return Query(NumberReader().number(value, "frequency"), None)
    if abs(value.value) > _LEAST_WIDENED:
        (value,) = narrowed([value])
    return Query(simplest(read_float(value)), value)


def is_frequency(omega: object, features: int) -> bool:
    """Tell whether ``omega`` has the form of a frequency."""
    try:
        read_frequency(omega, features)
    except QfmsymError:
        return False
    return True


def is_variable(encoding: Encoding, queries: Sequence[Query]) -> bool:
    """Tell whether the frequency has a symbol that is not in the encoding's basis."""
    symbols = {symbol for query in queries for symbol in query.symbols}
    return bool(symbols and symbols - sympy.Tuple(*encoding.product.lattice.units).free_symbols)


class Extent(NamedTuple):
    """The largest coordinate of a spectrum on each axis, and an upper bound on its size."""

    reach: Sequence[int]
    size: float

    @classmethod
    def of(cls, packing: Packing, listed: int) -> "Extent":
        """Take an encoding's own bound, so that listing does not change what matches."""
        return cls(packing.reach, listed if packing.polys is None else packing.size_bound)


class Component(NamedTuple):
    """A feature of a frequency or, if the basis has symbols, its multiple of one symbolic factor.

    ``lattice`` is the one with a feature for each component, and only constants in its basis.
    ``extent`` is ``None`` where the sizes are symbols.
    """

    lattice: Lattice
    feature: int
    query: Query
    extent: Extent | None

    @property
    def units(self) -> list[sympy.Expr]:
        return [self.lattice.units[i] for i in self.lattice.axes_of(self.feature)]

    @property
    def reach(self) -> list[int]:
        """The largest coordinate on each axis. With symbolic sizes, that of a long spectrum."""
        axes = self.lattice.axes_of(self.feature)
        if self.extent is not None:
            return [self.extent.reach[i] for i in axes]
        bits = self.query.given.bits if self.query.given else 0
        return [2 ** (bits // 5)] * len(axes)

    @property
    def is_dense(self) -> bool:
        """Whether it has one axis, of which the spectrum may hold every point within reach."""
        if len(self.units) != 1:
            return False
        return self.extent is None or self.extent.size >= 2 * self.reach[0] + 1

    @property
    def is_approximate(self) -> bool:
        """Whether floats take part, so that it may equal a point other than the one it spells."""
        number, given = self.query
        if given:
            is_exact_integer = isinstance(number, int) and abs(number) <= 2**given.bits
            if not is_exact_integer or not all(unit.is_Rational for unit in self.units):
                return True
        values = (number, *self.units)
        return any(isinstance(value, sympy.Expr) and value.has(Inexact) for value in values)

    @property
    def is_computed(self) -> bool:
        """Whether it is a float with more digits than people type: over 10, or 3 for float32."""
        given = self.query.given
        if given is None:
            return False
        digits = "".join(map(str, Decimal(given.text).as_tuple().digits)).rstrip("0")
        return len(digits) > given.bits // 4 - 3

    @property
    def drift(self) -> Fraction:
        """The rounding that stepping through the whole spectrum leaves."""
        if self.query.given is None or not self.is_computed:
            return Fraction(0)
        size = math.prod(2 * reach + 1 for reach in self.reach)
        if self.extent is not None and self.extent.size < size:
            size = int(self.extent.size)
        top = sum(reach * ball(unit).value for reach, unit in zip(self.reach, self.units))
        return size * self.query.given.epsilon * top

    @property
    def needs_listing(self) -> bool:
        """Whether several lattice points are so near that only the spectrum can tell which."""
        if not self.units or not self.is_approximate:
            return False
        if len(self.units) > 1:
            return True
        if self.extent is None:
            return False
        uncertainty = self.rounding(self.nearest) + self.drift
        return 2 * uncertainty >= ball(self.units[0]).value

    @property
    def nearest(self) -> Vector:
        """The nearest point, where there is at most one axis."""
        return tuple(round(self.query.ball.value / ball(unit).value) for unit in self.units)

    def rounding(self, coordinates: Sequence[int]) -> Fraction:
        """Bound how far its value may be from a lattice point that it was computed from."""
        given = self.query.given
        # The terms of a computed sum may cancel, even to 0.
        least = 2 ** (given.bits // 9) if given and self.is_computed else 0
        error = self.query.ball.radius
        for c, unit in zip(coordinates, map(ball, self.units)):
            error += abs(c) * unit.radius
            if given:
                error += given.epsilon * max(abs(c), least) * unit.value
        return error

    def matches(self, coordinates: Sequence[int], drift: Fraction) -> bool:
        """Tell whether it is within rounding and ``drift`` of a lattice point."""
        value = sum(c * ball(unit).value for c, unit in zip(coordinates, self.units))
        return abs(value - self.query.ball.value) <= self.rounding(coordinates) + drift

    def locate(self, by_chance: bool) -> Vector | None:
        """Return its coordinates, where they can be had without listing the spectrum.

        With ``by_chance``, a float on several axes is placed if its relation to them is too simple
        to be chance.
        """
        if by_chance and len(self.units) == 1 and self.needs_listing and not self.is_dense:
            # The point that it spells may be one that the spectrum skips.
            return self._on_one_axis()
        coordinates = self.lattice.coordinates(self.feature, self.query.number)
        if coordinates is not None and all(isinstance(c, int) for c in coordinates):
            return tuple(coordinates)
        if self.is_approximate:
            if len(self.units) <= 1:
                return self._on_one_axis()
            return self._by_relation() if by_chance else None
        is_new = coordinates is None and isinstance(self.query.number, sympy.Expr)
        return self._by_relation() if is_new else None

    def _on_one_axis(self) -> Vector | None:
        """Return the nearest point, if it matches and no other point can."""
        nearest = self.nearest
        if not self.needs_listing:
            return nearest if self.matches(nearest, self.drift) else None
        is_sharp = _FAR_APART * self.rounding(nearest) < ball(self.units[0]).value
        if is_sharp and self.matches(nearest, Fraction(0)):
            return nearest
        return None

    def _by_relation(self) -> Vector | None:
        """Read the number together with the basis, and solve for it."""
        units = [(simplest(unit),) for unit in self.units]
        _, (vectors,) = span([[(0,), (self.query.number,), *units]], 1)
        _, target, *basis = vectors
        echelon, scale, rank = flint.fmpz_mat([*basis, target]).transpose().rref()
        if rank != len(basis):
            return None
        coordinates = []
        for i in range(rank):
            coordinate, remainder = divmod(int(echelon[i, rank]), int(scale))
            if remainder or echelon[i, i] == 0:
                return None
            coordinates.append(coordinate)
        return tuple(coordinates)


def components_of(
    lattice: Lattice, queries: Sequence[Query], extent: Extent | None
) -> list[Component] | None:
    """Split a frequency, or return ``None`` if it has a symbolic term that the lattice lacks."""
    separated, factors = lattice.separated
    multiples = [_multiples(lattice, query) for query in queries]
    components = []
    for i, (feature, factor) in enumerate(factors):
        query = multiples[feature].pop(factor, Query(0, None))
        components.append(Component(separated, i, query, extent))
    return None if any(multiples) else components


def _multiples(lattice: Lattice, query: Query) -> dict[sympy.Expr, Query]:
    """Return the multiple of each symbolic factor in a query. A number has the factor 1."""
    if not query.symbols:
        return {sympy.S.One: query}
    by_factor = lattice.by_symbolic_factor(query.number)
    return {factor: Query(multiple, None) for factor, multiple in by_factor.items()}


def vector_of(
    lattice: Lattice, queries: Sequence[Query], extent: Extent | None = None
) -> Vector | None:
    """Return the lattice vector of a frequency, if it can be had without listing the spectrum."""
    components = components_of(lattice, queries, extent)
    if components is None:
        return None
    vector: Vector = ()
    for component in components:
        coordinates = component.locate(by_chance=True)
        if coordinates is None:
            return None
        vector += coordinates
    return vector


def needs_listing(lattice: Lattice, queries: Sequence[Query], extent: Extent | None) -> bool:
    """Tell whether only the listed spectrum can show which lattice point a frequency is."""
    components = components_of(lattice, queries, extent) or []
    return any(component.needs_listing for component in components)
