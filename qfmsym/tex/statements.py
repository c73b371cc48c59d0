"""Whole claims: chains of relations, with the declarations and conditions that go with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import sympy
from lark import Tree

from qfmsym.core.errors import QfmsymError
from qfmsym.proof.model.assumptions import assumed_symbols
from qfmsym.proof.model.hypotheses import Reading
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.statement import RELATIONS, Statement
from qfmsym.symbolic.indexed import BigO
from qfmsym.tex import clauses, domain, reach, roots, sorting, tendencies
from qfmsym.tex.declarations import declare, define
from qfmsym.tex.formulas import limits
from qfmsym.tex.formulas.conditions import is_congruence, remainder
from qfmsym.tex.formulas.expressions import Reader
from qfmsym.tex.formulas.families import add_indexed_families
from qfmsym.tex.formulas.notation import Notation
from qfmsym.tex.guards import excerpt_of, well_formed, while_reading
from qfmsym.tex.matching import matched, meaning
from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.syntax import Item, parse, relations, sides

T = TypeVar("T")

_MAX_LENGTH = 20_000


class _Quoted(NamedTuple):
    """This pairs a tree with the text that an error about it quotes."""

    text: str
    tree: Tree


class _Chain(NamedTuple):
    """These relations and SymPy formulas are claimed to be equal, one to the next."""

    parts: list[_Quoted | sympy.Basic]
    # The error to give if the chain fails, because it may then have been meant as a condition.
    doubt: str | None = None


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
    for part in chain.parts:
        if values:
            signs.append("=")
        if not isinstance(part, _Quoted):
            values.append(matched(reader, part))
            continue
        with while_reading(part.text):
            if is_congruence(part.tree) and len(chain.parts) > 1:
                raise Unreadable("a congruence must be the whole claim")
            own_values, own_signs = _sides_and_signs(reader, part.tree)
        values += own_values
        signs += own_signs
    return Statement(tuple(values), tuple(signs))


class Context:
    """A notation with what the clauses of ``where`` add to it, in which texts are then read."""

    def __init__(self, notation: Notation, where: Sequence[str]) -> None:
        self._given = notation
        self._stated: list[_Quoted] = []
        for text in where:
            with while_reading(text):
                items = clauses.relations_of(self._parsed(text))
            self._stated += [_Quoted(text, item.tree) for item in items]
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
        """Read again until nothing new turns up, such as that the λ of λ_1 is a family."""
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
            reader.usage.require_clear_upper_indices()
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
        ``conditions`` are further hypotheses, in SymPy. If the claim is ``asymptotic``, its text
        may state a limit for a plain equation.
        """
        chains, hypotheses = self._sorted_out(parts)
        self._take_in([*self._stated, *hypotheses])
        text = " = ".join(part for part in parts if isinstance(part, str))
        read = partial(self._read, text=text, chains=chains, given=conditions)
        distinct: dict[tuple[Any, ...], Reading] = {}
        for notation in roots.with_each_root(self.notation, self._given):
            for reading in self._settled(text, notation, read):
                distinct.setdefault((reading.statement, *reading.meanings.values()), reading)
        readings = list(distinct.values())

        states_limit = any(relations(tree) == ["to"] for _, tree in hypotheses)
        if states_limit and not asymptotic:
            with while_reading(text):
                _require_limit_in_use([reading.statement for reading in readings])
        possible = [reading for reading in readings if reading.statement.domain is not sympy.false]
        return possible or readings

    def _sorted_out(self, parts: Sequence[Any]) -> tuple[list[_Chain], list[_Quoted]]:
        """Return the claims that the parts make, and the hypotheses that their texts add."""
        main = _Chain([])
        further: list[_Chain] = []
        hypotheses: list[_Quoted] = []
        for part in parts:
            if not isinstance(part, str):
                main.parts.append(part)
                continue
            stated = [tree for _, tree in [*self._stated, *hypotheses]]
            with while_reading(part):
                text = sorting.sorted_out(self._parsed(part), self._given, stated)
            main.parts.append(_Quoted(part, text.claims[0]))
            for tree in text.claims[1:]:
                doubt = f"Cannot read '{excerpt_of(part)}': {sorting.doubt_about(tree)}."
                further.append(
                    _Chain([_Quoted(part, tree)], doubt if tree in text.doubtful else None)
                )
            hypotheses += [_Quoted(part, tree) for tree in text.hypotheses]
        return [main, *further], hypotheses

    def _limit(self, reader: Reader) -> limits.Tendency | None:
        found = set()
        for text, tree in self._conditions:
            if relations(tree) == ["to"]:
                with while_reading(text):
                    found.add(limits.tendency(reader, tree))
                    if len(found) > 1:
                        raise Unreadable("only one symbol can tend to a limit")
        return found.pop() if found else None

    def _domain(self, reader: Reader, claimed: Sequence[sympy.Basic]) -> Iterator[sympy.Basic]:
        """Yield the conditions. Reading one may bring a letter into use, and so need another."""
        waiting = [clause for clause in self._conditions if relations(clause.tree) != ["to"]]
        trees = [clause.tree for clause in waiting]
        taken = reach.values_taken(reader, trees, sympy.Tuple(*claimed))
        for text, tree in waiting:
            with while_reading(text):
                reach.require_within(reader, tree, taken)
        while needed := [clause for clause in waiting if domain.is_needed(reader, clause.tree)]:
            for text, tree in needed:
                with while_reading(text):
                    yield well_formed(domain.as_condition(reader, tree, claimed))
            waiting = [clause for clause in waiting if clause not in needed]
        yield from roots.conditions_for_real_roots(reader)

    def _read(
        self, reader: Reader, text: str, chains: Sequence[_Chain], given: Sequence[sympy.Basic]
    ) -> list[Reading]:
        """Read each chain, with the hypotheses that they all share."""
        statements = [_chained(reader, chain) for chain in chains]
        meanings = {symbol: meaning(reader, symbol) for symbol in self._given.symbols.values()}
        tendency = self._limit(reader)
        claimed = [side for statement in statements for side in statement.sides]
        conditions = list(self._domain(reader, claimed))
        conditions += [matched(reader, condition) for condition in given]
        limit = None
        if tendency is not None:
            limit = Limit(tendency.variable, tendency.point)
            conditions.append(tendencies.side_condition(tendency))
            if any("to" in statement.relations for statement in statements):
                limits.note_sequence(reader, tendency)

        usage = reader.usage
        readings = []
        for chain, statement in zip(chains, statements):
            with while_reading(text):
                tendencies.require_bound_variables(sympy.Tuple(*statement.sides), usage.counts)
            values = [tendencies.with_limits_of_orders(side, limit) for side in statement.sides]
            reading = Reading(
                Statement(tuple(values), statement.relations, sympy.And(*conditions), limit),
                definitions=usage.definitions,
                constants=dict(usage.constants),
                counts=usage.counts,
                meanings=meanings,
                doubt=chain.doubt,
            )
            readings.append(reading)
        return readings


def _require_limit_in_use(statements: Sequence[Statement]) -> None:
    r"""Refuse ``n \to \infty`` after equations that have no ∼, → or O-term for it to apply to."""
    for statement in statements:
        if "~" in statement.relations or "to" in statement.relations:
            return
        if sympy.Tuple(*statement.sides).has(BigO, sympy.Limit):
            return
    raise Unreadable(
        r"it is ambiguous what holds in the limit, as the claim has no \sim, \to, \lim or O-term"
    )
