from functools import reduce

import numpy as np
import pytest
import scipy.sparse
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import unitary_group

import qfmsym as qf

PAULI = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}
HEISENBERG = {"XX": 1, "YY": 1, "ZZ": 1}


def matrix_of(terms):
    return sum(
        c * reduce(np.kron, [PAULI[letter] for letter in letters]) for letters, c in terms.items()
    )


@pytest.mark.parametrize(
    "given",
    [
        HEISENBERG,
        matrix_of(HEISENBERG),
        matrix_of(HEISENBERG).astype(np.complex64),
        matrix_of(HEISENBERG).real.tolist(),
        sympy.Matrix(matrix_of(HEISENBERG).real.astype(int)),
        scipy.sparse.csr_array(matrix_of(HEISENBERG)),
    ],
    ids=type,
)
def test_heisenberg(given):
    encoding = qf.from_hamiltonian(given)
    assert sorted(encoding.eigenvalues()) == [-3, 1, 1, 1]
    assert qf.redundancy(encoding) == {-4: 3, 0: 10, 4: 3}


@given(
    st.dictionaries(
        st.text("IXYZ", min_size=3, max_size=3),
        st.sampled_from([1, -1, 2, 0.5, 0.7]),
        min_size=1,
        max_size=5,
    )
)
def test_pauli_sums_against_numpy(terms):
    values = np.linalg.eigvalsh(matrix_of(terms))
    gaps = np.sort(np.subtract.outer(values, values).ravel())
    expected = np.diff([0, *np.flatnonzero(np.diff(gaps) > 1e-9) + 1, len(gaps)]).tolist()
    encoding = qf.from_hamiltonian(terms)
    assert sorted(map(float, encoding.eigenvalues())) == pytest.approx(values, abs=1e-12)
    assert list(qf.redundancy(encoding).values()) == expected


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
@pytest.mark.parametrize(
    "values", [[0, 1, 4, 6], [0, 0, 0.5, 1, 1, 2, -3, 0.1], [0, 1, 2**0.5, 1 + 2**0.5]]
)
def test_rotated_float_matrices(values, dtype):
    unitary = unitary_group.rvs(len(values), random_state=5)
    matrix = (unitary @ np.diag(values) @ unitary.conj().T).astype(dtype)
    assert list(qf.redundancy(qf.from_hamiltonian(matrix, 2)).values()) == list(
        qf.redundancy(qf.Encoding(values, 2)).values()
    )


@pytest.mark.parametrize("field", [2, 0.8372918264])
def test_an_ising_chain_is_free_fermions(field):
    terms = {"I" * q + "ZZ" + "I" * (4 - q): 1 for q in range(5)} | {
        "I" * q + "X" + "I" * (5 - q): field for q in range(6)
    }
    energies = np.linalg.svd(field * np.eye(6) + np.eye(6, k=1), compute_uv=False)
    ours, theirs = qf.redundancy(qf.from_hamiltonian(terms)), qf.redundancy(qf.pauli(2 * energies))
    assert list(ours.values()) == list(theirs.values())
    assert ours.to_numpy()[0] == pytest.approx(theirs.to_numpy()[0], abs=1e-12)


def test_large_commuting_sums_stay_factored():
    chain = {"I" * q + "ZZ" + "I" * (198 - q): 0.5 for q in range(199)}
    assert list(qf.redundancy(qf.from_hamiltonian(chain)).values()) == [
        4 * r for r in qf.redundancy(qf.hamming(199)).values()
    ]


def test_exact_and_symbolic_entries():
    a, b = sympy.symbols("a b")
    root = sympy.sqrt(a**2 + b**2)
    assert set(qf.spectrum(qf.from_hamiltonian({"X": a, "Z": b}))) == {-2 * root, 0, 2 * root}
    assert set(qf.from_hamiltonian([[0, a - sympy.I * b], [a + sympy.I * b, 0]]).eigenvalues()) == {
        root,
        -root,
    }
    assert qf.from_hamiltonian({"X": sympy.sqrt(3), "Y": 1}).eigenvalues() == [-2, 2]
    assert qf.from_hamiltonian([[10**30 + 1, 0], [0, 0.5]]).eigenvalues() == [
        10**30 + 1,
        sympy.S.Half,
    ]
    assert qf.from_hamiltonian(np.zeros((3, 3))).eigenvalues() == [0, 0, 0]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([[0, 1], [0, 0]], "Hermitian"),
        (np.array([[0, 1j], [1j, 0]]), "Hermitian"),
        (np.array([[0, 1], [1 + 1e-9, 0]]), "Hermitian"),
        (sympy.Matrix([[sympy.I, 0], [0, 1]]), "Hermitian"),
        ({"X": 1j}, "Hermitian"),
        (np.array([[np.nan, 0], [0, 1]]), "finite"),
        ([[0, 1, 2], [1, 0, 2]], "square"),
        ([[0, 1], [1]], "square"),
        ([], "square"),
        ([[0, None], [None, 0]], "real number"),
        ({}, "empty"),
        ({"XA": 1}, "I, X, Y, Z"),
        ({"X": 1, "ZZ": 1}, "same length"),
        ({"X" * 40: 1, "Z" + "I" * 39: 1}, "limit"),
    ],
)
def test_bad_hamiltonians(given, cause):
    with pytest.raises(qf.QfmsymError, match=cause):
        qf.from_hamiltonian(given)
