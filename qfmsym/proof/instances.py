"""Testing an equation at chosen values of its symbols, smallest first."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import sympy
from flint import acb, arb, ctx, fmpq

from qfmsym.proof.evaluation import Evaluator, Imprecise, Undefined, Value, as_sympy
from qfmsym.proof.normal_form import OutOfReach
from qfmsym.proof.verdict import Verdict, Witness
from qfmsym.rationals import as_fmpq, longest_rational

Point = dict[sympy.Symbol, sympy.Expr]

DIGITS = 50
_WHOLE = [1, 2, 0, -1, 3, -2, 4, -3, *range(5, 13), -5, -12]
_FRACTIONS = [2, 1, (1, 2), -1, 0, 3, (-3, 2), (7, 3), 5, -7, (1, 100), 10, (-1, 7)]


def _candidates(symbol: sympy.Symbol, counts: bool, generator: random.Random) -> list[sympy.Rational]:
    """The values to try that fit the symbol's assumptions. One that ``counts`` terms is whole in any case."""
    if symbol.is_integer or counts:
        values: list[Any] = [*_WHOLE, *sorted(generator.sample(range(13, 64), 4)), -generator.randrange(13, 64)]
        values = values if symbol.is_integer else [value for value in values if value >= 0]
    else:
        values = _FRACTIONS + [(sign * generator.randrange(1, 3000), 97) for sign in (1, -1, 1)]
    numbers = [sympy.Rational(*value) if isinstance(value, tuple) else sympy.Integer(value) for value in values]
    if symbol.is_complex and not symbol.is_real and not counts:
        numbers[2:2] = [sympy.I, sympy.I / 2 - 1, 2 - 7 * sympy.I, -2 * sympy.I]
    return [x for x in numbers if all(getattr(x, f"is_{fact}") is true for fact, true in symbol.assumptions0.items())]


def values_at(point: Point) -> dict[sympy.Basic, Value]:
    """The point for an `Evaluator`. The complex values that are tried are exact in binary."""
    return {symbol: as_fmpq(value) if value.is_Rational else acb(complex(value)) for symbol, value in point.items()}


def described(held: list[Point]) -> str:
    """Where a claim was tried."""
    ranges = []
    for symbol in list(held[0])[:6]:
        real = [point[symbol] for point in held if point[symbol].is_real]
        ranges.append(f"{symbol} complex" if len(real) < len(held) else f"{symbol} from {min(real)} to {max(real)}")
    return f" at {len(held)} instances, with {', '.join(ranges)}" if ranges else ""


def points(expr: sympy.Basic, most: int) -> Iterator[Point]:
    """All combinations of the symbols' values or, past ``most``, the smallest and a seeded sample of the rest."""
    generator, symbols = random.Random(0), sorted(expr.free_symbols, key=sympy.default_sort_key)
    ends = [limit[1:] for term in expr.atoms(sympy.Sum, sympy.Product) for limit in term.limits]
    counting = sympy.Tuple(*ends).free_symbols
    values = [_candidates(symbol, symbol in counting, generator) for symbol in symbols]
    if not all(values):
        return
    if math.prod(map(len, values)) <= most:
        chosen = set(itertools.product(*(range(len(options)) for options in values)))
    else:
        side = int((most / 3) ** (1 / len(symbols)))
        chosen = set(itertools.product(*(range(min(side, len(options))) for options in values)))
        # Each symbol runs through all its values again and again, against random ones of the others.
        columns = [[k % len(options) for k in range(most - len(chosen))] for options in values]
        chosen.update(zip(*(generator.sample(column, len(column)) for column in columns)))
    for indices in sorted(chosen, key=lambda indices: (max(indices, default=0), indices)):
        yield {symbol: options[i] for symbol, options, i in zip(symbols, values, indices)}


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


def _compared(
    lhs: sympy.Expr, rhs: sympy.Expr, point: Mapping[sympy.Basic, Value], bits: int
) -> tuple[str, Value, Value]:
    for factor in (1, 3, 9):
        with ctx.workprec(factor * (bits + 64)):
            try:
                evaluate = Evaluator(point)
                a, b = evaluate(lhs), evaluate(rhs)
                return _relation(a, b, bits, last=factor == 9), a, b
            except Imprecise:
                continue
    raise OutOfReach("the precision did not suffice")


def _witness(point: Point, a: Value, b: Value) -> Witness:
    """With enough digits to show the difference."""
    with ctx.workprec(10_000):
        agreeing = (abs(acb(a)) + abs(acb(b))) / abs(acb(a) - acb(b))
        digits = max(15, int(float(agreeing.mid().log().mid()) / math.log(10)) + 4)
        return Witness(point, as_sympy(a, digits), as_sympy(b, digits))


def on_instances(lhs: sympy.Expr, rhs: sympy.Expr, most: int) -> Verdict:
    """``refuted`` at the first instance where the sides differ, else ``checked`` if nearly all could be decided.

    An instance where a side is undefined is passed over.
    """
    both = sympy.Tuple(lhs, rhs)
    # A long number in the claim allows a difference as small, and a single instance can afford many digits.
    longest = longest_rational(both)
    costly = both.free_symbols or both.has(sympy.Integral)
    bits = int(DIGITS * 3.33) * (1 if costly else 20) + 2 * min(longest, 20_000)
    held: list[Point] = []
    kinds, failures = set(), []
    for point in points(both, most):
        try:
            kind, a, b = _compared(lhs, rhs, values_at(point), bits)
        except Undefined:
            continue
        except OutOfReach as failure:
            failures.append(str(failure))
            if len(failures) > 3 + len(held):
                break
            continue
        if kind == "different":
            return Verdict("refuted", "evaluation in exact and ball arithmetic", _witness(point, a, b))
        held.append(point)
        kinds.add(kind)
    if 10 * len(failures) >= len(held):
        reason = failures[0] if failures else "no instance was found where both sides are defined"
        return Verdict("undecided", f"evaluation on instances, but {reason}")
    how = "exactly" if kinds == {"exact"} else f"to {DIGITS} digits in ball arithmetic"
    return Verdict("checked", f"both sides agree {how}{described(held)}")
