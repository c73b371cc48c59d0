"""A symbolic frequency in lattice coordinates, with the condition that it lies on the lattice."""

from collections.abc import Sequence

import sympy
from sympy.logic.boolalg import Boolean

from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Lattice
from qfmsym.encoding.product import Product, free_sizes
from qfmsym.exact.frequencies import lookup
from qfmsym.exact.frequencies.matching import matching_vector
from qfmsym.printing.formulas import as_text
from qfmsym.symbolic.named import Mod


def shares_symbols(product: Product) -> bool:
    """Tell whether a size appears in a basis of several elements.

    A size is a whole number, so those elements are then not independent.
    """
    lattice = product.lattice
    sizes = free_sizes(product)
    for feature in range(lattice.features):
        axes = lattice.axes_of(feature)
        if len(axes) > 1 and any(lattice.units[i].free_symbols & sizes for i in axes):
            return True
    return False


def coordinates(encoding: Encoding, queries: Sequence[lookup.Query]) -> list[sympy.Expr] | None:
    """Return the frequency's coordinate on each axis, or ``None`` if it is off the lattice.

    The coordinates need not be whole, and a feature with no axis is not looked at. `on_lattice`
    gives the condition for both.
    """
    if any(query.given for query in queries) and not any(query.symbols for query in queries):
        vector = matching_vector(encoding, queries)
        if vector is not None:
            return list(map(sympy.Integer, vector))
    found: list[sympy.Expr] = []
    for feature, query in enumerate(queries):
        own = _feature_coordinates(encoding, feature, query)
        if own is None:
            return None
        found += own
    return found


def _feature_coordinates(
    encoding: Encoding, feature: int, query: lookup.Query
) -> list[sympy.Expr] | None:
    """Return the coordinates of one feature of a frequency."""
    lattice = encoding.product.lattice
    axes = lattice.axes_of(feature)
    number = sympy.S(query.number)
    if len(axes) > 1:
        has_one_step = encoding.rank == lattice.features == 1  # which is a sum, such as 1 + √2
        if has_one_step and number.is_Symbol and lookup.is_variable(encoding, [query]):
            return [number / encoding.basis[0] * c for c in encoding.product.generators[0]]
        return _linear_coordinates(encoding, feature, query)
    if query.symbols or not lattice.is_numeric(feature):
        return [number / lattice.units[i] for i in axes]
    return _located(encoding, feature, query)


def _located(encoding: Encoding, feature: int, query: lookup.Query) -> list[sympy.Expr] | None:
    """Return the coordinates of one feature that has no variable."""
    lattice = encoding.product.lattice
    queries = [lookup.Query(0, None)] * lattice.features
    queries[feature] = query
    vector = matching_vector(encoding, queries)
    if vector is None and lookup.needs_listing(lattice, queries, extent=None):
        raise _not_over_the_basis(lattice, feature, query)
    if vector is None:
        return None
    return [sympy.Integer(vector[i]) for i in lattice.axes_of(feature)]


def _linear_coordinates(
    encoding: Encoding, feature: int, query: lookup.Query
) -> list[sympy.Expr] | None:
    """Return coordinates on several axes, also for a frequency with variables like m + n·√2."""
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
        f"This encoding has the independent frequencies {units}, so a formula needs ω as their sum "
        "with whole numbers, or symbols declared integer, as multiples; "
        f"got {as_text(sympy.S(query.number), 20)}."
    )


def _is_whole(value: sympy.Expr, whole_lattice: bool) -> Boolean:
    """Return the condition that ``value`` is an integer.

    On a lattice of whole frequencies, a symbol with no assumptions stands for an integer too.
    """
    if value.is_Symbol and value.is_integer:
        return sympy.true
    plain = {}
    for symbol in value.free_symbols:
        if whole_lattice and symbol.is_real is None:
            plain[symbol] = sympy.Dummy(integer=True)
    numerator, denominator = value.as_numer_denom()
    if denominator == 1 and numerator.xreplace(plain).is_integer:
        return sympy.true
    return sympy.Eq(Mod(numerator, denominator), 0)


def on_lattice(
    encoding: Encoding, queries: Sequence[lookup.Query], values: Sequence[sympy.Expr]
) -> Boolean:
    """Return the condition that all ``values`` are whole, and that ω is 0 in idle features."""
    lattice = encoding.product.lattice
    whole_lattice = all(unit.is_Integer for unit in lattice.units)
    conditions = [_is_whole(value, whole_lattice) for value in values]
    for feature, query in enumerate(queries):
        if not lattice.axes_of(feature):
            conditions.append(sympy.Eq(query.number, 0))
    return sympy.And(*conditions)


def where(condition: Boolean, value: sympy.Expr) -> sympy.Expr:
    """Return a formula that is ``value`` under ``condition``, and 0 otherwise."""
    ends_in_zero = isinstance(value, sympy.Piecewise) and value.args[-1] == (0, True)
    if ends_in_zero and condition != sympy.true:
        pieces = [(piece, condition & case) for piece, case in value.args[:-1]]
        return sympy.Piecewise(*pieces, (0, True))
    return sympy.Piecewise((value, condition), (0, True))


def require_fixed_lattice(encoding: Encoding) -> None:
    """Refuse layers that leave the lattice as their symbolic number grows."""
    for power in encoding.product.powers:
        if not sympy.S(power.growth).is_integer:
            raise QfmsymError(
                f"A symbolic number of layers needs a whole growth; "
                f"got {as_text(power.growth, 20)}. "
                "Give the layers a value, or declare the growth an integer."
            )
