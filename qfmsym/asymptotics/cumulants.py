"""The cumulants of the frequency, read from the series of log h for each gate.

A pair of eigenvalues adds λ_j − λ_k to the frequency, so the even cumulants of a gate count twice and the odd
ones cancel.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import flint
import sympy

from qfmsym.asymptotics.series import log_series
from qfmsym.core.rationals import as_fmpq, as_rational
from qfmsym.encoding.product import Multiset, Power, Run
from qfmsym.exact.frequencies.variables import in_stored_order

Index: TypeAlias = tuple[int, ...]
"""The exponents of a monomial in the angles."""


def _is_plain_power(power: tuple[sympy.Expr, Any]) -> bool:
    base, exponent = power
    return (
        type(exponent) is int
        and exponent != 0
        and bool(base.is_Symbol or (base.is_Add and not base.is_number))
    )


def as_terms(polynomial: flint.fmpq_mpoly, values: Sequence[sympy.Expr]) -> list[sympy.Expr]:
    """The terms of ``polynomial`` with ``values`` for its variables, not multiplied out."""
    # Collecting the exponents here spares SymPy from asking, for every term, how each power may be split.
    splits = [
        [factor.as_base_exp() for factor in sympy.Mul.make_args(value) if factor != 1]
        for value in values
    ]
    monomials = []
    for exponents, c in polynomial.terms():
        powers: dict[sympy.Expr, Any] = {}
        for split, times in zip(splits, map(int, exponents)):
            for base, exponent in split if times else ():
                powers[base] = powers.get(base, 0) + times * (
                    exponent.p if exponent.is_Integer else exponent
                )
        monomials.append((as_rational(c), list(powers.items())))
    built = {
        power: sympy.Pow(*power) for power in {power for _, powers in monomials for power in powers}
    }
    plain = in_stored_order(factor for power, factor in built.items() if _is_plain_power(power))
    place, terms = {factor: k for k, factor in enumerate(plain)}, []
    for c, pairs in monomials:
        factors = [built[power] for power in pairs]
        # Whole powers of distinct symbols and sums do not combine, but a number distributes over a single sum.
        if len(factors) > 1 and c != 1 and all(factor in place for factor in factors):
            terms.append(sympy.Mul(c, *sorted(factors, key=place.__getitem__), evaluate=False))
        else:
            terms.append(sympy.Mul(c, *factors))
    return terms


def moment_series(
    points: Sequence[Sequence[Any]], weights: Sequence[Any], degree: int
) -> list[flint.fmpq_mpoly]:
    """Σ weight·exp(point·t) by degree, for rational points and weights."""
    context = flint.fmpq_mpoly_ctx.get(("t", len(points[0])))
    terms = [context.constant(0) for _ in range(degree + 1)]
    for point, weight in zip(points, weights):
        form, term = (
            sum(as_fmpq(c) * t for c, t in zip(point, context.gens())),
            context.constant(as_fmpq(weight)),
        )
        for n in range(degree + 1):
            terms[n] += term
            term = term * form / (n + 1)
    return terms


def uniform_series(degree: int) -> list[Fraction]:
    """log(sinh(t/2)/(t/2)). A run of d steps has this at d·t, less this at t."""
    return log_series(
        [Fraction(n % 2 == 0, 2**n * math.factorial(n + 1)) for n in range(degree + 1)]
    )


_Term: TypeAlias = "tuple[Index, sympy.Rational, sympy.Expr]"
"""A coefficient of log h, as a rational times a symbolic factor."""


def _run_terms(run: Run, degree: int) -> Iterator[_Term]:
    uniform, length = uniform_series(degree), sympy.S(run.length)
    symbolic = isinstance(run.step[0], sympy.Expr)
    powers = moment_series([(1,) if symbolic else run.step], [1], degree)
    for n in range(2, degree + 1, 2):
        factor = (length**n - 1) * (run.step[0] ** n if symbolic else 1)
        for index, c in powers[n].terms():
            yield index, as_rational(c * as_fmpq(uniform[n]) * math.factorial(n)), factor


def power_sums(shape: Multiset, degree: int) -> list[sympy.Expr]:
    """Σ (λ − mean)ⁿ over symbolic eigenvalues, for n = 2 … ``degree``."""
    pairs = [(weight, value) for weight, (value,) in zip(shape.weights, shape.vectors)]
    mean = sympy.Add(*(sympy.Rational(weight, shape.dimension) * value for weight, value in pairs))
    centred = [(weight, (value - mean).expand()) for weight, value in pairs]
    return [
        sympy.Add(*(weight * value**n for weight, value in centred)) for n in range(2, degree + 1)
    ]


def _multiset_terms(shape: Multiset, degree: int) -> Iterator[_Term]:
    shares = [sympy.Rational(weight, shape.dimension) for weight in shape.weights]
    if not any(isinstance(c, sympy.Expr) for vector in shape.vectors for c in vector):
        for terms in log_series(moment_series(shape.vectors, shares, degree))[2::2]:
            yield from ((index, as_rational(c), sympy.S.One) for index, c in terms.terms())
        return
    # Symbolic eigenvalues enter last, as central moments, so that nothing is multiplied out.
    moments = power_sums(shape, degree)
    context = flint.fmpq_mpoly_ctx.get(("m", len(moments)))
    series = [m / (shape.dimension * math.factorial(n)) for n, m in enumerate(context.gens(), 2)]
    logs = log_series([context.constant(1), context.constant(0), *series])
    for n in range(2, degree + 1, 2):
        leading = logs[n].leading_coefficient()
        yield (n,), as_rational(leading), sympy.Add(*as_terms(logs[n] / leading, moments))


def log_coefficients(
    gates: Sequence[Power], degree: int
) -> dict[Index, tuple[sympy.Rational, sympy.Expr]]:
    """The coefficients of log E[exp(ω·t)] up to ``degree``, each as a rational times a symbolic factor."""
    summands: dict[Index, dict[sympy.Expr, sympy.Rational]] = defaultdict(lambda: defaultdict(int))
    for shape, count, _, _ in gates:
        terms = (
            _run_terms(shape, degree) if isinstance(shape, Run) else _multiset_terms(shape, degree)
        )
        for index, share, factor in terms:
            (a, repeats), (b, factor) = sympy.S(count).as_coeff_Mul(), factor.as_coeff_Mul()
            summands[tuple(map(int, index))][repeats * factor] += 2 * share * a * b
    found = {}
    for index, parts in summands.items():
        if len(parts) == 1:
            found[index] = next(iter(parts.items()))[::-1]
        else:
            found[index] = sympy.Add(
                *(share * factor for factor, share in parts.items())
            ).primitive()
    return {index: pair for index, pair in found.items() if pair[0] != 0}
