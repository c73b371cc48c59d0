"""Limits, and the clauses that say what tends where."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import sympy
from lark import Tree

from qfmsym.tex.formulas import bounds
from qfmsym.tex.formulas.notation import COUNT_LETTERS
from qfmsym.tex.parsing.scripts import Scripts
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import (
    Node,
    entries,
    kind,
    relations,
    sides,
    written,
)

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader


class Tendency(NamedTuple):
    """A variable, the point that it tends to, and the side that it comes from: +, - or +-."""

    variable: sympy.Symbol
    point: sympy.Expr
    side: str


def _without_side(point: Tree) -> tuple[Tree, str]:
    """Take the raised sign off a point such as 0^+."""
    *earlier_terms, term = point.children
    *earlier_pieces, piece = term.children
    mark = piece.children[-1]
    if kind(mark) != "MARK" or mark not in ("+", "-"):
        return point, "+-"
    plain_piece = Tree("piece", piece.children[:-1])
    return Tree("sum", [*earlier_terms, Tree("term", [*earlier_pieces, plain_piece])]), str(mark)


def tendency(reader: "Reader", item: Node) -> Tendency:
    r"""Read a relation such as ``x \to 0^+``."""
    if relations(item) != ["to"]:
        raise Unreadable(r"a limit needs one variable and its point, as in \lim_{x \to 0}")
    name, given = sides(item)
    variable = reader(name)
    if not isinstance(variable, sympy.Symbol):
        raise Unreadable(f"a limit needs a symbol, and '{written(name)}' is {variable}")
    plain, side = _without_side(given)
    point = reader(plain)
    if point.has(variable):
        raise Unreadable(f"the point that {variable} tends to has {variable} in it")
    return Tendency(variable, point, side)


def note_sequence(reader: "Reader", tending: Tendency) -> None:
    """Record that a letter such as n, which tends to infinity, runs through whole numbers."""
    if tending.point is sympy.oo and tending.variable.name in COUNT_LETTERS:
        reader.usage.counts |= bounds.open_symbols(reader, tending.variable)


def limit(reader: "Reader", scripts: Scripts, rest: Sequence[Tree]) -> sympy.Expr:
    """Read a limit of the rest of its term, as a value."""
    if scripts.lower is None or scripts.after or len(entries(scripts.lower)) > 1:
        raise Unreadable(r"a limit needs one variable and its point, as in \lim_{x \to 0}")
    tending = tendency(reader, entries(scripts.lower)[0])
    variable, point, side = tending
    if reader.binds(variable):
        raise Unreadable(f"the variable {variable} of a limit is already bound. Rename it")
    note_sequence(reader, tending)
    operand = reader.term(rest)
    if side == "+-" and point == 0 and variable.is_nonnegative:
        side = "+"
    if side == "+-" and point == 0 and variable.is_nonpositive:
        side = "-"
    return sympy.Limit(operand, variable, point, side)
