"""Count how often floats are read right, refused, or read wrong.

Spin chains are given in each spelling, and their profiles are compared with that of the exact Pauli
sum. Unrelated random numbers must stay unrelated. The exit status is 1 if any reading is wrong.

    python benchmarks/reading_floats.py --qubits 3 4 5 6 7 8 9 --seeds 2 --random 20
"""

import argparse
import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial, reduce

import numpy as np
import scipy.linalg
import sympy

import qfmsym as qf

PAULIS = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}
MAX_ORDERED = 20_000
DECIMALS = range(6, 15)
OUTCOMES = ("right", "refused", "wrong")

MODELS = {
    "Ising": lambda g: {"ZZ": 1, "X": g},
    "Ising in two fields": lambda g: {"ZZ": 1, "X": g, "Z": sympy.S.Half},
    "Heisenberg": lambda g: {"XX": g, "YY": g, "ZZ": g},
    "Heisenberg in a field": lambda g: {"XX": 1, "YY": 1, "ZZ": 1, "Z": g},
    "XXZ": lambda g: {"XX": 1, "YY": 1, "ZZ": g},
    "XY": lambda g: {"XX": 1, "YY": g},
}


def chain(couplings: dict, qubits: int, periodic: bool = False) -> dict:
    """Repeat each term, like ``"ZZ"`` or ``"X"``, along a chain."""
    terms = {}
    for letters, coefficient in couplings.items():
        padded = letters.ljust(qubits, "I")
        for start in range(qubits if periodic else qubits - len(letters) + 1):
            terms[padded[qubits - start :] + padded[: qubits - start]] = coefficient
    return terms


def matrix_of(terms: dict) -> np.ndarray:
    matrix = sum(
        float(c) * reduce(np.kron, map(PAULIS.get, letters)) for letters, c in terms.items()
    )
    return matrix if matrix.imag.any() else matrix.real


def counts(encoding: qf.Encoding) -> list[int]:
    """List the counts by frequency or, where ordering so many frequencies is slow, by size."""
    profile = qf.redundancy(encoding)
    return list(profile.values()) if len(profile) <= MAX_ORDERED else sorted(profile._values)


def counts_as_written(values: np.ndarray) -> list[int]:
    """Count the differences of floats that are taken as the decimals that they print as."""
    return counts(qf.Encoding([Fraction(str(value)) for value in values]))


def is_only_merged(values: np.ndarray, precise: np.ndarray) -> bool:
    """Tell whether all differences that agree in ``precise`` also agree exactly in the decimals."""
    whole = np.array([int(Fraction(str(value)) * 10**16) for value in values])
    differences = np.subtract.outer(precise, precise).ravel()
    order = np.argsort(differences)
    are_equal = np.diff(differences[order]) < 1e-12
    written = np.subtract.outer(whole, whole).ravel()[order]
    return not np.diff(written)[are_equal].any()


def outcome(build: Callable[[], qf.Encoding], expected: list[int]) -> str:
    try:
        return "right" if counts(build()) == expected else "wrong"
    except qf.QfmsymError:
        return "refused"


def rounded_outcome(precise: np.ndarray, decimals: int, expected: list[int]) -> str:
    """Judge rounded eigenvalues. Sums that agree exactly in the given decimals may be merged."""
    values = precise.round(decimals)
    result = outcome(partial(qf.Encoding, values), expected)
    if result == "wrong" and is_only_merged(values, precise):
        return outcome(partial(qf.Encoding, values), counts_as_written(values))
    return result


