"""The value of a tree, and the truth of a condition, at a point.

A point maps names such as "x" and "a[2]" to trees without symbols. Values are fractions for as long
as they can be, and mpmath numbers after that. Limits, derivatives, integrals and infinite sums come
from plain numerics, never from a formula.

No tolerance decides whether two inexact values differ. Their gap is computed at two precisions: a
true gap comes out the same, and an error of rounding or truncation does not.
"""

import math
import operator
from collections import Counter
from fractions import Fraction
from functools import cache

from mpmath import MPContext

from .trees import INFINITY, ZERO, node

mp = MPContext()  # a context of its own, so that the package's precision is not touched
DIGITS = 24
MOST_TERMS = 3000
MOST_LAYERS = 300

SIGNS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Undefined(Exception):
    """A value does not exist at this point, or is out of this evaluator's reach."""


def _require(condition):
    if not condition:
        raise Undefined


def _inexact(x):
    if isinstance(x, Fraction):
        return mp.mpf(x.numerator) / x.denominator
    return x


def _alike(*values):
    """Return the values as fractions if all are, and otherwise as mpmath numbers."""
    if all(isinstance(x, Fraction) for x in values):
        return values
    return tuple(map(_inexact, values))


def _is_whole(x):
    return isinstance(x, Fraction) and x.denominator == 1


def _is_real(x):
    return not isinstance(x, mp.mpc)


def _divide(a, b):
    _require(b != 0)
    return a / b


def _power(base, exponent):
    if _is_whole(exponent):
        _require(base != 0 or exponent >= 0)
        if abs(exponent) <= 500:
            return base ** int(exponent)
        return _inexact(base) ** int(exponent)
    _require(_is_real(base) and base > 0)
    return _transcendental("exp", _inexact(exponent) * mp.ln(_inexact(base)))


def _transcendental(name, x):
    x = _inexact(x)
    _require(abs(x) < mp.mpf(10) ** 2000)
    if name in ("ln", "sqrt", "atan"):
        _require(_is_real(x))
    if name == "ln":
        _require(x > 0)
    if name == "sqrt":
        _require(x >= 0)
    return getattr(mp, name)(x)


def _floor(x):
    if isinstance(x, Fraction):
        return Fraction(math.floor(x))
    _require(_is_real(x) and abs(x) < 10**9 and abs(x - mp.nint(x)) > 1e-9)
    return Fraction(int(mp.floor(x)))


def _factorial(n):
    _require(_is_whole(n) and n >= 0)
    if n <= MOST_TERMS:
        return Fraction(math.factorial(int(n)))
    return mp.factorial(int(n))


def _binomial(n, k):
    _require(_is_whole(n) and _is_whole(k) and n >= 0)
    if not 0 <= k <= n:
        return Fraction(0)
    if n <= MOST_TERMS:
        return Fraction(math.comb(int(n), int(k)))
    return mp.binomial(int(n), int(k))


def _remainder(a, b):
    _require(_is_whole(a) and _is_whole(b) and b > 0)
    return a % b


@cache
def counts(eigenvalues, layers):
    """Return how many choices of two eigenvalues in each layer give each sum of differences."""
    if layers == 0:
        return Counter({0: 1})
    found = Counter()
    for frequency, ways in counts(eigenvalues, layers - 1).items():
        for first in eigenvalues:
            for second in eigenvalues:
                found[frequency + first - second] += ways
    return found


def _counts_at(eigenvalues, layers):
    _require(_is_whole(layers) and 1 <= layers <= MOST_LAYERS)
    return counts(eigenvalues, int(layers))


_ON_LIKE_NUMBERS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": _divide,
    "negate": operator.neg,
    "abs": abs,
    "modulus": abs,
    "conjugate": lambda z: z.conjugate(),
    "real": lambda z: z.real,
    "imag": lambda z: z.imag + 0 * z.real,  # a fraction's own imaginary part is an int
    "max": max,
    "min": min,
    "floor": _floor,
    "ceiling": lambda x: -_floor(-x),
    "factorial": _factorial,
    "binomial": _binomial,
    "mod": _remainder,
}


