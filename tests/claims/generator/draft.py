"""A claim in the making: its symbols, its hypotheses and the points to try it at."""

from fractions import Fraction

from .rewriting import RATIONAL, SMOOTH, coefficient, formula, rewritten, slipped
from .trees import IMAGINARY, INFINITY, as_tree, between, compare, equal, node, number, symbol

_REALS = [number(p, q) for q in (1, 2, 3, 7) for p in range(-4 * q, 4 * q + 1)]
_POSITIVES = [x for x in _REALS if x.args[0] > 0]
_LONGEST = 8  # the largest value that a natural number takes at the points
_LEAST = {"Z": -_LONGEST, "N0": 0, "N": 1}


class Draft:
    """What a topic needs to make one claim. ``is_true`` says whether to aim at a true one."""

    def __init__(self, rng, is_true):
        self.rng = rng
        self.is_true = is_true
        self.stated = []  # hypotheses that the text gives
        self.tacit = []  # hypotheses that go without saying, such as that x is real
        self.pools = {}  # the values to draw from, by name
        self.hints = []  # parts of points that are tried first
        self.encoding = None  # the eigenvalues and layers, in a claim about r_ω
        self._real_names = rng.sample(["x", "y", "t", "p", "q", "alpha", "beta", "theta", "mu"], 9)
        self._whole_names = rng.sample(["n", "m", "N", "M"], 4)
        self._complex_names = rng.sample(["z", "w"], 2)

    def pick(self, *options):
        return self.rng.choice(options)

    def chance(self, probability):
        return self.rng.random() < probability

    def either(self, true, false):
        """Return the part for a true claim or the part for a false one."""
        return true if self.is_true else false

    def assume(self, condition):
        self.stated.append(condition)

    def try_at(self, variable, *values):
        """Have the claim tried where a symbol has each of these values."""
        self.hints += [{variable.args[0]: as_tree(value)} for value in values]

    def bound(self):
        """Return a new real symbol, for a limit or an integral to bind."""
        return symbol(self._real_names.pop())

    def bound_whole(self):
        return symbol(self._whole_names.pop())

    def real(self):
        x = self.bound()
        self.pools[x.args[0]] = _REALS
        hypotheses = self.stated if self.chance(0.2) else self.tacit
        hypotheses.append(node("in", x, "R"))
        return x

    def reals(self, most):
        return [self.real() for _ in range(self.rng.randint(1, most))]

    def positive(self):
        x = self.bound()
        self.pools[x.args[0]] = _POSITIVES
        self.assume(between(0, "<", x, "<", INFINITY))
        return x

    def whole(self, numbers="Z"):
        """Return a new symbol in ℤ, ℕ₀ or ℕ, which are named Z, N0 and N."""
        n = self.bound_whole()
        self.pools[n.args[0]] = [number(k) for k in range(_LEAST[numbers], _LONGEST + 1)]
        self.assume(node("in", n, numbers))
        return n

    def _complex_numbers(self):
        return [self.rng.choice(_REALS) + self.rng.choice(_REALS) * IMAGINARY for _ in range(12)]

    def complex(self, membership="in"):
        z = symbol(self._complex_names.pop())
        self.pools[z.args[0]] = self._complex_numbers()
        self.assume(node(membership, z, "C"))
        return z

    def family(self, name, members="real"):
        """Return the function that gives an entry of a real, positive, whole or complex family."""
        member = node("entry", name, symbol("k"))
        fact, pool = {
            "real": (node("in", member, "R"), _REALS),
            "positive": (compare(member, ">", 0), _POSITIVES),
            "whole": (node("in", member, "Z"), [number(k) for k in range(-5, 6)]),
            "complex": (node("in", member, "C"), self._complex_numbers()),
        }[members]
        is_tacit = members == "real" and self.chance(0.6)
        hypotheses = self.tacit if is_tacit else self.stated
        hypotheses.append(node("every", member, fact))
        for index in range(_LONGEST + 3):
            self.pools[f"{name}[{index}]"] = pool
        return lambda index: node("entry", name, index)

    def points(self, count):
        """Yield a point for each hint and ``count`` more. They may break the hypotheses."""
        for hint in self.hints + [{}] * count:
            yield {name: self.rng.choice(pool) for name, pool in self.pools.items()} | hint

    def formula(self, leaves, depth, operations=SMOOTH):
        return formula(self.rng, leaves, depth, operations)

    def coefficient(self):
        return coefficient(self.rng)

    def size(self):
        """Return a positive number of any magnitude from 10⁻¹² to 10¹⁸."""
        exponent = self.pick(-12, -6, -3, -1, 0, 0, 1, 2, 2, 3, 4, 6, 9, 15)
        return number(self.rng.randint(1, 999) * Fraction(10) ** exponent)

    def margin(self):
        """Return a small positive number."""
        return number(1, 10 ** self.pick(1, 2, 3, 4, 6, 9))

    def dressed(self, lhs, sign, rhs, leaves=()):
        """Return the relation, mostly with one more term or positive factor on both sides."""
        has_symbols = leaves and self.chance(0.6)
        extra = (
            self.formula(leaves, self.pick(0, 1), RATIONAL) if has_symbols else self.coefficient()
        )
        style = self.pick("plain", "term", "term", "factor")
        if style == "term":
            return compare(lhs + extra, sign, rewritten(self.rng, extra) + rhs)
        if style == "factor":
            factor = number(self.rng.randint(2, 30), self.pick(1, 1, 7))
            return compare(factor * lhs, sign, factor * rhs)
        return compare(lhs, sign, rhs)

    def identity(self, lhs, rhs, leaves=()):
        """Return a true equation in disguise, with a slip if the claim is to be false."""
        lhs, _, rhs = self.dressed(lhs, "=", as_tree(rhs), leaves).args
        rhs = rewritten(self.rng, rhs, self.pick(0, 0, 1))
        if not self.is_true:
            rhs = slipped(self.rng, rhs)
        if self.chance(0.15):
            return equal(rhs, lhs)
        return equal(lhs, rhs)
