"""A last check on floats, for relations that were too long to trust but that change the counts.

Three levels may add up as three others do. One layer never shows that, but two layers do. Two
frequencies of a gate that acts R times agree just when two sums of 2R of its eigenvalues agree. So
the sums are listed here, one eigenvalue at a time, and searched for near misses.
"""

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
import sympy

from qfmsym.encoding.lattice import Lattice, Vector
from qfmsym.encoding.layers import Layer, Points
from qfmsym.encoding.numbers.balls import Estimate, approximate, ball
from qfmsym.encoding.numbers.floats import Inexact, last_place
from qfmsym.encoding.numbers.gaps import densities
from qfmsym.encoding.numbers.precision import long_decimals, may_be_rounded, too_few_digits
from qfmsym.encoding.numbers.reading import Number, Reading
from qfmsym.encoding.product import Power, Product, Run

_COARSE = 1e-10  # the last place of a coarse float is at least this share of it
_MAX_WORK = 1_000_000  # sums that are formed in all
_LEAST_LEVELS = 6  # fewer eigenvalues are taken as typed
_TYPED_DECIMALS = 3  # so few long decimals are exact, unless they show an unlikely near miss
_UNLIKELY = 0.05
_LEAST_SPLIT = 30
# One relation joins many pairs of sums at once, also if it is chance. So the excess must be large:
# by Markov's inequality, chance reaches it less than once in that many times.
_EXCESS = 50


class _Levels(NamedTuple):
    """A gate's distinct eigenvalues in one feature, of which ``summands`` make up a sum.

    Each has a random code that adds up as its lattice vector does, and is known within ``error``.
    """

    values: np.ndarray
    codes: np.ndarray
    error: float
    summands: float


class _Sums(NamedTuple):
    """Ascending sums that differ on the lattice. Equal ones could be ``error`` apart."""

    values: np.ndarray
    error: float
    is_last: bool


def require_no_long_relation(
    product: Product, layers: Sequence[Layer], readings: Sequence[Reading]
) -> None:
    """Refuse floats whose counts depend on a relation that their digits cannot settle."""
    lattice = product.lattice
    if not readings and not any(axis.term[0].has(Inexact) for axis in lattice.axes):
        return
    for feature in filter(lattice.is_numeric, range(lattice.features)):
        if _is_unsettled(product, layers, readings, feature):
            raise too_few_digits(len(readings) or len(lattice.axes))


def _is_unsettled(
    product: Product, layers: Sequence[Layer], readings: Sequence[Reading], feature: int
) -> bool:
    """Tell whether the sums of one feature nearly agree in a way that may be a real relation."""
    lattice = product.lattice
    units = {i: ball(lattice.units[i]) for i in lattice.axes_of(feature)}
    spectra = _listed_spectra(layers, feature)
    texts = [reading.given for reading in readings]
    place = Fraction(0)  # the last place of decimals that were taken as exact, but may be rounded
    is_rational = [lattice.axes[i].is_rational for i in units] == [True]
    long = len(long_decimals(texts)) if is_rational else 0
    if long > 1 and (spectra or may_be_rounded(texts)):
        place = min(map(last_place, texts))
    if not place and (len(units) < 2 or not any(unit.grain for unit in units.values())):
        return False
    coarse = [unit.grain for unit in units.values() if unit.grain / unit.value > _COARSE]
    grain = max(coarse, default=place)
    if not grain and not spectra:
        return False

    scale = max(unit.value for unit in units.values())
    gates = [_levels(power, units, place, scale) for power in product.powers]
    gates = [gate for gate in gates if len(gate.values) > 1]
    if sum(gate.summands for gate in gates) <= 2:  # the equal sums of one gate are judged already
        return False
    error = Fraction(max(gate.error for gate in gates)) * scale
    is_typed = 0 < long <= _TYPED_DECIMALS
    if not is_typed and any(_has_structure(spectrum, lattice, error) for spectrum in spectra):
        return _has_near_miss(gates, is_coarse=bool(grain))
    if not grain:
        return False
    return _exceeds_chance(gates, float(grain / scale), is_spectrum=bool(spectra))


