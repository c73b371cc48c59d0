from fractions import Fraction

import numpy as np
import pytest
import sympy

import qfmsym as qf

X, Z = np.array([[0, 1], [1, 0]]), np.diag([1, -1])


def on(gate, qubit):
    return np.kron(np.kron(np.eye(2**qubit), gate), np.eye(2 ** (2 - qubit)))


def ising_levels(field):
    """Return the levels of 3 spins in two fields. Six of them have the mean of the other two."""
    bonds = on(Z, 0) @ on(Z, 1) + on(Z, 1) @ on(Z, 2)
    fields = sum(field * on(X, qubit) + on(Z, qubit) / 2 for qubit in range(3))
    return np.linalg.eigvalsh(bonds + fields)


def splits(precise, rounded, summands):
    """Tell by brute force whether some equal sums of ``precise`` differ in the decimals."""
    whole = np.rint(rounded * 10**6).astype(int)
    sums, written = np.zeros(1), np.zeros(1, int)
    for _ in range(summands):
        sums = np.add.outer(sums, precise).ravel()
        written = np.add.outer(written, whole).ravel()
    order = np.argsort(sums)
    return np.diff(written[order])[np.diff(sums[order]) < 1e-11].any()


@pytest.mark.parametrize("shift", [0, np.e])
def test_rounded_levels_that_split_at_three_layers_are_refused(shift):
    split = 0
    for field in np.linspace(0.31, 1.57, 8):
        precise = ising_levels(field) + shift
        if splits(precise, precise.round(6), summands=6):
            split += 1
            with pytest.raises(qf.QfmsymError, match="too few digits"):
                qf.redundancy(qf.Encoding(precise.round(6), 3))
    assert split >= 3


@pytest.mark.parametrize(
    "result",
    [
        lambda encoding: qf.redundancy_at(encoding, 0),
        lambda encoding: qf.enclose(encoding, 0),
        lambda encoding: qf.laplace(encoding, 0),
        lambda encoding: qf.spectrum(qf.per_feature(encoding, 2)),
        lambda encoding: encoding.rank,
    ],
)
@pytest.mark.parametrize("layers", [3, sympy.Symbol("L")])
def test_every_result_is_refused(result, layers):
    with pytest.raises(qf.QfmsymError, match="too few digits"):
        result(qf.Encoding(ising_levels(np.pi / 4).astype(np.float32), layers))


def test_the_remedies_work():
    levels = ising_levels(np.pi / 4)
    assert len(qf.spectrum(qf.Encoding(levels, 3))) == 6557
    written = [Fraction(str(level)) for level in levels.round(6)]
    assert qf.Encoding(written, 3).rank == 1


def test_few_rounded_levels_that_repeat_are_refused():
    levels = (np.pi / 9 * np.array([0, 0, 4, 4, 6, 6, 6, 6])).round(6)
    assert 3 * levels[2] != pytest.approx(2 * levels[4], abs=1e-9)
    with pytest.raises(qf.QfmsymError, match="too few digits"):
        qf.redundancy(qf.Encoding(levels, 2))


@pytest.mark.parametrize("seed", range(3))
def test_random_coarse_numbers_stay_unrelated(seed):
    values = np.random.default_rng(seed).normal(size=8).astype(np.float32)
    assert qf.Encoding(values, 3).rank == 7
    assert qf.pauli(values, 3).rank == 8
