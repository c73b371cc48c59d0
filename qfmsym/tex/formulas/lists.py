r"""Sets that are written as lists, such as ``\{\pm 1\}`` or ``\{1, 3, \dots, 2n - 1\}``."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import sympy
from lark import Token, Tree

from qfmsym.symbolic.indexed import Collection, Entry
from qfmsym.tex.formulas import bounds, sizes
from qfmsym.tex.parsing.scripts import Scripts
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import Node, kind, lone, lone_kind, pieces, written

if TYPE_CHECKING:
    from qfmsym.tex.formulas.expressions import Reader

_DOTS = (
    r"the dots are ambiguous: they stand for equal steps. Write the set as \{f(k) \mid k \in [n]\}"
)
_MOVING = "…"  # the name under which the index of a list of entries is bound


def is_dots(item: Node) -> bool:
    return lone_kind(item) == "DOTS"


def signed(reader: "Reader", item: Tree) -> list[sympy.Expr]:
    """Return the value of an item, or both its values if it starts with ±."""
    if item.children[0] != r"\pm":
        return [reader(item)]
    return [reader(Tree("sum", [Token("SIGN", sign), *item.children[1:]])) for sign in "+-"]


def _entries_of_a_family(reader: "Reader", items: Sequence[Tree]) -> Collection | None:
    """Read λ_1, λ_2, …, λ_d as λ_j, with j from the first subscript to the last."""
    letters = [Scripts.of_lone_letter(item) for item in items]
    subscripts = [
        letter.lower for letter in letters if letter is not None and letter.lower is not None
    ]
    if len(subscripts) < len(items):
        return None
    moving = Tree("down", [Token("LETTER", _MOVING)])
    general_terms = set()
    for item in items:
        parts = pieces(item)[0].children
        general = [moving if kind(part) == "down" else part for part in parts]
        general_terms.add(Tree("piece", general))
    first, *others, last = map(reader, subscripts)
    are_consecutive = all(other in (first + k, last - 1) for k, other in enumerate(others, 1))
    if len(general_terms) > 1 or not are_consecutive:
        raise Unreadable(_DOTS)
    index = sympy.Dummy("j", integer=True)
    element = reader.within({_MOVING: index}).term([general_terms.pop()])
    low = bounds.least_above(reader, first, is_strict=False)
    return Collection(element, [(index, low, bounds.last_up_to(reader, last))])


def _may_follow_last_term(head: list[sympy.Expr], last: sympy.Expr) -> bool:
    """Tell whether the first values fit a last one that is not linear, as in 1, 3, …, 3^n."""
    if len(head) < 2:
        return False
    for symbol in last.free_symbols - sympy.Tuple(*head).free_symbols:
        is_exponential = any(power.exp.has(symbol) for power in last.atoms(sympy.Pow))
        if last.diff(symbol, 2) == 0 or (head == [0, 1] and is_exponential):
            continue
        for start in range(4):
            if all(last.subs(symbol, start + k) == value for k, value in enumerate(head)):
                return True
    return False


def _progression(reader: "Reader", head: list[sympy.Expr], tail: list[sympy.Expr]) -> Collection:
    """Return the equal steps from the values before the dots to those after them, if any."""
    steps = {sympy.expand(b - a) for values in (head, tail) for a, b in pairwise(values)}
    if len(steps) > 1 or steps == {0} or sympy.Tuple(*head).has(Entry) or not (steps or tail):
        raise Unreadable(_DOTS)
    step = min(steps, default=sympy.S.One)
    index = sympy.Dummy("j", integer=True)
    if not tail:
        return Collection(head[0] + step * index, [(index, 0, sympy.oo)])
    if _may_follow_last_term(head, tail[-1]):
        raise Unreadable(
            "the dots are ambiguous: the values may go in equal steps or not. Give a third one"
        )
    count = sympy.cancel((tail[-1] - head[0]) / step)
    for_positive_symbols = bounds.as_counts(count, count.free_symbols, positive=True)
    runs_backwards = count != 0 and for_positive_symbols.is_nonpositive
    if runs_backwards or (count.is_number and not count.is_integer):
        raise Unreadable(
            f"the dots are ambiguous, as steps of {step} do not lead to {tail[-1]}. "
            "Give more values"
        )
    return Collection(head[0] + step * index, [(index, 0, bounds.last_up_to(reader, count))])


def listed(reader: "Reader", items: Sequence[Tree]) -> Collection:
    """Read a list of values. With dots it goes in equal steps, or lists entries of a family."""
    dots = [position for position, item in enumerate(items) if is_dots(item)]
    if not dots:
        return Collection.of([value for item in items for value in signed(reader, item)])
    if len(dots) > 1 or dots[0] == 0:
        raise Unreadable("dots need a value before them, and may stand only once")
    before = items[: dots[0]]
    after = items[dots[0] + 1 :]
    if after and (of_a_family := _entries_of_a_family(reader, [*before, *after])):
        return of_a_family
    head = [sizes.expandable(reader(item)) for item in before]
    tail = [sizes.expandable(reader(item)) for item in after]
    return _progression(reader, head, tail)


def collection(reader: "Reader", node: Node) -> Collection:
    """Read the set after ∈, where [d] is 1 … d."""
    if lone_kind(node) == "square":
        return Collection.between(1, bounds.last_up_to(reader, reader(lone(node))))
    value = reader(node)
    if not isinstance(value, Collection):
        raise Unreadable(f"'{written(node)}' is not a known finite set")
    return value.renewed()
