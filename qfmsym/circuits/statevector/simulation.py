"""Running a circuit on data: each column of the state is a sample."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, repeat
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.model.angles import evaluated, real_array
from qfmsym.circuits.model.record import CircuitRecord
from qfmsym.circuits.statevector.program import Program, Uploading
from qfmsym.core.errors import QfmsymError
from qfmsym.core.threads import one_thread

CHUNK = 1 << 16  # amplitudes that are worked on together, so that they stay in the cache
_MAX_COLUMNS = 2048
_MAX_FUSED = 32  # amplitudes; up to this a full matrix is faster than the gates


def read_data(circuit: CircuitRecord, data: Any) -> np.ndarray:
    """With a last axis for the inputs that are symbols, which a single one may leave out.

    A table's columns are taken in order, unless they have the names of the inputs.
    """
    names = [each.name for each in circuit.inputs if each.is_Symbol]
    if sorted(map(str, columns := list(getattr(data, "columns", ())))) == sorted(names) and names:
        data = data[sorted(columns, key=lambda column: names.index(str(column)))]
    values, count = real_array(data, "data"), len(names)
    values = (
        values[..., None] if count == 1 and (values.ndim < 2 or values.shape[-1] != 1) else values
    )
    if values.shape[-1:] != (count,):
        raise QfmsymError(
            f"The circuit has {count} inputs, so the data need the shape (..., {count}); got {values.shape}."
        )
    return values


def read_one_set(circuit: CircuitRecord, weights: Any) -> np.ndarray:
    values = circuit.layout.read(weights)
    if values.ndim > 1:
        raise QfmsymError(
            f"One set of weights is needed here, of the shape ({len(circuit.weights)},); got {values.shape}."
        )
    return values


class Sampler:
    """The final states of a program for one set of weights, a chunk of samples at a time."""

    def __init__(self, circuit: CircuitRecord, program: Program, weights: np.ndarray) -> None:
        self._inputs, self._program, self._weights = circuit.inputs, program, weights
        self.size, values = program.size, dict(zip(circuit.weights, weights))
        self._layers = [self._tables(uploading, values) for uploading in program.uploadings]

    def _tables(
        self, uploading: Uploading, values: Mapping[sympy.Symbol, Any]
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each cluster, its eigenvalues and their labels as an array that spans its own qubits.

        The eigenvalues are centred, so that real gates leave a real state with no global phase.
        """
        tables, register = [], self._program.register
        for cluster in uploading.clusters:
            points, labels = cluster.eigenvalues
            floats = np.array(
                [[value and evaluated(value, values) for value in point] for point in points], float
            )
            tables.append(
                (
                    floats - floats.sum(0) / len(floats),
                    labels.reshape([2 if q in cluster.qubits else 1 for q in register]),
                )
            )
        return tables

    def phases(self, data: np.ndarray) -> Iterator[np.ndarray]:
        """Each layer's diagonal, of the shape (2ⁿ, samples)."""
        values = dict(zip((each for each in self._inputs if each.is_Symbol), data.T))
        features = (
            data.T
            if len(values) == len(self._inputs)
            else np.array([evaluated(each, values) for each in self._inputs])
        )
        for tables in self._layers:
            turned = _turned(np.concatenate([points for points, _ in tables]) @ features)
            starts = accumulate((len(points) for points, _ in tables), initial=0)
            factors = [turned[labels + start] for (_, labels), start in zip(tables, starts)]
            shape = (2,) * len(self._program.register)
            yield np.broadcast_to(_product(factors), (*shape, len(data))).reshape(-1, len(data))

    @cached_property
    def _blocks(self) -> list[np.ndarray]:
        """All that lies before, between and after the encoding layers, as one matrix each."""
        blocks, identity = [], np.eye(self.size, dtype=complex)[None]

        def cut(block: np.ndarray) -> np.ndarray:
            blocks.append(block[0])
            return identity.copy()

        cut(self._program.run(self._weights[None], repeat(cut), identity.copy()))
        return blocks

    def states(self, data: np.ndarray) -> Iterator[np.ndarray]:
        """Arrays of the shape (2ⁿ, samples) for the rows of ``data``."""
        step = min(_MAX_COLUMNS, max(16, CHUNK // self.size)) if self.size < CHUNK else 1
        for start in range(0, len(data), step):
            rows = data[start : start + step].astype(float, copy=False)
            if self.size <= _MAX_FUSED:
                state = self._blocks[0] @ self._program.start[:, None]
                for phases, block in zip(self.phases(rows), self._blocks[1:]):
                    state = block @ (state * phases)
            else:
                state = self._program.run(self._weights[None], map(_multiplier, self.phases(rows)))[
                    0
                ]
            yield np.broadcast_to(state, (len(state), len(rows)))


def _turned(angles: np.ndarray) -> np.ndarray:
    """exp(−i·angles). One tangent is several times faster than a cosine and a sine."""
    tangents, turned = np.tan(angles * -0.5), np.empty(angles.shape, complex)
    scale = 2 / (1 + tangents * tangents)
    np.subtract(scale, 1, out=turned.real)
    np.multiply(scale, tangents, out=turned.imag)
    return turned


def _product(factors: Sequence[np.ndarray]) -> np.ndarray:
    """By halves, so that only the last product has the full size."""
    return (
        factors[0]
        if len(factors) == 1
        else _product(factors[: len(factors) // 2]) * _product(factors[len(factors) // 2 :])
    )


def _multiplier(phases: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    return lambda state: state * phases


@one_thread()
def outputs(circuit: CircuitRecord, program: Program, data: Any, weights: Any) -> Any:
    values = read_data(circuit, data)
    measure = circuit.observable.action(program.register)
    sampler = Sampler(circuit, program, read_one_set(circuit, weights))
    chunks = sampler.states(values.reshape(-1, values.shape[-1]))
    found = [np.einsum("ij,ij->j", state.conj(), measure(state[None])[0]).real for state in chunks]
    return np.concatenate([np.zeros(0), *found]).reshape(values.shape[:-1])[()]
