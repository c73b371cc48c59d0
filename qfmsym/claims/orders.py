"""Claims about r_ω with an O-term, such as r_ω = G·(1 + c/L + O(1/L²))."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from qfmsym.asymptotics.gaussian import laplace
from qfmsym.claims.asymptotic import (
    THEOREM,
    asymptotic_claim,
    has_several_depths,
    limit_of,
    obstacle,
    stronger,
)
from qfmsym.claims.counting.notation import COUNTS, counts_in
from qfmsym.claims.growing.errors import RemainderError, orders_in
from qfmsym.claims.growing.hypotheses import AsymptoticClaim, frequency_of
from qfmsym.claims.growing.verdicts import decide_on_paths, outgrows_when_counted
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.proof.identities import decide_identity
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.verdict import Verdict
from qfmsym.symbolic.indexed import BigO

_MAX_ORDER = 8


def _with_merged_powers(expr: sympy.Expr, depth: sympy.Symbol) -> sympy.Expr:
    """Put the exponentials of each product under one exponent, in which 4^L and 2^(−2L) cancel."""

    def merged(product: sympy.Mul) -> sympy.Expr:
        others = []
        logarithm = sympy.S.Zero
        for factor in product.args:
            base, exponent = factor.as_base_exp()
            if exponent.has(depth):
                logarithm += exponent * _logarithm(base)
            else:
                others.append(factor)
        return sympy.Mul(*others) * sympy.exp(logarithm.expand())

    return expr.replace(lambda part: part.is_Mul, merged)


def _logarithm(base: sympy.Expr) -> sympy.Expr:
    """Return a logarithm that is written in primes, where the base is positive."""
    if not base.is_positive:
        return sympy.log(base)
    if base.is_Rational:
        factors = sympy.factorrat(base).items()
    else:
        factors = [base.as_base_exp()]
    return sympy.Add(*(power * sympy.log(prime) for prime, power in factors))


def _limit_in(term: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """Return the variable of an O-term, and the point that it tends to."""
    if isinstance(term, BigO):
        return term.args[1:3]
    return (*term.variables, *term.point)


def _has_laplace_series(claim: AsymptoticClaim) -> bool:
    """Tell whether Laplace's series holds for each count, as a series in 1/L."""
    is_linear = claim.layers == claim.depth and not has_several_depths(claim)
    counts = sympy.Tuple(*counts_in(claim.sides))
    # A sum over ω would add up errors that are not uniform in ω.
    is_fixed = not counts.has(claim.depth) and counts.free_symbols <= claim.sides.free_symbols
    return claim.is_gaussian and is_linear and is_fixed


def _order_needed(claim: AsymptoticClaim) -> int:
    powers = [term.args[0].as_coeff_exponent(claim.depth)[1] for term in orders_in(claim.sides)]
    whole = [math.ceil(abs(power)) for power in powers if power.is_Rational]
    return min(_MAX_ORDER, max(whole, default=1))


def _scale(side: sympy.Expr, claim: AsymptoticClaim) -> sympy.Expr:
    """Return the factors of a side's leading term that cannot be 0."""
    if side.is_Add:
        return sympy.S.One
    leading = {count: laplace(claim.encoding, frequency_of(count)) for count in counts_in(side)}
    factors = sympy.Mul.make_args(side.xreplace(leading))
    return sympy.Mul(
        *(
            part
            for part in factors
            if part != 0 and not part.is_Add and not part.has(sympy.Piecewise)
        )
    )


def _laplace_series(claim: AsymptoticClaim, order: int) -> dict[sympy.Expr, sympy.Expr]:
    """Return Laplace's series for each count, with its own O-term."""
    series = {}
    for number, count in enumerate(counts_in(claim.sides)):
        # The number keeps the remainders of two counts from cancelling.
        remainder = BigO(claim.depth ** -(order + 1), *claim.limit, -1 - number)
        series[count] = laplace(claim.encoding, frequency_of(count), order) * (1 + remainder)
    return series


def with_laplace_series(sides: sympy.Tuple, encoding: Encoding) -> sympy.Tuple | None:
    """Return the sides with each count as its leading term and an O-term, if it has those."""
    with suppress(QfmsymError):
        claim = AsymptoticClaim(sides, encoding, (), limit_of(encoding), sympy.true)
        if _has_laplace_series(claim):
            return sides.xreplace(_laplace_series(claim, 0))
    return None


def _by_laplace_series(claim: AsymptoticClaim) -> Verdict:
    """Return the verdict at a fixed ω, with Laplace's series and its own O-term in place of r_ω."""
    series = _laplace_series(claim, _order_needed(claim))
    scale = _scale(claim.sides[0], claim)
    scaled = []
    for side in claim.sides.xreplace(series):
        terms = (term / scale for term in sympy.Add.make_args(side))
        scaled.append(_with_merged_powers(sympy.Add(*terms), claim.depth))
    verdict = decide_identity(scaled[0], scaled[1], domain=claim.domain)
    place = "at a fixed frequency, " if claim.omega else ""
    return replace(verdict, method=f"{THEOREM} with Laplace's series, {place}{verdict.method}")


def decide_expansion(
    sides: sympy.Tuple,
    encoding: Encoding,
    omega: Sequence[sympy.Symbol],
    limit: Limit,
    domain: sympy.Basic,
) -> Verdict:
    """Decide whether the sides are equal up to their O-terms.

    One constant must serve a whole range of ω that grows with the depth. Otherwise ω is fixed, and
    the constant may depend on it.
    """
    if strangers := [term for term in orders_in(sides) if _limit_in(term) != tuple(limit)]:
        raise QfmsymError(
            f"An O-term beside r_ω must be meant {limit}; got {strangers[0]}. "
            rf"Add a clause such as {limit.variable} \to \infty."
        )
    if not sides[0].has(COUNTS):
        sides = sympy.Tuple(*reversed(sides))
    claim = asymptotic_claim(sides, encoding, omega, limit, domain)
    if (undecided := obstacle(claim)) is not None:
        return undecided
    if claim.has_growing_range or claim.tied_symbols or not _has_laplace_series(claim):
        return decide_on_paths(claim, RemainderError)
    verdict = _by_laplace_series(claim)
    sizes = sympy.Tuple(*(term.args[0] for term in orders_in(sides)))
    # The series takes no notice of an O-term that vanishes, as O(ω²/L) does at ω = 0.
    if verdict.status == "proved" and sizes.free_symbols <= {claim.depth}:
        return verdict
    on_paths = decide_on_paths(claim, RemainderError)
    if verdict.status != "refuted":
        return stronger(verdict, on_paths)
    if on_paths.status == "refuted":
        return replace(on_paths, method=f"{verdict.method}; and {on_paths.method}")
    if (
        not on_paths
        and verdict.witness
        and outgrows_when_counted(claim, dict(verdict.witness.values))
    ):
        return replace(verdict, method=f"{verdict.method}, and exact counts bear that out")
    return Verdict("undecided", f"{verdict.method}, but no direct count confirms the difference")
