"""Integrals, and finding their differentials."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import sympy
from lark import Token, Tree

from qfmsym.tex.formulas import families
from qfmsym.tex.formulas.binders import bound_symbol, variable_of
from qfmsym.tex.parsing.scripts import Scripts
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import (
    Node,
    atom_kind,
    atom_of,
    entries,
    lone,
    lone_kind,
    lone_letter,
    pieces,
    relations,
    sides,
)

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader

_ONE: Node = Tree("piece", [Tree("round", [Token("NUMBER", "1")])])
# These say how clearly a d before a letter is a differential.
_UPRIGHT = 3
_JOINED = 2
_APART = 1


class _Differential(NamedTuple):
    """This holds a place in a row where a differential may stand, and the row without it."""

    clearness: int
    position: int
    row: list[Tree]
    variable: Tree


def _clearness(d: Tree, variable: Tree) -> int:
    if lone(d) != "d" or atom_kind(variable) != "LETTER" or Scripts.of(variable).after:
        return 0
    if lone_kind(d) == "DIFFERENTIAL":
        return _UPRIGHT
    if lone(d).end_pos == atom_of(variable).start_pos:
        return _JOINED
    return _APART


def _in_a_numerator(row: Sequence[Tree], position: int) -> _Differential | None:
    """Return the differential that ends the numerator of the fraction at a position, if any."""
    command, top, bottom = atom_of(row[position]).children
    above = pieces(top)
    if command != r"\frac" or len(above) < 2 or not _clearness(*above[-2:]):
        return None
    numerator = Tree("sum", [Tree("term", [_ONE, *above[:-2]])])
    share = Tree("piece", [Tree("fraction", [command, numerator, bottom])])
    clearness = min(_clearness(*above[-2:]), _JOINED)
    if 0 < position < len(row) - 1 or len(above) > 2:
        clearness -= 1
    without = [*row[:position], share, *row[position + 1 :]]
    return _Differential(clearness, position, without, above[-1])


def _differentials(row: Sequence[Tree]) -> Iterator[_Differential]:
    """Yield each dx of a row, also one that ends the numerator of a fraction."""
    for position, piece in enumerate(row):
        if position + 1 < len(row) and (clearness := _clearness(piece, row[position + 1])):
            without = [*row[:position], *row[position + 2 :]]
            yield _Differential(clearness, position, without, row[position + 1])
        if lone_kind(piece) == "fraction" and (found := _in_a_numerator(row, position)):
            yield found


def _own_differential(row: Sequence[Tree]) -> _Differential:
    """Return the differential of the integral before a row: the first that no inner one takes."""
    inner = _integral_signs(row)
    needed = len(inner) + 1
    found = sorted(_differentials(row), key=lambda differential: -differential.clearness)
    if len(found) < needed:
        raise Unreadable(
            "an integral has no differential such as dx. If its integrand is a sum, "
            "put it in brackets"
        )
    if len(found) > needed and found[needed - 1].clearness == found[needed].clearness:
        raise Unreadable(r"it is ambiguous which d is the differential. Write it as \mathrm{d}")
    in_order = sorted(found[:needed], key=lambda differential: differential.position)
    for taken, differential in enumerate(in_order[:-1]):
        if taken >= sum(position < differential.position for position in inner):
            return differential
    return in_order[-1]


def _integral_signs(row: Sequence[Tree]) -> list[int]:
    return [i for i, piece in enumerate(row) if atom_of(piece) in (r"\int", r"\oint")]


def integration_names(row: Sequence[Tree], leading_only: bool = False) -> set[str]:
    """Return the variables of the integrals among some pieces, or of those that start with dx."""
    names = set()
    for position in _integral_signs(row):
        rest = row[position + 1 :]
        for differential in _differentials(rest):
            is_leading = differential.position == 0 and len(rest) > 2
            if is_leading or not leading_only:
                names.add(Scripts.of(differential.variable).full_name)
    return names


def _radius(reader: "Reader", scripts: Scripts, variable: Scripts) -> sympy.Expr:
    """Return the radius of a contour, which is |z| = r or a name for the unit circle."""
    if not scripts.after and (scripts.lower is None or lone_letter(scripts.lower)):
        return sympy.S.One
    given = [] if scripts.after else entries(scripts.lower)
    if len(given) == 1 and relations(given[0]) == ["="]:
        modulus, radius = sides(given[0])
        is_modulus = lone_kind(modulus) == "fenced"
        if is_modulus and lone_letter(lone(modulus).children[1]) == variable.name:
            return reader(radius)
    raise Unreadable("a contour must be a circle round 0, such as |z| = 2")


def integral(reader: "Reader", scripts: Scripts, rest: Sequence[Tree]) -> sympy.Expr:
    """Read an integral, times the factors that follow its differential."""
    differential = _own_differential(rest)
    row = differential.row
    if differential.position == 0:
        end = len(row)
    elif len(row) == len(rest):  # the differential was a numerator, and its fraction stays
        end = differential.position + 1
    else:
        end = differential.position
    name = variable_of(differential.variable)
    x = bound_symbol(reader, name, real=True)

    def integrand(at: sympy.Expr) -> sympy.Expr:
        if end:
            return reader.within({name.full_name: at}).term(row[:end])
        return sympy.S.One

    if scripts.atom == r"\oint":
        z = _radius(reader, scripts, name) * sympy.exp(sympy.I * x)
        value = sympy.Integral(integrand(z) * sympy.I * z, (x, -sympy.pi, sympy.pi))
    elif scripts.lower is None or not scripts.after:
        raise Unreadable("an integral needs both its limits")
    else:
        inside = integrand(x)
        low = reader(scripts.lower)
        high = reader(scripts.after[0].children[0])
        value = sympy.Integral(inside, (x, low, high))
    families.require_one_member(reader, name, value.function)
    outside = reader.term([_ONE, *row[end:]])
    is_set_apart = end < len(row) and atom_kind(row[end]) == "OP"
    if not is_set_apart and reader.notation.symbols.get(name.full_name) in outside.free_symbols:
        raise Unreadable(
            f"it is ambiguous whether the {name.full_name} after the differential is integrated "
            "over. "
            "Put the differential last, or that factor before the integral"
        )
    return value * outside
