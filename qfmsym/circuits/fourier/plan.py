"""Plan the simulation that gives Fourier coefficients in floats.

Each column of the state is one of its frequencies, so nothing is sampled or aliased. An encoding
layer moves each amplitude to the column of its new frequency. At the end, the coefficient of ω is
the sum of ⟨column k|M|column k′⟩ over k − k′ = ω.

A frequency is held as its key, the integer that it is packed into. States have the shape
(weight sets, amplitudes, columns).
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.arrays import require_state, spread
from qfmsym.circuits.statevector.program import Program
from qfmsym.circuits.statevector.simulation import CHUNK
from qfmsym.core.errors import Cost
from qfmsym.exact.expansion.poly import key_array
from qfmsym.exact.frequencies.packing import keys_of, packed
from qfmsym.exact.frequencies.spectrum import spectrum

_MAX_PAIRED = 160  # columns; past this an FFT is faster, if they fill enough of their span


@dataclass
class ColumnShift:
    """An encoding layer moves the amplitudes to these flat ``places`` in a wider state."""

    places: np.ndarray
    columns: int  # of the wider state

    def __call__(self, state: np.ndarray) -> np.ndarray:
        sets, size, _ = state.shape
        moved = np.zeros((sets, size * self.columns), complex)
        moved[:, self.places] = state.reshape(sets, -1)
        return moved.reshape(sets, size, self.columns)

    def undo(self, state: np.ndarray) -> np.ndarray:
        """Move the amplitudes back, as the pass for a gradient does."""
        sets, size, _ = state.shape
        moved = state.reshape(sets, -1).take(self.places, axis=1)
        return moved.reshape(sets, size, -1)


class _PairSums:
    """This takes the overlap of every pair of columns, and adds those of one key difference."""

    fft_length = 0

    def __init__(self, keys: np.ndarray, spectrum_keys: np.ndarray, max_bytes: float) -> None:
        cost = Cost(64 * len(keys) ** 2)
        cost.require("Pairing the state's frequencies", "Use fewer layers or features.", max_bytes)
        differences = np.subtract.outer(keys, keys).reshape(-1)
        self._order = np.argsort(differences, kind="stable")
        distinct, self._starts = np.unique(differences[self._order], return_index=True)
        self._sum_of_pair = np.searchsorted(distinct, differences).reshape(len(keys), -1)
        self.positions = np.searchsorted(spectrum_keys, distinct)
        self.terms = len(differences)

    def sums(self, state: np.ndarray, measured: np.ndarray) -> np.ndarray:
        overlaps = state.conj().transpose(0, 2, 1) @ measured
        by_difference = overlaps.reshape(len(state), -1)[:, self._order]
        return np.add.reduceat(by_difference, self._starts, axis=1)

    def costates(self, measured: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        return np.asarray(measured @ slopes[:, self._sum_of_pair])


class _FftSums:
    """This finds the same sums from the output on a grid that is too fine for aliasing."""

    def __init__(self, keys: np.ndarray, spectrum_keys: np.ndarray, max_bytes: float) -> None:
        span = int(keys[-1] - keys[0])
        self.fft_length = 1 << (2 * span).bit_length()
        require_state(0, self.fft_length, max_bytes)
        self._places = (keys - keys[0]).astype(int)
        self.positions = np.flatnonzero(abs(spectrum_keys) <= span)
        self._differences = spectrum_keys[self.positions].astype(int)
        self.terms = len(self._differences)

    def sums(self, state: np.ndarray, measured: np.ndarray) -> np.ndarray:
        sets, size, _ = state.shape
        outputs = np.zeros((sets, self.fft_length))
        step = max(1, CHUNK // self.fft_length)
        for start in range(0, size, step):
            stop = min(start + step, size)
            padded = np.zeros((2, sets, stop - start, self.fft_length), complex)
            padded[0][..., self._places] = state[:, start:stop]
            padded[1][..., self._places] = measured[:, start:stop]
            bra, ket = np.fft.fft(padded)
            outputs += (bra.real * ket.real + bra.imag * ket.imag).sum(axis=1)
        return np.fft.fft(outputs)[:, self._differences] / self.fft_length

    def costates(self, measured: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        padded = np.zeros((measured.shape[1], self.fft_length), complex)
        padded[:, self._places] = measured[0]
        mirrored = np.zeros((len(slopes), 1, self.fft_length), complex)
        mirrored[:, 0, -self._differences] = slopes
        convolved = np.fft.ifft(np.fft.fft(padded) * np.fft.fft(mirrored))
        return convolved.take(self._places, axis=2)


def _column_shifts(circuit: Circuit, max_bytes: float) -> tuple[list[ColumnShift], np.ndarray]:
    """Return the shift of each encoding layer, and the sorted keys of the final columns."""
    program = circuit.program
    lattice = circuit.encoding.product.lattice
    packing, _ = packed(circuit.encoding)
    top = packing.key(packing.reach)
    keys = key_array([0], top)
    shifts = []
    for uploading in program.uploadings:
        added = key_array([0], top)  # for each amplitude, the key that this layer adds
        for cluster in uploading.clusters:
            eigenvalues, labels = cluster.eigenvalues
            cluster_keys = key_array(keys_of(eigenvalues, lattice, packing), top)
            added = added + spread(cluster_keys[labels], cluster.qubits, program.register)
        steps, step_of_row = np.unique(added, return_inverse=True)
        keys, new_columns = np.unique(np.add.outer(steps, keys), return_inverse=True)
        require_state(len(program.register), len(keys), max_bytes)
        row_starts = np.arange(program.size)[:, None] * len(keys)
        places = row_starts + new_columns.reshape(len(steps), -1)[step_of_row]
        shifts.append(ColumnShift(places.reshape(-1), len(keys)))
    return shifts, keys


class Plan:
    """A plan holds all that a circuit's coefficients need and that does not depend on the weights.

    The circuit can reach only the frequencies at ``positions`` among the keys of its ``spectrum``.
    The final state has ``columns`` columns, and ``summing`` adds up their overlaps.
    """

    def __init__(self, circuit: Circuit, max_bytes: float) -> None:
        self.spectrum = spectrum(circuit.encoding, max_bytes)
        self._measure = circuit.observable.action(circuit.program.register)
        self.shifts, keys = _column_shifts(circuit, max_bytes)
        self.columns = len(keys)

        packing, _ = packed(circuit.encoding)
        spectrum_keys = key_array(self.spectrum.packed_keys, packing.key(packing.reach))
        span = int(keys[-1] - keys[0])
        self.summing: _PairSums | _FftSums
        if len(keys) > _MAX_PAIRED and span < len(keys) ** 2 / 200:
            self.summing = _FftSums(keys, spectrum_keys, max_bytes)
        else:
            self.summing = _PairSums(keys, spectrum_keys, max_bytes)
        self.positions = self.summing.positions

    def sums(self, state: np.ndarray) -> np.ndarray:
        """Return the coefficients at ``positions``, with a row for each weight set."""
        return self.summing.sums(state, self._measure(state))

    def costates(self, state: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return the states from which gradients are run backwards, for one weight set.

        Each row g of ``slopes`` has a value at each of ``positions``, with g(−ω) = g(ω)*. Its
        costate is the λ for which d Σ g(ω)*·c_ω = 2·Re⟨λ|dψ⟩.
        """
        return self.summing.costates(self._measure(state), slopes)


_plans: "WeakKeyDictionary[Program, Plan]" = WeakKeyDictionary()


def plan_of(circuit: Circuit, max_bytes: float) -> Plan:
    """Return the circuit's plan, which is kept for as long as the circuit is."""
    plan = _plans.get(circuit.program)
    if plan is None:
        plan = Plan(circuit, max_bytes)
        _plans[circuit.program] = plan
    return plan
