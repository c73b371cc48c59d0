"""Claims about sets, decided by listing the members on instances."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sympy
from flint import acb, fmpq
from sympy.printing.latex import LatexPrinter

from qfmsym.precision import working_precision
from qfmsym.proof.evaluation import MAX_TERMS, Evaluator
from qfmsym.proof.indexed import Collection
from qfmsym.proof.instances import Point, described, holding, shown_values, values_at
from qfmsym.proof.normal_form import OutOfReach
from qfmsym.proof.values import Imprecise, Undefined, Value, as_sympy, midpoint_floor
from qfmsym.proof.verdict import Verdict, Witness

_MAX_LISTED = 1100  # for one instance of a claim with symbols
_MAX_SHOWN = 16
_PROBES = [sympy.Rational(p, 6) for p in sorted(range(-90, 91), key=abs)]


class _TooMany(OutOfReach):
    pass


class _Unlisted(OutOfReach):
    pass


class Total(sympy.Expr):
    """The sum of a multiset's members or, with a second argument, the number of different ones."""

    is_commutative = True

    def value_in(self, at: Evaluator) -> Value:
        found = members(self.args[0], at, MAX_TERMS // 50)
        return fmpq(len(_distinct(found))) if len(self.args) > 1 else sum(found, fmpq(0))

    def _latex(self, printer: LatexPrinter) -> str:
        values = printer._print(self.args[0])
        return rf"\left|{values}\right|" if len(self.args) > 1 else rf"\sum {values}"


def _distinct(values: Iterable[Value]) -> dict[tuple[int, int], Value]:
    """By their first 130 binary places. The offset keeps simple numbers away from where these change."""
    scaled = ((acb(value) * 2**130 + acb(0.3183, 0.3183), value) for value in values)
    return {(midpoint_floor(z), midpoint_floor(acb(z.imag))): value for z, value in scaled}


def _whole(value: Value) -> int:
    if not isinstance(value, fmpq) or value.q != 1:
        raise Undefined
    return int(value.p)


def _places(limits: Sequence[Any], at: Evaluator) -> Iterator[Evaluator]:
    if not limits:
        yield at
        return
    index, low, high = limits[0]
    if low.is_infinite or high.is_infinite:
        raise _Unlisted("a set is infinite")
    for k in range(_whole(at(low)), _whole(at(high)) + 1):
        yield from _places(limits[1:], at.at({index: fmpq(k)}))


def _chosen(element: sympy.Expr, choices: Sequence[Any], at: Evaluator, most: int) -> Iterator[Value]:
    options = {label: members(values, at, most) for label, values in choices}
    picked: dict[Any, Value] = {}
    tables = {s: lambda *indices, s=s: picked.setdefault((s, indices), options[s][0]) for s in options}
    at.at(tables)(element)  # which finds the entries that it has
    if len(picked) > most.bit_length():
        raise _TooMany("a set has too many members to list")
    for values in itertools.product(*(options[label] for label, _ in picked)):
        picked.update(zip(list(picked), values))
        yield at.at(tables)(element)


def members(values: sympy.Set, at: Evaluator, most: int) -> list[Value]:
    """With their repetitions."""
    found: Iterable[Value]
    if isinstance(values, Collection):
        element, limits, choices = values.args
        places = _places(limits, at)
        found = (
            (v for p in places for v in _chosen(element, choices, p, most)) if choices else (p(element) for p in places)
        )
    elif isinstance(values, sympy.FiniteSet) or values is sympy.S.EmptySet:
        found = map(at, values.args)
    elif isinstance(values, sympy.Range) and not values.has(sympy.oo, -sympy.oo):
        found = map(fmpq, range(*(_whole(at(end)) for end in values.args)))
    elif isinstance(values, sympy.ImageSet):
        bases = (part for base in values.base_sets for part in (base.args if base.is_ProductSet else [base]))
        combinations = itertools.product(*(members(base, at, most) for base in bases))
        found = (at.at(dict(zip(values.lamda.variables, each)))(values.lamda.expr) for each in combinations)
    elif isinstance(values, sympy.Union):
        found = (value for part in values.args for value in members(part, at, most))
    elif isinstance(values, sympy.Complement):
        found = _within(members(values.args[0], at, most), values.args[1], at, most, inside=False)
    elif isinstance(values, sympy.Intersection):
        first, *others = sorted(values.args, key=lambda part: part.is_Interval or part.is_finite_set is False)
        found = members(first, at, most)
        for other in others:
            found = _within(found, other, at, most)
    elif isinstance(values, sympy.ConditionSet):
        found = (v for v in members(values.base_set, at, most) if at.at({values.sym: v})(values.condition))
    else:
        raise _Unlisted("a set cannot be listed")
    if len(listed := list(itertools.islice(found, most + 1))) > most:
        raise _TooMany("a set has too many members to list")
    return listed


def _within(values: Iterable[Value], other: sympy.Set, at: Evaluator, most: int, inside: bool = True) -> list[Value]:
    try:
        known = _distinct(members(other, at, most))
        return [value for key, value in _distinct(values).items() if (key in known) == inside]
    except _Unlisted:
        special = other.subs({symbol: as_sympy(at(symbol)) for symbol in other.free_symbols})
    answers = [(value, special.contains(as_sympy(value))) for value in values]
    if any(answer not in (True, False) for _, answer in answers):
        raise OutOfReach("the members of a set can be neither listed nor tested")
    return [value for value, answer in answers if bool(answer) == inside]


def _listed_or_probed(sides: Sequence[sympy.Set], at: Evaluator, most: int) -> tuple[list[list[Value]], bool]:
    try:
        return [members(side, at, most) for side in sides], False
    except _Unlisted:
        ends = (end for part in sympy.Tuple(*sides).atoms(sympy.Interval, sympy.FiniteSet) for end in part.args)
        near = [
            end + step for end in ends if isinstance(end, sympy.Expr) and not end.is_infinite for step in _PROBES[:3]
        ]
        return [_within(map(at, [*_PROBES, *near]), side, at, most) for side in sides], True


def decide_sets(
    lhs: sympy.Set, relation: str, rhs: sympy.Set, instances: Iterable[Point], domain: sympy.Basic
) -> Verdict:
    """Whether the sets are equal, or with the relation ``subset`` whether the first lies in the second."""
    held: list[Point] = []
    probed, failure = False, "no instance was found where both sets are defined"
    for point in holding(instances, domain):
        with working_precision(400):
            try:
                at = Evaluator(values_at(point))
                sides, is_probed = _listed_or_probed((lhs, rhs), at, _MAX_LISTED if held else MAX_TERMS)
                left, right = map(_distinct, sides)
            except Undefined:
                continue
            except _TooMany as reason:
                failure = str(reason)
                continue
            except (OutOfReach, Imprecise) as reason:
                return Verdict("undecided", f"listing the sets, but {str(reason) or 'the precision did not suffice'}")
            only = [left.keys() - right.keys(), right.keys() - left.keys() if relation == "=" else set()]
            if any(only):
                whole = max(len(left), len(right)) <= _MAX_SHOWN and not is_probed
                parts = (side.keys() if whole else sorted(keys)[:4] for side, keys in zip((left, right), only))
                a, b = (
                    sympy.FiniteSet(*(as_sympy(side[k], 15) for k in keys)) for side, keys in zip((left, right), parts)
                )
                method = "listing both sets" if whole else "members that only one set has"
                return Verdict("refuted", method, Witness(shown_values(point), a, b))
        held.append(point)
        probed |= is_probed
    if not held:
        return Verdict("undecided", f"listing the sets, but {failure}")
    how = "on multiples of 1/6 up to 15 and at their ends" if probed else "member by member"
    return Verdict("checked", f"the sets agree {how}{described(held)}")
