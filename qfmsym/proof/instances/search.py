"""The order in which instances are tried: small ones, all of a finite domain, then far ones."""

import itertools
import math
from collections.abc import Iterable

import sympy

from qfmsym.proof.instances.axes import PointAxis, moved_along
from qfmsym.proof.instances.comparison import NumberRelation, Relation
from qfmsym.proof.instances.descent import Line, descend
from qfmsym.proof.instances.equations import solved_along
from qfmsym.proof.instances.finite import all_points
from qfmsym.proof.instances.grid import THOROUGH, points
from qfmsym.proof.instances.numbers import ladder, nearby, seeded
from qfmsym.proof.instances.patterns import LENGTHS, patterns_for
from qfmsym.proof.instances.point import Drawn, Point, approximate, plainness
from qfmsym.proof.instances.space import Space
from qfmsym.proof.instances.switches import (
    case_switches,
    cut_arguments,
    other_switches,
    periodic_switches,
    rational_roots,
    stops,
)
from qfmsym.proof.instances.trial import Counterexample, Trial
from qfmsym.proof.model.verdict import Verdict
from qfmsym.symbolic.indexed import Entry, is_complex, labels

_LEAST = 10  # instances that must hold, unless there are no others
_ENOUGH = 60  # admissible points, below which others are moved into the domain
_MAX_INFINITE = 40  # small points for a claim with an infinite sum
_MAX_ENTRIES = 3  # that are moved one by one
_MAX_SCATTERED = 150
_MAX_CORNERS = 300
_MAX_UNSEEN = 3
_MAX_EXTREMES = 64
_MAX_BOUNDARIES = 2
_JUST_INSIDE = sympy.Rational(1, 10**9)
_MAX_CUTS = 4
_NEARLY_PI = sympy.Rational(3141, 1000)
_CUT_DIGITS = (3, 8)  # to which a cut is approached
_MAX_CENTRAL = 64
# The work that each stage may take, in units of a `Meter`.
_SMALL_WORK = 400_000
_REPAIRED_WORK = 40_000
_FINITE_WORK = 300_000
_THRESHOLD_WORK = 100_000
_LINE_WORK = (45_000, 12_000, 12_000)  # through the first base, and through each further one
_SCATTER_WORK = 15_000
_PATTERN_WORK = 25_000  # for each length
_CORNER_WORK = 25_000
_UNSEEN_WORK = 20_000  # for each threshold
_CUT_WORK = 8_000  # for each place on a cut


