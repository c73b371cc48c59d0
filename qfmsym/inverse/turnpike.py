"""Marks on a line from their distances, by backtracking from the longest.

The longest distance that is left runs from an end, so its pairs are new marks at that distance from the one end or the
other. It is fast when few distances repeat, however long they are.
"""

import math
from collections.abc import Iterator, Mapping

import sympy

Marks = dict[int, int]
"""The number of eigenvalues at each position, from 0."""


class OutOfSteps(Exception):
    """The search has used its budget."""


class _Turnpike:
    def __init__(self, counts: Mapping[int, int], steps: float) -> None:
        self._left, self._steps = dict(counts), steps
        self._distances = sorted(filter(None, counts), reverse=True)
        self._marks: list[tuple[int, int]] = []

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise OutOfSteps

    def _place(self, position: int, number: int) -> bool:
        """Take the distances of new marks from those left, if they are all there."""
        left, done = self._left, 0
        for other, weight in self._marks:
            if (rest := left.get(distance := abs(position - other), 0) - number * weight) < 0:
                break
            left[distance] = rest
            done += 1
        self._spend(2 * done + 10)
        if done < len(self._marks) or left[0] < number**2:
            self._restore(position, number, done)
            return False
        left[0] -= number**2
        self._marks.append((position, number))
        return True

    def _restore(self, position: int, number: int, done: int) -> None:
        for other, weight in self._marks[:done]:
            self._left[abs(position - other)] += number * weight

    def _keep(self, size: int) -> None:
        while len(self._marks) > size:
            position, number = self._marks.pop()
            self._left[0] += number**2
            self._restore(position, number, len(self._marks))

    def _choices(self, distance: int) -> Iterator[tuple[tuple[int, int], ...]]:
        (_, low), (span, high) = self._marks[:2]
        count, most = self._left[distance], math.isqrt(self._left[0])
        if 2 * distance == span and count % (low + high) == 0:
            yield ((distance, count // (low + high)),)
        elif 2 * distance > span:
            for far in range(max(0, (count - most * high) // low), min(count // low, most) + 1):
                self._spend(3)
                near, rest = divmod(count - far * low, high)
                if not rest:
                    yield (distance, far), (span - distance, near)

    def _ends(self) -> Iterator[tuple[tuple[int, int], ...]]:
        count = self._left[span := self._distances[0]]
        self._spend(math.isqrt(math.isqrt(count)))  # for factoring it
        return (
            ((0, low), (span, count // low)) for low in sympy.divisors(count) if low**2 <= count
        )

    def solutions(self) -> Iterator[Marks]:
        stack = [(self._ends(), 0, 0)]
        while stack:
            choices, size, index = stack[-1]
            self._keep(size)
            if (choice := next(choices, None)) is None:
                stack.pop()
            elif all(self._place(position, number) for position, number in choice if number):
                start = index
                while index < len(self._distances) and not self._left[self._distances[index]]:
                    index += 1
                self._spend(index - start)
                if index < len(self._distances):
                    stack.append((self._choices(self._distances[index]), len(self._marks), index))
                elif not self._left[0]:
                    yield dict(self._marks)


def by_backtracking(counts: Mapping[int, int], steps: float) -> list[Marks]:
    """All solutions for the counts at distances from 0 up, some with their mirror images."""
    return list(_Turnpike(counts, steps).solutions())
