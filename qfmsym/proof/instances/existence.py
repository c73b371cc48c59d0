"""Whether a claim says anything. One that holds wherever it is defined may be defined nowhere."""

from collections.abc import Iterator
from itertools import islice

import sympy
from flint import acb

from qfmsym.core.precision import working_precision
from qfmsym.numeric.evaluation import Evaluator
from qfmsym.numeric.values import Imprecise, Undefined
from qfmsym.proof.instances.point import Point, values_at
from qfmsym.proof.instances.space import admissible
from qfmsym.symbolic.integrals import is_proper
from qfmsym.symbolic.normal_form import OutOfReach

_SEARCHED = 2500
_EVALUATED = 40
UNSATISFIED = "no values were found that satisfy the hypotheses"


def is_satisfiable(domain: sympy.Basic) -> bool:
    """Tell whether values were found at which ``domain`` holds."""
    try:
        return next(admissible(sympy.Tuple(), domain, _SEARCHED), None) is not None
    except OutOfReach:
        return False


def may_diverge(sides: sympy.Tuple) -> bool:
    """Tell whether the sides hold an infinite sum or product, or a doubtful integral."""
    series = sides.atoms(sympy.Sum, sympy.Product)
    if any(sympy.Tuple(*node.limits).has(sympy.oo, -sympy.oo) for node in series):
        return True
    return not all(map(is_proper, sides.atoms(sympy.Integral)))


def has_value(expr: sympy.Expr, point: Point) -> bool:
    """Tell whether ``expr`` is defined at a point. What cannot be evaluated is taken to be."""
    try:
        with working_precision(128):
            value = Evaluator(values_at(point))(expr)
            return bool(acb(value).is_finite())
    except (Undefined, Imprecise):
        return False
    except OutOfReach:
        return True


def sample_points(sides: sympy.Tuple, domain: sympy.Basic) -> Iterator[Point]:
    """Yield the first few points that satisfy ``domain``."""
    return islice(admissible(sides, domain, _SEARCHED), _EVALUATED)


def why_empty(sides: sympy.Tuple, domain: sympy.Basic) -> str | None:
    """Return a reason to fear that no values satisfy ``domain`` and give both sides a value.

    A side that cannot be evaluated, as with an unknown function, is taken to have a value.
    """
    if not is_satisfiable(domain):
        return UNSATISFIED
    for point in sample_points(sides, domain):
        if all(has_value(side, point) for side in sides):
            return None
    return "no instance was found where both sides are defined"