def value(tree, scope):
    """Return the value of a tree, where ``scope`` maps names to values."""
    args = tree.args
    match tree.op:
        case "number":
            return args[0]
        case "symbol":
            _require(args[0] in scope)
            return scope[args[0]]
        case op if op in _ON_LIKE_NUMBERS:
            return _ON_LIKE_NUMBERS[op](*_alike(*(value(argument, scope) for argument in args)))
        case "power":
            return _power(value(args[0], scope), value(args[1], scope))
        case "sin" | "cos" | "exp" | "ln" | "sqrt" | "atan" | "sinh" | "cosh" | "tanh":
            return _transcendental(tree.op, value(args[0], scope))
        case "pi":
            return +mp.pi
        case "imaginary":
            return mp.mpc(0, 1)
        case "infinity":
            return mp.inf
        case "entry":
            return value(node("symbol", f"{args[0]}[{value(args[1], scope)}]"), scope)
        case "named":
            return value(args[1], scope)
        case "call":
            _, variable, body, argument = args
            return _value_at(body, variable, value(argument, scope), scope)
        case "cases":
            return _first_case(args, scope)
        case "count":
            eigenvalues, layers, frequency = args
            return Fraction(_counts_at(eigenvalues, value(layers, scope))[value(frequency, scope)])
        case "sum":
            return _accumulated(operator.add, Fraction(0), *args, scope)
        case "product":
            return _accumulated(operator.mul, Fraction(1), *args, scope)
        case "limit":
            return _limit(*args, scope)
        case "derivative":
            return _derivative(*args, scope)
        case "integral":
            return _integral(*args, scope)
    raise NotImplementedError(tree.op)


def _value_at(tree, variable, place, scope):
    return value(tree, scope | {variable.args[0]: place})


def _first_case(args, scope):
    """The arguments are a value and its condition, in turns, and then the value otherwise."""
    for branch, condition in zip(args[0::2], args[1::2]):
        if _is_true(condition, scope):
            return value(branch, scope)
    return value(args[-1], scope)


def _indices(span, scope):
    """Return the index of a sum or product, and the values that it takes."""
    if span.op == "spectrum":
        index, eigenvalues, layers = span.args
        return index, list(_counts_at(eigenvalues, value(layers, scope)))
    low, low_sign, index, high_sign, high = span.args
    start = _floor(value(low, scope))
    if not _is_true(node("compare", low, low_sign, start), scope):
        start += 1
    if high == INFINITY:
        return index, range(int(start), int(start) + 10 * mp.dps)
    end = _floor(value(high, scope))
    if not _is_true(node("compare", end, high_sign, high), scope):
        end -= 1
    _require(end - start < MOST_TERMS)
    return index, range(int(start), int(end) + 1)


def _accumulated(operation, empty, span, body, scope):
    if span.args[-1] == INFINITY:
        return _accumulated_forever(operation, empty, span, body, scope)
    index, places = _indices(span, scope)
    result = empty
    for place in places:
        result = operation(*_alike(result, _value_at(body, index, Fraction(place), scope)))
    return result


