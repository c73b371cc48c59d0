"""The bounds of a range, which need not be whole as written."""

from typing import TYPE_CHECKING

import sympy

from qfmsym.symbolic.indexed import labels
from qfmsym.tex.formulas.notation import COUNT_LETTERS, INDEX_LETTERS, symbol_name
from qfmsym.tex.parsing.spellings import GREEK, Unreadable

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader

_REAL_LETTERS = frozenset([*"xyzt", *GREEK]) - {"ell"}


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


def _counts_in_inequality(reader: "Reader", symbol: sympy.Symbol) -> bool:
    """Tell whether a symbol in a range such as 0 ≤ k < n is whole. Such a range need not be."""
    name = symbol_name(symbol)
    letter = name.partition("_")[0]
    if letter in _REAL_LETTERS:
        return False
    is_usual_count = letter in COUNT_LETTERS | INDEX_LETTERS or letter.isupper()
    if not is_usual_count and name in reader.notation.facts:
        raise Unreadable(
            f"it is ambiguous whether the bound {name} is whole. "
            rf"State {name} \in \mathbb{{N}} or {name} \in \mathbb{{R}}"
        )
    return True


def note_counts(reader: "Reader", bound: sympy.Expr, in_inequality: bool = False) -> bool:
    """Record which symbols of a bound count something, and tell whether it is then whole.

    All of them do if the bound needs that to be whole, as n + 1 does. In a bound such as n/2,
    which is rounded in any case, only a letter that is usual for a count does.
    """
    roundings = bound.atoms(sympy.floor, sympy.ceiling)
    unrounded = bound.xreplace({rounding: sympy.Dummy(integer=True) for rounding in roundings})
    counts = open_symbols(reader, unrounded)
    if not as_counts(bound, counts, positive=True).is_integer:
        counts = set()
    elif in_inequality:
        counts = {symbol for symbol in counts if _counts_in_inequality(reader, symbol)}
    rounded_alone = {rounding.args[0] for rounding in roundings}
    others = open_symbols(reader, bound) - rounded_alone
    counts |= {symbol for symbol in others if symbol.name in COUNT_LETTERS}
    reader.usage.counts |= counts
    return bool(bound.is_infinite or as_counts(bound, counts, positive=True).is_integer)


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
