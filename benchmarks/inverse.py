"""`realize` against factoring and backtracking; `design` against evolution and CP-SAT.

The argument is a seed for the encodings and the targets.
"""

import itertools
import random
import sys
import time
from collections import Counter
from functools import partial

import numpy as np
from flint import fmpz_poly
from ortools.sat.python import cp_model
from scipy.optimize import differential_evolution
from timing import best_time, geometric_mean, header, row, seconds

import qfmsym as qf

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0
SECONDS = 3
PATIENCE = 5


def factored(profile):
    top = max(profile)
    return fmpz_poly([profile.get(k, 0) for k in range(-top, top + 1)]).factor()


def backtracked(profile):
    """Skiena's search for all solutions, with equal marks tried in one order only.

    It gives up after PATIENCE seconds.
    """
    d, span, end = round(sum(profile.values()) ** 0.5), max(profile), time.perf_counter() + PATIENCE
    left = [(profile[0] - d) // 2] + [profile.get(k, 0) for k in range(1, span + 1)]
    left[span] -= 1
    marks, found = [0, span], []

    def search(longest):
        if len(marks) == d:
            return found.append(sorted(marks))
        while not left[longest]:
            longest -= 1
        near = [span - longest] * (len(marks) == 2 or marks[-1] != longest)
        for mark in near + [longest] * (len(marks) > 2 and [longest] != near):
            done = 0
            for other in marks:
                if not left[distance := abs(mark - other)]:
                    break
                left[distance] -= 1
                done += 1
            if done == len(marks) and time.perf_counter() < end:
                marks.append(mark)
                search(longest)
                marks.pop()
            for other in marks[:done]:
                left[abs(mark - other)] += 1

    search(span)
    return found


def realized(d, span, peer, choose):
    marks = sorted([0, span, *(choose.randrange(span + 1) for _ in range(d - 2))])
    profile, mirrored = (
        dict(Counter(a - b for a in marks for b in marks)),
        [span - mark for mark in reversed(marks)],
    )
    ours, found = best_time(partial(qf.realize, profile), most=20)
    theirs, expected = best_time(partial(peer, profile))
    assert min(marks, mirrored) in [each.eigenvalues() for each in found]
    assert peer is factored or theirs > PATIENCE or marks in expected or mirrored in expected
    return ours, theirs, theirs / ours


def realizing():
    header("realize", "marks, span", "profiles", "qfmsym", "against", "its time", "ratio", "lowest")
    choose = random.Random(SEED)
    for d, span, count, peer in (
        (64, 4000, 2, factored),
        (100, 40, 15, backtracked),
        (200, 100, 15, backtracked),
    ):
        ours, theirs, ratios = zip(*(realized(d, span, peer, choose) for _ in range(count)))
        cells = (
            seconds(geometric_mean(ours)),
            "FLINT" if peer is factored else "backtracking",
            seconds(geometric_mean(theirs)),
        )
        row(f"{d}, {span}", count, *cells, f"{geometric_mean(ratios):.0f}×", f"{min(ratios):.0f}×")


def targets():
    """Each as (name, d, layers, max_span, shares from −K to K)."""
    generator = np.random.default_rng(SEED)
    shapes = {
        "flat": lambda x: np.ones(len(x)),
        "bell": lambda x: np.exp(-4 * x**2),
        "band": lambda x: np.exp(-30 * (x - generator.uniform(0.3, 0.7)) ** 2),
        "random": lambda x: generator.random(len(x)),
        "sparse": lambda x: (generator.random(len(x)) < 0.3) + (x == 1) * 1.0,
    }
    for i, (d, name) in enumerate(itertools.product((4, 8, 16, 32), shapes)):
        layers, top = 1 + (i % 4 == 3), int(generator.integers(2 * d, 6 * d))
        half = shapes[name](np.arange(top + 1) / top)
        shares = np.concatenate([half[:0:-1], half])
        yield name, d, layers, 3 * top // (2 * layers), shares / shares.sum()


def evolved(d, layers, span, shares, updating):
    """Return the least distance within SECONDS, and when it was reached.

    The search starts again whenever it has converged.
    """
    top, size = len(shares) // 2, 2 * max(len(shares), 2 * layers * span + 1)
    size, start, record = 1 << (size // 2).bit_length(), time.perf_counter(), [1.0, 0.0]
    masses = shares[top:] * np.where(np.arange(top + 1), 2, 1)

    def distances(marks):
        rows = np.atleast_2d(marks.T).astype(int)
        places = (rows + size * np.arange(len(rows))[:, None]).ravel()
        waves = np.fft.rfft(np.bincount(places, minlength=size * len(rows)).reshape(-1, size) / d)
        found = np.fft.irfft((waves.real**2 + waves.imag**2) ** layers)[:, : top + 1]
        found[:, 1:] *= 2
        values = 1 - np.minimum(found, masses).sum(1)
        if (now := time.perf_counter() - start) > SECONDS:
            raise TimeoutError
        if values.min() < record[0] - 1e-12:
            record[:] = values.min(), now
        return values if marks.ndim > 1 else values[0]

    options = {
        "integrality": [True] * d,
        "polish": False,
        "tol": 0,
        "maxiter": 10**6,
        "updating": updating,
    }
    for seed in itertools.count():
        try:
            differential_evolution(
                distances, [(0, span)] * d, seed=seed, vectorized=updating == "deferred", **options
            )
        except TimeoutError:
            return record


def designing():
    columns = f"in {SECONDS / 10} s", f"in {SECONDS} s", "lower bound", "evolution", "reached after"
    header("design", "target", "d, layers, max_span", *columns)
    for name, d, layers, span, shares in targets():
        quick, full = (
            qf.design(shares, d, layers, span, limit, progress=False)
            for limit in (SECONDS / 10, SECONDS)
        )
        theirs, when = min(
            evolved(d, layers, span, shares, updating) for updating in ("deferred", "immediate")
        )
        assert full.lower_bound <= theirs + 1e-9
        cells = (
            f"{float(each.distance):.5f}" + " (worse)" * bool(each.distance > theirs + 1e-9)
            for each in (quick, full)
        )
        bound = "proved" if full.optimal else f"{full.lower_bound:.5f}"
        row(name, f"{d}, {layers}, {span}", *cells, bound, f"{theirs:.5f}", seconds(when))


def by_cp_sat(d, span, shares):
    """Return the distance and its lower bound, for one layer of distinct eigenvalues.

    That is a smaller space than qfmsym's.
    """
    model, top, scale = cp_model.CpModel(), len(shares) // 2, 10**4
    used = [model.new_bool_var("") for _ in range(span + 1)]
    model.add(sum(used) == d)
    model.add(used[0] == 1)
    covered = []
    for k in range(1, min(top, span) + 1):
        pairs = [model.new_bool_var("") for _ in range(span + 1 - k)]
        for low, pair in enumerate(pairs):
            model.add_bool_and(used[low], used[low + k]).only_enforce_if(pair)
        covered.append(model.new_int_var(0, round(scale * d * d * shares[top + k]), ""))
        model.add(covered[-1] <= scale * sum(pairs))
    model.maximize(sum(covered))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = SECONDS, 8
    solver.solve(model)
    return [
        1 - min(1 / d, shares[top]) - 2 * value / scale / d**2
        for value in (solver.objective_value, solver.best_objective_bound)
    ]


def solving():
    header(
        "design against CP-SAT",
        "target",
        "d, max_span",
        "qfmsym",
        "bound",
        "time",
        "CP-SAT",
        "bound",
        "time",
    )
    for name, d, layers, span, shares in targets():
        if layers == 1 and name in ("flat", "random", "sparse"):
            ours, found = best_time(
                partial(qf.design, shares, d, 1, span, SECONDS, progress=False), most=1
            )
            theirs, pair = best_time(partial(by_cp_sat, d, span, shares), most=1)
            figures = (f"{float(value):.4f}" for value in (found.distance, found.lower_bound))
            row(
                name,
                f"{d}, {span}",
                *figures,
                seconds(ours),
                *(f"{value:.4f}" for value in pair),
                seconds(theirs),
            )


if __name__ == "__main__":
    realizing()
    designing()
    solving()
