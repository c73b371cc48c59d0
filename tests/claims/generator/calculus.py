"""Derivatives, integrals, limits, series with O-terms, and asymptotic equivalences."""

import math
from fractions import Fraction

from .rewriting import POLYNOMIAL, derivative, linear, slipped
from .trees import (
    INFINITY,
    ONE,
    PI,
    ZERO,
    absolute,
    added,
    binomial,
    cos,
    exp,
    factorial,
    floor,
    ln,
    node,
    number,
    sin,
    sqrt,
    substituted,
    symbol,
    total,
)

_TERMS = 7  # of a Taylor series


def _alternating(k):
    return (-1) ** (k // 2)


# Each function of u, with the coefficient of u^k in its Taylor series.
_SERIES = [
    (exp, lambda k: Fraction(1, math.factorial(k))),
    (sin, lambda k: Fraction(k % 2 * _alternating(k), math.factorial(k))),
    (cos, lambda k: Fraction((k + 1) % 2 * _alternating(k), math.factorial(k))),
    (lambda u: node("sinh", u), lambda k: Fraction(k % 2, math.factorial(k))),
    (lambda u: node("atan", u), lambda k: Fraction(k % 2 * _alternating(k), max(k, 1))),
    (lambda u: ln(1 + u), lambda k: Fraction((-1) ** (k + 1), k) if k else 0),
    (lambda u: 1 / (1 - u), lambda k: 1),
    (lambda u: sqrt(1 + u), lambda k: Fraction(math.comb(2 * k, k), (-4) ** k * (1 - 2 * k))),
]


def _times(first, second):
    return [sum(first[j] * second[k - j] for j in range(k + 1)) for k in range(_TERMS)]


def _series(draft, x, depth):
    """Return a formula in x with its first Taylor coefficients at 0."""
    if depth == 0:
        slope = draft.pick(ONE, ONE, draft.coefficient())
        return slope * x, [0, slope.args[0]] + [0] * (_TERMS - 2)
    inner, inner_terms = _series(draft, x, depth - 1)
    if depth > 1 and draft.chance(0.6):
        other, other_terms = _series(draft, x, 1)
        if draft.chance(0.5):
            return inner * other, _times(inner_terms, other_terms)
        return inner - other, [a - b for a, b in zip(inner_terms, other_terms)]
    function, coefficient_of = draft.rng.choice(_SERIES)
    terms = [0] * _TERMS
    for k in reversed(range(_TERMS)):  # Horner's rule
        terms = _times(terms, [0, *inner_terms[1:]])
        terms[0] += coefficient_of(k)
    return function(inner - inner_terms[0]), terms


def _polynomial(terms, x):
    return added(number(term) * x**k for k, term in enumerate(terms))


def _approach(draft):
    """Return a variable, its limit point, its side, and a formula in it that tends to 0."""
    if draft.chance(0.3):
        n = draft.bound_whole()
        return n, INFINITY, "", 1 / n
    x = draft.bound()
    point = draft.pick(ZERO, ZERO, ZERO, ONE, number(2))
    return x, point, draft.pick("", "", "", "+"), x - point


def derivatives(draft):
    leaves = draft.reals(2)
    x = leaves[0]
    order = draft.pick(1, 1, 1, 2)
    function = draft.formula(leaves, 3 - order)
    slope = function
    for _ in range(order):
        slope = derivative(slope, x)
    return draft.identity(node("derivative", x, order, function), slope)


def antiderivatives(draft):
    t = draft.bound()
    x = draft.real()
    draft.pools[x.args[0]] = [number(1, 2), number(-1, 3), number(6, 5)]
    function = draft.formula(draft.pick([t], [t, x]), draft.pick(1, 1, 2))
    low, high = draft.pick((0, 1), (0, x), (-1, 1), (1, 2), (x, 1), (1, 0), (0, PI / 2))
    change = substituted(function, t, high) - substituted(function, t, low)
    return draft.identity(node("integral", t, low, high, derivative(function, t)), change)


def definite_integrals(draft):
    t = draft.bound()
    rate = draft.pick(draft.positive, lambda: number(draft.rng.randint(1, 9), 2))()
    power = draft.rng.randint(0, 4)
    first = draft.rng.randint(1, 4)
    second = draft.rng.randint(1, 4)
    low, high, body, rhs = draft.pick(
        (0, INFINITY, t**power * exp(-(rate * t)), math.factorial(power) / rate ** (power + 1)),
        (-INFINITY, INFINITY, exp(-(rate * t**2)), sqrt(PI / rate)),
        (0, INFINITY, first / (t**2 + rate**2), first * PI / (2 * rate)),
        (0, 2 * PI, cos(first * t) * cos(second * t), PI if first == second else ZERO),
        (
            0,
            1,
            t**power * (1 - t) ** first,
            factorial(power) * factorial(first) / factorial(power + first + 1),
        ),
        (-first, second, absolute(t), number(first**2 + second**2, 2)),
        (-1, 1, t**3 * cos(first * t) + rate, 2 * rate),
        (0, 1, t**first * ln(t), number(-1, (first + 1) ** 2)),
    )
    return draft.identity(node("integral", t, low, high, body), rhs)


def difference_quotients(draft):
    leaves = draft.reals(2)
    x = leaves[0]
    h = symbol("h")
    function = draft.formula(leaves, draft.pick(1, 2))
    quotient = (substituted(function, x, x + h) - function) / h
    return draft.identity(
        node("limit", h, 0, draft.pick("", "", "+", "-"), quotient), derivative(function, x)
    )


def limits_from_series(draft):
    variable, point, side, small = _approach(draft)
    function, terms = _series(draft, small, draft.pick(1, 2))
    order = draft.pick(1, 2, 3)
    quotient = (function - _polynomial(terms[:order], small)) / small**order
    return draft.identity(node("limit", variable, point, side, quotient), terms[order])


def limits(draft):
    n = draft.bound_whole()
    t = draft.bound()
    k = symbol("k")
    y = linear(draft.rng, draft.real())
    a = draft.coefficient()
    power = draft.pick(1, 2, 3)
    direction, side = draft.pick((1, "+"), (-1, "-"))
    variable, point, side, body, rhs = draft.pick(
        (n, INFINITY, "", (1 + y / n) ** n, exp(y)),
        (n, INFINITY, "", (y * n**power + a) / (power * n**power + 1), y / power),
        (n, INFINITY, "", sqrt(n**2 + power * n) - n, number(power, 2)),
        (n, INFINITY, "", y + sin(n) / n, y),
        (n, INFINITY, "", total(k, 1, n, a * k**power / n ** (power + 1)), a / (power + 1)),
        (n, INFINITY, "", total(k, 1, n, y / (k * (k + 1))), y),
        (t, 0, side, y * absolute(t) / t, direction * y),
        (t, 0, side, node("atan", power / t), direction * PI / 2),
        (t, power, side, floor(t) + y, y + min(power, power + direction)),
        (t, 0, "+", t**power * ln(t) + y, y),
    )
    return draft.identity(node("limit", variable, point, side, body), rhs)


def expansions(draft):
    variable, point, side, small = _approach(draft)
    function, terms = _series(draft, small, draft.pick(1, 2, 2))
    order = draft.rng.randint(1, 5)
    kept = terms[:order]
    if not draft.is_true:
        if draft.chance(0.5):
            order += 1
        else:
            kept[draft.rng.randrange(order)] += draft.pick(ONE, draft.margin()).args[0]
    factor = draft.pick(lambda: ONE, lambda: ONE, draft.real)()
    size = variable**-order if point == INFINITY else small**order
    return node(
        "expansion",
        factor * function,
        factor * _polynomial(kept, small),
        size,
        variable,
        point,
        side,
    )


def orders_of_growth(draft):
    n = draft.bound_whole()
    power = number(draft.rng.randint(1, 9), draft.pick(1, 2, 3))
    slower, faster = draft.pick(
        (n**power, n ** (power + number(1, draft.pick(1, 2, 10)))),
        (n**power, n**power * ln(n)),
        (ln(n) ** draft.rng.randint(1, 3), n ** (power + 1)),
        (n**power, exp(sqrt(n))),
        (n**-power / ln(n), n**-power),
        (n * 2**n, 3**n),
    )
    lhs, size = draft.either((slower, faster), (faster, slower))
    main = draft.pick(ZERO, draft.formula([n], 1, POLYNOMIAL))
    weight = draft.pick(ONE, draft.coefficient(), 2 + sin(n))
    return node("expansion", main + weight * lhs, main, size, n, INFINITY, "")


def equivalences(draft):
    n = draft.bound_whole()
    a = draft.rng.randint(1, 9)
    power = draft.pick(2, 3, 4)
    lhs, rhs = draft.pick(
        (binomial(2 * n, n), 4**n / sqrt(PI * n)),
        (factorial(n), sqrt(2 * PI * n) * n**n * exp(-n)),
        (binomial(n + a, power), n**power / math.factorial(power)),
        (sqrt(n + a) - sqrt(n), a / (2 * sqrt(n))),
        ((n + a) ** n, exp(a) * n**n),
        (1 - cos(a / n), a**2 / (2 * n**2)),
    )
    leading = draft.rng.randint(1, 9) * n ** draft.pick(1, 2)
    lhs = (leading + draft.coefficient()) * lhs
    rhs = leading * rhs
    return node("equivalent", lhs, draft.either(rhs, slipped(draft.rng, rhs)), n, INFINITY, "")


TOPICS = [
    derivatives,
    antiderivatives,
    definite_integrals,
    difference_quotients,
    limits_from_series,
    limits,
    expansions,
    orders_of_growth,
    equivalences,
]
