import numpy as np
import pytest
import scipy.stats
import sympy
from sympy import stats

import qfmsym as qf

ONE_QUBIT = qf.angle_encoding(1, 1)
SPECIAL = [
    (stats.Chi("x", 3), scipy.stats.chi(3)),
    (stats.Chi("x", 4), scipy.stats.chi(4)),
    (stats.Beta("x", 1, 1), scipy.stats.beta(1, 1)),
    (stats.GammaInverse("x", 7.5, 2), scipy.stats.invgamma(7.5, scale=2)),
    (stats.Pareto("x", 1, 8), scipy.stats.pareto(8)),
    (stats.Pareto("x", 0.5, 7.5), scipy.stats.pareto(7.5, scale=0.5)),
    (stats.Rayleigh("x", 2), scipy.stats.rayleigh(0, 2)),
    (stats.WignerSemicircle("x", 2), scipy.stats.semicircular(0, 2)),
    (stats.Gumbel("x", 0.5, 1), scipy.stats.gumbel_r(1, 0.5)),
    (stats.YuleSimon("x", 7), scipy.stats.yulesimon(7)),
    (stats.Zeta("x", 7.5), scipy.stats.zipf(7.5)),
]


def test_a_part_that_is_exactly_zero():
    assert qf.excess_purity(ONE_QUBIT, stats.Chi("c", 3)) == pytest.approx(0.63662, abs=1e-5)


@pytest.mark.parametrize(
    ("variable", "reference"), SPECIAL, ids=[each.dist.name for _, each in SPECIAL]
)
@pytest.mark.parametrize("rate", [-1, 2 * sympy.pi])
def test_special_functions_against_the_density(variable, reference, rate):
    if isinstance(reference.dist, scipy.stats.rv_discrete):
        points = np.arange(1, 1000)
        masses = reference.pmf(points)
    else:
        edges = np.linspace(*reference.ppf([1e-9, 1 - 1e-9]), 20_001)
        points = (edges[1:] + edges[:-1]) / 2
        masses = np.diff(reference.cdf(edges))
    expected = masses @ np.exp(1j * float(rate) * points)
    state = qf.average_state(ONE_QUBIT, rate * variable).real
    assert complex(state[0, 0] - state[1, 1], 2 * state[0, 1]) == pytest.approx(expected, abs=1e-5)
    assert qf.excess_purity(ONE_QUBIT, rate * variable) == pytest.approx(
        abs(expected) ** 2, abs=1e-5
    )


def test_cancelling_terms_keep_their_digits():
    # Far out, the characteristic function of Rayleigh(1) is −1/ω² − 3/ω⁴ − …
    expected = (1e-8 + 3e-16) ** 2
    assert qf.excess_purity(ONE_QUBIT, 10**4 * stats.Rayleigh("x", 1)) == pytest.approx(
        expected, rel=1e-10, abs=0
    )


@pytest.mark.parametrize("variable", [stats.LogCauchy("x", 1, 2), stats.Weibull("x", 1, 2)])
def test_no_closed_form_is_an_error(variable):
    with pytest.raises(qf.QfmsymError, match="no closed form"):
        qf.excess_purity(ONE_QUBIT, variable)