class _Search:
    def __init__(self, claim: Relation, space: Space, most: int, gap: sympy.Expr | None) -> None:
        self.trial = Trial(claim, space, is_inequality=gap is not None)
        self._space = space
        self._meter = space.meter
        self._most = most
        self._gap = gap
        self.lines: list[Line] = []
        self._cases = case_switches(space.sides)
        self._constants = sorted(
            number for number in space.sides.atoms(sympy.Integer) if abs(number) > _MAX_CENTRAL
        )
        self._grid = list(points(space.whole, min(most, 400), space.supplied))

    def try_small(self, instances: Iterable[Point]) -> None:
        for point in instances:
            self.trial.test(point, is_small=True)
            is_enough = self._meter.work > _SMALL_WORK and len(self.trial.held) >= _ENOUGH
            if is_enough or self.trial.is_hopeless:
                return

    def try_all(self) -> bool:
        """Try every point of a finite domain, and say whether that was done."""
        with self._meter.budget(_FINITE_WORK):
            found = all_points(self._space, self._grid[0]) if self._grid else None
            for point in found or ():
                if self._space.holds(point):
                    self.trial.test(point, is_small=True)
                if self._meter.is_spent or self.trial.is_hopeless:
                    return False
        return found is not None

    def try_repaired(self) -> None:
        """Move small points into a domain that has too few of its own."""
        wanted = min(self._most // 2, _ENOUGH)
        if self._space.domain is sympy.true:
            return
        if len(self.trial.held) >= wanted and not self._space.domain.has(sympy.Eq, sympy.Or):
            return
        for point in self._space.repaired(self._grid, 2 * wanted + 2):
            with self._meter.budget(_REPAIRED_WORK):
                self.trial.test(point, is_small=True)
            if self.trial.is_hopeless:
                return

    def _bases(self) -> list[Point]:
        """Return the admissible points through which lines run: two plain ones and a late one."""
        held = [point for point, _ in self.trial.held]
        if not held:  # a side may be defined only far away
            return list(itertools.islice(filter(self._space.holds, self._grid), 1))
        plain = sorted(held, key=plainness)
        return [plain[0], plain[len(plain) // 3], self._space.generator.choice(held)]

    def _axes(self, point: Point) -> list[PointAxis]:
        axes = self._space.axes(point)
        entries = [axis for axis in axes if axis.indices is not None]
        symbols = [axis for axis in axes if axis.indices is None]
        return symbols + self._space.generator.sample(entries, min(len(entries), _MAX_ENTRIES))

    def _try_cases(self, base: Point, axis: PointAxis) -> None:
        """Try both sides of the claim's own thresholds, which it may not pass without."""
        for switch in self._cases:
            if not switch.has(axis.symbol) or switch.has(*self._space.supplied):
                continue
            found = rational_roots(switch, base, axis, self._meter) or []
            for root, step in itertools.product(found, (1, 0, -1)):
                with self._meter.budget(_THRESHOLD_WORK):
                    moved = axis.moved(base, sympy.Integer(approximate(root) // 1 + step))
                    self.trial.test(self._space.admitted(moved, axis), matters=True)

    def _try_line(
        self, base: Point, axis: PointAxis, positions: Iterable[sympy.Expr]
    ) -> list[Point]:
        line = []
        for position in positions:
            if self._meter.is_spent:
                break
            with self._meter.budget(self._meter.left * 0.7):
                point = self._space.admitted(axis.moved(base, position), axis)
                if point is not None and self.trial.test(point):
                    line.append(point)
        return line

    def try_lines(self) -> None:
        """Move one number at a time: across every threshold, and through every size."""
        space = self._space
        gaps = [] if self._gap is None else [self._gap]
        switches = [*self._cases, *case_switches(space.domain), *gaps, *other_switches(space.whole)]
        bases = self._bases()
        for axis in self._axes(bases[0]) if bases else ():
            self._try_cases(bases[0], axis)
        for base, work in zip(bases, _LINE_WORK):
            axes = self._axes(base)
            for axis in axes:
                self._cross(base, axis, switches, work / len(axes))
            if len(axes) == 1:  # every base lies on this one line
                return

    def _cross(self, base: Point, axis: PointAxis, switches: list[sympy.Expr], work: float) -> None:
        space = self._space
        with self._meter.budget(work / 2):
            periodic = periodic_switches(space.whole, space.completed(base), self._meter)
            found = space.roots(switches + periodic, base, axis)
        with self._meter.budget(work):
            line = self._try_line(base, axis, stops(found, axis.is_whole))
        with self._meter.budget(work):
            line += self._try_line(base, axis, ladder(space.whole, axis.is_whole))
        here = approximate(axis.position(base))
        if abs(here) > _MAX_CENTRAL:  # in a far range, small steps and residues count from the base
            shifted = (
                math.floor(here) + step
                for step in itertools.chain(range(-12, 13), ladder(space.whole, axis.is_whole))
            )
            with self._meter.budget(work / 2):
                line += self._try_line(base, axis, map(sympy.S, shifted))
        self.lines.append((axis, line))

    def _next_stop(self, point: Point, axis: PointAxis, switches: list[sympy.Expr]) -> sympy.Expr:
        """Return a seeded position: at a threshold, near one, or of the size of another number."""
        generator = self._space.generator
        found = self._space.roots(switches, point, axis)
        choice = generator.random()
        if found and choice < 0.4:
            return generator.choice(found)
        if found and choice < 0.85:
            return generator.choice(stops(found, axis.is_whole))
        sizes = [other.position(point) for other in self._space.axes(point) or [axis]]
        other = approximate(generator.choice(sizes + self._constants))
        return sympy.Integer(math.ceil(abs(other)) * generator.choice((1, 2)))

    def try_corners(self) -> None:
        """Walk from threshold to threshold, for a case that needs several numbers to be right."""
        bases = self._bases()
        switches = list(self._cases)
        if self._gap is not None and self._constants:  # small numbers miss its whole roots
            switches.append(self._gap)
        if not bases or not switches or len(self._space.axes(bases[0])) < 2:
            return
        switches += case_switches(self._space.domain)
        point = bases[0]
        with self._meter.budget(_CORNER_WORK):
            for _ in range(_MAX_CORNERS):
                if self._meter.is_spent:
                    return
                axis = self._space.generator.choice(
                    self._space.axes(point) or self._space.axes(bases[0])
                )
                with self._meter.budget(_CORNER_WORK / 8):
                    moved = self._space.admitted(
                        axis.moved(point, self._next_stop(point, axis, switches)), axis
                    )
                    if moved is not None and self.trial.test(moved):
                        point = moved

    def _ends(self, base: Point, axis: PointAxis) -> list[sympy.Expr]:
        """Return the highest and lowest admissible positions next to the domain's bounds."""
        bounds = self._space.roots(case_switches(self._space.domain), base, axis)
        inside = []
        for position in stops(bounds, axis.is_whole):
            point = axis.moved(base, position)
            if point is not None and self._space.holds(point):
                inside.append(position)
        inside.sort(key=approximate)
        return inside[-1:] + inside[:1] or [axis.position(base)]

    def try_extremes(self) -> None:
        """Put each symbol next to one of its bounds, which gives the corners of a box."""
        if self._space.domain is sympy.true or not self.trial.held:
            return
        base = self._bases()[0]
        axes = [axis for axis in self._space.axes(base) if axis.indices is None]
        if len(axes) < 2:
            return
        with self._meter.budget(_CORNER_WORK):
            ends = [self._ends(base, axis) for axis in axes]
        with self._meter.budget(_CORNER_WORK):
            for corner in itertools.islice(itertools.product(*ends), _MAX_EXTREMES):
                point = moved_along(base, axes, corner)
                with self._meter.budget(_CORNER_WORK / 8):
                    if point is not None and self._space.holds(point):
                        self.trial.test(point)

    def _failing_point(
        self, switch: sympy.Expr, relation: str, starts: list[Point]
    ) -> Point | None:
        """Return an admissible point at which a switch is not in this relation to 0, by descent."""
        side = Trial(
            NumberRelation(switch, relation, sympy.S.Zero), self._space, is_inequality=True
        )
        try:
            with self._meter.budget(_UNSEEN_WORK):
                inside = [point for point in starts[:_ENOUGH] if side.test(point)]
                descend(side, inside, [], is_strict=False)
        except Counterexample as found:
            return found.point
        return None

    def try_unseen_cases(self, modest: list[Point]) -> None:
        """Look for the other side of a threshold that all modest points lie on one side of."""
        switches = list(self._cases)
        has_jumps = self._space.sides.has(sympy.floor, sympy.ceiling)
        if has_jumps and modest and self._space.domain is not sympy.true:
            with self._meter.budget(_UNSEEN_WORK):
                base = self._space.completed(modest[0])
                switches += periodic_switches(self._space.sides, base, self._meter)
        joint = [switch for switch in switches if len(switch.free_symbols) > 1]
        plain = [switch for switch in joint if not switch.has(Entry)]
        real = [switch for switch in plain if not any(map(is_complex, switch.free_symbols))]
        for switch, relation in itertools.product(real[:_MAX_UNSEEN], ("<=", ">=")):
            point = self._failing_point(switch, relation, modest)
            with self._meter.budget(_UNSEEN_WORK):
                self.trial.test(point)

    def _try_around(self, centre: Point) -> None:
        """Try the admissible points a small step away from ``centre``, along one axis or two."""
        pairs = itertools.combinations_with_replacement(self._axes(centre), 2)
        directions = list(itertools.product(pairs, (1, -1), (1, -1)))
        with self._meter.budget(_CUT_WORK):
            for digits, (axes, *signs) in itertools.product(_CUT_DIGITS, directions):
                if self._meter.is_spent:
                    return
                positions = []
                for axis, sign in zip(axes, signs):
                    steps = round(approximate(axis.position(centre)) * 10**digits) + 2 * sign
                    positions.append(sympy.Rational(steps, 10**digits))
                point = moved_along(centre, axes, positions)
                if point is not None and self._space.holds(point):
                    self.trial.test(point)

    def try_cuts(self, modest: list[Point]) -> None:
        """Go round each branch point and across each cut. A domain may have only a sliver there."""
        for argument in cut_arguments(self._space.sides)[:_MAX_CUTS]:
            at_branch_point = sympy.Eq(argument, 0, evaluate=False)
            for base in self._bases():
                self._try_where(at_branch_point, base)
            angle = sympy.Abs(sympy.arg(argument, evaluate=False), evaluate=False)
            beside_the_cut = self._failing_point(angle - _NEARLY_PI, "<=", modest)
            if beside_the_cut is not None:
                on_the_cut = sympy.Eq(sympy.im(argument, evaluate=False), 0, evaluate=False)
                self._try_where(on_the_cut, beside_the_cut)

    def _try_where(self, equation: sympy.Eq, start: Point) -> None:
        """Try the points around a solution of an equation, which is sought from ``start``."""
        axes = [axis for axis in self._axes(start) if not axis.is_whole]
        moving = [axis for axis in axes if equation.has(axis.symbol)]
        with self._meter.budget(_CUT_WORK):
            solution = solved_along([equation], start, moving, self._meter) if moving else None
        if solution is not None:
            rounded = [nearby(axis.position(solution))[-1] for axis in moving]
            self._try_around(moved_along(solution, moving, rounded) or solution)

    def _scattered(self, point: Point, seed: int) -> Point:
        """Return a seeded point whose numbers are all of one size, or each of its own."""
        generator = self._space.generator
        exponents = [0, 0, -1, -1, 1, 1, 2, -2, 3, -3, 6, -6, 12, -12, 30, -30]
        shared = generator.choice(exponents)
        is_shared = generator.random() < 0.6
        families = labels(self._space.whole) - self._space.supplied

        def number(is_whole: bool) -> sympy.Rational:
            exponent = shared if is_shared else generator.choice(exponents)
            return seeded(generator, exponent, is_whole)

        for axis in self._space.axes(point):
            if axis.indices is not None or (
                axis.is_whole and (families or generator.random() < 0.3)
            ):
                continue
            position = number(axis.is_whole) * generator.choice((1, 1, -1))
            point = axis.moved(point, position) or axis.moved(point, -position) or point
        for label in sorted(families, key=sympy.default_sort_key):
            sizes = [number(bool(label.is_integer)) for _ in range(generator.choice((1, 2, 12)))]
            signed = [*sizes, *(-size for size in sizes)]
            pool = generator.choice(
                [sizes, sizes, signed, [*sizes, sympy.S.Zero], signed[len(sizes) :]]
            )
            point = point | {label: Drawn(label, seed, tuple(pool))}
        return point

    def try_scattered(self) -> None:
        """Move all numbers at once."""
        starts = [point for point, _ in self.trial.held[:_ENOUGH]] or self._grid
        if not starts or len(self._space.axes(starts[-1])) < 2:
            return
        with self._meter.budget(_SCATTER_WORK):
            for seed in range(_MAX_SCATTERED):
                if self._meter.is_spent:
                    return
                point = self._scattered(self._space.generator.choice(starts), seed)
                with self._meter.budget(_SCATTER_WORK / 8):
                    self.trial.test(self._space.admitted(point))

    def _with_symbols_at(self, point: Point, position: int, is_whole: bool) -> Point:
        """Move the whole symbols, or else the others, to a position if the domain allows it."""
        for axis in self._space.axes(point):
            if axis.is_whole == is_whole and axis.indices is None:
                moved = axis.moved(point, sympy.Integer(position))
                if moved is not None and self._space.holds(moved):
                    point = moved
        return point

    def try_patterns(self) -> None:
        """Give the families of an inequality regular entries, for short and long sums."""
        families = list(sympy.ordered(labels(self._space.whole) - self._space.supplied))
        if self._gap is None or not families or not self.trial.held:
            return
        base = self._bases()[0]
        at_zero = self._with_symbols_at(base, 0, is_whole=False)  # where waves are in phase
        bases = [base] if at_zero == base else [base, at_zero]
        for length, base in itertools.product(LENGTHS, bases):
            start = self._with_symbols_at(base, length, is_whole=True)
            with self._meter.budget(_PATTERN_WORK):
                for patterns in patterns_for(len(families), length):
                    if self._meter.is_spent:
                        break
                    point = dict(start)
                    for label, pattern in zip(families, patterns):
                        point[label] = Drawn(label, 0, pattern=pattern)
                    if self._space.holds(point):
                        self.trial.test(point)


def searched(
    claim: Relation,
    space: Space,
    most: int,
    small: Iterable[Point] | None = None,
    far: Iterable[Point] = (),
) -> Verdict:
    """Return the verdict of a search for a counterexample, from about ``most`` small points.

    ``small`` replaces those points by admissible ones of the caller's, and ``far`` adds others.
    With fewer than `THOROUGH`, the search stops after the small points.
    """
    is_thorough = most >= THOROUGH
    is_inequality = isinstance(claim, NumberRelation) and claim.relation != "="
    gap = space.sides[0] - space.sides[1] if is_inequality else None
    search = _Search(claim, space, most, gap)
    trial = search.trial
    if small is None:
        small = filter(space.holds, points(space.whole, most))
    try:
        search.try_small(small)
    except Counterexample as found:
        return trial.refutation(found.point)
    is_exhausted = False
    try:
        if not trial.is_hopeless and (is_thorough or not trial.held):
            is_exhausted = search.try_all()
            if not is_exhausted:
                search.try_repaired()
        if is_thorough and not is_exhausted and not trial.is_hopeless:
            modest = [point for point, _ in trial.held]
            with space.meter.budget(_LINE_WORK[0]):
                for point in itertools.takewhile(lambda _: not space.meter.is_spent, far):
                    trial.test(point if space.holds(point) else None)
            search.try_lines()
            search.try_corners()
            search.try_scattered()
            search.try_unseen_cases(modest)
            search.try_cuts(modest)
            search.try_extremes()
            if isinstance(claim, NumberRelation) and is_inequality:
                descend(trial, modest, search.lines, claim.relation in ("<", ">", "!="))
            search.try_patterns()
    except Counterexample as found:
        return trial.refutation(trial.simplified(found.point))
    return trial.verdict(_LEAST if is_thorough else 1, is_exhausted)


def _curved_boundaries(domain: sympy.Basic) -> list[sympy.Eq]:
    """Return equations for surfaces just inside the domain, along which no descent can slide."""
    boundaries = []
    for bound in sympy.ordered(sympy.And.make_args(domain)):
        moving = [symbol for symbol in bound.free_symbols if not symbol.is_integer]
        if not hasattr(bound, "lts") or len(moving) < 2:
            continue
        gap = bound.gts - bound.lts
        is_flat = gap.is_polynomial(*moving) and sympy.total_degree(gap, *moving) <= 1
        if not is_flat:
            boundaries.append(sympy.Eq(gap, _JUST_INSIDE))
    return boundaries


def on_instances(
    lhs: sympy.Expr,
    rhs: sympy.Expr,
    most: int,
    domain: sympy.Basic = sympy.true,
    relation: str = "=",
) -> Verdict:
    """Return the verdict of a search for a point of ``domain`` at which the relation fails."""
    sides = sympy.Tuple(lhs, rhs)
    if any(node.has(sympy.oo, -sympy.oo) for node in sides.atoms(sympy.Sum, sympy.Product)):
        most = min(most, _MAX_INFINITE)
    claim = NumberRelation(lhs, relation, rhs)
    verdict = searched(claim, Space(sides, domain), most)
    if not verdict or most < THOROUGH:
        return verdict
    for boundary in _curved_boundaries(domain)[:_MAX_BOUNDARIES]:
        along = searched(claim, Space(sides, domain & boundary), _ENOUGH)
        if along.status == "refuted":
            return along
    return verdict
