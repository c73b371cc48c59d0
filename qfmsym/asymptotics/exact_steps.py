"""The steps of a derivation that are exact: from the index pairs to an integral, and where its integrand peaks."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import flint
import numpy as np
import sympy

from qfmsym.asymptotics.enclosure import keyed
from qfmsym.asymptotics.family import Family
from qfmsym.asymptotics.trapezoid import MAX_SPAN
from qfmsym.asymptotics.walk import Walk, reduced, walk_of
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.layers import Factor, Points
from qfmsym.encoding.product import Multiset, Power
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.exact.expansion import engine
from qfmsym.exact.formulas.generating import generating_function, kernel, squared_modulus
from qfmsym.exact.formulas.integral import cauchy_integral
from qfmsym.exact.formulas.kernels import CosineProduct, DirichletKernel, FejerKernel
from qfmsym.exact.frequencies.lookup import Query, vector_of
from qfmsym.exact.frequencies.packing import packed
from qfmsym.exact.frequencies.spectrum import spectrum
from qfmsym.exact.frequencies.variables import fresh_symbol, fresh_symbols, monomial
from qfmsym.printing.formulas import as_latex
from qfmsym.proof.identities import decide_identity
from qfmsym.proof.instances import on_instances
from qfmsym.proof.model.derivation import Step
from qfmsym.proof.model.verdict import Verdict, compared, weakest

MAX_SHOWN_TERMS = 40
_MAX_INTEGRATED = 300
R = sympy.Symbol("r_omega")
_KERNELS = {
    DirichletKernel: r" Here $D_d(\theta) = \sin(d\theta/2)/\sin(\theta/2)$ is the Dirichlet kernel.",
    FejerKernel: r" Here $F_{d-1}(\theta) = \sin^2(d\theta/2)/(d\sin^2(\theta/2))$ is the Fejer kernel.",
    CosineProduct: r" Here $C_{a,b,\ldots}(\theta) = \cos(a\theta/2)\cos(b\theta/2)\cdots$.",
}


def equation(lhs: Any, rhs: Any) -> sympy.Eq:
    return sympy.Eq(lhs, rhs, evaluate=False)


def is_short(encoding: Encoding) -> bool:
    """Whether its generating function fits in a few lines."""
    return (
        sum(len(power.shape.generators) + 1 for power in encoding.product.merged) <= MAX_SHOWN_TERMS
    )


def _defined(encoding: Encoding, variables: Sequence[sympy.Symbol]) -> sympy.Expr:
    """Eqs. 15 and 16 from the layers as they were given, with none of the lattice's bookkeeping."""
    rewrite, index = encoding.product.lattice.relations.rewrite, sympy.Dummy(integer=True)

    def side(factor: Factor, stretch: sympy.Expr) -> sympy.Expr:
        def term(point: Any, times: Any = 1) -> sympy.Expr:
            return monomial(variables, [stretch * times * rewrite(value) for value in point])

        if isinstance(factor, Points) or factor.length in range(1, 5):
            return sympy.Add(*map(term, factor.points))
        ratio = term(factor.step)
        return term(factor.start) * (
            (term(factor.step, factor.length) - 1) / (ratio - 1) if ratio != 1 else factor.length
        )

    factors = []
    for layer in encoding.layers:
        for factor in layer.factors:
            stretch = sympy.S(factor.growth) ** index
            both = (side(factor, stretch) * side(factor, -stretch)) ** factor.copies
            factors.append(
                both**layer.count
                if stretch == 1
                else sympy.Product(both, (index, 0, layer.count - 1))
            )
    return sympy.Mul(*factors)


def generating_step(family: Family) -> Step:
    encoding = family.encoding
    # Fractional powers need a positive z. Whole ones do not, and SymPy would study a long polynomial's sign.
    is_whole = all(unit.is_Integer for unit in encoding.product.lattice.units)
    variables = fresh_symbols(
        "z", encoding.features, encoding.free_symbols, **({} if is_whole else {"positive": True})
    )
    formula, f = generating_function(encoding, variables), sympy.Function("f_l")
    sides = family.declared(formula), family.declared(_defined(encoding, variables))
    if is_short(encoding):
        verdict = decide_identity(*sides, instances=40)
    else:
        layer, inverses = fresh_symbol("l", encoding.free_symbols), [1 / z for z in variables]
        formula = sympy.Product(f(*variables) * f(*inverses), (layer, 1, encoding.depth))
        verdict = on_instances(*sides, 4)
    reason = (
        r"Write a layer as $f_l(z) = \sum_j z^{\lambda_j}$. Exponents add in a product, so each pair of "
        r"multi-indices is one term of $\prod_l f_l(z) f_l(1/z)$, and $r_\omega$ is its coefficient of $z^\omega$. "
        "A shift of a layer's eigenvalues cancels."
    )
    return Step(
        "Generating function", reason, equation(sympy.Function("F")(*variables), formula), verdict
    )


