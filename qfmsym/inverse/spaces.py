"""The encodings that a design chooses among, and how much of the target each one covers.

That overlap, Σ min(r_ω/total, t_ω), is 1 less the total variation. A state is an array with a row
of eigenvalues, or of Pauli weights, for each kind of layer. The mass at k is the share of the
frequencies k and −k together.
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
"""A search in slices. It yields the predicted seconds of each, so taking turns needs no clock."""


@dataclass
class Best:
    """The best state so far, and a ``ceiling`` that the overlap of no state exceeds.

    Each comes with the name of the search that gave it.
    """

    state: np.ndarray
    overlap: float = -1.0
    ceiling: float = 1.0
    found_by: str | None = None
    bounded_by: str | None = None

    def offer(self, state: np.ndarray, overlap: float, search: str) -> None:
        """Keep the state if it is better than the best so far."""
        if overlap > self.overlap + TOLERANCE:
            self.state = state.copy()
            self.overlap = float(overlap)
            self.found_by = search

    def bound(self, ceiling: float, search: str) -> None:
        """Keep the ceiling if it is the lowest so far."""
        if ceiling <= self.ceiling:
            self.ceiling = ceiling
            self.bounded_by = search

    def prove(self, search: str) -> None:
        """Record that a search has left out no state, so that none is better than this one."""
        self.ceiling = self.overlap
        self.bounded_by = search

    @property
    def is_proved(self) -> bool:
        return self.overlap >= self.ceiling - TOLERANCE


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """The encodings with ``kinds`` of layer, each repeated ``repeats`` times.

    A layer has ``slots`` numbers and at most that ``span``. The ``masses`` are the target's.
    """

    masses: np.ndarray
    slots: int
    kinds: int
    repeats: int
    span: int
    pauli: bool

    @property
    def depth(self) -> int:
        return self.kinds * self.repeats

    @property
    def reach(self) -> int:
        """The highest frequency that a state can have."""
        return self.depth * self.span

    @property
    def is_one_layer(self) -> bool:
        """Whether a state is a single layer of free eigenvalues."""
        return self.depth == 1 and not self.pauli

    @property
    def floor(self) -> float:
        """The least share 1/Π d of the frequency 0. Its square is the share of one index pair."""
        of_one_layer = 0.5**self.slots if self.pauli else 1 / self.slots
        return of_one_layer**self.depth

    @cached_property
    def reachable(self) -> np.ndarray:
        """The masses from 0 to ``reach``."""
        kept = self.masses[: self.reach + 1]
        return np.pad(kept, (0, self.reach + 1 - len(kept)))

    @cached_property
    def deviation(self) -> float:
        """The standard deviation of the target."""
        return math.sqrt(variance_of(self.masses))

    @cached_property
    def points(self) -> int:
        """A number of angles at which no frequency is mistaken for one of the target's."""
        highest_wanted = min(self.reach, len(self.masses) - 1)
        return 1 << (self.reach + highest_wanted).bit_length()

    @cached_property
    def _circle(self) -> np.ndarray:
        """Return the wave of the number 1, on all the angles."""
        phases = np.exp(2j * np.pi * np.arange(self.points) / self.points)
        return (1 + phases.real) / 2 if self.pauli else phases / self.slots

    def waves(self, numbers: np.ndarray) -> np.ndarray:
        """Return the wave of each number on half of the angles.

        An eigenvalue's wave is its part of the layer's mean phase. A Pauli weight's is the kernel
        of its rotation.
        """
        multiples = numbers[..., None] * np.arange(self.points // 2 + 1)
        multiples &= self.points - 1  # modulo a power of 2
        return self._circle[multiples]

    def joined(self, waves: np.ndarray) -> np.ndarray:
        """Combine the waves of a layer's numbers into the wave of the layer."""
        return np.asarray(waves.prod(-2) if self.pauli else waves.sum(-2))

    def kernels(self, joined: np.ndarray) -> np.ndarray:
        """Return Σ r_ω·cos(ωθ)/total for all the repeats of a layer, from its wave."""
        single = joined if self.pauli else joined.real**2 + joined.imag**2
        return np.asarray(single**self.repeats)

    def overlaps(self, kernels: np.ndarray) -> np.ndarray:
        """Return the overlap with the target for each kernel of a whole encoding."""
        masses = self.masses[: self.reach + 1]
        shares = np.fft.irfft(kernels, self.points)[..., : len(masses)]
        shares[..., 1:] *= 2
        return np.asarray(np.minimum(shares, masses).sum(-1))

    def pair_capacities(self) -> tuple[float, float, np.ndarray]:
        """Return base, unit and room, which give the overlap of one layer from its pairs.

        That overlap is base + unit·Σ min(pairs of eigenvalues at the distance k, room[k]).
        """
        base = min(self.floor, self.masses[0])
        unit = 2 * self.floor**2
        room = self.reachable / unit
        room[0] -= base / unit
        return base, unit, room

    def layers(self) -> Iterator[tuple[int, ...]]:
        """Yield every row, each in ascending order."""
        if self.pauli:
            return _partitions(self.slots, self.span, 0)
        others = itertools.combinations_with_replacement(range(self.span + 1), self.slots - 1)
        return ((0, *rest) for rest in others)

    @cached_property
    def size(self) -> float:
        """An estimate of the number of states, cut off so that a float holds it."""
        if self.pauli:
            parts = min(self.slots, self.span)
            ordered = _log_choose(self.span + parts * (parts + 3) // 4, parts)
            log_rows = ordered - math.lgamma(parts + 1)
        else:
            log_rows = _log_choose(self.span + self.slots - 1, self.slots - 1)
        if self.kinds == 1:
            return math.ceil(magnitude(math.exp(min(log_rows, 200))))
        rows = math.ceil(math.exp(min(log_rows, 25)))
        return math.exp(min(200, _log_choose(rows + self.kinds - 1, self.kinds)))


def variance_of(masses: np.ndarray) -> float:
    """Return the variance of the frequency under these masses."""
    return float(masses @ np.arange(len(masses), dtype=float) ** 2)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _partitions(parts: int, most: int, least: int) -> Iterator[tuple[int, ...]]:
    """Yield the ascending tuples of ``parts`` numbers from ``least`` up, with a sum to ``most``."""
    if not parts:
        yield ()
        return
    for first in range(least, most // parts + 1):
        for rest in _partitions(parts - 1, most - first, first):
            yield (first, *rest)
