import math
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import qfmsym as qf
from qfmsym.asymptotics.enclosure import keyed
from qfmsym.asymptotics.peaks import log_lower_bound

APPROXIMATIONS = [qf.laplace, qf.edgeworth, qf.saddle_point]
TRAINED = qf.pauli([0.8372, 1.2093], 100)
EIGENVALUES = st.lists(st.integers(0, 6) | st.integers(0, 3000), min_size=2, max_size=5).filter(
    lambda values: len(set(values)) > 1
)


def share_at_0(encoding):
    return float(Fraction(qf.redundancy_at(encoding, 0), encoding.total))


@pytest.mark.parametrize("approximation", APPROXIMATIONS)
@pytest.mark.parametrize("omega", [0, 0.8372, sympy.Symbol("omega")])
def test_a_formula_that_is_far_off_is_refused(approximation, omega):
    with pytest.raises(
        qf.QfmsymError, match=r"too small by a factor of 82\d.*enclose.*strict=False"
    ):
        approximation(TRAINED, omega)


@pytest.mark.parametrize("approximation", APPROXIMATIONS)
def test_both_remedies_work(approximation):
    exact = (math.comb(200, 100) / 4**100) ** 2
    assert float(qf.enclose(TRAINED, 0, digits=6)) == pytest.approx(exact, rel=1e-6)
    assert 800 < exact / float(approximation(TRAINED, 0, normalized=True, strict=False)) < 850


def test_the_other_peaks_show_what_no_count_reaches():
    encoding = qf.Encoding([0, 1, 10**12], 10**6)
    with pytest.raises(qf.QfmsymError, match=r"too small.*Use sample"):
        qf.laplace(encoding, 0)
    assert len(qf.sample(encoding, 5)) == 5
    assert qf.laplace(qf.Encoding([0, 1, 10**12], 10**26), 0, normalized=True) > 0


def test_a_formula_that_is_too_large_is_refused():
    unrelated = qf.Encoding([sympy.sqrt(prime) for prime in sympy.primerange(60)])
    assert float(qf.laplace(unrelated, 0, normalized=True, strict=False)) > 10 * share_at_0(
        unrelated
    )
    with pytest.raises(qf.QfmsymError, match="too large"):
        qf.laplace(unrelated, 0)


def test_symbols_are_not_tested():
    depth, a = sympy.symbols("L a", positive=True, integer=True)
    for encoding in (qf.pauli([0.8372, 1.2093], depth), qf.pauli([1, a], 3), qf.arithmetic(a, 3)):
        assert qf.laplace(encoding, 0) == qf.laplace(encoding, 0, strict=False)


def test_plots_and_derivations_show_the_failure():
    shallow = qf.pauli([83, 121], 2)
    assert len(qf.plot(shallow, approximations=True).lines) == 4
    assert qf.derive(shallow, order=1).errors[2][0] < -0.9


@given(EIGENVALUES, st.integers(1, 5), st.sampled_from(APPROXIMATIONS), st.integers(0, 2))
def test_the_error_comes_exactly_when_the_factor_is_passed(
    eigenvalues, layers, approximation, order
):
    encoding = qf.Encoding(eigenvalues, layers)
    formula = approximation(encoding, 0, order, normalized=True, strict=False)
    if 0.1 <= float(formula) / share_at_0(encoding) <= 10:
        assert approximation(encoding, 0, order, normalized=True) == formula
    else:
        with pytest.raises(qf.QfmsymError, match="factor 10"):
            approximation(encoding, 0, order)


@settings(max_examples=40)
@given(EIGENVALUES, EIGENVALUES, st.integers(1, 12))
def test_the_bound_from_the_peaks_holds(first, second, layers):
    encoding = qf.stack(qf.Encoding(first, layers), qf.Encoding(second, 2))
    assert log_lower_bound(keyed(encoding, 0)[0]) <= math.log(share_at_0(encoding))


@pytest.mark.parametrize("encoding", [TRAINED, qf.Encoding([0, 1, 2, 5000], 60), qf.hamming(3, 50)])
def test_the_bound_from_the_peaks_is_sharp(encoding):
    assert 1 < share_at_0(encoding) / math.exp(log_lower_bound(keyed(encoding, 0)[0])) < 1.6
