from fractions import Fraction

import numpy as np
import pytest

import qfmsym as qf


def size(encoding):
    return len(qf.spectrum(encoding))


def assert_grid_is_not_split(values):
    """Check that an even grid is read as one, or is refused with a remedy that works."""
    try:
        found = size(qf.Encoding(values))
    except qf.QfmsymError as error:
        assert "Fraction(str(x))" in str(error)
        written = [Fraction(str(x)) for x in values]
        assert size(qf.Encoding(written)) == len({a - b for a in written for b in written})
    else:
        assert found == 2 * len(values) - 1


def test_differences_that_keep_few_bits_are_merged():
    energies = 1e8 * np.e + 0.01 * np.arange(9)
    assert size(qf.Encoding(energies - energies.mean())) == 17


@pytest.mark.parametrize("offset", [1e8, 1e9, 1e10, 1e11])
@pytest.mark.parametrize("step", [0.01, 0.1, 1 / 3])
@pytest.mark.parametrize("count", [4, 9, 20])
def test_differences_of_far_larger_numbers_are_never_split(offset, step, count):
    energies = offset * np.e + step * np.arange(count)
    assert_grid_is_not_split(energies - energies.mean())


@pytest.mark.parametrize("weights", [[1 / 3, 2 / 3, 1], [0.1, 0.2, 0.3]])
def test_single_precision_times_a_whole_number_is_merged(weights):
    assert size(qf.pauli(3 * np.float32(weights).astype(float))) == 13
    assert size(qf.pauli((3 * np.float32(weights)).astype(float))) == 13


@pytest.mark.parametrize("factor", [3, 5, 10, 0.1, np.pi])
@pytest.mark.parametrize("denominator", [3, 10, 11])
@pytest.mark.parametrize("count", [4, 5, 8])
def test_scaled_single_precision_is_never_split(factor, denominator, count):
    grid = np.float32(np.arange(1, count + 1) / denominator)
    assert_grid_is_not_split(factor * grid.astype(float))


@pytest.mark.parametrize("offset", [10.3, 100.7])
@pytest.mark.parametrize("step", [0.3, 1 / 3])
def test_arithmetic_in_single_precision_is_never_split(offset, step):
    energies = np.float32(offset + step * np.arange(5))
    assert_grid_is_not_split((3 * (energies[1:] - energies[0])).astype(float))


@pytest.mark.parametrize("step", [1 / 3, 0.1, 0.7, np.pi])
@pytest.mark.parametrize("count", [3, 6, 20])
def test_widened_half_precision_is_never_split(step, count):
    assert_grid_is_not_split(np.float16(step * np.arange(1, count + 1)).tolist())


@pytest.mark.parametrize(
    "values",
    [
        [0.375, 0.625, 1.0625],
        [100.5, 200.5, 300.5, 401.5],
        [1.0, 1 + 2**-12, 1 + 2**-11],
        [1.0, 2.0, 3 + 2**-16],
        [0.75**k for k in range(8)],
        *(np.random.default_rng(0).integers(1, 2000, (10, 5)) / 1024).tolist(),
    ],
)
def test_binary_fractions_stay_exact(values):
    exact = qf.pauli(list(map(Fraction, values)))
    assert list(qf.redundancy(qf.pauli(values)).values()) == list(qf.redundancy(exact).values())
