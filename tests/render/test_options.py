"""The options of `plot` and `latex` are read right or refused."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import qfmsym as qf

ARRAY = np.array([1, 0])


@pytest.mark.parametrize("flag", ["gaussian", "approximations", "log", "joined"])
@pytest.mark.parametrize("value", [ARRAY, "no"])
def test_a_flag_of_a_plot_is_a_truth_value(flag, value):
    with pytest.raises(qf.QfmsymError, match=f"{flag} must be True or False"):
        qf.plot(qf.hamming(2), Figure().add_subplot(), **{flag: value})


def test_numpy_truth_values_are_flags():
    ax = qf.plot(qf.hamming(2), Figure().add_subplot(), gaussian=np.True_)
    assert [line.get_label() for line in ax.lines] == ["exact", "Gaussian"]


def test_an_array_is_no_other_option():
    with pytest.raises(qf.QfmsymError, match="document must be True or False"):
        qf.latex(1, ARRAY)
    with pytest.raises(qf.QfmsymError, match="kind must be one of profile, variance"):
        qf.plot(qf.compare({"two": qf.hamming(2)}), Figure().add_subplot(), kind=ARRAY)
    with pytest.raises(qf.QfmsymError, match="backend must be"):
        qf.lambdify([], 1, ARRAY)
