"""Compute the Fourier coefficients of a circuit in floats, for many weight sets at once."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit, require_circuit
from qfmsym.circuits.fourier.plan import plan_of
from qfmsym.circuits.model.angles import evaluated
from qfmsym.circuits.model.weights import WeightValues
from qfmsym.circuits.statevector.simulation import CHUNK
from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, Cost
from qfmsym.core.threads import one_thread
from qfmsym.core.types import Frequency
from qfmsym.exact.frequencies.lookup import read_frequency
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum

_ROUNDING = 1e-14  # of the top frequency


class Coefficients(Series):
    """This read-only mapping gives c_ω for each frequency ω of a circuit's spectrum.

    With several weight sets, each c_ω is an array with a value for each.
    """

    symbol = r"c_\omega"

    def __init__(self, circuit: Circuit, frequencies: Spectrum, values: np.ndarray) -> None:
        values.flags.writeable = False
        zero = np.zeros(values.shape[1:], complex)[()]  # a plain number for one weight set
        super().__init__(frequencies, values, zero)
        self.circuit = circuit

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Coefficients):
            return NotImplemented
        return self.spectrum == other.spectrum and np.array_equal(self._values, other._values)


def _parts(omega: Frequency) -> list[Frequency]:
    """List the part of a frequency for each feature."""
    return list(omega) if isinstance(omega, tuple | list) else [omega]


class TunedCoefficients(Coefficients):
    """These frequencies got their values from weights, and a look-up may name those weights."""

    def __init__(self, found: Coefficients, tuning: Mapping[sympy.Symbol, float]) -> None:
        super().__init__(found.circuit, found.spectrum, found._values)
        self._tuning = tuning

    def _with_values(self, part: Any) -> Any:
        return part.subs(self._tuning) if isinstance(part, sympy.Expr) else part

    def _positions(self, omega: Frequency) -> list[int]:
        if isinstance(omega, tuple | list):
            return super()._positions(tuple(map(self._with_values, omega)))
        return super()._positions(self._with_values(omega))


class MovingCoefficients(Coefficients):
    """Coefficients for weight sets whose frequencies differ, so that the keys keep their symbols.

    Looking up a number adds, for each weight set, the terms whose frequency has that value there.
    """

    def __init__(self, found: Coefficients, tuning: Mapping[sympy.Symbol, np.ndarray]) -> None:
        super().__init__(found.circuit, found.spectrum, found._values)
        self._tuning = tuning

    def __getitem__(self, omega: Any) -> Any:
        queries = read_frequency(omega, self.spectrum.features)
        if any(query.symbols for query in queries):
            return super().__getitem__(omega)
        is_match = np.ones(self._values.shape, bool)
        for frequencies, query in zip(self._frequencies, queries):
            wanted = float(sympy.S(query.number).evalf())
            is_match &= abs(frequencies - wanted) <= _ROUNDING * abs(frequencies).max(0)
        return np.where(is_match, self.to_numpy()[1], 0).sum(0)

    @cached_property
    def _frequencies(self) -> np.ndarray:
        """The value of each feature of each key, for each weight set."""
        frequencies = np.zeros((self.spectrum.features, *self._values.shape))
        for place, key in enumerate(self):
            for feature, part in enumerate(_parts(key)):
                frequencies[feature, place] = evaluated(part, self._tuning)
        return frequencies


@one_thread()
def float_terms(
    circuit: Circuit, weights: np.ndarray, max_bytes: float = MAX_BYTES
) -> Coefficients:
    """Compute each frequency's term from flat weights. A weight in a frequency stays a symbol."""
    program = circuit.program
    plan = plan_of(circuit, max_bytes)
    count = math.prod(weights.shape[:-1])
    cost = Cost(16 * count * len(plan.spectrum))
    cost.require("These coefficients", "Take fewer weight sets at a time.", max_bytes)
    values = np.zeros((len(plan.spectrum), count), complex)
    sets = weights.reshape(count, weights.shape[-1])
    state_size = program.size * plan.columns
    work_per_set = state_size + plan.summing.terms // 4 + 16 * len(program.instructions)
    step = max(1, CHUNK // work_per_set)
    for start in range(0, count, step):
        states = program.run(sets[start : start + step], plan.shifts)
        values[plan.positions, start : start + step] = plan.sums(states).T
    return Coefficients(circuit, plan.spectrum, values.reshape(len(values), *weights.shape[:-1]))


def coefficients(
    circuit: Circuit, weights: WeightValues | None = None, max_bytes: float = MAX_BYTES
) -> Coefficients:
    r"""Compute each coefficient of :math:`f(x) = \sum_\omega c_\omega e^{i\omega x}` in floats.

    Frequencies may be irrational, or have several features. One with a weight in it, as in
    rx(w·x), takes that weight's value, and equal ones add up. Only where the weight sets give it
    different values does its key keep the symbol.

    Parameters
    ----------
    circuit
        The model.
    weights
        Their values, flat in the order of ``circuit.weights``, in the source's own shape, or as a
        dict. Leading axes count weight sets.
    max_bytes
        The most memory that the work may need.

    Returns
    -------
    Coefficients
        A mapping from each frequency to its coefficient, with a value for each weight set.

    Examples
    --------
    >>> from qfmsym import gates
    >>> x, w = sympy.symbols("x w")
    >>> circuit = Circuit(1, [gates.ry(w, 0), gates.rx(x / 2, 0)], "Z", x)
    >>> found = coefficients(circuit, [[0], [np.pi / 3]])
    >>> list(found), found[0.5].real.round(12)
    ([-1/2, 0, 1/2], array([0.5 , 0.25]))
    >>> list(coefficients(Circuit(1, [gates.rx(w * x, 0)], "Z", x), [3]))
    [-3, 0, 3]

    See Also
    --------
    fourier_series, support, coefficient_gradients
    """
    given = require_circuit(circuit).layout.read(weights)
    max_bytes = read_max_bytes(max_bytes)
    if not circuit.tuning_weights or not given.size:
        return float_terms(circuit, given, max_bytes)
    column_of = {weight: column for column, weight in enumerate(circuit.weights)}
    tuning = {weight: given[..., column_of[weight]] for weight in circuit.tuning_weights}
    if any(np.ptp(values) for values in tuning.values()):
        return MovingCoefficients(float_terms(circuit, given, max_bytes), tuning)
    fixed = {weight: float(values.flat[0]) for weight, values in tuning.items()}
    tuned = circuit.subs(fixed)
    remaining = given[..., [column_of[weight] for weight in tuned.weights]]
    return TunedCoefficients(float_terms(tuned, remaining, max_bytes), fixed)
