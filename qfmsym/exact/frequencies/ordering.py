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
    """One feature of the frequencies as floats, in units of ``scale``, each within ``error``."""

    values: np.ndarray
    error: np.ndarray
    scale: Fraction


def rough_values(lattice: Lattice, feature: int, columns: Sequence[np.ndarray]) -> RoughValues:
    """Return one feature in floats, scaled so that none overflows."""
    terms = [(approximate(lattice.units[i]), columns[i]) for i in lattice.axes_of(feature)]
    exponent = max(log2(unit * (_largest(column) + 1)) for unit, column in terms)
    scale = Fraction(1)
    if abs(exponent) > _FLOAT_BITS / 2:
        scale = Fraction(2) ** int(exponent)
    values, sizes = np.zeros((2, len(columns[0])))
    for unit, column in terms:
        dropped_bits = max(0, _largest(column).bit_length() - _FLOAT_BITS)
        term = (column >> dropped_bits).astype(float) * float(unit * 2**dropped_bits / scale)
        values += term
        sizes += abs(term)
    rounding = sizes * (len(terms) + 2) * 2.0**-52
    lost = sizes.max() * 1e-150  # it covers what underflowed or was dropped
    return RoughValues(values, rounding + lost, scale)


def _largest(column: np.ndarray) -> int:
    return int(abs(column).max())


def _unsettled(rough: RoughValues, order: np.ndarray) -> np.ndarray:
    """Return the first and the last index of each stretch of ``order`` that floats cannot sort."""
    lower_ends = (rough.values - rough.error)[order]
    upper_ends = (rough.values + rough.error)[order]
    lowest_after = np.minimum.accumulate(lower_ends[::-1])[::-1]
    highest_before = np.maximum.accumulate(upper_ends)
    is_settled = highest_before[:-1] < lowest_after[1:]
    changes = np.diff(np.concatenate([[True], is_settled, [True]]))
    return np.flatnonzero(changes).reshape(-1, 2)


def _sorted_positions(lattice: Lattice, feature: int, columns: Sequence[np.ndarray]) -> np.ndarray:
    """Sort by one feature: in floats, and at high precision where their intervals overlap."""
    rough = rough_values(lattice, feature, columns)
    order = np.argsort(rough.values, kind="stable")
    stretches = _unsettled(rough, order)
    if not len(stretches):
        return order
    axes = lattice.axes_of(feature)
    coordinate_bits = max(int(columns[i].max()).bit_length() for i in axes)
    bits = BITS + 4 * len(axes) * coordinate_bits
    units = [approximate(lattice.units[i], bits) for i in axes]
    # As long integers, the units give values that are quick to add and compare.
    whole_units = [round(unit * 2**bits / min(units)) for unit in units]
    for first, last in stretches:
        members = order[first : last + 1]
        vectors = list(zip(*(columns[i][members].tolist() for i in axes)))
        value_of = {vector: sum(map(mul, vector, whole_units)) for vector in set(vectors)}
        ranked = sorted((value_of[vector], vector, k) for k, vector in enumerate(vectors))
        members[:] = members[[k for _, _, k in ranked]]
    return order


def _ranks(lattice: Lattice, feature: int, columns: Sequence[np.ndarray]) -> np.ndarray:
    """Return, for each frequency, the place of this feature's value among the distinct ones."""
    order = _sorted_positions(lattice, feature, columns)
    differs = np.zeros(len(order) - 1, bool)
    for i in lattice.axes_of(feature):
        differs |= np.diff(columns[i][order]) != 0
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.concatenate([[0], np.cumsum(differs)])
    return ranks


def is_ordered_by_value(lattice: Lattice, feature: int) -> bool:
    """Tell whether the order of a feature's values may differ from that of their vectors."""
    return len(lattice.axes_of(feature)) > 1 and lattice.is_numeric(feature)


def ascending(lattice: Lattice, columns: Sequence[np.ndarray]) -> np.ndarray:
    """Return the permutation that sorts by feature. Symbolic values sort by their vectors."""
    criteria = []
    for feature in range(lattice.features):
        if is_ordered_by_value(lattice, feature):
            criteria.append(_ranks(lattice, feature, columns))
        else:
            criteria += [columns[i] for i in lattice.axes_of(feature)]
    return np.lexsort(criteria[::-1])
