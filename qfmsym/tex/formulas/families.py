"""Subscripts: whether one is part of a name, an index of a family, or several indices."""

from typing import TYPE_CHECKING, Any

import sympy
from lark import Token

from qfmsym.symbolic.indexed import Entry
from qfmsym.tex.formulas.definitions import Definition
from qfmsym.tex.formulas.notation import CONSTANTS, INDEX_LETTERS, Notation, Shape
from qfmsym.tex.formulas.usage import Usage
from qfmsym.tex.parsing.scripts import Scripts, letters
from qfmsym.tex.parsing.spellings import Unreadable, name_of
from qfmsym.tex.parsing.syntax import Node, lone, lone_kind, lone_letter, pieces

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader


def _characters(subscript: Node) -> list[Token]:
    """Return the letters and digits of a subscript that has nothing else, and otherwise none."""
    found = []
    for piece in pieces(subscript):
        if lone_kind(piece) == "LETTER":
            found.append(lone(piece))
        elif lone_kind(piece) == "NUMBER" and lone(piece).isdigit():
            found += [Token("NUMBER", digit) for digit in lone(piece)]
        else:
            return []
    return found


def _is_word(subscript: Node) -> bool:
    r"""Tell whether a subscript such as ``\max`` or ``\mathrm{eff}`` can only be part of a name."""
    return lone_kind(subscript) == "FUNCTION" or (
        lone_kind(subscript) == "LETTER" and "mathrm" in lone(subscript)
    )


def has_bound_index(reader: "Reader", scripts: Scripts) -> bool:
    """Tell whether the subscript of a letter varies, because a sum or a definition binds it."""
    if scripts.lower is None or _is_word(scripts.lower):
        return False
    return any(letter.full_name in reader.bound for letter in letters(scripts.lower))


def subscripts(reader: "Reader", scripts: Scripts, expected: frozenset[int]) -> list[Node]:
    """Return the indices in a subscript, where ``a_{jk}`` and ``a_{12}`` may have two.

    ``expected`` holds the numbers of subscripts that the letter clearly has elsewhere.
    """
    run = [] if scripts.lower is None else _characters(scripts.lower)
    if len(run) < 2:
        return scripts.lower_indices
    digits = "".join(token for token in run if token.type == "NUMBER")
    is_number = len(digits) == len(run)
    is_multiple = len(digits) == len(run) - 1 and run[-1].type == "LETTER" and int(digits) > 1
    if is_number or is_multiple:
        if len(run) not in expected:
            return scripts.lower_indices
        if 1 not in expected:
            return [*run]
    elif (
        len(run) in expected
        or (digits and len(run) == 2)
        or all(name_of(token) in reader.bound for token in run)
    ):
        return [*run]
    raise Unreadable(
        f"the subscript of {scripts.full_name} is ambiguous: two indices, or a product or a number. "
        r"Add a comma, a \cdot or brackets"
    )


def indices(reader: "Reader", nodes: list[Node]) -> list[sympy.Expr]:
    """Read indices. In them i and e are symbols, and then they are so in the whole text."""
    for node in nodes:
        for letter in letters(node):
            name = letter.full_name
            if (
                name in ("i", "e")
                and name not in reader.bound
                and not reader.notation.declares(name)
            ):
                reader.notation.facts[name] = {"integer": True}
    return [reader(node) for node in nodes]


def kronecker_delta(reader: "Reader", scripts: Scripts) -> sympy.Expr | None:
    """Return the Kronecker delta that a letter is, or ``None``."""
    if scripts.name != "delta" or scripts.lower is None or reader.notation.declares_letter(scripts):
        return None
    given = scripts.lower_indices
    if len(given) == 1:
        given = (
            pieces(scripts.lower) if len(pieces(scripts.lower)) == 2 else _characters(scripts.lower)
        )
    return sympy.KroneckerDelta(*indices(reader, given)) if len(given) == 2 else None


def has_upper_index(reader: "Reader", scripts: Scripts) -> bool:
    """Tell whether the bracket in a superscript is an index, as in ``a^{(k)}``, or a power."""
    if scripts.upper is None:
        return False
    notation = reader.notation
    if scripts.name in notation.families:
        return True
    if scripts.name in CONSTANTS or notation.declares(scripts.full_name):
        return False
    (first, *others) = scripts.upper_indices
    return bool(others) or lone_kind(first) in ("LETTER", "NUMBER")


def is_entry(reader: "Reader", scripts: Scripts) -> bool:
    """Tell whether a subscript is an index. Otherwise it is part of a symbol's name."""
    if scripts.lower is None or _is_word(scripts.lower):
        return False
    if scripts.name in reader.notation.families or has_bound_index(reader, scripts):
        return True
    return not _characters(scripts.lower)


def with_defined_members(reader: "Reader", name: str, at: list[sympy.Expr], otherwise: Any) -> Any:
    """Return a member of a family, which a clause such as ``a_1 = 2`` may define."""
    cases = []
    for function in reader.notation.functions.values():
        if not isinstance(function, Definition) or function.parameters:
            continue
        head = function.head
        if head.name != name or head.lower is None or _is_word(head.lower):
            continue
        place = indices(reader, subscripts(reader, head, frozenset([len(at)])))
        if len(place) == len(at):
            cases.append((function(reader), sympy.And(*map(sympy.Eq, at, place))))
    return sympy.Piecewise(*cases, (otherwise, True)) if cases else otherwise


def entry(reader: "Reader", scripts: Scripts, with_upper: bool) -> sympy.Expr:
    """Return the entry of a family that a letter with its indices stands for."""
    notation = reader.notation
    label = notation.label(scripts)
    lower = subscripts(reader, scripts, notation.families[scripts.name])
    is_clear = len(lower) > 1 or (len(lower) == 1 and len(_characters(scripts.lower)) < 2)
    if is_clear:
        notation.add_family(scripts.name, len(lower))
    if with_upper and scripts.full_name in notation.symbols:
        raise Unreadable(
            f"the superscript of {scripts.name} is ambiguous: an index or a power. Rename one of them"
        )
    at = indices(reader, lower + scripts.upper_indices if with_upper else lower)
    return with_defined_members(reader, scripts.name, at, Entry(label, *at))


def add_indexed_families(notation: Notation, usage: Usage) -> None:
    """Make x a family if the text has x_k, and k as a number too. Then x_j is x_k when j is k."""
    for scripts in usage.named_members:
        names = [lone_letter(token) for token in _characters(scripts.lower)]
        if not names or not INDEX_LETTERS.issuperset(names):
            continue
        is_defined = (
            isinstance(notation.functions.get(Shape(str(name))), Definition) for name in names
        )
        if any(is_defined) or any(name in notation.symbols for name in names):
            notation.add_family(scripts.name, len(names))
