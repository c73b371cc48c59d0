"""Putting frequencies of rank above 1 in ascending order, exactly."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import NamedTuple

import numpy as np

from qfmsym.encoding.lattice import Lattice
from qfmsym.encoding.numbers.balls import BITS, approximate
from qfmsym.encoding.numbers.floats import log2

_FLOAT_BITS = 900


class RoughValues(NamedTuple):
    """Float values of one feature of the frequencies, in units of ``scale``, each within ``error``."""

    values: np.ndarray
    error: np.ndarray
    scale: Fraction


def rough_values(lattice: Lattice, feature: int, columns: Sequence[np.ndarray]) -> RoughValues:
    axes = [(approximate(lattice.units[i]), columns[i]) for i in lattice.axes_of(feature)]
    largest = max(log2(unit * (int(abs(column).max()) + 1)) for unit, column in axes)
    scale = Fraction(2) ** (int(largest) if abs(largest) > _FLOAT_BITS / 2 else 0)
    values, sizes = np.zeros((2, len(columns[0])))
    for unit, column in axes:
        dropped = max(0, int(abs(column).max()).bit_length() - _FLOAT_BITS)
        term = (column >> dropped).astype(float) * float(unit * 2**dropped / scale)
        values += term
        sizes += abs(term)
    # The last term covers what underflowed or was dropped above.
    return RoughValues(values, sizes * (len(axes) + 2) * 2.0**-52 + sizes.max() * 1e-150, scale)


def _ranks(lattice: Lattice, feature: int, columns: Sequence[np.ndarray]) -> np.ndarray:
    """For each frequency, the place of this feature's value among the distinct ones."""
    axes, rough = lattice.axes_of(feature), rough_values(lattice, feature, columns)
    order = np.argsort(rough.values, kind="stable")
    differs = np.zeros(len(order) - 1, bool)
    # Floats settle the order wherever no interval reaches across; the rest is sorted at high precision.
    lower = np.minimum.accumulate((rough.values - rough.error)[order][::-1])[::-1]
    settled = np.maximum.accumulate((rough.values + rough.error)[order])[:-1] < lower[1:]
    edges = np.flatnonzero(np.diff(np.concatenate([[True], settled, [True]]))).reshape(-1, 2)
    if len(edges):
        bits = BITS + 4 * len(axes) * max(int(columns[i].max()).bit_length() for i in axes)
        units = [approximate(lattice.units[i], bits) for i in axes]
        whole = [round(unit * 2**bits / min(units)) for unit in units]
        for start, stop in edges:
            members = order[start : stop + 1]
            vectors = list(zip(*(columns[i][members].tolist() for i in axes)))
            place = {vector: (sum(map(mul, vector, whole)), vector) for vector in set(vectors)}
            members[:] = members[sorted(range(len(members)), key=lambda k: place[vectors[k]])]
    for i in axes:
        differs |= np.diff(columns[i][order]) != 0
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.concatenate([[0], np.cumsum(differs)])
    return ranks


def is_ordered_by_value(lattice: Lattice, feature: int) -> bool:
    """Whether the order of a feature's values may differ from that of their vectors."""
    return len(lattice.axes_of(feature)) > 1 and lattice.is_numeric(feature)


def ascending(lattice: Lattice, columns: Sequence[np.ndarray]) -> np.ndarray:
    """The permutation that sorts frequencies feature by feature; symbolic ones sort by their vectors."""
    criteria = []
    for feature in range(lattice.features):
        if is_ordered_by_value(lattice, feature):
            criteria.append(_ranks(lattice, feature, columns))
        else:
            criteria += [columns[i] for i in lattice.axes_of(feature)]
    return np.lexsort(criteria[::-1])
