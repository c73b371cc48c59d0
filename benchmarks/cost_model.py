"""Fit the prices in qfmsym/exact/expansion/costs.py to this machine.

Usage: python benchmarks/cost_model.py [CPU seconds, 120 by default] [seed]

It runs every quick route on random encodings. A route's time is linear in the prices, so
least squares on the relative errors gives them. Times are CPU times, which add up
over threads: the FFT's prices are those of one core.
"""

import math
import random
import sys
import time
from collections import defaultdict
from functools import partial
from statistics import median

import numpy as np
from scipy.optimize import lsq_linear
from timing import header, row

from qfmsym.exact.expansion import routes
from qfmsym.exact.expansion.costs import NANOSECONDS
from qfmsym.exact.expansion.poly import Poly, silent, top

MAX_SECONDS = 0.3  # a route that is predicted to take longer is not run
MAX_BYTES = 3e8
PULL = 0.3  # how strongly a price stays as it is, which decides those that the runs leave open
LEAST_FACTOR = 0.1  # no price falls further, since work that is free would never be refused


def log_uniform(rng, low, high):
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def random_gate(rng, step):
    """Return a power of a run, or of a few eigenvalues over a short or a very wide span."""
    repeats = log_uniform(rng, 1, 2000)
    if rng.random() < 0.4:
        return Poly.run(step, log_uniform(rng, 2, 3000), repeats)
    span = log_uniform(rng, 3, rng.choice([100, 10**4, 10**30]))
    exponents = {0, 1, span}
    exponents.update(rng.randrange(span) for _ in range(log_uniform(rng, 1, 30)))
    return Poly(tuple(step * each for each in sorted(exponents)), (1,) * len(exponents), repeats)


def random_routes(rng):
    """Yield each route for one random encoding, with a function that runs it."""
    growth = rng.choice([1, 1, 30])  # growing steps bring in the route by carries
    polys = [random_gate(rng, growth**i) for i in range(rng.choice([1, 1, 2, 4]))]
    for route in routes.profile_routes(polys):
        yield f"profile: {route.name}", route, partial(route.run, silent)
    for route in routes.coefficient_routes(polys, rng.randrange(top(polys))):
        yield f"one count: {route.name}", route, route.run
    for route in routes.spectrum_routes(polys):
        yield f"spectrum: {route.name}", route, route.run


def nanoseconds(work):
    """Return the shorter CPU time of two runs."""
    times = []
    for _ in range(2):
        start = time.process_time_ns()
        work()
        times.append(time.process_time_ns() - start)
    return max(1, min(times))


def measure(seconds, rng):
    """Return the name of each run, and its amount of each item of work for each nanosecond."""
    names = []
    amounts = []
    end = time.process_time() + seconds
    while time.process_time() < end:
        for name, route, work in random_routes(rng):
            if route.cost.seconds < MAX_SECONDS and route.cost.bytes < MAX_BYTES:
                measured = nanoseconds(work)
                names.append(name)
                amounts.append(
                    [route.estimate.work.get(item, 0) / measured for item in NANOSECONDS]
                )
    return names, np.array(amounts)


def fit(amounts, present):
    """Return the prices that bring predicted over measured time closest to 1 in every run."""
    equations = np.vstack([amounts * present, PULL * np.eye(len(present))])
    targets = np.concatenate([np.ones(len(amounts)), np.full(len(present), PULL)])
    factors = lsq_linear(equations, targets, bounds=(LEAST_FACTOR, np.inf)).x
    return factors * present


def typical_error(amounts, prices):
    """Return the median factor between the predicted and the measured time."""
    ratios = amounts @ prices
    return f"{median(np.maximum(ratios, 1 / ratios)):.2f}×"


def main(seconds=120, seed=0):
    names, amounts = measure(float(seconds), random.Random(int(seed)))
    present = np.array(list(NANOSECONDS.values()))
    fitted = fit(amounts, present)

    header("Prices in nanoseconds", "item", "runs", "present", "fitted")
    for item, column, old, new in zip(NANOSECONDS, amounts.T, present, fitted):
        row(item, np.count_nonzero(column), f"{old:g}", f"{new:.3g}")

    by_route = defaultdict(list)
    for name, run in zip(names, amounts):
        by_route[name].append(run)
    header("Median error of the predicted time", "route", "runs", "present", "fitted")
    for name in sorted(by_route):
        runs = np.array(by_route[name])
        row(name, len(runs), typical_error(runs, present), typical_error(runs, fitted))


if __name__ == "__main__":
    main(*sys.argv[1:])