def _listed_spectra(layers: Sequence[Layer], feature: int) -> list[list[Number]]:
    """List the gates whose eigenvalues were read one by one, and not built from coefficients."""
    spectra = []
    for factor in {factor for layer in layers for factor in layer.factors}:
        if not isinstance(factor, Points):
            continue
        values = [point[feature] for point in factor.points]
        are_sums = any(isinstance(value, sympy.Add) for value in values)
        are_whole = all(isinstance(value, int) for value in values)
        if len(values) >= _LEAST_LEVELS and not are_sums and not are_whole:
            spectra.append(values)
    return spectra


def _has_structure(spectrum: Sequence[Number], lattice: Lattice, error: Fraction) -> bool:
    """Tell whether eigenvalues show a sign of a real spectrum, which random ones never do.

    They may repeat, hold 0 or be tied, or have a mean that is 0 or midway between two of them.
    """
    if len(set(spectrum)) < len(spectrum) or 0 in spectrum:
        return True
    if sympy.Tuple(*spectrum).atoms(Inexact) & set(lattice.relations.dependent):
        return True
    if any(isinstance(value, sympy.Expr) and value.free_symbols for value in spectrum):
        return False
    values = list(map(approximate, spectrum))
    mean = sum(values, Fraction(0)) / len(values)
    distances = sorted(abs(value - mean) for value in values)
    return abs(mean) <= error or any(b - a <= 2 * error for a, b in pairwise(distances))


def _vectors(power: Power) -> Sequence[Vector]:
    """List the exponents of a power. A long run counts as its first few."""
    shape = power.shape
    if not isinstance(shape, Run):
        return shape.vectors
    length = min(shape.length, 64) if isinstance(shape.length, int) else 2
    return [tuple(k * c for c in shape.step) for k in range(length)]


def _levels(power: Power, units: dict[int, Estimate], place: Fraction, scale: Fraction) -> _Levels:
    """Evaluate a power's exponents on the axes ``units``, in multiples of ``scale``."""
    generator = random.Random(0)
    axis_codes = {i: generator.getrandbits(64) | 1 for i in units}
    values = {}
    error = place
    for vector in _vectors(power):
        used = [i for i in units if vector[i]]
        code = sum(vector[i] * axis_codes[i] for i in used) % 2**64
        values[code] = float(sum(vector[i] * units[i].value for i in used) / scale)
        error = max(error, sum((abs(vector[i]) * units[i].radius for i in used), Fraction(0)))
    summands = 2 * power.repeats if isinstance(power.repeats, int) else math.inf
    codes = np.array(list(values), np.uint64)
    return _Levels(np.array(list(values.values())), codes, float(error / scale), summands)


def _growing_sums(gates: Sequence[_Levels]) -> Iterator[_Sums]:
    """Yield the sums after each further eigenvalue, until all are in or the work is too much."""
    values = np.zeros(1)
    codes = np.zeros(1, np.uint64)
    error = 0.0
    work = 0
    steps_left = sum(gate.summands for gate in gates)
    for turn in count():
        for gate in gates:
            if turn >= gate.summands:
                continue
            work += len(values) * len(gate.values)
            if work > _MAX_WORK:
                return
            codes, firsts = np.unique(np.add.outer(codes, gate.codes), return_index=True)
            values = np.add.outer(values, gate.values).ravel()[firsts]
            error += 2 * gate.error
            steps_left -= 1
            yield _Sums(np.sort(values), error, is_last=not steps_left)
            if not steps_left:
                return


def _has_near_miss(gates: Sequence[_Levels], is_coarse: bool) -> bool:
    """Tell whether any two sums agree within rounding, which in a real spectrum may be exact."""
    for sums in _growing_sums(gates):
        if np.diff(sums.values).min() <= sums.error:
            return True
        if sums.is_last:
            return False
    return is_coarse  # among more sums than were listed, coarse floats always have near misses


def _exceeds_chance(gates: Sequence[_Levels], grain: float, is_spectrum: bool) -> bool:
    """Tell whether sums of floats with the last place ``grain`` agree more than random ones do."""
    values = np.zeros(1)
    for sums in _growing_sums(gates):
        values = sums.values
        if is_spectrum:
            closest = np.diff(values).min()
            chance = max(closest, grain) * densities(values).sum()
            if closest <= sums.error and chance < _UNLIKELY:
                return True
    if len(values) <= _LEAST_SPLIT:
        return False
    gaps = np.diff(values)
    density = densities(values).sum()
    for multiple in (1.1, 2.2, 4.4):
        width = multiple * grain
        if np.count_nonzero(gaps <= width) >= max(_LEAST_SPLIT, _EXCESS * width * density):
            return True
    return False
