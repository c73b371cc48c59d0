"""A cheap test of an approximation at ω = 0, which refuses one that is far off."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import sympy
from flint import acb

from qfmsym.asymptotics import enclosure, peaks
from qfmsym.asymptotics.walk import Walk
from qfmsym.core.errors import QfmsymError, TooLarge
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.expansion.poly import Poly
from qfmsym.numeric.evaluation import accurate

MAX_FACTOR = 10
_LOG_MAX_FACTOR = math.log(MAX_FACTOR)
_BITS = 10
# The predicted time for an enclosure: at first, and once there is reason to doubt the formula.
_QUICK_SECONDS = 0.02
_PATIENT_SECONDS = 0.5

Approximation = Callable[..., sympy.Expr]
"""One of `laplace`, `edgeworth` and `saddle_point`."""


def _log_share(polys: Sequence[Poly], seconds: float) -> float | None:
    """Return log(r₀/total), or ``None`` if it would take longer than ``seconds``."""
    try:
        return float(enclosure.enclosed(polys, 0, _BITS, seconds).log())
    except TooLarge:
        return None


def _log_error(polys: Sequence[Poly], log_formula: float) -> float:
    """Return log(formula/truth) at ω = 0, or 0 if no cheap test shows an error."""
    truth = _log_share(polys, _QUICK_SECONDS)
    if truth is not None:
        return log_formula - truth
    lower = peaks.log_lower_bound(polys)
    if log_formula < lower - _LOG_MAX_FACTOR:
        return log_formula - lower
    if lower <= log_formula <= lower + _LOG_MAX_FACTOR:
        return 0.0  # no other peak is high, and the bound is near
    truth = _log_share(polys, _PATIENT_SECONDS)
    if truth is not None:
        return log_formula - truth
    return max(0.0, log_formula)  # no share exceeds 1


def _fault(polys: Sequence[Poly], formula: sympy.Expr) -> str | None:
    """Say what is wrong with ``formula`` as the value of r₀/total, if it is far off."""
    value = acb(accurate(formula, {}, 20)).real
    if not value > 0:
        return "is not even positive"
    error = _log_error(polys, float(value.log()))
    if abs(error) <= _LOG_MAX_FACTOR:
        return None
    direction = "large" if error > 0 else "small"
    factor = math.exp(min(abs(error), 700))
    return f"is too {direction} by a factor of {factor:.3g} or more"


@lru_cache(maxsize=64)
def _refusal(approximation: Approximation, encoding: Encoding, order: int) -> str | None:
    """Return the message that refuses the approximation, or ``None`` if it passes the test."""
    centre = 0 if encoding.features == 1 else (0,) * encoding.features
    polys, _ = enclosure.keyed(encoding, centre)
    formula = approximation(encoding, centre, order, normalized=True, strict=False)
    fault = _fault(polys, formula)
    if fault is None:
        return None
    if enclosure.reaches_centre(polys):
        remedy = "Use enclose(encoding, omega, digits=6) for a proven value of r_ω/total"
    else:
        remedy = "Use sample(encoding, size) to draw frequencies from the true profile"
    return (
        f"{approximation.__name__} must be within a factor {MAX_FACTOR} of the count at ω = 0, "
        f"and at order {order} it {fault}. The profile is far from a Gaussian at this depth. "
        f"{remedy}, or pass strict=False for the formula anyway."
    )


def require_accurate(approximation: Approximation, walk: Walk, order: int) -> None:
    """Raise an error if a cheap test shows ``approximation`` to be far off at ω = 0.

    There is nothing to test while the sizes or the lattice depend on symbols.
    """
    if walk.basis is None or not walk.encoding.product.is_numeric:
        return
    if refusal := _refusal(approximation, walk.encoding, order):
        raise QfmsymError(refusal)
