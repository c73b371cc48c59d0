from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy import Rational

import qfmsym as qf

ENCODING = qf.pauli([0.1], 30)
GRID = np.arange(-3, 3.01, 0.1)
EXACT = [Rational(k, 10) for k in range(-30, 31)]


def test_a_grid_finds_every_count():
    profile = qf.redundancy(ENCODING)
    assert [profile[omega] for omega in GRID] == list(profile.values())
    assert [qf.redundancy_at(ENCODING, omega) for omega in GRID] == list(profile.values())
    assert [profile.spectrum.index(omega) for omega in GRID] == list(range(61))


@pytest.mark.parametrize(
    "function",
    [
        qf.laplace,
        qf.edgeworth,
        qf.cauchy_integral,
        lambda encoding, omega: float(qf.saddle_point(encoding, omega)),
        lambda encoding, omega: qf.enclose(encoding, omega).mid(),
        lambda encoding, omega: next(qf.pairs(encoding, omega)),
        lambda encoding, omega: qf.variance_at(encoding, {"Z": 1}, omega),
        lambda encoding, omega: qf.weighted_profile(encoding, [0.25, 0.75])[omega],
        lambda encoding, omega: qf.redundancy_at(qf.pauli([0.1], sympy.Symbol("L")), omega),
    ],
)
@pytest.mark.parametrize("k", [30, 33])
def test_every_function_matches_by_the_same_rule(function, k):
    assert function(ENCODING, GRID[k]) == function(ENCODING, EXACT[k]) != 0


def test_a_long_grid_and_several_features():
    deep = qf.spectrum(qf.pauli([0.1], 3000))
    assert [deep.index(omega) for omega in np.arange(-300, 300.01, 0.1)[::500]] == list(
        range(0, 6001, 500)
    )
    both = qf.per_feature(ENCODING, 2)
    assert qf.redundancy_at(both, (GRID[30], GRID[59])) == qf.redundancy(both)[0, EXACT[59]] > 0


def test_steps_on_several_axes():
    encoding = qf.pauli([0.1, sympy.sqrt(2)], 30)
    profile = qf.redundancy(encoding)
    for k in (30, 31, 59):
        omega = GRID[k] + np.sqrt(2)
        assert (
            profile[omega]
            == qf.redundancy_at(encoding, omega)
            == profile[EXACT[k] + sympy.sqrt(2)]
            > 0
        )


def test_a_folded_profile_matches_before_it_folds():
    folded = qf.redundancy(qf.hamming(1, 30)).fold(4)
    assert [folded[10 * omega] for omega in GRID] == [folded[k] for k in range(-30, 31)]


def test_single_precision_grids():
    profile = qf.redundancy(ENCODING)
    assert [profile[omega] for omega in np.arange(-3, 3.01, 0.1, dtype=np.float32)] == list(
        profile.values()
    )
    assert profile[float(np.float32(0.3))] == profile["3/10"]


def test_a_typed_or_distant_float_matches_nothing():
    assert qf.redundancy(qf.pauli([1, sympy.sqrt(2)], 30))[1.4142] == 0
    assert qf.redundancy_at(qf.pauli([1, sympy.sqrt(2)]), 1.4142135624) == 0
    assert qf.redundancy(ENCODING)[0.1 + 1e-11] == 0
    assert 1.00001 not in qf.spectrum(qf.hamming(1, 10**6))


def test_a_lattice_finer_than_floats_is_searched():
    third = Fraction(1, 3) + Fraction(1, 10**20)
    encoding = qf.pauli([1, third])
    assert qf.redundancy(encoding)[float(third)] == qf.redundancy_at(encoding, float(third)) == 2


def test_a_float_that_could_be_several_frequencies_is_an_error():
    encoding = qf.hamming(1, 10**9)
    with pytest.raises(qf.QfmsymError, match="Write it exactly"):
        qf.enclose(encoding, np.pi)
    assert qf.enclose(encoding, 3) > 0
