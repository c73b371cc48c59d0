import numpy as np
import pytest
from scipy.stats import binom, chisquare

from qfmsym.exact.binomials import binomials


@pytest.mark.parametrize("chance", [1e-3, 1 / 16, 0.5, 0.99])
@pytest.mark.parametrize("kinds", [(0, 1, 7), (3, 40), (900, 951, 1000), (9000,), (10, 5000)])
def test_each_number_of_trials_gets_its_own_distribution(kinds, chance):
    generator = np.random.default_rng(0)
    trials = generator.choice(kinds, 400_000)
    found = binomials(generator, trials, chance, len(trials))
    assert ((found >= 0) & (found <= trials)).all()
    for n in filter(None, kinds):
        seen = np.bincount(found[trials == n], minlength=n + 1)
        expected = binom.pmf(np.arange(n + 1), n, chance) * seen.sum()
        groups = np.where(expected > 10, np.arange(n + 1), np.flatnonzero(expected > 10)[0])
        seen, expected = (np.bincount(groups, each)[np.unique(groups)] for each in (seen, expected))
        assert chisquare(seen, expected).pvalue > 1e-4
