"""`pairs`: the index pairs R(ω) of Eq. 7, one at a time."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, Cost, QfmsymError, magnitude, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.layers import Factor
from qfmsym.exact.expansion.outline import Summand, holds, outline_of
from qfmsym.exact.expansion.poly import Poly, top
from qfmsym.exact.frequencies import lookup
from qfmsym.exact.frequencies.matching import listed_vector
from qfmsym.exact.frequencies.packing import Packing, gate_keys, packed, poly_of

Pair = tuple[tuple[int, ...], tuple[int, ...]]


class _Kind:
    """Equal gates. Each of ``places`` is a layer, and what an index of the gate counts for in that layer's."""

    def __init__(self, keys: Sequence[int]) -> None:
        self.poly, self.places, self._keys = poly_of(keys, 1), list[tuple[int, int]](), keys
        self._indices: dict[int, list[int]] = defaultdict(list)
        for index, key in enumerate(() if isinstance(keys, range) else keys):
            self._indices[key].append(index)
        self._ascending = (
            keys[:: 1 if keys.step > 0 else -1]
            if isinstance(keys, range)
            else sorted(self._indices)
        )

    def _at(self, key: int) -> list[int]:
        return [self._keys.index(key)] if isinstance(self._keys, range) else self._indices[key]

    def _between(self, low: int, high: int) -> Sequence[int]:
        if isinstance(keys := self._ascending, range):  # which may be too long for bisect
            return keys[
                max(0, -((keys.start - low) // keys.step)) : max(
                    0, (high - keys.start) // keys.step + 1
                )
            ]
        return keys[bisect_left(keys, low) : bisect_right(keys, high)]

    def choices(self, key: int, others: Sequence[Summand]) -> Iterator[tuple[int, int, int]]:
        """Each pair of indices that leaves a frequency of the other gates, with that frequency."""
        reach = sum(part.step * part.reach for part in others)
        for a in self._between(self._ascending[0] + key - reach, self._ascending[-1] + key + reach):
            for b in self._between(a - key - reach, a - key + reach):
                if holds(others, key - a + b):
                    yield from ((j, k, key - a + b) for j, k in product(self._at(a), self._at(b)))


def _kinds(encoding: Encoding, packing: Packing, max_bytes: float) -> list[_Kind]:
    """From the coarsest, so that what remains is as narrow as can be."""
    gates = sum(
        magnitude(layer.count * factor.copies)
        for layer in encoding.layers
        for factor in layer.factors
    )
    Cost(1000 * gates).require("Listing these pairs", "redundancy_at counts them.", max_bytes)
    kinds: dict[Factor, _Kind] = {}
    first = 0
    for layer in encoding.layers:
        stride = 1
        for factor in reversed(layer.factors):
            if factor not in kinds:
                kinds[factor] = _Kind(gate_keys(factor, encoding.product.lattice, packing))
            for _ in range(factor.copies):
                kinds[factor].places += [
                    (position, stride) for position in range(first, first + layer.count)
                ]
                stride *= factor.length
        first += layer.count
    return sorted(kinds.values(), key=lambda kind: -kind.poly.gcd)


def _walk(kinds: Sequence[_Kind], key: int, depth: int, max_bytes: float) -> Iterator[Pair]:
    gates = [
        (i, len(kind.places) - 1 - done, *place)
        for i, kind in enumerate(kinds)
        for done, place in enumerate(kind.places)
    ]
    polys: list[Poly] = [kind.poly._replace(repeats=len(kind.places)) for kind in kinds]

    @lru_cache(maxsize=256)
    def after(gate: int) -> list[Summand]:
        i, left, _, _ = gates[gate]
        return outline_of(
            [poly for poly in (polys[i]._replace(repeats=left), *polys[i + 1 :]) if top([poly])],
            max_bytes,
        )

    kets, bras, chosen = [0] * depth, [0] * depth, [(0, 0)] * len(gates)
    stack = [kinds[0].choices(key, after(0))]
    while stack:
        gate, (j, k, rest) = len(stack) - 1, next(stack[-1], (0, 0, None))
        _, _, layer, stride = gates[gate]
        kets[layer] += stride * (j - chosen[gate][0])
        bras[layer] += stride * (k - chosen[gate][1])
        chosen[gate] = j, k
        if rest is None:
            stack.pop()
        elif len(stack) == len(gates):
            yield tuple(kets), tuple(bras)
        else:
            stack.append(kinds[gates[gate + 1][0]].choices(rest, after(gate + 1)))


def pairs(encoding: Encoding, omega: Any, max_bytes: float = MAX_BYTES) -> Iterator[Pair]:
    """The r_ω pairs (j, k) with Λ_j − Λ_k = ω, lazily. j[l] is a position in ``encoding.eigenvalues(l)``, from 0.

    A choice is followed only if the gates that remain can complete it, so the next pair is never far.

    >>> sorted(pairs(Encoding([0, 1, 4], layers=2), 7))
    [((2, 2), (0, 1)), ((2, 2), (1, 0))]
    """
    packing, max_bytes = packed(encoding)[0], read_max_bytes(max_bytes)
    if lookup.is_variable(encoding, lookup.read_frequency(omega, encoding.features)):
        raise QfmsymError(
            f"Pairs can be listed only for a frequency with a value; got {shown(omega)}."
        )
    if (vector := listed_vector(encoding, omega, max_bytes)) is None or not packing.holds(vector):
        return iter(())
    kinds = _kinds(encoding, packing, max_bytes)
    return (
        _walk(kinds, packing.key(vector), encoding.depth, max_bytes) if kinds else iter([((), ())])
    )