def chain_outcomes(terms: dict) -> Iterator[tuple[str, str]]:
    """Yield each spelling of an exact Pauli sum, with the outcome of reading it."""
    exact = qf.from_hamiltonian(terms)
    expected = counts(exact)
    matrix = matrix_of(terms)
    values = np.linalg.eigvalsh(matrix)
    agrees = np.allclose(sorted(map(float, exact.eigenvalues())), values, rtol=0, atol=1e-11)
    yield "exact eigenvalues against NumPy", "right" if agrees else "wrong"

    single = matrix.astype(np.float32)
    spellings = {
        "Pauli sum of floats": partial(
            qf.from_hamiltonian, {letters: float(c) for letters, c in terms.items()}
        ),
        "matrix": partial(qf.from_hamiltonian, matrix),
        "float32 matrix": partial(qf.from_hamiltonian, single),
        "float32 matrix, widened": partial(qf.from_hamiltonian, single.astype(float)),
        "matrix, 10 decimals": partial(qf.from_hamiltonian, matrix.round(10)),
        "eigvalsh": partial(qf.Encoding, values),
        "eigvalsh, shifted and back": partial(qf.Encoding, (values + 1000) - (values[0] + 1000)),
        "float32": partial(qf.Encoding, values.astype(np.float32)),
        "float32, widened": partial(qf.Encoding, values.astype(np.float32).tolist()),
        "float32 eigensolver": partial(qf.Encoding, scipy.linalg.eigvalsh(single)),
    }
    for name, build in spellings.items():
        yield name, outcome(build, expected)
    for decimals in DECIMALS:
        yield f"{decimals:2} decimals", rounded_outcome(values, decimals, expected)


def random_outcomes(size: int, seed: int) -> Iterator[tuple[str, str]]:
    """Yield the same for unrelated eigenvalues, where only the difference 0 repeats."""
    values = np.random.default_rng([size, seed]).normal(size=size)
    side = [1] * (size * (size - 1) // 2)
    expected = [*side, size, *side]
    yield "random float64", outcome(partial(qf.Encoding, values), expected)
    yield "random float32", outcome(partial(qf.Encoding, values.astype(np.float32)), expected)
    yield (
        "random float32",
        outcome(partial(qf.Encoding, values.astype(np.float32).tolist()), expected),
    )
    for decimals in DECIMALS:
        yield "random, 6 to 14 decimals", rounded_outcome(values, decimals, expected)


def coupling(seed: int) -> sympy.Expr:
    """Draw a number from 0.3 to 1.6: a short decimal for an even seed, and otherwise irrational."""
    generator = np.random.default_rng(seed)
    if seed % 2 == 0:
        return sympy.Rational(int(generator.integers(30, 160)), 100)
    return sympy.pi * sympy.Rational(int(generator.integers(10, 50)), 100)


def cases(arguments: argparse.Namespace) -> Iterator[tuple[str, Iterator[tuple[str, str]]]]:
    for qubits, name, seed in itertools.product(arguments.qubits, MODELS, range(arguments.seeds)):
        strength = coupling(1000 * qubits + seed)
        periodic = seed % 4 >= 2
        terms = chain(MODELS[name](strength), qubits, periodic)
        yield (
            f"{name}, {qubits} qubits, g = {strength}, periodic = {periodic}",
            chain_outcomes(terms),
        )
    for size, seed in itertools.product((4, 8, 16, 32, 64, 128), range(arguments.random)):
        yield f"{size} random numbers, seed {seed}", random_outcomes(size, seed)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--qubits", type=int, nargs="*", default=range(3, 10))
    parser.add_argument(
        "--seeds", type=int, default=2, help="couplings for each chain; 3 and 4 close it to a ring"
    )
    parser.add_argument("--random", type=int, default=20, help="random lists of each size")
    parser.add_argument("--verbose", action="store_true", help="name what is refused too")
    arguments = parser.parse_args()

    table: dict[str, Counter] = defaultdict(Counter)
    for case, outcomes in cases(arguments):
        for spelling, result in outcomes:
            table[spelling][result] += 1
            if result == "wrong" or (result == "refused" and arguments.verbose):
                print(f"{result}: {case}: {spelling}", flush=True)
    table["all"] = sum(table.values(), Counter())
    print(f"| spelling | {' | '.join(OUTCOMES)} |\n|---|---|---|---|")
    for spelling, row in table.items():
        print(f"| {spelling.strip()} | {' | '.join(str(row[result]) for result in OUTCOMES)} |")
    return 1 if table["all"]["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
