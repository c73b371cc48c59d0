"""Claims about sets, decided by listing or probing the members on instances."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import sympy
from flint import acb, arb, ctx, fmpq
from sympy.printing.latex import LatexPrinter

from qfmsym.core.rationals import as_fraction
from qfmsym.numeric.evaluation import MAX_TERMS, Evaluator
from qfmsym.numeric.values import Imprecise, Undefined, Value, as_sympy, midpoint
from qfmsym.proof.instances.axes import PointAxis
from qfmsym.proof.instances.comparison import Outcome
from qfmsym.proof.instances.meter import Meter, TooCostly
from qfmsym.proof.instances.numbers import closed_forms, ladder
from qfmsym.proof.instances.point import value_of
from qfmsym.proof.instances.search import searched
from qfmsym.proof.instances.space import Space
from qfmsym.proof.instances.switches import case_switches, roots
from qfmsym.proof.instances.watching import Watchful
from qfmsym.proof.model.verdict import Verdict
from qfmsym.symbolic.evaluable import Evaluable
from qfmsym.symbolic.indexed import Collection
from qfmsym.symbolic.normal_form import OutOfReach

MAX_INSTANCES = 300

_MAX_LISTED = 1100  # for one instance of a claim with symbols
_MAX_SHOWN = 16
_LISTED = "the sets agree member by member"
_PROBED = "the sets agree at their ends and on numbers of every size"
_SIXTHS = sorted((fmpq(p, 6) for p in range(-90, 91)), key=lambda probe: (probe.q, abs(probe)))
_STEPS = [fmpq(sign, 10**digits) for digits in (0, 1, 6, 30) for sign in (1, -1)]

Key = tuple[int, int]


class _Unlisted(OutOfReach):
    """A set is infinite, or of a kind that cannot be listed."""


class Total(Evaluable):
    """The sum of a multiset's members or, with a second argument, the number of different ones."""

    is_commutative = True

    def value_in(self, at: Evaluator) -> Value:
        found = members(self.args[0], at, MAX_TERMS // 50)
        if len(self.args) > 1:
            return fmpq(len(_distinct(found, at)))
        return sum(found, fmpq(0))

    def _latex(self, printer: LatexPrinter) -> str:
        values = printer._print(self.args[0])
        if len(self.args) > 1:
            return rf"\left|{values}\right|"
        return rf"\sum {values}"


def _key(value: Value, places: int) -> Key:
    """Return the first binary places of a number's parts."""
    if isinstance(value, fmpq):
        parts = [as_fraction(value), Fraction(0)]
    elif value.rad() < arb(2) ** -(places + 40):
        parts = [midpoint(part + 1) - 1 for part in (value.real, value.imag)]
    else:
        raise Imprecise
    offset = Fraction(3183, 10_000)  # it keeps simple numbers away from where the places change
    real, imaginary = (math.floor(part * 2**places + offset) for part in parts)
    return real, imaginary


def _distinct(values: Iterable[Value], at: Evaluator) -> dict[Any, Value]:
    """Return the values without repetitions, in their order, each under a key."""
    values = list(values)
    rationals = [value for value in values if isinstance(value, fmpq)]
    if len(rationals) == len(values):
        return {(value.p, value.q): value for value in rationals}
    places = 2 * ctx.prec // 3
    if not at.is_tie(acb(arb(0, arb(2) ** -places)), arb(0)):
        raise Imprecise
    return {_key(value, places): value for value in values}


def _split(
    values: Iterable[Value], others: list[Value], at: Evaluator
) -> tuple[list[Value], list[Value]]:
    """Return the different values that are among ``others``, and those that are not."""
    own = list(_distinct(values, at).values())
    known = list(_distinct(others, at).values())
    new = list(_distinct(known + own, at).values())[len(known) :]
    identities = set(map(id, new))
    return [value for value in own if id(value) not in identities], new


def _places(limits: Sequence[Any], at: Evaluator) -> Iterator[Evaluator]:
    """Yield an evaluator for each combination of the indices in their ranges."""
    if not limits:
        yield at
        return
    index, low, high = limits[0]
    if low.is_infinite or high.is_infinite:
        raise _Unlisted("a set is infinite")
    for k in range(at.whole(at(low)), at.whole(at(high)) + 1):
        yield from _places(limits[1:], at.at({index: fmpq(k)}))


def _chosen(
    element: sympy.Expr, choices: Sequence[Any], at: Evaluator, most: int
) -> Iterator[Value]:
    """Yield the element for each way to choose the entries of its families from their sets."""
    options = {label: members(values, at, most) for label, values in choices}
    picked: dict[Any, Value] = {}

    def entry(label: sympy.Symbol, *indices: Value) -> Value:
        return picked.setdefault((label, indices), options[label][0])

    tables = {label: partial(entry, label) for label in options}
    at.at(tables)(element)  # which finds the entries that it has
    if len(picked) > most.bit_length():
        raise TooCostly("a set has too many members to list")
    for values in itertools.product(*(options[label] for label, _ in picked)):
        picked.update(zip(list(picked), values))
        yield at.at(tables)(element)


def _of_collection(values: Collection, at: Evaluator, most: int) -> Iterator[Value]:
    element, limits, choices = values.args
    for place in _places(limits, at):
        if choices:
            yield from _chosen(element, choices, place, most)
        else:
            yield place(element)


def _of_image(values: sympy.ImageSet, at: Evaluator, most: int) -> Iterator[Value]:
    bases: list[sympy.Set] = []
    for base in values.base_sets:
        bases += base.args if base.is_ProductSet else [base]
    for arguments in itertools.product(*(members(base, at, most) for base in bases)):
        yield at.at(dict(zip(values.lamda.variables, arguments)))(values.lamda.expr)


def _of_intersection(values: sympy.Intersection, at: Evaluator, most: int) -> list[Value]:
    first, *others = sorted(
        values.args, key=lambda part: part.is_Interval or part.is_finite_set is False
    )
    found = members(first, at, most)
    for other in others:
        found = _within(found, other, at, most)
    return found


def _each_member(values: sympy.Set, at: Evaluator, most: int) -> Iterable[Value]:
    """Return the members of a set by the rule for its kind, lazily where that can be done."""
    if isinstance(values, Collection):
        return _of_collection(values, at, most)
    if isinstance(values, sympy.FiniteSet) or values is sympy.S.EmptySet:
        return map(at, values.args)
    if isinstance(values, sympy.Range) and not values.has(sympy.oo, -sympy.oo):
        return map(fmpq, range(*(at.whole(at(end)) for end in values.args)))
    if isinstance(values, sympy.ImageSet):
        return _of_image(values, at, most)
    if isinstance(values, sympy.Union):
        return itertools.chain.from_iterable(members(part, at, most) for part in values.args)
    if isinstance(values, sympy.Complement):
        kept, removed = values.args
        return _within(members(kept, at, most), removed, at, most, inside=False)
    if isinstance(values, sympy.Intersection):
        return _of_intersection(values, at, most)
    if isinstance(values, sympy.ConditionSet):
        candidates = members(values.base_set, at, most)
        return (each for each in candidates if at.at({values.sym: each})(values.condition))
    raise _Unlisted("a set cannot be listed")


def members(values: sympy.Set, at: Evaluator, most: int) -> list[Value]:
    """Return the members of a set with their repetitions, if there are at ``most`` so many."""
    listed = list(itertools.islice(_each_member(values, at, most), most + 1))
    if len(listed) > most:
        raise TooCostly("a set has too many members to list")
    return listed


def _within(
    values: Iterable[Value], other: sympy.Set, at: Evaluator, most: int, inside: bool = True
) -> list[Value]:
    """Return those of the values that lie ``inside`` a set, or those that do not."""
    values = list(values)
    if not _is_progression(other):
        with suppress(_Unlisted):
            found, missing = _split(values, members(other, at, most), at)
            return found if inside else missing
    return [value for value in values if _contains(other, value, at, most) == inside]


@lru_cache(maxsize=64)
def _is_progression(values: sympy.Set) -> bool:
    """Say whether a set is a range with a constant step, whose members need no listing."""
    if not isinstance(values, Collection) or len(values.args[1]) != 1 or values.args[2]:
        return False
    element, ((index, _, _),), _ = values.args
    return bool(
        element.is_polynomial(index) and _slope(element, index).is_Rational and element.has(index)
    )


@lru_cache(maxsize=64)
def _slope(element: sympy.Expr, index: sympy.Symbol) -> sympy.Expr:
    return element.diff(index)


def _source(element: sympy.Expr, index: sympy.Symbol, value: Value, at: Evaluator) -> Value:
    """Return the index at which a linear element has a value."""
    slope = _slope(element, index)
    if slope.has(index) or at.are_equal(at(slope), fmpq(0)):
        raise OutOfReach("the members of a set can be neither listed nor tested")
    return (value - at.at({index: fmpq(0)})(element)) / at(slope)


def _contains(values: sympy.Set, value: Value, at: Evaluator, most: int) -> bool:
    """Say whether a set that cannot be listed has a value."""

    def is_in(part: sympy.Set) -> bool:
        return bool(_within([value], part, at, most))

    if isinstance(values, sympy.Union):
        return any(map(is_in, values.args))
    if isinstance(values, sympy.Intersection):
        return all(map(is_in, values.args))
    if isinstance(values, sympy.Complement):
        return is_in(values.args[0]) and not is_in(values.args[1])
    if isinstance(values, sympy.ConditionSet):
        with suppress(Undefined):
            return is_in(values.base_set) and at.at({values.sym: value})(values.condition)
        return False
    if isinstance(values, sympy.Range):
        first = values.sup if values.inf.is_infinite else values.inf
        steps = (value - at(first)) / at(values.step)
        return at.is_member(steps, sympy.S.Integers) and is_in(
            sympy.Interval(values.inf, values.sup)
        )
    if isinstance(values, sympy.ImageSet) and len(values.base_sets) == 1:
        (variable,), element = values.lamda.args
        return bool(_within([_source(element, variable, value, at)], values.base_sets[0], at, most))
    if _is_progression(values):
        element, ((index, low, high),), _ = values.args
        source = _source(element, index, value, at)
        if not at.is_member(source, sympy.S.Integers):
            return False
        place = at.whole(source)
        is_above = low.is_infinite or place >= at.whole(at(low))
        return is_above and (high.is_infinite or place <= at.whole(at(high)))
    return at.is_member(value, values)


def _length(progression: Collection, at: Evaluator) -> float:
    """Return the number of members of a range with a constant step."""
    ((_, low, high),) = progression.args[1]
    if low.is_infinite or high.is_infinite:
        return math.inf
    return max(0, at.whole(at(high)) - at.whole(at(low)) + 1)


def _telling_members(progression: Collection, at: Evaluator) -> list[Value]:
    """Return the first, second and last members. A range that has these has all the others."""
    element, ((index, low, _),), _ = progression.args
    first = at.whole(at(low))
    length = int(_length(progression, at))
    steps = [step for step in (0, 1, length - 1) if 0 <= step < length]
    return [at.at({index: fmpq(first + step)})(element) for step in steps]


def _real_part(value: Value) -> arb:
    return acb(value).real.mid()


def _landmarks(sides: sympy.Tuple, at: Evaluator, most: int) -> list[Value]:
    """Return the ends and listed members of the sets' parts, and their conditions' roots."""
    ends: list[sympy.Expr] = []
    found: list[Value] = []
    for part in sympy.ordered(sides.atoms(sympy.Set)):
        if isinstance(part, sympy.Interval):
            ends += [part.start, part.end]
        elif isinstance(part, sympy.ConditionSet):
            ends += _roots_of(part, at)
        with suppress(OutOfReach):
            found += members(part, at, most)
    return [at(end) for end in ends if not end.is_infinite] + found


def _roots_of(values: sympy.ConditionSet, at: Evaluator) -> list[sympy.Expr]:
    """Return the numbers at which the condition of a set changes."""
    point = {symbol: as_sympy(at(symbol)) for symbol in values.free_symbols}
    point[values.sym] = sympy.S.One
    found = roots(case_switches(values.condition), point, PointAxis(values.sym), Meter())
    return [next(closed_forms(root, 200), root) for root in found]


def _probes(sides: sympy.Tuple, at: Evaluator, most: int) -> list[Value]:
    """Return numbers on which sets that cannot be listed are compared."""
    landmarks = _landmarks(sides, at, most)
    real = [value for value in landmarks if acb(value).imag == 0]
    real.sort(key=_real_part)
    middles = [(low + high) / 2 for low, high in itertools.pairwise(real)]
    near = [value + step for value in landmarks[:20] for step in _STEPS]
    sizes = [value_of(number) for number in itertools.islice(ladder(sides, False), 120)]
    return [*_SIXTHS, *landmarks, *middles, *near, *sizes, acb(0, 1), acb(1, 1)]


def _shown(left: list[Value], right: list[Value], digits: int) -> tuple[sympy.Set, sympy.Set]:
    first, second = (
        sympy.FiniteSet(*(as_sympy(value, digits) for value in side)) for side in (left, right)
    )
    return first, second


def _digits(values: list[Value], at: Evaluator) -> int:
    """Return how many digits show that the different ones among some values differ."""
    different = [acb(value) for value in _distinct(values, at).values()]
    shares = [abs(a - b) / (abs(a) + abs(b)) for a, b in itertools.combinations(different, 2)]
    closest = min((float(share.mid().log()) for share in shares), default=0)
    return max(15, 4 - int(closest / math.log(10)))


class SetRelation:
    """The claim that two sets are equal, or that the first is a ``subset`` of the second."""

    def __init__(self, lhs: sympy.Set, relation: str, rhs: sympy.Set) -> None:
        self._sides = sympy.Tuple(lhs, rhs)
        self._relation = relation
        self._most = MAX_TERMS  # until one instance has held

    def _members(self, at: Watchful) -> tuple[list[Value], list[Value], bool]:
        """Return the members of both sets, or those among the probes, and whether they are all."""
        lhs, rhs = self._sides
        are_progressions = _is_progression(lhs) and _is_progression(rhs)
        if are_progressions and _MAX_LISTED < max(_length(lhs, at), _length(rhs, at)) < math.inf:
            probes = _telling_members(lhs, at) + _telling_members(rhs, at)
            return _within(probes, lhs, at, self._most), _within(probes, rhs, at, self._most), False
        if self._relation == "subset" and _is_progression(rhs):
            with suppress(_Unlisted):
                left = members(lhs, at, self._most)
                if not _within(left, rhs, at, self._most, inside=False):
                    return left, left, True
                with suppress(TooCostly, _Unlisted):
                    return left, members(rhs, at, _MAX_SHOWN), True
                return left, _within(left, rhs, at, self._most), False
        try:
            return members(lhs, at, self._most), members(rhs, at, self._most), True
        except _Unlisted:
            probes = _probes(self._sides, at, self._most)
            return _within(probes, lhs, at, self._most), _within(probes, rhs, at, self._most), False

    def outcome(self, at: Watchful) -> Outcome:
        left, right, is_listed = self._members(at)
        only_left = _split(left, right, at)[1]
        only_right = _split(right, left, at)[1] if self._relation == "=" else []
        if not only_left and not only_right:
            self._most = _MAX_LISTED
            return Outcome(
                True, _LISTED if is_listed else _PROBED, partial(_shown, left, right, 15)
            )
        method = "listing both sets"
        left, right = (list(_distinct(side, at).values()) for side in (left, right))
        if not is_listed or max(len(left), len(right)) > _MAX_SHOWN:
            method = "members that only one set has"
            if is_listed:
                only_left.sort(key=_real_part)
                only_right.sort(key=_real_part)
            left = only_left[:4]
            right = only_right[:4]
        return Outcome(False, method, partial(_shown, left, right, _digits(left + right, at)))

    def summary(self, methods: set[str]) -> str:
        return _PROBED if _PROBED in methods else _LISTED


def decide_sets(
    lhs: sympy.Set, relation: str, rhs: sympy.Set, most: int, domain: sympy.Basic
) -> Verdict:
    """Return the verdict on two sets, from a search that starts with ``most`` small instances."""
    space = Space(sympy.Tuple(lhs, rhs), domain)
    return searched(SetRelation(lhs, relation, rhs), space, min(most, MAX_INSTANCES))
