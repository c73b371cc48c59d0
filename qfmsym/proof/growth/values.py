"""The values that an expression approaches along a path."""

import sympy
from flint import acb

from qfmsym.numeric.values import as_sympy
from qfmsym.proof.growth.coefficients import require_nonzero, steady_sign
from qfmsym.proof.growth.expansion import Expander
from qfmsym.proof.growth.paths import LimitPath
from qfmsym.proof.growth.scales import ONE, compare
from qfmsym.proof.growth.series import Expansion, TooShort, moves
from qfmsym.symbolic.indexed import is_complex
from qfmsym.symbolic.normal_form import OutOfReach

VISIBLE = 1e-6  # an oscillation of less is not told from none


def limits_of(series: Expansion, path: LimitPath, expand: Expander) -> list[sympy.Expr]:
    """Return the limit of a series or, if it has none, two values that it keeps coming back to.

    An unbounded series whose direction is not real has the limit ``zoo``.
    """
    if series.bound is None or compare(series.bound) < 0:
        return [sympy.S.Zero]
    if not series.terms:
        raise TooShort
    scale, coefficient = series.leading
    if scale == ONE:
        if moves(coefficient):
            return _extremes(coefficient, path)
        return [path.back(coefficient)]
    try:
        require_nonzero(coefficient, expand.nonzero)
    except OutOfReach:
        if not moves(coefficient):
            raise
        low, high = _extremes(coefficient, path)
        if low.is_negative and high.is_positive:
            return [-sympy.oo, sympy.oo]
        raise
    if is_complex(path.variable) or _turns(coefficient):
        return [sympy.zoo]
    return [steady_sign(coefficient) * sympy.oo]


def _turns(coefficient: sympy.Expr) -> bool:
    """Tell whether a coefficient is not real, or goes round a circle."""
    has_phase = any(
        isinstance(factor, sympy.exp) and moves(factor)
        for factor in sympy.Mul.make_args(coefficient)
    )
    return coefficient.is_real is False or (has_phase and not coefficient.is_real)


def _extremes(oscillation: sympy.Expr, path: LimitPath) -> list[sympy.Expr]:
    """Return two values of an oscillation that lie far apart."""
    values = path.far_values(oscillation)
    values.sort(key=lambda value: float(acb(value).real.mid() + acb(value).imag.mid() / 3))
    if not values or not abs(values[-1] - values[0]) > VISIBLE:
        raise OutOfReach("an oscillation may die out")
    return [as_sympy(values[0], 12), as_sympy(values[-1], 12)]
