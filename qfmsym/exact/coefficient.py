"""One redundancy: a number, or a formula when something is symbolic."""

from collections.abc import Sequence
from typing import Any

import sympy

from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.product import Run
from qfmsym.errors import MAX_BYTES, read_max_bytes
from qfmsym.exact import lookup
from qfmsym.exact.closed_forms import run_redundancy
from qfmsym.exact.coordinates import coordinates, on_lattice, where
from qfmsym.exact.expansion import engine
from qfmsym.exact.generating import constant_factor
from qfmsym.exact.integral import cauchy_integral
from qfmsym.exact.packing import packed
from qfmsym.exact.profile import redundancy

_MAX_TABLE = 101


def redundancy_at(encoding: Encoding, omega: Any, max_bytes: float = MAX_BYTES) -> Any:
    """r_ω for one frequency, without the rest of the profile.

    It is an ``int`` when the sizes and ω have values. Otherwise it is a SymPy formula that holds for every
    integer ω, outside the spectrum too: the triangle of Eq. 25, a binomial, a piecewise polynomial or a finite
    sum for equally spaced eigenvalues, and for others a table of cases or the integral of Eq. 17.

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
    symbols = {symbol for query in queries for symbol in getattr(query.number, "free_symbols", ())}
    if product.is_numeric and (not symbols or symbols <= encoding.free_symbols):
        return _count(encoding, omega, queries, max_bytes)
    formula = _product_of_runs(encoding, queries)
    if formula is None and product.is_numeric:
        formula = _table(encoding, queries)
    return cauchy_integral(encoding, omega) if formula is None else formula


def _count(encoding: Encoding, omega: Any, queries: Sequence[lookup.Query], max_bytes: float) -> int:
    lattice = encoding.product.lattice
    located = [lookup.locate(lattice, feature, query) for feature, query in enumerate(queries)]
    count = 0
    if None not in located:
        vector = [c for part in located for c in part or ()]
        packing, polys = packed(encoding)
        if packing.holds(vector):
            count = engine.coefficient(polys, encoding.product.constants, packing.key(vector), max_bytes)
    if not count and any(lookup.needs_listing(lattice, feature, q) for feature, q in enumerate(queries)):
        return redundancy(encoding, max_bytes)[omega]
    return count


def _product_of_runs(encoding: Encoding, queries: Sequence[lookup.Query]) -> sympy.Expr | None:
    """The closed form, if the encoding is runs in independent directions."""
    product = encoding.product
    runs = [(p.shape, p.repeats) for p in product.merged if isinstance(p.shape, Run) and p.growth == 1]
    if len(runs) < len(product.merged) or len(runs) > encoding.rank:
        return None
    found = coordinates(encoding, queries)
    if found is None:
        return sympy.S.Zero
    steps = sympy.Matrix(len(found), len(runs), lambda i, j: runs[j][0].step[i])
    multiples = (steps.T * steps).inv() * steps.T * sympy.Matrix(found) if runs else sympy.zeros(0, 1)
    in_span = [sympy.Eq(gap.expand(), 0) for gap in steps * multiples - sympy.Matrix(len(found), 1, found)]
    factors = [run_redundancy(run.length, count, multiple) for (run, count), multiple in zip(runs, multiples)]
    condition = sympy.And(on_lattice(encoding, queries, list(multiples)), *in_span)
    return where(condition, constant_factor(product) * sympy.Mul(*factors))


def _table(encoding: Encoding, queries: Sequence[lookup.Query]) -> sympy.Expr | None:
    """Every case by itself, if there are few."""
    if engine.size_bound(packed(encoding)[1]) > _MAX_TABLE:
        return None
    cases = []
    for omega, count in redundancy(encoding).items():
        parts = omega if encoding.features > 1 else [omega]
        cases.append((count, sympy.And(*(sympy.Eq(query.number, part) for query, part in zip(queries, parts)))))
    return sympy.Piecewise(*cases, (0, True))
