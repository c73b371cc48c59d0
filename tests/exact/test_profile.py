import json
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from oracles import by_flint, convolved, convolved_vectors
from sympy import Rational, sqrt

import qfmsym as qf


def check(encoding, expected):
    profile = qf.redundancy(encoding)
    assert list(profile.items()) == sorted(expected.items())
    assert qf.spectrum(encoding) == sorted(expected)
    for omega in list(expected)[:: 1 + len(expected) // 5]:
        assert profile[omega] == qf.redundancy_at(encoding, omega) == expected[omega]
    return profile


scales = st.sampled_from([0, 1, 1, 7, 10**3, 10**6, 10**12, 3 * 10**12, 10**30])
wide = st.builds(lambda a, scale, b: a * scale + b, st.integers(-3, 3), scales, st.integers(-2, 2))


@given(
    st.lists(
        st.tuples(st.lists(wide, min_size=1, max_size=3), st.integers(1, 3)), min_size=1, max_size=3
    )
)
def test_integers_of_any_spread(gates):
    encoding = qf.stack(*(qf.Encoding(*gate) for gate in gates))
    expected = convolved([values for values, layers in gates for _ in range(layers)])
    profile = check(encoding, expected)
    for omega in (1, 5, 10**6 + 30, max(expected) - 1, max(expected) + 1, max(expected) // 2):
        assert profile[omega] == qf.redundancy_at(encoding, omega) == expected[omega]


@given(
    st.lists(
        st.lists(st.tuples(*[st.integers(-3, 3)] * 3), min_size=1, max_size=4),
        min_size=1,
        max_size=3,
    )
)
def test_several_features(layers):
    check(qf.stack(*map(qf.Encoding, layers)), convolved_vectors(layers))


@given(st.lists(st.tuples(*[st.integers(-2, 2)] * 3), min_size=2, max_size=3), st.integers(1, 2))
def test_incommensurate_eigenvalues(vectors, layers):
    def value(vector):
        return vector[0] * Rational(1, 3) + vector[1] * sqrt(2) + vector[2] * sympy.cos(2)

    expected = {
        value(vector): count for vector, count in convolved_vectors([vectors] * layers).items()
    }
    profile = check(qf.Encoding(list(map(value, vectors)), layers), expected)
    assert all(profile[float(omega)] == count for omega, count in expected.items())


def test_order_is_exact_where_floats_tie():
    close = Rational(*Fraction(math.isqrt(2 * 10**80), 10**40).as_integer_ratio())
    frequencies = list(qf.spectrum(qf.pauli([close, sqrt(2)], 2)))
    assert frequencies == sorted(frequencies, key=lambda omega: sympy.N(omega, 100))


def test_features_with_irrational_frequencies_are_ordered():
    profile = qf.redundancy(qf.per_feature(qf.pauli([1, sqrt(2)]), 2))
    assert list(profile) == sorted(profile, key=lambda omega: tuple(map(float, omega)))
    assert profile[np.sqrt(2) - 1, 0] == 4


def test_wide_gap():
    assert len(check(qf.Encoding([0, 1, 10**12], 10), convolved([[0, 1, 10**12]] * 10))) == 331


@pytest.mark.parametrize("eigenvalues", [[5], [2, 2, 2], [sqrt(2), sqrt(2)]])
def test_a_single_frequency(eigenvalues):
    check(qf.Encoding(eigenvalues, 3), {0: len(eigenvalues) ** 6})


def balanced_ternary_zeros(k, digits):
    return np.base_repr(k + (3**digits - 1) // 2, 3).count("1")


@pytest.mark.parametrize("n", range(2, 7))
def test_families_from_the_literature(n):
    check(qf.hamming(n), {k: math.comb(2 * n, n - k) for k in range(-n, n + 1)})
    check(qf.binary(n), {k: 2**n - abs(k) for k in range(1 - 2**n, 2**n)})
    check(
        qf.ternary(n),
        {k: 2 ** balanced_ternary_zeros(k, n) for k in range(-(3**n // 2), 3**n // 2 + 1)},
    )
    assert qf.spectrum(qf.pauli([9**q for q in range(n)], 2, growth=3)) == range(
        -(9**n // 2), 9**n // 2 + 1
    )
    assert qf.spectrum(qf.pauli([7**q for q in range(n)], 3)) == range(-(7**n // 2), 7**n // 2 + 1)
    assert qf.spectrum(qf.pauli([*(2**q for q in range(n - 1)), 2 ** (n - 1) + 1])) == range(
        -(2**n), 2**n + 1
    )


def test_golomb_rulers():
    ruler = [0, 1, 4, 9, 11]
    assert sorted(qf.redundancy(qf.Encoding(ruler)).values()) == [1] * 20 + [5]
    assert len(qf.redundancy(qf.Encoding(ruler, 3, growth=23))) == 21**3


def test_any_spelling_of_a_frequency():
    profile = qf.redundancy(qf.pauli([0.5, sqrt(2)]))
    assert {
        profile[w]
        for w in (0.5, Fraction(1, 2), sympy.S.Half, np.float32(0.5), "1/2", sympy.Float(0.5))
    } == {2}
    assert {
        profile[w] for w in (sqrt(2), np.sqrt(2), np.sqrt(np.float32(2)), sqrt(3 + sqrt(8)) - 1)
    } == {2}
    assert {
        profile[w]
        for w in (1.4142, np.sqrt(2) + 1e-12, 1, sqrt(3), sympy.Symbol("a"), 1e300, 10**400)
    } == {0}
    assert qf.redundancy_at(profile.encoding, np.sqrt(2) - 0.5) == 1
    assert qf.redundancy(qf.pauli([np.sqrt(2), 1]))[sqrt(2) + 1] == 1
    assert qf.redundancy(qf.pauli([np.pi]))[sympy.pi] == 1
    assert qf.redundancy(qf.pauli([Rational(-9072, 12245)]))[9072 / 12245] == 1


def test_mapping_behaviour():
    profile = qf.redundancy(qf.Encoding([0, 1, 4]))
    assert (profile[2], 2 in profile, profile.get(2), profile.get(3), None in profile) == (
        0,
        False,
        None,
        1,
        False,
    )
    assert (0, 3) in profile.items() and (2, 0) not in profile.items()
    assert {type(value) for item in profile.items() for value in item} == {int}
    assert profile.spectrum[1:3] == [-3, -1] and profile.spectrum[-1] == 4
    with pytest.raises(qf.QfmsymError, match="single number"):
        profile[1, 2]


def test_an_ambiguous_float_is_an_error():
    profile = qf.redundancy(qf.pauli([sqrt(2), Rational(141421356, 10**8)], 2))
    with pytest.raises(qf.QfmsymError, match="within rounding"):
        profile[np.sqrt(np.float32(8))]


def test_to_numpy_and_as_expr():
    z = sympy.Symbol("z")
    profile = qf.redundancy(qf.pauli([0.5, 1]))
    assert (
        profile.as_expr(z) == ((z**sympy.S.Half + 2 + z**-sympy.S.Half) * (z + 2 + 1 / z)).expand()
    )
    frequencies, values = profile.to_numpy()
    assert frequencies.tolist() == [k / 2 for k in range(-3, 4)]
    assert (
        (values * 16).tolist()
        == profile.to_numpy(normalized=False)[1].tolist()
        == [1, 2, 3, 4, 3, 2, 1]
    )
    assert qf.redundancy(qf.per_feature(qf.hamming(1), 2)).to_numpy()[0].shape == (9, 2)
    assert qf.redundancy(qf.hamming(1, 600)).to_numpy()[1][600] == pytest.approx(
        0.023028145, abs=1e-9
    )


def test_counts_past_the_int_to_text_limit():
    encoding = qf.hamming(1, 7500)
    profile = qf.redundancy(encoding)
    assert profile[0] == math.comb(15000, 7500)
    for count in (profile[0], max(profile.values()), qf.redundancy_at(encoding, 0), encoding.total):
        assert isinstance(count, int)
        assert len(str(count)) > 4300
        assert (
            repr(count)
            == f"{count}"
            == f"{count:d}"
            == f"{count:,}".replace(",", "")
            == qf.latex(count)
        )
        assert str(pickle.loads(pickle.dumps(count))) == str(count)
    assert json.loads(qf.to_json(profile))["redundancy"]["0"] == str(profile[0])
    assert len(repr(profile)) < 300 and len(profile._repr_latex_()) < 1500


def test_an_edge_count_of_a_very_deep_encoding():
    layers = 10**12
    assert qf.redundancy_at(qf.Encoding([0, 1, 4, 6], layers), 6 * layers - 1) == layers
    assert qf.redundancy_at(qf.arithmetic(5, layers), 4 * layers - 2) == math.comb(
        2 * layers + 1, 2
    )


def test_progress_rises_to_one():
    for gates in [([0, 1, 4, 6], 1500)], [([0, 3, 8, 20, 21, 37, 50, 61, 77, 90, 94, 99], 70)]:
        seen = []
        assert qf.redundancy(qf.Encoding(*gates[0]), progress=seen.append) == by_flint(gates)
        assert len(seen) > 3 and seen[-1] == 1
        assert np.diff(seen).min() > -1e-9


def test_floats_beside_symbols():
    a = sympy.Symbol("a")
    for encoding, omega, count in [
        (qf.pauli([a, np.pi], 2), 2 * np.pi, 6),
        (qf.pauli([a, sqrt(2), 1]), a + np.sqrt(2) - 1, 1),
        (qf.pauli([a, np.sqrt(2)]), sqrt(2), 2),
        (qf.pauli([np.pi * a, 2 * np.pi * a]), 3 * np.pi * a, 1),
        (qf.pauli([a, 1]), a**2, 0),
    ]:
        assert qf.redundancy(encoding)[omega] == qf.redundancy_at(encoding, omega) == count


def test_computed_floats_find_the_centre_and_whole_ones_are_exact():
    profile = qf.redundancy(qf.pauli([0.1, 0.2, 0.3]))
    assert [profile[omega] for omega in np.arange(-0.6, 0.61, 0.1)] == list(profile.values())
    assert (profile[0.1 + 0.2 - 0.3], profile[1e-20]) == (10, 0)
    assert (profile.spectrum.index(0.1), profile.spectrum.count(0.1)) == (7, 1)
    assert 1e15 not in qf.redundancy(qf.Encoding([0, 10**15 + 1]))


def test_one_count_of_a_spectrum_too_large_to_list():
    roots = qf.pauli([sqrt(2), sqrt(3), sqrt(5)], 2000)
    assert qf.redundancy_at(roots, 1) == qf.redundancy_at(roots, sqrt(7)) == 0
    assert qf.redundancy_at(roots, sqrt(5 + sqrt(24))) == math.comb(4000, 1999) ** 2 * math.comb(
        4000, 2000
    )
    weights = np.random.default_rng(0).normal(size=20)
    assert qf.redundancy_at(qf.pauli(weights), weights[0] - weights[7]) == 2**18
