"""The small values of a claim's symbols, and the points that combine them, smallest first."""

import itertools
import math
import random
from collections.abc import Iterator, Set

import sympy
from sympy.core.relational import Relational

from qfmsym.proof.instances.point import Drawn, Point
from qfmsym.proof.model.domains import in_divisibility
from qfmsym.symbolic.indexed import fits, is_complex, labels
from qfmsym.symbolic.sums import counting_symbols

THOROUGH = 20  # fewer instances only spot-check a proof

_WHOLE = [1, 2, 0, -1, 3, -2, 4, -3, *range(5, 13), -5, -12, -4, *range(-6, -12, -1)]
_FRACTIONS = [
    sympy.Rational(text) for text in ("2", "1", "1/2", "-1", "0", "3", "-3/2", "7/3", "5", "-7")
]
_FRACTIONS += [sympy.Rational(text) for text in ("1/100", "10", "-1/7", "9/10", "-4/5")]
_COMPLEX = [sympy.I, sympy.I / 2 - 1, 2 - 7 * sympy.I, -2 * sympy.I]
_MORE_COMPLEX = [
    1 + sympy.I,
    -2 - 3 * sympy.I,
    (3 + 4 * sympy.I) / 5,
    (1 - sympy.I) / 3,
    1 + 8 * sympy.I,
]
_IRRATIONAL = [sympy.sqrt(2), -sympy.sqrt(2), sympy.pi, -sympy.pi, 1 / sympy.E]
_SHARES = [sympy.Rational(hundredths, 100) for hundredths in (1, 20, 60, 80, 99)]
_DRAWS = 6
_MAX_THRESHOLD = 200
_MAX_FAMILY_LENGTH = 12
_MAX_FAMILY_POINTS = 150


def counters(expr: sympy.Basic) -> set[sympy.Symbol]:
    """Return the symbols that count terms and are not declared whole. They are whole from 0."""
    counting = counting_symbols(expr) - in_divisibility(expr)
    return {symbol for symbol in counting if not symbol.is_integer}


def _candidates(
    symbol: sympy.Symbol, counts: bool, near: list[sympy.Expr], generator: random.Random
) -> list:
    """Return the values to try that fit the symbol's assumptions, or the draws of a family."""
    if symbol.assumptions0.get("family"):
        return list(range(_DRAWS))
    if symbol.is_integer or counts:
        seeded = [*sorted(generator.sample(range(13, 64), 4)), -generator.randrange(13, 64)]
        numbers = [sympy.Integer(value) for value in _WHOLE + seeded if value >= 0 or not counts]
    else:
        numbers = _FRACTIONS + [
            sympy.Rational(sign * generator.randrange(1, 3000), 97) for sign in (1, -1, 1)
        ]
    if is_complex(symbol) and not counts:
        numbers = numbers[:2] + _COMPLEX + numbers[2:] + _MORE_COMPLEX
    fitting = [number for number in dict.fromkeys(numbers + near) if fits(number, symbol)]
    return fitting or [number for number in _IRRATIONAL if fits(number, symbol)]


def _edges(expr: sympy.Basic, symbol: sympy.Symbol) -> list[sympy.Rational]:
    """Return the small values at which a linear condition on this symbol alone changes."""
    edges = set()
    for node in expr.atoms(Relational, sympy.KroneckerDelta, sympy.Abs, sympy.Min, sympy.Max):
        if node.free_symbols != {symbol}:
            continue
        gap = node.args[0]
        if len(node.args) > 1:
            gap -= node.args[1]
        rest, part = gap.xreplace({abs(symbol): symbol}).as_independent(symbol, as_Add=True)
        edge = -rest * symbol / part
        if not edge.is_comparable or abs(edge) > _MAX_THRESHOLD:
            continue
        if not edge.is_Rational:
            edge = sympy.Rational(str(edge.evalf(5)))
        edges.add(edge)
        if node.has(abs(symbol)):
            edges.add(-edge)
    return sorted(edges)[:4]


def thresholds(expr: sympy.Basic, symbol: sympy.Symbol) -> list[sympy.Rational]:
    """Return small values around and between a symbol's thresholds, and next to the constants."""
    edges = _edges(expr, symbol)
    shares = [] if symbol.is_integer else _SHARES
    steps = [0, 1, -1, 2, *shares, *(-share for share in shares)]
    found = {edge + step for edge in edges for step in steps}
    for low, high in itertools.pairwise(edges):
        found.update(low + share * (high - low) for share in shares)
    sizes = {abs(number) for number in expr.atoms(sympy.Integer)}
    constants = sorted(size for size in sizes if 12 < size <= _MAX_THRESHOLD)
    for constant in constants[:3]:
        found.update((constant, constant + 1))
    return sorted(found)


def _combinations(lengths: list[int], most: int, generator: random.Random) -> set[tuple[int, ...]]:
    """Choose a position in each list: in all ways or, past ``most``, the first and seeded ones."""
    if math.prod(lengths) <= most:
        return set(itertools.product(*map(range, lengths)))
    side = int((most / 2) ** (1 / len(lengths)))
    chosen = set(itertools.product(*(range(min(side, length)) for length in lengths)))
    if most >= THOROUGH:  # each symbol runs through its values, with the others small
        base = [min(1, length - 1) for length in lengths]
        for i, length in enumerate(lengths):
            chosen.update((*base[:i], k, *base[i + 1 :]) for k in range(length))
    missing = range(most - len(chosen))
    columns = [[k % length for k in missing] for length in lengths]
    chosen.update(zip(*(generator.sample(column, len(column)) for column in columns)))
    return chosen


def points(
    expr: sympy.Basic, most: int, without: Set[sympy.Symbol] = frozenset()
) -> Iterator[Point]:
    """Yield about ``most`` combinations of small values of the symbols, the smallest first."""
    generator = random.Random(0)
    counting = counters(expr)
    families = labels(expr) - without
    symbols = sorted((expr.free_symbols - without) | families, key=sympy.default_sort_key)
    values = [
        _candidates(symbol, symbol in counting, thresholds(expr, symbol), generator)
        for symbol in symbols
    ]
    if families:  # each term is then a symbol of its own
        most = min(most, _MAX_FAMILY_POINTS)
        values = [
            [value for value in options if abs(value) <= _MAX_FAMILY_LENGTH] for options in values
        ]
    if not all(values):
        return
    chosen = _combinations(list(map(len, values)), most, generator)
    smallest_first = sorted(chosen, key=lambda positions: (max(positions, default=0), positions))
    for seed, positions in enumerate(smallest_first):
        point = {symbol: options[i] for symbol, options, i in zip(symbols, values, positions)}
        yield point | {label: Drawn(label, seed) for label in symbols if label in families}
