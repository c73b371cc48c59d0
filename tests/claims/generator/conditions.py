"""Claims that hold only under their conditions. A near miss has a condition that is too wide."""

from fractions import Fraction

from .rewriting import POLYNOMIAL
from .trees import (
    IMAGINARY,
    INFINITY,
    ONE,
    PI,
    ZERO,
    absolute,
    between,
    ceiling,
    compare,
    cos,
    equal,
    exp,
    floor,
    node,
    number,
    sin,
    sqrt,
)


def _two_edges(draft):
    low = draft.pick(draft.coefficient(), draft.size(), -draft.size())
    return low, low + draft.pick(1, 2, number(5, 2), draft.size())


def intervals(draft):
    x = draft.real()
    low, high = _two_edges(draft)
    lhs, sign, rhs = draft.pick(
        (absolute(x - low) + absolute(x - high), "=", high - low),
        (sqrt((x - low) ** 2) - absolute(high - x), "=", 2 * x - (low + high)),
        (node("max", low, node("min", x, high)), "=", x),
        ((x - low) * (high - x), ">=", ZERO),
        (node("cases", x**2, between(low, "<=", x, "<=", high), x**2 + 1), "=", x * x),
    )
    excess = draft.margin() * (high - low)
    draft.try_at(x, low, high, (low + high) / 2, low - excess / 2, high + excess / 2)
    if not draft.is_true:
        low, high = draft.pick((low - excess, high), (low, high + excess), (low, INFINITY))
    high_sign = "<" if high == INFINITY else draft.pick("<", "<=")
    draft.assume(between(low, draft.pick("<", "<="), x, high_sign, high))
    return draft.dressed(lhs, sign, rhs, [x])


def ends_of_intervals(draft):
    """The false claim fails at one point, which the true one leaves out."""
    x = draft.real()
    step = draft.pick(1, 2, 3, number(1, 2), number(1, 7))
    level = draft.rng.randint(-500, 500)
    low = step * number(level)
    high = low + step
    draft.try_at(x, low, high, (low + high) / 2)
    end = draft.either("<", "<=")
    condition, lhs, sign, rhs = draft.pick(
        (between(low, "<=", x, end, high), floor(x / step), "=", number(level)),
        (between(low, end, x, "<=", high), ceiling(x / step), "=", number(level + 1)),
        (between(low, end, x, "<", high), (x - low) * (high - x), ">", ZERO),
    )
    draft.assume(condition)
    return draft.dressed(lhs, sign, rhs, [x])


def alternatives(draft):
    x = draft.real()
    low, high = _two_edges(draft)
    excess = draft.margin() * (high - low)
    draft.try_at(x, low, high, high - excess, low - 1, high + 1)
    start = draft.either(high, high - excess)
    parabola = (x - low) * (x - high)
    if draft.chance(0.3):
        draft.assume(node("or", equal(x, low), equal(x, start)))
        return draft.dressed(x**2 + low * high, "=", (low + high) * x, [x])
    options = [compare(x, draft.pick("<", "<="), low), compare(x, ">=", start)]
    draft.assume(node("or", *draft.rng.sample(options, 2)))
    lhs, sign, rhs = draft.pick(
        (parabola, ">=", ZERO),
        (absolute(parabola), "=", parabola),
        (absolute(absolute(x - low) - absolute(x - high)), "=", high - low),
    )
    return draft.dressed(lhs, sign, rhs, [x])


