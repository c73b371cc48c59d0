"""A symbolic frequency in lattice coordinates, with the condition that it lies on the lattice."""

from collections.abc import Sequence

import sympy

from qfmsym.encoding.encoding import Encoding
from qfmsym.errors import QfmsymError
from qfmsym.exact import lookup
from qfmsym.typesetting import as_text


def coordinates(encoding: Encoding, queries: Sequence[lookup.Query]) -> list[sympy.Expr] | None:
    """The frequency's coordinate on each axis, or ``None`` if it is certainly off the lattice.

    The coordinates need not be whole, and a feature with no axis is not looked at: see `on_lattice`.
    """
    lattice = encoding.product.lattice
    found: list[sympy.Expr] = []
    for feature, query in enumerate(queries):
        axes, number = lattice.axes_of(feature), sympy.S(query.number)
        located = lookup.locate(lattice, feature, query)
        if located is not None:
            found += map(sympy.Integer, located)
        elif len(axes) <= 1 and query.is_numeric and lattice.is_numeric(feature):
            return None
        elif len(axes) <= 1:
            found += [number / lattice.units[i] for i in axes]
        elif (linear := _linear_coordinates(encoding, feature, query)) is None:
            return None
        else:
            found += linear
    return found


def _linear_coordinates(encoding: Encoding, feature: int, query: lookup.Query) -> list[sympy.Expr] | None:
    """Coordinates for a frequency like m + n·√2, which is linear in symbols of its own."""
    lattice, number = encoding.product.lattice, sympy.S(query.number)
    units = [lattice.units[i] for i in lattice.axes_of(feature)]
    own = sorted(number.free_symbols - sympy.Tuple(*units).free_symbols, key=str)
    if not own and not lookup.needs_search(lattice, feature, query):
        return None
    if not own and lattice.coordinates(feature, query.number) is not None and query.given is None:
        return None
    found = [sympy.S.Zero] * len(units)
    for summand in sympy.Add.make_args(number.expand()):
        fixed, multiple = summand.as_independent(*own, as_Add=False) if own else (summand, sympy.S.One)
        part = lattice.coordinates(feature, fixed)
        if part is None or not own or not multiple.is_integer:
            raise QfmsymError(
                f"This encoding has the independent frequencies {', '.join(as_text(u, 20) for u in units[:6])}, "
                f"so a formula needs ω as their sum with whole numbers, or symbols declared integer, as "
                f"multiples; got {as_text(number, 20)}."
            )
        found = [total + multiple * c for total, c in zip(found, part)]
    return found


def is_whole(value: sympy.Expr) -> sympy.logic.boolalg.Boolean:
    """The condition that ``value`` is an integer. A symbol with no assumptions counts as one, as ω does."""
    plain = {s: sympy.Dummy(integer=True) for s in value.free_symbols if s.is_real is None}
    numerator, denominator = value.as_numer_denom()
    if denominator == 1 and numerator.xreplace(plain).is_integer:
        return sympy.true
    return sympy.Eq(sympy.Mod(numerator, denominator), 0)


def on_lattice(
    encoding: Encoding, queries: Sequence[lookup.Query], values: Sequence[sympy.Expr]
) -> sympy.logic.boolalg.Boolean:
    """The condition that all ``values`` are whole, and that ω is 0 in each feature that is not encoded."""
    idle = [query.number for feature, query in enumerate(queries) if not encoding.product.lattice.axes_of(feature)]
    return sympy.And(*map(is_whole, values), *(sympy.Eq(number, 0) for number in idle))


def where(condition: sympy.logic.boolalg.Boolean, value: sympy.Expr) -> sympy.Expr:
    """``value`` under ``condition``, and 0 otherwise."""
    if isinstance(value, sympy.Piecewise) and value.args[-1] == (0, True) and condition != sympy.true:
        return sympy.Piecewise(*((piece, condition & case) for piece, case in value.args[:-1]), (0, True))
    return sympy.Piecewise((value, condition), (0, True))


def require_fixed_lattice(encoding: Encoding) -> None:
    """Refuse layers that leave the lattice as their symbolic number grows."""
    for power in encoding.product.powers:
        if not sympy.S(power.growth).is_integer:
            raise QfmsymError(
                f"A symbolic number of layers needs a whole growth; got {as_text(power.growth, 20)}. "
                "Give the layers a value, or declare the growth an integer."
            )
