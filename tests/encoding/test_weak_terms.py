from fractions import Fraction
from functools import reduce

import numpy as np
import pytest
import sympy

import qfmsym as qf

PAULIS = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": np.diag([1, -1])}
ISING = dict.fromkeys(["ZZII", "IZZI", "IIZZ"], 1)
ISING |= dict.fromkeys(["XIII", "IXII", "IIXI", "IIIX"], sympy.pi / 4)
HEISENBERG = dict.fromkeys(["XXI", "YYI", "ZZI", "IXX", "IYY", "IZZ"], 1)


def matrix_of(terms):
    return sum(float(c) * reduce(np.kron, map(PAULIS.get, word)) for word, c in terms.items())


def floats_of(terms):
    return {word: float(c) for word, c in terms.items()}


def counts(hamiltonian):
    return list(qf.redundancy(qf.from_hamiltonian(hamiltonian)).values())


@pytest.mark.parametrize("spelling", [floats_of, matrix_of])
@pytest.mark.parametrize(
    "terms",
    [
        ISING | {"IZII": sympy.pi / 10**10},
        ISING | {"IYII": sympy.pi / 10**9, "IIXY": sympy.pi / 10**9},
        HEISENBERG | {"ZZI": 1 + Fraction(1, 10**9)},
    ],
    ids=["a field on one qubit", "imaginary entries", "one stronger bond"],
)
def test_a_weak_term_that_adds_to_strong_entries(terms, spelling):
    assert counts(spelling(terms)) == counts(terms)


def test_a_short_decimal_far_below_the_rounding_of_the_other_floats():
    terms = ISING | {"IZII": Fraction(1, 10**20)}
    assert len(counts(terms)) > 3**4  # without it, there are four free fermions
    assert counts(floats_of(terms)) == counts(terms)
