"""Every mapping over frequencies behaves like the dictionary of its items."""

import pickle

import numpy as np
import pytest
import sympy

import qfmsym as qf
from qfmsym.exact.frequencies.series import Series

HALF = sympy.S.Half
MAPPINGS = {
    "profile": lambda: qf.redundancy(qf.hamming(2)),
    "irrational profile": lambda: qf.redundancy(qf.pauli([1, sympy.sqrt(2)])),
    "sums": lambda: qf.eigenvalue_sums(qf.hamming(2)),
    "weights": lambda: qf.weighted_profile(qf.hamming(1, 2), [HALF, HALF]),
    "folded": lambda: qf.redundancy(qf.hamming(2)).fold(20),
}


@pytest.mark.parametrize("name", MAPPINGS)
def test_the_views_agree_with_a_dictionary(name):
    mapping = MAPPINGS[name]()
    plain = {omega: mapping[omega] for omega in mapping}
    assert list(mapping.items()) == list(plain.items())
    assert list(mapping.values()) == list(plain.values())
    assert mapping[7] == 0
    assert mapping.get(7) is None
    for item in [*plain.items(), (7, 0), (0, -1), ("no number", 0), 7, (1, 2, 3)]:
        assert (item in mapping.items()) == (item in plain.items()), item
    for value in [*plain.values(), 0, -1]:
        assert (value in mapping.values()) == (value in plain.values()), value
    assert pickle.loads(pickle.dumps(mapping)) == plain


def test_values_that_are_arrays_are_compared_whole():
    series = Series(qf.spectrum(qf.hamming(1)), np.arange(6).reshape(3, 2), np.zeros(2))
    assert (0, np.array([2, 3])) in series.items()
    assert (0, np.array([2, 4])) not in series.items()
    assert (7, np.zeros(2)) not in series.items()
    assert np.array([4, 5]) in series.values()
