"""Pieces of formulas: a variable for each feature, symbols that clash with none, monomials."""

from collections.abc import Iterable, Sequence
from functools import cmp_to_key
from typing import Any

import sympy

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.types import Scalar
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.numbers.reading import is_tuple


def fresh_symbol(name: str, taken: set[sympy.Symbol], **assumptions: bool) -> sympy.Symbol:
    """Return a symbol called ``name``, with primes added until no ``taken`` one has its name."""
    names = {str(symbol) for symbol in taken}
    while name in names:
        name += "'"
    return sympy.Symbol(name, **assumptions)


def fresh_symbols(
    name: str, count: int, taken: set[sympy.Symbol], **assumptions: bool
) -> list[sympy.Symbol]:
    """Return ``count`` fresh symbols, which are numbered if there are several."""
    if count == 1:
        names = [name]
    else:
        names = [f"{name}_{i}" for i in range(1, count + 1)]
    return [fresh_symbol(each, taken, **assumptions) for each in names]


def per_feature_parts(given: Any) -> list[Any]:
    """Return the parts of a tuple, or a single value as the only part."""
    return list(given) if is_tuple(given) else [given]


def per_feature_symbols(given: object, name: str, encoding: Encoding) -> list[sympy.Expr]:
    """Return the user's variable for each feature, or for ``None`` new symbols called ``name``."""
    features = require_encoding(encoding).features
    if given is None:
        return fresh_symbols(name, features, encoding.free_symbols)
    try:
        values = [sympy.sympify(part, strict=True) for part in per_feature_parts(given)]
    except sympy.SympifyError:
        values = []
    if len(values) != features or not all(isinstance(value, sympy.Expr) for value in values):
        form = "a SymPy symbol or a number"
        if features > 1:
            form = f"a tuple of {features} symbols, one for each feature"
        raise QfmsymError(f"{name} must be {form}; got {shown(given)}.")
    return values


def monomial(variables: Sequence[sympy.Expr], exponents: Sequence[Scalar]) -> sympy.Expr:
    """Return Π variable^exponent."""
    return sympy.Mul(*(variable**exponent for variable, exponent in zip(variables, exponents)))


def in_stored_order(parts: Iterable[sympy.Expr]) -> list[sympy.Expr]:
    """Sort terms or factors as SymPy keeps them.

    If none of them combine, their unevaluated sum or product is then the usual one.
    """
    compare = cmp_to_key(sympy.Basic.compare)
    return sorted(parts, key=lambda part: (not part.is_Number, compare(part)))
