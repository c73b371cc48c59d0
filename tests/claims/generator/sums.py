"""Finite and infinite sums and products, and sums over families."""

from .rewriting import POLYNOMIAL, RATIONAL, linear, rewritten
from .trees import (
    IMAGINARY,
    INFINITY,
    ONE,
    PI,
    ZERO,
    absolute,
    added,
    between,
    binomial,
    ceiling,
    compare,
    conjugate,
    cos,
    exp,
    factorial,
    floor,
    ln,
    modulus,
    node,
    number,
    product,
    sin,
    substituted,
    symbol,
    total,
)


def _index(draft):
    return symbol(draft.pick("k", "k", "j", "l"))


def _power_sum(power, n):
    """Return the sum of k^power from k = 1 to n."""
    return [n, n * (n + 1) / 2, n * (n + 1) * (2 * n + 1) / 6, n**2 * (n + 1) ** 2 / 4][power]


def _polynomial(draft, k, n):
    """Return a polynomial in k, and its sum from k = 1 to n."""
    powers = draft.rng.sample(range(4), draft.pick(1, 2))
    weights = {power: draft.pick(ONE, draft.coefficient()) for power in powers}
    term = added(weight * k**power for power, weight in weights.items())
    return term, added(weight * _power_sum(power, n) for power, weight in weights.items())


def telescoping(draft):
    k = _index(draft)
    n = draft.whole(draft.pick("N", "N0"))
    x = draft.real()
    step = draft.formula([k, x], draft.pick(1, 2))
    start = draft.pick(0, 1, 1)
    is_product = draft.chance(0.3)
    if is_product:
        step = draft.formula([k, x], draft.pick(0, 1), POLYNOMIAL) ** 2 + draft.rng.randint(1, 5)
    following = rewritten(draft.rng, substituted(step, k, k + 1))
    last = substituted(step, k, n + 1)
    first = substituted(step, k, start)
    if is_product:
        return draft.identity(product(k, start, n, following / step), last / first)
    return draft.identity(total(k, start, n, following - step), last - first)


def closed_forms(draft):
    k = _index(draft)
    n = draft.whole("N")
    x = linear(draft.rng, draft.real())
    ratio = draft.pick(number(2), number(-3), number(1, 2), number(5, 3), x**2 + 2)
    inner = symbol("s")
    term, closed = _polynomial(draft, k, n)
    lhs, rhs = draft.pick(
        (total(k, 1, n, term), closed),
        (total(k, 1, n, substituted(term, k, n + 1 - k)), closed),
        (total(k, 0, n, ratio**k), (ratio ** (n + 1) - 1) / (ratio - 1)),
        (total(k, 0, n, binomial(n, k) * ratio**k), (1 + ratio) ** n),
        (total(k, 0, n, k * binomial(n, k)), n * 2 ** (n - 1)),
        (total(k, 0, n, binomial(n, k) ** 2), binomial(2 * n, n)),
        (total(k, 1, n, total(inner, 1, k, x)), x * _power_sum(1, n)),
        (total(k, 1, n, k * factorial(k)), factorial(n + 1) - 1),
        (total(k, -n, n, k**3 + x), (2 * n + 1) * x),
        (2 * sin(x) * total(k, 1, n, cos((2 * k - 1) * x)), sin(2 * n * x)),
        (product(k, 1, n, ratio * k), ratio**n * factorial(n)),
        (product(k, 1, n, 2 * k - 1), factorial(2 * n) / (2**n * factorial(n))),
    )
    return draft.identity(lhs, rhs, [n])


def fractional_bounds(draft):
    """The near miss rounds a bound the wrong way, or not at all."""
    k = _index(draft)
    top = draft.pick(
        lambda: draft.whole("N") / draft.pick(2, 3, 4),
        lambda: (3 * draft.whole("N") + 1) / 2,
        lambda: number(draft.rng.randint(3, 40), draft.pick(1, 2, 3)),
        draft.positive,
    )()
    sign = draft.pick("<", "<=")
    last = {"<": ceiling(top) - 1, "<=": floor(top)}
    careless = [last["<" if sign == "<=" else "<="], top, top - 1]
    end = draft.either(last[sign], draft.rng.choice(careless))
    low, low_sign = draft.pick((0, "<"), (1, "<="), (number(1, 2), "<"), (number(1, 3), "<="))
    span = between(low, low_sign, k, sign, top)
    if draft.chance(0.2):
        base = number(draft.rng.randint(2, 9))
        return draft.dressed(node("product", span, base), "=", base**end)
    term, closed = _polynomial(draft, k, end)
    return draft.dressed(node("sum", span, term), "=", closed)


def special_lengths(draft):
    """A formula for a sum fails where its range is empty, or where its ratio is 1."""
    k = _index(draft)
    n = draft.whole("N")
    size = draft.rng.randint(3, draft.pick(8, 60, 300))
    draft.try_at(n, 1, size - 2, size - 1, size, size + 1)
    if draft.chance(0.5):
        draft.assume(compare(n, draft.either("<", "<="), size))
        return draft.dressed(
            total(k, 0, size - 1, exp(2 * PI * IMAGINARY * k * n / size)), "=", ZERO, [n]
        )
    draft.assume(compare(n, ">=", draft.either(size - 1, size - 2)))
    term, closed = _polynomial(draft, k, n)
    return draft.dressed(total(k, size, n, term), "=", closed - substituted(closed, n, size - 1))


