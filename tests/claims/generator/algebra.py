"""Identities in real and complex symbols, definitions, and inequalities."""

from .rewriting import (
    POLYNOMIAL,
    RATIONAL,
    ROUGH,
    SMOOTH,
    linear,
    places,
    replaced,
    rewritten,
    slipped,
)
from .trees import (
    IMAGINARY,
    PI,
    absolute,
    compare,
    conjugate,
    cos,
    equal,
    exp,
    ln,
    modulus,
    node,
    number,
    sin,
    sqrt,
    substituted,
)


def rewriting(draft):
    leaves = draft.reals(3)
    lhs = draft.formula(leaves, draft.pick(2, 2, 3), draft.pick(RATIONAL, SMOOTH, SMOOTH, ROUGH))
    return draft.identity(lhs, rewritten(draft.rng, lhs, draft.pick(2, 3, 4)))


def several_equations(draft):
    leaves = draft.reals(2)
    equations = []
    for _ in range(draft.pick(2, 2, 3)):
        lhs = draft.formula(leaves, 2)
        equations.append(equal(lhs, rewritten(draft.rng, lhs, 2)))
    if not draft.is_true:
        lhs, _, rhs = equations.pop().args
        equations.insert(draft.pick(0, 1, 2, 2), equal(lhs, slipped(draft.rng, rhs)))
    return equations


def definitions(draft):
    leaves = draft.reals(2)
    if draft.chance(0.5):
        variable = draft.bound()
        body = draft.formula([variable, *leaves], 2)
        first = linear(draft.rng, leaves[0])
        second = draft.pick(draft.coefficient(), -leaves[0], leaves[-1])
        name = draft.pick("f", "g")
        lhs = node("call", name, variable, body, first) - node("call", name, variable, body, second)
        return draft.identity(
            lhs, substituted(body, variable, first) - substituted(body, variable, second)
        )
    whole = draft.formula(leaves, 2) + draft.formula(leaves, 1)
    compound = [(path, part) for path, part in places(whole) if part.op not in ("number", "symbol")]
    path, part = draft.rng.choice(compound[1:] or compound)
    lhs = replaced(whole, path, node("named", draft.pick("u", "v"), part))
    return draft.identity(lhs**2, whole * rewritten(draft.rng, whole))


def complex_symbols(draft):
    symbols = [draft.complex() for _ in range(draft.pick(1, 2))]
    a = draft.formula(symbols, draft.pick(0, 0, 1), POLYNOMIAL)
    b = linear(draft.rng, symbols[-1]) + draft.coefficient() * IMAGINARY
    x = linear(draft.rng, draft.real())
    # Each row is a left side, its value, and a value that forgets that numbers are complex.
    lhs, right, careless = draft.pick(
        (modulus(a) ** 2, a * conjugate(a), a**2),
        (conjugate(a * b), conjugate(a) * conjugate(b), conjugate(a) * b),
        (a + conjugate(a), 2 * node("real", a), 2 * a),
        (node("imag", a), (a - conjugate(a)) / (2 * IMAGINARY), (a - conjugate(a)) / 2),
        (modulus(a * b), modulus(a) * modulus(b), modulus(a) * modulus(conjugate(b) + 1)),
        (modulus(exp(IMAGINARY * b)), exp(-node("imag", b)), number(1)),
        (modulus(a * exp(IMAGINARY * x)), modulus(a), modulus(node("real", a))),
        (exp(IMAGINARY * b), cos(b) + IMAGINARY * sin(b), conjugate(exp(-IMAGINARY * b))),
        (
            node("real", a * b),
            node("real", conjugate(a) * conjugate(b)),
            node("real", a) * node("real", b),
        ),
        (
            modulus(a + b) ** 2 - modulus(a - b) ** 2,
            4 * node("real", a * conjugate(b)),
            4 * node("real", a * b),
        ),
    )
    if draft.chance(0.3):
        return draft.identity(lhs, right)
    return draft.dressed(lhs, "=", draft.either(right, careless))


