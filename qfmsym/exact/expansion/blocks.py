"""Splitting a product into blocks that do not overlap, and closing the wide gaps within each."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from qfmsym.exact.expansion.poly import Keys, Poly, common_step, key_array, top

_MAX_FOLDS = 8
_MAX_MODULI = 64

Whole = TypeVar("Whole", int, np.ndarray)


def nearest_divmod(value: Whole, modulus: int) -> tuple[Whole, Whole]:
    """Return the quotient rounded to nearest, and the signed remainder."""
    quotient = (value + modulus // 2) // modulus
    return quotient, value - quotient * modulus


class Fold(NamedTuple):
    """The map from q·wide + r to q·narrow + r, which closes gaps.

    It loses nothing, since every frequency has |r| < narrow/2. For example, {0, 1, 10¹²} in ten
    layers has the counts of {0, 1, 21}. With ``narrow`` = 1 it divides by a common step.
    """

    wide: int
    narrow: int

    def apply(self, key: int) -> int:
        quotient, remainder = nearest_divmod(key, self.wide)
        return int(quotient * self.narrow + remainder)

    def undo(self, keys: Keys) -> Keys:
        if isinstance(keys, range) and self.narrow == 1:
            return range(keys.start * self.wide, keys.stop * self.wide, keys.step * self.wide)
        largest = (int(keys[-1]) // self.narrow + 1) * self.wide
        quotient, remainder = nearest_divmod(key_array(keys, largest), self.narrow)
        return quotient * self.wide + remainder


class Block(NamedTuple):
    """Polynomials whose exponents were multiples of ``scale``, until ``folds`` made them small."""

    polys: list[Poly]
    scale: int
    folds: list[Fold]

    def folded(self, key: int) -> int | None:
        """Return where ``key`` lies after the folds, or ``None`` if they closed its gap."""
        for fold in self.folds:
            _, remainder = nearest_divmod(key, fold.wide)
            if 2 * abs(remainder) >= fold.narrow:
                return None
            key = fold.apply(key)
        return key

    def unfolded(self, keys: Keys) -> Keys:
        """Return where ``keys`` lay before the folds."""
        for fold in reversed(self.folds):
            keys = fold.undo(keys)
        return keys


def _thinned(values: Sequence[int], most: int) -> Sequence[int]:
    """Return up to ``most`` of the values, evenly spread."""
    return values[:: 1 + len(values) // most]


def _moduli(polys: Sequence[Poly]) -> Iterator[int]:
    """Yield likely distances between clusters: some exponents, and Euclid's remainders on them."""
    samples = {poly.exponents[1] for poly in polys}
    samples.update(poly.span for poly in polys if poly.weights)
    for poly in polys[:8]:
        if poly.weights:
            samples.update(_thinned(poly.exponents, 16))
    descending = _thinned(sorted(samples - {0}, reverse=True), 24)
    yield from descending
    modulus = descending[0]
    for other in descending[1:]:
        remainder = abs(nearest_divmod(other, modulus)[1])
        # A remainder far below the modulus is the spread within a cluster, not a new distance.
        while remainder > modulus // 64:
            other, modulus = modulus, remainder
            yield modulus
            remainder = abs(nearest_divmod(other, modulus)[1])


def _spread(poly: Poly, modulus: int) -> int:
    """Return how widely the exponents' remainders range, or a lower bound that is too wide."""
    if poly.weights is None:
        _, remainder = nearest_divmod(poly.exponents[1], modulus)
        return abs(remainder) * (poly.terms - 1)
    low = high = 0
    # A spread-out sample goes first, as it rules out most moduli at once.
    for exponent in chain(_thinned(poly.exponents, 16), poly.exponents):
        _, remainder = nearest_divmod(exponent, modulus)
        low = min(low, remainder)
        high = max(high, remainder)
        if 4 * (high - low) * poly.repeats > modulus:
            break
    return high - low


def _fold_by(polys: Sequence[Poly], modulus: int) -> Fold | None:
    """Return the fold at ``modulus``, if it at least halves the span."""
    width = 1
    for poly in polys:
        width += 2 * _spread(poly, modulus) * poly.repeats
        if 2 * width > modulus:
            return None
    return Fold(modulus, width)


def _best_fold(polys: Sequence[Poly]) -> Fold | None:
    """Return the fold that shortens the span most, if the span is long enough to seek one."""
    if top(polys) <= 2000 or max(poly.span for poly in polys) <= 8:
        return None
    tried = (_fold_by(polys, modulus) for modulus in islice(_moduli(polys), _MAX_MODULI))
    return max(filter(None, tried), key=lambda fold: fold.wide // fold.narrow, default=None)


def _closed(polys: list[Poly]) -> Block:
    """Return the polynomials as a block, with their wide gaps closed."""
    scale = common_step(polys)
    folds = []
    if scale > 1:
        folds.append(Fold(scale, 1))
        polys = [poly.divided(scale) for poly in polys]
    while len(folds) < _MAX_FOLDS:
        fold = _best_fold(polys)
        if fold is None:
            break
        folds.append(fold)
        polys = [poly.moved(fold.apply) for poly in polys]
    return Block(polys, scale, folds)


def trailing_gcds(steps: Sequence[int]) -> list[int]:
    """Return, for each step, the greatest common divisor of it and all later ones."""
    return list(accumulate(reversed(steps), math.gcd))[::-1]


def grouped(polys: Sequence[Poly]) -> list[list[Poly]]:
    """Return groups, finest first, such that all before one fit between two of its frequencies.

    Independent features and exponential weights split like this, and their counts simply multiply.
    """
    by_step = sorted(((poly.gcd, poly) for poly in polys), key=itemgetter(0))
    later_steps = trailing_gcds([step for step, _ in by_step])
    groups: list[list[Poly]] = []
    reach = 0
    for (_, poly), later_step in zip(by_step, later_steps):
        if later_step > 2 * reach:
            groups.append([])
        groups[-1].append(poly)
        reach += poly.span * poly.repeats
    return groups


def split(polys: Sequence[Poly]) -> list[Block]:
    """Return the blocks of a product, finest first."""
    return [_closed(group) for group in grouped(polys)]
