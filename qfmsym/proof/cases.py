"""Proving an expression zero case by case, where it has conditions or absolute values."""

from collections.abc import Callable

import sympy
from sympy.core.relational import Relational

from qfmsym.proof.model.domains import solved

_MAX_DEPTH = 6


def _deciding(expr: sympy.Expr) -> list[sympy.Basic]:
    """Return the conditions, or else the absolute values, that depend on no bound variable."""
    nodes = expr.atoms(Relational) or {
        node for node in expr.atoms(sympy.Abs) if node.args[0].is_real
    }
    return sorted(
        (node for node in nodes if node.free_symbols <= expr.free_symbols),
        key=sympy.default_sort_key,
    )


def _where_unequal(expr: sympy.Expr, gap: sympy.Expr) -> sympy.Expr:
    """Settle each equation in ``expr`` that says the same as gap = 0, given that this is false."""
    truths = {}
    for condition in expr.atoms(sympy.Eq, sympy.Ne):
        ratio = sympy.cancel((condition.lhs - condition.rhs) / gap)
        if ratio.is_nonzero and condition.free_symbols <= gap.free_symbols:
            truths[condition] = sympy.S(isinstance(condition, sympy.Ne))
    return expr.xreplace(truths)


def _branches(expr: sympy.Expr, node: sympy.Basic) -> list[sympy.Expr]:
    """Return forms of ``expr`` that together cover all values of its symbols."""
    is_absolute = isinstance(node, sympy.Abs)
    gap = node.args[0] if is_absolute else node.lhs - node.rhs
    at_zero = solved(gap, sympy.S.Zero)
    if at_zero is None:
        values = (gap, -gap) if is_absolute else (sympy.true, sympy.false)
        return [expr.xreplace({node: value}) for value in values]
    if isinstance(node, sympy.Eq | sympy.Ne):
        return [expr.xreplace(at_zero), _where_unequal(expr, gap)]
    margin = sympy.Dummy(positive=True, integer=gap.is_integer or None)
    return [expr.xreplace(solved(gap, value)) for value in (sympy.S.Zero, margin, -margin)]


def by_cases(
    difference: sympy.Expr, vanishes: Callable[[sympy.Expr], bool], depth: int = _MAX_DEPTH
) -> bool:
    """Tell whether ``vanishes`` proves each case. It has failed on ``difference`` as a whole."""
    if difference.has(sympy.Derivative, sympy.Subs):  # a derivative looks beyond the case at hand
        return False
    for function in (sympy.KroneckerDelta, sympy.Max, sympy.Min):
        difference = difference.rewrite(function, sympy.Piecewise)
    nodes = _deciding(difference)
    if not depth or not nodes:
        return False
    try:
        return all(
            vanishes(case) or by_cases(case, vanishes, depth - 1)
            for case in _branches(difference, nodes[0])
        )
    except (TypeError, ZeroDivisionError):  # a case in which a condition has no meaning
        return False
