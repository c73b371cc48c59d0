"""The limit of a ratio from its values far out, for named functions that have no series here.

The saddle point of an encoding is such a function. Values alone can mislead: n^(1/10) overtakes
(ln n)^20 only near n = 10^630. So this is done only for a list of functions without slow growth,
with moderate numbers in them.
"""

import sympy
from flint import acb, arb

from qfmsym.core.precision import working_precision
from qfmsym.numeric.evaluation import accurate, standard_name
from qfmsym.numeric.values import as_sympy
from qfmsym.proof.growth.paths import FAR, LimitPath
from qfmsym.proof.instances import values_at
from qfmsym.symbolic.evaluable import NumericFunction
from qfmsym.symbolic.normal_form import OutOfReach

_BITS = 1200
_NOISE = 100 - _BITS  # the power of 2 below which a ratio is not told from 1
_MODERATE = 10**9
_MAX_DEGREE = 12
_STEADY = {
    "Add",
    "Mul",
    "exp",
    "gamma",
    "factorial",
    "binomial",
    "Piecewise",
    "ExprCondPair",
    "Abs",
}


def _is_named(node: sympy.Basic) -> bool:
    return isinstance(node, NumericFunction)


def _is_steady(expr: sympy.Basic, variable: sympy.Symbol) -> bool:
    """Tell whether an expression shows its final behaviour at the distances that are sampled."""
    if expr == variable or isinstance(expr, sympy.logic.boolalg.Boolean):
        return True
    if expr.is_number:
        size = abs(acb(accurate(expr, {}, 20)))
        return bool(size == 0 or (size * _MODERATE > 1 and size < _MODERATE))
    if expr.is_Pow:
        exponent = expr.exp
        is_mild = exponent.is_Rational and max(abs(exponent.p), exponent.q) <= _MAX_DEGREE
        is_known = is_mild or exponent.has(variable)
    else:
        is_known = _is_named(expr) or standard_name(expr) in _STEADY
    return is_known and all(_is_steady(part, variable) for part in expr.args)


def can_be_sampled(sides: sympy.Tuple, path: LimitPath) -> bool:
    """Tell whether the sides hold a named function, and nothing that could mislead."""
    named = [node for node in sides.find(_is_named) if node.has(path.variable)]
    if not named or path.has_parameters(sides):
        return False
    return all(_is_steady(side, path.variable) for side in sides)


def _ratio(sides: sympy.Tuple, path: LimitPath, distance: int) -> acb:
    _, degree = path.value.as_base_exp()
    root, _ = sympy.integer_nthroot(distance, abs(degree))
    place = next(path.samples(root), None)
    if place is None:
        raise OutOfReach("the hypotheses fail far out")
    point = values_at({path.variable: path.value.subs(path.far, place)})
    top, bottom = (acb(accurate(side, point, _BITS)) for side in sides)
    if bottom == 0:
        return acb(1 if top == 0 else "inf")
    return top / bottom


def sampled_limit(sides: sympy.Tuple, path: LimitPath) -> sympy.Expr:
    """Return the limit of the ratio. Squaring the distance squares an error that is a power."""
    with working_precision(_BITS):
        _, near, far = ratios = [_ratio(sides, path, distance) for distance in FAR]
        if any(ratio == 0 or not ratio.is_finite() for ratio in ratios):
            if all(ratio == 0 for ratio in ratios):
                return sympy.S.Zero
            if not any(ratio.is_finite() for ratio in ratios):
                return sympy.oo
            raise OutOfReach("a side is 0 only at some distances")
        near_error, far_error = (abs(ratio - 1) + arb(2) ** _NOISE for ratio in (near, far))
        if far_error < arb(2) ** (_NOISE + 10) or (
            near_error < 1e-3 and far_error.log() < 1.9 * near_error.log()
        ):
            return sympy.S.One
        if abs(far - near) < 1e-15 * far_error.min(abs(far)):
            return as_sympy(far, 12 + max(0, int(float(-far_error.log()) / 2.3)))
        near_size, far_size = (abs(ratio).log() for ratio in (near, far))
        if abs(near_size) > 20 and far_size / near_size > 1.9:
            return sympy.S.Zero if far_size < 0 else sympy.oo
    raise OutOfReach("the ratio neither settles nor grows by a power")
