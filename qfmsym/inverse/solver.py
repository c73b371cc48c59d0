"""OR-Tools' CP-SAT, for a few eigenvalues and a few far frequencies.

Unlike that of branching, its time does not grow with the span.
"""

import itertools
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from qfmsym.inverse.spaces import Best, SearchSpace, Work

if TYPE_CHECKING:
    from ortools.sat.python.cp_model import CpModel, IntVar

_SOLVER = "CP-SAT"
_SCALE = 2**40  # of one pair's gain, so that rounding stays below the tolerance
_MAX_FREQUENCIES = {3: 300, 4: 100, 5: 20, 6: 8}  # by dimension


def suits_solver(space: SearchSpace) -> bool:
    """Tell whether the solver is installed, and is the better tool for this space."""
    is_sparse = np.count_nonzero(space.reachable) <= _MAX_FREQUENCIES.get(space.slots, 0)
    return bool(space.is_one_layer and is_sparse and space.size > 3e7 and find_spec("ortools"))


def _add_marks(model: "CpModel", space: SearchSpace) -> list["IntVar"]:
    """Add the eigenvalues to the model, ascending from 0."""
    marks = [model.new_int_var(0, space.span if slot else 0, "") for slot in range(space.slots)]
    for low, high in itertools.pairwise(marks):
        model.add(low <= high)
    model.add(marks[1] <= marks[-1] - marks[-2])  # or else its mirror image has this
    return marks


def _maximize_filling(model: "CpModel", marks: list["IntVar"], room: np.ndarray) -> None:
    """Make the model maximise how much of the ``room`` at each distance its pairs fill."""
    pairs = list(itertools.combinations(marks, 2))
    distances = np.flatnonzero(room > 0).tolist()
    meets = [[model.new_bool_var("") for _ in pairs] for _ in distances]
    gains = []
    for distance, met_by in zip(distances, meets):
        for (low, high), is_met in zip(pairs, met_by):
            model.add(high - low == distance).only_enforce_if(is_met)
        whole_pairs = model.new_int_var(0, int(room[distance]), "")
        partial_pair = model.new_bool_var("")
        model.add(whole_pairs + partial_pair <= sum(met_by))
        gains.append(_SCALE * whole_pairs)
        gains.append(round(room[distance] % 1 * _SCALE) * partial_pair)
    for distances_of_pair in zip(*meets):
        model.add_at_most_one(distances_of_pair)
    model.maximize(sum(gains))


def solving(space: SearchSpace, best: Best) -> Work:
    """Run the solver in a thread, which stops when this search is closed."""
    from ortools.sat.python import cp_model

    base, unit, room = space.pair_capacities()
    model = cp_model.CpModel()
    marks = _add_marks(model, space)
    _maximize_filling(model, marks, room)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # which is deterministic
    solver.parameters.catch_sigint_signal = False
    with ThreadPoolExecutor(1) as thread:
        status = thread.submit(solver.solve, model)
        try:
            while wait([status], 0.02).not_done:
                yield 0.0  # a turn for another search would tie the result to the clock
        finally:
            while wait([status], 0.002).not_done:
                solver.stop_search()
    if status.result() == cp_model.OPTIMAL:
        state = np.array([[solver.value(mark) for mark in marks]])
        best.offer(state, base + unit * solver.objective_value / _SCALE, _SOLVER)
        best.prove(_SOLVER)
