"""Deciding a claim about a limit for all values of its other symbols.

The claim is first judged with those symbols as they are. One series may not serve all their values,
so it is then judged at instances. Only an instance can refute it.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace
from itertools import chain, islice

import sympy

from qfmsym.proof.domains import equations_of, relevant, without
from qfmsym.proof.growth.scales import UnknownSign
from qfmsym.proof.growth.special_values import constants_of, special_points
from qfmsym.proof.indexed import labels
from qfmsym.proof.instances import Point, admissible, described, holding, points, shown_values, specialized
from qfmsym.proof.normal_form import OutOfReach
from qfmsym.proof.values import Undefined
from qfmsym.proof.verdict import Verdict, Witness

INSTANCES = 40
_SPOT_CHECKS = 4
_STARTS = 6
_MAX_SPECIAL = 60
NO_INSTANCE = "nothing, as no instance was found where the hypotheses hold near the limit and both sides are defined"

Judge = Callable[[sympy.Tuple, sympy.Basic], Verdict]
"""Judges a claim on a domain. It raises `OutOfReach` if it cannot, and `Undefined` if it says nothing."""


def at_instances(judge: Judge, instances: Iterable[tuple[Point, sympy.Tuple]], domain: sympy.Basic) -> Verdict:
    """Judge each claim, which has the values of its point in it."""
    held = []
    methods = []
    doubts = []
    for point, claim in instances:
        if claim.has(sympy.nan, sympy.zoo):
            continue
        if claim.has(sympy.Float):  # what should cancel would not, and a limit magnifies the rest
            doubts.append("asymptotic series, but an instance is known only approximately")
            continue
        try:
            verdict = judge(claim, specialized(domain, point))
        except Undefined:
            continue
        except OutOfReach as failure:
            doubts.append(f"asymptotic series, but {failure}")
            continue
        if verdict.witness is not None:
            values = {**shown_values(point), **verdict.witness.values}
            return replace(verdict, witness=replace(verdict.witness, values=values))
        if verdict:
            held.append(point)
            methods.append(verdict)
        else:
            doubts.append(verdict.method)
    if doubts:
        return Verdict("undecided", doubts[0])
    if not held:
        return Verdict("undecided", NO_INSTANCE)
    if not held[0]:
        return methods[0]
    return Verdict("checked", f"{methods[0].method},{described(held)}", limit=methods[0].limit)


def settled(general: Verdict | None, tested: Verdict) -> Verdict:
    """Return a general verdict that passes, unless the instances refute it or show it to be empty."""
    if general and tested.status != "refuted" and tested.method != NO_INSTANCE:
        return general
    return tested


def _with_values_of(witness: Witness, starts: Iterable[Point]) -> Iterator[Point]:
    """Yield points that share the values of a witness."""
    for point in starts:
        yield {symbol: witness.values.get(symbol, value) for symbol, value in point.items()}


def _special(
    gaps: list[sympy.Expr],
    ordinary: list[Point],
    searched: sympy.Tuple,
    variables: Set[sympy.Symbol],
    fixed: sympy.Basic,
) -> Iterator[Point]:
    """Yield admissible points, other than the ordinary ones, at which a gap is 0."""
    starts = ordinary[:_STARTS] + list(islice(points(searched, INSTANCES, variables), _STARTS))
    seen = list(ordinary)
    for point in holding(special_points(gaps, starts), fixed):
        if point not in seen:
            seen.append(point)
            yield point


def for_all_values(judge: Judge, claim: sympy.Tuple, variables: Set[sympy.Symbol], domain: sympy.Basic) -> Verdict:
    """Judge a claim in which ``variables`` tend to limits, and the other symbols are fixed."""
    symbols = (claim.free_symbols | domain.free_symbols) - variables
    fixed = relevant(without(domain, *variables), symbols)
    searched = sympy.Tuple(claim, fixed, *sorted(symbols, key=sympy.default_sort_key))
    general = None
    gaps = equations_of(fixed)
    if symbols or labels(searched):
        try:
            general = judge(claim, domain)
        except UnknownSign as failure:
            gaps.append(failure.value)
            if failure.value.free_symbols <= symbols and failure.value.is_real:
                searched += (abs(failure.value),)  # the instances then lie on both sides of its zeros
        except (OutOfReach, Undefined):
            pass
    chosen: Iterable[Point] = admissible(searched, fixed, INSTANCES, variables)
    if general:
        chosen = islice(chosen, _SPOT_CHECKS)
    elif symbols:
        ordinary = list(chosen)
        gaps += [constant - value for constant in constants_of(claim, variables) for value in (0, 1, -1)]
        special = islice(_special(gaps, ordinary, searched, variables, fixed), _MAX_SPECIAL)
        chosen = chain(ordinary, special)
        if general is not None and general.witness:
            suspects = holding(_with_values_of(general.witness, ordinary), fixed)
            chosen = chain(islice(suspects, _SPOT_CHECKS), chosen)
    tested = at_instances(judge, ((point, specialized(claim, point)) for point in chosen), domain)
    if general is None or general:
        return settled(general, tested)
    if tested and general.witness:
        return Verdict("undecided", f"asymptotic series, which seem to differ at {general.witness!r}")
    return tested
