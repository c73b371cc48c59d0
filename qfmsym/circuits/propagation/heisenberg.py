"""The observable, carried back through the circuit as a sum of Pauli strings with polynomials as coefficients.

A key (flips, signs) stands for X^flips·Z^signs, with no factor i. A rotation splits only the strings that it does
not commute with, so the terms are far fewer than those of ⟨ψ|M|ψ⟩ multiplied out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.model.exact_matrices import Entries, entries_of, exact_projectors
from qfmsym.circuits.model.frequencies import Expanded, angles_of
from qfmsym.circuits.model.generators import Generator, projectors
from qfmsym.circuits.model.observables import Observable, PauliSum
from qfmsym.circuits.model.operations import (
    Controllable,
    Evolution,
    Generated,
    InitialState,
    Operation,
    Unitary,
    Upload,
    unsupported,
)
from qfmsym.circuits.propagation.ring import Ring
from qfmsym.core.errors import TooLarge
from qfmsym.encoding.pauli_sums import PauliString

Key = tuple[int, int]
Operator = dict[Key, Any]
Rows = dict[int, dict[int, Any]]


def _strings(matrix: dict[tuple[int, int], Any], size: int) -> Iterator[tuple[Key, Any]]:
    """A matrix as a sum of strings, by a Walsh–Hadamard transform for each pattern of flips."""
    by_flips: dict[int, list[Any]] = defaultdict(lambda: [0] * size)
    for (row, column), value in matrix.items():
        by_flips[row ^ column][column] = value
    for flips, values in by_flips.items():
        for bit in (1 << k for k in range(size.bit_length() - 1)):
            values = [
                values[i ^ bit] - values[i] if i & bit else values[i] + values[i ^ bit]
                for i in range(size)
            ]
        yield from (
            ((flips, signs), value / size) for signs, value in enumerate(values) if value != 0
        )


def _operator(operation: Operation) -> Constant | Generator:
    """Return the matrix, the vector or the generator that defines an operation on its targets."""
    match operation:
        case Unitary():
            return operation.matrix
        case InitialState():
            return operation.amplitudes
        case Evolution() | Upload():
            return operation.generator
    raise unsupported(operation, "The exact series")


class Heisenberg:
    """``expectation()`` is f(x) in ``ring``. It gives up past ``most`` terms, or work in proportion."""

    def __init__(self, circuit: Expanded, observable: Observable, most: int) -> None:
        self._circuit, self._observable, self._most, self._work = circuit, observable, most, 0
        self.has_floats = False
        steps = circuit.operations
        self._matrices = {
            _operator(step): self._constant_parts(step) for step in steps if not _is_rotation(step)
        }
        self._measured = (
            {} if isinstance(observable, PauliSum) else self._entries(observable.matrix)
        )
        constants = {
            value
            for parts in [*self._matrices.values(), [self._measured]]
            for part in parts
            for value in part.values()
        }
        constants |= (
            {sympy.S(share) for _, share in observable.terms}
            if isinstance(observable, PauliSum)
            else set()
        )
        angles = [
            a for item in circuit.operations if isinstance(item, Evolution) for a in angles_of(item)
        ]
        ordered = sorted(
            {part for value in constants for part in (value, sympy.conjugate(value))},
            key=sympy.default_sort_key,
        )
        self.ring = Ring(angles, ordered, len(circuit.frequencies.lattice.axes))

    def _entries(self, matrix: Constant | np.ndarray) -> Entries:
        array = matrix.exact if isinstance(matrix, Constant) else None
        if array is None:
            floats, self.has_floats = matrix.array if isinstance(matrix, Constant) else matrix, True
            self._spend(floats.size * 20)
            array = np.vectorize(
                lambda z: sympy.S(Fraction(z.real)) + sympy.I * Fraction(z.imag), otypes=[object]
            )(floats)
        return entries_of(array.reshape(len(array), -1))

    def _constant_parts(self, step: Operation) -> list[Entries]:
        operator = _operator(step)
        if isinstance(operator, Constant):
            return [self._entries(operator)]
        return exact_projectors(operator) or list(map(self._entries, projectors(operator)[1]))

    def _zero(self) -> Operator:
        return defaultdict(lambda: 0 * self.ring.one)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > 40 * self._most:
            raise _too_large(self._most)

    def _bits(self, qubits: Sequence[int]) -> list[int]:
        """For each bit of an index on ``qubits``, from the lowest, its mask in the register."""
        register = self._circuit.register
        return [1 << len(register) - 1 - register.index(qubit) for qubit in reversed(qubits)]

    def _phases(self, item: Operation, sign: int) -> list[Any]:
        """Those of its eigenvalues in the gate or, with the sign −1, in its adjoint.

        An upload's are shifted to have no negative power. All together that multiplies f by its highest wave.
        """
        if isinstance(item, Upload):
            vectors = self._circuit.frequencies.vectors[item]
            ends = [max(sign * c for c in column) for column in zip(*vectors)]
            return [
                self.ring.wave([end - sign * c for c, end in zip(vector, ends)])
                for vector in vectors
            ]
        return [self.ring.phase(-sign * angle) for angle in angles_of(item)]

    def _rotated(self, operator: Operator, item: Operation, step: Operation) -> Operator:
        ring, bits = self.ring, self._bits(step.targets)
        flips, signs = (_placed(part, bits) for part in PauliString.of(str(step.generator.letters)))
        (ket, ket_other), (bra, bra_other) = self._phases(item, 1), self._phases(item, -1)
        up, down = ring.reduced(bra * ket_other), ring.reduced(bra_other * ket)
        same = ring.reduced(bra * ket)
        cosine, sine = (
            (up + down) / 2,
            ring.reduced((up - down) / 2 * ring.i ** (flips & signs).bit_count()),
        )
        relations, found = ring.involved([cosine, sine]), self._zero()
        for (x, z), value in operator.items():
            if ((x & signs) ^ (z & flips)).bit_count() % 2 == 0:
                found[x, z] = value if same.is_one() else value * same
            else:
                found[x, z] += ring.reduced(value * cosine, relations)
                found[x ^ flips, z ^ signs] += ring.reduced(
                    value * (-sine if (signs & x).bit_count() % 2 else sine), relations
                )
        return found

    def _rows(self, item: Operation, step: Operation, sign: int) -> Rows:
        """The gate's matrix or, with the sign −1, its complex conjugate."""
        parts = self._matrices[_operator(step)]
        if isinstance(step, Controllable):
            parts = step.with_controls(parts, sympy.S.One)
        if isinstance(step, Evolution | Upload):
            phases = self._phases(step, sign)
        else:
            phases = [self.ring.one] * len(parts)
        rows: Rows = defaultdict(dict)
        for part, phase in zip(parts, phases):
            for (row, column), value in part.items():
                entry = self.ring.constant(value if sign > 0 else sympy.conjugate(value))
                rows[row][column] = rows[row].get(column, 0) + self.ring.reduced(entry * phase)
        return rows

    def _conjugation(
        self, item: Operation, step: Operation
    ) -> Callable[[int, int], list[tuple[Key, Any]]]:
        """U†PU for a string P on the step's qubits. For a state it is ⟨ψ|P|ψ⟩ times the identity."""
        kets, bras, size = (
            self._rows(item, step, 1),
            self._rows(item, step, -1),
            1 if isinstance(step, InitialState) else 2 ** len(step.qubits),
        )

        def image(flips: int, signs: int) -> list[tuple[Key, Any]]:
            product: dict[tuple[int, int], Any] = defaultdict(int)
            for k, row in kets.items():
                self._spend(len(row) * len(bras[k ^ flips]) + len(step.qubits))
                for i, bra in bras[k ^ flips].items():
                    for j, ket in row.items():
                        product[i, j] += -bra * ket if (k & signs).bit_count() % 2 else bra * ket
            return list(
                _strings(
                    {index: self.ring.reduced(value) for index, value in product.items()}, size
                )
            )

        return cache(image)

    def _conjugated(self, operator: Operator, item: Operation, step: Operation) -> Operator:
        image, bits = self._conjugation(item, step), self._bits(step.qubits)
        others, found = ~sum(bits), self._zero()
        for (x, z), value in operator.items():
            for (flips, signs), factor in image(_gathered(x, bits), _gathered(z, bits)):
                self._spend(len(value) * len(factor) // 20)
                term = self.ring.reduced(value * factor, self.ring.involved([factor]))
                found[x & others | _placed(flips, bits), z & others | _placed(signs, bits)] += term
        return found

    def _start(self) -> Operator:
        ring, found = self.ring, self._zero()
        if isinstance(self._observable, PauliSum):
            for (flips, signs), share in self._observable.strings(self._circuit.register):
                found[flips, signs] += ring.reduced(
                    ring.constant(sympy.S(share)) * ring.i ** (flips & signs).bit_count()
                )
            return found
        bits, entries = (
            self._bits(self._observable.qubits),
            {index: ring.constant(v) for index, v in self._measured.items()},
        )
        return {
            (_placed(x, bits), _placed(z, bits)): value
            for (x, z), value in _strings(entries, 2 ** len(bits))
        }

    def expectation(self) -> Any:
        operator, items = self._start(), self._circuit.operations
        first = {qubit: k for k, item in reversed(list(enumerate(items))) for qubit in item.qubits}
        for position, item in reversed(list(enumerate(items))):
            step = item
            operator = (self._rotated if _is_rotation(step) else self._conjugated)(
                operator, item, step
            )
            # A qubit that no earlier gate touches is in |0⟩, where a flip gives nothing.
            done = sum(self._bits([qubit for qubit in step.qubits if first[qubit] == position]))
            operator = {
                key: value
                for key, value in operator.items()
                if not key[0] & done and not value.is_zero()
            }
            self._spend(len(operator))
            if sum(map(len, operator.values())) > 10 * self._most:
                raise _too_large(self._most)
        total = sum(
            (value for (flips, _), value in operator.items() if not flips), 0 * self.ring.one
        )
        if len(total) > self._most:
            raise _too_large(self._most)
        return total


def _too_large(most: int) -> TooLarge:
    return TooLarge(
        f"The exact series of this circuit is too long, with a limit of {most} terms. Give some weights exact values "
        "such as pi/8 with circuit.subs, use coefficients for numbers or support for the frequencies, "
        "or raise max_terms=."
    )


def _is_rotation(step: Operation) -> bool:
    return isinstance(step, Generated) and step.is_pauli_rotation


def _placed(local: int, bits: Sequence[int]) -> int:
    return sum(bit for k, bit in enumerate(bits) if local >> k & 1)


def _gathered(mask: int, bits: Sequence[int]) -> int:
    return sum(1 << k for k, bit in enumerate(bits) if mask & bit)
