"""The steps of Laplace's method, each checked by a computation that shares nothing with the formulas' own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import sympy

from qfmsym.asymptotics.cumulants import log_coefficients, power_sums
from qfmsym.asymptotics.exact_steps import R, equation, gate_modulus
from qfmsym.asymptotics.family import Family
from qfmsym.asymptotics.gaussian import GaussianLimit, laplace
from qfmsym.asymptotics.measurement import DEEPEST, Errors
from qfmsym.asymptotics.walk import Walk, walk_of
from qfmsym.core.rationals import as_rational
from qfmsym.encoding.product import Power, Run
from qfmsym.exact.frequencies.variables import fresh_symbol, fresh_symbols, monomial
from qfmsym.proof.identities import decide_identity
from qfmsym.proof.model.derivation import Step
from qfmsym.proof.model.verdict import Verdict, Witness, weakest

_MAX_SHOWN_RANK = 3
_MAX_LISTED = 10_000


def _log_series(
    gates: Sequence[Power], angles: Sequence[sympy.Expr], degree: int
) -> list[sympy.Expr]:
    """The terms of log Φ by degree, from 2 up."""
    terms = dict.fromkeys(range(2, degree + 1, 2), sympy.S.Zero)
    for index, (share, factor) in log_coefficients(gates, degree).items():
        terms[sum(index)] += sympy.Mul(
            (-1) ** (sum(index) // 2) * share, factor, monomial(angles, index)
        )
    return list(terms.values())


def _short_names(walk: Walk, degree: int) -> list[sympy.Eq]:
    """A name S_n for each sum of n-th powers of centred symbolic eigenvalues."""
    names: list[sympy.Eq] = []
    for shape in (gate.shape for gate in walk.gates if walk.basis is None):
        for n, total in enumerate([] if isinstance(shape, Run) else power_sums(shape, degree), 2):
            if total.is_Add and not total.is_number:
                names.append(
                    equation(
                        fresh_symbol(f"S_{n}", walk.encoding.free_symbols | {e.lhs for e in names}),
                        total,
                    )
                )
    return names


def _shortened(expr: sympy.Expr, walk: Walk, degree: int) -> sympy.Expr:
    """A sum may be merged into a longer one, so one of its terms is written as the name less the others."""
    for name, total in (each.args for each in _short_names(walk, degree)):
        weight, power = total.args[-1].as_coeff_Mul()
        expr = expr.xreplace({power: (name - total + weight * power) / weight})
    return expr


def _series_checks(
    family: Family, walk: Walk, angles: Sequence[sympy.Symbol], degree: int
) -> Iterator[Verdict]:
    """Each gate's explicit |h|², expanded directly along a general direction."""
    scale = sympy.Dummy(real=True)
    direction = [scale * angle for angle in angles] if walk.rank > 1 else [scale]

    for gate in walk.gates:
        series = sympy.Add(*_log_series([gate._replace(repeats=1)], direction, degree))
        lhs = family.declared(sympy.log(gate_modulus(gate, direction)))
        yield decide_identity(
            lhs, sympy.Add(family.declared(series), sympy.O(scale ** (degree + 2)))
        )


def series_step(family: Family, walk: Walk, order: int) -> Step:
    angles = fresh_symbols("theta", walk.rank, family.encoding.free_symbols, real=True)
    degree = 2 * order + 2 if walk.rank <= _MAX_SHOWN_RANK else 2
    reason = (
        r"$\Phi$ is a product of powers of $|h(\theta)|^2$, where $h$ is the mean of a gate's phases. The series of "
        r"$\log h$ has the cumulants of the eigenvalues as its coefficients. The odd ones cancel against the "
        r"conjugate, and the even ones add over the layers. Near the maximum"
    )
    reason += ":" if walk.rank == 1 else r", up to higher powers of $\theta$:"
    series = sympy.Add(
        *(t for term in _log_series(walk.gates, angles, degree) for t in sympy.Add.make_args(term))
    )
    series += sympy.O(angles[0] ** (degree + 2)) if walk.rank == 1 else 0
    formula = equation(sympy.log(sympy.Function("Phi")(*angles)), _shortened(series, walk, degree))
    names = tuple(name for name in _short_names(walk, degree) if formula.has(name.lhs))
    return Step(
        "Series of log h",
        reason,
        formula,
        weakest(_series_checks(family, walk, angles, degree)),
        names,
    )


def _gaussian_checks(
    family: Family, walk: Walk, position: Sequence[sympy.Symbol]
) -> Iterator[Verdict]:
    theta, variance, x = sympy.Dummy(real=True), sympy.Dummy(positive=True), sympy.Dummy(real=True)
    integral = sympy.Integral(
        sympy.exp(-variance * theta**2 / 2) * sympy.cos(x * theta), (theta, -sympy.oo, sympy.oo)
    )
    yield decide_identity(
        integral / (2 * sympy.pi),
        sympy.exp(-(x**2) / (2 * variance)) / sympy.sqrt(2 * sympy.pi * variance),
    )
    # The same integral in each eigendirection, with the variance read off the series of the step before.
    growing, angles = replace(walk, fixed=()), [sympy.Dummy() for _ in position]
    covariance = -sympy.hessian(_log_series(walk.gates, angles, 2)[0], angles).to_DM().to_field()
    column = sympy.Matrix(position)
    exponent = -(column.T * covariance.inv().to_Matrix() * column)[0] / 2
    determinant = covariance.domain.to_sympy(covariance.det())
    density = GaussianLimit(growing, 0).density(list(position))
    sides = density**2, sympy.exp(2 * exponent) / ((2 * sympy.pi) ** walk.rank * determinant)
    yield decide_identity(family.declared(sides[0]), family.declared(sides[1]), instances=30)


