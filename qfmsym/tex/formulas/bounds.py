"""The bounds of a range, which need not be whole as written."""

from typing import TYPE_CHECKING

import sympy

from qfmsym.symbolic.indexed import labels
from qfmsym.tex.formulas.notation import COUNT_LETTERS, symbol_name

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader

_REAL_LETTERS = frozenset("xyzt")


def open_symbols(reader: "Reader", value: sympy.Basic) -> set[sympy.Symbol]:
    """Return the symbols and families in a value of which nothing says whether they are whole."""
    found = set()
    for symbol in value.free_symbols | labels(value):
        name = symbol_name(symbol)
        is_declared = reader.notation.in_a_set & {name, f"{name}_", name.partition("_")[0] + "_"}
        if symbol.is_integer is None and not is_declared and not reader.binds(symbol):
            found.add(symbol)
    return found


def as_counts(value: sympy.Expr, symbols: set[sympy.Symbol], **facts: bool) -> sympy.Expr:
    """Return the value with these symbols taken to be whole, and to have the given facts."""
    return value.xreplace({symbol: sympy.Dummy(integer=True, **facts) for symbol in symbols})


def note_counts(reader: "Reader", bound: sympy.Expr, in_inequality: bool = False) -> bool:
    """Record which symbols of a bound count something, and tell whether it is then whole.

    All of them do if the bound needs that to be whole, as n + 1 does. In a bound such as n/2,
    which is rounded in any case, only a letter that is usual for a count does.
    """
    roundings = bound.atoms(sympy.floor, sympy.ceiling)
    symbols = open_symbols(
        reader, bound.xreplace({rounding: sympy.Dummy(integer=True) for rounding in roundings})
    )
    if not as_counts(bound, symbols, positive=True).is_integer:
        symbols = set()
    elif in_inequality:
        symbols = {symbol for symbol in symbols if symbol.name not in _REAL_LETTERS}
    rounded_alone = {rounding.args[0] for rounding in roundings}
    symbols |= {
        symbol
        for symbol in open_symbols(reader, bound) - rounded_alone
        if symbol.name in COUNT_LETTERS
    }
    reader.usage.counts |= symbols
    return bool(bound.is_infinite or as_counts(bound, symbols, positive=True).is_integer)


def last_up_to(reader: "Reader", bound: sympy.Expr) -> sympy.Expr:
    """Return the last whole number of a range that is written to end at ``bound``."""
    note_counts(reader, bound)
    return sympy.floor(bound)


def least_above(reader: "Reader", bound: sympy.Expr, is_strict: bool) -> sympy.Expr:
    """Return the least whole k with bound < k, or with bound ≤ k."""
    note_counts(reader, bound, in_inequality=True)
    return sympy.floor(bound) + 1 if is_strict else sympy.ceiling(bound)


def greatest_below(reader: "Reader", bound: sympy.Expr, is_strict: bool) -> sympy.Expr:
    """Return the greatest whole k with k < bound, or with k ≤ bound."""
    note_counts(reader, bound, in_inequality=True)
    return sympy.ceiling(bound) - 1 if is_strict else sympy.floor(bound)
