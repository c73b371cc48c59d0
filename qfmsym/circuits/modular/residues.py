"""The numbers of a circuit modulo a random prime, with a random value for each independent phase.

The prime has the roots of unity that multiples of π and square roots need, so the map keeps every sum and product. The
phases of weights, and of algebraic angles with no rational relation, are independent by Lindemann–Weierstrass. Any
other number gets a random value too. That keeps every zero a zero, but a sum that is not zero then proves nothing.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterable

import flint
import numpy as np
import sympy

from qfmsym.circuits.model.frequencies import common_unit, split_angle
from qfmsym.encoding.lattice import span
from qfmsym.encoding.numbers.floats import Inexact

_MAX_ORDER = 1 << 18
_MAX_RELATED = 24  # constants among which relations are sought


class Unknown(Exception):
    """A number that is not a sum of roots of unity."""


def _radicands(constants: Iterable[sympy.Expr]) -> set[int]:
    powers = (power for constant in constants for power in constant.atoms(sympy.Pow))
    bases = {
        int(p.base)
        for p in powers
        if p.exp == sympy.S.Half and p.base.is_Integer and 0 < p.base < _MAX_ORDER
    }
    return {prime for base in bases for prime in sympy.primefactors(base)}


def _is_plain(term: sympy.Expr) -> bool:
    return bool(term.free_symbols or term.is_algebraic or isinstance(term, Inexact))


def _independent(
    angles: Iterable[sympy.Expr],
) -> dict[sympy.Expr, dict[sympy.Expr, sympy.Rational]]:
    """Each angle over terms with no rational relation."""
    parts = {angle: split_angle(angle) for angle in angles}
    terms = sorted(
        {
            term
            for part in parts.values()
            for term in part
            if not term.is_Symbol and _is_plain(term)
        },
        key=sympy.default_sort_key,
    )
    if len(terms) > _MAX_RELATED:
        terms = [term for term in terms if not term.has(Inexact)]
    if set(terms) - {1}:
        relations = span([[(0,), (sympy.pi,), *zip(terms)]], 1)[0].relations
        changed = {term: new for term in terms if (new := relations.rewrite(term)) != term}
        for angle, part in parts.items():
            if changed.keys() & part.keys():
                parts[angle] = split_angle(
                    sympy.Add(*(share * changed.get(t, t) for t, share in part.items())).expand()
                )
    return parts


class Field:
    """``is_faithful`` stays true while a residue that is not zero proves a number not zero."""

    def __init__(
        self, angles: Iterable[sympy.Expr], constants: Iterable[sympy.Expr], seed: int
    ) -> None:
        self._random, self._parts = random.Random(seed), _independent(angles)
        shares = defaultdict(set)
        for term, share in (item for part in self._parts.values() for item in part.items()):
            shares[term].add(share)
        self._units = {term: common_unit(own) for term, own in shares.items()}
        self._order = 8
        turns = 2 * self._units.get(sympy.pi, sympy.S.One).q
        for needed in (turns, *sorted(_radicands(constants))):
            self._order = (
                larger if (larger := math.lcm(self._order, needed)) <= _MAX_ORDER else self._order
            )
        candidates = iter(
            lambda: (
                self._random.randrange(2**30 // self._order, 2**31 // self._order) * self._order + 1
            ),
            0,
        )
        self.prime: int = next(filter(sympy.isprime, candidates))
        self._root = pow(
            sympy.primitive_root(self.prime), (self.prime - 1) // self._order, self.prime
        )
        self._phases = {term: self.random() for term in sorted(shares, key=sympy.default_sort_key)}
        if self._order % turns == 0 and sympy.pi in shares:
            self._phases[sympy.pi] = self._turned(self._units[sympy.pi] / 2)
        plain = (_is_plain(t) or (t is sympy.pi and self._order % turns == 0) for t in shares)
        self.is_faithful = all(plain)
        self._known: dict[sympy.Expr, int] = {}

    def random(self) -> int:
        return self._random.randrange(2, self.prime)

    def _turned(self, turns: sympy.Rational) -> int:
        """exp(2πi·turns)."""
        if not (steps := turns * self._order).is_Integer:
            raise Unknown
        return pow(self._root, int(steps), self.prime)

    def phase(self, angle: sympy.Expr) -> int:
        """exp(i·angle)."""
        powers = (
            pow(self._phases[t], int(share / self._units[t]), self.prime)
            for t, share in self._parts[angle].items()
        )
        return math.prod(powers) % self.prime

    def _square_root(self, prime: int) -> int:
        """By Gauss's sum, which fixes its sign."""
        if prime == 2:
            return self._turned(sympy.Rational(1, 8)) + self._turned(sympy.Rational(-1, 8))
        root = self._turned(sympy.Rational(1, prime))
        total = sum(pow(root, k * k % prime, self.prime) for k in range(prime))
        return total * (1 if prime % 4 == 1 else self._turned(sympy.Rational(-1, 4)))

    def _residue(self, value: sympy.Expr) -> int:
        base, exponent = value.as_base_exp()
        if value.is_Rational and value.q % self.prime:
            return int(value.p) * pow(int(value.q), -1, self.prime)
        if value.is_Add or value.is_Mul:
            return sum(map(self, value.args)) if value.is_Add else math.prod(map(self, value.args))
        if value is sympy.I:
            return self._turned(sympy.Rational(1, 4))
        if base is sympy.E and (turns := exponent / (2 * sympy.pi * sympy.I)).is_Rational:
            return self._turned(turns)
        if base.is_Integer and exponent == sympy.S.Half and 0 < base < _MAX_ORDER:
            return math.prod(
                self._square_root(p) ** k for p, k in sympy.factorint(int(base)).items()
            )
        raise Unknown

    def __call__(self, value: sympy.Expr) -> int:
        if value not in self._known:
            self._known[value] = self._residue(value) % self.prime
        return self._known[value]

    def generic(self, pattern: np.ndarray) -> np.ndarray:
        """Random entries wherever ``pattern`` has one."""
        self.is_faithful = False
        return np.array([self.random() if entry != 0 else 0 for entry in pattern.flat]).reshape(
            pattern.shape
        )

    def inverse(self, matrix: np.ndarray) -> np.ndarray:
        return np.array(
            [
                [int(entry) for entry in row]
                for row in flint.nmod_mat(matrix.tolist(), self.prime).inv().tolist()
            ]
        )

    def product(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A matrix product. Halves of 16 bits keep the sums exact in floats, for up to 2²⁰ terms at a time."""
        total = np.zeros((len(left), right.shape[1]), np.int64)
        for start in range(0, len(right), 1 << 20):
            a, b = (
                np.divmod(part, 1 << 16)
                for part in (left[:, start : start + (1 << 20)], right[start : start + (1 << 20)])
            )
            for i, j in ((0, 0), (0, 1), (1, 0), (1, 1)):
                exact = (a[i].astype(float) @ b[j].astype(float)).astype(np.int64) % self.prime
                total += exact * pow(2, 16 * (2 - i - j), self.prime) % self.prime
        return total % self.prime
