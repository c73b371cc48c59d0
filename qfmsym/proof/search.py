"""Open-ended work on a claim that the named methods leave undecided. It may run for ever, so it needs a budget."""

from dataclasses import replace

import sympy

from qfmsym.proof.decision import decide, default_limit
from qfmsym.proof.statement import Statement
from qfmsym.proof.verdict import Verdict

_SEARCHED = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit)


def _is_confirmed(original: Statement, found: Statement, verdict: Verdict) -> bool:
    """Whether plain numerics, at the witness, bear out the closed forms better than the claim."""
    assert verdict.witness is not None
    values, gap = verdict.witness.values, abs(verdict.witness.lhs - verdict.witness.rhs)
    errors = (abs((a.subs(values).evalf(30) - b.subs(values)).evalf(30)) for a, b in zip(original.sides, found.sides))
    return all(error.is_Number and error.is_finite and error < gap / 1000 for error in errors)


def _search(statement: Statement, instances: int) -> Verdict | None:
    if statement.relations == ("~",):
        limit = statement.limit or default_limit(statement.free_symbols)
        if sympy.limit(statement.sides[0].doit() / statement.sides[1].doit(), *limit) == 1:
            return Verdict("checked", f"SymPy's limit of the ratio {limit} is 1", limit=sympy.S.One)
        return None
    sides = (side.replace(lambda e: isinstance(e, _SEARCHED), lambda e: e.doit()) for side in statement.sides)
    if (found := replace(statement, sides=tuple(sides))) == statement:
        return None
    verdict = decide(found, instances)
    if verdict or (verdict.witness and _is_confirmed(statement, found, verdict)):
        # SymPy's search is now and then wrong, so it proves nothing, and refutes only if numerics agree.
        return replace(
            verdict, status="checked" if verdict else "refuted", method=f"SymPy's closed form, then {verdict.method}"
        )
    return None


def decide_or_search(statement: Statement, instances: int) -> Verdict:
    verdict = decide(statement, instances)
    if verdict.status != "undecided":
        return verdict
    try:
        found = _search(statement, instances)
    except Exception:  # SymPy has no one way of giving up
        found = None
    return verdict if found is None else found
