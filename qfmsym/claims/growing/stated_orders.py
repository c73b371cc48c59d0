"""A range of frequencies that is stated by its order, as in ω = O(√L) or ω = o(L^(3/4))."""

from dataclasses import replace

import sympy
from sympy.core.relational import Relational

from qfmsym.claims.counting.notation import LittleO, counts_in
from qfmsym.core.errors import QfmsymError
from qfmsym.proof.model.statement import Statement
from qfmsym.symbolic.indexed import BigO

_REMEDY = r"as in \omega = O(\sqrt{L}) or |\omega| = o(L^{3/4})"


def _bound(term: sympy.Expr, depth: sympy.Symbol) -> sympy.Expr:
    """Return a bound that is about as wide as an O-term or o-term allows."""
    size = abs(term.args[0])
    if isinstance(term, BigO):
        return 10 * size
    # This factor tends to 0 more slowly than any power of the depth, or a usual one of its log.
    return size / (1000 * sympy.log(depth) ** sympy.Rational(1, 10))


def _as_inequality(relation: Relational, depth: sympy.Symbol) -> sympy.Basic:
    if isinstance(relation, sympy.Eq):
        value, term = sorted(relation.args, key=lambda side: side.has(BigO, LittleO))
        value = abs(value)
    elif isinstance(relation, sympy.Ne):
        value = relation.lhs
        term = None  # "≠" bounds nothing, and is refused below
    else:
        value, term = relation.lts, relation.gts
    if not isinstance(term, BigO | LittleO) or value.has(BigO, LittleO):
        raise QfmsymError(
            f"An order in a condition must be a whole upper bound, {_REMEDY}; got {relation}."
        )
    return value <= _bound(term, depth)


def states_an_order(statement: Statement) -> bool:
    """Tell whether a statement has an order in a frequency or in a condition, or has an o-term."""
    sides = sympy.Tuple(*statement.sides)
    return sides.has(LittleO) or sympy.Tuple(statement.domain, *counts_in(sides)).has(BigO, LittleO)


def with_orders_as_bounds(statement: Statement, depth: sympy.Symbol) -> Statement:
    """Return the statement with an inequality in place of each order that restricts a frequency."""
    sides = sympy.Tuple(*statement.sides)
    if sides.has(LittleO) or sympy.Tuple(*counts_in(sides)).has(BigO):
        raise QfmsymError(
            f"An o-term, or an order in a frequency, must be a condition of its own, {_REMEDY}; "
            rf"got {statement!r}. Write f \sim g for f = g (1 + o(1))."
        )
    is_asymptotic = sides.has(BigO, sympy.Order) or set(statement.relations) <= {"~", "to"}
    if not is_asymptotic:
        raise QfmsymError(
            f"An order can restrict the frequency of an asymptotic claim only; got {statement!r}. "
            "Give the range by an inequality."
        )
    stated = (
        relation for relation in statement.domain.atoms(Relational) if relation.has(BigO, LittleO)
    )
    bounds = {relation: _as_inequality(relation, depth) for relation in stated}
    return replace(statement, domain=statement.domain.xreplace(bounds))
