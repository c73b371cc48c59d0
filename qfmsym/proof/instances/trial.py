"""The score of a claim on the instances that were tried, and the witness if one fails."""

import math
from collections.abc import Hashable, Iterable, Iterator

import sympy

from qfmsym.core.rationals import height_bits
from qfmsym.numeric.values import Undefined
from qfmsym.proof.instances.axes import PointAxis
from qfmsym.proof.instances.comparison import Doubtful, Indistinct, Outcome, Relation
from qfmsym.proof.instances.infinite import Divergent
from qfmsym.proof.instances.meter import TooCostly
from qfmsym.proof.instances.numbers import closed_forms, nearby
from qfmsym.proof.instances.point import Drawn, Point, described, shown_values
from qfmsym.proof.instances.space import Space
from qfmsym.proof.instances.watching import USUAL, Caution, Watchful, settled
from qfmsym.proof.model.verdict import Verdict, Witness
from qfmsym.symbolic.indexed import Entry
from qfmsym.symbolic.normal_form import OutOfReach

_MAX_FAR_PRECISION = 4000
_CONFIRMING = Caution(bits=300, factor=6, max_precision=100_000, first_precision=2000)
_SIMPLE = [
    sympy.Rational(text) for text in ("0", "1", "2", "1/2", "3", "10", "1/10", "100", "1/100")
]
_SIMPLE += [
    sympy.Integer(10) ** (sign * exponent)
    for exponent in (3, 4, 6, 9, 12, 18, 30)
    for sign in (1, -1)
]
_FOLDS = (sympy.Sum, sympy.Product)
_TEST_WORK = 25
_SIMPLIFYING_WORK = 60_000
_MAX_HALVINGS = 110
_MAX_READABLE = 10_000  # bits


class Counterexample(Exception):
    """The claim fails at ``point``, which is confirmed."""

    def __init__(self, point: Point) -> None:
        self.point = point


def _cautions(sides: sympy.Tuple) -> tuple[Caution, Caution]:
    """Return the care with which an instance is judged, and that with which a witness is."""
    # The cost of quadrature and of infinite sums rises steeply with the precision.
    if sides.has(sympy.Integral):
        return Caution(first_precision=0), _CONFIRMING._replace(bits=200, first_precision=0)
    if sides.has(sympy.oo, -sympy.oo) and not sides.has(sympy.Set):
        is_nested = any(
            len(node.limits) > 1 or node.function.has(*_FOLDS) for node in sides.atoms(*_FOLDS)
        )
        first = USUAL.first_precision * (1 if sides.free_symbols or is_nested else 10)
        return Caution(first_precision=first), _CONFIRMING._replace(first_precision=2 * first)
    if sides.free_symbols or sides.has(Entry, sympy.Set):
        return Caution(first_precision=1000), _CONFIRMING
    bits = 20 * USUAL.bits  # a single instance can afford more
    return Caution(bits, max_precision=50_000), _CONFIRMING._replace(bits=bits + 1000)


def _afresh(point: Point) -> Point:
    """Return the point with families that have used no entry yet."""
    drawn = {
        label: each.with_entries({}) for label, each in point.items() if isinstance(each, Drawn)
    }
    return point | drawn


def _length(number: sympy.Expr) -> float:
    """Return how hard a number is to read: by its significant digits, and a little by its size."""
    if not number.is_Rational:
        return math.inf
    if height_bits(number) > _MAX_READABLE:
        return height_bits(number)
    digits = sum(len(str(abs(part)).rstrip("0")) for part in (number.p, number.q) if part != 1)
    return digits + height_bits(number) / 30 + (0.01 if number < 0 else 0)


