"""Deciding an equation by named methods only, so that a verdict never depends on load."""

from functools import partial

import sympy

from qfmsym.proof.cases import by_cases
from qfmsym.proof.continuity import may_divide
from qfmsym.proof.induction import by_common_ratio, by_induction
from qfmsym.proof.instances import on_instances
from qfmsym.proof.instances.existence import may_diverge, why_empty
from qfmsym.proof.model.domains import equations_of, residue_classes, shift_of, solutions
from qfmsym.proof.model.verdict import Verdict
from qfmsym.proof.series_claims import check_series
from qfmsym.symbolic.indexed import BigO
from qfmsym.symbolic.integrals import closed_form, under_one_integral
from qfmsym.symbolic.named import HeldPower, Unfolds
from qfmsym.symbolic.normal_form import NOT_FINITE, OutOfReach, is_zero, is_zero_given
from qfmsym.symbolic.sums import reduced_sums, whole_counts, with_own_variables, written_out

INSTANCES = 2500
_NORMAL_FORM = "a normal form in powers and exponentials"


def decide_identity(
    lhs: sympy.Expr, rhs: sympy.Expr, instances: int = INSTANCES, domain: sympy.Basic = sympy.true
) -> Verdict:
    """Decide whether the sides are equal wherever both are defined and ``domain`` holds."""
    sides = sympy.Tuple(lhs, rhs)
    if sides.has(sympy.Order, BigO):
        return check_series(lhs, rhs, decide_identity, domain)
    if sides.has(sympy.nan) or lhs in NOT_FINITE or rhs in NOT_FINITE:
        return Verdict("undecided", "nothing, as a side is not finite")
    method = proof_of_zero(lhs - rhs, domain)
    # A proof is tested too, on fewer instances, so that a fault in it cannot pass unseen.
    if sides.has(sympy.Integral):
        few = 3
        most = min(instances, 60)
    else:
        few = 8
        most = instances
    tested = on_instances(lhs, rhs, few if method else most, domain)
    if tested.status == "undecided" and method is None:
        return Verdict("undecided", f"{_NORMAL_FORM} did not vanish; then {tested.method}")
    if method is None or tested.status == "refuted":
        return tested
    if not tested and may_diverge(sides):
        tested = on_instances(lhs, rhs, most, domain)
        if tested.status == "undecided":
            return Verdict(
                "undecided", f"{method}, but a sum or an integral in it is not known to converge"
            )
    elif not tested and (reason := why_empty(sides, domain)):
        return Verdict("undecided", f"{method}, but {reason}")
    return tested if tested.status == "refuted" else Verdict("proved", method)


def _algebraically(difference: sympy.Expr) -> str | None:
    """Name a proof by the normal form, alone or in an induction."""
    if is_zero(difference):
        return _NORMAL_FORM
    n = by_common_ratio(difference) or by_induction(difference)
    return f"induction on {n}, with {_NORMAL_FORM}" if n else None


def _directly(difference: sympy.Expr) -> str | None:
    """Name a proof by algebra, which may first take sums apart or join integrals."""
    if method := _algebraically(difference):
        return method
    if difference.has(sympy.Sum, sympy.Product):
        reduced = reduced_sums(difference, partial(may_divide, difference))
        if method := _algebraically(reduced):
            return f"sums and products taken apart, then {method}"
    for integrand in under_one_integral(difference):
        if method := _directly(integrand):
            return f"the integrands agree up to an odd part, by {method}"
    return None


def _in_each_case(difference: sympy.Expr) -> str | None:
    """Name a proof of the whole difference, or of each of its cases."""
    if method := _directly(difference):
        return method
    if by_cases(difference, lambda case: bool(_directly(case))):
        return f"{_NORMAL_FORM}, case by case"
    return None


def _unfolded(node: sympy.Basic) -> sympy.Basic:
    """Work out a named formula, or a derivative that may be taken piece by piece."""
    if not isinstance(node, sympy.Derivative):
        return node.doit()
    is_unsafe = node.has(sympy.Piecewise, sympy.KroneckerDelta, sympy.Limit, sympy.oo, -sympy.oo)
    return node if is_unsafe else node.doit(deep=False)


def _can_unfold(node: sympy.Basic) -> bool:
    is_named = isinstance(node, Unfolds) and not isinstance(node, HeldPower)
    return (is_named or isinstance(node, sympy.Derivative)) and not node.is_Atom


def _with_integrals(difference: sympy.Expr) -> str | None:
    """Name a proof of the difference as it is, or with its integrals worked out."""
    method = _in_each_case(difference)
    if method or not difference.has(sympy.Integral):
        return method
    try:
        integrated = difference.replace(lambda node: isinstance(node, sympy.Integral), closed_form)
        method = _in_each_case(integrated)
    except OutOfReach:
        return None
    return method and f"integration term by term, then {method}"


def proof_of_zero(difference: sympy.Expr, domain: sympy.Basic = sympy.true) -> str | None:
    """Return the name of a method that proves ``difference`` zero wherever it is defined."""
    if difference.has(sympy.Limit):
        return None
    difference = difference.replace(_can_unfold, _unfolded)
    changes = [shift_of(domain).forth, residue_classes(domain), *solutions(domain)]
    if difference.has(sympy.Derivative):  # its variable must stay a symbol
        changes = []
    difference = with_own_variables(difference)
    for change in [*filter(None, changes), {}]:
        changed = difference.xreplace(change)
        changed = changed.xreplace(whole_counts(changed, restricted=domain.free_symbols))
        if method := _with_integrals(written_out(with_own_variables(changed))):
            return method
    equations = equations_of(domain)
    if equations and is_zero_given(written_out(difference), equations):
        return f"{_NORMAL_FORM}, reduced by the equations among the hypotheses"
    return None
