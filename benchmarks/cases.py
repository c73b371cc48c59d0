"""The encodings that are timed. Each is a list of gates: (eigenvalues or a Pauli weight, layers)."""

import random

import qfmsym as qf


def random_marks(rng, count, below):
    return sorted(rng.sample(range(below), count))


def profile_cases(seed):
    """Three cases of each kind, from about 0.05 s to 10 s in FLINT. ``seed`` draws the random ones."""
    rng = random.Random(seed)

    def distinct(layers, count, below):
        return [(random_marks(rng, count, below), 1) for _ in range(layers)]

    def pauli(weights, layers):
        return [(weight, layers) for weight in weights]

    return {
        "deep and narrow": {
            "one qubit, L=20000": pauli([1], 20000),
            "{0,1,4,6}, L=2000": [([0, 1, 4, 6], 2000)],
            "arithmetic d=16, L=1000": [(range(16), 1000)],
        },
        "wide": {
            "arithmetic d=256, L=100": [(range(256), 100)],
            "arithmetic d=4096, L=40": [(range(4096), 40)],
            "arithmetic d=100000, L=3": [(range(100000), 3)],
        },
        "Pauli": {
            "weights 1,2,5, L=1000": pauli([1, 2, 5], 1000),
            "ternary, 5 qubits, L=200": pauli([1, 3, 9, 27, 81], 200),
            "10 random weights below 50, L=60": pauli(rng.sample(range(1, 50), 10), 60),
        },
        "random": {
            "16 below 100, L=150": [(random_marks(rng, 16, 100), 150)],
            "8 below 40, L=1000": [(random_marks(rng, 8, 40), 1000)],
            "64 below 5000, L=25": [(random_marks(rng, 64, 5000), 25)],
        },
        "mixed layers": {
            "{0,1,3} ×700, {0,2,7,11} ×500": [([0, 1, 3], 700), ([0, 2, 7, 11], 500)],
            "d=8 ×900, d=5 ×600, {0,3} ×1500": [(range(8), 900), (range(5), 600), ([0, 3], 1500)],
            "5 random of 6 below 30, ×150 each": [(random_marks(rng, 6, 30), 150) for _ in range(5)],
        },
        "distinct layers": {
            "300 of 4 below 100": distinct(300, 4, 100),
            "800 of 8 below 64": distinct(800, 8, 64),
            "500 Pauli weights 1…500": pauli(range(1, 501), 1),
        },
    }


def encoding(gates):
    if all(isinstance(gate, int) for gate, _ in gates):
        return qf.pauli([weight for weight, _ in gates], gates[0][1])
    return qf.stack(*(qf.Encoding(eigenvalues, layers) for eigenvalues, layers in gates))


def counts(gates):
    return list(qf.redundancy(encoding(gates)).values())
