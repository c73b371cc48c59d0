"""The hypotheses of a claim that are conditions, read once its sides are known."""

from collections.abc import Iterator, Sequence

import sympy
from lark import Tree

from qfmsym.proof.indexed import Entry
from qfmsym.proof.reading.conditions import condition
from qfmsym.proof.reading.declarations import declarations, names_all_members
from qfmsym.proof.reading.definitions import Definition
from qfmsym.proof.reading.expressions import Reader
from qfmsym.proof.reading.notation import Shape
from qfmsym.proof.reading.scripts import Scripts, letters
from qfmsym.proof.reading.spellings import Unreadable
from qfmsym.proof.reading.syntax import relations, sides

_ONLY_SIGNS = r"a family in a sum takes only a sign or a set of numbers, as in p_k > 0 or a_k \in \mathbb{Z}"


def _subject(item: Tree) -> Scripts | None:
    """Return the letter of a clause that only says which values that letter takes."""
    if relations(item) == ["in"]:
        return Scripts.of_lone_letter(sides(item)[0])
    return next((each.letter for each in declarations(item) if each.is_complete), None)


def is_needed(reader: Reader, item: Tree) -> bool:
    """Tell whether a clause must be read. One that declares a letter which is not in use need not."""
    letter = _subject(item)
    if letter is None or letter.lower is not None or letter.upper is not None:
        return True
    return letter.name in reader.notation.symbols or letter.spelling in reader.usage.definitions


def _family_letter(item: Tree) -> Scripts | None:
    """Return the one letter such as p_k that a clause is about, if its index stands for any."""
    found = list(letters(item))
    members = {letter.full_name: letter for letter in found if names_all_members(letter)}
    if len(members) != 1:
        return None
    (member,) = members.values()
    indices = [each.name for index in [*member.lower_indices, *member.upper_indices] for each in letters(index)]
    uses = sum(letter.full_name == member.full_name for letter in found)
    in_other_places = sum(letter.full_name in indices for letter in found) - uses * len(indices)
    return None if in_other_places else member


def _members(reader: Reader, letter: Scripts, claimed: sympy.Tuple) -> Iterator[sympy.Expr]:
    """Yield the members of a letter's family that a claim has."""
    for name, symbol in reader.notation.symbols.items():
        if name.startswith(f"{letter.name}_"):
            yield symbol
    for entry in claimed.atoms(Entry):
        if entry.label.name == letter.spelling:
            if not entry.free_symbols <= claimed.free_symbols or letter.upper is not None:
                raise Unreadable(_ONLY_SIGNS)
            yield entry


def _require_complex_family(reader: Reader, item: Tree) -> None:
    """Refuse one complex member in a family whose entries are real."""
    for letter, facts, _ in declarations(item):
        is_real_family = letter.name in reader.notation.families and reader.notation.label(letter).is_real
        if letter.lower is not None and is_real_family and set(facts) == {"complex"}:
            raise Unreadable(rf"{letter.name} is a family. Declare all of it, as in {letter.name}_k \in \mathbb{{C}}")


def as_condition(reader: Reader, item: Tree, claimed: Sequence[sympy.Basic]) -> sympy.Basic:
    """Read a clause. One on a family holds for each member that the ``claimed`` sides have."""
    both = sympy.Tuple(*claimed)
    _require_complex_family(reader, item)
    subject = _subject(item)
    if subject is not None and any(each.is_complete for each in declarations(item)):
        is_defined = isinstance(reader.notation.functions.get(Shape(subject.full_name)), Definition)
        is_any_member = names_all_members(subject) or f"{subject.name}_…" in reader.notation.facts
        if is_any_member and not is_defined:
            return sympy.true
    letter = _family_letter(item)
    if letter is not None and (members := list(_members(reader, letter, both))):
        return sympy.And(*(condition(reader.within({letter.full_name: each}), [item]) for each in members))
    found = condition(reader, [item])
    if any(entry.free_symbols - both.free_symbols for entry in found.atoms(Entry)):
        raise Unreadable(_ONLY_SIGNS)
    return found
