"""Carrying the Pauli coefficients through the channels, in floats, in balls or in polynomials.

Every channel keeps the identity as it is, so that coefficient is left out. The rest then keep their relative
accuracy, however small they become beside it.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.arrays import applied, spread
from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.model.operations import InitialState
from qfmsym.circuits.statevector.instructions import Permutation
from qfmsym.concentration.channels import Channel, Part
from qfmsym.paulis.matrices import string_matrices

# From the entries ρ₀₀, ρ₀₁, ρ₁₀, ρ₁₁ of one qubit to its coefficients of I, X, Y, Z.
_TO_PAULI = np.array([matrix.T.reshape(-1) for matrix in string_matrices(1)])


def _bits(qubits: Sequence[int]) -> list[int]:
    return [2 * qubit + k for qubit in qubits for k in (0, 1)]


def _is_clifford(channel: Channel) -> bool:
    (table, _, factors), *others = channel.parts
    return (
        not others
        and set(factors) == {1}
        and abs(table.array).sum() == len(table.array) == np.count_nonzero(table.array)
    )


class Arithmetic:
    """``number`` converts a SymPy number. With a ``dtype`` of object, ``tidy`` follows each product."""

    def __init__(
        self,
        number: Callable[[sympy.Expr], Any],
        dtype: type,
        tidy: Callable[[np.ndarray], np.ndarray] = lambda v: v,
    ) -> None:
        self._number, self.dtype, self.tidy = number, dtype, tidy
        # Typed, as a complex 1 shares its hash with SymPy's, and comparing the two is slow.
        self.number, self.array = lru_cache(None, typed=True)(self._scalar), cache(self._array)

    def _scalar(self, value: sympy.Expr) -> np.ndarray:
        """In an array with no axes, as NumPy would take a polynomial for a sequence."""
        holder: np.ndarray = np.empty(1, self.dtype)
        holder[0] = self._number(value)
        return holder.reshape(())

    def _array(self, constant: Constant) -> np.ndarray:
        if self.dtype is not object:
            return constant.array
        return np.stack(list(map(self.number, exact_entries(constant).flat))).reshape(
            constant.array.shape
        )


def exact_entries(constant: Constant) -> np.ndarray:
    """Floats that stand for nothing simpler are taken at their exact values."""
    if constant.exact is not None:
        return constant.exact
    return np.vectorize(
        lambda z: sympy.Rational(z.real) + sympy.I * sympy.Rational(z.imag), otypes=[object]
    )(constant.array)


def states_of(circuit: Circuit) -> list[tuple[Constant, tuple[int, ...]]]:
    operations = circuit.record.written_operations
    return [
        (each.amplitudes, each.targets) for each in operations if isinstance(each, InitialState)
    ]


TO_PAULI, FROM_PAULI = Constant(_TO_PAULI, "A basis"), Constant(_TO_PAULI.conj().T / 2, "A basis")


class PauliVector:
    """``vector`` has the shape (1, 4ⁿ, columns). In floats it is kept near 1, and stands for vector·2^``exponent``."""

    def __init__(self, circuit: Circuit, arithmetic: Arithmetic) -> None:
        self._qubits, self._arithmetic, self.exponent = circuit.qubits, arithmetic, 0
        self._pending: dict[int, np.ndarray] = {}
        self._cliffords: list[Channel] = []
        self._permutation = cache(self._composed)
        self.vector = self._start(circuit)[None, :, None]
        self.vector[0, 0] *= 0

    def _start(self, circuit: Circuit) -> np.ndarray:
        arithmetic, given, register = self._arithmetic, states_of(circuit), range(2 * self._qubits)
        zero: np.ndarray = np.stack([arithmetic.number(sympy.S(k)) for k in (1, 0, 0, 1)])
        zero = zero if arithmetic.dtype is object else zero.real
        others = np.ones(4, zero.dtype)
        prepared = {qubit for _, qubits in given for qubit in qubits}
        vector = (
            reduce(
                np.multiply.outer, (others if q in prepared else zero for q in range(self._qubits))
            )
            .reshape(-1)
            .copy()
        )
        for state, qubits in given:
            own = np.multiply.outer(
                arithmetic.array(state), arithmetic.array(state.adjoint)
            ).reshape((2,) * 2 * len(qubits))
            own = (
                own.transpose(
                    [k + side * len(qubits) for k in range(len(qubits)) for side in (0, 1)]
                )
                .reshape(1, -1, 1)
                .copy()
            )
            for k in range(len(qubits)):
                applied(own, arithmetic.array(TO_PAULI), _bits([k]))
            vector = vector * spread(
                own.reshape(-1) if arithmetic.dtype is object else own.real, _bits(qubits), register
            )
        return arithmetic.tidy(vector)

    def _composed(self, run: tuple[Channel, ...]) -> Permutation:
        permutation = Permutation(np.arange(4**self._qubits), np.ones(4**self._qubits))
        for channel in run:
            permutation.add(channel.parts[0].table.array.real, _bits(channel.qubits), ())
        return Permutation(
            permutation.sources,
            permutation.phases.astype(int).astype(
                self.vector.dtype if self.vector.dtype == object else float
            ),
        )

    def _on_one(self, matrix: np.ndarray, qubit: int) -> None:
        inner = self.vector[0].size // 4 ** (qubit + 1)
        if inner < 16 and self.vector.dtype != object:  # many tiny products would be slow
            found = self.vector.reshape(-1, 4 * inner) @ np.kron(matrix, np.eye(inner)).T
        else:
            found = matrix @ self.vector.reshape(-1, 4, inner)
        self.vector = self._arithmetic.tidy(found.reshape(self.vector.shape))

    def _flush(self) -> None:
        """Apply the one-qubit maps that wait, and then the Clifford gates after them."""
        for qubit, matrix in self._pending.items():
            self._on_one(matrix, qubit)
            if self.vector.dtype != object and 0 < (largest := abs(self.vector).max()) < 1e-20:
                self.vector, self.exponent = (
                    self.vector * 2.0 ** -math.frexp(largest)[1],
                    self.exponent + math.frexp(largest)[1],
                )
        if self._cliffords:
            self.vector = self._permutation(tuple(self._cliffords))(self.vector)
        self._pending, self._cliffords = {}, []

    def _averaged(self, parts: Sequence[Part]) -> np.ndarray:
        """The map of a channel that treats all columns alike, which is real."""
        arithmetic = self._arithmetic
        matrix = reduce(
            np.add,
            (
                arithmetic.array(table) * arithmetic.number(factors[0])
                for table, _, factors in parts
            ),
        )
        return arithmetic.tidy(matrix) if arithmetic.dtype is object else matrix.real

    def apply(self, channel: Channel) -> None:
        arithmetic, same = self._arithmetic, tuple(range(self.vector.shape[2]))
        is_plain = all(
            part.targets == same and len(set(part.factors)) == 1 for part in channel.parts
        )
        if len(channel.qubits) > 1 and _is_clifford(channel):
            self._cliffords.append(channel)
            return
        if self._cliffords or not is_plain or len(channel.qubits) > 1:
            self._flush()
        if is_plain and len(channel.qubits) == 1:
            (qubit,), matrix = channel.qubits, self._averaged(channel.parts)
            self._pending[qubit] = (
                arithmetic.tidy(matrix @ self._pending[qubit]) if qubit in self._pending else matrix
            )
        elif is_plain:
            self.vector = arithmetic.tidy(
                applied(self.vector, self._averaged(channel.parts), _bits(channel.qubits))
            )
        else:
            total: np.ndarray = np.zeros((channel.columns, self.vector.shape[1]), arithmetic.dtype)
            for table, targets, factors in channel.parts:
                image = applied(
                    self.vector.astype(arithmetic.dtype),
                    arithmetic.array(table),
                    _bits(channel.qubits),
                )
                for column, target, factor in zip(image[0].T, targets, factors):
                    total[target] += column * arithmetic.number(factor)
            self.vector = arithmetic.tidy(np.ascontiguousarray(total.T))[None]

    def finished(self, channels: Sequence[Channel]) -> "PauliVector":
        for channel in channels:
            self.apply(channel)
        self._flush()
        return self

    def matrix(self) -> np.ndarray:
        """ρ − I/2ⁿ."""
        for qubit in range(self._qubits):
            self._on_one(self._arithmetic.array(FROM_PAULI), qubit)
        axes = [2 * qubit + side for side in (0, 1) for qubit in range(self._qubits)]
        return self.vector.reshape((2,) * len(axes)).transpose(axes).reshape(2**self._qubits, -1)
