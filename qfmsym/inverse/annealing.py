"""Simulated annealing. A move takes one number out, rates all its new values at once, and draws one of them."""

import math

import numpy as np

from qfmsym.inverse.spaces import TOLERANCE, Best, Space, Work

_BATCH = 1 << 14  # array entries in one move
_RISING = 0.5, 0.01  # the share of moves that lose overlap, at the start and at the end of a run


class _Chain:
    """A state of any space, rated through its kernel on a grid of angles."""

    def __init__(self, space: Space, state: np.ndarray) -> None:
        self.space, self.state, self.width = space, state, space.points // 2 + 1
        self._kernels = np.array([space.kernels(space.joined(space.waves(row))) for row in state])

    def rated(self, row: int, rest: np.ndarray, values: np.ndarray) -> np.ndarray:
        space = self.space
        known, new = space.joined(space.waves(rest)), space.waves(values)
        self._rated = kernels = space.kernels(known * new if space.pauli else known + new)
        return space.overlaps(
            kernels * np.delete(self._kernels, row, 0).prod(0) if space.kinds > 1 else kernels
        )

    def moved(self, row: int, rest: np.ndarray, values: np.ndarray, choice: int) -> None:
        self._kernels[row] = self._rated[choice]


class _PairChain:
    """A state of one layer of free eigenvalues, rated by counting its pairs, which is much faster."""

    def __init__(self, space: Space, state: np.ndarray) -> None:
        self.space, self.state, self.width = space, state, min(space.slots, space.span + 1) // 3 + 1
        self._base, self._unit, self._room = pair_capacities(space)
        self._pairs = np.zeros(space.span + 1)
        for slot, mark in enumerate(state[0]):
            np.add.at(self._pairs, abs(state[0, :slot] - mark), 1)

    def rated(self, row: int, rest: np.ndarray, values: np.ndarray) -> np.ndarray:
        """``values[0]`` is the number that was taken out."""
        np.subtract.at(self._pairs, abs(rest - values[0]), 1)
        numbers = np.bincount(
            rest + 1, minlength=rest.max() + 3
        )  # with a 0 at each end, for what lies beyond
        marks = numbers.nonzero()[0][:, None]
        offsets = marks - 1 - values
        room = (self._room - self._pairs)[abs(offsets)]
        # A mark on the other side, as far away, uses the same room first.
        room -= numbers.take(marks - 2 * offsets, mode="clip") * (offsets > 0)
        gains = np.minimum(np.maximum(room, 0, out=room), numbers[marks], out=room).sum(0)
        return np.asarray(
            self._base + self._unit * (gains + np.minimum(self._pairs, self._room).sum())
        )

    def moved(self, row: int, rest: np.ndarray, values: np.ndarray, choice: int) -> None:
        np.add.at(self._pairs, abs(rest - values[choice]), 1)


def pair_capacities(space: Space) -> tuple[float, float, np.ndarray]:
    """One layer's overlap is base + unit·Σ min(pairs at the distance k, room[k]), over pairs of two marks."""
    base, unit = min(space.floor, space.masses[0]), 2 * space.floor**2
    room = space.reachable / unit
    room[0] -= base / unit
    return base, unit, room


def _start(space: Space, generator: np.random.Generator) -> np.ndarray:
    """Random, with about the target's variance."""
    depth, shape = space.kinds * space.repeats, (space.kinds, space.slots)
    width = (
        space.deviation
        * math.sqrt(6 / depth / (space.slots if space.pauli else 1))
        * generator.uniform(0.8, 1.3)
    )
    state = generator.random(shape) * min(width, space.span)
    if space.pauli:
        return (state * np.minimum(1, space.span / (state.sum(1, keepdims=True) + 1e-9))).astype(
            int
        )
    return np.asarray((state - state.min(1, keepdims=True)).round().astype(int))


class _Values:
    """The values that a number may move to. Its own comes first."""

    def __init__(self, space: Space, most: int, generator: np.random.Generator) -> None:
        self._space, self._most, self._generator = space, most, generator
        self._wanted = np.cumsum(space.masses[: space.span + 1])

    def __call__(self, own: int, rest: np.ndarray) -> np.ndarray:
        space, third = self._space, self._most // 3
        low, high = (
            (0, space.span - rest.sum())
            if space.pauli
            else (rest.max() - space.span, rest.min() + space.span)
        )
        if high - low < self._most:
            values = np.arange(low, high + 1)
            values[own - low], values[0] = low, own
            return values
        # Too many for all: near its own, anywhere, and at a wanted frequency from another.
        near, anywhere, frequency, other = self._generator.random((4, third))
        steps = np.searchsorted(self._wanted, frequency * self._wanted[-1]) * np.where(
            near < 0.5, -1, 1
        )
        linked = abs(steps) if space.pauli else rest[(other * len(rest)).astype(int)] + steps
        values = np.concatenate(
            [
                [own],
                own + np.arange(third) - third // 2,
                low + (anywhere * (high - low + 1)).astype(int),
                linked,
            ]
        )
        return values[(low <= values) & (values <= high)]


def annealing(space: Space, best: Best, generator: np.random.Generator) -> Work:
    """Runs of growing length, without end.

    The temperature follows the share of moves that lose, and so has no scale.
    """
    temperature, size = 0.0, space.kinds * space.slots
    for run in range(1, 10**9):
        chain = (_PairChain if space.is_one_layer else _Chain)(space, _start(space, generator))
        state, values_of = chain.state, _Values(space, max(9, _BATCH // chain.width), generator)
        # As in Luby's sequence, most runs are short, and each longer kind gets an equal share of the time.
        moves = size * 12 * (run & -run) * 2 ** (run.bit_length() // 3)
        for move in range(moves):
            row, slot = divmod(move % size, space.slots)
            rest = np.concatenate((state[row, :slot], state[row, slot + 1 :]))
            values = values_of(state[row, slot], rest)
            overlaps = chain.rated(row, rest, values)
            if overlaps[top := overlaps.argmax()] > best.overlap + TOLERANCE:
                state[row, slot] = values[top]
                best.offer(state, overlaps[top])
            if not move:
                temperature = max(TOLERANCE, float(overlaps.std()) / 8)
            choice = int((overlaps + temperature * generator.gumbel(size=len(values))).argmax())
            wanted = _RISING[0] * (_RISING[1] / _RISING[0]) ** (move / moves)
            change = (wanted - (overlaps[choice] < overlaps[0] - TOLERANCE)) * min(0.5, 150 / moves)
            temperature = min(1, max(TOLERANCE / 100, temperature * math.exp(change)))
            chain.moved(row, rest, values, choice)
            state[row, slot] = values[choice]
            if not space.pauli:
                state[row] -= state[row].min()
            yield 5e-5 + 1.2e-8 * len(values) * chain.width
