"""Formulas and conditions as trees. A node is the name of an operation with its arguments."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce


@dataclass(frozen=True)
class Tree:
    """A node. Its arithmetic leaves out terms that are 0 and factors that are 1, as authors do."""

    op: str
    args: tuple = ()

    def __add__(self, other):
        other = as_tree(other)
        if self.op == other.op == "number":
            return number(self.args[0] + other.args[0])
        if self == ZERO:
            return other
        if other == ZERO:
            return self
        if is_negated(other):
            return self - (-other)
        return node("add", self, other)

    def __sub__(self, other):
        other = as_tree(other)
        if other.op == "number" and self.op == "number":
            return number(self.args[0] - other.args[0])
        if self == ZERO:
            return -other
        if other == ZERO:
            return self
        if is_negated(other):
            return self + (-other)
        return node("subtract", self, other)

    def __mul__(self, other):
        other = as_tree(other)
        if self.op == other.op == "number":
            return number(self.args[0] * other.args[0])
        if other.op == "number":
            return other * self
        if self == ZERO:
            return ZERO
        if self == ONE:
            return other
        if is_negated(self):
            return -(-self * other)
        return node("multiply", self, other)

    def __truediv__(self, other):
        other = as_tree(other)
        if self.op == other.op == "number":
            return number(self.args[0] / other.args[0])
        if self == ZERO or other == ONE:
            return self
        return node("divide", self, other)

    def __pow__(self, exponent):
        exponent = as_tree(exponent)
        if exponent == ZERO:
            return ONE
        if exponent == ONE:
            return self
        return node("power", self, exponent)

    def __neg__(self):
        if self.op == "number":
            return number(-self.args[0])
        if self.op == "negate":
            return self.args[0]
        return node("negate", self)

    def __radd__(self, other):
        return as_tree(other) + self

    def __rsub__(self, other):
        return as_tree(other) - self

    def __rmul__(self, other):
        return as_tree(other) * self

    def __rtruediv__(self, other):
        return as_tree(other) / self

    def __rpow__(self, other):
        return as_tree(other) ** self


def number(numerator, denominator=1):
    return Tree("number", (Fraction(numerator, denominator),))


def symbol(name):
    return Tree("symbol", (name,))


def as_tree(value):
    """Return a number as a tree. Trees, names, signs and tuples stay as they are."""
    if isinstance(value, int | Fraction):
        return number(value)
    return value


def node(op, *args):
    return Tree(op, tuple(map(as_tree, args)))


def is_negated(tree):
    return tree.op == "negate" or (tree.op == "number" and tree.args[0] < 0)


ZERO = number(0)
ONE = number(1)
PI = Tree("pi")
IMAGINARY = Tree("imaginary")
INFINITY = Tree("infinity")


def _function(op):
    return lambda *args: node(op, *args)


sin = _function("sin")
cos = _function("cos")
exp = _function("exp")
ln = _function("ln")
sqrt = _function("sqrt")
absolute = _function("abs")  # of a real number
modulus = _function("modulus")  # of a complex number
conjugate = _function("conjugate")
floor = _function("floor")
ceiling = _function("ceiling")
factorial = _function("factorial")
binomial = _function("binomial")


def compare(lhs, sign, rhs):
    """Return the condition or claim ``lhs sign rhs``, for one of = != < <= > >=."""
    return node("compare", lhs, sign, rhs)


def equal(lhs, rhs):
    return compare(lhs, "=", rhs)


def between(low, low_sign, variable, high_sign, high):
    """Return the condition that a variable lies between two bounds. Each sign is < or <=."""
    return node("between", low, low_sign, variable, high_sign, high)


def total(index, low, high, term):
    """Return the sum from one whole bound to another, which may be infinite."""
    return node("sum", node("steps", low, "<=", index, "<=", high), term)


def product(index, low, high, factor):
    return node("product", node("steps", low, "<=", index, "<=", high), factor)


def added(terms):
    return reduce(Tree.__add__, terms, ZERO)


def nodes(tree) -> Iterator[Tree]:
    """Yield a tree and everything below it."""
    yield tree
    for argument in tree.args:
        if isinstance(argument, Tree):
            yield from nodes(argument)


def names(tree):
    """Return the names of the symbols and families in a tree, bound ones included."""
    return {part.args[0] for part in nodes(tree) if part.op in ("symbol", "entry")}


def substituted(tree, old, new):
    if tree == old:
        return as_tree(new)
    if not isinstance(tree, Tree):
        return tree
    return Tree(tree.op, tuple(substituted(argument, old, new) for argument in tree.args))
