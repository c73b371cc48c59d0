"""Asymptotic claims with a range that moves with the variable, as in k ≤ √n.

Such a claim is judged at each fixed k, and also with k at the edges of its range and inside it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy

from qfmsym.proof.model.verdict import Verdict, weakest
from qfmsym.proof.parameters import NO_INSTANCE

Decide = Callable[[sympy.Tuple, sympy.Basic], Verdict]
"""Decides a claim about two sides on a domain."""


def _edges(condition: sympy.Basic, symbol: sympy.Symbol) -> list[sympy.Expr] | None:
    """Return the values of ``symbol`` at which a condition changes, if they are known."""
    edges = []
    for relation in sorted(condition.atoms(sympy.Rel), key=sympy.default_sort_key):
        if not relation.has(symbol):
            continue
        gap = sympy.expand_mul(relation.lhs - relation.rhs)
        rest, part = gap.as_independent(symbol, as_Add=True)
        slope, power = part.as_independent(symbol, as_Add=False)
        if power == symbol:
            edges.append(-rest / slope)
        elif power in (abs(symbol), symbol**2):
            if power == abs(symbol):
                size = -rest / slope
            else:
                size = sympy.sqrt(-rest / slope)
            edges += [size, -size]
        else:
            return None
    return edges


def _places(edges: list[sympy.Expr], symbol: sympy.Symbol) -> Iterator[sympy.Expr]:
    """Yield values at each edge and on both sides of it. Those outside the range do no harm."""
    for edge in edges:
        for place in (edge, edge / 2, 2 * edge, edge - 1, edge + 1):
            yield sympy.floor(place) if symbol.is_integer else place


def _with_signs_of(symbol: sympy.Symbol, place: sympy.Expr) -> sympy.Basic:
    """Return the conditions that the assumptions of ``symbol`` put on a value for it."""
    conditions = []
    if symbol.is_nonnegative:
        conditions.append(place > 0 if symbol.is_positive else place >= 0)
    if symbol.is_nonpositive:
        conditions.append(place < 0 if symbol.is_negative else place <= 0)
    if symbol.is_even is not None:
        conditions.append(sympy.Eq(sympy.Mod(place, 2), 0 if symbol.is_even else 1))
    return sympy.And(*conditions)


def _along(
    decide: Decide, sides: sympy.Tuple, domain: sympy.Basic, symbol: sympy.Symbol, place: sympy.Expr
) -> Verdict:
    conditions = domain.subs(symbol, place) & _with_signs_of(symbol, place)
    if conditions is sympy.false:
        return Verdict("undecided", NO_INSTANCE)
    verdict = decide(sides.subs(symbol, place), conditions)
    witness = verdict.witness and replace(
        verdict.witness, values={symbol: place, **verdict.witness.values}
    )
    return replace(verdict, method=f"at {symbol} = {place}, {verdict.method}", witness=witness)


def across_ranges(
    decide: Decide, sides: sympy.Tuple, variable: sympy.Symbol, domain: sympy.Basic
) -> Verdict:
    """Decide a claim about a limit, throughout the ranges that depend on its variable."""
    fixed = decide(sides, domain)
    tied = sympy.And(*(part for part in sympy.And.make_args(domain) if part.has(variable)))
    symbols = sorted(
        (tied.free_symbols & sides.free_symbols) - {variable}, key=sympy.default_sort_key
    )
    if not symbols or fixed.witness:
        return fixed
    moving = []
    for symbol in symbols:
        edges = _edges(tied, symbol)
        if edges is None:
            return Verdict(
                "undecided",
                f"nothing, as the range of {symbol} depends on {variable} in an unknown way",
            )
        for place in dict.fromkeys(_places([edge for edge in edges if edge.has(variable)], symbol)):
            moving.append(_along(decide, sides, domain, symbol, place))
    moving = [verdict for verdict in moving if not verdict.method.endswith(NO_INSTANCE)]
    if not moving:
        return fixed
    worst = weakest(moving)
    if fixed and not worst:
        # The condition may only have been meant to keep the sides defined.
        return Verdict(
            "undecided",
            f"it holds at fixed values, but perhaps not throughout the range: {worst.summary}",
        )
    if not worst:
        return worst
    if not fixed and not fixed.method.endswith(NO_INSTANCE):
        return fixed
    return replace(moving[0], status="checked", method=f"across the range, as {moving[0].method}")
