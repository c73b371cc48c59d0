"""Relations that fail only where no search can evaluate them, as ln x < 5000 does.

The asymptotic series of the gap between the sides shows such a failure, or the period of a Fourier
series does. No witness can be evaluated there, so the claim is left undecided.
"""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from qfmsym.core.rationals import longest_rational
from qfmsym.numeric.values import Undefined
from qfmsym.proof.continuity import is_continuous
from qfmsym.proof.growth.coefficients import steady_sign
from qfmsym.proof.growth.expansion import Expander
from qfmsym.proof.growth.paths import paths_to
from qfmsym.proof.instances import Point, admissible, on_instances, specialized
from qfmsym.proof.instances.point import plainness
from qfmsym.proof.model.domains import without
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.statement import Link
from qfmsym.proof.model.verdict import Verdict
from qfmsym.symbolic.indexed import BigO, is_complex, labels
from qfmsym.symbolic.named import HeldPower
from qfmsym.symbolic.normal_form import OutOfReach, is_zero

_TERMS = 4
_CANDIDATES = 40
_MAX_SYMBOLS = 4
_MAX_PLAIN_ROOT = 12
_MAX_PLAIN_BITS = 130
_PERIODS = (1, 2, sympy.pi, 2 * sympy.pi, 4 * sympy.pi)
# The signs of lhs − rhs at which each relation fails.
_FAILING_SIGNS = {"=": (1, -1), "<": (1,), "<=": (1,), ">": (-1,), ">=": (-1,), "!=": ()}


def _grows_slowly(gap: sympy.Expr, symbol: sympy.Symbol) -> bool:
    """Tell whether a logarithm, a sum, a high root or a huge number may hide a threshold."""
    if gap.has(HeldPower) or longest_rational(gap) > _MAX_PLAIN_BITS:
        return True
    slow = gap.atoms(sympy.log, sympy.harmonic, sympy.Sum, sympy.Product, sympy.asinh, sympy.acosh)
    for power in gap.atoms(sympy.Pow):
        is_plain = power.exp.is_Rational and power.exp.q <= _MAX_PLAIN_ROOT
        if not is_plain and not power.exp.is_integer:
            slow.add(power.base)
    return any(part.has(symbol) for part in slow)


def _ends(symbol: sympy.Symbol) -> Iterator[Limit]:
    yield Limit(symbol, sympy.oo)
    yield Limit(symbol, -sympy.oo)
    if not symbol.is_integer:
        yield Limit(symbol, sympy.S.Zero)


def _others_fixed(gap: sympy.Expr, domain: sympy.Basic, symbol: sympy.Symbol) -> Point | None:
    """Return admissible values of the other symbols, with as few of 0 and ±1 as can be."""
    others = (gap.free_symbols | domain.free_symbols) - {symbol}
    searched = sympy.Tuple(gap, *sympy.ordered(others))
    found = admissible(searched, without(domain, symbol), _CANDIDATES, {symbol})
    return min(found, key=plainness, default=None)


def _final_signs(gap: sympy.Expr, limit: Limit, domain: sympy.Basic) -> Iterator[int]:
    """Yield the sign that the gap has in the end, on each admissible path where that is known."""
    without_orders = gap.xreplace(dict.fromkeys(gap.atoms(BigO), sympy.S.Zero))
    with suppress(OutOfReach, Undefined):
        for path in paths_to(limit, gap, domain):
            with suppress(OutOfReach, Undefined):
                expand = Expander(_TERMS, frozenset())
                if path.is_admissible and expand.is_real(path.along(without_orders)):
                    yield steady_sign(expand(path.along(gap)).leading.coefficient)


def _is_unbroken(gap: sympy.Expr, domain: sympy.Basic, symbol: sympy.Symbol) -> bool:
    """Tell whether the gap cannot change its sign without passing through 0."""
    has_pole = sympy.denom(sympy.together(gap)).has(symbol)
    has_holes = symbol.is_integer or domain.has(sympy.Or, sympy.Ne, sympy.Abs)
    return not has_pole and not has_holes and is_continuous(gap, symbol)


def _failing_end(link: Link, domain: sympy.Basic, symbol: sympy.Symbol) -> str | None:
    """Say at which end of a symbol's range the series of the gap breaks the relation."""
    lhs, relation, rhs = link
    point = _others_fixed(lhs - rhs, domain, symbol)
    if point is None:
        return None
    gap, domain = specialized(sympy.Tuple(lhs - rhs, domain), point)
    if gap.has(sympy.Float, sympy.nan, sympy.zoo):
        return None
    signs: set[int] = set()
    for limit in _ends(symbol):
        signs.update(_final_signs(gap, limit, domain))
        if signs.intersection(_FAILING_SIGNS[relation]):
            return f"by its asymptotic series it fails {limit}"
    if {1, -1} <= signs and _is_unbroken(gap, domain, symbol):
        return f"by their asymptotic series the sides cross at some {symbol}"
    return None


def _failing_period(link: Link, domain: sympy.Basic, symbol: sympy.Symbol) -> str | None:
    """Say over which period the sums of an equation repeat, while the rest of it does not.

    A Fourier series converges too slowly next to the end of its period to be estimated there.
    """
    gap = link[0] - link[2]
    rest, sums = sympy.expand_mul(gap).as_independent(sympy.Sum, as_Add=True)
    terms = [total.function for total in sums.atoms(sympy.Sum)]
    in_bounds = sympy.Tuple(*(total.limits for total in sums.atoms(sympy.Sum))).has(symbol)
    outside = sums.xreplace({total: sympy.Dummy() for total in sums.atoms(sympy.Sum)})
    if symbol.is_integer or in_bounds or outside.has(symbol) or not sums.has(symbol):
        return None
    for period in _PERIODS:
        later = {symbol: symbol + period}
        if all(is_zero(term.xreplace(later) - term) for term in terms):
            twice = domain & domain.xreplace(later)
            if on_instances(rest.xreplace(later), rest, _CANDIDATES, twice).status == "refuted":
                return f"its sum has the period {period} in {symbol}, which the rest lacks"
            break
    return None


def unseen_failure(link: Link, domain: sympy.Basic) -> str | None:
    """Return why a relation must fail somewhere, if its series or its period shows that."""
    gap = link[0] - link[2]
    if labels(gap) or gap.has(sympy.Integral, sympy.Derivative):
        return None
    is_infinite = gap.replace(BigO, lambda size, *_: size).has(sympy.oo, -sympy.oo)
    real = [symbol for symbol in sympy.ordered(gap.free_symbols) if not is_complex(symbol)]
    for symbol in real[:_MAX_SYMBOLS]:
        reason = None
        if is_infinite and link[1] == "=":
            reason = _failing_period(link, domain, symbol)
        elif not is_infinite and _grows_slowly(gap, symbol):
            reason = _failing_end(link, domain, symbol)
        if reason is not None:
            return reason
    return None


def unless_failing_unseen(verdict: Verdict, link: Link, domain: sympy.Basic) -> Verdict:
    """Return a verdict from instances, unless it is a pass that must fail at others."""
    reason = unseen_failure(link, domain) if verdict.status == "checked" else None
    if reason is None:
        return verdict
    return Verdict("undecided", f"evaluation on instances, but {reason}, out of their reach")