def infinite_sums(draft):
    k = _index(draft)
    x = draft.real()
    ratio = number(draft.pick(1, -1, 2), draft.rng.randint(4, 9))
    if draft.chance(0.3):
        ratio = x / draft.pick(1, 2, 3)
        draft.assume(draft.pick(compare(absolute(x), "<", 1), between(0, "<", x, "<", 1)))
        draft.try_at(x, number(1, 3), number(-1, 4))
    y = linear(draft.rng, draft.real())
    shift = draft.rng.randint(1, 6)
    term, start, rhs = draft.pick(
        (ratio**k, shift, ratio**shift / (1 - ratio)),
        (k * ratio**k, 1, ratio / (1 - ratio) ** 2),
        (ratio**k / k, 1, -ln(1 - ratio)),
        (y**k / factorial(k), 1, exp(y) - 1),
        (number(-1) ** k * y ** (2 * k + 1) / factorial(2 * k + 1), 0, sin(y)),
        (y / ((k + shift) * (k + shift + 1)), 0, y / shift),
        (shift / k**2, 1, shift * PI**2 / 6),
        (y / k**4, 1, y * PI**4 / 90),
        (number(-1) ** k * shift / (2 * k + 1), 0, shift * PI / 4),
        (number(-1) ** (k + 1) * y / k, 1, y * ln(2)),
    )
    return draft.identity(total(k, start, INFINITY, term), rhs)


def infinite_products(draft):
    k = _index(draft)
    start = draft.rng.randint(2, 9)
    a = number(draft.rng.randint(1, 6), 7)
    y = linear(draft.rng, draft.real())
    lhs, rhs = draft.pick(
        (product(k, start, INFINITY, 1 - 1 / k**2), number(start - 1, start)),
        (product(k, start, INFINITY, (k + 1) ** 2 / (k * (k + 2))), number(start + 1, start)),
        (product(k, 1, INFINITY, 1 - (a * a) / k**2), sin(PI * a) / (PI * a)),
        (product(k, 1, INFINITY, 1 + (a * a) / k**2), node("sinh", PI * a) / (PI * a)),
        (product(k, 1, INFINITY, exp(y / start**k)), exp(y / (start - 1))),
        (y * product(k, 1, INFINITY, cos(y / 2**k)), sin(y)),
    )
    return draft.identity(lhs, rhs)


def families(draft):
    k = symbol("k")
    j = symbol("j")
    n = draft.whole("N")
    a = draft.family("a", draft.pick("real", "real", "positive", "whole"))
    b = draft.family("b")
    term = draft.formula([a(k), b(k)], draft.pick(0, 1), RATIONAL)
    other = linear(draft.rng, b(k))
    weight = draft.coefficient()

    def summed(body):
        return total(k, 1, n, body)

    def term_at(index):
        return substituted(term, k, index)

    # Each row is a left side, its value, and a likely mistake.
    lhs, right, mistaken = draft.pick(
        (
            summed(weight * term + other),
            weight * summed(term) + summed(other),
            weight * summed(term + other),
        ),
        (summed(term_at(k + 1) - term), term_at(n + 1) - term_at(1), term_at(n) - term_at(1)),
        (summed(term), total(j, 0, n - 1, term_at(j + 1)), total(j, 1, n - 1, term_at(j + 1))),
        (summed(term), summed(term_at(n + 1 - k)), n * term_at(1)),
        (
            summed(term) * summed(other),
            total(j, 1, n, summed(term_at(j) * other)),
            summed(term * other),
        ),
        (total(j, 1, n, total(k, 1, j, term)), summed((n + 1 - k) * term), summed(k * term)),
        (
            product(k, 1, n, weight * term),
            weight**n * product(k, 1, n, term),
            weight * product(k, 1, n, term),
        ),
        (total(k, 1, 3, term), added(map(term_at, (1, 2, 3))), added(map(term_at, (1, 2, 2)))),
    )
    return draft.dressed(lhs, "=", draft.either(right, mistaken))


def declared_families(draft):
    """The claim holds for one kind of family, and the near miss declares a wider kind."""
    k = symbol("k")
    n = draft.whole("N")
    narrow, wide = draft.pick(
        ("real", "complex"), ("positive", "real"), ("whole", "real"), ("complex", "complex")
    )
    c = draft.family("c", draft.either(narrow, wide))
    index = draft.pick(k, k, k, 1, 2, n)
    scaled = draft.rng.randint(1, 9) * c(index)
    options = {
        "real": [(modulus(scaled) ** 2, "=", scaled**2), (conjugate(c(index)), "=", c(index))],
        "positive": [(absolute(scaled), "=", scaled), (scaled**3 + scaled, ">", ZERO)],
        "whole": [(cos(2 * PI * scaled), "=", ONE), (c(index) ** 2, ">=", c(index))],
        "complex": [
            (conjugate(c(index)) * scaled, draft.either(">=", "<="), ZERO),
            (modulus(c(index)) ** 2, "=", c(index) * draft.either(conjugate(c(index)), c(index))),
        ],
    }
    lhs, sign, rhs = draft.rng.choice(options[narrow])
    if index == k:
        lhs = total(k, 1, n, lhs)
        rhs = n * rhs if rhs.op == "number" else total(k, 1, n, rhs)
    return draft.dressed(lhs, sign, rhs)


TOPICS = [
    telescoping,
    closed_forms,
    fractional_bounds,
    special_lengths,
    infinite_sums,
    infinite_products,
    families,
    declared_families,
]
