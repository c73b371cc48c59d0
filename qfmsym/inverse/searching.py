"""The searches of `design`, which take turns until one of them has a proof or the time is up."""

import heapq
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from qfmsym.inverse.annealing import annealing
from qfmsym.inverse.bounds import RELAXATION, bounding, first_ceiling
from qfmsym.inverse.exhaustion import exhaustion
from qfmsym.inverse.solver import solving, suits_solver
from qfmsym.inverse.spaces import Best, SearchSpace

_BOUNDING_SLOWNESS = 4  # the bounds get a quarter of the time of the annealing or the proof


def take_turns(
    space: SearchSpace, best: Best, seed: int, end: float, report: Callable[[], None]
) -> None:
    """Improve ``best`` until it is proved, or until the monotonic clock reaches ``end``.

    The turn goes to the search that has used the least predicted time. So a run that ends with a
    proof gives the same result on a fast machine as on a slow one.
    """
    best.bound(first_ceiling(space), RELAXATION)
    if suits_solver(space):
        proof = solving(space, best)
        delay = 0.3  # the solver keeps its turn to the end, so the others get a while first
    else:
        proof = exhaustion(space, best)
        delay = 0.002
    # An entry has the time that is used, a number that breaks ties, the slowness and the search.
    queue = [
        (0.0, 0, 1, annealing(space, best, np.random.default_rng(seed))),
        (0.0, 1, _BOUNDING_SLOWNESS, bounding(space, best)),
        (delay, 2, 1, proof),
    ]
    with closing(proof):
        while not best.is_proved and (best.found_by is None or time.monotonic() < end):
            used, number, slowness, work = heapq.heappop(queue)
            seconds = next(work, None)
            if seconds is not None:
                heapq.heappush(queue, (used + seconds * slowness, number, slowness, work))
            report()
