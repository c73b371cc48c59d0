"""Integrals, derivatives and limits."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import sympy
from lark import Token, Tree

from qfmsym.symbolic.indexed import Entry, labels
from qfmsym.tex.formulas import bounds, families, sizes
from qfmsym.tex.formulas.binders import bound_symbol, variable_of
from qfmsym.tex.formulas.notation import COUNT_LETTERS
from qfmsym.tex.parsing.scripts import Scripts
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import (
    Node,
    atom_kind,
    atom_of,
    entries,
    is_sum,
    kind,
    lone,
    lone_kind,
    lone_letter,
    pieces,
    relations,
    sides,
    tokens_of,
    written,
)

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader

_ONE: Node = Tree("piece", [Tree("round", [Token("NUMBER", "1")])])
_UPRIGHT, _JOINED, _APART = 3, 2, 1  # how clearly a d before a letter is a differential


class _Differential(NamedTuple):
    """A place in a row where a differential may stand, and the row as it is without it."""

    clearness: int
    position: int
    row: list[Tree]
    variable: Tree


def _clearness(d: Tree, variable: Tree) -> int:
    if lone(d) != "d" or atom_kind(variable) != "LETTER" or Scripts.of(variable).after:
        return 0
    if lone_kind(d) == "DIFFERENTIAL":
        return _UPRIGHT
    return _JOINED if lone(d).end_pos == atom_of(variable).start_pos else _APART


def _differentials(row: Sequence[Tree]) -> Iterator[_Differential]:
    """Yield each dx of a row, also one that ends the numerator of a fraction."""
    for position, piece in enumerate(row):
        before = row[:position]
        if position + 1 < len(row) and (clearness := _clearness(piece, row[position + 1])):
            yield _Differential(
                clearness, position, [*before, *row[position + 2 :]], row[position + 1]
            )
        if lone_kind(piece) != "fraction":
            continue
        command, top, bottom = atom_of(piece).children
        above = pieces(top)
        if command == r"\frac" and len(above) >= 2 and (clearness := _clearness(*above[-2:])):
            numerator = Tree("sum", [Tree("term", [_ONE, *above[:-2]])])
            share = Tree("piece", [Tree("fraction", [command, numerator, bottom])])
            clearness = min(clearness, _JOINED)
            if 0 < position < len(row) - 1 or len(above) > 2:
                clearness -= 1
            yield _Differential(
                clearness, position, [*before, share, *row[position + 1 :]], above[-1]
            )


def _own_differential(row: Sequence[Tree]) -> _Differential:
    """Return the differential of the integral before a row: the first that no inner one takes."""
    inner = [
        position for position, piece in enumerate(row) if atom_of(piece) in (r"\int", r"\oint")
    ]
    needed = len(inner) + 1
    found = sorted(_differentials(row), key=lambda differential: -differential.clearness)
    if len(found) < needed:
        raise Unreadable(
            "an integral has no differential such as dx. If its integrand is a sum, put it in brackets"
        )
    if len(found) > needed and found[needed - 1].clearness == found[needed].clearness:
        raise Unreadable(r"it is ambiguous which d is the differential. Write it as \mathrm{d}")
    in_order = sorted(found[:needed], key=lambda differential: differential.position)
    for taken, differential in enumerate(in_order[:-1]):
        if taken >= sum(position < differential.position for position in inner):
            return differential
    return in_order[-1]


def integration_names(row: Sequence[Tree], leading_only: bool = False) -> set[str]:
    """Return the variables of the integrals among some pieces, or of those that start with dx."""
    names = set()
    for position, piece in enumerate(row):
        if atom_of(piece) in (r"\int", r"\oint"):
            for differential in _differentials(row[position + 1 :]):
                if not leading_only or (differential.position == 0 and len(row) > position + 3):
                    names.add(Scripts.of(differential.variable).full_name)
    return names


def _radius(reader: "Reader", scripts: Scripts, variable: Scripts) -> sympy.Expr:
    """Return the radius of a contour, which is |z| = r or a name for the unit circle."""
    if not scripts.after and (scripts.lower is None or lone_letter(scripts.lower)):
        return sympy.S.One
    given = [] if scripts.after else entries(scripts.lower)
    if len(given) == 1 and relations(given[0]) == ["="]:
        modulus, radius = sides(given[0])
        if (
            lone_kind(modulus) == "fenced"
            and lone_letter(lone(modulus).children[1]) == variable.name
        ):
            return reader(radius)
    raise Unreadable("a contour must be a circle round 0, such as |z| = 2")


def _require_one_member(reader: "Reader", variable: Scripts, operand: sympy.Expr) -> None:
    """Refuse a variable such as x_1 if its operand has a member x_k that may be that variable."""
    if variable.lower is None or variable.name not in reader.notation.families:
        return
    own = families.entry(reader, variable._replace(after=[]), with_upper=False)
    for other in operand.atoms(Entry):
        if other.label != reader.notation.label(variable):
            continue
        if not any(
            (first - second).is_nonzero for first, second in zip(own.args[1:], other.args[1:])
        ):
            raise Unreadable(
                f"{other} may be the variable {variable.full_name} itself. Write the members out"
            )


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
        return reader.within({name.full_name: at}).term(row[:end]) if end else sympy.S.One

    if scripts.atom == r"\oint":
        z = _radius(reader, scripts, name) * sympy.exp(sympy.I * x)
        value = sympy.Integral(integrand(z) * sympy.I * z, (x, -sympy.pi, sympy.pi))
    elif scripts.lower is None or not scripts.after:
        raise Unreadable("an integral needs both its limits")
    else:
        value = sympy.Integral(
            integrand(x), (x, reader(scripts.lower), reader(scripts.after[0].children[0]))
        )
    _require_one_member(reader, name, value.function)
    outside = reader.term([_ONE, *row[end:]])
    is_set_apart = end < len(row) and atom_kind(row[end]) == "OP"
    if not is_set_apart and reader.notation.symbols.get(name.full_name) in outside.free_symbols:
        raise Unreadable(
            f"it is ambiguous whether the {name.full_name} after the differential is integrated over. "
            "Put the differential last, or that factor before the integral"
        )
    return value * outside


def is_derivative(piece: Tree) -> bool:
    """Tell whether a piece is a fraction such as d/dx, dy/dx, d²/dx dy or d/d ln x."""
    if atom_kind(piece) != "fraction":
        return False
    command, numerator, denominator = atom_of(piece).children
    top = pieces(numerator)
    bottom = pieces(denominator)
    if (
        command != r"\frac"
        or not top
        or len(bottom) < 2
        or atom_of(top[0]) != "d"
        or lone(bottom[0]) != "d"
    ):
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


def derivative(reader: "Reader", piece: Tree, rest: Sequence[Tree]) -> sympy.Expr:
    """Read a fraction d/dx as the derivative of the rest of its term."""
    _, numerator, denominator = atom_of(piece).children
    d, *others = map(Scripts.of, pieces(numerator))
    may_be_symbol = kind(d.atom) == "LETTER" and (
        reader.notation.declares("d") or "d" in reader.bound
    )
    if (
        others
        or not rest
        or may_be_symbol
        or d.lower is not None
        or d.primes
        or len(piece.children) > 1
    ):
        raise Unreadable(
            r"d/dx is ambiguous here. A derivative is written \frac{\mathrm{d}}{\mathrm{d}x} before its term"
        )
    _, by, *further = pieces(denominator)
    if further or atom_kind(by) != "LETTER":
        raise Unreadable(
            r"a derivative is by one letter. Write a mixed one as \frac{d}{dx} \frac{d}{dy}"
        )
    name = Scripts.of(by)
    order = _order(reader, name)
    if order != _order(reader, d):
        raise Unreadable("the orders above and below the line of a derivative differ")

    # The variable may have a value, as the parameter of a definition has. That goes in afterwards.
    at, _ = reader.letter(name._replace(after=[]))
    is_free = at.is_Symbol and at.name == name.spelling + name.subscript
    variable = at if is_free else sympy.Dummy(name.name, real=at.is_real)
    factors = reader.within({name.full_name: variable}).factors(rest)
    _require_clear_operand(factors, rest, variable)
    operand = sympy.Mul(*(value for value, _ in factors))
    _require_one_member(reader, name, operand)
    constants = (operand.free_symbols | labels(operand)) - {variable}
    if constants and not operand.has(variable):
        raise Unreadable(
            f"the derivative of {operand} by {name.full_name} is ambiguous, as its letters may be "
            f"functions of {name.full_name}. Define them, or write 0 if they are constants"
        )
    reader.usage.constants[at if is_free else sympy.Symbol(name.full_name)] |= constants
    return sizes.derivative(operand, variable, order).subs(variable, at)


class Approach(NamedTuple):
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


def approach(reader: "Reader", item: Node) -> Approach:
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
    return Approach(variable, point, side)


def note_sequence(reader: "Reader", tending: Approach) -> None:
    """Record that a letter such as n, which tends to infinity, runs through whole numbers."""
    if tending.point is sympy.oo and tending.variable.name in COUNT_LETTERS:
        reader.usage.counts |= bounds.open_symbols(reader, tending.variable)


def limit(reader: "Reader", scripts: Scripts, rest: Sequence[Tree]) -> sympy.Expr:
    """Read a limit of the rest of its term, as a value."""
    if scripts.lower is None or scripts.after or len(entries(scripts.lower)) > 1:
        raise Unreadable(r"a limit needs one variable and its point, as in \lim_{x \to 0}")
    variable, point, side = tending = approach(reader, entries(scripts.lower)[0])
    if reader.binds(variable):
        raise Unreadable(f"the variable {variable} of a limit is already bound. Rename it")
    note_sequence(reader, tending)
    operand = reader.term(rest)
    if side == "+-" and point == 0 and variable.is_nonnegative:
        side = "+"
    if side == "+-" and point == 0 and variable.is_nonpositive:
        side = "-"
    return sympy.Limit(operand, variable, point, side)
