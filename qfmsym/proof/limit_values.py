"""Deciding a relation whose sides hold limits, by working each out and comparing values."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import sympy

from qfmsym.numeric.values import Undefined
from qfmsym.proof.growth.expansion import Expander
from qfmsym.proof.growth.paths import LimitPath, paths_to
from qfmsym.proof.growth.values import VISIBLE, limits_of
from qfmsym.proof.identities import decide_identity, proof_of_zero
from qfmsym.proof.instances import on_instances
from qfmsym.proof.model.domains import without
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.verdict import Verdict, Witness
from qfmsym.proof.parameters import for_all_values
from qfmsym.symbolic.indexed import BigO, is_complex
from qfmsym.symbolic.normal_form import OutOfReach
from qfmsym.symbolic.sums import inner_of, whole_counts, with_own_variables

_INSTANCES = 400
_INFINITIES = (sympy.oo, -sympy.oo, sympy.zoo)


class _Approached(NamedTuple):
    """This is a value that an expression approaches along a path."""

    expr: sympy.Expr
    path: LimitPath
    value: sympy.Expr

    def is_borne_out(self, claimed: sympy.Expr | None = None) -> bool:
        """Tell whether direct evaluation confirms the value against the ``claimed`` one."""
        self.path.require_meant(self.expr)
        if self.value == _as_infinite_series(self.expr, self.path.limit):  # it holds by definition
            return True
        if claimed is None or claimed.is_infinite:
            claimed = sympy.S.One if self.value == 0 else sympy.S.Zero
        return self.path.bears_out(self.expr - claimed)


class _NoLimit(OutOfReach):
    def __init__(self, node: sympy.Limit, approaches: list[_Approached]) -> None:
        super().__init__("a limit in it does not exist")
        self.node = node
        self.approaches = approaches


def _compare_infinite(
    lhs: sympy.Expr, relation: str, rhs: sympy.Expr, domain: sympy.Basic
) -> Verdict:
    """Compare two values of which one is infinite. A finite one is ranked as 0."""
    ranks = []
    for side in (lhs, rhs):
        if side in _INFINITIES:
            ranks.append(side)
        elif not side.has(*_INFINITIES) and on_instances(side, side, _INSTANCES, domain):
            ranks.append(sympy.S.Zero)
        else:
            raise OutOfReach("a side may be infinite or undefined")
    is_equation = relation in ("=", "!=")
    if sympy.zoo in ranks and not (is_equation and 0 in ranks):
        raise OutOfReach("a limit is infinite in a direction that is not real")
    if not is_equation and not (lhs.is_extended_real and rhs.is_extended_real):
        raise OutOfReach("a side may not be real")
    if sympy.Rel(*ranks, relation.replace("=", "==") if relation == "=" else relation):
        return Verdict("proved", "a comparison with infinity")
    return Verdict("refuted", "a comparison with infinity", Witness({}, lhs, rhs))


def compare_values(lhs: sympy.Expr, relation: str, rhs: sympy.Expr, domain: sympy.Basic) -> Verdict:
    """Decide a relation between two values, which may be infinite."""
    if lhs.has(sympy.nan) or rhs.has(sympy.nan):
        raise OutOfReach("its limits combine to no value, as in ∞ − ∞")
    if any(_is_infinite_somewhere(side) for side in (lhs, rhs)):
        return _compare_infinite(lhs, relation, rhs, domain)
    if lhs.has(sympy.Float) and abs(lhs - rhs).is_comparable and abs(lhs - rhs) < VISIBLE / 4:
        return Verdict("undecided", "nothing, as a value of an oscillation is known only roughly")
    if relation == "=":
        return decide_identity(lhs, rhs, _INSTANCES, domain)
    return on_instances(lhs, rhs, _INSTANCES, domain, relation)


def _is_infinite_somewhere(value: sympy.Basic) -> bool:
    """Tell whether ∞ stands in ``value`` other than as a bound of a sum or an integral."""
    if isinstance(value, sympy.Sum | sympy.Product | sympy.Integral):
        return _is_infinite_somewhere(value.function)
    if isinstance(value, BigO):
        return False
    return value in _INFINITIES or any(map(_is_infinite_somewhere, value.args))


def _as_infinite_series(expr: sympy.Expr, limit: Limit) -> sympy.Expr | None:
    """Return the infinite sum or product that is the limit of ``expr`` by definition."""
    n = limit.variable
    factor, node = expr.as_independent(n, as_Add=False)
    if not isinstance(node, sympy.Sum | sympy.Product) or limit.point is not sympy.oo:
        return None
    k, low, high = node.limits[-1]
    if low.has(n) or inner_of(node).has(n) or not (high - n).is_Integer:
        return None
    kind = sympy.Sum if isinstance(node, sympy.Sum) else sympy.Product
    return factor * kind(inner_of(node), (k, low, sympy.oo))


def _are_provably_equal(first: sympy.Expr, second: sympy.Expr) -> bool:
    if first == second:
        return True
    if first.is_infinite or second.is_infinite:
        return False
    return bool(proof_of_zero(first - second))


class _Limits:
    """This replaces the limits in a claim by their values, and remembers how those were found."""

    def __init__(self, claim: sympy.Tuple, domain: sympy.Basic) -> None:
        self._claim = claim
        self._domain = domain
        self.approaches: dict[sympy.Limit, _Approached] = {}

    def __call__(self, side: sympy.Expr) -> sympy.Expr:
        return side.replace(lambda node: isinstance(node, sympy.Limit), self._value)

    def _value(self, node: sympy.Limit) -> sympy.Expr:
        """Return the value of a limit, on which all paths to its point must agree."""
        expr, variable, point, direction = node.args
        limit = Limit(variable, point)
        if _is_infinite_somewhere(expr):
            raise OutOfReach("an infinite value stands inside a limit")
        paths = paths_to(limit, expr, self._domain, str(direction))
        if not any(path.may_be_taken for path in paths):
            raise Undefined
        found = []
        try:
            for path in paths:
                found += [_Approached(expr, path, value) for value in self._along(expr, path)]
        except OutOfReach:
            # The limit of partial sums is still the infinite sum, by definition.
            series = _as_infinite_series(expr, limit)
            is_restricted = self._domain.has(variable) or variable.is_even is not None
            # With symbols in it, the values at which it diverges would be passed over.
            if series is None or is_restricted or paths[0].has_parameters(expr):
                raise
            return series

        # A side on which a root or a logarithm is not real comes last.
        found.sort(key=lambda each: each.path.may_be_unmeant(expr))
        first, *others = found
        if not all(_are_provably_equal(first.value, other.value) for other in others):
            raise _NoLimit(node, found)
        self.approaches[node] = next(each for each in found if each.path.may_be_taken)
        return first.value

    def _along(self, expr: sympy.Expr, path: LimitPath) -> list[sympy.Expr]:
        def work(expand: Expander) -> list[sympy.Expr]:
            return limits_of(expand(path.along(expr)), path, expand)

        return path.with_series(work, self._claim)


def _without_a_limit(failure: _NoLimit, claim: sympy.Tuple, fixed: sympy.Basic) -> Verdict:
    """Refute the claim that a limit has a value, by a path along which it has another one."""
    if failure.node not in claim:
        raise failure
    is_left = failure.node == claim[0]
    claimed = claim[1] if is_left else claim[0]
    if claimed.has(sympy.Limit):
        raise failure
    for approach in failure.approaches:
        verdict = compare_values(approach.value, "=", claimed, fixed)
        if verdict.witness is None or approach.path.has_parameters(claim):
            continue
        if approach.is_borne_out(claimed):
            sides = (approach.value, claimed) if is_left else (claimed, approach.value)
            method = (
                f"the limit does not exist, by its asymptotic series{approach.path.description}"
            )
            return Verdict("refuted", method, Witness({}, *sides))
    raise failure


def _judge(
    relation: str, variables: set[sympy.Symbol], claim: sympy.Tuple, domain: sympy.Basic
) -> Verdict:
    fixed = without(domain, *variables)
    limits = _Limits(claim, domain)
    try:
        lhs, rhs = map(limits, claim)
    except _NoLimit as failure:
        if relation != "=":
            raise
        return _without_a_limit(failure, claim, fixed)
    values = [approach.value for approach in limits.approaches.values()]
    if sympy.Tuple(lhs, rhs).has(sympy.zoo, sympy.nan) and not any(
        value.is_infinite for value in values
    ):
        raise Undefined  # a side divides by a limit that is 0
    verdict = compare_values(lhs, relation, rhs, fixed)
    if verdict.witness and not (claim.free_symbols - variables):
        claimed = {claim[0]: rhs, claim[1]: lhs} if relation == "=" else {}
        for node, approach in limits.approaches.items():
            is_nested = approach.path.has_parameters(approach.expr)
            if not is_nested and not approach.is_borne_out(claimed.get(node)):
                raise OutOfReach("direct evaluation does not confirm the limit")
    method = f"limits by their asymptotic series, then {verdict.method}"
    if verdict and any(map(is_complex, variables)):
        return Verdict("checked", f"along several paths, {method}")
    return replace(verdict, method=method)


def _with_own_variable(
    node: sympy.Limit, originals: dict[sympy.Symbol, sympy.Symbol]
) -> sympy.Limit:
    expr, variable, point, direction = node.args
    facts = whole_counts(expr).get(variable, variable).assumptions0
    own = sympy.Dummy(variable.name, **facts)
    originals[own] = variable
    return sympy.Limit(expr.subs(variable, own), own, point, direction)


def decide_values(lhs: sympy.Expr, relation: str, rhs: sympy.Expr, domain: sympy.Basic) -> Verdict:
    """Decide a relation between sides that hold ``sympy.Limit``, for all values of the symbols.

    A condition on the variable of a limit restricts how it approaches its point.
    """
    originals: dict[sympy.Symbol, sympy.Symbol] = {}
    claim = sympy.Tuple(lhs, rhs).replace(
        lambda node: isinstance(node, sympy.Limit), partial(_with_own_variable, originals=originals)
    )
    only_bound = set(originals.values()) - claim.free_symbols
    conditions = [without(domain, *only_bound)]
    for own, variable in originals.items():
        restrictions = [part for part in sympy.And.make_args(domain) if part.has(variable)]
        conditions.append(sympy.And(*restrictions).xreplace({variable: own}))
    judge = partial(_judge, relation, set(originals))
    return for_all_values(judge, with_own_variables(claim), set(originals), sympy.And(*conditions))
