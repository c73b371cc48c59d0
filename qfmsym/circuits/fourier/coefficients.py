"""Fourier coefficients in floats. Each column of the state is one of its frequencies, so nothing is sampled or aliased.

An encoding layer moves each amplitude to the column of its new frequency. At the end, the coefficient of ω is the sum
of ⟨column k|M|column k′⟩ over k − k′ = ω.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit, require_circuit
from qfmsym.circuits.model.angles import evaluated
from qfmsym.circuits.model.arrays import require_state, spread
from qfmsym.circuits.statevector.program import Program
from qfmsym.circuits.statevector.simulation import CHUNK
from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, Cost
from qfmsym.core.threads import one_thread
from qfmsym.exact.expansion.poly import key_array
from qfmsym.exact.frequencies.lookup import read_frequency
from qfmsym.exact.frequencies.packing import keys_of, packed
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum, spectrum

_ROUNDING = 1e-14  # of the top frequency
_MAX_PAIRED = 160  # columns; past this an FFT is faster, if they fill enough of their span


class Coefficients(Series):
    """A read-only mapping from each frequency ω of a circuit's spectrum to c_ω, with one value for each weight set."""

    symbol = r"c_\omega"

    def __init__(self, circuit: Circuit, frequencies: Spectrum, values: np.ndarray) -> None:
        values.flags.writeable = False
        super().__init__(frequencies, values, np.zeros(values.shape[1:], complex)[()])
        self.circuit = circuit

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Coefficients):
            return NotImplemented
        return self.spectrum == other.spectrum and np.array_equal(self._values, other._values)


def _parts(omega: Any) -> list[Any]:
    return list(omega) if isinstance(omega, tuple | list) else [omega]


class TunedCoefficients(Coefficients):
    """Coefficients at frequencies that got their values from weights. A look-up may name those weights."""

    def __init__(self, found: Coefficients, tuning: Mapping[sympy.Symbol, float]) -> None:
        super().__init__(found.circuit, found.spectrum, found._values)
        self._tuning = tuning

    def _positions(self, omega: Any) -> list[int]:
        parts = [
            part.subs(self._tuning) if isinstance(part, sympy.Expr) else part
            for part in _parts(omega)
        ]
        if isinstance(omega, tuple | list):
            return super()._positions(tuple(parts))
        return super()._positions(parts[0])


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


@dataclass
class _Shift:
    places: np.ndarray
    columns: int

    def __call__(self, state: np.ndarray) -> np.ndarray:
        moved = np.zeros((len(state), state.shape[1] * self.columns), complex)
        moved[:, self.places] = state.reshape(len(state), -1)
        return moved.reshape(len(state), -1, self.columns)

    def undo(self, state: np.ndarray) -> np.ndarray:
        return state.reshape(len(state), -1).take(self.places, 1).reshape(*state.shape[:2], -1)


