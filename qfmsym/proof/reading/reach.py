"""How far a general clause reaches: "a_k = k for k ≥ 1" says nothing of a_0."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import sympy
from lark import Tree
from sympy.core.relational import Relational

from qfmsym.proof.indexed import Entry
from qfmsym.proof.reading.bounds import as_counts
from qfmsym.proof.reading.conditions import condition
from qfmsym.proof.reading.declarations import declarations, names_all_members
from qfmsym.proof.reading.domain import members_in
from qfmsym.proof.reading.expressions import Reader
from qfmsym.proof.reading.notation import Shape
from qfmsym.proof.reading.scripts import Scripts, letters
from qfmsym.proof.reading.spellings import Unreadable
from qfmsym.proof.reading.syntax import lone_letter, relations, sides


def _index_of(member: sympy.Expr) -> sympy.Expr | None:
    if isinstance(member, Entry):
        return member.args[1]
    subscript = str(member).partition("_")[2]
    return sympy.Integer(subscript) if subscript.isdigit() else None


def _restricted_families(clauses: Sequence[Tree]) -> Iterator[Scripts]:
    """Yield each letter such as p_k of which a clause says more than that it is real or complex."""
    for clause in clauses:
        if any(each.is_complete and set(each.facts) <= {"real", "complex"} for each in declarations(clause)):
            continue
        for letter in letters(clause):
            if names_all_members(letter) and letter.lower is not None and lone_letter(letter.lower):
                yield letter


def values_taken(reader: Reader, clauses: Sequence[Tree], claimed: sympy.Tuple) -> dict[str, set[sympy.Basic]]:
    """Return the values that a claim gives to each parameter or index which it does not have itself."""
    taken = defaultdict(set, {place: set(values) for place, values in reader.usage.arguments.items()})
    for letter in _restricted_families(clauses):
        indices = map(_index_of, members_in(reader, letter, claimed))
        taken[letter.name, str(lone_letter(letter.lower))] |= {index for index in indices if index is not None}
    limits = [limit for total in claimed.atoms(sympy.Sum, sympy.Product) for limit in total.limits]
    for values in taken.values():
        for index, *ends in limits:
            moving = [value for value in values if value.has(index)]
            values |= {value.subs(index, end) for value in moving for end in ends if end.is_finite}
    by_index: dict[str, set[sympy.Basic]] = defaultdict(set)
    for (name, index), values in taken.items():
        if index not in reader.notation.symbols:
            # A member with a definition of its own, such as a_0 = 5, does not need the clause.
            by_index[index] |= {value for value in values if Shape(f"{name}_{value}") not in reader.notation.functions}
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
                raise Unreadable(f"the claim uses this clause at {value}, which is outside its range. Widen the range")