def _accumulated_forever(operation, empty, span, body, scope):
    index, places = _indices(span, scope)
    accuracy = mp.eps
    with mp.workdps(3 * mp.dps):
        partial = [_inexact(empty)]
        for place in places:
            term = _inexact(_value_at(body, index, Fraction(place), scope))
            partial.append(operation(partial[-1], term))
        if abs(partial[-1] - partial[-8]) + abs(partial[-1] - partial[-9]) <= accuracy * abs(
            partial[-1]
        ):
            return partial[-1]
        # Even lengths only, so that an alternating tail is smooth too.
        lengths = range(len(places), len(places) // 2, -10)
        return _extrapolated({length: partial[length] for length in lengths})


def _extrapolated(sequence):
    """Return the limit of a sequence that is a power series in 1/n, by Neville's scheme."""
    places = list(sequence)
    column = list(sequence.values())
    for width in range(1, len(places)):
        estimate = column[0]
        pairs = zip(places, places[width:], column, column[1:])
        column = [(n * a - m * b) / (n - m) for n, m, a, b in pairs]
    _require(abs(column[0] - estimate) < 1e-12 * (1 + abs(estimate)))
    return column[0]


def _approaches(point, side, depth, scope):
    """Return the places at 10^-depth from a point, on each side that a limit comes from."""
    if point == INFINITY:
        return [Fraction(10**depth)]
    directions = {"+": [1], "-": [-1], "": [1, -1]}[side]
    steps = [Fraction(direction, 10**depth) for direction in directions]
    return [value(point + step, scope) for step in steps]


def _limit(variable, point, side, body, scope):
    depth = mp.dps
    with mp.workdps(12 * depth):
        try:
            places = _approaches(point, side, depth, scope) + _approaches(
                point, side, depth + 5, scope
            )
            found = [_inexact(_value_at(body, variable, place, scope)) for place in places]
        except Undefined:  # a sum or a count is out of reach that far out
            _require(point == INFINITY)
            lengths = range(2 * depth, depth, -2)
            return _extrapolated(
                {n: _inexact(_value_at(body, variable, Fraction(n), scope)) for n in lengths}
            )
        _require(all(abs(other - found[-1]) < 1e-9 * (1 + abs(found[-1])) for other in found))
        return found[-1]


def _derivative(variable, order, body, scope):
    place = _inexact(value(variable, scope))
    return mp.diff(
        lambda x: _inexact(_value_at(body, variable, x, scope)), place, int(order.args[0])
    )


def _integral(variable, low, high, body, scope):
    ends = [_inexact(value(end, scope)) for end in (low, high)]
    if ends[0] * ends[1] < 0:  # an absolute value may have its corner at 0
        ends.insert(1, 0)
    result, error = mp.quad(
        lambda x: _inexact(_value_at(body, variable, x, scope)), ends, error=True, maxdegree=6
    )
    _require(error < 1e-15 * (1 + abs(result)))
    return result


def _stays_bounded(ratio, variable, point, side, scope):
    """Tell whether a ratio is no larger very near a limit point than it is fairly near."""

    def largest(depths):
        places = [place for depth in depths for place in _approaches(point, side, depth, scope)]
        return max(abs(_inexact(_value_at(ratio, variable, place, scope))) for place in places)

    with mp.workdps(1500):
        return largest([120]) <= 8 * largest(range(2, 8)) + 1e-100


def _belongs(x, numbers):
    """Tell whether x is in ℂ, ℝ, ℤ, ℕ₀ or ℕ, which are named C, R, Z, N0 and N."""
    if numbers == "C":
        return True
    if numbers == "R":
        return _is_real(x)
    least = {"Z": -math.inf, "N0": 0, "N": 1}[numbers]
    return _is_whole(x) and x >= least


def _is_true(condition, scope):
    args = condition.args
    match condition.op:
        case "compare":
            lhs, rhs = _alike(value(args[0], scope), value(args[2], scope))
            if args[1] not in ("=", "!=") and not (_is_real(lhs) and _is_real(rhs)):
                return False
            _require(isinstance(lhs, Fraction) or abs(lhs - rhs) > mp.sqrt(mp.eps) * abs(lhs))
            return SIGNS[args[1]](lhs, rhs)
        case "between":
            return _is_true(node("compare", *args[:3]), scope) and _is_true(
                node("compare", *args[2:]), scope
            )
        case "steps":
            return _is_whole(value(args[2], scope)) and _is_true(node("between", *args), scope)
        case "in":
            return _belongs(value(args[0], scope), args[1])
        case "nonzero":
            return _belongs(value(args[0], scope), args[1]) and value(args[0], scope) != 0
        case "residue":
            n, rest, period = (value(argument, scope) for argument in args)
            return _is_whole(n) and (n - rest) % period == 0
        case "among":
            return value(args[0], scope) in args[1]
        case "outside":
            return value(args[0], scope) not in args[1]
        case "or":
            return any(_is_true(option, scope) for option in args)
    raise NotImplementedError(condition.op)


def _scope(point):
    return {name: value(tree, {}) for name, tree in point.items()}


def _gap(lhs, rhs, point, digits):
    """Return lhs − rhs: a fraction, an mpmath number that is surely not 0, or an inexact 0."""
    gaps = []
    for precision in (digits, digits + 12):
        with mp.workdps(precision):
            gap = value(node("subtract", lhs, rhs), _scope(point))
        if isinstance(gap, Fraction):
            return gap
        gaps.append(gap)
    if abs(gaps[0] - gaps[1]) < abs(gaps[1]) / 1000:
        return gaps[1]
    return mp.zero


def is_inexact_tie(relation, point, digits):
    """Tell whether the sides of a comparison agree to these digits without being fractions."""
    if relation.op != "compare":
        return False
    gap = _gap(relation.args[0], relation.args[2], point, digits)
    return gap == 0 and not isinstance(gap, Fraction)


def holds(condition, point, digits=DIGITS):
    """Tell whether a hypothesis or a claim holds at a point, or raise `Undefined`."""
    args = condition.args
    match condition.op:
        case "compare":
            lhs, sign, rhs = args
            gap = _gap(lhs, rhs, point, digits)
            if sign in ("=", "!="):
                return SIGNS[sign](gap, 0)
            _require(isinstance(gap, Fraction) or gap != 0 or sign in ("<=", ">="))
            _require(abs(gap.imag) <= abs(gap.real) / 10**12)
            return SIGNS[sign](gap.real, 0)
        case "every":
            member, fact = args
            name = member.args[0]
            entries = [tree for key, tree in point.items() if key.startswith(f"{name}[")]
            return all(holds(fact, {f"{name}[0]": tree, "k": ZERO}) for tree in entries)
        case "equivalent":
            lhs, rhs, variable, place, side = args
            return holds(
                node("compare", node("limit", variable, place, side, lhs / rhs), "=", 1),
                point,
                digits,
            )
        case "expansion":
            lhs, rhs, size, *limit = args
            return _stays_bounded((lhs - rhs) / size, *limit, _scope(point))
    with mp.workdps(digits):
        return _is_true(condition, _scope(point))
