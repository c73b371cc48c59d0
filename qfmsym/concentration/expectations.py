"""The exact average state of random features, and its excess purity: as floats, or as formulas."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy
from flint import acb, arb
from sympy.simplify.fu import TR5

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.propagation.ring import Ring
from qfmsym.concentration.channels import Channel
from qfmsym.concentration.pauli_vector import Arithmetic, PauliVector, exact_entries, states_of
from qfmsym.concentration.special import ball_of
from qfmsym.core.errors import Cost, TooLarge, magnitude
from qfmsym.core.precision import refined, working_precision
from qfmsym.core.threads import one_thread
from qfmsym.numeric.values import as_sympy

MAX_TERMS = 100_000
_FACTOR_BITS = (400, 1600, 6400, 25_600)  # a huge angle takes many
_EXCESS_BITS = (300, 1200, 4800, 19_200, 76_800)
_MAX_EXPANDED = 300
_NUDGE = 1e-13


def factors_of(channels: Sequence[Channel]) -> set[sympy.Expr]:
    return {factor for channel in channels for part in channel.parts for factor in part.factors}


class HasSymbols(Exception):
    """A factor has no float."""


def rounded(value: sympy.Expr) -> complex:
    """A part that may be 0 is 0."""
    if value.free_symbols:
        raise HasSymbols
    ball = refined(lambda: ball_of(value), lambda ball: ball.rad() < 1e-60, _FACTOR_BITS)
    real, imaginary = (0.0 if part.contains(0) else float(part) for part in (ball.real, ball.imag))
    return complex(real, imaginary)


@one_thread()
def float_state(circuit: Circuit, channels: Sequence[Channel]) -> np.ndarray:
    """From channels whose factors are `rounded`."""
    found = PauliVector(circuit, Arithmetic(complex, complex)).finished(channels)
    return found.matrix() * 2.0**found.exponent + np.eye(2**circuit.qubits) / 2**circuit.qubits


def _in_balls(circuit: Circuit, channels: Sequence[Channel]) -> sympy.Expr:
    work = magnitude(4**circuit.qubits) * sum(
        channel.columns * len(channel.parts) for channel in channels
    )
    Cost(300 * 4**circuit.qubits, work * 2e-5).require(
        "This excess, whose terms cancel in floats,", "Use fewer qubits."
    )

    def excess() -> arb:
        vector = PauliVector(circuit, Arithmetic(ball_of, object)).finished(channels).vector
        return sum((acb(value).real * acb(value).real for value in vector.flat), arb(0))

    total = refined(excess, lambda ball: ball.rel_accuracy_bits() > 53, _EXCESS_BITS)
    return as_sympy(acb(total), 15)


@one_thread()
def float_excess(circuit: Circuit, channels: Sequence[Channel]) -> Any:
    """In floats if a run with nudged numbers agrees, which shows that little has cancelled; otherwise in balls."""
    generator, factors = random.Random(0), factors_of(channels)

    def nudged(value: sympy.Expr) -> complex:
        number = rounded(value)
        return complex(
            *(
                part * (1 + _NUDGE * generator.uniform(-1, 1) * (value != 1))
                for part in (number.real, number.imag)
            )
        )

    def total(number: Any) -> sympy.Expr:
        found = PauliVector(circuit, Arithmetic(number, complex)).finished(channels)
        return sympy.Float(float(np.linalg.norm(found.vector.real)) ** 2) * sympy.Float(2) ** (
            2 * found.exponent
        )

    with working_precision(100):
        is_in_range = not any(0 < abs(ball_of(factor)) < 1e-30 for factor in factors)
    if not is_in_range or abs((value := total(rounded)) - total(nudged)) > 1e-9 * value:
        value = _in_balls(circuit, channels)
    return float(value) if value == 0 or value > 1e-300 else value


class Formulas:
    """The same as polynomials in the values of the characteristic functions."""

    def __init__(self, circuit: Circuit, channels: Sequence[Channel]) -> None:
        Cost(20_000 * magnitude(4**circuit.qubits)).require(
            f"A formula on {circuit.qubits} qubits", "Give the symbols values."
        )
        states = (each for state, _ in states_of(circuit) for each in (state, state.adjoint))
        self._tables = {*states, *(part.table for channel in channels for part in channel.parts)}
        constants = {
            *factors_of(channels),
            *(entry for table in self._tables for entry in exact_entries(table).flat),
        }
        self._ring = Ring([], sorted(constants, key=sympy.default_sort_key), 0)
        self._vector = PauliVector(
            circuit, Arithmetic(self._ring.constant, object, self._reduced)
        ).finished(channels)
        self._size = 2**circuit.qubits

    def _reduced(self, values: np.ndarray) -> np.ndarray:
        found = np.vectorize(
            lambda value: self._ring.reduced(self._ring.one * value), otypes=[object]
        )(values)
        if sum(map(len, found.flat)) > MAX_TERMS:
            raise _too_long()
        return found

    def _expression(self, polynomial: Any) -> sympy.Expr:
        found = self._ring.expression(self._ring.by_frequency(polynomial, ())[()])
        return found if all(table.exact is not None for table in self._tables) else found.evalf()

    def state(self) -> sympy.ImmutableMatrix:
        entries = [[self._expression(entry) for entry in row] for row in self._vector.matrix()]
        return sympy.ImmutableMatrix(entries) + sympy.eye(self._size) / self._size

    def excess(self) -> sympy.Expr:
        """As a sum of squares, unless sin² + cos² = 1 makes it shorter when multiplied out."""
        squares = sympy.Add(*(self._expression(value) ** 2 for value in self._vector.vector.flat))
        if sum(len(value) ** 2 for value in self._vector.vector.flat) > _MAX_EXPANDED:
            return squares
        return min(squares, TR5(squares.expand(), max=100).expand(), key=sympy.count_ops)


def _too_long() -> TooLarge:
    return TooLarge(
        f"This formula would have over {MAX_TERMS} terms. Give some symbols values, or use a smaller circuit."
    )
