"""Values far from the small ones, for the symbols that stay fixed in a claim about a limit.

Such a claim is judged with exact numbers in place of these symbols. That is slow, so the values
are few: both sides of each threshold, and some extreme sizes.
"""

from collections.abc import Iterator, Sequence, Set

import sympy
from flint import acb, arb

from qfmsym.numeric.values import Undefined
from qfmsym.proof.instances.axes import PointAxis, moved_along
from qfmsym.proof.instances.meter import Meter, TooCostly
from qfmsym.proof.instances.numbers import near_constants
from qfmsym.proof.instances.point import Point, approximate, plainness
from qfmsym.proof.instances.space import Space
from qfmsym.proof.instances.switches import case_switches, periodic_switches, stops
from qfmsym.proof.instances.watching import USUAL, settled
from qfmsym.symbolic.normal_form import OutOfReach

_SIZES = [sympy.Integer(10) ** exponent for exponent in (4, -4, 9, -9, 30, -30, 2, 3)]
_STOPS_PER_ROOT = 5
_MAX_CONSTANTS = 6
_WORK = 20_000  # for each axis
# SymPy works out a power, a factorial or a sum of exact numbers, however long that takes.
_MAX_EXPONENT = 10**5
_MAX_LENGTH = 2000
_MAX_SUMMED_DEGREE = 30
_LENGTHY = (sympy.factorial, sympy.gamma, sympy.binomial, sympy.harmonic, sympy.fibonacci)


def _size_limits(claim: sympy.Basic) -> Iterator[tuple[sympy.Expr, int]]:
    """Yield the parts of a claim that must stay moderate, inner ones first, with their bounds."""
    for node in sympy.postorder_traversal(claim):
        if node.is_Pow:
            yield node.exp, _MAX_EXPONENT
        elif isinstance(node, _LENGTHY):
            yield from ((part, _MAX_LENGTH) for part in node.args)
        elif isinstance(node, sympy.Sum | sympy.Product):
            ends = sympy.flatten(limit[1:] for limit in node.limits)
            yield from ((end, _MAX_LENGTH) for end in ends)
            powers = sympy.ordered(node.function.atoms(sympy.Pow))
            yield from ((power.exp, _MAX_SUMMED_DEGREE) for power in powers)


def _size_at(part: sympy.Expr, point: Point) -> arb:
    return settled(lambda at: abs(acb(at(part))), point, Meter(), USUAL)


def _is_affordable(claim: sympy.Basic, point: Point, moved: sympy.Symbol) -> bool:
    """Tell whether SymPy can soon put in the value of the ``moved`` symbol."""
    for part, bound in _size_limits(claim):
        if not part.has(moved):
            continue
        values = dict.fromkeys(part.free_symbols, sympy.S.One) | point
        try:
            size = _size_at(part, values)
        except Undefined:
            continue
        except OutOfReach:
            return False
        if not size <= bound:
            return False
    return True


def _around(roots: list[sympy.Expr], axis: PointAxis) -> list[sympy.Expr]:
    """Return exact positions next to the roots, and between them."""
    exact = [stop for stop in stops(roots, axis.is_whole) if stop.is_Rational]
    return exact[: _STOPS_PER_ROOT * len(roots)]


def _sizes(claim: sympy.Basic) -> Iterator[sympy.Expr]:
    """Yield extreme numbers of both signs, and some near the claim's own."""
    for size in [*_SIZES, *near_constants(claim)[:_MAX_CONSTANTS]]:
        yield size
        yield -size


def far_points(
    claim: sympy.Basic,
    domain: sympy.Basic,
    small: Sequence[Point],
    suspects: Sequence[sympy.Expr] = (),
    frozen: Set[sympy.Symbol] = frozenset(),
    most: int | None = None,
) -> Iterator[Point]:
    """Yield admissible points that lie far from a ``small`` one, at ``most`` so many on each axis.

    The claim may change its form where one of the ``suspects`` changes its sign. `TooCostly` is
    raised at the end if such a place, or another threshold, was out of reach.
    """
    if not small:
        return
    base = min(small, key=plainness)
    space = Space(sympy.Tuple(claim), domain, frozen=frozen)
    cases = [*suspects, *case_switches(claim)]
    cases = [switch for switch in cases if switch.free_symbols <= set(base)]
    is_complete = True
    lines = {}
    for axis in space.axes(base):
        if axis.indices is not None:
            continue
        with space.meter.budget(_WORK):
            thresholds = _around(space.roots(cases, base, axis), axis)
            others = case_switches(domain) + periodic_switches(claim, base, space.meter)
            edges = _around(space.roots(others, base, axis), axis)
        found = []
        for position in dict.fromkeys([*thresholds, *_sizes(claim), *edges]):
            point = space.admitted(axis.moved(base, position), axis)
            if point is None or point in small:
                continue
            changed = [symbol for symbol in point if point[symbol] != base[symbol]]
            if all(_is_affordable(claim, point, symbol) for symbol in changed):
                found.append(point)
            elif position in thresholds:
                is_complete = False
        yield from found[:most]
        if found:
            lines[axis] = sorted(map(axis.position, found), key=approximate)
    if len(lines) > 1:
        for end in (-1, 0):  # all symbols at their highest values, and then at their lowest
            corner = moved_along(base, list(lines), [line[end] for line in lines.values()])
            if corner is None or not space.holds(corner):
                continue
            if all(_is_affordable(claim, corner, axis.symbol) for axis in lines):
                yield corner
    if not is_complete:
        raise TooCostly("a threshold of another symbol is out of reach")
