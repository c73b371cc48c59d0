"""The normal form of an encoding: F(z) = Π (f(z) f(1/z))^count over distinct polynomials f on one lattice."""

import itertools
import math
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import flint
import sympy

from qfmsym.encoding.lattice import Lattice, Vector, span
from qfmsym.encoding.layers import Layer, Points
from qfmsym.encoding.numbers.reading import Number, Size
from qfmsym.symbolic.named import held_power


class Run(NamedTuple):
    """The polynomial with ``length`` unit terms, ``step`` apart."""

    step: Vector
    length: Size

    @property
    def dimension(self) -> Size:
        return self.length

    @property
    def generators(self) -> tuple[Vector, ...]:
        return (self.step,)


class Multiset(NamedTuple):
    """Any other polynomial: ascending exponents from 0, and their coefficients."""

    vectors: tuple[Vector, ...]
    weights: tuple[int, ...]

    @property
    def dimension(self) -> int:
        return sum(self.weights)

    @property
    def generators(self) -> tuple[Vector, ...]:
        return self.vectors[1:]


class Power(NamedTuple):
    """(f(z) f(1/z))^repeats. With a ``growth``, the product of ``depth`` of these, each scaled by it."""

    shape: Run | Multiset
    repeats: Size
    growth: Number = 1
    depth: Size = 1


@dataclass(frozen=True)
class Product:
    """The generating function of an encoding, as powers on a lattice.

    ``constants`` holds pairs (base, exponent) for what only multiplies every count, such as an idle qubit.
    """

    lattice: Lattice
    powers: tuple[Power, ...]
    constants: tuple[tuple[Size, Size], ...]

    @property
    def is_numeric(self) -> bool:
        """Whether all sizes are numbers. The lattice may still have symbols in its basis."""
        sizes = [size for p in self.powers for size in (p.shape.dimension, p.repeats, p.depth)]
        return all(
            isinstance(size, int)
            for size in (*sizes, *(s for pair in self.constants for s in pair))
        )

    @property
    def total_factors(self) -> dict[Size, Size]:
        """Σ r_ω as a mapping from bases to exponents."""
        factors: dict[Size, Size] = {}
        for base, exponent in (
            *self.constants,
            *((p.shape.dimension, 2 * p.repeats * p.depth) for p in self.powers),
        ):
            factors[base] = factors.get(base, 0) + exponent
        return factors

    @property
    def total(self) -> sympy.Expr:
        """Σ r_ω, left as powers where it is long."""
        return sympy.Mul(
            *(held_power(base, exponent) for base, exponent in self.total_factors.items())
        )

    @cached_property
    def merged(self) -> tuple[Power, ...]:
        """The powers, with runs that interlock joined: Pauli weights 1, 2, 4 are one run of length 8."""
        runs: dict[tuple[Vector, Size], list[Size]] = {}  # (step, count) -> lengths
        others = []
        for power in self.powers:
            shape = power.shape
            if isinstance(shape, Run) and power.growth in (1, shape.length):
                length = shape.length if power.growth == 1 else shape.length**power.depth
                runs.setdefault((shape.step, power.repeats), []).append(length)
            else:
                others.append(power)
        for step, count in sorted(runs, key=lambda key: key[0]):
            while runs[step, count]:
                length = runs[step, count].pop()
                while isinstance(length, int) and (
                    after := runs.get((tuple(length * c for c in step), count))
                ):
                    length *= after.pop()
                others.append(Power(Run(step, length), count))
        return tuple(others)

    @cached_property
    def generators(self) -> list[Vector]:
        """A basis of the lattice that the frequencies generate, in echelon form."""
        return basis_of(self.powers)


def lattice_basis(vectors: Sequence[Vector]) -> list[Vector]:
    """The Hermite normal form of the lattice that ``vectors`` generate."""
    if not vectors:
        return []
    if len(vectors[0]) == 1:
        return [(math.gcd(*(vector[0] for vector in vectors)),)]
    rows = flint.fmpz_mat(list(set(vectors))).hnf().tolist()
    return [tuple(map(int, row)) for row in rows if any(row)]


def basis_of(powers: Sequence[Power]) -> list[Vector]:
    return lattice_basis([vector for power in powers for vector in power.shape.generators])


def _from_lowest(vectors: Sequence[Vector]) -> tuple[Vector, ...]:
    if not any(vectors[0]):
        return tuple(vectors)
    columns = ([vector[i] - lowest for vector in vectors] for i, lowest in enumerate(vectors[0]))
    return tuple(zip(*columns))


def _shape(vectors: Sequence[Vector]) -> tuple[Run | Multiset | None, int]:
    """The polynomial of some eigenvalues up to a shift, and the common multiplicity taken out of it."""
    counts = Counter(vectors)
    ordered = sorted(counts)
    content = math.gcd(*counts.values())
    if len(ordered) == 1:
        return None, content
    weights = tuple([counts[vector] // content for vector in ordered])
    exponents = _from_lowest(ordered)
    step = exponents[1]
    if max(weights) == 1 and all(
        tuple(map(operator.sub, b, a)) == step for a, b in itertools.pairwise(ordered)
    ):
        return Run(step, len(ordered)), content
    return Multiset(exponents, weights), content


def product_of(layers: Sequence[Layer], features: int) -> Product:
    """Read all the numbers in ``layers`` together, and collect equal polynomials."""
    entries = [(f, layer.count) for layer in layers for f in layer.factors if f.length != 1]
    zero = (0,) * features
    lattice, groups = span(
        [f.points if isinstance(f, Points) else (zero, f.step) for f, _ in entries], features
    )
    counts: dict[Run | Multiset, Size] = {}
    constants: dict[Size, Size] = {}
    growing = []
    for (factor, depth), vectors in zip(entries, groups):
        shape, content = _shape(vectors)
        if not isinstance(factor, Points):
            shape, content = (
                (Run(shape.generators[0], factor.length), 1) if shape else (None, factor.length)
            )
        if content != 1:
            constants[content] = constants.get(content, 0) + 2 * factor.copies * depth
        if shape and factor.growth not in (1, -1):
            growing.append(Power(shape, factor.copies, factor.growth, depth))
        elif shape:
            counts[shape] = counts.get(shape, 0) + factor.copies * depth
    powers = (*(Power(shape, count) for shape, count in counts.items()), *growing)
    return Product(lattice, powers, tuple(constants.items()))


def free_sizes(product: Product) -> set[sympy.Symbol]:
    """The symbols that stand for dimensions and counts."""
    return set(
        sympy.Tuple(*(size for pair in product.total_factors.items() for size in pair)).free_symbols
    )
