"""The asymptotic series of a sum or product whose terms, or whose length, depend on X."""

from functools import partial
from typing import TYPE_CHECKING

import sympy

from qfmsym.proof.growth.coefficients import require_a_value
from qfmsym.proof.growth.scales import LINEAR, ONE, UnknownSign, compare
from qfmsym.proof.growth.series import FAR_REAL, FAR_WHOLE, Expansion, TooShort, moves
from qfmsym.symbolic.indexed import BigO
from qfmsym.symbolic.named import FiniteSum
from qfmsym.symbolic.normal_form import OutOfReach, is_never_zero
from qfmsym.symbolic.sums import has_whole_bounds, inner_of, reduced_sums, written_out

if TYPE_CHECKING:
    from qfmsym.proof.growth.expansion import Expander

_FIRST_TERMS = 200
# Each p for which 1/k^p is tried as a bound.
_FALLING = (3, 2, sympy.Rational(3, 2), sympy.Rational(101, 100))


def _closed_form(node: sympy.Sum | sympy.Product) -> sympy.Expr | None:
    """Write Σ k^p, Σ log k or Π (k + c) over positive values with harmonic numbers or Γ."""
    k, low, high = node.limits[-1]
    term = inner_of(node)
    is_product = isinstance(node, sympy.Product)
    if type(node) not in (sympy.Sum, sympy.Product):
        # Another kind may be empty when it runs backwards.
        return None
    if is_product or isinstance(term, sympy.log):
        shift = (term if is_product else term.args[0]) - k
        if shift.has(k) or not (low + shift).is_positive:
            return None
        product = sympy.gamma(high + shift + 1) / sympy.gamma(low + shift)
        return product if is_product else sympy.log(product)
    base, power = term.as_base_exp()
    shift = base - k
    if (
        shift.has(k)
        or power.has(k)
        or moves(power)
        or not (shift.is_integer and (low + shift).is_positive)
    ):
        return None
    return sympy.harmonic(high + shift, -power) - sympy.harmonic(low + shift - 1, -power)


def _stays_nonzero(expand: "Expander", divisor: sympy.Expr) -> bool:
    """Tell whether a closed form may have this divisor. A limit may jump where it is 0."""
    try:
        expand.leading(divisor)
    except (TooShort, UnknownSign):  # more terms or an instance will settle it
        raise
    except OutOfReach:
        return False
    return True


def _term_by_term(node: sympy.Sum, expand: "Expander") -> Expansion:
    """Expand a sum whose length does not depend on X."""
    limit = node.limits[-1]
    series = expand(inner_of(node))
    scales = [term.scale for term in series.terms] + [series.error or ONE]
    if any(scale.at(FAR_REAL).has(limit[0]) for scale in scales):
        raise OutOfReach("the terms of a sum grow at different rates")
    return series.mapped(lambda value: reduced_sums(node.func(value, limit), is_never_zero))


def _partial_sum(
    term: sympy.Expr, k: sympy.Symbol, low: sympy.Expr, high: sympy.Expr, expand: "Expander"
) -> Expansion:
    """Expand a long sum, by taking powers of k out of its terms until the rest converges."""
    of_term = expand.afresh()(term.subs(k, FAR_WHOLE))
    if of_term.bound is None:
        raise OutOfReach("the terms of a sum end")
    for power in (expand.length + 1, *_FALLING):
        if compare(of_term.bound, LINEAR**-power) <= 0:
            # One of the first terms may have a pole.
            require_a_value(sympy.Sum(term, (k, low, low + _FIRST_TERMS)))
            tail = Expansion(error=expand.leading(high).scale ** (1 - power))
            return Expansion.single(sympy.Sum(term, (k, low, sympy.oo))) + tail
    if low == 0:
        return expand(term.subs(k, 0)) + _partial_sum(term, k, low + 1, high, expand)
    scale, coefficient = of_term.leading
    if (
        scale.degree is None
        or not scale.degree.is_Rational
        or moves(coefficient)
        or not low.is_positive
    ):
        raise OutOfReach("a sum is not known to converge, and has no closed form here")
    main = coefficient * k**scale.degree
    rest = expand.afresh()((term - main).subs(k, FAR_WHOLE))
    of_main = expand(sympy.Sum(main, (k, low, high)))
    if not rest.terms and rest.error is not None and compare(rest.error, LINEAR**-1) >= 0:
        raise TooShort
    return of_main + _partial_sum(term - main, k, low, high, expand)


def series_of_sum(node: sympy.Sum | sympy.Product, expand: "Expander") -> Expansion:
    """Expand a finite sum or product."""
    if (short := written_out(node)) != node:
        return expand(short)
    k, low, high = node.limits[-1]
    term = inner_of(node)
    if not has_whole_bounds(node) or node.has(BigO):
        raise OutOfReach("a sum or product is infinite, or its bounds may not be whole")
    if isinstance(node, sympy.Sum) and not moves(sympy.Tuple(low, high)):
        return _term_by_term(node, expand)
    if isinstance(node, FiniteSum):
        is_empty = expand.sign(high - low + 1) <= 0
        if is_empty:
            return Expansion()
        return expand(sympy.Sum(term, (k, low, high)))
    reduced = reduced_sums(node, partial(_stays_nonzero, expand))
    known = {
        part: _closed_form(part) for part in reduced.atoms(sympy.Sum, sympy.Product) if moves(part)
    }
    if None not in known.values():
        return expand(reduced.xreplace(known))
    is_partial_sum = isinstance(node, sympy.Sum) and not moves(sympy.Tuple(term, low))
    if not is_partial_sum or not expand.is_unbounded(high) or expand.sign(high) < 0:
        raise OutOfReach("a sum or product has no closed form here")
    return _partial_sum(term, k, low, high, expand)
