"""Deciding a claim about a limit for all values of its other symbols.

The claim is first judged with those symbols as they are. One series may not serve all their values,
so it is then judged at instances. Only an instance can refute it.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace
from itertools import islice, product

import sympy

from qfmsym.numeric.values import Undefined
from qfmsym.proof.growth.scales import UnknownSign
from qfmsym.proof.growth.special_values import constants_of, isolated_points, special_points
from qfmsym.proof.instances import (
    Point,
    admissible,
    described,
    holding,
    points,
    shown_values,
    specialized,
)
from qfmsym.proof.instances.far import far_points
from qfmsym.proof.model.domains import equations_of, relevant, without
from qfmsym.proof.model.verdict import Verdict, Witness
from qfmsym.symbolic.indexed import labels
from qfmsym.symbolic.normal_form import OutOfReach

LIMIT_INSTANCES = 40
_SPOT_CHECKS = 4
_STARTS = 6
_MAX_SPECIAL = 80
NO_INSTANCE = (
    "nothing, as no instance was found where the hypotheses hold near the limit "
    "and both sides are defined"
)

Judge = Callable[[sympy.Tuple, sympy.Basic], Verdict]
"""Judges a claim on a domain. It may raise `OutOfReach`, or `Undefined` for an empty claim."""


SpecialClaims = Iterable[tuple[Point, sympy.Tuple]]
"""Points, each with the claim that has its values in it."""


def _judged(judge: Judge, point: Point, claim: sympy.Tuple, domain: sympy.Basic) -> Verdict | None:
    """Return the verdict at one instance, or ``None`` if the claim says nothing there."""
    if claim.has(sympy.nan, sympy.zoo):
        return None
    if claim.has(sympy.Float):  # what should cancel would not, and a limit magnifies the rest
        reason = "an instance is known only approximately"
        return Verdict("undecided", f"asymptotic series, but {reason}")
    try:
        verdict = judge(claim, specialized(domain, point))
    except Undefined:
        return None
    except OutOfReach as failure:
        return Verdict("undecided", f"asymptotic series, but {failure}")
    if verdict.witness is None:
        return verdict
    values = {**shown_values(point), **verdict.witness.values}
    return replace(verdict, witness=replace(verdict.witness, values=values))


def at_instances(
    judge: Judge, instances: SpecialClaims, domain: sympy.Basic, far: SpecialClaims = ()
) -> Verdict:
    """Judge each claim. One of the ``far`` ones is passed over if it cannot be decided."""
    held = []
    passes = []
    doubts = []

    def tagged() -> Iterator[tuple[bool, tuple[Point, sympy.Tuple]]]:
        yield from ((False, instance) for instance in instances)
        try:
            yield from ((True, instance) for instance in far)
        except OutOfReach as failure:
            doubts.append(Verdict("undecided", f"asymptotic series, but {failure}"))

    for is_far, (point, claim) in tagged():
        verdict = _judged(judge, point, claim, domain)
        if verdict is None:
            continue
        if verdict.witness is not None:
            return verdict
        if verdict:
            held.append(point)
            passes.append(verdict)
        elif not is_far:
            doubts.append(verdict)
    if doubts:
        return Verdict("undecided", doubts[0].method)
    if not held:
        return Verdict("undecided", NO_INSTANCE)
    if not held[0]:  # the claim has no other symbol
        return passes[0]
    return Verdict("checked", f"{passes[0].method},{described(held)}", limit=passes[0].limit)


def confirmed_pass(general: Verdict | None, tested: Verdict) -> Verdict:
    """Return a general pass, unless the instances refute it or show it to be empty."""
    if general and tested.status != "refuted" and tested.method != NO_INSTANCE:
        return general
    return tested


def _with_values_of(witness: Witness, starts: Iterable[Point]) -> Iterator[Point]:
    """Yield points that share the values of a witness."""
    for point in starts:
        yield {symbol: witness.values.get(symbol, value) for symbol, value in point.items()}


def _is_exact(point: Point) -> bool:
    return not any(
        isinstance(value, sympy.Expr) and value.has(sympy.Float) for value in point.values()
    )


class _FixedValues:
    """This chooses the values of the fixed symbols at which a claim is judged."""

    def __init__(
        self, claim: sympy.Tuple, variables: Set[sympy.Symbol], domain: sympy.Basic
    ) -> None:
        self._claim = claim
        self._variables = variables
        self.symbols = (claim.free_symbols | domain.free_symbols) - variables
        self._fixed = relevant(without(domain, *variables), self.symbols)
        self._searched = sympy.Tuple(
            claim, self._fixed, *sorted(self.symbols, key=sympy.default_sort_key)
        )
        self._critical: list[sympy.Expr] = []

    def suspect(self, value: sympy.Expr) -> None:
        """Look closely at the zeros of ``value``, on whose sign the expansion depends."""
        self._critical.append(value)
        if value.free_symbols <= self.symbols and value.is_real:
            self._searched += (abs(value),)

    def ordinary(self) -> Iterator[Point]:
        return admissible(self._searched, self._fixed, LIMIT_INSTANCES, self._variables)

    def _starts(self, ordinary: list[Point]) -> list[Point]:
        return ordinary[:_STARTS] + list(
            islice(points(self._searched, LIMIT_INSTANCES, self._variables), _STARTS)
        )

    def _special(self, starts: list[Point]) -> Iterator[Point]:
        """Yield the points at which a suspect is 0, or a constant of the claim is 0 or ±1."""
        for gap, start in product(self._critical, starts[:1]):
            yield from isolated_points(gap, start)
        # An infinite sum with a tiny constant in it cannot be estimated.
        has_sums = self._claim.has(sympy.Sum, sympy.Product)
        nudge = sympy.Rational(1, 100 if has_sums else 10**9)
        yield from special_points(self._critical, starts, (0, 1, -1, nudge, -nudge))
        gaps = equations_of(self._fixed)
        for constant in constants_of(self._claim, self._variables):
            gaps += [constant, constant - 1, constant + 1]
        yield from special_points(gaps, starts)

    def thorough(self, witness: Witness | None) -> list[Point]:
        """List the points to test: like the ``witness``, ordinary, and where a series changes.

        Points with floats are left out, unless there are no others.
        """
        ordinary = list(self.ordinary())
        found: list[Point] = []
        if witness:
            suspected = holding(_with_values_of(witness, ordinary), self._fixed)
            found += islice(suspected, _SPOT_CHECKS)
        found += ordinary
        most = len(found) + _MAX_SPECIAL
        special = self._special(self._starts(ordinary))
        for point in holding(special, self._fixed):
            if point not in found:
                found.append(point)
            if len(found) == most:
                break
        exact = list(filter(_is_exact, found))
        return exact or found

    def far(self) -> Iterator[Point]:
        """Yield points beyond the thresholds of each symbol, and at extreme sizes."""
        small = list(self.ordinary())
        yield from far_points(self._claim, self._fixed, small, self._critical)

    def miss_a_zero(self) -> bool:
        """Tell whether a suspect changes its sign at a place that could not be solved for."""
        ordinary = list(self.ordinary())
        for suspect in self._critical:
            is_discrete = all(symbol.is_integer for symbol in suspect.free_symbols)
            if is_discrete or not suspect.free_symbols <= self.symbols:
                continue
            values = [specialized(suspect, point) for point in ordinary]
            has_positive = any(value.is_positive for value in values)
            has_negative = any(value.is_negative for value in values)
            zeros = special_points([suspect], self._starts(ordinary))
            if has_positive and has_negative and next(zeros, None) is None:
                return True
        return False


def for_all_values(
    judge: Judge, claim: sympy.Tuple, variables: Set[sympy.Symbol], domain: sympy.Basic
) -> Verdict:
    """Judge a claim in which ``variables`` tend to limits, and the other symbols are fixed."""
    values = _FixedValues(claim, variables, domain)
    general = None
    if values.symbols or labels(claim):
        try:
            general = judge(claim, domain)
        except UnknownSign as failure:
            values.suspect(failure.value)
        except (OutOfReach, Undefined):
            pass

    def claims_at(chosen: Iterable[Point]) -> SpecialClaims:
        return ((point, specialized(claim, point)) for point in chosen)

    if general:
        spot_checks = claims_at(islice(values.ordinary(), _SPOT_CHECKS))
        return confirmed_pass(general, at_instances(judge, spot_checks, domain))
    witness = None if general is None else general.witness
    near = claims_at(values.thorough(witness))
    tested = at_instances(judge, near, domain, claims_at(values.far()))
    if not tested:
        return tested
    if witness:
        return Verdict("undecided", f"asymptotic series, which seem to differ at {witness!r}")
    if values.miss_a_zero():
        reason = "change their form at a value that could not be found"
        return Verdict("undecided", f"asymptotic series, which {reason}")
    return tested
