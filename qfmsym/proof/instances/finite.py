"""Listing a domain that has few points, so that a claim can be tried on all of them."""

import itertools
import math

import sympy
from sympy.core.relational import Relational

from qfmsym.proof.instances.axes import PointAxis
from qfmsym.proof.instances.point import Point, approximate, specialized
from qfmsym.proof.instances.space import Space
from qfmsym.proof.instances.switches import between, case_switches, rational_roots
from qfmsym.symbolic.indexed import fits, is_complex, labels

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


def _complex_solutions(
    condition: sympy.Basic, point: Point, symbol: sympy.Symbol
) -> list[sympy.Expr] | None:
    """Return all values that a polynomial equation, or a choice of such, allows for a symbol."""
    others = {other: value for other, value in point.items() if other != symbol}
    solutions: list[sympy.Expr] = []
    for case in sympy.ordered(sympy.Or.make_args(condition)):
        if not isinstance(case, sympy.Eq):
            return None
        gap = specialized(case.lhs - case.rhs, others)
        if gap.has(sympy.Float) or gap.free_symbols != {symbol} or not gap.is_polynomial(symbol):
            return None
        degree = sympy.degree(gap, symbol)
        if not 0 < degree <= _MAX_SOLUTIONS:
            return None
        multiplicities = sympy.roots(gap, symbol, cubics=False, quartics=False)
        if sum(multiplicities.values()) < degree:
            return None
        solutions += multiplicities
    return solutions


def _complex_options(
    conditions: list[sympy.Basic], point: Point, symbol: sympy.Symbol
) -> list[Point] | None:
    """Return the point with each value that a complex symbol may take, if those are few."""
    for condition in conditions:
        solutions = _complex_solutions(condition, point, symbol)
        if solutions is not None:
            values = [sympy.re(root) + sympy.I * sympy.im(root) for root in solutions]
            return [point | {symbol: value} for value in values if fits(value, symbol)]
    return None


def _listed(
    space: Space, conditions: list[sympy.Basic], point: Point, free: list[PointAxis]
) -> list[Point] | None:
    """Return the point with all allowed positions on the ``free`` axes, if those are few."""
    if not free:
        return [point]
    for axis in free:
        rest = [other for other in free if other.symbol != axis.symbol]
        unknown = {other.symbol for other in rest}
        involved = [part for part in conditions if part.has(axis.symbol)]
        own = [part for part in involved if not part.free_symbols & unknown]
        if is_complex(axis.symbol):
            options = _complex_options(own, point, axis.symbol)
        else:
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
    has_family = bool(labels(space.whole) - space.supplied)
    if has_family or {axis.symbol for axis in axes} != set(example):
        return None
    conditions = _with_chains(space.domain)
    conditions += _single_bounds(space.domain)
    conditions += _eliminated(space.domain)
    found = _listed(space, conditions, example, axes)
    return None if space.meter.is_spent else found
