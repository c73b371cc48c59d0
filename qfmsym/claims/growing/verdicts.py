"""Deciding an asymptotic claim by evaluating it along paths through its range of ω."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter

import sympy
from flint import acb
from sympy.core.relational import Relational

from qfmsym.claims.counting.counts import far_values, is_generic
from qfmsym.claims.counting.notation import COUNTS
from qfmsym.claims.growing.depths import FIRST_DIGITS, ladders
from qfmsym.claims.growing.errors import RatioError, RemainderError, Trend
from qfmsym.claims.growing.hypotheses import AsymptoticClaim
from qfmsym.claims.growing.paths import FrequencyPath, is_allowed, paths
from qfmsym.core.errors import QfmsymError
from qfmsym.numeric.values import Imprecise, Undefined, as_sympy
from qfmsym.printing.formulas import as_text
from qfmsym.proof.instances import Point, described, holding, points, shown_values
from qfmsym.proof.model.domains import without
from qfmsym.proof.model.verdict import Verdict, Witness, weakest
from qfmsym.symbolic.indexed import fits
from qfmsym.symbolic.normal_form import OutOfReach

Measure = Callable[[AsymptoticClaim], RatioError]

_CANDIDATES = 200
_MAX_INSTANCES = 7
_MAX_FAR = 5  # further instances for each symbol
_MAX_HEIGHT = 2000  # of a value that is tried for another symbol, if there is a choice
_BELL = (sympy.S.Half, -sympy.S.Half, 2, -2)
_CERTIFIED_DEPTHS = (210**12, 210**6)  # within the reach of enclose
_COUNTED_DEPTHS = (49, 36)  # within that of an exact count
_SOURCE = (
    "by certified counts and, past their reach, the saddle-point form of the local limit theorem"
)


def _near_bounds(point: Point, conditions: sympy.Basic) -> Iterator[Point]:
    """Yield ``point`` with one symbol moved onto a bound of its own, or just beside it."""
    step = sympy.Rational(1, _MAX_HEIGHT)
    for relation in sorted(conditions.atoms(Relational), key=sympy.default_sort_key):
        symbol, bound = relation.canonical.args
        if symbol in point and bound.is_Rational:
            values = (bound + shift for shift in (0, step, -step, 1, -1))
            yield from (point | {symbol: value} for value in values if fits(value, symbol))


def _is_modest(point: Point) -> bool:
    numbers = sympy.Tuple(*shown_values(point).values()).atoms(sympy.Rational)
    return all(number.q <= _MAX_HEIGHT and abs(number) <= _MAX_HEIGHT for number in numbers)


def _instances(claim: AsymptoticClaim) -> list[Point]:
    """Return a few values for the other symbols: the simplest, and the extremes of each symbol."""
    moving = {claim.depth, COUNTS, *claim.omega}
    fixed = without(claim.domain, *moving)
    everything = sympy.Tuple(claim.sides, claim.domain, *claim.encoding.free_symbols)
    found = list(holding(points(everything, _CANDIDATES, moving), fixed))
    found = [point for point in found if _is_modest(point)] or found[:3]
    if not found:
        return []
    found += holding(_near_bounds(found[0], fixed), fixed)
    chosen = found[:1]
    for symbol, value in found[0].items():
        if isinstance(value, sympy.Expr):
            real = [point for point in found if point[symbol].is_comparable]
            ordered = sorted(real, key=itemgetter(symbol))
            chosen += ordered[-1:] + ordered[:1]
    chosen += found[1:3]
    distinct = [point for number, point in enumerate(chosen) if point not in chosen[:number]]
    return distinct[:_MAX_INSTANCES]


def _special_claims(
    claim: AsymptoticClaim, instances: Iterable[Point]
) -> Iterator[tuple[Point, AsymptoticClaim]]:
    """Yield the claim at each instance where its encoding has a meaning."""
    for instance in instances:
        with suppress(QfmsymError):
            special = claim.at(instance)
            is_defined = not special.sides.has(sympy.nan, sympy.zoo)
            one_layer = claim.encoding.subs(claim.depth, 1)
            if is_defined and is_generic(one_layer, claim.encoding_values(instance)):
                yield instance, special


def _witness(error: RatioError, path: FrequencyPath) -> Witness:
    """Return the first point of the path if its counts are certified, or else a shallower one."""
    first = path.points[0][error.claim.depth]
    candidates = [path.points[0]]
    for size in _CERTIFIED_DEPTHS:
        if size < first:
            candidates += path.on((size + first % _CERTIFIED_DEPTHS[1],))
    for point in candidates:
        with suppress(OutOfReach, Undefined, Imprecise):
            return Witness(point, *error.sides_at(point))
    raise OutOfReach("it seems to fail, and no certified count is within reach to confirm that")


def _along(claim: AsymptoticClaim, path: FrequencyPath) -> str:
    """Describe a path and its limit."""
    if not claim.omega:
        return str(claim.limit)
    if all(formula.is_number for formula in path.formula):
        places = [f"{symbol} = {path.points[-1][symbol]}" for symbol in claim.omega]
    else:
        places = [
            f"{symbol} near {as_text(formula, 60)}"
            for symbol, formula in zip(claim.omega, path.formula)
        ]
    return f"{claim.limit}, with {' and '.join(places)}"


def _limit_of_ratio(
    error: RatioError, path: FrequencyPath, trend: Trend, log_error: float
) -> sympy.Expr:
    ratio = error.ratio_at(path.points[-1])
    earlier = error.ratio_at(path.points[-2])
    if trend == "settles" or abs(ratio / earlier - 1) < 1e-6:
        if math.isfinite(log_error):
            leading_zeros = max(0, -log_error / math.log(10))
        else:
            leading_zeros = 0
        return as_sympy(acb(ratio), 6 + int(leading_zeros))
    if abs(ratio) < abs(earlier) or ratio == 0:
        return sympy.S.Zero
    return sympy.oo


def _refutation(
    error: RatioError, path: FrequencyPath, errors: Sequence[float], instance: Point
) -> Verdict:
    witness = _witness(error, path)
    witness = replace(witness, values={**shown_values(instance), **witness.values})
    along = _along(error.claim, path)
    if isinstance(error, RemainderError):
        return Verdict("refuted", f"the remainder outgrows the O-term {along}, {_SOURCE}", witness)
    limit = _limit_of_ratio(error, path, error.trend(errors), errors[-1])
    return Verdict(
        "refuted",
        f"the ratio tends to {as_text(limit, 40)} {along}, {_SOURCE}",
        witness,
        limit=limit,
    )


def _outcome(error: RatioError, path: FrequencyPath, instance: Point) -> Verdict | None:
    """Return the verdict along one path, or ``None`` if a side is undefined on it."""
    try:
        errors = [error.at(point) for point in path.points]
        trend = error.trend(errors)
        if trend == "unclear":
            raise OutOfReach("the error neither falls, settles nor grows steadily")
        if trend in error.passing:
            return Verdict("checked", "")
        return _refutation(error, path, errors, instance)
    except Undefined:
        return None
    except (OutOfReach, Imprecise) as failure:
        reason = str(failure) or "the precision did not suffice"
        return Verdict("undecided", f"evaluation {_along(error.claim, path)}, but {reason}")


def _places(claim: AsymptoticClaim, across_the_bell: bool) -> str:
    if claim.has_growing_range:
        places = "at the edges of the range and inside it"
    elif across_the_bell:
        places = "at a fixed frequency and across the bell"
    elif claim.omega:
        places = "at a fixed frequency"
    else:
        return "at the given frequency"
    if len(claim.omega) > 1:
        return f"{places}, along the axes and diagonals"
    return places


def _outcomes(
    error: RatioError, further: list[sympy.Expr], instance: Point, least_digits: int
) -> Iterator[tuple[FrequencyPath, Verdict]]:
    """Yield the verdict along each path of one instance, up to the first refutation."""
    for path in paths(error.claim, further, ladders(error.claim, least_digits)):
        verdict = _outcome(error, path, instance)
        if verdict is not None:
            yield path, verdict
            if verdict.status == "refuted":
                return


def _on_instance(
    error: RatioError, further: list[sympy.Expr], instance: Point
) -> list[tuple[FrequencyPath, Verdict]]:
    """Return the verdicts along all paths. A trend that is unclear may show at greater depths."""
    for least_digits in FIRST_DIGITS:
        outcomes = list(_outcomes(error, further, instance, least_digits))
        if not outcomes or weakest(verdict for _, verdict in outcomes).status != "undecided":
            break
    return outcomes


def _bell(claim: AsymptoticClaim, across_the_bell: bool) -> list[sympy.Expr]:
    """Return places across the bell, if the claim is meant there."""
    if not across_the_bell:
        return []
    return [multiple * sympy.sqrt(claim.layers) for multiple in _BELL]


def _far_failure(
    claim: AsymptoticClaim, measure: Measure, across_the_bell: bool, small: list[Point]
) -> Verdict | None:
    """Return a refutation at far values of the other symbols, or why a threshold was missed."""
    fixed = without(claim.domain, claim.depth, COUNTS, *claim.omega)
    far = far_values(claim.encoding, claim.sides, fixed, small, _MAX_FAR)
    try:
        for instance, special in _special_claims(claim, far):
            bell = _bell(special, across_the_bell)
            with suppress(OutOfReach):
                for _, verdict in _outcomes(measure(special), bell, instance, FIRST_DIGITS[0]):
                    if verdict.status == "refuted":
                        return verdict
                    if not verdict:  # the other paths would take long, and say no more
                        break
    except OutOfReach as failure:
        return _undecided(claim, failure)
    return None


def _undecided(claim: AsymptoticClaim, reason: object) -> Verdict:
    return Verdict("undecided", f"evaluation {claim.limit}, but {reason}")


def decide_on_paths(
    claim: AsymptoticClaim, measure: Measure, across_the_bell: bool = False
) -> Verdict:
    """Return the verdict from the error that ``measure`` gives on each path through the range."""
    held: list[Point] = []
    depths: list[sympy.Integer] = []
    doubts: list[Verdict] = []
    for instance, special in _special_claims(claim, _instances(claim)):
        try:
            outcomes = _on_instance(measure(special), _bell(special, across_the_bell), instance)
        except OutOfReach as failure:
            doubts.append(_undecided(claim, failure))
            continue
        for path, verdict in outcomes:
            if verdict.status == "refuted":
                return verdict
            if not verdict:
                doubts.append(verdict)
            depths.append(path.points[-1][claim.depth])
        if outcomes:
            held.append(instance)
    if doubts:
        return doubts[0]
    if claim.tied_symbols:
        names = ", ".join(map(str, claim.tied_symbols))
        reason = f"{names} may move with {claim.depth}, and only fixed values were tried"
        return _undecided(claim, f"{reason}. Write it in terms of {claim.depth}")
    if not held:
        reason = "no instance was found that meets the conditions, with both sides defined"
        return _undecided(claim, reason)
    failure_far_out = _far_failure(claim, measure, across_the_bell, held)
    if failure_far_out is not None:
        return failure_far_out
    is_remainder = measure is RemainderError
    if is_remainder:
        finding = "the remainder keeps to the O-term"
    else:
        finding = "the ratio tends to 1"
    extent = f"on {len(depths)} paths out to {claim.depth} = 1e{math.log10(max(depths)):.0f}"
    method = f"{_places(claim, across_the_bell)}, {finding} {claim.limit}, {extent}, {_SOURCE}"
    if held[0]:
        method += f",{described(held)}"
    return Verdict("checked", method, limit=None if is_remainder else sympy.S.One)


def confirming_depth(
    claim: AsymptoticClaim, values: Point, limit: sympy.Expr
) -> sympy.Integer | None:
    """Return a depth at which a certified count bears out that a ratio tends to ``limit``, not 1.

    ``values`` has a number for each other symbol, and for ω a number or a formula in the depth.
    They must meet the conditions at great depths too.
    """
    special = claim.at(
        {symbol: value for symbol, value in values.items() if symbol not in claim.omega}
    )
    error = RatioError(special)

    def point_at(size: sympy.Integer) -> Point:
        frequency = {symbol: values[symbol].xreplace({claim.depth: size}) for symbol in claim.omega}
        return {claim.depth: size, **frequency}

    for ladder in ladders(special):
        if all(is_allowed(special, point_at(size)) for size in ladder):
            break
    else:
        return None
    with suppress(OutOfReach, Undefined, Imprecise):
        if error.trend([error.at(point_at(size)) for size in ladder]) == "falls":
            return None
    least = 0.1
    if limit.is_positive and limit.is_finite:
        least = min(least, float(abs(sympy.log(limit)).evalf(15, maxn=2000)) / 2)
    for size in (ladder[0], *map(sympy.Integer, _CERTIFIED_DEPTHS + _COUNTED_DEPTHS)):
        with suppress(OutOfReach, Undefined, Imprecise):
            point = point_at(size)
            if is_allowed(special, point) and error.at(point, certified=True) > math.log(
                max(least, 1e-300)
            ):
                return size
    return None


def outgrows_when_counted(claim: AsymptoticClaim, values: Point) -> bool:
    """Tell whether exact counts at small depths need ever larger constants in the O-terms.

    This confirms a refutation by a series, where great depths are out of reach.
    """
    moving = {claim.depth, *claim.omega}
    others = {symbol: value for symbol, value in values.items() if symbol not in moving}
    symbols = claim.sides.free_symbols | claim.encoding.free_symbols
    if not symbols <= moving | set(others):
        return False
    special = claim.at(others)
    frequency = {symbol: values.get(symbol, sympy.S.Zero) for symbol in claim.omega}
    counted = [{claim.depth: sympy.Integer(size), **frequency} for size in (12, 24, 48)]
    with suppress(OutOfReach, Undefined):
        if all(is_allowed(special, point) for point in counted):
            error = RemainderError(special)
            first, second, third = (error.at(point, certified=True) for point in counted)
            return first < second < third
    return False
