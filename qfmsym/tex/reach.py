"""How far a general clause reaches: "a_k = k for k ≥ 1" says nothing of a_0."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import sympy
from lark import Tree
from sympy.core.relational import Relational

from qfmsym.symbolic.indexed import Entry
from qfmsym.tex.declarations import declarations, names_all_members
from qfmsym.tex.domain import members_in
from qfmsym.tex.formulas.bounds import as_counts
from qfmsym.tex.formulas.conditions import condition
from qfmsym.tex.formulas.expressions import Reader
from qfmsym.tex.formulas.notation import Shape
from qfmsym.tex.parsing.scripts import Scripts, letters
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import lone_letter, relations, sides


def _index_of(member: sympy.Expr) -> sympy.Expr | None:
    if isinstance(member, Entry):
        return member.args[1]
    subscript = str(member).partition("_")[2]
    return sympy.Integer(subscript) if subscript.isdigit() else None


def _restricted_families(clauses: Sequence[Tree]) -> Iterator[Scripts]:
    """Yield each letter such as p_k of which a clause says more than that it is real or complex."""
    for clause in clauses:
        complete = [each.facts for each in declarations(clause) if each.is_complete]
        if any(set(facts) <= {"real", "complex"} for facts in complete):
            continue
        for letter in letters(clause):
            if names_all_members(letter) and letter.lower is not None and lone_letter(letter.lower):
                yield letter


def _extremes(value: sympy.Basic, totals: Sequence[sympy.Basic]) -> set[sympy.Basic]:
    """Return a value, and what it is at each end of its index's range that all the sums share."""
    limits = [limit for total in totals for limit in total.limits]
    indices = {limit[0] for limit in limits}
    found = {value}
    if len(value.free_symbols & indices) != 1:
        return found
    own = [limit for limit in limits if value.has(limit[0])]
    for position in (1, 2):
        end, *others = {limit[position] for limit in own}
        # An inner range may be empty, so an end that moves with another index need not be reached.
        if not others and end.is_finite and not end.has(*indices):
            found.add(value.subs(own[0][0], end))
    return found


def values_taken(
    reader: Reader, clauses: Sequence[Tree], claimed: sympy.Tuple
) -> dict[str, set[sympy.Basic]]:
    """Return the values that a claim gives to each parameter or index that it lacks itself."""
    totals = list(claimed.atoms(sympy.Sum, sympy.Product))
    taken: dict[tuple[str, str], set[sympy.Basic]] = defaultdict(set)
    for place, values in reader.usage.arguments.items():
        for value in values:
            taken[place] |= _extremes(value, totals)
    for letter in _restricted_families(clauses):
        place = (letter.name, str(lone_letter(letter.lower)))
        for member in members_in(reader, letter, claimed):
            if (subscript := _index_of(member)) is None:
                continue
            taken[place].add(subscript)
            for total in totals:
                if total.has(member):
                    taken[place] |= _extremes(subscript, [total])
    by_index: dict[str, set[sympy.Basic]] = defaultdict(set)
    for (name, index), values in taken.items():
        if index not in reader.notation.symbols:
            # A member with a definition of its own, such as a_0 = 5, does not need the clause.
            defined = reader.notation.functions
            by_index[index] |= {at for at in values if Shape(f"{name}_{at}") not in defined}
    return by_index


def _never_holds(test: sympy.Basic, counts: set[sympy.Symbol]) -> bool:
    whole = as_counts(test, counts)
    by_signs = {each: each.func(each.lhs - each.rhs, 0) for each in whole.atoms(Relational)}
    return whole.xreplace(by_signs) is sympy.false


def require_within(reader: Reader, clause: Tree, taken: dict[str, set[sympy.Basic]]) -> None:
    """Refuse a claim that uses a definition or a family where a clause rules its index out."""
    if not relations(clause):
        return
    for name in set(map(lone_letter, sides(clause))) & set(taken):
        for value in sympy.ordered(taken[str(name)]):
            aside = Reader(reader.notation.copy()).within({str(name): value})
            if value.is_real and _never_holds(condition(aside, [clause]), reader.usage.counts):
                raise Unreadable(
                    f"the claim uses this clause at {value}, which is outside its range. "
                    "Widen the range"
                )
