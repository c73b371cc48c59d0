"""Marks on a line from their distances, by backtracking from the longest.

The longest distance that is left runs from an end. So its pairs come from new marks at that
distance from the one end or the other. This is fast when few distances repeat, however long they
are.
"""

import math
from collections.abc import Iterator, Mapping

import sympy

Marks = dict[int, int]
"""The number of eigenvalues at each position, from 0."""

_Choice = tuple[tuple[int, int], ...]
"""Positions, each with the number of marks to put there."""


class OutOfSteps(Exception):
    """The search has used its budget."""


class _Turnpike:
    """This holds the marks that are placed so far, and the pairs that are left at each distance."""

    def __init__(self, counts: Mapping[int, int], steps: float) -> None:
        self._left = dict(counts)
        self._steps = steps
        self._distances = sorted((distance for distance in counts if distance), reverse=True)
        self._marks: list[tuple[int, int]] = []

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise OutOfSteps

    def _place(self, position: int, number: int) -> bool:
        """Place ``number`` marks if all their pairs are left, and tell whether they were."""
        left = self._left
        done = 0
        for other, others in self._marks:
            distance = abs(position - other)
            rest = left.get(distance, 0) - number * others
            if rest < 0:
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
        """Give back the pairs of these marks with those at the first ``done`` positions."""
        for other, others in self._marks[:done]:
            self._left[abs(position - other)] += number * others

    def _keep(self, size: int) -> None:
        """Take the latest marks back, until ``size`` positions are left."""
        while len(self._marks) > size:
            position, number = self._marks.pop()
            self._left[0] += number**2
            self._restore(position, number, len(self._marks))

    def _ends(self) -> Iterator[_Choice]:
        """Yield the numbers of marks at the two ends, whose product is the count of the span."""
        span = self._distances[0]
        count = self._left[span]
        self._spend(math.isqrt(math.isqrt(count)))  # for factoring it
        for at_start in sympy.divisors(count):
            if at_start**2 <= count:  # or else the mirror image has this
                yield (0, at_start), (span, count // at_start)

    def _choices(self, distance: int) -> Iterator[_Choice]:
        """Yield the ways to make the pairs at ``distance`` from new marks and the two ends."""
        (_, at_start), (span, at_end) = self._marks[:2]
        count = self._left[distance]
        if 2 * distance == span:
            in_middle, remainder = divmod(count, at_start + at_end)
            if not remainder:
                yield ((distance, in_middle),)
        elif 2 * distance > span:
            # The far marks pair with the start, and the near ones with the end.
            most = math.isqrt(self._left[0])
            least_far = max(0, (count - most * at_end) // at_start)
            most_far = min(count // at_start, most)
            for far in range(least_far, most_far + 1):
                self._spend(3)
                near, remainder = divmod(count - far * at_start, at_end)
                if not remainder:
                    yield (distance, far), (span - distance, near)

    def solutions(self) -> Iterator[Marks]:
        """Yield each set of marks that uses up all the pairs."""
        distances = self._distances
        # An entry has the choices to try, the positions placed before, and its distance's index.
        stack = [(self._ends(), 0, 0)]
        while stack:
            choices, size, start = stack[-1]
            self._keep(size)
            choice = next(choices, None)
            if choice is None:
                stack.pop()
                continue
            if not all(self._place(position, number) for position, number in choice if number):
                continue
            index = start
            while index < len(distances) and not self._left[distances[index]]:
                index += 1
            self._spend(index - start)
            if index < len(distances):
                stack.append((self._choices(distances[index]), len(self._marks), index))
            elif not self._left[0]:
                yield dict(self._marks)


def by_backtracking(counts: Mapping[int, int], steps: float) -> list[Marks]:
    """Return all solutions for the counts at distances from 0 up, some with their mirror images.

    It raises `OutOfSteps` if they take more than ``steps``.
    """
    return list(_Turnpike(counts, steps).solutions())
