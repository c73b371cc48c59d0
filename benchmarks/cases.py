"""The encodings that are timed, as lists of gates: (eigenvalues or a Pauli weight, layers)."""

import random

import qfmsym as qf


def random_marks(rng, count, below):
    return sorted(rng.sample(range(below), count))


def profile_cases(seed):
    """Return three cases of each kind, on which FLINT takes about 0.1 s, 0.6 s and 3 s.

    ``seed`` draws the random ones.
    """
    rng = random.Random(seed)

    def distinct(layers, count, below):
        return [(random_marks(rng, count, below), 1) for _ in range(layers)]

    def pauli(weights, layers):
        return [(weight, layers) for weight in weights]

    return {
        "deep and narrow": {
            "{0,1,4,6}, L=2000": [([0, 1, 4, 6], 2000)],
            "one qubit, L=30000": pauli([1], 30000),
            "arithmetic d=16, L=5000": [(range(16), 5000)],
        },
        "wide": {
            "arithmetic d=256, L=100": [(range(256), 100)],
            "arithmetic d=100000, L=4": [(range(100000), 4)],
            "arithmetic d=4096, L=80": [(range(4096), 80)],
        },
        "Pauli": {
            "weights 1,2,5, L=1500": pauli([1, 2, 5], 1500),
            "10 random weights below 50, L=150": pauli(rng.sample(range(1, 50), 10), 150),
            "ternary, 5 qubits, L=1000": pauli([1, 3, 9, 27, 81], 1000),
        },
        "random": {
            "16 below 100, L=150": [(random_marks(rng, 16, 100), 150)],
            "64 below 5000, L=35": [(random_marks(rng, 64, 5000), 35)],
            "8 below 40, L=3000": [(random_marks(rng, 8, 40), 3000)],
        },
        "mixed layers": {
            "{0,1,3} ×700, {0,2,7,11} ×500": [([0, 1, 3], 700), ([0, 2, 7, 11], 500)],
            "5 random of 6 below 30, ×250 each": [
                (random_marks(rng, 6, 30), 250) for _ in range(5)
            ],
            "d=8 ×2700, d=5 ×1800, {0,3} ×4500": [
                (range(8), 2700),
                (range(5), 1800),
                ([0, 3], 4500),
            ],
        },
        "distinct layers": {
            "250 of 4 below 100": distinct(250, 4, 100),
            "400 Pauli weights 1…400": pauli(range(1, 401), 1),
            "900 of 8 below 100": distinct(900, 8, 100),
        },
    }


def encoding(gates):
    if all(isinstance(gate, int) for gate, _ in gates):
        return qf.pauli([weight for weight, _ in gates], gates[0][1])
    return qf.stack(*(qf.Encoding(eigenvalues, layers) for eigenvalues, layers in gates))


def counts(gates):
    return list(qf.redundancy(encoding(gates)).values())
