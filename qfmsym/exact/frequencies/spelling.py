"""Frequencies as users see them, from their coordinates on the lattice.

The coordinates come as ``columns``: an array for each axis, with an entry for each frequency.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
import sympy

from qfmsym.core.integers import printable_bits
from qfmsym.core.types import Scalar
from qfmsym.encoding.lattice import Lattice, Vector
from qfmsym.encoding.numbers.reading import public
from qfmsym.exact.expansion.poly import key_array
from qfmsym.exact.frequencies.ordering import rough_values
from qfmsym.exact.frequencies.variables import in_stored_order


def _sums(lattice: Lattice, axes: Sequence[int], columns: Sequence[np.ndarray]) -> list[Scalar]:
    """Return Σ coordinate·unit over ``axes``, for each frequency."""
    origin_of = {}
    for axis in axes:
        for coordinate in set(columns[axis].tolist()) - {0}:
            origin_of[coordinate * lattice.units[axis]] = (axis, coordinate)
    # Sorting the distinct terms once, as Add would, spares sorting those of every sum.
    terms = in_stored_order(origin_of)
    rank_of = {origin_of[term]: rank for rank, term in enumerate(terms)}

    @cache
    def spelled(vector: Vector) -> Scalar:
        ranks = sorted(rank_of[axis, c] for axis, c in zip(axes, vector) if c)
        summands = [terms[rank] for rank in ranks]
        if len(summands) > 1:
            return sympy.Add(*summands, evaluate=False)
        return public(sum(summands))

    vectors = zip(*(columns[axis].tolist() for axis in axes))
    return list(map(spelled, vectors))


def exact_values(
    lattice: Lattice, feature: int, columns: Sequence[np.ndarray], size: int
) -> list[Scalar]:
    """Return one feature of ``size`` frequencies, as integers or SymPy expressions."""
    axes = lattice.axes_of(feature)
    if not axes or not size:
        return [0] * size
    if len(axes) > 1 or not lattice.axes[axes[0]].is_rational:
        return _sums(lattice, axes, columns)
    scale = lattice.axes[axes[0]].scale
    numbers = [coordinate * scale for coordinate in columns[axes[0]].tolist()]
    if isinstance(scale, int) and max(map(abs, numbers)).bit_length() < printable_bits():
        return numbers
    return list(map(public, numbers))


def _numbers(
    lattice: Lattice, feature: int, columns: Sequence[np.ndarray], size: int
) -> np.ndarray:
    """Return one numeric feature as integers if its unit is whole, and otherwise as floats."""
    axes = lattice.axes_of(feature)
    if not axes or not size:
        return np.zeros(size, np.int64)
    unit = lattice.units[axes[0]]
    if len(axes) > 1 or not unit.is_Rational:
        rough = rough_values(lattice, feature, columns)
        return rough.values * float(rough.scale)
    column = columns[axes[0]]
    largest = int(abs(column).max(initial=1)) * unit.p
    numerators = key_array(column, largest) * int(unit.p)
    if unit.q == 1:
        return numerators
    return (numerators.astype(object) / int(unit.q)).astype(float)


def _feature_arrays(lattice: Lattice, columns: Sequence[np.ndarray], size: int) -> list[np.ndarray]:
    features = range(lattice.features)
    if all(map(lattice.is_numeric, features)):
        with suppress(OverflowError):  # too large for floats
            return [_numbers(lattice, feature, columns, size) for feature in features]
    return [np.array(exact_values(lattice, feature, columns, size), object) for feature in features]


def _outgrows_floats(array: np.ndarray) -> bool:
    return array.dtype == np.int64 and abs(array).max(initial=0) > 2**53


def as_array(lattice: Lattice, columns: Sequence[np.ndarray], size: int) -> np.ndarray:
    """Return ``size`` frequencies in the form that `Spectrum.to_numpy` describes."""
    arrays = _feature_arrays(lattice, columns, size)
    if lattice.features == 1:
        return arrays[0]
    is_mixed = len({array.dtype for array in arrays}) > 1
    if is_mixed and any(map(_outgrows_floats, arrays)):
        arrays = [array.astype(object) for array in arrays]
    return np.stack(arrays, axis=1)
