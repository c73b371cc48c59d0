"""Testing an equation at chosen values of its symbols, smallest first."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from typing import Any, Literal

import sympy
from flint import acb, arb, ctx, fmpq
from sympy.core.relational import Relational

from qfmsym.precision import working_precision
from qfmsym.proof.domains import in_divisibility
from qfmsym.proof.evaluation import Evaluator
from qfmsym.proof.indexed import Drawn, Entry, fits, labels
from qfmsym.proof.normal_form import OutOfReach
from qfmsym.proof.sums import counting_symbols, written_out
from qfmsym.proof.values import Imprecise, Undefined, Value, as_sympy, real_ball
from qfmsym.proof.verdict import Verdict, Witness
from qfmsym.rationals import as_fmpq, longest_rational
from qfmsym.typesetting import as_text

Point = dict[sympy.Symbol, Any]
"""A number for each symbol, and for the label of each family a function that gives its entries."""

DIGITS = 50
_WHOLE = [1, 2, 0, -1, 3, -2, 4, -3, *range(5, 13), -5, -12, -4, *range(-6, -12, -1)]
_FRACTIONS = [2, 1, (1, 2), -1, 0, 3, (-3, 2), (7, 3), 5, -7, (1, 100), 10, (-1, 7), (9, 10), (-4, 5)]
_DRAWS = 6
_THOROUGH = 20  # fewer instances only spot-check a proof
_MAX_THRESHOLD = 200


def _candidates(symbol: sympy.Symbol, counts: bool, near: list[Any], generator: random.Random) -> list[Any]:
    """The values to try that fit the symbol's assumptions. One that ``counts`` terms is whole in any case."""
    if symbol.assumptions0.get("family"):
        return list(range(_DRAWS))
    if symbol.is_integer or counts:
        values: list[Any] = [*_WHOLE, *sorted(generator.sample(range(13, 64), 4)), -generator.randrange(13, 64)]
        values = values if symbol.is_integer else [value for value in values if value >= 0]
    else:
        values = _FRACTIONS + [(sign * generator.randrange(1, 3000), 97) for sign in (1, -1, 1)]
    numbers = [sympy.Rational(*value) if isinstance(value, tuple) else sympy.Integer(value) for value in values]
    if symbol.is_complex and not symbol.is_real and not counts:
        numbers[2:2] = [sympy.I, sympy.I / 2 - 1, 2 - 7 * sympy.I, -2 * sympy.I]
    return [x for x in dict.fromkeys([*numbers, *near]) if fits(x, symbol)]


def thresholds(expr: sympy.Basic, symbol: sympy.Symbol) -> list[sympy.Rational]:
    """Values around and between those where a condition on this symbol changes, and next to the claim's constants."""
    edges = set()
    for node in expr.atoms(Relational, sympy.KroneckerDelta, sympy.Abs, sympy.Min, sympy.Max):
        if node.free_symbols == {symbol}:
            gap = node.args[0] - (node.args[1] if len(node.args) > 1 else 0)
            rest, part = gap.xreplace({abs(symbol): symbol}).as_independent(symbol, as_Add=True)
            if (edge := -rest * symbol / part).is_comparable and abs(edge) <= _MAX_THRESHOLD:
                edge = edge if edge.is_Rational else sympy.Rational(str(edge.evalf(5)))
                edges |= {edge, -edge} if node.has(abs(symbol)) else {edge}
    shares = [] if symbol.is_integer else list(map(sympy.Rational, ("1/100", "1/5", "3/5", "4/5", "99/100")))
    steps = [0, 1, -1, 2, *shares, *(-share for share in shares)]
    found = {edge + step for edge in sorted(edges)[:4] for step in steps}
    found |= {low + share * (high - low) for low, high in itertools.pairwise(sorted(edges)[:4]) for share in shares}
    constants = sorted({abs(number) for number in expr.atoms(sympy.Integer) if 12 < abs(number) <= _MAX_THRESHOLD})
    return sorted(found | {constant + step for constant in constants[:3] for step in (0, 1)})


