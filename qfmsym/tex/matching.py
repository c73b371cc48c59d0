"""Matching the symbols and families of a SymPy formula to those of a text, by name."""

from functools import partial

import sympy

from qfmsym.symbolic.indexed import Entry, family, labels
from qfmsym.tex.formulas.definitions import Definition
from qfmsym.tex.formulas.expressions import Reader
from qfmsym.tex.formulas.families import with_defined_members
from qfmsym.tex.formulas.notation import Shape, symbol_name
from qfmsym.tex.guards import while_reading


def meaning(reader: Reader, symbol: sympy.Symbol) -> sympy.Basic:
    """Return what a SymPy symbol stands for: the symbol, definition or letter that has its name."""
    name = symbol_name(symbol)
    function = reader.notation.functions.get(Shape(name))
    if name in reader.notation.symbols or function is None:
        return reader.notation.symbols.get(name, symbol)
    with while_reading(name):
        if isinstance(function, Definition):
            value = function(reader)
        else:
            value = function()
    reader.usage.definitions.setdefault(symbol.name, value)
    return value


def _member(reader: Reader, label: sympy.Symbol, *at: sympy.Expr) -> sympy.Expr:
    """Return a member of a SymPy formula's family, which a clause may define."""
    name = symbol_name(label)
    general = reader.notation.functions.get(Shape(name, lower=True))
    with while_reading(name):
        if isinstance(general, Definition):
            value = general(reader, *at)
        else:
            value = Entry(label, *at)
        return with_defined_members(reader, name, list(at), value)


def matched(reader: Reader, formula: sympy.Basic) -> sympy.Basic:
    """Return a SymPy formula with the meanings that the notation gives to its names."""
    meanings = {symbol: meaning(reader, symbol) for symbol in formula.free_symbols}
    for label in labels(formula):
        facts = reader.notation.facts.get(f"{symbol_name(label)}_", {})
        if "complex" in facts:
            meanings[label] = family(label.name, **facts)
        elif facts or not label.is_complex:
            meanings[label] = family(label.name, **{"real": True} | facts)
    return formula.xreplace(meanings).replace(Entry, partial(_member, reader))
