"""Splitting a product into blocks that do not overlap, and closing the wide gaps within each."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from qfmsym.exact.expansion.poly import Keys, Poly, key_array, top

_MAX_FOLDS = 8


def nearest_divmod(value: Any, modulus: int) -> tuple[Any, Any]:
    """The quotient rounded to nearest and the signed remainder, of an integer or of an array."""
    quotient = (value + modulus // 2) // modulus
    return quotient, value - quotient * modulus


class Fold(NamedTuple):
    """Maps q·wide + r to q·narrow + r. It loses nothing, since every frequency has |r| < narrow/2.

    {0, 1, 10¹²} in ten layers has the counts of {0, 1, 21}. With ``narrow`` = 1 it divides by a gcd.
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
    """Polynomials whose exponents were all multiples of ``scale``, after ``folds`` made them small."""

    polys: list[Poly]
    scale: int
    folds: list[Fold]

    def folded(self, key: int) -> int | None:
        """Where ``key`` lies after the folds, or ``None`` if it falls in a gap that they closed."""
        for fold in self.folds:
            if 2 * abs(nearest_divmod(key, fold.wide)[1]) >= fold.narrow:
                return None
            key = fold.apply(key)
        return key

    def unfolded(self, keys: Keys) -> Keys:
        for fold in reversed(self.folds):
            keys = fold.undo(keys)
        return keys


def _moduli(polys: Sequence[Poly]) -> Iterator[int]:
    """Likely distances between clusters of exponents: the exponents, and Euclid's remainders on them."""
    samples = {e for poly in polys for e in (poly.exponents[1], poly.span if poly.weights else 0)}
    samples.update(
        e for poly in polys[:8] if poly.weights for e in poly.exponents[:: 1 + poly.terms // 16]
    )
    ordered = sorted(samples - {0}, reverse=True)
    ordered = ordered[:: 1 + len(ordered) // 24]
    yield from ordered
    modulus = ordered[0]
    for other in ordered[1:]:
        # A remainder far below the modulus is the spread within a cluster, not a new distance.
        while (remainder := abs(nearest_divmod(other, modulus)[1])) > modulus // 64:
            other, modulus = modulus, remainder
            yield modulus


def _fold_by(polys: Sequence[Poly], modulus: int) -> Fold | None:
    """The fold at ``modulus``, if it at least halves the span."""
    width = 1
    for poly in polys:
        if poly.weights is None:
            spread = abs(nearest_divmod(poly.exponents[1], modulus)[1]) * (poly.terms - 1)
        else:
            spread, low, high = 0, 0, 0
            # A spread-out sample goes first, as it rules out most moduli at once.
            for exponent in chain(poly.exponents[:: 1 + poly.terms // 16], poly.exponents):
                remainder = nearest_divmod(exponent, modulus)[1]
                low, high = min(low, remainder), max(high, remainder)
                if 4 * (spread := high - low) * poly.repeats > modulus:
                    break
        width += 2 * spread * poly.repeats
        if 2 * width > modulus:
            return None
    return Fold(modulus, width)


def _closed(polys: list[Poly], scale: int) -> Block:
    folds = [Fold(scale, 1)] if scale > 1 else []
    polys = [poly.moved(lambda e: e // scale) for poly in polys] if folds else polys
    while len(folds) < _MAX_FOLDS and top(polys) > 2000 and max(poly.span for poly in polys) > 8:
        found = [
            fold for modulus in islice(_moduli(polys), 64) if (fold := _fold_by(polys, modulus))
        ]
        if not found:
            break
        folds.append(max(found, key=lambda fold: fold.wide // fold.narrow))
        polys = [poly.moved(folds[-1].apply) for poly in polys]
    return Block(polys, scale, folds)


def grouped(polys: Sequence[Poly]) -> list[list[Poly]]:
    """Groups, finest first, such that all those before one fit between two of its frequencies.

    Independent features and exponential weights split like this, and their counts simply multiply.
    """
    ordered = sorted(((poly.gcd, poly) for poly in polys), key=lambda pair: pair[0])
    gcds = list(accumulate((gcd for gcd, _ in reversed(ordered)), math.gcd))[::-1]
    groups: list[list[Poly]] = []
    reach = 0
    for (_, poly), rest in zip(ordered, gcds):
        if rest > 2 * reach:
            groups.append([])
        groups[-1].append(poly)
        reach += poly.span * poly.repeats
    return groups


def split(polys: Sequence[Poly]) -> list[Block]:
    return [_closed(group, math.gcd(*(poly.gcd for poly in group))) for group in grouped(polys)]