def _exact(value: sympy.Expr) -> Value:
    return as_fmpq(value) if value.is_Rational else Evaluator({})(value)


def values_at(point: Point) -> dict[sympy.Basic, Any]:
    """The point for an `Evaluator`, at the working precision."""
    return {symbol: _exact(value) if isinstance(value, sympy.Expr) else value for symbol, value in point.items()}


def shown_values(point: Point) -> Point:
    """Its numbers, and those entries of its families that were used."""
    shown = {symbol: value for symbol, value in point.items() if isinstance(value, sympy.Expr)}
    for label, entries in point.items():
        if isinstance(entries, Drawn):
            shown |= {Entry(label, *map(as_sympy, indices)): value for indices, value in entries.used.items()}
    return shown


def specialized(expr: sympy.Basic, point: Point) -> sympy.Basic:
    """``expr`` with the point's values in it."""
    expr = expr.subs({symbol: value for symbol, value in point.items() if isinstance(value, sympy.Expr)})
    if not expr.has(Entry):
        return expr
    expr, at = written_out(expr), Evaluator(values_at(point))
    known = (entry for entry in expr.atoms(Entry) if entry.label in point and not entry.free_symbols)
    return expr.xreplace({entry: as_sympy(at(entry)) for entry in known})


def holding(instances: Iterable[Point], domain: sympy.Basic) -> Iterator[Point]:
    """The instances where ``domain`` holds."""
    for point in instances:
        with working_precision(1600), suppress(Undefined, Imprecise):
            holds = False
            holds = domain is sympy.true or Evaluator(values_at(point))(domain)
        if holds:
            yield point


def described(held: list[Point]) -> str:
    """Where a claim was tried."""
    ranges = []
    for symbol, first in list(held[0].items())[:7]:
        if isinstance(first, sympy.Expr):
            values = {point[symbol] for point in held}
            if all(value.is_comparable for value in values):
                ranges.append(f"{symbol} from {as_text(min(values), 20)} to {as_text(max(values), 20)}")
            else:
                ranges.append(f"{symbol} {'complex' if first.is_number else f'such as {first}'}")
        elif isinstance(first, Drawn):
            ranges.append(f"seeded {symbol}")
    return f" at {len(held)} instances, with {', '.join(ranges)}" if ranges else ""


def points(expr: sympy.Basic, most: int, without: Set[sympy.Symbol] = frozenset()) -> Iterator[Point]:
    """All combinations of the symbols' values or, past ``most``, the smallest and a seeded sample of the rest."""
    generator, counting = random.Random(0), counting_symbols(expr) - in_divisibility(expr)
    symbols = sorted((expr.free_symbols | labels(expr)) - without, key=sympy.default_sort_key)
    values = [_candidates(symbol, symbol in counting, thresholds(expr, symbol), generator) for symbol in symbols]
    if labels(expr) - without:  # each term is then a symbol of its own
        most, values = min(most, 150), [[v for v in options if abs(v) <= 12] for options in values]
    if not all(values):
        return
    if math.prod(map(len, values)) <= most:
        chosen = set(itertools.product(*(range(len(options)) for options in values)))
    else:
        side = int((most / 2) ** (1 / len(symbols)))
        chosen = set(itertools.product(*(range(min(side, len(options))) for options in values)))
        # Each symbol runs through all its values against a small one of the others, and then against random ones.
        base = [min(1, len(options) - 1) for options in values]
        if most >= _THOROUGH:
            chosen.update(
                (*base[:i], k, *base[i + 1 :]) for i, options in enumerate(values) for k in range(len(options))
            )
        columns = [[k % len(options) for k in range(most - len(chosen))] for options in values]
        chosen.update(zip(*(generator.sample(column, len(column)) for column in columns)))
    for seed, indices in enumerate(sorted(chosen, key=lambda indices: (max(indices, default=0), indices))):
        point = {symbol: options[i] for symbol, options, i in zip(symbols, values, indices)}
        yield {symbol: Drawn(symbol, seed) if type(value) is int else value for symbol, value in point.items()}


