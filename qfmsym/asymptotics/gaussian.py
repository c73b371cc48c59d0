"""The Gaussian of Eq. 38, and its corrections at a fixed frequency and at a fixed ω/√L."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from qfmsym.asymptotics.accuracy import require_accurate
from qfmsym.asymptotics.corrections import Scaled, corrections
from qfmsym.asymptotics.cumulants import Index, log_coefficients, moment_series
from qfmsym.asymptotics.series import exp_series, times
from qfmsym.asymptotics.walk import Coset, Walk, walk_of
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import Cost, QfmsymError, magnitude, shown
from qfmsym.core.rationals import as_rational
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.formulas.coordinates import where
from qfmsym.exact.frequencies.variables import in_stored_order

MAX_ORDER = 20


def read_order(order: Any, rank: int = 1) -> int:
    found = read_count(order, "order", 0)
    if found > MAX_ORDER:
        raise QfmsymError(f"order must be a number from 0 to {MAX_ORDER}; got {shown(order)}.")
    Cost(2000 * magnitude(int(sympy.binomial(4 * found + rank, rank)))).require(
        f"Order {found} in {rank} dimensions", "Use a lower order."
    )
    return found


def _scaled(value: sympy.Expr) -> Scaled:
    return (
        sympy.factor_terms(value).as_coeff_Mul(rational=True)
        if value.is_Add
        else value.as_coeff_Mul(rational=True)
    )


@dataclass(frozen=True)
class GaussianLimit:
    """The Gaussian that a walk tends to, with what its corrections need up to ``half_orders``."""

    walk: Walk
    half_orders: int

    @cached_property
    def logs(self) -> dict[Index, Scaled]:
        return log_coefficients(self.walk.gates, self.half_orders + 2)

    @cached_property
    def _fixed_spread(self) -> Any:
        """t·Vt/2 for the fixed gates, whose variance the Gaussian includes."""
        return sum(
            moment_series(coset.points, coset.probabilities, 2)[2] for coset in self.walk.cosets
        )

    @cached_property
    def covariance(self) -> list[list[Scaled]]:
        rank, fixed = (
            self.walk.rank,
            {tuple(map(int, index)): c for index, c in self._fixed_spread.terms()},
        )

        def entry(i: int, j: int) -> Scaled:
            index = tuple((k == i) + (k == j) for k in range(rank))
            share, factor = self.logs.get(index, (sympy.S.Zero, sympy.S.One))
            if index in fixed:
                share, factor = _scaled(share * factor + as_rational(fixed[index]))
            return share * (1 + (i == j)), factor

        return [[entry(i, j) for j in range(rank)] for i in range(rank)]

    @cached_property
    def inverse(self) -> tuple[list[list[Scaled]], Scaled]:
        """The precision matrix, and the determinant of the covariance."""
        if self.walk.rank == 1:
            share, factor = self.covariance[0][0]
            return [
                [(1 / share, sympy.Mul(*(part**-1 for part in sympy.Mul.make_args(factor))))]
            ], (share, factor)
        matrix = (
            sympy.Matrix([[share * factor for share, factor in row] for row in self.covariance])
            .to_DM()
            .to_field()
        )
        precision = [
            [_scaled(entry.factor()) for entry in row] for row in matrix.inv().to_Matrix().tolist()
        ]
        return precision, _scaled(matrix.domain.to_sympy(matrix.det()).factor())

    def _drift(self, position: list[sympy.Expr]) -> list[Scaled]:
        rows = self.inverse[0]
        return [
            _scaled(sympy.Add(*(sympy.Mul(a, b, x) for (a, b), x in zip(row, position))))
            for row in rows
        ]

    def density(self, position: list[sympy.Expr], times: Any = 1) -> sympy.Expr:
        share, factor = self.inverse[1]
        exponent = sympy.Add(
            *(sympy.Mul(-a / 2, b, x) for (a, b), x in zip(self._drift(position), position))
        )
        rank, half = self.walk.rank, -sympy.S.Half
        # Each factor of a variance is positive by its role, and nothing here simplifies. SymPy's own search
        # for signs would take longer than the whole derivation.
        roots = (part**half for part in (sympy.Mul.make_args(factor) if rank == 1 else [factor]))
        prefactor = sympy.Mul((share * 2**rank) ** half, sympy.pi ** (rank * half), *roots, times)
        if exponent.is_number or prefactor == 0:
            return prefactor * sympy.exp(exponent)
        factors = in_stored_order(
            [*sympy.Mul.make_args(prefactor), sympy.exp(exponent, evaluate=False)]
        )
        return sympy.Mul(*factors, evaluate=False)

    def factor(self, position: list[sympy.Expr], coset: Coset, fixed_frequency: bool) -> sympy.Expr:
        """What multiplies the density in ``coset``."""
        moments = moment_series(coset.points, coset.probabilities, self.half_orders)
        spread = [-self._fixed_spread * (h == 2) for h in range(self.half_orders + 1)]
        amplitude = [
            {tuple(map(int, index)): (as_rational(c), sympy.S.One) for index, c in part.terms()}
            for part in times(moments, exp_series(spread))
        ]
        return corrections(
            self.logs, amplitude, self.inverse[0], self._drift(position), fixed_frequency
        )


def _approximation(
    walk: Walk, omega: Any, order: int, normalized: bool, fixed_frequency: bool
) -> sympy.Expr:
    half_orders = 2 * order
    # Only fixed gates give odd half-orders, and at a fixed frequency even theirs move up to whole ones.
    if walk.fixed and not fixed_frequency:
        half_orders += 1
    limit = GaussianLimit(walk, half_orders)
    place = walk.place(omega)
    if not place.cases:
        return sympy.S.Zero
    scale = place.factor if normalized else place.factor * walk.encoding.product.total
    cases = [
        (limit.factor(place.position, coset, fixed_frequency), case) for coset, case in place.cases
    ]
    if len(cases) > 1:
        return limit.density(place.position, scale * sympy.Piecewise(*cases, (0, True)))
    ((factor, case),) = cases
    value = limit.density(place.position, scale * factor if scale != 1 else factor)
    return value if case == sympy.true else where(case, value)


def laplace(
    encoding: Encoding, omega: Any, order: int = 0, normalized: bool = False, strict: bool = True
) -> sympy.Expr:
    """r_ω for many layers at a fixed ω: g·G·(1 + c₁/L + … + c_order/L^order), with G from Eq. 38.

    The relative error falls as L^−(order+1). Off the lattice of frequencies the result is 0.

    Parameters
    ----------
    encoding
        Its sizes and eigenvalues may be symbols.
    omega
        The frequency: a number, a symbol, or a tuple with one for each feature.
    order
        The number of corrections, up to 20.
    normalized
        Whether to divide by ``encoding.total``.
    strict
        At a numeric depth, raise an error if a cheap test shows the formula to be off by more than
        a factor 10 at ω = 0. ``False`` gives the formula anyway.

    Examples
    --------
    >>> from qfmsym import arithmetic, hamming
    >>> d, L, omega = sympy.symbols("d L omega", positive=True, integer=True)
    >>> laplace(arithmetic(d, L), omega)
    sqrt(3)*d**(2*L)*exp(-3*omega**2/(L*(d**2 - 1)))/(sqrt(pi)*sqrt(L)*sqrt(d**2 - 1))
    >>> laplace(hamming(1, L), 0, order=2, normalized=True)
    (1 - 1/(8*L) + 1/(128*L**2))/(sqrt(pi)*sqrt(L))
    """
    walk = walk_of(encoding)
    order = read_order(order, walk.rank)
    if strict:
        require_accurate(laplace, walk, order)
    return _approximation(walk, omega, order, normalized, fixed_frequency=True)


def edgeworth(
    encoding: Encoding, omega: Any, order: int = 1, normalized: bool = False, strict: bool = True
) -> sympy.Expr:
    """The same series ordered at a fixed ω/√L, so that it holds across the whole bell.

    Parameters
    ----------
    encoding, omega, order, normalized, strict
        As for `laplace`.

    Examples
    --------
    >>> from qfmsym import hamming
    >>> L, omega = sympy.symbols("L omega", positive=True, integer=True)
    >>> edgeworth(hamming(1, L), omega, normalized=True)
    (1 - 1/(8*L) + omega**2/(2*L**2) - omega**4/(6*L**3))*exp(-omega**2/L)/(sqrt(pi)*sqrt(L))
    """
    walk = walk_of(encoding)
    order = read_order(order, walk.rank)
    if strict:
        require_accurate(edgeworth, walk, order)
    return _approximation(walk, omega, order, normalized, fixed_frequency=False)
