"""Simulated annealing for `design`.

A move takes one number out of the state, rates many new values for it at once, and draws one.
"""

import itertools
import math

import numpy as np

from qfmsym.inverse.spaces import TOLERANCE, Best, SearchSpace, Work

_BATCH = 1 << 14  # array entries in one move
# The share of moves that should lose overlap, at the start and at the end of a run.
_FIRST_LOSING = 0.5
_LAST_LOSING = 0.01


class _KernelRater:
    """This rates the moves in any space, through the state's kernel on a grid of angles."""

    def __init__(self, space: SearchSpace, state: np.ndarray) -> None:
        self._space = space
        self._kernels = np.array([space.kernels(space.joined(space.waves(row))) for row in state])
        self.width = space.points // 2 + 1  # array entries for one value

    def rate(self, row: int, rest: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return the overlap for each of ``values``, put beside ``rest`` in this row."""
        space = self._space
        known = space.joined(space.waves(rest))
        new = space.waves(values)
        kernels = space.kernels(known * new if space.pauli else known + new)
        self._rated = kernels
        if space.kinds > 1:
            other_rows = np.delete(self._kernels, row, 0)
            kernels = kernels * other_rows.prod(0)
        return space.overlaps(kernels)

    def move(self, row: int, rest: np.ndarray, values: np.ndarray, choice: int) -> None:
        """Take one of the values that were rated last."""
        self._kernels[row] = self._rated[choice]


class _PairRater:
    """This rates the moves in one layer of free eigenvalues by counting pairs, which is faster."""

    def __init__(self, space: SearchSpace, state: np.ndarray) -> None:
        self._base, self._unit, self._room = space.pair_capacities()
        self._pairs = np.zeros(space.span + 1)  # at each distance
        for slot, mark in enumerate(state[0]):
            np.add.at(self._pairs, abs(state[0, :slot] - mark), 1)
        self.width = min(space.slots, space.span + 1) // 3 + 1

    def rate(self, row: int, rest: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return the overlap for each of ``values``. The first is the number that was taken out."""
        np.subtract.at(self._pairs, abs(rest - values[0]), 1)
        # The counts are shifted by 1 and have a 0 at each end, which stands for all beyond.
        counts = np.bincount(rest + 1, minlength=rest.max() + 3)
        marks = counts.nonzero()[0][:, None]
        offsets = marks - 1 - values
        room = (self._room - self._pairs)[abs(offsets)]
        # A mark on the other side, as far away, uses the same room first.
        opposite = counts.take(marks - 2 * offsets, mode="clip")
        room -= np.where(offsets > 0, opposite, 0)
        np.maximum(room, 0, out=room)
        gains = np.minimum(room, counts[marks], out=room).sum(0)
        filled = np.minimum(self._pairs, self._room).sum()
        return np.asarray(self._base + self._unit * (gains + filled))

    def move(self, row: int, rest: np.ndarray, values: np.ndarray, choice: int) -> None:
        """Take one of the values that were rated last."""
        np.add.at(self._pairs, abs(rest - values[choice]), 1)


def _random_state(space: SearchSpace, generator: np.random.Generator) -> np.ndarray:
    """Draw a state that has about the target's variance."""
    gates_per_layer = space.slots if space.pauli else 1
    width = space.deviation * math.sqrt(6 / space.depth / gates_per_layer)
    width *= generator.uniform(0.8, 1.3)
    state = generator.random((space.kinds, space.slots)) * min(width, space.span)
    if space.pauli:
        spans = state.sum(1, keepdims=True)
        shrunk = state * np.minimum(1, space.span / (spans + 1e-9))
        return np.asarray(shrunk.astype(int))
    from_zero = state - state.min(1, keepdims=True)
    return np.asarray(from_zero.round().astype(int))


class _Proposer:
    """This proposes about ``most`` values that a number may move to."""

    def __init__(self, space: SearchSpace, most: int, generator: np.random.Generator) -> None:
        self._space = space
        self._most = most
        self._generator = generator
        self._cumulative = np.cumsum(space.masses[: space.span + 1])

    def values(self, own: int, rest: np.ndarray) -> np.ndarray:
        """Return values that keep the row within the span. The number's ``own`` comes first."""
        space = self._space
        if space.pauli:
            low = 0
            high = space.span - rest.sum()
        else:
            low = rest.max() - space.span
            high = rest.min() + space.span
        if high - low < self._most:
            values = np.arange(low, high + 1)
            values[own - low] = low
            values[0] = own
            return values

        # There are too many to rate all. A third are near its own value, a third are anywhere,
        # and a third make a wanted frequency with another number.
        third = self._most // 3
        signs, places, frequencies, partners = self._generator.random((4, third))
        near = own + np.arange(third) - third // 2
        anywhere = low + (places * (high - low + 1)).astype(int)
        linked = np.searchsorted(self._cumulative, frequencies * self._cumulative[-1])
        if not space.pauli:
            others = rest[(partners * len(rest)).astype(int)]
            linked = others + np.where(signs < 0.5, -linked, linked)
        values = np.concatenate([[own], near, anywhere, linked])
        return values[(low <= values) & (values <= high)]


def _adjusted(temperature: float, has_lost: bool, move: int, moves: int) -> float:
    """Return the next temperature, which steers the share of losing moves to the one wanted.

    So the temperature needs no scale of its own.
    """
    wanted = _FIRST_LOSING * (_LAST_LOSING / _FIRST_LOSING) ** (move / moves)
    surprise = wanted - 1 if has_lost else wanted
    change = surprise * min(0.5, 150 / moves)
    return min(1, max(TOLERANCE / 100, temperature * math.exp(change)))


def _run(space: SearchSpace, best: Best, generator: np.random.Generator, sweeps: int) -> Work:
    """Cool one random state down. A sweep moves each of its numbers once."""
    state = _random_state(space, generator)
    rater: _PairRater | _KernelRater
    if space.is_one_layer:
        rater = _PairRater(space, state)
    else:
        rater = _KernelRater(space, state)
    proposer = _Proposer(space, max(9, _BATCH // rater.width), generator)
    moves = sweeps * state.size
    for move in range(moves):
        row, slot = divmod(move % state.size, space.slots)
        rest = np.concatenate((state[row, :slot], state[row, slot + 1 :]))
        values = proposer.values(state[row, slot], rest)
        overlaps = rater.rate(row, rest, values)
        highest = overlaps.argmax()
        state[row, slot] = values[highest]
        best.offer(state, overlaps[highest], "annealing")

        if move == 0:
            temperature = max(TOLERANCE, float(overlaps.std()) / 8)
        # With Gumbel noise, a value wins with a chance in proportion to exp(overlap/temperature).
        noise = generator.gumbel(size=len(values))
        choice = int((overlaps + temperature * noise).argmax())
        has_lost = overlaps[choice] < overlaps[0] - TOLERANCE
        temperature = _adjusted(temperature, has_lost, move, moves)

        rater.move(row, rest, values, choice)
        state[row, slot] = values[choice]
        if not space.pauli:
            state[row] -= state[row].min()
        yield 5e-5 + 1.2e-8 * len(values) * rater.width


def annealing(space: SearchSpace, best: Best, generator: np.random.Generator) -> Work:
    """Make runs of growing length, without end.

    As in Luby's sequence, most runs are short, and each length gets an equal share of the time.
    """
    for run in itertools.count(1):
        length = run & -run  # the highest power of 2 that divides it
        shortest = 12 * 2 ** (run.bit_length() // 3)
        yield from _run(space, best, generator, shortest * length)