def _relation(a: Value, b: Value, bits: int, last: bool) -> Literal["exact", "close", "different"]:
    if isinstance(a, fmpq) and isinstance(b, fmpq):
        return "exact" if a == b else "different"
    gap, size = acb(a) - acb(b), abs(acb(a)).abs_lower()
    if not gap.is_finite():
        raise Undefined if last else Imprecise
    if not gap.contains(0):
        return "different"
    # A value of zero has no relative accuracy, so it is taken at the highest precision only.
    if gap.rad() <= arb(2) ** -bits * (size if size > 0 else arb(2) ** -(ctx.prec // 2) * last):
        return "close"
    raise Imprecise


def _compared(lhs: sympy.Expr, rhs: sympy.Expr, point: Point, bits: int) -> tuple[str, Value, Value]:
    for factor in (1, 3, 9):
        with working_precision(factor * (bits + 64)):
            try:
                evaluate = Evaluator(values_at(point))
                a, b = evaluate(lhs), evaluate(rhs)
                return _relation(a, b, bits, last=factor == 9), a, b
            except Imprecise:
                continue
    raise OutOfReach("the precision did not suffice")


def _holds(relation: str, kind: str, a: Value, b: Value) -> bool:
    if kind != "different" or relation in ("=", "!="):
        return (kind != "different") == (relation in ("=", "<=", ">="))
    with working_precision(10_000):
        return bool(a < b if isinstance(a, fmpq) and isinstance(b, fmpq) else real_ball(a - b) < 0) == ("<" in relation)


def _witness(point: Point, a: Value, b: Value) -> Witness:
    """With enough digits to show the difference."""
    with working_precision(10_000):
        agreeing = (abs(acb(a)) + abs(acb(b))) / abs(acb(a) - acb(b))
        digits = max(15, int(float(agreeing.mid().log().mid()) / math.log(10)) + 4) if agreeing.is_finite() else 15
        return Witness(shown_values(point), as_sympy(a, digits), as_sympy(b, digits))


def tested(lhs: sympy.Expr, rhs: sympy.Expr, instances: Iterable[Point], relation: str = "=") -> Verdict:
    """``refuted`` at the first instance where the relation fails, else ``checked`` if nearly all could be decided.

    An instance where a side is undefined is passed over, and counted.
    """
    both = sympy.Tuple(lhs, rhs)
    # A long number in the claim allows a difference as small, and a single instance can afford many digits.
    longest = longest_rational(both)
    costly = both.free_symbols or both.has(sympy.Integral, Entry)
    bits = int(DIGITS * 3.33) * (1 if costly else 20) + 2 * min(longest, 20_000)
    held: list[Point] = []
    kinds, failures, undefined = set(), [], 0
    for point in instances:
        try:
            kind, a, b = _compared(lhs, rhs, point, bits)
            holds = _holds(relation, kind, a, b)
        except Undefined:
            undefined += 1
            continue
        except OutOfReach as failure:
            failures.append(str(failure))
            if len(failures) > 3 + len(held):
                break
            continue
        if not holds:
            return Verdict("refuted", "evaluation in exact and ball arithmetic", _witness(point, a, b))
        held.append(point)
        kinds.add(kind)
    if 10 * len(failures) >= len(held):
        reason = failures[0] if failures else "no instance was found where both sides are defined"
        return Verdict("undecided", f"evaluation on instances, but {reason}")
    how = "exactly" if kinds == {"exact"} else f"to {DIGITS} digits in ball arithmetic"
    method = f"both sides agree {how}" if relation == "=" else "the inequality holds in exact and ball arithmetic"
    return Verdict(
        "checked", method + described(held) + f"; a side is undefined at {undefined} others" * (undefined > 0)
    )


def on_instances(
    lhs: sympy.Expr, rhs: sympy.Expr, most: int, domain: sympy.Basic = sympy.true, relation: str = "="
) -> Verdict:
    return tested(lhs, rhs, holding(points(sympy.Tuple(lhs, rhs, domain), most), domain), relation)
