"""Whether a claim says anything. One that holds wherever it is defined may be defined nowhere."""

from itertools import islice

import sympy
from flint import acb
from sympy.core.function import AppliedUndef

from qfmsym.precision import working_precision
from qfmsym.proof.evaluation import Evaluator
from qfmsym.proof.instances import admissible, values_at
from qfmsym.proof.integrals import is_proper
from qfmsym.proof.normal_form import OutOfReach
from qfmsym.proof.values import Imprecise, Undefined

_SEARCHED = 2500
_EVALUATED = 40
UNSATISFIED = "no values were found that satisfy the hypotheses"


def is_satisfiable(domain: sympy.Basic) -> bool:
    """Tell whether values were found at which ``domain`` holds."""
    try:
        return next(admissible(sympy.Tuple(), domain, _SEARCHED), None) is not None
    except OutOfReach:
        return False


def _may_diverge(sides: sympy.Tuple) -> bool:
    series = sides.atoms(sympy.Sum, sympy.Product)
    if any(sympy.Tuple(*node.limits).has(sympy.oo, -sympy.oo) for node in series):
        return True
    return not all(map(is_proper, sides.atoms(sympy.Integral)))


def why_empty(sides: sympy.Tuple, domain: sympy.Basic) -> str | None:
    """Return a reason to fear that no values satisfy ``domain`` and give both sides a value.

    A side that cannot be evaluated, as with an unknown function, is taken to have a value unless
    it holds a sum or an integral that may diverge.
    """
    if not is_satisfiable(domain):
        return UNSATISFIED
    is_opaque = sides.has(AppliedUndef)
    for point in islice(admissible(sides, domain, _SEARCHED), _EVALUATED):
        try:
            with working_precision(128):
                evaluate = Evaluator(values_at(point))
                values = [evaluate(side) for side in sides]
        except (Undefined, Imprecise):
            continue
        except OutOfReach:
            is_opaque = True
            if any(side.has(sympy.Integral) for side in sides):  # each further try is slow
                break
            continue
        if all(acb(value).is_finite() for value in values):
            return None
    if _may_diverge(sides):
        return "a sum or an integral in it is not known to converge"
    return None if is_opaque else "no instance was found where both sides are defined"