def complex_regions(draft):
    """The false claims hold in a part of the plane."""
    z = draft.complex(draft.pick("in", "in", "nonzero"))
    size = draft.size()
    real = node("real", z)
    imaginary = node("imag", z)
    draft.try_at(
        z, 2 * size * IMAGINARY + 1, -2 * size * IMAGINARY - size / 2, -2 * size + IMAGINARY * size
    )
    smaller, larger, too_small = draft.pick(
        (imaginary, modulus(z) + size, absolute(real) + size),
        (-imaginary, modulus(z - size), absolute(real) + size),
        (modulus(z + size), modulus(z) + size, absolute(real) + 2 * size),
        (
            modulus(z),
            absolute(real) + absolute(imaginary),
            node("max", absolute(real), absolute(imaginary)) + size / 9,
        ),
        (real * imaginary, modulus(z) ** 2 / 2, absolute(real) * node("max", imaginary, 0)),
    )
    return draft.dressed(smaller, "<=", draft.either(larger, too_small))


def _ordered(draft, smaller, larger, leaves, sign="<="):
    if draft.chance(0.5):
        return draft.dressed(smaller, sign, larger, leaves)
    return draft.dressed(larger, sign.replace("<", ">"), smaller, leaves)


def inequalities(draft):
    leaves = draft.reals(2)
    a = draft.formula(leaves, 1)
    b = draft.formula(leaves[::-1], draft.pick(0, 1))
    x = linear(draft.rng, leaves[0])
    smaller, larger = draft.pick(
        (2 * a * b, a**2 + b**2),
        (absolute(a + b), absolute(a) + absolute(b)),
        (1 + x, exp(x)),
        (absolute(sin(a)), absolute(a)),
        (ln(1 + a**2), a**2),
        (1 - a**2 / 2, cos(a)),
        (a * sin(b), absolute(a)),
        (a + b, sqrt(2 * (a**2 + b**2))),
        (node("min", a, b), (a + b) / 2),
    )
    if not draft.is_true:
        larger = slipped(draft.rng, larger)
    return _ordered(draft, smaller, larger, leaves)


def narrow_violations(draft):
    """A bound is the least value of a function, moved by a small margin one way or the other."""
    x = draft.positive()
    place = number(draft.rng.randint(1, 400), draft.pick(1, 7, 10, 13, 100))
    y = draft.real()
    other = draft.coefficient()
    function, least, where_least = draft.pick(
        (x**2 - 2 * place * x, -(place * place), place),
        (x + (place * place) / x, 2 * place, place),
        (x**3 - 3 * place * place * x, -2 * place * place * place, place),
        (x - place * ln(x), place - place * ln(place), place),
        (-(x * exp(-x / place)), -place / exp(1), place),
        ((x / place) ** (x / place), exp(-1 / exp(1)), place / exp(1)),
        (absolute(x - place) + (y - other) ** 2, number(0), place),
        ((x - place) ** 2 + (x - place + y - other) ** 2, number(0), place),
        (cos(x / place), number(-1), PI * place),
    )
    draft.hints.append({x.args[0]: where_least, y.args[0]: other})
    margin = draft.margin()
    if draft.chance(0.2):  # only the strictness is at stake
        return _ordered(draft, least, function, [x], draft.either("<=", "<"))
    return _ordered(
        draft, least + draft.either(-margin, margin), function, [x], draft.pick("<", "<=")
    )


def far_violations(draft):
    """An inequality fails only for very large or very small x, which the true claim leaves out."""
    x = draft.positive()
    size = draft.size()
    power = draft.pick(1, 2, 3)
    is_large = size.args[0] > 1
    small, large = (x, size) if is_large else (size, x)
    smaller, larger = draft.pick(
        (small**power, large**power),
        (small * x**power, large * x**power),
        (ln(small), ln(large)),
        (sqrt(small + 1), sqrt(large + 1)),
        (small / (1 + small), large / (1 + large)),
        (absolute(large - small), large - small),
    )
    beyond = 2 * size if is_large else size / 2
    draft.try_at(x, size, beyond, (size + beyond) / 2)
    if draft.is_true:
        draft.assume(compare(small, "<=", large))
    elif draft.chance(0.4):
        draft.assume(compare(x, "<=" if is_large else ">=", beyond))
    return _ordered(draft, smaller, larger, [x])


TOPICS = [
    rewriting,
    rewriting,
    several_equations,
    definitions,
    complex_symbols,
    complex_regions,
    inequalities,
    narrow_violations,
    far_violations,
]
