"""`eigenvalue_sums`: the one-sided multiset of Eq. 6, whose differences are the frequencies."""

from collections.abc import Sequence

from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import span
from qfmsym.encoding.layers import Points, given_points
from qfmsym.exact.expansion.one_sided import product
from qfmsym.exact.expansion.poly import key_array
from qfmsym.exact.frequencies.packing import packed, packing_for, poly_of
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum


class Sums(Series):
    """A read-only mapping from each sum Λ to the number of multi-indices that give it."""

    variable, symbol = r"\Lambda", r"n_\Lambda"


def eigenvalue_sums(encoding: Encoding, max_bytes: float = MAX_BYTES) -> Sums:
    """The sums Λ_j of one eigenvalue from each layer (Eq. 6), each with its multiplicity.

    >>> from qfmsym import hamming
    >>> eigenvalue_sums(hamming(3))
    Sums({-3/2: 1, -1/2: 3, 1/2: 3, 3/2: 1}, size=4)
    """
    packed(encoding)  # which refuses symbolic sizes
    gates = [
        (factor, factor.copies * layer.count)
        for layer in encoding.layers
        for factor in layer.factors
    ]
    # The encoding's own lattice holds only differences, so this one starts each gate from 0.
    lattice, groups = span(
        [((0,) * encoding.features, *given_points(f)) for f, _ in gates], encoding.features
    )
    sizes = [
        repeats * (1 if isinstance(factor, Points) else factor.length) for factor, repeats in gates
    ]
    axes = range(len(lattice.axes))
    packing = packing_for(
        [sum(n * max(abs(v[i]) for v in group) for n, group in zip(sizes, groups)) for i in axes]
    )
    lowest, polys = 0, []
    for (factor, repeats), (_, *vectors) in zip(gates, groups):
        keys: Sequence[int] = list(map(packing.key, vectors))
        if not isinstance(factor, Points):
            keys = (
                range(keys[0], keys[0] + factor.length * keys[1], keys[1])
                if keys[1]
                else [keys[0]] * factor.length
            )
        lowest += repeats * (min(keys[0], keys[-1]) if isinstance(keys, range) else min(keys))
        polys.append(poly_of(keys, repeats))
    exponents, counts = product(polys, read_max_bytes(max_bytes), "These sums")
    return Sums(
        Spectrum(lattice, packing, key_array(exponents, 2 * packing.key(packing.reach)) + lowest),
        counts,
        0,
    )