def residue_classes(draft):
    n = draft.whole(draft.pick("Z", "N"))
    period = draft.pick(2, 2, 3, 4, 5, 6, 12, 37, 101)
    rest = draft.rng.randrange(period)
    lhs, rhs = draft.pick(
        (node("mod", n, period), number(rest)),
        (floor(n / period), (n - rest) / period),
        (cos(2 * PI * (n - rest) / period), ONE),
        (exp(2 * PI * IMAGINARY * n / period), exp(number(2 * rest, period) * PI * IMAGINARY)),
        (sin(PI * (n - rest) / period), ZERO),
        (number(-1) ** floor(n / period), cos(PI * (n - rest) / period)),
    )
    multiple = period * draft.pick(1, 1, 2, 3)
    member = rest + period * draft.rng.randrange(multiple // period)
    stranger = (member + 1) % multiple
    draft.try_at(n, member + multiple, stranger + multiple, member + 5 * multiple)
    if draft.chance(0.25):
        second = draft.either(member + multiple, stranger)
        draft.assume(
            node(
                "or",
                node("residue", n, member, 2 * multiple),
                node("residue", n, second, 2 * multiple),
            )
        )
        draft.try_at(n, second + 2 * multiple)
    else:
        draft.assume(node("residue", n, draft.either(member, stranger), multiple))
    return draft.dressed(lhs, "=", rhs, [n])


def whole_numbers(draft):
    """The false claim fails at one whole number, which may be large."""
    n = draft.whole("N")
    odd_one = draft.rng.randint(3, draft.pick(12, 300, 10**6))
    draft.try_at(n, odd_one, odd_one - 1, odd_one + 1)
    left_out = draft.either(odd_one, odd_one + 1)
    draft.assume(
        draft.pick(
            compare(n, "!=", left_out),
            node("outside", n, (1, left_out)),
            compare(n, "<", left_out),
            node("steps", 1, "<=", n, "<=", left_out - 1),
            node("among", n, (1, left_out - 1, odd_one + 7)),
        )
    )
    lhs, sign, rhs = draft.pick(
        ((n - odd_one) ** 2, ">=", ONE),
        (n**2 + odd_one**2, ">", 2 * odd_one * n),
        (node("min", absolute(n - odd_one), 1), "=", ONE),
        (node("cases", 0, equal(n, odd_one), n), "=", n),
    )
    return draft.dressed(lhs, sign, rhs, [n])


def constraints(draft):
    """Two symbols lie on a circle, a hyperbola or a line."""
    x = draft.real()
    y = draft.real()
    size = number(draft.rng.randint(1, 12), draft.pick(1, 1, 2))
    slopes = [Fraction(1, 2), Fraction(-2, 3), Fraction(5, 12), Fraction(3)]
    circle = [(size * ((1 - t * t) / (1 + t * t)), size * (2 * t / (1 + t * t))) for t in slopes]
    lhs, rhs, points = draft.pick(
        (x**2 + y**2, size * size, circle),
        (x * y, size, [(number(t), size / t) for t in slopes]),
        (2 * x + 3 * y, size, [(number(t), (size - 2 * t) / 3) for t in slopes]),
    )
    draft.assume(equal(lhs, rhs))
    draft.hints += [{x.args[0]: first, y.args[0]: second} for first, second in points]
    factor = draft.formula([x, y], draft.pick(0, 1), POLYNOMIAL)
    if not draft.is_true and draft.chance(0.3):  # this holds where the curve meets an axis
        return equal(factor * lhs + x * y, factor * rhs)
    return draft.identity(factor * lhs, factor * rhs, [x, y])


def roots(draft):
    """An equation has two roots, and the false claim holds at one of them."""
    x = draft.real()
    root = number(draft.rng.randint(1, 40), draft.pick(1, 1, 2, 3))
    other = draft.pick(-root, -root, root + draft.coefficient())
    draft.assume(equal(x**2 - (root + other) * x, -(root * other)))
    draft.try_at(x, root, other)
    factor = draft.formula([x], draft.pick(0, 1))
    if draft.is_true:
        return draft.dressed(factor * (x - root) * x, "=", factor * other * (x - root), [x])
    return draft.dressed(factor * x, "=", factor * draft.pick(root, other), [x])


TOPICS = [
    intervals,
    ends_of_intervals,
    alternatives,
    residue_classes,
    whole_numbers,
    constraints,
    roots,
]
