"""Open-ended work on a claim that the named methods leave undecided. It needs a time budget.

SymPy's search for closed forms is now and then wrong. So it proves nothing, and each closed form
must first agree with plain numerics.
"""

from dataclasses import replace
from itertools import islice

import sympy

from qfmsym.proof.decision import decide
from qfmsym.proof.instances import Point, holding, points
from qfmsym.proof.model.domains import relevant
from qfmsym.proof.model.statement import Statement
from qfmsym.proof.model.verdict import Verdict

_SEARCHED = (sympy.Sum, sympy.Product, sympy.Integral)
_CONFIRMATIONS = 3
_TOLERANCE = sympy.Rational(1, 10**6)


def _outermost(expr: sympy.Basic) -> list[sympy.Expr]:
    if isinstance(expr, _SEARCHED):
        return [expr]
    return [node for part in expr.args for node in _outermost(part)]


def _agree(node: sympy.Expr, closed: sympy.Expr, point: Point, tolerance: sympy.Expr) -> bool:
    """Tell whether numerics at ``point`` give the value of a closed form."""
    error = abs((node.subs(point).evalf(20) - closed.subs(point)).evalf(20))
    return bool(error.is_Number and error.is_finite and error < tolerance)


def _is_confirmed(
    node: sympy.Expr, closed: sympy.Expr, verdict: Verdict, domain: sympy.Basic
) -> bool:
    witness = verdict.witness
    if witness is not None and node.free_symbols <= set(witness.values):
        return _agree(node, closed, dict(witness.values), abs(witness.lhs - witness.rhs) / 1000)
    domain = relevant(domain, node.free_symbols)
    chosen = list(islice(holding(points(sympy.Tuple(node, domain), 40), domain), 12))
    # An instance at which the closed form has no plain value was passed over.
    usable = [
        point
        for point in chosen
        if closed.subs(point).is_finite and not _outermost(closed.subs(point))
    ]
    return bool(usable) and all(
        _agree(node, closed, point, _TOLERANCE) for point in usable[:_CONFIRMATIONS]
    )


def _search(statement: Statement, instances: int) -> Verdict | None:
    forms = {node: node.doit() for node in _outermost(sympy.Tuple(*statement.sides))}
    forms = {node: closed for node, closed in forms.items() if closed != node}
    if not forms:
        return None
    sides = tuple(side.xreplace(forms) for side in statement.sides)
    verdict = decide(replace(statement, sides=sides), instances)
    if verdict.status == "undecided":
        return None
    if not all(
        _is_confirmed(node, closed, verdict, statement.domain) for node, closed in forms.items()
    ):
        return None
    method = f"SymPy's closed form, then {verdict.method}"
    return replace(verdict, status="checked" if verdict else "refuted", method=method)


def decide_or_search(statement: Statement, instances: int) -> Verdict:
    """Decide a statement by the named methods or, if they fail, with SymPy's closed forms."""
    verdict = decide(statement, instances)
    if verdict.status != "undecided":
        return verdict
    try:
        found = _search(statement, instances)
    except Exception:  # SymPy has no one way of giving up
        found = None
    return verdict if found is None else found
