"""Enclosures, derived formulas and lambdify against mpmath, SymPy and NumPy.

Every result is compared.
"""

import math

import mpmath
import numpy as np
import sympy
from scipy.special import gammaln
from timing import best_of_short, best_time, header, row, seconds

import qfmsym as qf

d, L = sympy.symbols("d L", positive=True, integer=True)
omega = sympy.Symbol("omega", integer=True)


def quadratures(values, layers, frequency):
    """Integrate Eq. 17 by each rule of mpmath.quad, whole and split around the peak."""

    def integrand(theta):
        h = mpmath.fsum(mpmath.expj(value * theta) for value in values) / len(values)
        return (h.real**2 + h.imag**2) ** layers * mpmath.cos(frequency * theta)

    def integral(method, splits):
        with mpmath.workdps(33):
            points = [0, *(k / math.sqrt(2 * layers * np.var(values)) for k in splits), mpmath.pi]
            return mpmath.quad(integrand, points, method=method) / mpmath.pi

    for method in ("tanh-sinh", "gauss-legendre"):
        for splits in ((), (13,), (6, 13), (4, 8, 13)):
            yield lambda method=method, splits=splits: integral(method, splits)


def enclosures():
    header("enclose, 30 digits, L = 1000", "eigenvalues, ω", "qfmsym", "mpmath.quad", "ratio")
    cases = [
        ([0, 1, 4, 6], 17),
        ([1, 2, 5, 7], 100),
        (list(range(16)), 0),
        ([0, 3, 7, 12, 20, 30, 44, 65], 250),
    ]
    for values, frequency in cases:
        ours, ball = best_of_short(
            lambda case=(values, frequency): qf.enclose(qf.Encoding(case[0], 1000), case[1])
        )
        with mpmath.workdps(40):
            exact = mpmath.mpf(tuple(map(int, ball.mid().man_exp())))
            accurate = [
                work
                for work in quadratures(values, 1000, frequency)
                if abs(work() / exact - 1) < 1e-30
            ]
        theirs = best_of_short(min(accurate, key=lambda work: best_time(work, budget=0.2)[0]))[0]
        row(
            f"{qf.Encoding(values)!r}"[9:-1] + f", {frequency}",
            seconds(ours),
            seconds(theirs),
            f"{theirs / ours:.1f}×",
        )
    header("enclose against depth, ω = 17", "eigenvalues", "L = 10³", "L = 10¹²", "ratio")
    for values, _ in cases:
        shallow, deep = (
            best_of_short(lambda case=(values, layers): qf.enclose(qf.Encoding(*case), 17))[0]
            for layers in (10**3, 10**12)
        )
        row(
            f"{qf.Encoding(values)!r}"[9:-1],
            seconds(shallow),
            seconds(deep),
            f"{deep / shallow:.2f}×",
        )


