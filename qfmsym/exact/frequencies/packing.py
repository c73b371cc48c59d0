"""Lattice vectors packed into single integers, so that one engine serves every rank."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain
from operator import itemgetter, mul

import numpy as np

from qfmsym.core.errors import QfmsymError, TooLarge
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.lattice import Lattice, Vector
from qfmsym.encoding.layers import Factor, Points
from qfmsym.encoding.numbers.precise_relations import MAX_SEARCHED
from qfmsym.encoding.numbers.reading import PerFeature
from qfmsym.encoding.product import Multiset, Power, Product, Run, free_sizes
from qfmsym.exact.expansion import engine
from qfmsym.exact.expansion.blocks import nearest_divmod
from qfmsym.exact.expansion.poly import Keys, Poly, key_array


def _extent(shape: Run | Multiset) -> list[int]:
    if isinstance(shape, Run):
        return [abs(c) * (shape.length - 1) for c in shape.step]
    columns = (list(map(itemgetter(i), shape.vectors)) for i in range(len(shape.vectors[0])))
    return [max(column) - min(column) for column in columns]


@dataclass(frozen=True)
class Packing:
    """A mixed-radix code with signed digits, the first axis most significant. It keeps sums and order."""

    reach: tuple[int, ...]  # the largest coordinate of a frequency on each axis
    strides: tuple[int, ...]
    polys: tuple[Poly, ...] | None = field(
        default=None, compare=False, repr=False
    )  # if made for a product

    @cached_property
    def size_bound(self) -> float:
        """At least the number of frequencies of the product that it was made for."""
        return math.inf if self.polys is None else engine.size_bound(self.polys)

    def key(self, vector: Sequence[int]) -> int:
        return sum(map(mul, vector, self.strides))

    def holds(self, vector: Sequence[int]) -> bool:
        return all(abs(c) <= reach for c, reach in zip(vector, self.reach))

    def columns(self, keys: Keys) -> list[np.ndarray]:
        """The coordinates of ``keys``, one array for each axis."""
        rest, columns = key_array(keys, self.key(self.reach)), []
        for stride, reach in zip(self.strides, self.reach):
            column, rest = nearest_divmod(rest, stride)
            columns.append(key_array(column, reach))
        return columns

    def vector(self, key: int) -> Vector:
        return tuple(int(column[0]) for column in self.columns(range(key, key + 1)))


def packing_for(reach: Sequence[int]) -> Packing:
    strides, stride = [], 1
    for r in reversed(reach):
        strides.append(stride)
        stride *= 2 * r + 1
    return Packing(tuple(reach), tuple(reversed(strides)))


def keys_of(points: Sequence[PerFeature], lattice: Lattice, packing: Packing) -> list[int]:
    """The key of each point's difference from the first. They are eigenvalues of one gate of the lattice's encoding."""

    def key(point: PerFeature) -> int:
        parts = (
            lattice.coordinates(i, value - first)
            for i, (value, first) in enumerate(zip(point, points[0]))
        )
        return packing.key([int(c) for part in parts for c in part or ()])

    return list(map(key, points))


def gate_keys(factor: Factor, lattice: Lattice, packing: Packing) -> Sequence[int]:
    """The same for all eigenvalues of a gate, in their order, and as a range where they are equally spaced."""
    if isinstance(factor, Points) or factor.length == 1:
        return keys_of(factor.points, lattice, packing)
    step = keys_of([factor.at(0), factor.at(1)], lattice, packing)[1]
    return range(0, step * factor.length, step) if step else [0] * factor.length


def poly_of(keys: Sequence[int], repeats: int) -> Poly:
    """The polynomial with these exponents, from the lowest. It is a constant if all are equal."""
    if isinstance(keys, range) and keys[0] != keys[-1]:
        return Poly.run(abs(keys.step), (keys[-1] - keys[0]) // keys.step + 1, repeats)
    exponents, weights = zip(*sorted(Counter(keys).items()))
    return Poly(tuple(exponent - exponents[0] for exponent in exponents), weights, repeats)


def packed(encoding: Encoding) -> tuple[Packing, list[Poly]]:
    """The packing for an encoding's frequencies, and its polynomials in one variable."""
    return pack(require_encoding(encoding).product)


def _require_known_relations(product: Product) -> None:
    """Refuse to combine gates if only the relations that a single gate depends on were sought."""
    gates = sum(power.repeats for power in product.powers)
    if gates > 1 and not product.lattice.relations.complete:
        raise TooLarge(
            f"Several gates or layers can be counted exactly with up to {MAX_SEARCHED} independent "
            f"eigenvalues, and this encoding has {len(product.lattice.axes)}. Use a single layer of "
            "one Hamiltonian, or fewer qubits."
        )


def pack(product: Product) -> tuple[Packing, list[Poly]]:
    if not product.is_numeric:
        names = ", ".join(sorted(map(str, free_sizes(product))))
        raise QfmsymError(
            f"Frequencies can be listed only for numeric sizes, and this encoding has {names}. "
            "Use redundancy_at for a formula, or give values with encoding.subs(...)."
        )
    _require_known_relations(product)
    reach = [0] * len(product.lattice.axes)
    for power in product.merged:
        reach = [r + power.repeats * extent for r, extent in zip(reach, _extent(power.shape))]
    packing = packing_for(reach)
    polys = []
    for shape, count, _, _ in product.merged:
        if isinstance(shape, Run):
            polys.append(Poly.run(packing.key(shape.step), shape.length, count))
        else:
            keys = tuple(map(itemgetter(0) if len(reach) == 1 else packing.key, shape.vectors))
            polys.append(Poly(keys, shape.weights, count))
    return replace(packing, polys=tuple(polys)), polys


def levels(product: Product) -> list[tuple[int, Product]]:
    """Parts of a numeric product on several axes that do not overlap, from the finest, each divided by its scale.

    Packing would hide these from the engine where one gate moves along several axes.
    """
    if len(product.lattice.axes) < 2:
        return [(1, product)]
    powers = sorted(
        ((math.gcd(*chain(*p.shape.generators)), p) for p in product.powers), key=itemgetter(0)
    )
    scales = list(accumulate((scale for scale, _ in reversed(powers)), math.gcd))[::-1]
    groups, reach = list[tuple[int, list[Power]]](), [0] * len(product.lattice.axes)
    for (_, power), scale in zip(powers, scales):
        if scale > 2 * max(reach):
            groups.append((scale, []))
        shape, scale = power.shape, groups[-1][0]
        divided = [
            tuple(c // scale for c in v)
            for v in ([shape.step] if isinstance(shape, Run) else shape.vectors)
        ]
        own = (
            shape._replace(step=divided[0])
            if isinstance(shape, Run)
            else shape._replace(vectors=tuple(divided))
        )
        groups[-1][1].append(power._replace(shape=own))
        reach = [r + power.repeats * extent for r, extent in zip(reach, _extent(shape))]
    return [
        (scale, Product(product.lattice, tuple(own), () if i else product.constants))
        for i, (scale, own) in enumerate(groups)
    ]
