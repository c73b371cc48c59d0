"""A symbolic frequency in lattice coordinates, with the condition that it lies on the lattice."""

from collections.abc import Sequence

import sympy

from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Lattice
from qfmsym.encoding.product import Product, free_sizes
from qfmsym.exact.frequencies import lookup
from qfmsym.exact.frequencies.matching import matching_vector
from qfmsym.printing.formulas import as_text
from qfmsym.symbolic.named import Mod


def shares_symbols(product: Product) -> bool:
    """Whether a size appears in a basis of several elements, which are then not independent: it is a whole number."""
    lattice, sizes = product.lattice, free_sizes(product)
    several = (axes for axes in map(lattice.axes_of, range(lattice.features)) if len(axes) > 1)
    return any(lattice.units[i].free_symbols & sizes for axes in several for i in axes)


def coordinates(encoding: Encoding, queries: Sequence[lookup.Query]) -> list[sympy.Expr] | None:
    """The frequency's coordinate on each axis, or ``None`` if it is certainly off the lattice.

    The coordinates need not be whole, and a feature with no axis is not looked at: see `on_lattice`.
    """
    lattice = encoding.product.lattice
    if any(query.given for query in queries) and not any(query.symbols for query in queries):
        vector = matching_vector(encoding, queries)
        if vector is not None:
            return list(map(sympy.Integer, vector))
    found: list[sympy.Expr] = []
    located: list[sympy.Expr] | None
    for feature, query in enumerate(queries):
        axes, number = lattice.axes_of(feature), sympy.S(query.number)
        if (
            len(axes) > 1
            and encoding.rank == lattice.features == 1
            and number.is_Symbol
            and lookup.is_variable(encoding, queries)
        ):
            # One step that is a sum, such as 1 + √2.
            located = [number / encoding.basis[0] * c for c in encoding.product.generators[0]]
        elif len(axes) > 1:
            located = _linear_coordinates(encoding, feature, query)
        elif query.symbols or not lattice.is_numeric(feature):
            located = [number / lattice.units[i] for i in axes]
        else:
            located = _located(encoding, feature, query)
        if located is None:
            return None
        found += located
    return found


def _located(encoding: Encoding, feature: int, query: lookup.Query) -> list[sympy.Expr] | None:
    lattice = encoding.product.lattice
    queries = [
        query if each == feature else lookup.Query(0, None) for each in range(lattice.features)
    ]
    vector = matching_vector(encoding, queries)
    if vector is None and lookup.needs_listing(lattice, queries, extent=None):
        raise _not_over_the_basis(lattice, feature, query)
    return None if vector is None else [sympy.Integer(vector[i]) for i in lattice.axes_of(feature)]


def _linear_coordinates(
    encoding: Encoding, feature: int, query: lookup.Query
) -> list[sympy.Expr] | None:
    """Coordinates on several axes, also for a frequency like m + n·√2 that is linear in symbols of its own."""
    lattice = encoding.product.lattice
    own = query.symbols - sympy.Tuple(*lattice.units).free_symbols
    if not own:
        return _located(encoding, feature, query)
    found = [sympy.S.Zero] * len(lattice.axes_of(feature))
    for summand in sympy.Add.make_args(sympy.S(query.number).expand()):
        fixed, multiple = summand.as_independent(*own, as_Add=False)
        part = lattice.coordinates(feature, fixed)
        if part is None or not multiple.is_integer:
            raise _not_over_the_basis(lattice, feature, query)
        found = [total + multiple * c for total, c in zip(found, part)]
    return found


def _not_over_the_basis(lattice: Lattice, feature: int, query: lookup.Query) -> QfmsymError:
    units = ", ".join(as_text(lattice.units[i], 20) for i in lattice.axes_of(feature)[:6])
    return QfmsymError(
        f"This encoding has the independent frequencies {units}, so a formula needs ω as their sum with whole "
        f"numbers, or symbols declared integer, as multiples; got {as_text(sympy.S(query.number), 20)}."
    )


def _is_whole(value: sympy.Expr, whole_lattice: bool) -> sympy.logic.boolalg.Boolean:
    """The condition that ``value`` is an integer. Where all frequencies are, so is a symbol with no assumptions."""
    if value.is_Symbol and value.is_integer:
        return sympy.true
    plain = {
        s: sympy.Dummy(integer=True)
        for s in value.free_symbols
        if s.is_real is None and whole_lattice
    }
    numerator, denominator = value.as_numer_denom()
    if denominator == 1 and numerator.xreplace(plain).is_integer:
        return sympy.true
    return sympy.Eq(Mod(numerator, denominator), 0)


def on_lattice(
    encoding: Encoding, queries: Sequence[lookup.Query], values: Sequence[sympy.Expr]
) -> sympy.logic.boolalg.Boolean:
    """The condition that all ``values`` are whole, and that ω is 0 in each feature that is not encoded."""
    idle = [
        query.number
        for feature, query in enumerate(queries)
        if not encoding.product.lattice.axes_of(feature)
    ]
    whole_lattice = all(unit.is_Integer for unit in encoding.product.lattice.units)
    return sympy.And(
        *(_is_whole(value, whole_lattice) for value in values),
        *(sympy.Eq(number, 0) for number in idle),
    )


def where(condition: sympy.logic.boolalg.Boolean, value: sympy.Expr) -> sympy.Expr:
    """``value`` under ``condition``, and 0 otherwise."""
    if (
        isinstance(value, sympy.Piecewise)
        and value.args[-1] == (0, True)
        and condition != sympy.true
    ):
        return sympy.Piecewise(
            *((piece, condition & case) for piece, case in value.args[:-1]), (0, True)
        )
    return sympy.Piecewise((value, condition), (0, True))


def require_fixed_lattice(encoding: Encoding) -> None:
    """Refuse layers that leave the lattice as their symbolic number grows."""
    for power in encoding.product.powers:
        if not sympy.S(power.growth).is_integer:
            raise QfmsymError(
                f"A symbolic number of layers needs a whole growth; got {as_text(power.growth, 20)}. "
                "Give the layers a value, or declare the growth an integer."
            )
