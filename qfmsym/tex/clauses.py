"""Which of the relations that follow a claim in one text are its hypotheses, and which are claims."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lark import Token, Tree

from qfmsym.tex.formulas.binders import index_names
from qfmsym.tex.formulas.conditions import distributed, is_congruence, require_no_shared_bounds
from qfmsym.tex.formulas.definitions import Definition, as_definition
from qfmsym.tex.formulas.lists import is_dots
from qfmsym.tex.formulas.notation import CONSTANTS, UNNAMED_INDEX, Notation, Shape
from qfmsym.tex.parsing.scripts import Scripts, letters
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import (
    Item,
    Node,
    kind,
    lone,
    lone_kind,
    relations,
    sides,
    tokens_of,
    written,
)

_BOUNDS = {"<", "<=", ">", ">="}


def _joined_by_and(items: Sequence[Item]) -> Iterator[Item]:
    for tree, is_introduced in items:
        for part in tree.children[::2] if kind(tree) == "both" else [tree]:
            yield Item(part, is_introduced)


def _side(piece: Tree) -> Tree:
    return Tree("sum", [Tree("term", [piece])])


def _as_a_family(first: Tree, last: Tree) -> list[Tree]:
    r"""Return ``c_1, \dots, c_n > 0`` as a relation for any member, and the range of its index."""
    start = Scripts.of_lone_letter(first)
    end = Scripts.of_lone_letter(sides(last)[0])
    if (
        start is None
        or end is None
        or start.name != end.name
        or start.lower is None
        or end.lower is None
    ):
        raise Unreadable(r"dots in a clause must list a family, as in c_1, \dots, c_n > 0")
    index = Token("LETTER", UNNAMED_INDEX + end.name)
    member = Tree("piece", [end.atom, Tree("down", [index]), *end.after])
    ends = Tree("square", [Tree("items", [start.lower, end.lower])])
    in_range = [_side(Tree("piece", [index])), Token("REL", "in"), _side(Tree("piece", [ends]))]
    return [Tree("relation", [_side(member), *last.children[1:]]), Tree("relation", in_range)]


def relations_of(items: Sequence[Item]) -> list[Item]:
    """Return one item for each relation, where several names may share one, as in a, b > 0."""
    found = []
    group: list[Item] = []
    for item in _joined_by_and(items):
        group.append(item)
        if kind(item.tree) == "sum":
            continue
        trees = [each.tree for each in group]
        if any(map(is_dots, trees[:-1])):
            trees = _as_a_family(trees[0], trees[-1])
        found += [Item(tree, group[0].is_introduced) for tree in distributed(trees)]
        group = []
    says_for_all = (
        bool(group)
        and group[0].is_introduced
        and all(Scripts.of_lone_letter(each.tree) for each in group)
    )
    if group and not says_for_all:
        raise Unreadable(
            f"'{written(group[0].tree)}' stands where a condition is needed. Write decimals with a point"
        )
    require_no_shared_bounds([item.tree for item in found])
    return found


def _free_letters(node: Node) -> list[Scripts]:
    """Return the letters of a node, apart from constants and the letters in subscripts."""
    found = list(letters(node))
    for scripts in list(found):
        for inner in [] if scripts.lower is None else letters(scripts.lower):
            if inner in found:
                found.remove(inner)
    return [scripts for scripts in found if scripts.full_name not in CONSTANTS]


def _ambiguous(item: Tree) -> Unreadable:
    return Unreadable(
        f"it is ambiguous whether '{written(item)}' is a condition or a further claim. "
        r"Put \text{for} before a condition or pass it as 'where', and check a claim by itself"
    )


class _Sorter:
    """Tells hypotheses from claims, given what is already defined and which names the text uses."""

    def __init__(self, notation: Notation, defined: set[Shape], trees: Sequence[Tree]) -> None:
        self._notation = notation
        self._defined = set(defined)
        self._used = Counter(each.name for tree in trees for each in letters(tree))
        self._equated = Counter(
            definition.head.name for tree in trees if (definition := as_definition(tree))
        )

    def _is_new(self, definition: Definition, item: Tree) -> bool:
        name = definition.head.name
        if definition.shape in self._defined or name in self._notation.reserved:
            return False
        if definition.shape.name in (*CONSTANTS, "Gamma"):
            return False
        if definition.head.lower is not None and Shape(name, lower=True) in self._defined:
            return False
        if definition.head.accent == "bar" and definition.head.bare_letter in tokens_of(
            definition.body
        ):
            return definition.head.lower is None and any(
                token.type == "BIG" for token in tokens_of(item)
            )
        if definition.head.primes and definition.shape.called and self._equated[name.rstrip("'")]:
            return False  # f'(x) is the derivative of f
        has_meaning = {definition.shape, Shape(name, lower=True)} & set(self._notation.functions)
        return not has_meaning or self._used[name] > self._equated[name]

    def _is_function(self, scripts: Scripts) -> bool:
        shapes = self._defined | set(self._notation.functions)
        is_called = any(
            shape.called and shape.name in (scripts.name, scripts.full_name) for shape in shapes
        )
        return (
            is_called
            or scripts.name in ("Gamma", "O")
            or Shape(scripts.name, lower=True) in self._defined
        )

    def _is_in_use(self, scripts: Scripts) -> bool:
        """Tell whether a letter of one relation also stands in another, or came with the claim."""
        return self._used[scripts.name] > 1 or scripts.full_name in self._notation.symbols

    def _bounds_a_letter(self, item: Tree) -> bool:
        """Tell whether an inequality bounds a free letter by others, as −L ≤ ω ≤ L does."""
        if not set(relations(item)) <= _BOUNDS:
            return False
        uses = Counter(each.full_name for each in _free_letters(item))
        has_meaning = {shape.name for shape in (*self._defined, *self._notation.functions)}
        for side in sides(item):
            bounded = lone(side).children[1] if lone_kind(side) == "fenced" else side
            letter = Scripts.of_lone_letter(bounded)
            if letter is None or letter.after or {letter.name, letter.full_name} & has_meaning:
                continue
            if uses[letter.full_name] == 1:
                return True
        return False

    def _restricts(self, item: Tree) -> bool:
        """Tell whether a relation only narrows its symbols down, so that no author would claim it."""
        if kind(item) != "relation":
            if all(map(self._restricts, item.children[::2])):
                return True
            raise _ambiguous(item)
        signs = relations(item)
        found = _free_letters(item)
        kinds = {token.type for token in tokens_of(item)}
        if not found or {"~", "subset"} & set(signs):
            return False
        if signs in (["in"], ["not_in"]):
            return not any(each.name in self._notation.reserved for each in letters(sides(item)[0]))
        if any(each.name in self._notation.reserved for each in found):
            return False
        if signs == ["!="]:
            before, after = (
                {each.full_name for each in _free_letters(side)} for side in sides(item)
            )
            if before & after:
                raise _ambiguous(item)
            return True
        if signs == ["to"]:
            return Scripts.of_lone_letter(sides(item)[0]) is not None and not self._is_function(
                found[0]
            )
        if "BIG" in kinds:
            indices = {
                name for term in item.find_data("term") for name in index_names(term.children)
            }
            has_family = any(
                each.lower is not None and indices & set(tokens_of(each.lower)) for each in found
            )
            if has_family and not _free_letters(sides(item)[-1]):  # such as a normalisation
                raise _ambiguous(item)
            return False
        if self._bounds_a_letter(item):
            return True
        has_function = (
            "FUNCTION" in kinds
            or r"\binom" in tokens_of(item)
            or any(map(self._is_function, found))
        )
        if max(Counter(each.full_name for each in found).values()) > 1:
            is_plain = (
                not has_function
                and not any(item.find_data("up"))
                and not kinds & {"OPEN", "FRAC", "MARK"}
            )
            if is_plain and set(signs) <= _BOUNDS:  # such as −a ≤ x − y ≤ a
                raise _ambiguous(item)
            return False

        if signs == ["="] and has_function and "gcd" not in tokens_of(item):
            return False
        left = sides(item)[0]
        if lone_kind(left) == "fenced":
            left = lone(left).children[1]
        head = Scripts.of_lone_letter(left)
        is_about_a_letter = head is not None and not head.after
        if is_congruence(item) and not is_about_a_letter:
            raise _ambiguous(item)
        is_about_other_letters = not any(map(self._is_in_use, found))
        is_exponential = any(
            any(letters(power)) for power in item.find_data("up")
        ) or "!" in tokens_of(item)
        if (has_function or is_exponential or is_about_other_letters) and not is_about_a_letter:
            raise _ambiguous(item)
        if signs == ["="] and (not is_about_a_letter or Shape(found[0].full_name) in self._defined):
            raise _ambiguous(item)
        return True

    def role(self, item: Item) -> str:
        """Return "definition", "condition" or "claim"."""
        definition = as_definition(item.tree)
        if definition is not None and (item.is_introduced or self._is_new(definition, item.tree)):
            self._defined.add(definition.shape)
            return "definition"
        if definition is not None and definition.shape not in self._defined:
            return "claim"
        return "condition" if item.is_introduced or self._restricts(item.tree) else "claim"


def sorted_out(
    items: Sequence[Item], notation: Notation, stated: Sequence[Tree]
) -> tuple[list[Tree], list[Tree]]:
    """Return the claims and the hypotheses of a text. ``stated`` has the hypotheses given beside it."""
    first, *others = _joined_by_and(items)
    if first.is_introduced:
        raise Unreadable("it starts with a condition. Put the claim first")
    if kind(first.tree) == "either":
        raise Unreadable("a claim cannot have 'or' in it")
    defined = {definition.shape for tree in stated if (definition := as_definition(tree))}
    trees = [*stated, *(item.tree for item in items)]
    sorter = _Sorter(notation, defined, trees)

    claims = [first.tree]
    hypotheses = []
    conditions_after: set[int] = set()  # the numbers of the claims that conditions follow
    follows_word = False
    for item in relations_of(others):
        role = sorter.role(item)
        is_joined_to_claim = kind(items[0].tree) == "both" and item.tree in items[0].tree.children
        if (role == "claim" and follows_word) or (role == "condition" and is_joined_to_claim):
            raise _ambiguous(item.tree)
        follows_word = follows_word or item.is_introduced
        if role == "claim":
            claims.append(item.tree)
            continue
        hypotheses.append(item.tree)
        if role == "condition":
            conditions_after.add(len(claims))
    if len(conditions_after) > 1:
        raise Unreadable(
            "it is ambiguous which conditions go with which claim. Check each claim by itself"
        )
    return claims, hypotheses
