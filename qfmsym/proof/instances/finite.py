"""Listing a domain that has few points, so that a claim can be tried on all of them."""

import itertools
import math

import sympy
from sympy.core.relational import Relational

from qfmsym.proof.instances.axes import PointAxis
from qfmsym.proof.instances.point import Point, approximate
from qfmsym.proof.instances.space import Space
from qfmsym.proof.instances.switches import between, case_switches, rational_roots
from qfmsym.symbolic.indexed import is_complex, labels

_MAX_POINTS = 3000
_MAX_ELIMINATED = 3
_MAX_SOLUTIONS = 12


def _with_chains(domain: sympy.Basic) -> list[sympy.Basic]:
    """Return the conditions of a domain, with a ≤ c wherever it has a ≤ b and b ≤ c."""
    conditions = list(sympy.ordered(sympy.And.make_args(domain)))
    pairs = [(part.lts, part.gts) for part in conditions if hasattr(part, "lts")]
    for middle in sympy.ordered(domain.free_symbols):
        lower = [low for low, high in pairs if high == middle]
        upper = [high for low, high in pairs if low == middle]
        for pair in itertools.product(lower, upper):
            pairs.append(pair)
            conditions.append(sympy.Le(*pair))
    return conditions


def _single_bounds(domain: sympy.Basic) -> list[sympy.Basic]:
    """Return bounds on one symbol, such as a² ≤ 25 from a² + b² = 25, by dropping other terms."""
    gaps = []  # none of these is positive
    for part in sympy.And.make_args(domain):
        if isinstance(part, sympy.Eq):
            gaps += [part.lhs - part.rhs, part.rhs - part.lhs]
        elif hasattr(part, "lts"):
            gaps.append(part.lts - part.gts)
    bounds = []
    for gap, symbol in itertools.product(gaps, sympy.ordered(domain.free_symbols)):
        others = [term for term in sympy.Add.make_args(gap) if term.free_symbols - {symbol}]
        if others and symbol.is_integer and all(term.is_nonnegative for term in others):
            bounds.append(sympy.Le(gap - sympy.Add(*others), 0, evaluate=False))
    return bounds


def _eliminated(domain: sympy.Basic) -> list[sympy.Basic]:
    """Return what a small system of polynomial equations implies for ever fewer symbols."""
    gaps = [
        part.lhs - part.rhs for part in sympy.And.make_args(domain) if isinstance(part, sympy.Eq)
    ]
    gaps = [gap for gap in gaps if gap.free_symbols and gap.is_polynomial()]
    symbols = list(sympy.ordered(sympy.Tuple(*gaps).free_symbols))
    if not 2 <= len(symbols) <= min(len(gaps), _MAX_ELIMINATED):
        return []
    polynomials = [sympy.Poly(gap, *symbols) for gap in gaps]
    if math.prod(each.total_degree() for each in polynomials) > _MAX_SOLUTIONS:
        return []
    if not all(each.domain.is_ZZ or each.domain.is_QQ for each in polynomials):
        return []
    return [sympy.Eq(gap, 0) for gap in sympy.groebner(gaps, *symbols, order="lex").exprs]


def _is_comparison(condition: sympy.Basic) -> bool:
    """Say whether a condition changes only at roots of polynomials, or is linked from such."""
    if isinstance(condition, sympy.And | sympy.Or | sympy.Not):
        return all(map(_is_comparison, condition.args))
    functions = condition.atoms(sympy.Function) - condition.atoms(sympy.Abs)
    return isinstance(condition, Relational) and not any(part.free_symbols for part in functions)


def _options(
    space: Space, conditions: list[sympy.Basic], point: Point, axis: PointAxis
) -> list[Point] | None:
    """Return the points along an axis that the conditions allow, if they are few."""
    edges = {sympy.S.Zero}  # where the assumptions may change
    usable = []
    for condition in filter(_is_comparison, conditions):
        found = [
            rational_roots(switch, point, axis, space.meter) for switch in case_switches(condition)
        ]
        if None not in found:
            usable.append(condition)
            edges.update(itertools.chain(*filter(None, found)))
    bounds = sympy.And(*usable, evaluate=False)

    def is_allowed(position: sympy.Expr) -> bool:
        """Say whether the sign of the symbol and the bounds allow a position, whole or not."""
        if position < 0 and (axis.counts or axis.symbol.is_nonnegative):
            return False
        if position > 0 and axis.symbol.is_nonpositive:
            return False
        return space.satisfies(point | {axis.symbol: position}, bounds)

    rising = sorted(edges, key=approximate)
    first = math.floor(approximate(rising[0])) - 1
    last = math.ceil(approximate(rising[-1])) + 1
    if is_allowed(sympy.Integer(first)) or is_allowed(sympy.Integer(last)) or space.meter.is_spent:
        return None
    positions = set(rising)
    for low, high in itertools.pairwise(rising):
        if not is_allowed(between(low, high)):
            continue
        if not axis.is_whole or high - low > _MAX_POINTS:
            return None
        whole = range(math.ceil(approximate(low)), math.floor(approximate(high)) + 1)
        positions.update(map(sympy.Integer, whole))
    allowed = filter(is_allowed, sorted(positions, key=lambda position: abs(approximate(position))))
    return list(filter(None, (axis.moved(point, position) for position in allowed)))


def _listed(
    space: Space, conditions: list[sympy.Basic], point: Point, free: list[PointAxis]
) -> list[Point] | None:
    if not free:
        return [point]
    for axis in free:
        rest = [other for other in free if other != axis]
        unknown = {other.symbol for other in rest}
        own = [
            part for part in conditions if part.has(axis.symbol) and not part.free_symbols & unknown
        ]
        options = _options(space, own, point, axis)
        if options is None:
            continue
        found: list[Point] = []
        for option in options:
            more = _listed(space, conditions, option, rest)
            if more is None or len(found) + len(more) > _MAX_POINTS:
                return None
            found += more
        return found
    return None


def all_points(space: Space, example: Point) -> list[Point] | None:
    """Return points that include every admissible one, or ``None`` if there may be many."""
    axes = space.axes(example)
    symbols = {axis.symbol for axis in axes}
    if (
        labels(space.whole) - space.supplied
        or symbols != set(example)
        or any(map(is_complex, symbols))
    ):
        return None
    conditions = (
        _with_chains(space.domain) + _single_bounds(space.domain) + _eliminated(space.domain)
    )
    found = _listed(space, conditions, example, axes)
    return None if space.meter.is_spent else found
