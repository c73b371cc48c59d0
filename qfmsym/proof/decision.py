"""The method that decides each kind of relation."""

from collections.abc import Iterator

import sympy

from qfmsym.errors import QfmsymError
from qfmsym.proof.domains import relevant
from qfmsym.proof.identities import INSTANCES, decide_identity
from qfmsym.proof.indexed import BigO
from qfmsym.proof.instances import on_instances, points
from qfmsym.proof.limits import Limit, decide_limit
from qfmsym.proof.sets import decide_sets
from qfmsym.proof.statement import Link, Statement
from qfmsym.proof.verdict import Verdict, weakest


def links_of(statement: Statement) -> Iterator[Link]:
    """Yield the links of a statement in the form that the methods take."""
    for lhs, relation, rhs in statement.links():
        if relation in ("~", "to"):  # any bounded factor may stand for an O
            lhs, rhs = (side.replace(BigO, lambda size, *_: size * sympy.Dummy("c", real=True)) for side in (lhs, rhs))
            yield (lhs + 1, "~", rhs + 1) if relation == "to" and rhs == 0 else (lhs, "~", rhs)
        else:
            yield lhs, relation, rhs


def default_limit(symbols: set[sympy.Symbol]) -> Limit:
    """L, or else the only symbol, or the only whole one, tends to infinity."""
    for found in ([s for s in symbols if s.name == "L"], symbols, [s for s in symbols if s.is_integer]):
        if len(found) == 1:
            return Limit(*found)
    names = ", ".join(sorted(map(str, symbols))) or "no symbol"
    raise QfmsymError(rf"Say what tends to infinity, by asymptotic=symbol or a clause like n \to \infty; got {names}.")


def decide_link(link: Link, statement: Statement, instances: int = INSTANCES) -> Verdict:
    lhs, relation, rhs = link
    domain = relevant(statement.domain, lhs.free_symbols | rhs.free_symbols)
    if isinstance(lhs, sympy.Set):
        return decide_sets(lhs, relation, rhs, points(sympy.Tuple(lhs, rhs, domain), min(instances, 300)), domain)
    if relation == "~":
        return decide_limit(lhs, rhs, statement.limit or default_limit(statement.free_symbols), domain)
    if relation == "=":
        return decide_identity(lhs, rhs, instances, domain)
    return on_instances(lhs, rhs, instances, domain, relation)


def decide(statement: Statement, instances: int = INSTANCES) -> Verdict:
    return weakest(decide_link(link, statement, instances) for link in links_of(statement))