def by_sympy_series(order, cumulants):
    """Derive the normalised formula by sympy.series, with the cumulants substituted last."""
    epsilon, u, x = sympy.symbols("epsilon u x")
    k = {n: sympy.Symbol(f"k{n}") for n in range(2, 2 * order + 3, 2)}
    exponent = sum(
        2 * (-1) ** (n // 2) * k[n] * epsilon ** (n // 2 - 1) * u**n / math.factorial(n)
        for n in k
        if n > 2
    )
    series = sympy.series(sympy.exp(exponent), epsilon, 0, order + 1).removeO().expand()
    factor = 0
    for (power,), coefficient in sympy.Poly(series, u).terms():
        hermite = sympy.hermite_prob(power, x).subs(x, omega * sympy.sqrt(epsilon / (2 * k[2])))
        factor += coefficient * (-1 / (2 * k[2])) ** (power // 2) * hermite
    terms = sympy.Add.make_args(factor.expand())
    kept = sympy.Add(*(term for term in terms if term.as_coeff_exponent(epsilon)[1] <= order))
    gaussian = sympy.exp(-(omega**2) / (4 * L * k[2])) / sympy.sqrt(4 * sympy.pi * L * k[2])
    return (gaussian * kept).xreplace(
        {epsilon: 1 / L} | {k[n]: value for n, value in cumulants(max(k)).items()}
    )


def cumulants_of_a_run(degree):
    t = sympy.Symbol("t")
    series = sympy.series(sympy.log(sympy.sinh(t / 2) / (t / 2)), t, 0, degree + 1)
    return {n: series.coeff(t, n) * math.factorial(n) * (d**n - 1) for n in range(2, degree + 1, 2)}


def cumulants_of(values):
    def cumulants(degree):
        t, m = sympy.Symbol("t"), {n: sympy.Symbol(f"m{n}") for n in range(2, degree + 1)}
        series = sympy.series(
            sympy.log(1 + sum(m[n] * t**n / math.factorial(n) for n in m)), t, 0, degree + 1
        )
        moments = {
            m[n]: sum((value - sum(values) / len(values)) ** n for value in values) / len(values)
            for n in m
        }
        return {
            n: (series.coeff(t, n) * math.factorial(n)).xreplace(moments)
            for n in range(2, degree + 1, 2)
        }

    return cumulants


def formulas():
    header("laplace at order 4", "case", "qfmsym", "sympy.series", "ratio")
    values = sympy.symbols("lambda_1:5")
    point = {d: 5, L: 7, omega: 3} | dict(zip(values, (1, 2, 5, 7)))

    def cold(work):
        sympy.core.cache.clear_cache()
        return work()

    for name, encoding, cumulants in [
        ("symbolic d", lambda: qf.arithmetic(d, L), cumulants_of_a_run),
        ("four symbolic eigenvalues", lambda: qf.Encoding(values, L), cumulants_of(values)),
    ]:
        ours, formula = best_time(
            lambda encoding=encoding: cold(
                lambda: qf.laplace(encoding(), omega, 4, normalized=True)
            ),
            most=10,
        )
        theirs, expected = best_time(
            lambda cumulants=cumulants: cold(lambda: by_sympy_series(4, cumulants)), budget=5
        )
        assert abs((formula / expected).subs(point).evalf(30) - 1) < 1e-25
        row(name, seconds(ours), seconds(theirs), f"{theirs / ours:.0f}×")


def edgeworth_by_hand(layers, w):
    variance = 2 * layers * 91 / 16
    u = w * w / variance
    return (
        np.exp(-u / 2)
        / np.sqrt(2 * np.pi * variance)
        * (1 - 73 / (2184 * layers) * (3 + u * (u - 6)))
    )


def saddle_by_hand(layers, w):
    gaps = np.subtract.outer([1, 2, 5, 7], [1, 2, 5, 7]).ravel()
    values, counts = np.unique(gaps, return_counts=True)
    t, powers = w / (2 * layers * 91 / 16), counts / 16 * values ** np.arange(3)[:, None]
    while True:
        sums = powers @ np.exp(np.outer(values, t))
        mean = sums[1] / sums[0]
        variance = sums[2] / sums[0] - mean * mean
        if abs(step := (w / layers - mean) / variance).max() < 1e-12:
            return np.exp(layers * np.log(sums[0]) - t * w) / np.sqrt(2 * np.pi * layers * variance)
        t = t + step


def arrays():
    header("lambdify on 10⁶ points", "formula", "qfmsym", "NumPy by hand", "time ratio")
    rng, size = np.random.default_rng(0), 10**6
    layers, w = rng.integers(1000, 2000, size), rng.integers(-300, 300, size)
    golomb = qf.Encoding([1, 2, 5, 7], L)

    def eq_21(layers, w):
        spread = 24.0 * layers
        return np.sqrt(3 / (np.pi * spread)) * np.exp(-3.0 * w * w / spread)

    def binomial(layers, w):
        return np.exp(
            gammaln(2 * layers + 1)
            - gammaln(layers - w + 1)
            - gammaln(layers + w + 1)
            - layers * math.log(4)
        )

    for name, formula, by_hand, depths in [
        (
            "Eq. 21 over the total",
            qf.laplace(qf.arithmetic(5, L), omega, normalized=True),
            eq_21,
            layers,
        ),
        ("the same at one L", qf.laplace(qf.arithmetic(5, L), omega, normalized=True), eq_21, 1000),
        (
            "Edgeworth, order 1",
            qf.edgeworth(golomb, omega, normalized=True),
            edgeworth_by_hand,
            layers,
        ),
        ("saddle point", qf.saddle_point(golomb, omega, normalized=True), saddle_by_hand, layers),
        ("C(2L, L − ω)/4^L", qf.redundancy_at(qf.hamming(1, L), omega) / 4**L, binomial, layers),
    ]:
        function = qf.lambdify([L, omega], formula)
        ours, values = best_time(
            lambda function=function, depths=depths: function(depths, w), most=15
        )
        theirs, expected = best_time(
            lambda by_hand=by_hand, depths=depths: by_hand(depths, w), most=15
        )
        np.testing.assert_allclose(values, expected, rtol=1e-9)
        row(name, seconds(ours), seconds(theirs), f"{ours / theirs:.2f}")


if __name__ == "__main__":
    enclosures()
    formulas()
    arrays()
