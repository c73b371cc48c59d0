"""A last check on coarse floats: a relation that was too long to trust shows in the frequencies."""

from fractions import Fraction

import numpy as np

from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.numbers.balls import ball
from qfmsym.encoding.numbers.floats import last_place
from qfmsym.encoding.numbers.gaps import densities
from qfmsym.encoding.numbers.precision import may_be_rounded, too_few_digits
from qfmsym.exact.expansion.poly import Keys
from qfmsym.exact.frequencies.ordering import rough_values
from qfmsym.exact.frequencies.packing import Packing

_COARSE = 1e-10  # finer floats have digits enough to accept every relation that matters
_MAX_SIZE = 200_000  # among more frequencies, coarse floats coincide everywhere by chance
_LEAST_SPLIT = 30
# One relation joins many pairs of frequencies at once, also if it is chance. So the excess must be
# large: by Markov's inequality, chance reaches it less than once in that many times.
_EXCESS = 50


def require_unsplit(encoding: Encoding, packing: Packing, keys: Keys) -> None:
    """Refuse frequencies that agree within rounding far more often than chance allows."""
    lattice = encoding.product.lattice
    gates = sum(power.repeats for power in encoding.product.powers)
    if gates < 2 or lattice.features > 1 or not lattice.is_numeric(0):
        return
    if isinstance(keys, range) or not _LEAST_SPLIT < len(keys) <= _MAX_SIZE:
        return
    grain = _coarse_grain(encoding)
    if not grain:
        return
    rough = rough_values(lattice, 0, packing.columns(keys))
    values = np.sort(rough.values)
    gaps = np.diff(values)
    density = densities(values).sum()
    for multiple in (1.1, 2.2, 4.4):
        width = multiple * float(grain / rough.scale)
        if np.count_nonzero(gaps <= width) >= max(_LEAST_SPLIT, _EXCESS * width * density):
            raise too_few_digits(len(encoding.readings))


def _coarse_grain(encoding: Encoding) -> Fraction:
    """Return the last place of an encoding's floats if they may have been rounded coarsely, or else 0."""
    units = encoding.product.lattice.units
    if len(units) == 1:  # decimals that were taken as exact
        texts = [reading.given for reading in encoding._readings]
        is_printout = units[0].is_Rational and may_be_rounded(texts)
        return min(map(last_place, texts)) if is_printout else Fraction(0)
    balls = map(ball, units)
    return max(
        (unit.grain for unit in balls if unit.grain > _COARSE * unit.value), default=Fraction(0)
    )
