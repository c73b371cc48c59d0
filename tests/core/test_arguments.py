"""The shared checks of arguments."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

import qfmsym as qf
from qfmsym.core import arguments

ARRAYS = [np.array([1, 1]), np.array([]), [[1], [1, 2]], sympy.Matrix([1, 2])]


@pytest.mark.parametrize("value", [True, 1, np.True_, np.int8(1), sympy.true])
def test_true_flags(value):
    assert arguments.read_flag(value, "log") is True


@pytest.mark.parametrize("value", [False, 0, None, np.False_, sympy.false])
def test_false_flags(value):
    assert arguments.read_flag(value, "log") is False


@pytest.mark.parametrize("value", [*ARRAYS, "no", 2, 0.5, sympy.Symbol("x") > 0])
def test_other_flags_are_refused(value):
    with pytest.raises(qf.QfmsymError, match="log must be True or False"):
        arguments.read_flag(value, "log")


@pytest.mark.parametrize("value", [*ARRAYS, 10**400, -(10**400), Fraction(1, 10**400), math.nan])
def test_a_rate_must_be_a_positive_float(value):
    with pytest.raises(qf.QfmsymError, match="rate must be a positive number"):
        arguments.read_positive(value, "rate")


def test_a_count_may_have_a_limit():
    assert arguments.read_count(10**400, "seed") == 10**400
    assert arguments.read_count(5.0, "steps", most=5) == 5
    with pytest.raises(qf.TooLarge, match="steps must be at most 5"):
        arguments.read_count(10**400, "steps", most=5)


def test_a_huge_memory_limit_is_no_limit():
    assert qf.redundancy(qf.hamming(1), max_bytes=10**400).total == 4
    with pytest.raises(qf.QfmsymError, match="max_bytes"):
        arguments.read_max_bytes(-(10**400))


@pytest.mark.parametrize("value", ARRAYS)
def test_an_array_is_no_choice_and_no_reporter(value):
    with pytest.raises(qf.QfmsymError, match="kind must be one of a, b"):
        arguments.read_choice(value, "kind", ["a", "b"])
    with pytest.raises(qf.QfmsymError, match="progress must be a function"):
        arguments.require_reporter(value)
