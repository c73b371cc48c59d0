import math
import random
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, fmpq
from oracles import by_flint

import qfmsym as qf
from qfmsym.asymptotics import trapezoid
from qfmsym.asymptotics.enclosure import keyed
from qfmsym.asymptotics.nodes import significant_nodes


def holds(ball, value):
    """In exact rationals."""
    middle, radius = (
        int(m) * Fraction(2) ** int(e) for m, e in (ball.mid().man_exp(), ball.rad().man_exp())
    )
    return abs(middle - value) <= radius


def stacked(gates):
    return qf.stack(*(qf.Encoding(*gate) for gate in gates))


def random_gates(rng):
    def values():
        if rng.random() < 0.3:
            return range(0, (step := rng.randint(1, 4)) * rng.randint(2, 9), step)
        return [0, *rng.choices(range(1, rng.choice([6, 30, 200])), k=rng.randint(1, 5))]

    return [(values(), rng.choice([1, 2, 7, 40, 150])) for _ in range(rng.randint(1, 3))]


@pytest.mark.parametrize("seed", range(25))
def test_the_ball_holds_the_exact_value(seed):
    rng = random.Random(seed)
    gates = random_gates(rng)
    counts, encoding = by_flint(gates), stacked(gates)
    total, top = sum(counts.values()), max(counts)
    for omega in (
        0,
        1,
        -rng.randint(0, top),
        rng.randint(0, top),
        top * 9 // 10,
        top - rng.randint(1, 9),
        top,
        top + 1,
    ):
        exact, digits = Fraction(counts.get(omega, 0), total), rng.choice([3, 30, 60])
        ball = qf.enclose(encoding, omega, digits)
        assert holds(ball, exact)
        assert ball.rad() <= ball.mid() * fmpq(1, 10**digits)
        # The quadrature by itself, with so few bits that its own error terms dominate the radius.
        polys, key = keyed(encoding, omega)
        if key is not None and abs(omega) < top and (rule := trapezoid.plan(polys, key, 8, 0.3)):
            assert holds(trapezoid.apply(rule, polys, key), exact)


@pytest.mark.parametrize("t", [0, 0.02, 1.5])
def test_no_node_that_matters_is_left_out(t):
    (poly,), _ = keyed(qf.Encoding([1, 2, 3, 100], 300), 0)
    count = 20_001
    z = np.exp(t + 2j * np.pi * np.arange(count // 2 + 1) / count)
    sizes = abs(sum(z**e for e in poly.exponents) * sum(z**-e for e in poly.exponents))
    needed = set(np.flatnonzero(300 * np.log(sizes / sizes[0]) > -40).tolist()) - {0}
    assert needed <= set(significant_nodes([poly], t, count, 40, count, 10))


@pytest.mark.parametrize("layers", [10**3, 10**6, 10**12, 10**18])
def test_a_deep_binomial_against_mpmath(layers):
    for omega in (0, 17, math.isqrt(layers) * 5, layers // 3, layers - 10**3, layers - 3, layers):
        with mpmath.workdps(80):
            logs = [mpmath.loggamma(n + 1) for n in (2 * layers, layers - omega, layers + omega)]
            expected = mpmath.exp(logs[0] - logs[1] - logs[2] - layers * mpmath.log(4))
            ball = qf.enclose(qf.hamming(1, layers), omega)
            middle, radius = (
                mpmath.mpf(tuple(map(int, part.man_exp()))) for part in (ball.mid(), ball.rad())
            )
            assert abs(middle - expected) <= radius + expected * 1e-55 < expected * 1e-30


@pytest.mark.parametrize(
    "values", [[1, 2, 3, 100], [0, 1, 10**4], range(10**4), [0, 4999, 5001, 10**4]], ids=str
)
@pytest.mark.parametrize("share", [0, 1e-9, 0.3, 0.999])
def test_wide_and_very_deep(values, share):
    encoding = qf.Encoding(values, 10**18)
    omega = int(share * 10**18 * (max(values) - min(values))) + 1
    ball = qf.enclose(encoding, omega, 20)
    with mpmath.workdps(40):
        expected = qf.lambdify([], qf.saddle_point(encoding, omega, 2, normalized=True), "mpmath")()
        assert abs(mpmath.mpf(tuple(map(int, ball.mid().man_exp()))) / expected - 1) < 1e-19


def test_tall_secondary_peaks():
    counts = by_flint([([1, 2, 3, 100], 1000)])
    for omega in (0, 49, 99, 5000, 90_000):
        assert holds(
            qf.enclose(qf.Encoding([1, 2, 3, 100], 1000), omega), Fraction(counts[omega], 4**2000)
        )


def test_the_published_figure():
    with flint.ctx.workprec(150):
        expected = arb("0.00369297225011563272327388702713", "1e-32")
    assert qf.enclose(qf.Encoding([0, 1, 4, 6], 1000), 17, 32).overlaps(expected)


def test_zeros_are_exact():
    layers = 10**15
    assert qf.enclose(qf.Encoding([0, 3, 9], layers), 4).is_zero()
    assert qf.enclose(qf.Encoding([0, 1], layers), 0.5).is_zero()
    assert qf.enclose(qf.Encoding([0, 999, 1001, 2000], layers), 2000 * layers - 100_500).is_zero()


def test_other_lattices():
    expected = qf.enclose(qf.Encoding([0, 1, 4], 10**9), 3)
    for unit in (sympy.S.Half, sympy.sqrt(2), 1 + sympy.pi, sympy.Symbol("a"), np.e):
        assert qf.enclose(qf.scale(qf.Encoding([5, 6, 9], 10**9), unit), 3 * unit).overlaps(
            expected
        )
    assert holds(qf.enclose(qf.pauli([1, sympy.sqrt(2)], 3), np.sqrt(2)), Fraction(20 * 15, 4**6))
    assert qf.enclose(qf.Encoding([2, 2], 10**18), 0) == 1


def test_refusals_leave_the_precision_alone():
    before = flint.ctx.prec
    with pytest.raises(qf.TooLarge, match="one independent frequency"):
        qf.enclose(qf.Encoding([0, 1, sympy.sqrt(2)], 10**9), 0)
    with pytest.raises(qf.QfmsymError, match="digits"):
        qf.enclose(qf.hamming(1), 0, digits=0)
    with pytest.raises(qf.QfmsymError, match="value for the frequency"):
        qf.enclose(qf.hamming(1), sympy.Symbol("omega"))
    qf.enclose(qf.hamming(1, 10**6), 0, 100)
    assert flint.ctx.prec == before
