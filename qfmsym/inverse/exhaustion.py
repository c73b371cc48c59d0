"""Searches that leave nothing out. When one ends, the best state is proved."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from qfmsym.inverse.annealing import pair_capacities
from qfmsym.inverse.spaces import TOLERANCE, Best, Space, Work

_BATCH = 1 << 16  # array entries in one slice
_MAX_LISTED = 3e10  # states times angles
_MAX_BRANCHED = 1e13  # states, of which few are visited


def _batches(rows: Iterable[tuple[int, ...]], size: int) -> Iterator[np.ndarray]:
    remaining = iter(rows)
    while batch := list(itertools.islice(remaining, size)):
        yield np.array(batch)


def _listing(space: Space, best: Best) -> Work:
    pool: list[tuple[np.ndarray, np.ndarray]] = []
    size = max(1, _BATCH // space.points)
    for rows in _batches(space.layers(), size):
        if not space.pauli and space.slots > 2:  # or its mirror image
            rows = rows[rows[:, 1] <= rows[:, -1] - rows[:, -2]]
        kernels = space.kernels(space.joined(space.waves(rows)))
        if space.kinds > 1:
            pool.append((rows, kernels))
        elif len(rows):
            overlaps = space.overlaps(kernels)
            best.offer(rows[None, overlaps.argmax()], overlaps.max())
        yield 1e-4 + 1e-6 * size + 2e-9 * (space.slots + 4) * space.points * len(rows)
    if pool:
        rows, kernels = map(np.concatenate, zip(*pool))
        for chosen in _batches(
            itertools.combinations_with_replacement(range(len(rows)), space.kinds), size
        ):
            overlaps = space.overlaps(kernels[chosen].prod(1))
            best.offer(rows[chosen[overlaps.argmax()]], overlaps.max())
            yield 1e-4 + len(chosen) * (5e-7 + 1e-9 * (space.kinds + 6) * space.points)


class _Nodes(NamedTuple):
    """Partial rulers: their marks, the pairs at each distance, and the first place that a further mark may take."""

    marks: np.ndarray
    pairs: np.ndarray
    first: np.ndarray


def _most(room: np.ndarray, counts: Iterable[int]) -> list[np.ndarray]:
    """For each count, the most that so many pairs can fill of each row's room."""
    whole = np.floor(room)
    parts = np.zeros((len(room), room.shape[1] + 1))
    np.cumsum(np.sort(whole - room, 1), 1, out=parts[:, 1:])
    units, rows = whole.sum(1), np.arange(len(room))
    return [
        np.minimum(n, units) - parts[rows, np.clip(n - units, 0, room.shape[1]).astype(int)]
        for n in counts
    ]


def _branching(space: Space, best: Best, span: int) -> Work:
    """One layer with exactly this span. Marks are placed from both ends inwards, which settles long distances first."""
    (base, unit, room), d = pair_capacities(space), space.slots
    room, order = room[: span + 1], np.arange(span + 1)
    places = np.where(order % 2, span - order // 2, order // 2)
    stack = [
        _Nodes(np.array([[0, span]]), (order == span)[None].astype(np.int32), np.zeros(1, int))
    ]
    while stack:
        marks, pairs, first = stack.pop()
        filled, size = np.minimum(pairs, room).sum(1), marks.shape[1]
        if size == d:
            best.offer(marks[None, filled.argmax()], base + unit * filled.max())
            continue
        missing = (best.overlap + TOLERANCE - base) / unit - filled
        free = np.maximum(room - pairs, 0) * (order <= span - first[:, None] // 2)
        to_come = (d * (d - 1) - size * (size - 1)) // 2
        now, later = _most(free, (to_come, to_come - size))
        live = np.flatnonzero(now > missing)
        gains, steps = np.zeros((len(live), span + 1)), np.minimum(free[live], 1)
        for column in marks[live].T:
            gains += np.take_along_axis(steps, abs(places - column[:, None]), 1)
        # By the mirror symmetry, the outermost inner mark is on the left.
        allowed = (order >= first[live, None]) & ((size > 2) | (order % 2 == 0))
        parents, chosen = np.nonzero(allowed & (gains > (missing - later)[live, None]))
        parents, step = live[parents], max(1, _BATCH // (span + 1))
        for start in reversed(range(0, len(parents), step)):
            own, new = parents[start : start + step], chosen[start : start + step]
            stack.append(_Nodes(np.column_stack([marks[own], places[new]]), pairs[own], new))
            for column in marks[own].T:
                stack[-1].pairs[np.arange(len(own)), abs(places[new] - column)] += 1
        yield 2e-4 + (span + 1) * (
            2.5e-8 * len(marks) + 5e-9 * size * len(live) + 1e-9 * len(parents)
        )


def _all_spans(space: Space, best: Best) -> Work:
    for span in range(space.span + 1):
        yield from _branching(space, best, span)


def exhaustion(space: Space, best: Best) -> Work:
    """It ends at once, with no proof, if the space is hopelessly large."""
    if space.size > (_MAX_BRANCHED if space.is_one_layer else _MAX_LISTED / space.points):
        return
    yield from (_all_spans if space.is_one_layer else _listing)(space, best)
    best.ceiling = best.overlap
