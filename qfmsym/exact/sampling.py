"""`sample`: frequencies drawn at random, with no expansion."""

import math
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from qfmsym.core.arguments import read_count, read_max_bytes
from qfmsym.core.errors import MAX_BYTES, Cost, TooLarge, magnitude, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Vector
from qfmsym.encoding.product import Multiset, Run
from qfmsym.exact.binomials import binomials
from qfmsym.exact.expansion.outline import outline_of
from qfmsym.exact.expansion.poly import key_array
from qfmsym.exact.frequencies.packing import packed
from qfmsym.exact.frequencies.spectrum import as_array

MAX_REPEATS = 10**18
_DRAWS_PER_BINOMIAL = 4
_MAX_TABLE = 1 << 20
_TABLE_REPEATS = 12, 10**5  # fewer are drawn one by one, and more would magnify rounding
Terms = Iterator[tuple[np.ndarray, Vector]]
"""Random multiples of vectors, whose sum is a frequency."""


class _Draws:
    def __init__(self, size: int, seed: Any) -> None:
        given = (
            seed
            if seed is None or isinstance(seed, np.random.Generator)
            else read_count(seed, "seed", 0)
        )
        self._size, self._generator = size, np.random.default_rng(given)
        self._long = random.Random(self._generator.bytes(16))

    def below(self, bound: int) -> np.ndarray:
        if bound < 2**61:
            return self._generator.integers(bound, size=self._size)
        return np.array([self._long.randrange(bound) for _ in range(self._size)], object)

    def _binomial(self, trials: Any, chance: float) -> np.ndarray:
        return binomials(self._generator, trials, chance, self._size)

    def of_run(self, run: Run, repeats: int) -> Terms:
        """Ket and bra are alike but for a shift, so this adds 2·repeats uniform numbers, one binary digit at a time."""
        yield np.array(-repeats), tuple((run.length - 1) * c for c in run.step)
        if 2 * repeats <= _DRAWS_PER_BINOMIAL * run.length.bit_length():
            yield from ((self.below(run.length), run.step) for _ in range(2 * repeats))
            return
        # Those that have matched the length's own digits so far are bound by it, and the others are free.
        bound: Any = 2 * repeats * (run.length & run.length - 1 > 0)
        free, rest = 2 * repeats - bound, run.length
        for digit in (1 << k for k in reversed(range((run.length - 1).bit_length()))):
            ones = self._binomial(free, 0.5) if np.any(free) else 0
            if rest & digit and np.any(bound):
                kept = self._binomial(bound, (rest - digit) / rest)
                ones, free, bound, rest = ones + kept, free + bound - kept, kept, rest - digit
            yield np.asarray(ones), tuple(digit * c for c in run.step)

    def _from_table(self, shape: Multiset, repeats: int, reach: int) -> np.ndarray:
        """From the chances of one kind of gate in floats, which is faster than a binomial for each eigenvalue."""
        length, places = 2 << reach.bit_length(), [vector[0] for vector in shape.vectors]
        waves = np.fft.rfft(np.bincount(places, shape.weights) / shape.dimension, length)
        waves[0] = 1
        chances = np.fft.irfft(abs(waves) ** (2 * repeats))
        kept = np.flatnonzero(
            chances > 4 * max(-chances.min(), 1e-16 * chances.max())
        )  # the rest is rounding
        drawn = np.repeat(
            kept, self._generator.multinomial(self._size, chances[kept] / chances[kept].sum())
        )
        self._generator.shuffle(drawn)
        return np.asarray((drawn + length // 2) % length - length // 2)

    def of_multiset(self, shape: Multiset, repeats: int) -> Terms:
        # By Hoeffding's inequality, a chance below 10⁻¹⁸ lies beyond 6.5·√repeats spans.
        reach = shape.vectors[-1][0] * min(repeats, math.ceil(6.5 * math.sqrt(repeats)))
        is_short = len(shape.vectors[0]) == 1 and reach < min(
            _MAX_TABLE, self._size * len(shape.weights) // 2
        )
        if is_short and _TABLE_REPEATS[0] < repeats <= _TABLE_REPEATS[1]:
            yield self._from_table(shape, repeats, reach), (1,)
            return
        for sign in (1, -1):
            if repeats <= _DRAWS_PER_BINOMIAL * len(shape.weights):
                columns = [
                    np.repeat(key_array(c, max(map(abs, c))), shape.weights)
                    for c in zip(*shape.vectors)
                ]
                for chosen in (self.below(shape.dimension) for _ in range(repeats)):
                    for axis, column in enumerate(columns):
                        yield column[chosen], tuple(sign * (i == axis) for i in range(len(columns)))
                continue
            left: Any = repeats
            rest = shape.dimension
            for vector, weight in zip(shape.vectors[1:], shape.weights[1:]):
                yield (
                    (taken := self._binomial(left, weight / rest)),
                    tuple(sign * c for c in vector),
                )
                left, rest = left - taken, rest - weight


def _summed(terms: Terms, axes: int, size: int) -> list[np.ndarray]:
    """In machine words as far as they hold the sum, since Python's integers are far slower."""
    short, bounds = [np.zeros(size, np.int64) for _ in range(axes)], [0] * axes
    long: list[Any] = [0] * axes
    for multiples, vector in terms:
        most = int(abs(multiples).max(initial=1))
        for axis, c in ((axis, c) for axis, c in enumerate(vector) if c):
            if most * abs(c) >= 2**62:
                long[axis] = long[axis] + multiples.astype(object) * c
                continue
            if bounds[axis] + most * abs(c) >= 2**63:
                long[axis], short[axis], bounds[axis] = (
                    long[axis] + short[axis].astype(object),
                    0 * short[axis],
                    0,
                )
            short[axis] += multiples.astype(np.int64, copy=False) * c
            bounds[axis] += most * abs(c)
    return [
        a if isinstance(b, int) and not b else a.astype(object) + b for a, b in zip(short, long)
    ]


def sample(
    encoding: Encoding,
    size: int,
    seed: Any = 0,
    distinct: bool = False,
    max_bytes: float = MAX_BYTES,
) -> np.ndarray:
    """``size`` independent frequencies, each drawn in proportion to r_ω, or with ``distinct=True`` all equally likely.

    The array is as from `Spectrum.to_numpy`: whole frequencies are exact at any size, and features are columns.
    ``seed`` is a number, a NumPy ``Generator``, or ``None`` for a new draw each time.

    >>> from qfmsym import ternary
    >>> sample(ternary(2), 1000).std().round()
    np.float64(2.0)
    """
    (packing, polys), size, product = (
        packed(encoding),
        read_count(size, "size", 0),
        encoding.product,
    )
    draws, max_bytes = _Draws(size, seed), read_max_bytes(max_bytes)
    each = 60 + sum(
        24 if reach < 2**61 else 150 + reach.bit_length() / 2 for reach in packing.reach
    )
    Cost(magnitude(size) * each).require("These samples", "Draw fewer at a time.", max_bytes)
    if distinct:
        drawn = ((part, draws.below(part.size)) for part in outline_of(polys, max_bytes))
        keys = (
            (i - part.reach if part.keys is None else part.keys[i], (part.step,))
            for part, i in drawn
        )
        columns = packing.columns(_summed(keys, 1, size)[0])
    else:
        if (most := max((power.repeats for power in product.merged), default=0)) > MAX_REPEATS:
            raise TooLarge(
                f"sample takes up to 10¹⁸ repeats of a gate; got {shown(most)}. That is Gaussian: use summary."
            )
        terms = (
            term
            for shape, repeats, _, _ in product.merged
            for term in (
                draws.of_run(shape, repeats)
                if isinstance(shape, Run)
                else draws.of_multiset(shape, repeats)
            )
        )
        columns = [
            key_array(c, reach)
            for c, reach in zip(_summed(terms, len(packing.reach), size), packing.reach)
        ]
    return as_array(product.lattice, columns, size)
