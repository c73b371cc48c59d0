"""OR-Tools' CP-SAT, for a few eigenvalues and a few far frequencies. Unlike branching, its time ignores the span."""

import itertools
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.util import find_spec

import numpy as np

from qfmsym.inverse.annealing import pair_capacities
from qfmsym.inverse.spaces import Best, Space, Work

_SCALE = 2**40  # of one pair's gain, so that rounding stays below the tolerance
_MAX_FREQUENCIES = {3: 300, 4: 100, 5: 20, 6: 8}  # by dimension


def suits_solver(space: Space) -> bool:
    is_sparse = np.count_nonzero(space.reachable) <= _MAX_FREQUENCIES.get(space.slots, 0)
    return bool(space.is_one_layer and is_sparse and space.size > 3e7 and find_spec("ortools"))


def solving(space: Space, best: Best) -> Work:
    from ortools.sat.python import cp_model

    (base, unit, room), model = pair_capacities(space), cp_model.CpModel()
    marks = [model.new_int_var(0, space.span if slot else 0, "") for slot in range(space.slots)]
    for low, high in itertools.pairwise(marks):
        model.add(low <= high)
    model.add(marks[1] <= marks[-1] - marks[-2])  # or its mirror image
    pairs, distances, gains = (
        list(itertools.combinations(marks, 2)),
        np.flatnonzero(room > 0).tolist(),
        [],
    )
    meets = [[model.new_bool_var("") for _ in pairs] for _ in distances]
    for distance, own in zip(distances, meets):
        for (low, high), is_met in zip(pairs, own):
            model.add(high - low == distance).only_enforce_if(is_met)
        whole, part = model.new_int_var(0, int(room[distance]), ""), model.new_bool_var("")
        model.add(whole + part <= sum(own))
        gains += [_SCALE * whole, round(room[distance] % 1 * _SCALE) * part]
    for choices in zip(*meets):
        model.add_at_most_one(choices)
    model.maximize(sum(gains))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.catch_sigint_signal = (
        1,
        False,
    )  # one worker is deterministic
    with ThreadPoolExecutor(1) as thread:
        status = thread.submit(solver.solve, model)
        try:
            while wait([status], 0.02).not_done:
                yield 0.0  # so that no other search gets a turn, which would tie the result to the clock
        finally:
            while wait([status], 0.002).not_done:
                solver.stop_search()
    if status.result() == cp_model.OPTIMAL:
        best.offer(
            np.array([list(map(solver.value, marks))]),
            base + unit * solver.objective_value / _SCALE,
        )
        best.ceiling = best.overlap
