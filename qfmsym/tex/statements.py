"""Whole claims: chains of relations, with the declarations and conditions that go with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeVar

import sympy
from lark import Tree

from qfmsym.core.errors import QfmsymError
from qfmsym.proof.model.assumptions import assumed_symbols
from qfmsym.proof.model.hypotheses import Reading
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.statement import RELATIONS, Statement
from qfmsym.symbolic.indexed import BigO, Entry, family, labels
from qfmsym.tex import clauses, domain, reach, tendencies
from qfmsym.tex.declarations import declare, define
from qfmsym.tex.formulas import calculus
from qfmsym.tex.formulas.conditions import is_congruence, remainder
from qfmsym.tex.formulas.definitions import Definition
from qfmsym.tex.formulas.expressions import Reader
from qfmsym.tex.formulas.families import add_indexed_families, with_defined_members
from qfmsym.tex.formulas.notation import Notation, Shape, symbol_name
from qfmsym.tex.guards import well_formed, while_reading
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import Item, parse, relations, sides, written

T = TypeVar("T")

_MAX_LENGTH = 20_000
_MAX_ROOTS = 4


class _Quoted(NamedTuple):
    """A tree, with the text that an error about it quotes."""

    text: str
    tree: Tree


_Chain = list[_Quoted | sympy.Basic]
"""Relations and SymPy formulas that are claimed to be equal, one to the next."""


def _meaning(reader: Reader, symbol: sympy.Symbol) -> sympy.Basic:
    """Return what a SymPy symbol stands for: the symbol, definition or letter that has its name."""
    name = symbol_name(symbol)
    function = reader.notation.functions.get(Shape(name))
    if name in reader.notation.symbols or function is None:
        return reader.notation.symbols.get(name, symbol)
    with while_reading(name):
        value = function(reader) if isinstance(function, Definition) else function()
    reader.usage.definitions.setdefault(symbol.name, value)
    return value


def _member(reader: Reader, label: sympy.Symbol, *at: sympy.Expr) -> sympy.Expr:
    """Return a member of a SymPy formula's family, which a clause may define."""
    name = symbol_name(label)
    general = reader.notation.functions.get(Shape(name, lower=True))
    with while_reading(name):
        value = general(reader, *at) if isinstance(general, Definition) else Entry(label, *at)
        return with_defined_members(reader, name, list(at), value)


def _matched(reader: Reader, formula: sympy.Basic) -> sympy.Basic:
    meanings = {symbol: _meaning(reader, symbol) for symbol in formula.free_symbols}
    for label in labels(formula):
        facts = reader.notation.facts.get(f"{symbol_name(label)}_", {})
        if facts or not label.is_complex:
            meanings[label] = family(
                label.name, **facts if "complex" in facts else {"real": True} | facts
            )
    return formula.xreplace(meanings).replace(Entry, partial(_member, reader))


def _sides_and_signs(reader: Reader, tree: Tree) -> tuple[list[sympy.Basic], list[str]]:
    if is_congruence(tree):
        return [remainder(reader, tree), sympy.S.Zero], relations(tree)[:1]
    if unknown := set(relations(tree)) - set(RELATIONS):
        if unknown & {"in", "not_in", "modulo"}:
            raise Unreadable(
                r"\in and \pmod belong to a condition, and \pmod also to one congruence"
            )
        raise Unreadable(rf"{min(unknown)} states nothing exact. Use =, \sim, \le or an O-term")
    values = [well_formed(reader(side)) for side in sides(tree)]
    if not all(isinstance(value, sympy.Expr | sympy.Set) for value in values):
        raise Unreadable("it is neither a number nor a set")
    return values, relations(tree)


def _chained(reader: Reader, chain: _Chain) -> Statement:
    values: list[sympy.Basic] = []
    signs: list[str] = []
    for part in chain:
        if values:
            signs.append("=")
        if not isinstance(part, _Quoted):
            values.append(_matched(reader, part))
            continue
        with while_reading(part.text):
            if is_congruence(part.tree) and len(chain) > 1:
                raise Unreadable("a congruence must be the whole claim")
            own_values, own_signs = _sides_and_signs(reader, part.tree)
        values += own_values
        signs += own_signs
    return Statement(tuple(values), tuple(signs))


def _is_evidently_nonnegative(value: sympy.Expr) -> bool:
    termwise = value.replace(lambda part: isinstance(part, sympy.Sum), lambda part: part.function)
    return bool(termwise.is_nonnegative)


