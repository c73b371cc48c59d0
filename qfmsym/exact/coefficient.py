"""One redundancy: a number, or a formula when something is symbolic."""

from collections.abc import Sequence
from typing import Any

import sympy

from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, QfmsymError
from qfmsym.core.integers import printable
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.product import Run
from qfmsym.exact.expansion import engine
from qfmsym.exact.expansion.blocks import nearest_divmod
from qfmsym.exact.formulas.closed_forms import run_redundancy
from qfmsym.exact.formulas.coordinates import coordinates, on_lattice, shares_symbols, where
from qfmsym.exact.formulas.digits import over_digits
from qfmsym.exact.formulas.generating import constant_factor
from qfmsym.exact.formulas.integral import cauchy_integral
from qfmsym.exact.frequencies import lookup
from qfmsym.exact.frequencies.matching import listed_vector, matched_frequency
from qfmsym.exact.frequencies.packing import levels, pack, packed
from qfmsym.exact.profile import redundancy

_MAX_TABLE = 101


def redundancy_at(encoding: Encoding, omega: Any, max_bytes: float = MAX_BYTES) -> Any:
    """r_ω for one frequency, without the rest of the profile.

    It is an ``int`` when the sizes and ω have values. Otherwise it is a SymPy formula that holds for every
    integer ω, outside the spectrum too: the triangle of Eq. 25, a binomial, a piecewise polynomial or a finite
    sum for equally spaced eigenvalues, and for others a table, a product over digits or the integral of Eq. 17.

    >>> from qfmsym import Encoding, arithmetic, hamming
    >>> redundancy_at(Encoding([0, 1, 4, 6], layers=10), 17)
    11776397260
    >>> d, n, L, omega = sympy.symbols("d n L omega")
    >>> redundancy_at(arithmetic(d), omega)
    Piecewise((d - Abs(omega), d > Abs(omega)), (0, True))
    >>> redundancy_at(hamming(n, L), omega)
    binomial(2*L*n, L*n - omega)
    """
    product, max_bytes = require_encoding(encoding).product, read_max_bytes(max_bytes)
    queries = lookup.read_frequency(omega, encoding.features)
    if product.is_numeric and not lookup.is_variable(encoding, queries):
        return _count(encoding, omega, max_bytes)
    formula = _closed_form(encoding, omega)
    formula = _over_digits(encoding, queries) if formula is None else formula
    return cauchy_integral(encoding, omega) if formula is None else formula


def _closed_form(encoding: Encoding, omega: Any) -> sympy.Expr | None:
    queries = matched_frequency(encoding, omega)
    formula = None if shares_symbols(encoding.product) else _product_of_runs(encoding, queries)
    return _table(encoding, queries) if formula is None and encoding.product.is_numeric else formula


def _over_digits(encoding: Encoding, queries: Sequence[lookup.Query]) -> sympy.Expr | None:
    if len(encoding.product.lattice.axes) != 1 or (found := coordinates(encoding, queries)) is None:
        return None
    if (formula := over_digits(encoding, found[0], _closed_form)) is None:
        return None
    return where(on_lattice(encoding, queries, found), constant_factor(encoding.product) * formula)


def _count(encoding: Encoding, omega: Any, max_bytes: float) -> int:
    if (rest := listed_vector(encoding, omega, max_bytes)) is None:
        return 0
    count = 1
    for scale, level in reversed(levels(encoding.product)):
        packing, polys = pack(level)
        own = [nearest_divmod(c, scale)[0] for c in rest]
        if not count or not packing.holds(own):
            return 0
        rest = tuple(c - scale * digit for c, digit in zip(rest, own))
        count *= engine.coefficient(polys, level.constants, packing.key(own), max_bytes)
    return printable(count)


def _product_of_runs(encoding: Encoding, queries: Sequence[lookup.Query]) -> sympy.Expr | None:
    """The closed form, if the encoding is runs in independent directions."""
    product = encoding.product
    runs = [
        (p.shape, p.repeats) for p in product.merged if isinstance(p.shape, Run) and p.growth == 1
    ]
    if len(runs) < len(product.merged) or len(runs) > encoding.rank:
        return None
    try:
        found = coordinates(encoding, queries)
    except QfmsymError:  # ω is not written over the basis, which a table of cases does not need
        return None
    if found is None:
        return sympy.S.Zero
    steps = sympy.Matrix(len(found), len(runs), lambda i, j: runs[j][0].step[i])
    multiples = (
        (steps.T * steps).inv() * steps.T * sympy.Matrix(found) if runs else sympy.zeros(0, 1)
    )
    in_span = [
        sympy.Eq(gap.expand(), 0) for gap in steps * multiples - sympy.Matrix(len(found), 1, found)
    ]
    factors = [
        run_redundancy(run.length, count, multiple)
        for (run, count), multiple in zip(runs, multiples)
    ]
    condition = sympy.And(on_lattice(encoding, queries, list(multiples)), *in_span)
    return where(condition, constant_factor(product) * sympy.Mul(*factors))


def _table(encoding: Encoding, queries: Sequence[lookup.Query]) -> sympy.Expr | None:
    """Every case by itself, if there are few."""
    if engine.size_bound(packed(encoding)[1]) > _MAX_TABLE:
        return None
    cases = []
    for omega, count in redundancy(encoding).items():
        parts = omega if encoding.features > 1 else [omega]
        cases.append(
            (
                count,
                sympy.And(*(sympy.Eq(query.number, part) for query, part in zip(queries, parts))),
            )
        )
    return sympy.Piecewise(*cases, (0, True))
