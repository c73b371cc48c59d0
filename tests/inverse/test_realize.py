import random
from collections import Counter, defaultdict
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product
from operator import mul

import numpy as np
import pytest
import sympy
from flint import fmpz_poly
from hypothesis import given
from hypothesis import strategies as st

import qfmsym as qf
from qfmsym.inverse.factoring import Factoring, _roots_of_unity
from qfmsym.inverse.turnpike import by_backtracking


def by_factoring(counts, seconds):
    return Factoring(counts).solutions(seconds)


def differences(marks, layers=1):
    sums = list(map(sum, product(marks, repeat=layers)))
    return Counter(a - b for a in sums for b in sums)


def canonical(marks):
    marks = sorted(marks)
    return min(tuple(m - marks[0] for m in marks), tuple(marks[-1] - m for m in reversed(marks)))


def found(profile, **options):
    return [tuple(each.eigenvalues()) for each in qf.realize(profile, **options)]


@pytest.mark.parametrize(("d", "span"), [(1, 0), (2, 5), (3, 6), (4, 8), (5, 7), (6, 8), (9, 4)])
def test_both_methods_against_exhaustive_search(d, span):
    by_profile = defaultdict(set)
    for rest in combinations_with_replacement(range(span + 1), d - 1):
        by_profile[frozenset(differences((0, *rest)).items())].add(canonical((0, *rest)))
    for profile, expected in by_profile.items():
        assert found(dict(profile)) == sorted(expected)
        half = {k: count for k, count in profile if k >= 0}
        for method in (by_backtracking, by_factoring) if len(half) > 1 else ():
            assert {canonical(Counter(marks).elements()) for marks in method(half, 1e9)} == expected


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=1, max_size=4))
def test_factoring_modulo_a_prime_agrees_with_factoring_over_the_integers(factors):
    numbers = reduce(np.convolve, [[1, *factor, 2] for factor in factors])
    half = np.convolve(numbers, numbers[::-1])[len(numbers) - 1 :].tolist()
    solutions = []
    for scale in (1, 2**30):  # multiplicities this large are beyond the prime
        each = by_factoring({k: count * scale**2 for k, count in enumerate(half) if count}, 60)
        rows = ([marks.get(k, 0) // scale for k in range(len(half))] for marks in each)
        solutions.append({tuple(min(row, row[::-1])) for row in rows})
    assert solutions[0] == solutions[1]
    assert min(tuple(numbers), tuple(numbers[::-1])) in solutions[0]


@given(
    st.lists(st.integers(1, 60), max_size=6),
    st.sampled_from([[1], [1, 3, 1], [2, 0, 1], [1, 0, 0, 0, -3, 0, 0, 0, 1]]),
)
def test_roots_of_unity_are_taken_out_whole(orders, other):
    cyclotomic = reduce(mul, map(fmpz_poly.cyclotomic, set(orders)), fmpz_poly([1]))
    assert _roots_of_unity(cyclotomic * fmpz_poly(other)) == cyclotomic


def test_wide_profiles_of_equal_spacing_or_of_rotations():
    for encoding in qf.arithmetic(5040), qf.pauli([3, 50, 70, 73, 120, 123, 1000, 1050]):
        assert found(qf.redundancy(encoding)) == [canonical(encoding.eigenvalues())]


def test_every_small_table_with_no_solution_gives_none():
    possible = {frozenset(differences((0, *rest)).items()) for rest in product(range(5), repeat=3)}
    for counts in product(range(5), repeat=4):
        if (rest := 16 - 2 * sum(counts)) >= 0:
            table = +Counter(
                {0: rest} | {sign * k: c for k, c in enumerate(counts, 1) for sign in (1, -1)}
            )
            assert bool(qf.realize(table)) == (frozenset(table.items()) in possible)


@given(st.lists(st.integers(0, 12), min_size=1, max_size=5), st.integers(1, 3))
def test_identical_layers(marks, layers):
    assert found(differences(marks, layers), layers=layers) == found(differences(marks))
    assert canonical(marks) in found(differences(marks))


@given(st.lists(st.integers(0, 9), min_size=1, max_size=5), st.integers(1, 3))
def test_pauli_weights(weights, layers):
    assert qf.realize(qf.redundancy(qf.pauli(weights, layers)), layers, pauli=True) == [
        qf.pauli(sorted(weights), layers)
    ]


def test_the_middle_of_a_profile_counts_too():
    profile = dict(qf.redundancy(qf.pauli([1, 2], 3)))
    profile |= {0: profile[0] + 2, 1: profile[1] - 1, -1: profile[1] - 1}
    assert qf.realize(profile, 3) == qf.realize(profile, 3, pauli=True) == []
    assert (
        qf.realize(differences([0, 1, 3]), pauli=True)
        == qf.realize(differences([0, 1, 3]), 2)
        == []
    )
    assert qf.realize(differences([0, 1]), 10**9) == []


@pytest.mark.parametrize(
    ("d", "span"), [(64, 4000), (100, 40), (200, 100), (30, 10**15), (150, 3000), (60, 200)]
)
def test_planted_encodings(d, span):
    choose = random.Random(d)
    marks = [choose.randrange(span + 1) for _ in range(d)]
    assert canonical(marks) in found(differences(marks))


def test_a_product_has_a_solution_for_each_choice_of_mirrors():
    marks = [a + b + c for a, b, c in product((0, 1, 3), (0, 7, 28), (0, 100, 500))]
    assert len(solutions := found(differences(marks))) == 4
    assert all(differences(each) == differences(marks) for each in solutions)


def test_other_frequencies():
    assert found(differences([0, Fraction(1, 2), 2])) == found(
        {k / 2: c for k, c in differences([0, 1, 4]).items()}
    )
    assert found(differences([0, Fraction(1, 2), 2])) == [(0, sympy.S.Half, 2)]
    for eigenvalues in (
        [0, 1, sympy.sqrt(2), 5],
        [(0, 0), (1, 0), (0, 2), (-1, 2)],
        [0, sympy.Symbol("a"), 3],
    ):
        profile = qf.redundancy(qf.Encoding(eigenvalues))
        assert [dict(qf.redundancy(each)) for each in qf.realize(profile)] == [dict(profile)]
    assert (
        found([1, 2, 1])
        == found(np.array([0, 1.0, 2.0, 1.0, 0]))
        == found(([1, 0, -1], [1, 2, 1]))
        == [(0, 1)]
    )


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ({0: 2, 1: 2}, "not symmetric"),
        ({-1: 1, 0: 3, 1: 1}, "square"),
        ({-1: -1, 0: 6, 1: -1}, "negative"),
        ({-1: 0.25, 0: 0.5, 1: 0.25}, "whole number"),
        ({}, "empty"),
        ({0: 0}, "square"),
        ({"1/2": 1, 0.5: 1, 0: 2}, "twice"),
        ([2, 1], "odd"),
        ("121", "maps frequencies"),
    ],
)
def test_malformed_profiles(profile, cause):
    with pytest.raises(qf.QfmsymError, match=cause):
        qf.realize(profile)
