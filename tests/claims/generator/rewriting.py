"""Random formulas, rewrites that keep their value, and slips that change it."""

from fractions import Fraction

from .trees import (
    ONE,
    PI,
    ZERO,
    Tree,
    absolute,
    ceiling,
    cos,
    exp,
    floor,
    ln,
    names,
    node,
    number,
    sin,
    sqrt,
)

POLYNOMIAL = ("add", "add", "subtract", "multiply", "multiply", "square", "scale")
RATIONAL = (*POLYNOMIAL, "divide")
SMOOTH = (*RATIONAL, "sin", "cos", "sin", "cos", "exp", "exp", "sinh", "cosh", "ln", "sqrt", "atan")
ROUGH = (*RATIONAL, "abs", "abs", "max", "min", "floor")

_ARITHMETIC = ("add", "subtract", "multiply", "divide", "negate")
_SWAPS = {
    "add": "subtract",
    "subtract": "add",
    "sin": "cos",
    "cos": "sin",
    "sinh": "cosh",
    "cosh": "cos",
    "max": "min",
    "min": "max",
    "floor": "ceiling",
    "ceiling": "floor",
    "real": "imag",
    "imag": "real",
}


def coefficient(rng):
    """Return a small number that is not 0."""
    return number(
        rng.choice([1, 1, 1, -1]) * rng.randint(1, 9), rng.choice([1, 1, 1, 1, 2, 3, 4, 5])
    )


def linear(rng, x):
    slope = rng.choice([1, 1, 1, 2, 3, coefficient(rng)])
    offset = rng.choice([0, 0, coefficient(rng)])
    return slope * x + offset


def formula(rng, leaves, depth, operations=SMOOTH):
    """Return a formula that holds the first leaf and is defined wherever the leaves are real."""
    if depth == 0:
        return linear(rng, leaves[0])
    operation = rng.choice(operations)
    first = formula(rng, leaves, depth - 1, operations)
    second = formula(rng, rng.sample(leaves, len(leaves)), rng.randrange(depth), operations)
    match operation:
        case "add":
            return first + second
        case "subtract":
            return first - second
        case "multiply":
            return first * second
        case "divide":
            return first / (second**2 + rng.randint(1, 5))
        case "square":
            return first ** rng.choice([2, 2, 3])
        case "scale":
            return coefficient(rng) * first
        case "ln" | "sqrt":
            return node(operation, first**2 + rng.randint(1, 5))
        case "exp" | "sinh" | "cosh":  # of anything steeper, these would swamp the other terms
            return node(
                operation, rng.choice([leaves[0], -leaves[0], leaves[0] / 2, 2 * leaves[0] + 1])
            )
        case "max" | "min":
            return node(operation, first, second)
    return node(operation, first)


def _laws(rng, tree):
    """Return other forms of a tree. Each has the same value wherever the tree has one."""
    match tree:
        case Tree("add", (a, b)):
            return [b + a]
        case Tree("subtract", (a, b)):
            return [-b + a, -(b - a)]
        case Tree("multiply", (a, Tree("add" | "subtract" as op, (b, c)))):
            return [node(op, a * b, a * c)]
        case Tree("multiply", (Tree("add" | "subtract" as op, (a, b)), c)):
            return [node(op, a * c, b * c)]
        case Tree("multiply", (a, b)):
            return [b * a, ((a + b) ** 2 - (a - b) ** 2) / 4]
        case Tree("divide", (Tree("add" | "subtract" as op, (a, b)), c)):
            return [node(op, a / c, b / c)]
        case Tree("divide", (a, b)):
            scale = rng.randint(2, 5)
            return [(scale * a) / (scale * b), a * b**-1]
        case Tree("power", (Tree("add" | "subtract" as op, (a, b)), Tree("number", (2,)))):
            return [node(op, a**2, 2 * a * b) + b**2]
        case Tree("power", (Tree("sin", (a,)), Tree("number", (2,)))):
            return [1 - cos(a) ** 2, (1 - cos(2 * a)) / 2]
        case Tree("power", (a, Tree("number", (3,)))):
            return [a * a**2]
        case Tree("sin", (Tree("add", (a, b)),)):
            return [sin(a) * cos(b) + cos(a) * sin(b)]
        case Tree("cos", (Tree("add", (a, b)),)):
            return [cos(a) * cos(b) - sin(a) * sin(b)]
        case Tree("sin", (a,)):
            return [2 * sin(a / 2) * cos(a / 2), cos(PI / 2 - a), -sin(-a), sin(PI - a)]
        case Tree("cos", (a,)):
            return [1 - 2 * sin(a / 2) ** 2, sin(a + PI / 2), cos(-a), -cos(a + PI)]
        case Tree("exp", (Tree("add", (a, b)),)):
            return [exp(a) * exp(b)]
        case Tree("exp", (a,)):
            return [1 / exp(-a), exp(a / 2) ** 2, node("cosh", a) + node("sinh", a)]
        case Tree("sinh", (a,)):
            return [(exp(a) - exp(-a)) / 2]
        case Tree("cosh", (a,)):
            return [(exp(a) + exp(-a)) / 2]
        case Tree("ln", (a,)):
            return [ln(2 * a) - ln(2), 2 * ln(sqrt(a)), -ln(1 / a)]
        case Tree("sqrt", (a,)):
            return [sqrt(4 * a) / 2]
        case Tree("atan", (a,)):
            return [-node("atan", -a)]
        case Tree("abs", (a,)):
            return [sqrt(a**2), node("max", a, -a), absolute(-a)]
        case Tree("max", (a, b)):
            return [(a + b + absolute(a - b)) / 2, -node("min", -a, -b)]
        case Tree("min", (a, b)):
            return [(a + b - absolute(a - b)) / 2, a + b - node("max", a, b)]
        case Tree("floor", (a,)):
            return [-ceiling(-a), floor(a + 1) - 1, floor(a / 2) + floor((a + 1) / 2)]
        case Tree("binomial", (n, k)):
            return [node("binomial", n, n - k)]
    return []


