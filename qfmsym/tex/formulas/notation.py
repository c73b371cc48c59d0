"""What letters mean: symbols, families, and the functions that definitions add."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import sympy
from sympy.core.alphabets import greeks

from qfmsym.printing.formulas import as_latex
from qfmsym.symbolic.indexed import family
from qfmsym.tex.parsing.scripts import Scripts
from qfmsym.tex.parsing.spellings import name_of
from qfmsym.tex.parsing.syntax import Node

Facts = dict[str, bool]
"""Assumptions, as `sympy.Symbol` takes them."""

CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "i": sympy.I, "infty": sympy.oo}
COUNT_LETTERS = frozenset("dkLmMnN")
INDEX_LETTERS = frozenset([*"ijklmn", "ell"])
UNNAMED_INDEX = "•"  # with the letter c after it, the index of a list such as c_1, …, c_n


def is_running(name: str) -> bool:
    """Tell whether a letter in a subscript is usually an index, like k and unlike e in m_e."""
    return name in (*INDEX_LETTERS, *greeks) or name.startswith(UNNAMED_INDEX)


class Shape(NamedTuple):
    """How a name is written: with a subscript, an upper index in brackets, or arguments."""

    name: str
    lower: bool = False
    upper: bool = False
    called: bool = False


@dataclass
class Notation:
    """The meaning of letters, by name.

    What holds for all members of a family is kept under a name such as ``a_``. What holds for them
    only if the subscript turns out to be an index is kept under ``a_…``.
    """

    symbols: dict[str, sympy.Basic] = field(default_factory=dict)
    # Each gets the indices and then the arguments of its letter.
    functions: dict[Shape, Callable[..., Any]] = field(default_factory=dict)
    # The names that claims are about, such as r. No text after a comma redefines them.
    reserved: set[str] = field(default_factory=set)
    # What clauses declare about a symbol or a family.
    facts: dict[str, Facts] = field(default_factory=dict)
    # The names that a clause puts in a set, so that bounding a sum does not make them whole.
    in_a_set: set[str] = field(default_factory=set)
    # The set that an index runs through when its sum does not say.
    ranges: dict[str, Node] = field(default_factory=dict)
    # The letters with an index that varies, and how many subscripts each clearly has.
    families: dict[str, frozenset[int]] = field(default_factory=dict)
    # The symbols and families that are real only because nothing says otherwise.
    undeclared: set[sympy.Symbol] = field(default_factory=set)
    # Whether the text has an odd root of a real number, which is real.
    has_real_roots: bool = False

    def copy(self) -> "Notation":
        return replace(self, **{name: copy(value) for name, value in vars(self).items()})

    def add(self, symbols: Iterable[sympy.Symbol]) -> None:
        for symbol in sorted(symbols, key=sympy.default_sort_key):
            self.symbols.setdefault(symbol_name(symbol), symbol)

    def declares(self, name: str) -> bool:
        """Tell whether a name is declared or defined, or is that of a symbol that was given."""
        if name in self.facts or Shape(name) in self.functions:
            return True
        return name in self.symbols and self.symbols[name] not in self.undeclared

    def declares_letter(self, scripts: Scripts) -> bool:
        """Tell whether a letter is declared by itself or as a member of a family."""
        has_index = scripts.lower is not None or scripts.upper is not None
        return self.declares(scripts.full_name) or (has_index and f"{scripts.name}_" in self.facts)

    def _with_facts(
        self, make: Callable[..., sympy.Symbol], spelling: str, facts: Facts
    ) -> sympy.Symbol:
        symbol = make(spelling, **facts)
        if symbol.is_complex:
            return symbol
        symbol = make(spelling, real=True, **facts)
        self.undeclared.add(symbol)
        return symbol

    def _inherited(self, scripts: Scripts) -> Facts:
        """Return what clauses on the same letter with another subscript say of a symbol."""
        if scripts.lower is None:
            return {}
        facts = self.facts.get(f"{scripts.name}_", {})
        # The a of a complex c_a may be an index, and to take c_1 as real would prove too much.
        may_be_complex = "complex" in self.facts.get(f"{scripts.name}_…", {})
        return facts | {"complex": True} if may_be_complex else facts

    def symbol(self, scripts: Scripts) -> sympy.Symbol:
        """Return the symbol for a letter with its subscript, which is made on first use."""
        name = scripts.full_name
        if name not in self.symbols:
            facts = self._inherited(scripts) | self.facts.get(name, {})
            self.symbols[name] = self._with_facts(
                sympy.Symbol, scripts.spelling + scripts.subscript, facts
            )
        return self.symbols[name]

    def add_family(self, name: str, *subscripts: int) -> None:
        self.families[name] = self.families.get(name, frozenset()).union(subscripts)

    def label(self, scripts: Scripts) -> sympy.Symbol:
        """Return the label of the family that a letter belongs to."""
        self.add_family(scripts.name)
        facts = self.facts.get(f"{scripts.name}_…", {}) | self.facts.get(f"{scripts.name}_", {})
        return self._with_facts(family, scripts.spelling, facts)

    def with_words(self, text: str) -> str:
        """Return the text with each known name of several letters marked as one word."""
        for name in self.symbols:
            word = name.partition("_")[0]
            if re.fullmatch("[A-Za-z]{2,}", word) and as_latex(sympy.Symbol(word)) == word:
                unmarked = rf"(?<![\\A-Za-z])(?<!\\mathrm\{{)(?<!\\text\{{){word}(?![A-Za-z])"
                text = re.sub(unmarked, rf"\\mathrm{{{word}}}", text)
        return text


def symbol_name(symbol: sympy.Symbol) -> str:
    return name_of(as_latex(symbol))
