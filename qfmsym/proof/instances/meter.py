"""A count of work. A search stops by it and not by the clock, so load changes no verdict."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from qfmsym.symbolic.normal_form import OutOfReach

SECONDS_PER_UNIT = 5e-6  # about one operation of an `Evaluator`


class TooCostly(OutOfReach):
    """One instance is out of reach, though others may not be."""


class Meter:
    """The work done so far, and the limit that holds now."""

    def __init__(self) -> None:
        self.work = 0.0
        self._limit = math.inf

    @property
    def left(self) -> float:
        return self._limit - self.work

    @property
    def is_spent(self) -> bool:
        return self.work >= self._limit

    def charge(self, units: float) -> None:
        self.work += units
        if self.work > self._limit:
            raise TooCostly("it takes too much work")

    def budget(self, units: float) -> AbstractContextManager[None]:
        """Allow this much more work, within any budget that holds already."""
        return self._limited(min(self._limit, self.work + units))

    def unlimited(self) -> AbstractContextManager[None]:
        """Lift the limit, for work that must be finished."""
        return self._limited(math.inf)

    @contextmanager
    def _limited(self, limit: float) -> Iterator[None]:
        outer = self._limit
        self._limit = limit
        try:
            yield
        finally:
            self._limit = outer
