"""The corrections to a Gaussian integral, to any order.

With t = iθ, the integrand is exp(t·Vt/2 − t·x)·exp(Σ K_α t^α)·A(t). The Gaussian turns each t^α
into a Hermite polynomial in the drift u = V⁻¹x and the precision P = V⁻¹.

Sizes are counted in half-orders, which are powers of L^{−1/2} for L layers. K_α grows as L and t
falls as L^{−1/2}, so a term with n factors K and the degree |α| is of half-order |α| − 2n.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain

import flint
import sympy

from qfmsym.asymptotics.polynomials import Factored, Index, as_terms, indexed_terms
from qfmsym.core.rationals import as_fmpq
from qfmsym.symbolic.power_series import exp_series, series_product


class _Ring:
    """This ring has as variables the angles, a marker, and a placeholder for each symbolic factor.

    The marker counts the powers of the drift.
    """

    def __init__(self, rank: int, numbers: Iterable[Factored]) -> None:
        self._rank = rank
        symbolic = (number.symbolic for number in numbers if number.symbolic != 1)
        self._factors = list(dict.fromkeys(symbolic))
        self.context = flint.fmpq_mpoly_ctx.get(("v", rank + 1 + len(self._factors)))
        self.zero = self.context.constant(0)
        self.one = self.context.constant(1)
        self.marker = self.context.gen(rank)
        self._placeholders = dict(zip(self._factors, self.context.gens()[rank + 1 :]))

    def term(self, number: Factored, index: Index = ()) -> flint.fmpq_mpoly:
        """Return ``number`` times the monomial in the angles that has the exponents ``index``."""
        padding = (0,) * (self.context.nvars() - len(index))
        monomial = self.context.term(as_fmpq(number.rational), index + padding)
        return monomial * self._placeholders.get(number.symbolic, self.one)

    def polynomial(self, terms: Mapping[Index, Factored]) -> flint.fmpq_mpoly:
        return sum((self.term(number, index) for index, number in terms.items()), self.zero)

    def as_formula(self, polynomial: flint.fmpq_mpoly) -> sympy.Expr:
        """Put the symbolic factors back into a polynomial that has no angles."""
        angles_and_marker = [sympy.S.One] * (self._rank + 1)
        return sympy.Add(*as_terms(polynomial, angles_and_marker + self._factors))


def _lowered(index: Index, axis: int) -> Index:
    """Return ``index`` with the exponent on one axis lowered by 1."""
    return (*index[:axis], index[axis] - 1, *index[axis + 1 :])


def corrections(
    exponent: Mapping[Index, Factored],
    amplitude: Sequence[Mapping[Index, Factored]],
    precision: Sequence[Sequence[Factored]],
    drift: Sequence[Factored],
    fixed_frequency: bool,
) -> sympy.Expr:
    """Return the factor of the Gaussian, to as many half-orders as ``amplitude`` has entries.

    ``exponent`` holds the K_α, of which those of degree 3 and more are used. ``amplitude`` holds A
    by degree. At a fixed frequency the drift falls as 1/L, and otherwise as L^{−1/2}.
    """
    rank = len(drift)
    orders = len(amplitude)
    amplitudes = chain.from_iterable(part.values() for part in amplitude)
    ring = _Ring(rank, chain(exponent.values(), amplitudes, drift, *precision))

    @cache
    def hermite(index: Index) -> flint.fmpq_mpoly:
        """Return the Hermite polynomial that t^index becomes, by its recurrence."""
        if not any(index):
            return ring.one
        axis = next(i for i, power in enumerate(index) if power)
        lower = _lowered(index, axis)
        result = ring.marker * ring.term(drift[axis]) * hermite(lower)
        for other, power in enumerate(lower):
            if power:
                weight = power * ring.term(precision[axis][other])
                result = result - weight * hermite(_lowered(lower, other))
        return result

    logs = [ring.zero]
    for half_order in range(1, orders):
        terms = {index: k for index, k in exponent.items() if sum(index) == half_order + 2}
        logs.append(ring.polynomial(terms))
    integrand = series_product(exp_series(logs), [ring.polynomial(part) for part in amplitude])

    total = ring.zero
    for half_order, polynomial in enumerate(integrand):
        for powers, coefficient in indexed_terms(polynomial):
            without_angles = ring.context.term(coefficient, (0,) * rank + powers[rank:])
            integral = without_angles * hermite(powers[:rank])
            if fixed_frequency:  # each power of the drift is half an order smaller
                integral = integral % ring.marker ** (orders - half_order)
            total = total + integral
    return ring.as_formula(total)