def gaussian_step(family: Family, walk: Walk, position: Sequence[sympy.Symbol]) -> Step:
    reason = (
        r"For many layers only angles of about $1/\sqrt{L}$ matter. There $\log\Phi$ is its quadratic term, "
        "and the integral may run over all angles. Completing the square, and multiplying by the total, gives the "
        r"leading term as $L \to \infty$ at a fixed frequency."
    )
    if walk.basis is not None and walk.rank > family.encoding.features:
        reason += " It is a Gaussian in the lattice coordinates, and not in the frequency itself."
    formula = equation(
        sympy.Symbol("G_omega"),
        _shortened(laplace(family.encoding, family.omega, strict=False), walk, 2),
    )
    return Step(
        "Gaussian integral", reason, formula, weakest(_gaussian_checks(family, walk, position))
    )


def _by_decay(errors: Errors, order: int) -> Verdict | None:
    """Whether the error against certified values falls as it should. A wrong coefficient slows it tenfold."""
    depths = DEEPEST, 10 * DEEPEST
    method = f"from depth 1e12 to 1e13 the certified error falls by a factor {10 ** (order + 1)}, at 2 frequencies"
    for steps in (0, 7):
        near, far = (
            errors.at(depth, range(order, order + 1), steps, seconds=20) for depth in depths
        )
        if near is None or far is None:
            return None
        if abs(far[0]) * 10 ** (order + 1) > 2 * abs(near[0]) + 1e-3 * DEEPEST ** -(order + 1.0):
            return Verdict("refuted", f"it is false that {method}", Witness({}, near[0], far[0]))
    return Verdict("checked", method)


def _by_kurtosis(family: Family) -> Verdict:
    """The first correction is an eighth of Mardia's excess kurtosis, which is summed here from the eigenvalues."""
    depth = sympy.Dummy(integer=True, positive=True)
    walk = walk_of(family.at(depth))
    if walk.fixed or any(gate.shape.dimension > _MAX_LISTED for gate in walk.gates):
        return Verdict(
            "undecided",
            "certified values at great depth and a sum over the eigenvalues are both out of reach",
        )
    gates = []
    for shape, repeats, _, _ in walk.gates:
        points = (
            np.outer(range(shape.length), shape.step)
            if isinstance(shape, Run)
            else np.repeat(shape.vectors, shape.weights, 0)
        )
        centred = points.astype(float) - points.astype(float).mean(axis=0)
        gates.append(
            (
                2 * float(sympy.S(repeats).subs(depth, 1)),
                centred,
                centred.T @ centred / len(centred),
            )
        )
    precision, kurtosis = np.linalg.inv(sum(times * spread for times, _, spread in gates)), 0.0
    for times, centred, spread in gates:
        distances, shares = (
            np.einsum("ja,ab,jb->j", centred, precision, centred),
            precision @ spread,
        )
        kurtosis += times * (
            np.mean(distances**2) - np.trace(shares) ** 2 - 2 * np.trace(shares @ shares)
        )
    factor = GaussianLimit(walk, 2).factor([sympy.S.Zero] * walk.rank, walk.cosets[0], True)
    claimed, method = (
        float(factor.subs(depth, 1) - 1),
        "the first correction against the eigenvalues' multivariate kurtosis, to 7 digits",
    )
    if abs(claimed - kurtosis / 8) <= 1e-7 * (1 + abs(claimed)):
        return Verdict("checked", method)
    return Verdict("refuted", method, Witness({}, claimed, kurtosis / 8))


def corrections_step(family: Family, walk: Walk, errors: Errors, order: int) -> tuple[Step, int]:
    """The step, and the order that it reaches: only the first correction can be checked without `enclose`."""
    verdict = _by_decay(errors, order)
    if verdict is None:
        verdict, order = _by_kurtosis(family), 1
    limit, place = GaussianLimit(walk, 2 * order), walk.place(family.omega)
    cases = []
    for coset, condition in place.cases:
        weight = as_rational(sum(coset.probabilities))  # which the leading term has already
        cases.append(
            (limit.factor(place.position, coset, fixed_frequency=True) / weight, condition)
        )
    factor = cases[0][0] if len(cases) == 1 else sympy.Piecewise(*cases)
    reason = (
        r"The higher terms of $\log\Phi$ are small near the maximum, so their exponential is expanded too. Against the "
        r"Gaussian each power of $\theta$ gives a Hermite polynomial. Collected by powers of $1/L$, with a relative "
        rf"error of the order of $L^{{-{order + 1}}}$:"
    )
    formula = equation(R / sympy.Symbol("G_omega"), _shortened(factor, walk, 2 * order + 2))
    return Step("Corrections", reason, formula, verdict), order


def growth_step(family: Family) -> Step:
    (depth, *_), ratio = family.depths, sympy.S(family.growth) ** 2
    layer = fresh_symbol("l", family.encoding.free_symbols, integer=True)
    total, closed = sympy.Sum(ratio**layer, (layer, 0, depth - 1)), (ratio**depth - 1) / (ratio - 1)
    reason = (
        "Scaling a layer multiplies its variance by the square of the growth, so the variances form a geometric sum. "
        "Its largest term keeps a fixed share of it, however many layers there are. The higher cumulants then never "
        "become small beside the variance, and Laplace's method does not apply. In units of the first variance:"
    )
    verdict = decide_identity(family.declared(total), family.declared(closed))
    return Step("No Gaussian limit", reason, equation(total, closed), verdict)