class Trial:
    """A claim, with what its instances have said so far."""

    def __init__(self, claim: Relation, space: Space, is_inequality: bool) -> None:
        self.claim = claim
        self.space = space
        self.held: list[tuple[Point, Outcome]] = []
        self.failures: list[str] = []
        self.costly: list[str] = []
        self.doubt: str | None = None
        self._undefined = 0
        self._seen: dict[Hashable, Outcome | None] = {}
        usual, confirming = _cautions(space.sides)
        # The few digits of an estimate tell more about an inequality than about an equation.
        self._caution = usual._replace(estimates_long_sums=is_inequality)
        self._confirming = confirming._replace(estimates_long_sums=is_inequality)
        self._far_caution = self._caution._replace(max_precision=_MAX_FAR_PRECISION)

    def _outcome(self, point: Point, caution: Caution) -> Outcome:
        self.space.meter.charge(_TEST_WORK)
        return settled(self.claim.outcome, self.space.completed(point), self.space.meter, caution)

    def _confirmed(self, point: Point) -> Outcome | None:
        """Return the outcome from a new evaluation with more care, if the hypotheses still hold."""

        def judged(at: Watchful) -> Outcome | None:
            return self.claim.outcome(at) if at(self.space.domain) else None

        with self.space.meter.unlimited():
            return settled(judged, self.space.completed(point), self.space.meter, self._confirming)

    def _judge(self, point: Point, caution: Caution) -> Outcome | None:
        outcome: Outcome | None = self._outcome(point, caution)
        if outcome and not outcome.holds:
            try:
                outcome = self._confirmed(point)
            except OutOfReach as failure:
                raise Doubtful(
                    f"it seems to fail, which could not be confirmed, as {failure}"
                ) from None
        if outcome is None:
            return None
        if not outcome.holds:
            raise Counterexample(point)
        self.held.append((point, outcome))
        return outcome

    def suspect(self, reason: object, point: Point) -> None:
        """Note why the claim cannot pass, unless there is a reason already."""
        values = ", ".join(f"{name} = {value}" for name, value in shown_values(point).items())
        if self.doubt is None:
            self.doubt = f"{reason}, at {values}" if values else str(reason)

    def test(
        self, point: Point | None, is_small: bool = False, matters: bool = False
    ) -> Outcome | None:
        """Return the outcome at an admissible point if the claim holds, and raise if it fails.

        Only a small point counts against the claim if it cannot be evaluated. If one that
        ``matters`` is too costly, the claim cannot pass.
        """
        if point is None:
            return None
        key = tuple(point.values())
        if key in self._seen:
            self.space.meter.work += 1
            return self._seen[key]
        outcome = None
        try:
            outcome = self._judge(
                point, self._caution if is_small or matters else self._far_caution
            )
        except Undefined:
            self._undefined += is_small
        except Indistinct as reason:
            if is_small:  # elsewhere an estimate is too rough to say so
                self.suspect(reason, point)
        except (Doubtful, Divergent) as reason:
            self.suspect(reason, point)
        except TooCostly as reason:
            if matters:
                self.suspect(f"a threshold is out of reach, as {reason}", point)
            if not is_small:
                return None  # a larger budget may still reach it
            self.costly.append(str(reason))
        except OutOfReach as reason:
            if is_small:
                self.failures.append(str(reason))
        self._seen[key] = outcome
        return outcome

    @property
    def is_hopeless(self) -> bool:
        """Whether so many small instances could not be evaluated that more are of no use."""
        return len(self.failures) > 3 + len(self.held)

    def _fails_at(self, point: Point) -> bool:
        if not self.space.holds(point):
            return False
        try:
            if self._outcome(point, self._far_caution).holds:
                return False
            outcome = self._confirmed(point)
        except (Undefined, OutOfReach, Doubtful):
            return False
        return outcome is not None and not outcome.holds

    def _first_failing(
        self, point: Point, axis: PointAxis, positions: Iterable[sympy.Expr]
    ) -> Point | None:
        for position in positions:
            moved = axis.moved(point, position)
            if moved is not None:
                moved = self.space.projected(moved, axis)
            if moved is not None and axis.position(moved) == position and self._fails_at(moved):
                return moved
        return None

    def _shorter(self, position: sympy.Expr) -> Iterator[sympy.Expr]:
        candidates = {sign * number for number in (*_SIMPLE, *nearby(position)) for sign in (1, -1)}
        for number in sorted(
            candidates, key=lambda each: (_length(each), each.q, abs(each), -each)
        ):
            if _length(number) < _length(position):
                yield number

    def _nearest_zero(self, point: Point, axis: PointAxis) -> Point:
        """Return a counterexample along a whole axis whose neighbour towards 0 is none."""
        passing = 0
        for _ in range(_MAX_HALVINGS):
            failing = int(axis.position(point))
            if abs(failing - passing) <= 1:
                break
            middle = sympy.Integer((failing + passing) // 2)
            if found := self._first_failing(point, axis, [middle]):
                point = found
            else:
                passing = int(middle)
        return point

    def simplified(self, point: Point) -> Point:
        """Return a counterexample with shorter numbers, and with formulas for its roots."""
        with self.space.meter.budget(_SIMPLIFYING_WORK):
            for label in [label for label, each in point.items() if isinstance(each, Drawn)]:
                constant = point | {label: Drawn(label, 0, (sympy.S.One,))}
                if self._fails_at(constant):
                    point = constant
            for axis in self.space.axes(point):
                point = (
                    self._first_failing(point, axis, self._shorter(axis.position(point))) or point
                )
                if axis.is_whole:
                    point = self._nearest_zero(point, axis)
        for axis in self.space.axes(point):
            if (position := axis.position(point)).is_Float:
                point = self._first_failing(point, axis, closed_forms(position, 200)) or point
        return point

    def refutation(self, point: Point) -> Verdict:
        point = _afresh(point)
        outcome = self._confirmed(point)
        assert outcome is not None
        return Verdict("refuted", outcome.method, Witness(shown_values(point), *outcome.sides()))

    def verdict(self, least: int, is_exhausted: bool) -> Verdict:
        """Return the verdict if none failed. Unless all were tried, ``least`` must hold."""
        held = [point for point, _ in self.held]
        reason = self.doubt
        if reason is None and self.failures and 10 * len(self.failures) >= len(held):
            reason = self.failures[0]
        is_exhausted = is_exhausted and not self.failures and not self.costly
        if is_exhausted:
            least = 1
        if reason is None and len(held) < least:
            reason = self._scarcity()
        if reason is not None:
            return Verdict("undecided", f"evaluation on instances, but {reason}")
        method = self.claim.summary({outcome.method for _, outcome in self.held})
        method += described(held)
        if is_exhausted and held[0]:
            method += ", which are all"
        if self._undefined:
            method += f"; a side is undefined at {self._undefined} others"
        if unreached := len(self.costly) + len(self.failures):
            method += f"; {unreached} small ones are out of reach"
        return Verdict("checked", method)

    def _scarcity(self) -> str:
        if self.costly:
            return self.costly[0]
        if self.held:
            found = f"only {len(self.held)} could be"
        else:
            found = "no instance was"
        return f"{found} found where the hypotheses hold and both sides are defined"
