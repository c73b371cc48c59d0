"""The check of the FFT route at a random point."""

import random

import flint
import numpy as np
import pytest
from oracles import by_flint

from qfmsym.exact.expansion import limbs, spot_check, tree
from qfmsym.exact.expansion.poly import Poly, silent

POLYS = [Poly((0, 1, 5), (1, 1, 1), 400)]
PROFILE = by_flint([([0, 1, 5], 400)])
HALF = [PROFILE.get(omega, 0) for omega in range(-2000, 1)]


def corrupt_products(monkeypatch, times):
    """Swap two coefficients of the first products. Their rounding and their total stay right."""
    multiply = limbs.multiply
    widths = []

    def faulty(a, b, progress):
        product = multiply(a, b, progress)
        if len(widths) < times:
            product.digits[:, [-2, -3]] = product.digits[:, [-3, -2]]
        widths.append(product.width)
        return product

    monkeypatch.setattr(limbs, "multiply", faulty)
    return widths


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        (lambda: tree.half_profile(POLYS, silent), HALF),
        (lambda: tree.half_profile(POLYS, silent, lean=True), HALF),
        (lambda: tree.coefficient(POLYS, 7), PROFILE[7]),
    ],
    ids=["at once", "in parts", "one count"],
)
def test_a_corrupted_product_with_the_right_total_is_redone(monkeypatch, work, expected):
    widths = corrupt_products(monkeypatch, times=1)
    assert work() == expected
    assert len(set(widths)) == 2


def test_a_lasting_fault_gives_no_result(monkeypatch):
    corrupt_products(monkeypatch, times=10**6)
    with pytest.raises(limbs.PrecisionLost):
        tree.half_profile(POLYS, silent)


def test_every_single_wrong_count_is_caught():
    polys = [Poly((0, 1, 5), (2, 1, 1), 3), Poly.run(2, 4, 2)]
    profile = by_flint([([0, 0, 1, 5], 3), ([0, 2, 4, 6], 2)])
    half = [profile.get(omega, 0) for omega in range(-27, 1)]
    spot_check.require_product([spot_check.of_integers(half)], polys)
    for place in range(len(half)):
        wrong = list(half)
        wrong[place] += 1
        with pytest.raises(limbs.PrecisionLost):
            spot_check.require_product([spot_check.of_integers(wrong)], polys)


def test_a_gate_with_many_eigenvalues_passes():
    exponents = (0, *sorted(random.Random(0).sample(range(1, 1000), 300)))
    profile = by_flint([(exponents, 2)])
    half = [profile.get(omega, 0) for omega in range(-2 * exponents[-1], 1)]
    assert tree.half_profile([Poly(exponents, (1,) * 301, 2)], silent) == half


def test_the_residues_of_a_very_tall_table_do_not_overflow():
    assert flint.fmpz(spot_check.PRIME).is_prime()
    rows = 600_000
    table = limbs.DigitTable(np.full((rows, 1), 2**16 - 1, np.uint16), 16, total=0)
    assert spot_check.of_table(table).tolist() == [pow(2, 16 * rows, spot_check.PRIME) - 1]


def test_the_global_generators_are_left_alone():
    python_state = random.getstate()
    numpy_state = np.random.get_state(legacy=False)
    tree.half_profile(POLYS, silent)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(legacy=False), numpy_state)
