"""Relations that fail only beyond every number that a search can try, as ln x < 5000 does.

The asymptotic series of the gap between the sides shows such a failure. No witness can be
evaluated there, so the claim is left undecided.
"""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from qfmsym.numeric.values import Undefined
from qfmsym.proof.growth.expansion import Expander
from qfmsym.proof.growth.paths import paths_to
from qfmsym.proof.instances import Point, admissible, specialized
from qfmsym.proof.instances.point import plainness
from qfmsym.proof.model.domains import without
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.statement import Link
from qfmsym.symbolic.indexed import is_complex, labels
from qfmsym.symbolic.normal_form import OutOfReach

_TERMS = 4
_CANDIDATES = 40
_MAX_SYMBOLS = 4
_MAX_PLAIN_ROOT = 12
# The signs of lhs − rhs at which each relation fails.
_FAILING_SIGNS = {"=": (1, -1), "<": (1,), "<=": (1,), ">": (-1,), ">=": (-1,), "!=": ()}


def _grows_slowly(gap: sympy.Expr, symbol: sympy.Symbol) -> bool:
    """Tell whether a logarithm, a sum or a high root may hide a threshold of the symbol."""
    slow = gap.atoms(sympy.log, sympy.harmonic, sympy.Sum, sympy.Product, sympy.asinh, sympy.acosh)
    for power in gap.atoms(sympy.Pow):
        if power.exp.is_Rational and power.exp.q > _MAX_PLAIN_ROOT:
            slow.add(power)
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
    with suppress(OutOfReach, Undefined):
        for path in paths_to(limit, gap, domain):
            with suppress(OutOfReach, Undefined):
                if path.is_admissible:
                    yield Expander(_TERMS, frozenset()).sign(path.along(gap))


def failing_end(link: Link, domain: sympy.Basic) -> Limit | None:
    """Return a limit near which the relation fails, by the series of its sides, if one is found."""
    lhs, relation, rhs = link
    gap = lhs - rhs
    if labels(gap) or gap.has(sympy.Integral, sympy.Derivative, sympy.oo, -sympy.oo):
        return None
    real = [symbol for symbol in sympy.ordered(gap.free_symbols) if not is_complex(symbol)]
    slow = [symbol for symbol in real if _grows_slowly(gap, symbol)]
    for symbol in slow[:_MAX_SYMBOLS]:
        point = _others_fixed(gap, domain, symbol)
        if point is None:
            continue
        special_gap, special_domain = specialized(sympy.Tuple(gap, domain), point)
        if special_gap.has(sympy.Float, sympy.nan, sympy.zoo):
            continue
        for limit in _ends(symbol):
            signs = _final_signs(special_gap, limit, special_domain)
            if any(sign in _FAILING_SIGNS[relation] for sign in signs):
                return limit
    return None
