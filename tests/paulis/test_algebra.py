"""The Pauli algebra against Kronecker products of explicit matrices."""

from fractions import Fraction
from functools import reduce
from itertools import combinations, product

import numpy as np
import pytest
import sympy
from scipy.linalg import hadamard
from scipy.stats import unitary_group

from qfmsym.paulis.matrices import clifford_table, string_matrix, transfer_table
from qfmsym.paulis.strings import IDENTITY, PauliString, all_strings, are_independent
from qfmsym.paulis.sums import collected, decomposed, entries, walsh

MATRICES = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}
WORDS = ["".join(letters) for letters in product("IXYZ", repeat=3)]


def explicit(letters):
    return reduce(np.kron, [MATRICES[letter] for letter in letters])


def test_letters_and_matrices():
    assert [string.letters(3) for string in all_strings(3)] == WORDS
    for word in WORDS:
        assert np.array_equal(string_matrix(PauliString.of(word), 3), explicit(word))
    assert PauliString.of("") == IDENTITY


def test_every_product():
    matrices = {word: explicit(word) for word in WORDS}
    for first, second in product(WORDS, repeat=2):
        expected = matrices[first] @ matrices[second]
        turns, string = PauliString.of(first).times(PauliString.of(second))
        assert np.array_equal(1j**turns * matrices[string.letters(3)], expected)
        commute = np.array_equal(expected, matrices[second] @ matrices[first])
        assert PauliString.of(first).commutes(PauliString.of(second)) == commute


def test_moving_letters():
    wide = PauliString.of("XYZ").placed([0, 4, 2])
    assert wide.letters(5) == "YIZIX"
    assert wide.gathered([2, 1, 0, 4]).letters(4) == "ZIXY"
    assert wide.replaced([4, 3], PauliString.of("IY")).letters(5) == "IYZIX"


def test_independence():
    for a, b, c in combinations(all_strings(2)[1:], 3):
        assert are_independent([a, b, c]) == (a.times(b)[1] != c)
    assert not are_independent([IDENTITY])


@pytest.mark.parametrize("qubits", range(5))
def test_walsh(qubits):
    values = np.random.default_rng(qubits).integers(-9, 9, 2**qubits)
    assert walsh(values.tolist()) == (hadamard(2**qubits) @ values).tolist()


def test_decomposition_in_floats():
    matrix = unitary_group.rvs(8, random_state=0)
    terms = decomposed(dict(np.ndenumerate(matrix)), 3, 1j)
    for word in WORDS:
        assert terms[PauliString.of(word)] == pytest.approx(np.trace(explicit(word) @ matrix) / 8)
    assert entries(terms, 3, 1j) == pytest.approx(dict(np.ndenumerate(matrix)))


def test_sums_with_exact_coefficients():
    a = sympy.Symbol("a")
    xy, zi, yy = map(PauliString.of, ["XY", "ZI", "YY"])
    terms = collected([(xy, a), (zi, Fraction(1, 3)), (yy, a), (xy, 2), (yy, -a)])
    assert terms == {xy: a + 2, zi: Fraction(1, 3)}
    found = decomposed(entries(terms, 2, sympy.I), 2, sympy.I)
    assert collected((string, value.expand()) for string, value in found.items()) == terms


def test_transfer_table():
    left, right = unitary_group.rvs(4, 2, random_state=1)
    table = transfer_table([(left, right)], 2)
    matrices = [explicit(word) for word in product("IXYZ", repeat=2)]
    for (row, p), (column, q) in product(enumerate(matrices), repeat=2):
        assert table[row, column] == pytest.approx(np.trace(p @ left @ q @ right.conj().T) / 4)


def test_clifford_table():
    gate = np.eye(4)[[0, 1, 3, 2]] @ np.kron(hadamard(2) / 2**0.5, np.diag([1, 1j]))
    table = clifford_table(gate)
    assert len(table) == 16
    for string, (sign, image) in table.items():
        expected = gate.conj().T @ explicit(string.letters(2)) @ gate
        assert np.allclose(sign * explicit(image.letters(2)), expected)
    assert clifford_table(np.diag([1, 1j**0.5])) is None
