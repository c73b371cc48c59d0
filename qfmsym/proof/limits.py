"""Deciding an asymptotic equivalence, by the limit of the ratio of its sides."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy

from qfmsym.numeric.values import Undefined
from qfmsym.printing.formulas import as_text
from qfmsym.proof.growth.expansion import Expander
from qfmsym.proof.growth.paths import LimitPath, paths_to
from qfmsym.proof.growth.sampling import can_be_sampled, sampled_limit
from qfmsym.proof.growth.series import Expansion, moves
from qfmsym.proof.growth.values import limits_of
from qfmsym.proof.identities import proof_of_zero
from qfmsym.proof.instances import specialized
from qfmsym.proof.limit_values import compare_values
from qfmsym.proof.model.domains import without
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.verdict import Verdict, Witness, weakest
from qfmsym.proof.parameters import SpecialClaims, at_instances, for_all_values
from qfmsym.symbolic.indexed import is_complex
from qfmsym.symbolic.normal_form import OutOfReach

_SAMPLED = "in ball arithmetic out to 1e223"


def _folded(side: sympy.Expr, expand: Expander) -> tuple[sympy.Expr, sympy.Basic]:
    """Return the final value of a side, and the condition without which it is 0."""

    def in_the_end(condition: sympy.Basic) -> sympy.Basic:
        try:
            return sympy.S(expand.holds(condition))
        except OutOfReach:
            return condition

    if not side.has(sympy.Piecewise):
        return side, sympy.true
    cases = sympy.piecewise_fold(
        side.replace(lambda node: node.is_Relational and moves(node), in_the_end)
    )
    if isinstance(cases, sympy.Piecewise) and len(cases.args) == 2 and cases.args[1] == (0, True):
        return cases.args[0].expr, cases.args[0].cond
    return cases, sympy.true


def _ratios(sides: sympy.Tuple, path: LimitPath, expand: Expander) -> list[sympy.Expr]:
    """Return the values that the ratio approaches. Two zeros have the ratio 1."""
    top, here = _folded(path.along(sides[0]), expand)
    bottom, there = _folded(path.along(sides[1]), expand)
    if here != there:
        raise OutOfReach("the sides vanish under different conditions")
    if bottom == 0 or top == 0:
        other = top if bottom == 0 else bottom
        if expand(other).bound is None:
            return [sympy.S.One]
        expand.leading(other)
        return [sympy.oo if bottom == 0 else sympy.S.Zero]
    constant, varying = (top / bottom).as_independent(path.far, as_Add=False)
    numerator, denominator = sympy.fraction(varying)
    if expand(denominator).bound is None:
        return _ratios(sympy.Tuple(sides[0], 0), path, expand)
    scale, coefficient = expand.leading(denominator)
    first = expand(numerator).shortened(1)
    if first.terms and not moves(first.leading.coefficient):
        expand.leading(numerator)
    return limits_of(
        expand(constant) * first * Expansion.single(1 / coefficient, scale**-1), path, expand
    )


def exact_limit(
    lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic = sympy.true
) -> tuple[sympy.Expr, bool]:
    """Return a value that lhs/rhs approaches, other than 1 if any is, and whether it is alone.

    It is ``oo`` for any unbounded growth.
    """
    sides = sympy.Tuple(lhs, rhs)
    found = []
    for path in paths_to(limit, sides, domain):
        found += path.with_series(partial(_ratios, sides, path), sides)
    if not found:
        raise OutOfReach("the hypotheses fail near the limit")
    value = next((value for value in found if value != 1), found[0])
    return (sympy.oo if value.is_infinite else value), len(set(found)) == 1


def _tidy(value: sympy.Expr) -> sympy.Expr:
    return sympy.factor(value, deep=True) if value.free_symbols else value


def _by_sampling(sides: sympy.Tuple, path: LimitPath, limit: Limit) -> Verdict:
    """Decide an equivalence from the values of the ratio far out."""
    value = sampled_limit(sides, path) if path.is_admissible else sympy.S.One
    method = f"the ratio tends to {as_text(value, 40)} {limit}, {_SAMPLED}"
    if value is sympy.S.One:
        return Verdict("checked", method, limit=value)
    return Verdict("refuted", method, Witness({}, value, sympy.S.One), limit=value)


def _on_path(sides: sympy.Tuple, path: LimitPath, limit: Limit, fixed: sympy.Basic) -> Verdict:
    """Decide whether the ratio of the sides tends to 1 along one path."""
    verdicts = []
    if can_be_sampled(sides, path):
        return _by_sampling(sides, path, limit)
    for value in path.with_series(partial(_ratios, sides, path), sides):
        verdict = compare_values(value, "=", sympy.S.One, fixed)
        if verdict.witness is None:
            verdicts.append(verdict)
            continue
        path.require_meant(sides)
        if not path.has_parameters(sides) and not _is_borne_out(sides, path):
            raise OutOfReach("direct evaluation does not confirm that the ratio misses 1")
        tendency = f"the ratio tends to {as_text(_tidy(value), 40)} {limit}{path.description}"
        method = f"{tendency}, by its asymptotic series"
        if value.free_symbols:
            witness = verdict.witness
        else:
            witness = replace(verdict.witness, lhs=value)
        return Verdict("refuted", method, witness, limit=_tidy(value))
    return weakest(verdicts)


def _is_borne_out(sides: sympy.Tuple, path: LimitPath) -> bool:
    """Tell whether direct evaluation confirms that the ratio, or its inverse, misses 1."""
    for top, bottom in (sides, reversed(sides)):
        with suppress(OutOfReach):
            if path.bears_out(top / bottom - 1):
                return True
    return False


def _judge(variable: sympy.Symbol, claim: sympy.Tuple, domain: sympy.Basic) -> Verdict:
    """Decide an equivalence (lhs, rhs, point) along all paths to the point."""
    lhs, rhs, point = claim
    sides = sympy.Tuple(lhs, rhs)
    limit = Limit(variable, point)
    fixed = without(domain, variable)
    paths = paths_to(limit, sides, domain)
    if lhs.is_infinite or rhs.is_infinite or not any(path.may_be_taken for path in paths):
        raise Undefined
    try:
        verdict = weakest(_on_path(sides, path, limit, fixed) for path in paths)
    except OutOfReach:
        if equal := proof_of_zero(lhs - rhs, domain):
            return Verdict("proved", f"the sides are equal, by {equal}", limit=sympy.S.One)
        raise
    if not verdict or _SAMPLED in verdict.method:
        return verdict
    method = f"the ratio tends to 1 {limit}, by its asymptotic series"
    if is_complex(variable):
        return Verdict("checked", f"{method} along {len(paths)} paths", limit=sympy.S.One)
    return Verdict(verdict.status, method, limit=sympy.S.One)


def by_general_limit(
    lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic
) -> Verdict | None:
    """Return a proof for all values of the symbols or, as ``undecided``, the limit in them."""
    with suppress(OutOfReach, Undefined):
        verdict = _judge(limit.variable, sympy.Tuple(lhs, rhs, limit.point), domain)
        if verdict.status == "proved":
            return verdict
    # This value only names a limit that an instance has found, so the cases may be dropped.
    top, bottom = (
        side.replace(sympy.Piecewise, lambda first, *_: first.expr) for side in (lhs, rhs)
    )
    with suppress(OutOfReach, Undefined):
        return Verdict("undecided", "", limit=_tidy(exact_limit(top, bottom, limit, domain)[0]))
    return None


def _with_general_limit(verdict: Verdict, general: sympy.Expr | None) -> Verdict:
    """Name the limit in terms of the symbols, if it has the value of the witness there."""
    if (
        verdict.witness is None
        or general is None
        or not general.free_symbols
        or not verdict.limit.is_finite
    ):
        return verdict
    special = specialized(general, dict(verdict.witness.values))
    if special.free_symbols or not compare_values(special, "=", verdict.limit, sympy.true):
        return verdict
    method = verdict.method.replace(
        f"to {as_text(verdict.limit, 40)} as", f"to {as_text(general, 40)} as", 1
    )
    return replace(verdict, method=method, limit=general)


def by_limits_at(
    instances: SpecialClaims,
    far: SpecialClaims,
    limit: Limit,
    domain: sympy.Basic,
    general: Verdict | None,
) -> Verdict:
    """Judge each pair of sides, in which only the variable of the limit is left."""

    def with_point(pairs: SpecialClaims) -> SpecialClaims:
        return ((point, sympy.Tuple(*sides, limit.point)) for point, sides in pairs)

    judge = partial(_judge, limit.variable)
    verdict = at_instances(judge, with_point(instances), domain, with_point(far))
    return _with_general_limit(verdict, None if general is None else general.limit)


def decide_limit(lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic) -> Verdict:
    """Decide whether lhs/rhs tends to 1, for all values of the other symbols."""
    claim = sympy.Tuple(lhs, rhs, limit.point)
    verdict = for_all_values(partial(_judge, limit.variable), claim, {limit.variable}, domain)
    if verdict.witness is None or not verdict.witness.values:
        return verdict
    general = by_general_limit(lhs, rhs, limit, domain)
    return _with_general_limit(verdict, None if general is None else general.limit)