def places(tree, path=()):
    """Yield each part that can be changed by itself, with the positions that lead to it.

    Nothing is changed under an operation that binds a variable, or in an index or an exponent.
    """
    yield path, tree
    if tree.op in (
        *_ARITHMETIC,
        *_SWAPS,
        "exp",
        "ln",
        "sqrt",
        "atan",
        "abs",
        "modulus",
        "conjugate",
    ):
        for position, argument in enumerate(tree.args):
            yield from places(argument, (*path, position))
    elif tree.op == "power":
        yield from places(tree.args[0], (*path, 0))


def replaced(tree, path, new):
    if not path:
        return new
    args = list(tree.args)
    args[path[0]] = replaced(args[path[0]], path[1:], new)
    return Tree(tree.op, tuple(args))


def _changed_once(rng, tree, changes):
    options = [(path, new) for path, part in places(tree) for new in changes(rng, part)]
    if not options:
        return tree
    return replaced(tree, *rng.choice(options))


def rewritten(rng, tree, steps=1):
    """Return a tree of the same value."""
    for _ in range(steps):
        tree = _changed_once(rng, tree, _laws)
    return tree


def _slips(rng, tree):
    if tree.op == "number":
        return [tree + rng.choice([1, -1]), -tree]
    if tree.op in _SWAPS:
        return [Tree(_SWAPS[tree.op], tree.args)]
    if tree.op in ("abs", "modulus", "conjugate", "negate"):
        return [tree.args[0]]
    if tree.op == "power":
        return [tree.args[0] ** (tree.args[1] + 1)]
    if tree.op == "binomial":
        return [node("binomial", tree.args[0], tree.args[1] + 1)]
    if tree.op == "pi":
        return [number(355, 113), 2 * PI]
    return []


def slipped(rng, tree):
    """Return a tree with one slip of the pen, or a small error. Its value may still be the same."""
    slip = _changed_once(rng, tree, _slips)
    if slip != tree and rng.random() < 0.8:
        return slip
    error = Fraction(1, 10 ** rng.choice([1, 3, 6, 9]))
    return rng.choice([tree + error, (1 + error) * tree])


def derivative(tree, x):
    """Return the derivative of a smooth formula, by the rules of calculus."""
    if tree == x:
        return ONE
    if x.args[0] not in names(tree):
        return ZERO
    a = tree.args[0]
    b = tree.args[-1]
    slope = derivative(a, x)
    match tree.op:
        case "add":
            return slope + derivative(b, x)
        case "subtract":
            return slope - derivative(b, x)
        case "multiply":
            return slope * b + a * derivative(b, x)
        case "divide":
            return slope / b - (a * derivative(b, x)) / b**2
        case "power":
            return b * a ** (b - 1) * slope
    outer = {
        "negate": -ONE,
        "sin": cos(a),
        "cos": -sin(a),
        "exp": tree,
        "sinh": node("cosh", a),
        "cosh": node("sinh", a),
        "ln": 1 / a,
        "sqrt": 1 / (2 * tree),
        "atan": 1 / (1 + a**2),
    }
    return slope * outer[tree.op]
