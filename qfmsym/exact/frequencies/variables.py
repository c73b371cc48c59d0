"""Building formulas: a variable for each feature, dummies that clash with none of the user's, and products."""

from collections.abc import Iterable, Sequence
from functools import cmp_to_key
from typing import Any

import sympy

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.numbers.reading import is_tuple


def fresh_symbol(name: str, taken: set[sympy.Symbol], **assumptions: bool) -> sympy.Symbol:
    """A symbol called ``name``, with primes added until it differs from those in ``taken``."""
    names = {str(symbol) for symbol in taken}
    while name in names:
        name += "'"
    return sympy.Symbol(name, **assumptions)


def fresh_symbols(
    name: str, count: int, taken: set[sympy.Symbol], **assumptions: bool
) -> list[sympy.Symbol]:
    names = [name] if count == 1 else [f"{name}_{i}" for i in range(1, count + 1)]
    return [fresh_symbol(each, taken, **assumptions) for each in names]


def per_feature_symbols(given: Any, name: str, encoding: Encoding) -> list[sympy.Expr]:
    """The user's variable for each feature, or new symbols called ``name`` if ``given`` is ``None``."""
    features = require_encoding(encoding).features
    if given is None:
        return fresh_symbols(name, features, encoding.free_symbols)
    try:
        values = [
            sympy.sympify(value, strict=True) for value in (given if is_tuple(given) else [given])
        ]
    except sympy.SympifyError:
        values = []
    if len(values) != features or not all(isinstance(value, sympy.Expr) for value in values):
        form = (
            "a SymPy symbol or a number"
            if features == 1
            else f"a tuple of {features} symbols, one for each feature"
        )
        raise QfmsymError(f"{name} must be {form}; got {shown(given)}.")
    return values


def monomial(variables: Sequence[sympy.Expr], exponents: Sequence[Any]) -> sympy.Expr:
    return sympy.Mul(*(variable**exponent for variable, exponent in zip(variables, exponents)))


def in_stored_order(parts: Iterable[sympy.Expr]) -> list[sympy.Expr]:
    """Terms or factors as SymPy keeps them. If none combine, their unevaluated sum or product is the usual one."""
    compare = cmp_to_key(sympy.Basic.compare)
    return sorted(parts, key=lambda part: (not part.is_Number, compare(part)))
