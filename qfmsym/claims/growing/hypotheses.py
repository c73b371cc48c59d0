"""An asymptotic claim about r_ω, and what its conditions say about ω and the depth."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import sympy
from sympy.core.relational import Relational

from qfmsym.asymptotics.unknown_lattice import AssumedGcd
from qfmsym.claims.counting.notation import COUNTS, counts_in
from qfmsym.encoding.encoding import Encoding
from qfmsym.proof.instances import Point, specialized
from qfmsym.proof.model.limit import Limit
from qfmsym.symbolic.indexed import Entry
from qfmsym.symbolic.named import Mod

SymbolicFrequency: TypeAlias = sympy.Expr | tuple[sympy.Expr, ...]


def frequency_of(count: Entry) -> SymbolicFrequency:
    """Return the ω of an r_ω: a number, or a tuple for several features."""
    parts = count.args[1:]
    return parts[0] if len(parts) == 1 else parts


def remainders_in(expr: sympy.Basic) -> set[sympy.Expr]:
    """Return the parts of an expression that tell residue classes apart."""
    return set(expr.atoms(Mod, sympy.Mod))


@dataclass(frozen=True)
class AsymptoticClaim:
    """Two ``sides`` with the counts of ``encoding``, in a ``limit`` and where ``domain`` holds.

    ``omega`` has the symbols of the frequency, if it has any.
    """

    sides: sympy.Tuple
    encoding: Encoding
    omega: tuple[sympy.Symbol, ...]
    limit: Limit
    domain: sympy.Basic

    @property
    def depth(self) -> sympy.Symbol:
        """The symbol that tends to the limit, which is usually the number of layers."""
        return self.limit.variable

    @property
    def layers(self) -> sympy.Expr:
        """How the number of gates grows with the depth, such as L or L²."""
        repeats = sympy.Add(*(power.repeats for power in self.encoding.product.powers))
        if repeats.is_polynomial(self.depth):
            return self.depth ** sympy.degree(repeats, self.depth)
        return repeats

    @property
    def is_gaussian(self) -> bool:
        """Whether the same gates grow in number, so that the local limit theorem applies."""
        product = self.encoding.product
        if self.limit.point is not sympy.oo or any(power.growth != 1 for power in product.powers):
            return False
        dimensions = (power.shape.dimension for power in product.powers)
        gates_change = sympy.Tuple(*dimensions, *self.encoding.basis).has(self.depth)
        return self.layers.has(self.depth) and not gates_change

    @property
    def has_shape(self) -> bool:
        """Whether ω is in an exponent or a function, as in a Gaussian.

        It has no shape if ω is only in conditions or correction terms.
        """
        values = self.sides.replace(sympy.Piecewise, _sum_of_cases)
        shaped = [power.exp for power in values.atoms(sympy.Pow)]
        for function in values.atoms(sympy.Function):
            if not isinstance(function, sympy.Abs | Entry | AssumedGcd):
                shaped.append(function)
        return any(part.has(*self.omega) for part in shaped)

    @property
    def _bounds_with_the_depth(self) -> list[Relational]:
        """Return the conditions that compare something with the depth in size, not by residue."""
        bounds = []
        for relation in self.domain.atoms(Relational):
            remainders = remainders_in(relation)
            sizes = [remainder.args[1] for remainder in remainders] or relation.args
            is_bound = not isinstance(relation, sympy.Ne) and not relation.has(COUNTS)
            if is_bound and sympy.Tuple(*sizes).has(self.depth):
                bounds.append(relation)
        return bounds

    @property
    def has_growing_range(self) -> bool:
        """Whether a bound on ω has the depth in it."""
        return any(bound.has(*self.omega) for bound in self._bounds_with_the_depth)

    @property
    def tied_symbols(self) -> list[sympy.Symbol]:
        """The other symbols that may move with the depth, as K does if |ω| ≤ K ≤ √L."""
        used = self.sides.free_symbols | self.encoding.free_symbols
        for relation in self.domain.atoms(Relational):
            if relation.has(*self.omega):
                used |= relation.free_symbols
        tied: set[sympy.Symbol] = set()
        for bound in self._bounds_with_the_depth:
            if not bound.has(*self.omega):
                tied |= bound.free_symbols & used
        return _in_order(tied - {self.depth})

    def with_moving_frequency(self) -> "AsymptoticClaim":
        """Return the claim with a symbol such as the k of r_{L−k}, k ≤ √L, in the role of ω."""
        omega = [symbol for symbol in self.omega if symbol != self.depth]
        if not omega:
            inside = sympy.Tuple(*counts_in(self.sides)).free_symbols - self.encoding.free_symbols
            omega = _in_order(inside.intersection(self.tied_symbols))
        return replace(self, omega=tuple(omega))

    def encoding_values(self, point: Point) -> Point:
        """Return the values that a point gives to the encoding's symbols other than the depth."""
        return {symbol: point[symbol] for symbol in self.encoding.free_symbols - {self.depth}}

    def at(self, point: Point) -> "AsymptoticClaim":
        """Return the claim with values for its symbols other than ω and the depth."""
        values = self.encoding_values(point)
        return replace(
            self,
            sides=specialized(self.sides, point),
            encoding=self.encoding.subs(values) if values else self.encoding,
            domain=specialized(self.domain, point),
        )


def _sum_of_cases(*cases: sympy.Tuple) -> sympy.Expr:
    return sympy.Add(*(case.expr for case in cases))


def _in_order(symbols: Iterable[sympy.Symbol]) -> list[sympy.Symbol]:
    return sorted(symbols, key=sympy.default_sort_key)