class Context:
    """A notation, together with what the clauses of ``where`` add to it. Texts are then read in it."""

    def __init__(self, notation: Notation, where: Sequence[str]) -> None:
        self._given = notation
        self._stated: list[_Quoted] = []
        for text in where:
            with while_reading(text):
                self._stated += [
                    _Quoted(text, item.tree) for item in clauses.relations_of(self._parsed(text))
                ]
        self._take_in(self._stated)

    def _parsed(self, text: str) -> list[Item]:
        if len(text) > _MAX_LENGTH:
            raise Unreadable(f"it is longer than {_MAX_LENGTH} characters")
        return parse(self._given.with_words(text))

    def _take_in(self, hypotheses: Sequence[_Quoted]) -> None:
        """Set the notation from the hypotheses, and keep those that are no definitions."""
        self.notation = self._given.copy()
        self._conditions: list[_Quoted] = []
        for text, tree in hypotheses:
            with while_reading(text):
                declare(self.notation, tree)
        for text, tree in hypotheses:
            with while_reading(text):
                if not define(self.notation, tree):
                    self._conditions.append(_Quoted(text, tree))

    def _settled(self, text: str, notation: Notation, read: Callable[[Reader], T]) -> T:
        """Read again until nothing new turns up. λ_1 is an entry only if λ turns out to be a family."""
        while True:
            reader = Reader(notation.copy())
            found = read(reader)
            seen = reader.notation
            add_indexed_families(seen, reader.usage)
            learned = replace(
                notation,
                families=seen.families,
                facts=seen.facts,
                has_real_roots=seen.has_real_roots,
            )
            if learned == notation:
                break
            notation = learned
        with while_reading(text):
            reader.usage.require_no_functions()
            reader.usage.require_no_transposes()
        return found

    def expression(self, text: str) -> Any:
        """Read a text that is one expression."""
        with while_reading(text):
            tree = Tree("items", [item.tree for item in self._parsed(text)])
            return self._settled(text, self.notation, lambda reader: well_formed(reader(tree)))

    def statement(self, *parts: Any) -> Statement:
        """Return the one claim that ``parts`` are equal."""
        first, *others = self.readings(parts)
        if others:
            raise QfmsymError(
                f"There are several claims where one is needed, such as {first.statement!r}."
            )
        return first.statement.xreplace(assumed_symbols(first.statement, first.counts))

    def readings(
        self, parts: Sequence[Any], conditions: Sequence[sympy.Basic] = (), asymptotic: bool = False
    ) -> list[Reading]:
        """Return the claim that ``parts`` are equal, and every further claim in their texts.

        Each comes once for each root of a defining equation that makes a difference to it.
        ``conditions`` are further hypotheses, in SymPy. If the claim is ``asymptotic``, its text may
        state a limit for a plain equation.
        """
        chains, hypotheses = self._sorted_out(parts)
        self._take_in([*self._stated, *hypotheses])
        text = " = ".join(part for part in parts if isinstance(part, str))
        found: dict[tuple[Any, ...], Reading] = {}
        for notation in self._with_each_root():
            for reading in self._settled(
                text, notation, lambda reader: self._read(text, reader, chains, conditions)
            ):
                found.setdefault((reading.statement, *reading.meanings.values()), reading)
        readings = list(found.values())
        if not asymptotic:
            with while_reading(text):
                _require_limit_in_use(hypotheses, readings)
        possible = [reading for reading in readings if reading.statement.domain is not sympy.false]
        return possible or readings

    def _sorted_out(self, parts: Sequence[Any]) -> tuple[list[_Chain], list[_Quoted]]:
        """Return the claims that the parts make, and the hypotheses that their texts add."""
        main: _Chain = []
        further: list[_Chain] = []
        hypotheses: list[_Quoted] = []
        for part in parts:
            if not isinstance(part, str):
                main.append(part)
                continue
            with while_reading(part):
                stated = [tree for _, tree in [*self._stated, *hypotheses]]
                (first, *others), own = clauses.sorted_out(self._parsed(part), self._given, stated)
            main.append(_Quoted(part, first))
            further += [[_Quoted(part, tree)] for tree in others]
            hypotheses += [_Quoted(part, tree) for tree in own]
        return [main, *further], hypotheses

    def _roots(self) -> dict[Shape, Definition]:
        """Return the definitions that give only the square of their name."""
        definitions = {
            shape: each
            for shape, each in self.notation.functions.items()
            if isinstance(each, Definition)
        }
        return {shape: each for shape, each in definitions.items() if each.root_sign is not None}

    def _with_each_root(self) -> Iterator[Notation]:
        """Yield the notation once for each choice of signs that such definitions leave open."""
        choices = []
        for shape, definition in self._roots().items():
            facts = self.notation.facts.get(shape.name, {})
            given = self._given.symbols.get(shape.name, sympy.Dummy())
            # A letter of the paper, such as the deviation s, keeps its sign.
            is_positive = given.is_nonnegative or {"positive", "nonnegative"} & set(facts)
            signs = [1] if is_positive or shape in self._given.functions else [1, -1]
            choices.append([replace(definition, root_sign=sign) for sign in signs])
        if sum(len(signs) > 1 for signs in choices) > _MAX_ROOTS:
            raise QfmsymError(
                f"At most {_MAX_ROOTS} names may be defined by their squares alone. Give their signs."
            )
        for chosen in product(*choices):
            functions = self.notation.functions | {
                definition.shape: definition for definition in chosen
            }
            yield replace(self.notation, functions=functions)

    def _limit(self, reader: Reader) -> calculus.Approach | None:
        found = set()
        for text, tree in self._conditions:
            if relations(tree) == ["to"]:
                with while_reading(text):
                    found.add(calculus.approach(reader, tree))
                    if len(found) > 1:
                        raise Unreadable("only one symbol can tend to a limit")
        return found.pop() if found else None

    def _domain(self, reader: Reader, claimed: Sequence[sympy.Basic]) -> Iterator[sympy.Basic]:
        """Yield the conditions. Reading one may bring a letter into use, and so need another."""
        waiting = [clause for clause in self._conditions if relations(clause.tree) != ["to"]]
        taken = reach.values_taken(
            reader, [clause.tree for clause in waiting], sympy.Tuple(*claimed)
        )
        for text, tree in waiting:
            with while_reading(text):
                reach.require_within(reader, tree, taken)
        while needed := [clause for clause in waiting if domain.is_needed(reader, clause.tree)]:
            for text, tree in needed:
                with while_reading(text):
                    yield well_formed(domain.as_condition(reader, tree, claimed))
            waiting = [clause for clause in waiting if clause not in needed]
        for shape, definition in self._roots().items():
            with while_reading(written(definition.body)):
                square = definition.given(reader)
                is_real = "complex" not in reader.notation.facts.get(shape.name, {})
                if is_real and not _is_evidently_nonnegative(square):
                    yield square >= 0

    def _read(
        self, text: str, reader: Reader, chains: Sequence[_Chain], given: Sequence[sympy.Basic]
    ) -> list[Reading]:
        statements = [_chained(reader, chain) for chain in chains]
        meanings = {symbol: _meaning(reader, symbol) for symbol in self._given.symbols.values()}
        approach = self._limit(reader)
        claimed = [side for statement in statements for side in statement.sides]
        conditions = [
            *self._domain(reader, claimed),
            *(_matched(reader, condition) for condition in given),
        ]
        limit = None
        if approach is not None:
            limit = Limit(approach.variable, approach.point)
            conditions.append(tendencies.side_condition(approach))
            if any("to" in statement.relations for statement in statements):
                calculus.note_sequence(reader, approach)

        usage = reader.usage
        readings = []
        for statement in statements:
            with while_reading(text):
                tendencies.require_bound_variables(sympy.Tuple(*statement.sides), usage.counts)
            values = tuple(
                tendencies.with_limits_of_orders(side, limit) for side in statement.sides
            )
            whole = Statement(values, statement.relations, sympy.And(*conditions), limit)
            readings.append(
                Reading(whole, usage.definitions, dict(usage.constants), usage.counts, meanings)
            )
        return readings


def _require_limit_in_use(hypotheses: Sequence[_Quoted], readings: Sequence[Reading]) -> None:
    r"""Refuse ``n \to \infty`` after an equation that has no ∼, → or O-term for it to apply to."""
    if not any(relations(tree) == ["to"] for _, tree in hypotheses):
        return
    for reading in readings:
        statement = reading.statement
        is_asymptotic = {"~", "to"} & set(statement.relations) or sympy.Tuple(*statement.sides).has(
            BigO, sympy.Limit
        )
        if is_asymptotic:
            return
    raise Unreadable(
        r"it is ambiguous what holds in the limit, as the claim has no \sim, \to, \lim or O-term"
    )
