"""The exact engine against python-flint and SymPy. Every result is compared with the peer's."""

import multiprocessing
import os
import random
import resource
import sys

import cases
import flint
import flint_peer
import sympy
from timing import best_time, geometric_mean, header, row, seconds

import qfmsym as qf


def fastest_flint(gates, finish):
    """Return the time, result and name of FLINT's best spelling."""
    spellings = flint_peer.spellings(gates)

    def timed(name, threads):
        flint.ctx.threads = threads
        return *best_time(lambda: finish(spellings[name](gates)), budget=2), name

    best = min((timed(name, 1) for name in spellings), key=lambda entry: entry[0])
    # qfmsym's FFT uses threads, so FLINT may too.
    return min(best, timed(best[2], os.cpu_count()), key=lambda entry: entry[0])


def full_profiles(seed):
    header(
        "Full profiles", "kind", "case", "route", "qfmsym", "FLINT", "its best spelling", "ratio"
    )
    ratios = []
    for kind, named in cases.profile_cases(seed).items():
        for name, gates in named.items():
            ours, counts = best_time(lambda gates=gates: cases.counts(gates), budget=2)
            theirs, expected, spelling = fastest_flint(gates, flint_peer.integers)
            assert counts == [count for count in expected if count], name
            ratios.append(theirs / ours)
            route = qf.redundancy(cases.encoding(gates)).route
            row(kind, name, route, seconds(ours), seconds(theirs), spelling, f"{ratios[-1]:.1f}×")
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}×, lowest {min(ratios):.1f}×.")


def against_sympy():
    header("Against sympy.expand", "case", "qfmsym", "SymPy", "ratio")
    z = sympy.Symbol("z")

    def expanded(eigenvalues, layers):
        sympy.core.cache.clear_cache()
        f = sum(z**k for k in eigenvalues)
        # Expanding one side and mirroring it takes about half the time of expanding the whole.
        one_side = sympy.expand(f**layers)
        terms = sympy.expand(one_side * one_side.subs(z, 1 / z)).as_coefficients_dict()
        ascending = sorted(terms, key=lambda power: power.as_coeff_exponent(z)[1])
        return [int(terms[power]) for power in ascending]

    for eigenvalues, layers in [([1, 2, 3, 4, 5], 20), ([0, 1, 4, 6], 20), (list(range(8)), 10)]:
        ours, counts = best_time(lambda gates=((eigenvalues, layers),): cases.counts(gates))
        theirs, expected = best_time(lambda case=(eigenvalues, layers): expanded(*case))
        assert counts == expected
        row(f"{eigenvalues}, L={layers}", seconds(ours), seconds(theirs), f"{theirs / ours:.0f}×")


def one_coefficient(seed):
    header("One coefficient, ω = 17", "case", "qfmsym", "expanding with FLINT", "ratio")
    rng = random.Random(seed)
    named = {
        "arithmetic d=16, L=5000": [(range(16), 5000)],
        "arithmetic d=256, L=200": [(range(256), 200)],
        "{0,1,4,6}, L=3000": [([0, 1, 4, 6], 3000)],
        "16 random below 100, L=300": [(cases.random_marks(rng, 16, 100), 300)],
        "64 random below 5000, L=25": [(cases.random_marks(rng, 64, 5000), 25)],
        "400 distinct layers of 4 below 100": [
            (cases.random_marks(rng, 4, 100), 1) for _ in range(400)
        ],
    }
    for name, gates in named.items():
        ours, count = best_time(lambda gates=gates: qf.redundancy_at(cases.encoding(gates), 17))
        theirs, expected, _ = fastest_flint(gates, lambda p: int(p[p.degree() // 2 + 17]))
        assert count == expected, name
        row(name, seconds(ours), seconds(theirs), f"{theirs / ours:.1f}×")


def _peak(gates):
    """Return the rise in resident memory, and the size of the result, in bytes."""
    cases.counts([([0, 1, 4, 6, 13, 19, 20, 31, 45, 70, 71, 99], 40)])  # loads every library first
    with open("/proc/self/statm") as status:
        before = int(status.read().split()[1]) * resource.getpagesize()
    counts = cases.counts(gates)
    with open("/proc/self/status") as status:
        peak = next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    return peak - before, sys.getsizeof(counts) + sum(map(sys.getsizeof, counts))


def memory(seed):
    header("Peak memory (Linux)", "case", "list of ints", "rise in resident memory", "ratio")
    rng = random.Random(seed)
    marks = cases.random_marks(rng, 64, 1000)
    named = {
        "arithmetic d=16, L=2500": [(range(16), 2500)],
        "arithmetic d=16, L=5000": [(range(16), 5000)],
        "arithmetic d=10⁶, L=2": [(range(10**6), 2)],
        "64 random below 1000, L=220": [(marks, 220)],
        "64 random below 1000, L=440": [(marks, 440)],
        "1000 random below 500000, L=3": [(cases.random_marks(rng, 1000, 500000), 3)],
        "2000 distinct layers of 4 below 100": [
            (cases.random_marks(rng, 4, 100), 1) for _ in range(2000)
        ],
    }
    for name, gates in named.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            peak, size = pool.apply(_peak, [gates])
        row(name, f"{size / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB", f"{peak / size:.2f}×")


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    full_profiles(seed)
    against_sympy()
    one_coefficient(seed)
    memory(seed)
