"""Derivatives such as d/dx, and how far they reach."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy
from lark import Tree

from qfmsym.symbolic.indexed import labels
from qfmsym.tex.formulas import families, sizes
from qfmsym.tex.parsing.scripts import Scripts
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import (
    atom_kind,
    atom_of,
    is_sum,
    kind,
    lone,
    lone_kind,
    pieces,
    tokens_of,
)

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader

_AMBIGUOUS = (
    "d/dx is ambiguous here. "
    r"A derivative is written \frac{\mathrm{d}}{\mathrm{d}x} before its term"
)


def is_derivative(piece: Tree) -> bool:
    """Tell whether a piece is a fraction such as d/dx, dy/dx, d²/dx dy or d/d ln x."""
    if atom_kind(piece) != "fraction":
        return False
    command, numerator, denominator = atom_of(piece).children
    top = pieces(numerator)
    bottom = pieces(denominator)
    if command != r"\frac" or not top or len(bottom) < 2:
        return False
    if atom_of(top[0]) != "d" or lone(bottom[0]) != "d":
        return False
    if atom_kind(bottom[1]) == "LETTER":
        return len(bottom) == 2 or lone(bottom[2]) == "d"
    if sum(token == "d" for token in tokens_of(denominator)) > 1:  # d is a number in d ln d
        return False
    if atom_kind(bottom[1]) == "round":
        return not is_sum(atom_of(bottom[1]))
    return atom_kind(bottom[1]) == "FUNCTION"


def _order(reader: "Reader", scripts: Scripts) -> sympy.Expr:
    if not scripts.after:
        return sympy.S.One
    if len(scripts.after) > 1 or kind(scripts.after[0]) != "up":
        raise Unreadable("a derivative takes no mark but its order")
    return reader(scripts.after[0].children[0])


def _require_clear_operand(
    factors: list[tuple[sympy.Expr, Tree]], row: Sequence[Tree], variable: sympy.Expr
) -> None:
    """Refuse a product of which the derivative may take only the first factor."""
    if not any(value.has(variable) for value, _ in factors[1:]):
        return
    is_bracketed = lone_kind(row[0]) in ("round", "square")
    if is_bracketed or any(atom_of(piece) == "*" or is_derivative(piece) for piece in row):
        raise Unreadable(
            "it is ambiguous how far a derivative reaches. Put it, or all its operand, in brackets"
        )


def _variable_and_order(reader: "Reader", piece: Tree) -> tuple[Scripts, sympy.Expr]:
    """Return the letter that a fraction such as d²/dx² differentiates by, and how often."""
    _, numerator, denominator = atom_of(piece).children
    d, *others = map(Scripts.of, pieces(numerator))
    is_symbol_too = reader.notation.declares("d") or "d" in reader.bound
    has_other_marks = d.lower is not None or d.primes or len(piece.children) > 1
    if others or has_other_marks or (kind(d.atom) == "LETTER" and is_symbol_too):
        raise Unreadable(_AMBIGUOUS)
    _, by, *further = pieces(denominator)
    if further or atom_kind(by) != "LETTER":
        raise Unreadable(
            r"a derivative is by one letter. Write a mixed one as \frac{d}{dx} \frac{d}{dy}"
        )
    name = Scripts.of(by)
    order = _order(reader, name)
    if order != _order(reader, d):
        raise Unreadable("the orders above and below the line of a derivative differ")
    return name, order


def derivative(reader: "Reader", piece: Tree, rest: Sequence[Tree]) -> sympy.Expr:
    """Read a fraction d/dx as the derivative of the rest of its term."""
    if not rest:
        raise Unreadable(_AMBIGUOUS)
    name, order = _variable_and_order(reader, piece)

    # The variable may have a value, as the parameter of a definition has. That goes in afterwards.
    at, _ = reader.letter(name._replace(after=[]))
    is_free = at.is_Symbol and at.name == name.spelling + name.subscript
    variable = at if is_free else sympy.Dummy(name.name, real=at.is_real)
    factors = reader.within({name.full_name: variable}).factors(rest)
    _require_clear_operand(factors, rest, variable)
    operand = sympy.Mul(*(value for value, _ in factors))
    families.require_one_member(reader, name, operand)
    constants = (operand.free_symbols | labels(operand)) - {variable}
    if constants and not operand.has(variable):
        raise Unreadable(
            f"the derivative of {operand} by {name.full_name} is ambiguous, as its letters may be "
            f"functions of {name.full_name}. Define them, or write 0 if they are constants"
        )
    reader.usage.constants[at if is_free else sympy.Symbol(name.full_name)] |= constants
    return sizes.derivative(operand, variable, order).subs(variable, at)