def _integrals(family: Family) -> Iterator[Verdict]:
    example, angles = (
        family.at(2),
        [sympy.Rational(2, 7 + 4 * k) for k in range(family.encoding.features)],
    )
    on_circle = generating_function(example, [sympy.exp(sympy.I * angle) for angle in angles])
    found = on_instances(kernel(example, angles), on_circle, 1)
    yield Verdict(
        found.status,
        f"the kernel against F on the circle at depth 2: {found.method}",
        found.witness,
    )
    if example.rank <= 3 and engine.size_bound(packed(example)[1]) <= _MAX_INTEGRATED:
        frequencies = spectrum(example)
        chosen = [
            frequencies[i] for i in sorted({len(frequencies) // 2, 2 * len(frequencies) // 3, -1})
        ]
        point: dict[sympy.Symbol, Any] = {}
        pairs = (
            (point, cauchy_integral(example, w).doit(), redundancy_at(example, w)) for w in chosen
        )
        yield compared(pairs, "the integral equals the exact count there, at up to 3 frequencies")


def cauchy_step(family: Family) -> Step:
    encoding = family.encoding
    reason = (
        r"On the unit circle $z = e^{i\theta}$ the function $F$ is real and even. Averaging it against "
        r"$\cos\omega\theta$ leaves the one term with exponent $\omega$."
    )
    is_known = (
        all(map(encoding.product.lattice.is_numeric, range(encoding.features)))
        or encoding.rank == 1
    )
    try:
        formula = (
            cauchy_integral(encoding, family.omega) if is_known and is_short(encoding) else None
        )
    except QfmsymError:  # its lattice changes with the depth
        formula = None
    if formula is None:
        theta, omega = (
            fresh_symbol(name, encoding.free_symbols, real=True) for name in ("theta", "omega")
        )
        plain = encoding.features == 1 and is_short(encoding)
        function = (
            kernel(encoding, theta) if plain else sympy.Function("F")(sympy.exp(sympy.I * theta))
        )
        formula = sympy.Integral(
            function * sympy.cos(omega * theta) / (2 * sympy.pi), (theta, -sympy.pi, sympy.pi)
        )
        reason += " As written this takes the frequencies to be integers; others are first counted in lattice steps."
    elif len(encoding.product.lattice.axes) > 1:
        reason += " Each independent frequency has an angle of its own."
    multiples = sympy.Tuple(family.omega).free_symbols
    if any(symbol.name.startswith("m") for symbol in multiples):
        reason += rf" The frequency is $\omega = {as_latex(family.omega)}$, with whole numbers as multiples."
    reason += "".join(text for kind, text in _KERNELS.items() if formula.has(kind))
    return Step("Cauchy integral", reason, equation(R, formula), weakest(_integrals(family)))


def _generate_the_lattice(walk: Walk) -> Verdict:
    """Whether the differences of the eigenvalues as given are whole steps, and reach every point of the walk."""
    assert walk.basis is not None
    encoding, lattice, rows = walk.encoding, walk.encoding.product.lattice, []
    for layer in (layer for layer in encoding.layers if not isinstance(layer.count, int)):
        for factor in (factor for factor in layer.factors if factor.length != 1):
            first, *others = (
                factor.points if isinstance(factor, Points) else (factor.at(0), factor.at(1))
            )
            for point in others:
                vector = vector_of(
                    lattice, [Query(sympy.expand(b - a), None) for a, b in zip(first, point)]
                )
                multiples, rest = (
                    reduced(walk.basis, vector or (), whole=True)
                    if vector is not None
                    else ([], [1])
                )
                if any(rest):
                    return Verdict(
                        "refuted", "a difference of eigenvalues is not a whole number of steps"
                    )
                rows.append(multiples)
    echelon = flint.fmpz_mat(rows).hnf()
    if echelon.nrows() < walk.rank or any(echelon[i, i] != 1 for i in range(walk.rank)):
        return Verdict("refuted", "the differences of the eigenvalues miss points of the lattice")
    return Verdict(
        "proved",
        "the differences of the given eigenvalues generate the lattice, by Hermite normal form",
    )


def _secondary_peak(family: Family) -> str:
    """A warning, where another peak is so tall that it delays the limit."""
    example = family.at(1)
    if example.rank > 1 or walk_of(family.at(family.depths[0])).fixed:
        return ""
    polys, _ = keyed(example, 0)
    if max(poly.span for poly in polys) > MAX_SPAN or len(polys) > MAX_SHOWN_TERMS:
        return ""
    size, heights = 1 << (64 * max(poly.span for poly in polys)).bit_length(), np.ones(1)
    for poly in polys:
        modulus = abs(np.fft.rfft(np.bincount(poly.exponents, poly.weights), size)) / poly.dimension
        heights = heights * modulus ** (2.0 * poly.repeats)
    rising = np.flatnonzero(np.diff(heights) > 0)
    if not len(rising) or (height := heights[rising[0] :].max()) < 0.5:
        return ""
    shown = f"{height:.{min(6, 2 + int(-math.log10(max(1e-9, 1 - height))))}f}"
    return rf" A lower peak reaches about ${shown}^L$, however, and the limit sets in only once that is small."


def gate_modulus(gate: Power, angles: Sequence[sympy.Expr]) -> sympy.Expr:
    """|h(θ)|² for one gate of a walk."""

    def angle(vector: Sequence[sympy.Expr]) -> sympy.Expr:
        return sympy.Add(*(c * theta for c, theta in zip(vector, angles)))

    shape = gate.shape
    if isinstance(shape, Multiset):
        return squared_modulus(shape, angle) / shape.dimension**2
    if shape.length == 2:
        return sympy.cos(angle(shape.step) / 2) ** 2
    return (DirichletKernel(shape.length, angle(shape.step)) / shape.length) ** 2


def maxima_step(family: Family, walk: Walk, position: Sequence[sympy.Symbol]) -> Step:
    reason = (
        r"Let $\Phi$ be $F$ on the circle over its value at $\theta = 0$, for the layers that grow in number. It is 1 "
        r"only where all phases $e^{i\lambda_j\theta}$ of a layer agree, and elsewhere it falls exponentially with "
        "the depth. "
    )
    place, verdict = walk.place(family.omega), None
    if walk.basis is None:
        reason += (
            "The eigenvalues are symbols, so we assume that they are integers whose differences have the greatest "
            r"common divisor 1. Then $\theta = 0$ is the only maximum."
        )
        found = _generate_the_lattice(walk_of(family.at(family.depths[0])))
        verdict = (
            Verdict("checked", f"for the example's values, {found.method}") if found else found
        )
    elif walk.rank == 1 and family.encoding.features == 1:
        step = abs(family.encoding.product.lattice.point(walk.basis[0])[0])
        reason += rf"Their differences are multiples of $g = {as_latex(step)}$, so the maxima are at $\theta = 2\pi m/g$. "
        reason += (
            r"In the angle $g\theta$, again called $\theta$, with the frequency counted in steps, "
            * (step != 1)
        )
        reason += (
            "one period holds only the maximum at 0."
            if step != 1
            else r"One period holds only $\theta = 0$."
        )
    else:
        reason += (
            f"Their differences generate a lattice of rank {walk.rank}. With the frequency counted in its basis, and "
            r"an angle for each element, $\theta = 0$ is the only maximum."
        )
    if walk.fixed:
        reason += (
            " The layers that stay fixed step off this lattice. Summed over the maxima, they weight each of its "
            "cosets by their chance of landing in it."
        )
    counted = [
        equation(x, value) for x, value in zip(position, place.position) if value != family.omega
    ]
    if counted:
        reason += (
            " In steps, the frequency is $x$."
            if walk.rank == 1
            else " The $x_i$ are the frequency's coordinates."
        )
    phi = sympy.Function("Phi")(
        *fresh_symbols("theta", walk.rank, family.encoding.free_symbols, real=True)
    )
    moduli = (gate_modulus(gate, phi.args) ** gate.repeats for gate in walk.gates)
    formula = (
        equation(phi, sympy.Mul(*moduli))
        if is_short(family.encoding)
        else sympy.Le(phi, 1, evaluate=False)
    )
    verdict = _generate_the_lattice(walk) if verdict is None else verdict
    return Step("Maxima", reason + _secondary_peak(family), formula, verdict, tuple(counted))
