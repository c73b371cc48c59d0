"""Searches that leave nothing out. When one ends, the best state is proved."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from qfmsym.inverse.spaces import TOLERANCE, Best, SearchSpace, Work

LISTING = "listing"
_BRANCHING = "branch and bound"
_BATCH = 1 << 16  # array entries in one slice
_MAX_LISTED = 3e10  # states times angles
_MAX_BRANCHED = 1e13  # states, of which few are visited


def _batches(rows: Iterable[tuple[int, ...]], size: int) -> Iterator[np.ndarray]:
    remaining = iter(rows)
    while batch := list(itertools.islice(remaining, size)):
        yield np.array(batch)


def _listing(space: SearchSpace, best: Best) -> Work:
    """Rate every layer. If the layers may differ, rate every combination of them instead."""
    size = max(1, _BATCH // space.points)
    all_rows = []
    all_kernels = []
    for rows in _batches(space.layers(), size):
        if not space.pauli and space.slots > 2:
            # Of a layer and its mirror image, keep the one whose first gap is not the wider.
            rows = rows[rows[:, 1] <= rows[:, -1] - rows[:, -2]]
        kernels = space.kernels(space.joined(space.waves(rows)))
        if space.kinds > 1:
            all_rows.append(rows)
            all_kernels.append(kernels)
        elif len(rows):
            overlaps = space.overlaps(kernels)
            best.offer(rows[None, overlaps.argmax()], overlaps.max(), LISTING)
        yield 1e-4 + 1e-6 * size + 2e-9 * (space.slots + 4) * space.points * len(rows)
    if space.kinds == 1:
        return

    rows = np.concatenate(all_rows)
    kernels = np.concatenate(all_kernels)
    combinations = itertools.combinations_with_replacement(range(len(rows)), space.kinds)
    for chosen in _batches(combinations, size):
        overlaps = space.overlaps(kernels[chosen].prod(1))
        best.offer(rows[chosen[overlaps.argmax()]], overlaps.max(), LISTING)
        yield 1e-4 + len(chosen) * (5e-7 + 1e-9 * (space.kinds + 6) * space.points)


class _Rulers(NamedTuple):
    """This holds a batch of partial rulers, with a row for each."""

    marks: np.ndarray
    pairs: np.ndarray  # at each distance
    first: np.ndarray  # the index of the first place that a further mark may take

    def extended(self, parents: np.ndarray, indices: np.ndarray, places: np.ndarray) -> "_Rulers":
        """Return the rulers ``parents``, each with one more mark at ``places[index]``."""
        old_marks = self.marks[parents]
        new_marks = places[indices]
        pairs = self.pairs[parents]
        rows = np.arange(len(parents))
        for column in old_marks.T:
            pairs[rows, abs(new_marks - column)] += 1
        return _Rulers(np.column_stack([old_marks, new_marks]), pairs, indices)


def _most_filled(room: np.ndarray, counts: Iterable[int]) -> list[np.ndarray]:
    """For each count, return the most that so many pairs can fill of each row's room.

    The pairs take the whole units of room first, and then the largest fractions.
    """
    rows, distances = room.shape
    whole = np.floor(room)
    units = whole.sum(1)
    negated_fractions = np.zeros((rows, distances + 1))  # negated, so the largest sort first
    np.cumsum(np.sort(whole - room, 1), 1, out=negated_fractions[:, 1:])
    filled = []
    for count in counts:
        left_over = np.clip(count - units, 0, distances).astype(int)
        filled.append(np.minimum(count, units) - negated_fractions[np.arange(rows), left_over])
    return filled


def _gains(marks: np.ndarray, free: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bound the room that one more mark fills, for each ruler and each place."""
    gains = np.zeros(free.shape)
    for_one_pair = np.minimum(free, 1)
    for column in marks.T:
        gains += np.take_along_axis(for_one_pair, abs(places - column[:, None]), 1)
    return gains


def _branching(space: SearchSpace, best: Best, span: int) -> Work:
    """Search the single layers that have exactly this span.

    Marks are placed from both ends inwards, which settles the long distances first.
    """
    base, unit, room = space.pair_capacities()
    room = room[: span + 1]
    indices = np.arange(span + 1)
    places = np.where(indices % 2, span - indices // 2, indices // 2)  # 0, span, 1, span − 1, …
    batch = max(1, _BATCH // (span + 1))
    end_to_end = np.zeros((1, span + 1), np.int32)
    end_to_end[0, span] = 1
    stack = [_Rulers(np.array([[0, span]]), end_to_end, np.zeros(1, int))]
    while stack:
        rulers = stack.pop()
        marks, pairs, first = rulers
        size = marks.shape[1]
        filled = np.minimum(pairs, room).sum(1)
        if size == space.slots:
            best.offer(marks[None, filled.argmax()], base + unit * filled.max(), _BRANCHING)
            continue

        # A ruler stays alive while the pairs to come could fill what it lacks to be the best.
        lacking = (best.overlap + TOLERANCE - base) / unit - filled
        free = np.maximum(room - pairs, 0)
        longest_to_come = span - first[:, None] // 2
        free[indices > longest_to_come] = 0
        to_come = (space.slots * (space.slots - 1) - size * (size - 1)) // 2
        by_all, after_next_mark = _most_filled(free, (to_come, to_come - size))
        alive = np.flatnonzero(by_all > lacking)

        needed = (lacking - after_next_mark)[alive, None]
        allowed = indices >= first[alive, None]
        if size == 2:  # by the mirror symmetry, the outermost inner mark is on the left
            allowed &= indices % 2 == 0
        rows, chosen = np.nonzero(allowed & (_gains(marks[alive], free[alive], places) > needed))
        parents = alive[rows]
        for start in reversed(range(0, len(parents), batch)):
            part = slice(start, start + batch)
            stack.append(rulers.extended(parents[part], chosen[part], places))
        per_distance = 2.5e-8 * len(marks) + 5e-9 * size * len(alive) + 1e-9 * len(parents)
        yield 2e-4 + (span + 1) * per_distance


def exhaustion(space: SearchSpace, best: Best) -> Work:
    """Search the whole space. If it is hopelessly large, end at once with no proof."""
    if space.is_one_layer:
        if space.size <= _MAX_BRANCHED:
            for span in range(space.span + 1):
                yield from _branching(space, best, span)
            best.prove(_BRANCHING)
    elif space.size <= _MAX_LISTED / space.points:
        yield from _listing(space, best)
        best.prove(LISTING)