class Plan:
    """All that does not depend on the weights."""

    def __init__(self, circuit: Circuit, max_bytes: float) -> None:
        encoding, program = circuit.encoding, circuit.program
        self.spectrum, packing = spectrum(encoding, max_bytes), packed(encoding)[0]
        top, qubits = packing.key(packing.reach), len(program.register)
        self.measure, self.shifts = circuit.observable.action(program.register), []
        keys = key_array([0], top)
        for uploading in program.uploadings:
            added = key_array([0], top)
            for cluster in uploading.clusters:
                points, labels = cluster.eigenvalues
                own = key_array(keys_of(points, encoding.product.lattice, packing), top)
                added = added + spread(own[labels], cluster.qubits, program.register)
            steps, labels = np.unique(added, return_inverse=True)
            keys, places = np.unique(np.add.outer(steps, keys), return_inverse=True)
            require_state(qubits, len(keys), max_bytes)
            rows = np.arange(program.size)[:, None] * len(keys)
            self.shifts.append(
                _Shift((rows + places.reshape(len(steps), -1)[labels]).reshape(-1), len(keys))
            )
        self.keys, span = keys - keys[0], int(keys[-1] - keys[0])
        self.length = (
            1 << (2 * span).bit_length()
            if len(keys) > _MAX_PAIRED and span < len(keys) ** 2 / 200
            else 0
        )
        known = key_array(self.spectrum.packed_keys, top)
        if self.length:
            require_state(0, self.length, max_bytes)
            self.positions = np.flatnonzero(abs(known) <= span)
            self.picks = known[self.positions].astype(int)
        else:
            Cost(64 * len(keys) ** 2).require(
                "Pairing the state's frequencies", "Use fewer layers or features.", max_bytes
            )
            differences = np.subtract.outer(keys, keys).reshape(-1)
            self.picks = np.argsort(differences, kind="stable")
            found, self.starts = np.unique(differences[self.picks], return_index=True)
            self._pairs = np.searchsorted(found, differences).reshape(len(keys), -1)
            self.positions = np.searchsorted(known, found)

    def sums(self, state: np.ndarray) -> np.ndarray:
        """The coefficients at ``positions``, for each weight set."""
        measured = self.measure(state)
        if not self.length:
            pairs = state.conj().transpose(0, 2, 1) @ measured
            return np.add.reduceat(
                pairs.reshape(len(state), -1)[:, self.picks], self.starts, axis=1
            )
        values, step = np.zeros((len(state), self.length)), max(1, CHUNK // self.length)
        for start in range(0, state.shape[1], step):
            both = np.zeros(
                (2, len(state), len(state[0, start : start + step]), self.length), complex
            )
            both[..., self.keys.astype(int)] = (
                state[:, start : start + step],
                measured[:, start : start + step],
            )
            bra, ket = np.fft.fft(both)
            values += (bra.real * ket.real + bra.imag * ket.imag).sum(1)
        return np.fft.fft(values)[:, self.picks] / self.length

    def costates(self, state: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """For each row g of ``slopes`` at ``positions``, with g(−ω) = g(ω)*, the λ with dΣ g*·c = 2·Re⟨λ|dψ⟩."""
        measured = self.measure(state)
        if not self.length:
            return np.asarray(measured @ slopes[:, self._pairs])
        spread_out, mirrored = (
            np.zeros((state.shape[1], self.length), complex),
            np.zeros((len(slopes), 1, self.length), complex),
        )
        spread_out[:, self.keys.astype(int)], mirrored[:, 0, -self.picks] = measured[0], slopes
        return np.fft.ifft(np.fft.fft(spread_out) * np.fft.fft(mirrored)).take(
            self.keys.astype(int), 2
        )


_plans: "WeakKeyDictionary[Program, Plan]" = WeakKeyDictionary()


def plan_of(circuit: Circuit, max_bytes: float) -> Plan:
    if (plan := _plans.get(circuit.program)) is None:
        plan = _plans[circuit.program] = Plan(circuit, max_bytes)
    return plan


@one_thread()
def float_terms(
    circuit: Circuit, weights: np.ndarray, max_bytes: float = MAX_BYTES
) -> Coefficients:
    """Compute the term of each frequency for flat weights. A weight in a frequency stays a symbol."""
    program = circuit.program
    plan = plan_of(circuit, max_bytes)
    count = math.prod(weights.shape[:-1])
    Cost(16 * count * len(plan.spectrum)).require(
        "These coefficients", "Take fewer weight sets at a time.", max_bytes
    )
    values = np.zeros((len(plan.spectrum), count), complex)
    sets = weights.reshape(count, weights.shape[-1])
    work_per_set = (
        program.size * len(plan.keys) + len(plan.picks) // 4 + 16 * len(program.instructions)
    )
    step = max(1, CHUNK // work_per_set)
    for start in range(0, count, step):
        states = program.run(sets[start : start + step], plan.shifts)
        values[plan.positions, start : start + step] = plan.sums(states).T
    return Coefficients(circuit, plan.spectrum, values.reshape(len(values), *weights.shape[:-1]))


def coefficients(
    circuit: Circuit, weights: Any = None, max_bytes: float = MAX_BYTES
) -> Coefficients:
    """Compute each c_ω of f(x) = Σ c_ω exp(iωx) in floats.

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
