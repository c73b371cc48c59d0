"""The limits on relations are refused with a remedy, and that remedy works."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

import qfmsym as qf
from qfmsym.encoding.numbers import coincidences, precise_relations


def test_too_many_unrelated_floats_work_on_a_common_grid(monkeypatch):
    monkeypatch.setattr(coincidences, "MAX_UNRELATED", 12)
    values = np.random.default_rng(0).normal(size=14)
    with pytest.raises(qf.TooLarge, match="common grid"):
        qf.redundancy(qf.Encoding(values))
    whole = np.rint(values * 1000).astype(int).tolist()
    profile = qf.redundancy(qf.Encoding([Fraction(k, 1000) for k in whole]))
    assert len(profile) == len({a - b for a in whole for b in whole})


def test_too_many_exact_eigenvalues_work_as_fewer_gates_or_as_floats(monkeypatch):
    monkeypatch.setattr(precise_relations, "MAX_SUMS", 8**2)
    path = np.eye(5, k=1, dtype=int) + np.eye(5, k=-1, dtype=int)
    matrices = [path + np.diag([0, 0, 0, 0, sympy.pi / k]) for k in (2, 3)]
    gates = list(map(qf.from_hamiltonian, matrices))
    with pytest.raises(qf.TooLarge, match=r"fewer distinct gates.*floats"):
        qf.redundancy(qf.stack(*gates))
    assert len(qf.spectrum(gates[0])) == 21
    floats = [qf.Encoding(np.linalg.eigvalsh(matrix.astype(float))) for matrix in matrices]
    assert len(qf.spectrum(qf.stack(*floats))) == 21**2


def test_a_frequency_too_hard_to_search_for_works_in_terms_of_the_basis():
    weights = np.random.default_rng(0).uniform(0.5, 1.5, size=30)
    encoding = qf.pauli(weights)
    with pytest.raises(qf.TooLarge, match=r"too large to search.*encoding\.basis"):
        qf.redundancy_at(encoding, float(weights[:25].sum()))
    assert qf.redundancy_at(encoding, sum(encoding.basis[:25])) == 2**5
