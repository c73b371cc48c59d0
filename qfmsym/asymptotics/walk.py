"""An encoding as a random walk on its lattice: the setting that every approximation starts from.

Most gates are repeated many times, and their cumulants add. A few may stay fixed while the others grow. If
those step off the lattice of the rest, they decide how much weight each of its cosets gets, which is the same
as summing over the maxima of the growing part.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import sympy

from qfmsym.asymptotics.unknown_lattice import AssumedGcd
from qfmsym.core.errors import MAX_BYTES, QfmsymError, TooLarge
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.lattice import Vector
from qfmsym.encoding.numbers.reading import simplest
from qfmsym.encoding.product import Multiset, Power, Product, Run, basis_of, lattice_basis
from qfmsym.exact.expansion import engine
from qfmsym.exact.formulas.coordinates import coordinates, on_lattice
from qfmsym.exact.frequencies.lookup import read_frequency
from qfmsym.exact.frequencies.packing import pack

MAX_FIXED_FREQUENCIES = 10_000


class Coset(NamedTuple):
    """The frequencies that the fixed gates add in one coset, in walk coordinates, and their probabilities."""

    offset: Vector
    points: list[tuple[Any, ...]]
    probabilities: list[Fraction]


class Place(NamedTuple):
    """Where a frequency lies: its walk coordinates, and each coset with the condition that it is the one."""

    position: list[sympy.Expr]
    cases: list[tuple[Coset, sympy.logic.boolalg.Boolean]]
    factor: sympy.Expr


def reduced(
    basis: Sequence[Vector], vector: Sequence[Any], whole: bool
) -> tuple[list[Any], list[Any]]:
    """Multiples of an echelon basis, whole or not, and what they leave of ``vector``."""
    multiples, rest = [], list(vector)
    for row in basis:
        pivot = next(i for i, c in enumerate(row) if c)
        multiple = (
            rest[pivot] // row[pivot] if whole else simplest(rest[pivot] * Fraction(1, row[pivot]))
        )
        rest = [r - multiple * c for r, c in zip(rest, row)]
        multiples.append(multiple)
    return multiples, rest


def _off_lattice(powers: Sequence[Power], basis: Sequence[Vector]) -> list[Power]:
    return [
        p for p in powers if any(any(reduced(basis, v, whole=True)[1]) for v in p.shape.generators)
    ]


def _fixed_powers(encoding: Encoding) -> list[Power]:
    """The gates that stay fixed while the others grow, and that step off the lattice of those."""
    powers = encoding.product.powers
    if growing := [power for power in powers if not isinstance(power.repeats, int)]:
        return _off_lattice(powers, basis_of(growing))
    # With numbers, a few gates beside many count as fixed.
    ordered = sorted(powers, key=lambda power: -power.repeats)
    total = sum(power.repeats for power in powers)
    basis: list[Vector] = []
    for power, deep in zip(ordered, accumulate(power.repeats for power in ordered)):
        if not _off_lattice([power], basis):
            continue
        basis = lattice_basis([*basis, *power.shape.generators])
        outside = _off_lattice(powers, basis)
        few = sum(p.repeats for p in outside)
        if max(few, 4) * few <= total - few and few < deep:
            return outside
    return []


@dataclass(frozen=True)
class Walk:
    """``gates`` step on the integer lattice of ``rank`` dimensions, and the ``fixed`` gates choose a coset.

    Where symbols leave the lattice unknown, ``basis`` is ``None`` and a step is the frequency itself.
    """

    encoding: Encoding
    gates: tuple[Power, ...]
    fixed: tuple[Power, ...]
    basis: list[Vector] | None
    rank: int

    @cached_property
    def cosets(self) -> list[Coset]:
        if not self.fixed:
            return [
                Coset(
                    (0,) * len(self.encoding.product.lattice.axes),
                    [(0,) * self.rank],
                    [Fraction(1)],
                )
            ]
        assert self.basis is not None
        product = Product(self.encoding.product.lattice, self.fixed, ())
        packing, polys = pack(product)
        if engine.size_bound(polys) > MAX_FIXED_FREQUENCIES:
            raise TooLarge(
                f"Layers that stay fixed while others grow may have at most {MAX_FIXED_FREQUENCIES} frequencies. "
                "Let them grow too, or use redundancy_at."
            )
        keys, counts, _ = engine.expand(polys, (), MAX_BYTES, lambda _: None)
        total, members = sum(counts), defaultdict(list)
        for vector, count in zip(
            zip(*(column.tolist() for column in packing.columns(keys))), counts
        ):
            offset = tuple(reduced(self.basis, vector, whole=True)[1])
            members[offset].append(
                (tuple(reduced(self.basis, vector, whole=False)[0]), Fraction(count, total))
            )
        return [Coset(offset, *map(list, zip(*members[offset]))) for offset in sorted(members)]

    def place(self, omega: Any) -> Place:
        encoding, lattice = self.encoding, self.encoding.product.lattice
        queries = read_frequency(omega, encoding.features)
        if self.basis is None:
            (feature,), powers = _encoded_features(encoding), encoding.product.powers
            growing = [power for power in powers if not isinstance(power.repeats, int)] or powers
            bases = basis_of(growing), basis_of([power for power in powers if power not in growing])
            steps = [[lattice.point(vector)[feature] for vector in basis] for basis in bases]
            x = sympy.S(queries[feature].number)
            factor = AssumedGcd(x, len(steps[0]), *steps[0], *steps[1])
            return Place([x], [(self.cosets[0], on_lattice(encoding, queries, []))], factor)
        found = coordinates(encoding, queries)
        if found is None:
            return Place([sympy.S.Zero] * self.rank, [], sympy.S.One)
        cases = []
        for coset in self.cosets:
            multiples, rest = reduced(
                self.basis, [c - o for c, o in zip(found, coset.offset)], whole=False
            )
            whole = on_lattice(encoding, queries, list(map(sympy.S, multiples)))
            condition = sympy.And(whole, *(sympy.Eq(sympy.expand(r), 0) for r in rest))
            if condition != sympy.false:
                cases.append((coset, condition))
        return Place(
            list(map(sympy.S, reduced(self.basis, found, whole=False)[0])), cases, sympy.S.One
        )


def _encoded_features(encoding: Encoding) -> list[int]:
    return sorted({axis.feature for axis in encoding.product.lattice.axes})


def _moved(power: Power, image: Any) -> Power:
    shape = power.shape
    if isinstance(shape, Run):
        return power._replace(shape=Run(image(shape.step), shape.length))
    return power._replace(shape=Multiset(tuple(map(image, shape.vectors)), shape.weights))


def walk_of(encoding: Encoding) -> Walk:
    product = require_encoding(encoding).product
    lattice = product.lattice
    if not product.powers:
        raise QfmsymError(
            "An approximation needs two different eigenvalues. With one, or all equal, the variance s² is 0 and "
            "the only frequency is 0, so there is no Gaussian; use redundancy."
        )
    if any(power.growth != 1 for power in product.powers):
        raise QfmsymError(
            "Layers scaled by a growth have no Gaussian limit: the last few always carry most of the variance. "
            "Give the layers a value and use redundancy_at, or use growth=1."
        )
    counts = sympy.Tuple(*(power.repeats for power in product.powers)).free_symbols
    if encoding.rank > 1 and counts & sympy.Tuple(*lattice.units).free_symbols:
        raise QfmsymError(
            "Eigenvalues that grow with the number of layers have no Gaussian limit. Use another symbol."
        )
    features = _encoded_features(encoding)
    if not all(map(lattice.is_numeric, features)) and encoding.rank > len(features):
        if len(features) > 1:
            raise QfmsymError(
                "With several features, symbolic eigenvalues must be multiples of one symbol in each feature. "
                "Give them values, or take the features one at a time."
            )
        gates = (
            _moved(power, lambda v: (lattice.point(v)[features[0]],)) for power in product.powers
        )
        return Walk(encoding, tuple(gates), (), None, 1)
    fixed = _fixed_powers(encoding)
    if not Product(lattice, tuple(fixed), ()).is_numeric:
        raise QfmsymError(
            "A layer that stays fixed while others grow, and that steps off their lattice, needs a numeric dimension. "
            "Give it a value with encoding.subs(...)."
        )
    growing = [power for power in product.powers if power not in fixed]
    basis = basis_of(growing)
    if basis != [(1,)]:
        growing = [
            _moved(power, lambda v: tuple(reduced(basis, v, whole=True)[0])) for power in growing
        ]
    return Walk(encoding, tuple(growing), tuple(fixed), basis, len(basis))
