"""The corrections to a Gaussian integral, to any order.

With t = iθ, the integrand is exp(t·Vt/2 − t·x)·exp(Σ K_α t^α)·A(t). The Gaussian turns each t^α into a Hermite
polynomial in u = V⁻¹x and P = V⁻¹. For L layers, K_α grows as L and t falls as L^{−1/2}, so a term with n
factors K and degree |α| is of half-order |α| − 2n.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import flint
import sympy

from qfmsym.asymptotics.cumulants import Index, as_terms
from qfmsym.asymptotics.series import exp_series, times
from qfmsym.core.rationals import as_fmpq

Scaled: TypeAlias = "tuple[sympy.Rational, sympy.Expr]"
"""A rational times a symbolic factor, kept apart so that SymPy does not multiply them out."""


def corrections(
    exponent: Mapping[Index, Scaled],
    amplitude: Sequence[Mapping[Index, Scaled]],
    precision: Sequence[Sequence[Scaled]],
    drift: Sequence[Scaled],
    fixed_frequency: bool,
) -> sympy.Expr:
    """The factor of the Gaussian, to as many half-orders as ``amplitude`` has entries.

    ``exponent`` holds the K_α of degree 3 and more, ``amplitude`` A by degree, and ``drift`` u. At a fixed
    frequency u falls as 1/L, and otherwise as L^{−1/2}.
    """
    rank, orders = len(drift), len(amplitude)
    scaled = [*exponent.values(), *(s for part in amplitude for s in part.values()), *drift]
    factors = list(
        dict.fromkeys(f for _, f in [*scaled, *(s for row in precision for s in row)] if f != 1)
    )
    # The variables are the angles, a marker that counts powers of u, and one for each symbolic factor.
    context = flint.fmpq_mpoly_ctx.get(("v", rank + 1 + len(factors)))
    one, marker = context.constant(1), context.gen(rank)
    placeholders = dict(zip(factors, context.gens()[rank + 1 :]))

    def value(pair: Scaled, index: Index = ()) -> flint.fmpq_mpoly:
        monomial = context.term(as_fmpq(pair[0]), index + (0,) * (context.nvars() - len(index)))
        return monomial * placeholders.get(pair[1], one)

    def polynomial(terms: Any) -> flint.fmpq_mpoly:
        return sum((value(pair, index) for index, pair in terms), 0 * one)

    @cache
    def hermite(index: Index) -> flint.fmpq_mpoly:
        if not any(index):
            return one
        i = next(i for i, power in enumerate(index) if power)
        lower = _lowered(index, i)
        others = (
            n * value(precision[i][j]) * hermite(_lowered(lower, j))
            for j, n in enumerate(lower)
            if n
        )
        return marker * value(drift[i]) * hermite(lower) - sum(others, 0 * one)

    logs = [
        polynomial(item for item in exponent.items() if sum(item[0]) == h + 2 and h)
        for h in range(orders)
    ]
    series = times(exp_series(logs), [polynomial(part.items()) for part in amplitude])
    kept = 0 * one
    for half_order, terms in enumerate(series):
        for powers, c in terms.terms():
            integral = context.term(c, (0,) * rank + powers[rank:]) * hermite(
                tuple(map(int, powers[:rank]))
            )
            # At a fixed frequency each power of u is half an order smaller.
            kept += integral % marker ** (orders - half_order) if fixed_frequency else integral
    return sympy.Add(*as_terms(kept, [sympy.S.One] * (rank + 1) + factors))


def _lowered(index: Index, i: int) -> Index:
    return (*index[:i], index[i] - 1, *index[i + 1 :])
