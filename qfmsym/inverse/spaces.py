"""The encodings that a design chooses among, and how much of the target each one covers.

That overlap Σ min(r_ω/total, t_ω) is 1 less the total variation. A state has a row of eigenvalues or of Pauli weights
for each kind of layer.
"""

import itertools
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qfmsym.core.errors import magnitude

TOLERANCE = 1e-12
"""Overlaps that are closer than this count as equal."""

Work = Generator[float, None, None]
"""A search in slices. It yields the predicted seconds of each, so that sharing time among searches needs no clock."""


@dataclass
class Best:
    state: np.ndarray
    overlap: float = -1.0
    ceiling: float = 1.0  # no state has more

    def offer(self, state: np.ndarray, overlap: float) -> None:
        if overlap > self.overlap + TOLERANCE:
            self.state, self.overlap = state.copy(), float(overlap)

    @property
    def is_proved(self) -> bool:
        return self.overlap >= self.ceiling - TOLERANCE


@dataclass(frozen=True, eq=False)
class Space:
    """``kinds`` of layer, each repeated ``repeats`` times, with ``slots`` numbers and at most that ``span``."""

    masses: np.ndarray
    slots: int
    kinds: int
    repeats: int
    span: int
    pauli: bool

    @property
    def reach(self) -> int:
        return self.kinds * self.repeats * self.span

    @property
    def is_one_layer(self) -> bool:
        return self.kinds == self.repeats == 1 and not self.pauli

    @property
    def floor(self) -> float:
        """1/Π d, the least share of the frequency 0. Its square is the share of one index pair."""
        return (0.5**self.slots if self.pauli else 1 / self.slots) ** (self.kinds * self.repeats)

    @cached_property
    def reachable(self) -> np.ndarray:
        """The masses from 0 to ``reach``."""
        return np.pad(kept := self.masses[: self.reach + 1], (0, self.reach + 1 - len(kept)))

    @cached_property
    def deviation(self) -> float:
        return math.sqrt(self.masses @ np.arange(len(self.masses), dtype=float) ** 2)

    @cached_property
    def points(self) -> int:
        """A number of angles at which no frequency is mistaken for one of the target's."""
        return 2 << (self.reach + min(self.reach, len(self.masses) - 1)).bit_length() >> 1 or 2

    @cached_property
    def _circle(self) -> np.ndarray:
        waves = np.exp(2j * np.pi * np.arange(self.points) / self.points)
        return (1 + waves.real) / 2 if self.pauli else waves / self.slots

    def waves(self, numbers: np.ndarray) -> np.ndarray:
        """What each number adds to a layer's mean phase, or for a weight its own kernel, on half of the angles."""
        return self._circle[numbers[..., None] * np.arange(self.points // 2 + 1) & self.points - 1]

    def joined(self, waves: np.ndarray) -> np.ndarray:
        return np.asarray(waves.prod(-2) if self.pauli else waves.sum(-2))

    def kernels(self, joined: np.ndarray) -> np.ndarray:
        single = joined if self.pauli else joined.real**2 + joined.imag**2
        return np.asarray(single**self.repeats)

    def overlaps(self, kernels: np.ndarray) -> np.ndarray:
        masses = self.masses[: self.reach + 1]
        shares = np.fft.irfft(kernels, self.points)[..., : len(masses)]
        shares[..., 1:] *= 2
        return np.asarray(np.minimum(shares, masses).sum(-1))

    def layers(self) -> Iterator[tuple[int, ...]]:
        """Every row, in ascending order within itself."""
        if self.pauli:
            return _partitions(self.slots, self.span, 0)
        return (
            (0, *rest)
            for rest in itertools.combinations_with_replacement(
                range(self.span + 1), self.slots - 1
            )
        )

    @cached_property
    def size(self) -> float:
        """About the number of states."""
        n, s = self.slots, self.span
        if self.pauli:
            n = min(n, s)
            rows = _log_choose(s + n * (n + 3) // 4, n) - math.lgamma(n + 1)
        else:
            rows = _log_choose(s + n - 1, n - 1)
        count = math.ceil(magnitude(math.exp(min(rows, 25 if self.kinds > 1 else 200))))
        return (
            math.exp(min(200, _log_choose(count + self.kinds - 1, self.kinds)))
            if self.kinds > 1
            else count
        )


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _partitions(parts: int, most: int, least: int) -> Iterator[tuple[int, ...]]:
    if not parts:
        yield ()
    for first in range(least, most // parts + 1) if parts else ():
        yield from ((first, *rest) for rest in _partitions(parts - 1, most - first, first))
