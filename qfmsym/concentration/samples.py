"""The average state of a set of samples, and its purity."""

import operator
from functools import reduce
from typing import Any

import numpy as np

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.statevector.simulation import CHUNK, Sampler, read_data, read_one_set
from qfmsym.core.errors import Cost, QfmsymError, magnitude
from qfmsym.core.threads import one_thread, shared

_ROUNDING = 2e-15  # an imaginary part below this is what real gates leave in a state
_COLUMNS = 256  # of states in one update, for the matrix product to run at full speed
_SHARES = 8  # for the threads; fixed, so that the rounding does not depend on the number of cores
_MIN_SHARED = 16  # amplitudes; smaller states spend their time in Python, where threads only wait


def read_samples(circuit: Circuit, data: Any) -> np.ndarray:
    if (values := read_data(circuit.record, data)).ndim != 2 or not len(values):
        raise QfmsymError(
            f"The data must have the shape (samples, features), with at least one sample; got {values.shape}."
        )
    return values


def sampler_of(circuit: Circuit, weights: Any) -> Sampler:
    return Sampler(circuit.record, circuit.whole_program, read_one_set(circuit.record, weights))


@one_thread()
def _filled(sampler: Sampler, data: np.ndarray, real: np.ndarray, imaginary: np.ndarray) -> None:
    """With the state of each sample as a row."""
    done = 0
    for states in sampler.states(data):
        rows = slice(done, done := done + states.shape[1])
        real[rows], imaginary[rows] = states.real.T, states.imag.T


def state_rows(sampler: Sampler, data: np.ndarray) -> np.ndarray:
    rows = np.empty((len(data), sampler.size), complex)
    _filled(sampler, data, rows.real, rows.imag)
    return rows


def _planes(sampler: Sampler, data: np.ndarray) -> np.ndarray:
    """The real and the imaginary parts of those rows. Apart, their overlaps take half the work."""
    planes = np.empty((2, len(data), sampler.size))
    _filled(sampler, data, planes[0], planes[1])
    return planes


def mean_state(circuit: Circuit, data: np.ndarray, weights: Any, max_bytes: float) -> np.ndarray:
    size, remedy = 2**circuit.qubits, "excess_purity needs no such matrix."
    Cost(48 * magnitude(size) ** 2).require(
        f"A density matrix on {circuit.qubits} qubits", remedy, max_bytes
    )
    sampler, step = sampler_of(circuit, weights), max(_COLUMNS, CHUNK // size)

    def summed(starts: range) -> np.ndarray:
        even, odd = sums = np.zeros((2, size, size))
        for start in starts:
            rows = data[start : start + step]
            a, b = np.empty((2, size, len(rows)))
            _filled(sampler, rows, a.T, b.T)
            even += a @ a.T
            if np.vdot(b, b) > _ROUNDING**2 * len(rows):
                even += b @ b.T
                odd += b @ a.T
        return sums

    starts, is_small = range(0, len(data), step), size <= _COLUMNS
    count = min(_SHARES, len(starts)) if is_small and size >= _MIN_SHARED else 1
    with one_thread(is_small):
        even, odd = reduce(operator.iadd, shared(summed, [starts[k::count] for k in range(count)]))
    return (even + 1j * (odd - odd.T)) / len(data)


def _squared_overlaps(sampler: Sampler, data: np.ndarray, block: int) -> float:
    """Σ |⟨ψ_i|ψ_j⟩|² over i ≠ j, with at most two blocks of states in memory."""
    total = 0.0
    for start in range(0, len(data), block):
        a, b = _planes(sampler, data[start : start + block])
        total += (
            2 * np.linalg.norm(np.triu(a @ a.T + b @ b.T, 1)) ** 2
            + np.linalg.norm((odd := a @ b.T) - odd.T) ** 2
        )
        for other in range(start + block, len(data), block):
            c, d = _planes(sampler, data[other : other + block])
            total += 2 * (
                np.linalg.norm(a @ c.T + b @ d.T) ** 2 + np.linalg.norm(a @ d.T - b @ c.T) ** 2
            )
            del c, d
        del a, b
    return float(total)


def excess_of(state: np.ndarray) -> float:
    """2ⁿ Tr ρ² − 1, from ρ − I/2ⁿ so that nothing cancels."""
    return len(state) * float(np.linalg.norm(state - np.eye(len(state)) / len(state)) ** 2)


def without_bias(excess: float, size: float, samples: int) -> float:
    """The same with each sample's overlap with itself left out."""
    return (samples * excess - (size - 1)) / (samples - 1)


def sample_excess(
    circuit: Circuit, data: np.ndarray, weights: Any, unbiased: bool, max_bytes: float
) -> float:
    size, count = 2**circuit.qubits, len(data)
    if unbiased and count < 2:
        raise QfmsymError("The unbiased purity needs at least two samples; got one.")
    if size <= count and 48 * size**2 <= max_bytes:
        excess = excess_of(mean_state(circuit, data, weights, max_bytes))
        return without_bias(excess, size, count) if unbiased else excess
    sampler, fitting = sampler_of(circuit, weights), int(0.6 * max_bytes / (16 * size + 50_000))
    Cost(0, magnitude(size) * count**2 * 2e-10).require(
        "The overlaps of these samples", "Use fewer samples.", max_bytes
    )
    others = _squared_overlaps(sampler, data, count if count <= fitting else max(1, fitting // 2))
    return size * (others / (count * (count - 1)) if unbiased else (others + count) / count**2) - 1
