"""A circuit run modulo a prime. As in floats, each column of the state is one of its frequencies.

There is no complex conjugate modulo a prime, so the bra is carried beside the ket, with conjugated gates.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.model.arrays import require_state
from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.model.exact_matrices import Entries, entries_of, exact_projectors
from qfmsym.circuits.model.frequencies import Frequencies, angles_of
from qfmsym.circuits.model.generators import Dense, Generator
from qfmsym.circuits.model.observables import Observable, PauliSum
from qfmsym.circuits.model.operations import (
    Controllable,
    Evolution,
    InitialState,
    Operation,
    Unitary,
    Upload,
    unsupported,
)
from qfmsym.circuits.modular.residues import Field, Unknown
from qfmsym.core.errors import Cost
from qfmsym.exact.expansion.poly import key_array

Pairs = dict[tuple[int, int], tuple[int, int]]
"""The entries of a matrix, each for the ket and for the bra."""


def _operator(operation: Operation) -> Constant | Generator:
    """Return the matrix, the vector or the generator that defines an operation on its targets."""
    match operation:
        case Unitary():
            return operation.matrix
        case InitialState():
            return operation.amplitudes
        case Evolution() | Upload():
            return operation.generator
    raise unsupported(operation, "The modular simulator")


def _exact_parts(operator: Any) -> list[Entries] | None:
    if isinstance(operator, Constant):
        return (
            None
            if operator.exact is None
            else [entries_of(operator.exact.reshape(len(operator.array), -1))]
        )
    return exact_projectors(operator)


def _pairs(ket: np.ndarray, bra: np.ndarray) -> Pairs:
    return {
        (i, j): (int(ket[i, j]), int(bra[i, j]))
        for i, j in np.argwhere((ket != 0) | (bra != 0)).tolist()
    }


class Modular:
    """``state`` has the shape (2, 2ⁿ, starts, frequencies), with those frequencies in ``keys``."""

    def __init__(
        self,
        items: Sequence[Operation],
        register: Sequence[int],
        frequencies: Frequencies,
        seed: int,
        measured: Iterable[sympy.Expr] = (),
    ) -> None:
        self._items, self._register, self._frequencies = items, register, frequencies
        self._exact = {_operator(step): _exact_parts(_operator(step)) for step in items}
        constants = {
            value
            for parts in self._exact.values()
            for part in parts or ()
            for value in part.values()
        }
        angles = {a for item in items if isinstance(item, Evolution) for a in angles_of(item)}
        self.field = Field(angles, {*constants, *measured}, seed)
        self._parts: dict[Any, list[Pairs]] = {}

    def _generic_parts(self, operator: Constant | Dense) -> list[Pairs]:
        """Random matrices with all that is known of it: its zeros and that it is unitary, or its eigenvalues."""
        if isinstance(operator, Constant):
            ket = self.field.generic(pattern := operator.array.reshape(len(operator.array), -1))
            return [
                _pairs(
                    ket,
                    self.field.inverse(ket).T
                    if operator.array.ndim == 2
                    else self.field.generic(pattern),
                )
            ]
        vectors = self.field.generic(np.ones(operator.matrix.array.shape))
        inverse, chosen = (
            self.field.inverse(vectors),
            (operator.labels == k for k in range(len(operator.values))),
        )
        return [
            _pairs(part := self.field.product(vectors[:, columns], inverse[columns]), part.T)
            for columns in chosen
        ]

    def _parts_of(self, operator: Any) -> list[Pairs]:
        if operator not in self._parts:
            try:
                if (parts := self._exact[operator]) is None:
                    raise Unknown
                field = self.field
                self._parts[operator] = [
                    {k: (field(v), field(sympy.conjugate(v))) for k, v in part.items()}
                    for part in parts
                ]
            except Unknown:
                self._parts[operator] = self._generic_parts(operator)
        return self._parts[operator]

    def _terms(self, item: Operation) -> Iterator[tuple[int, int, int, tuple[int, int]]]:
        """Each (shift of the frequency, row, column, factors) of its matrix."""
        step, prime = item, self.field.prime
        parts = self._parts_of(_operator(step))
        if isinstance(step, Controllable):
            parts = step.with_controls(parts, (1, 1))
        shifts = (
            self._frequencies.keys(item) if isinstance(item, Upload) else [0] * (len(parts) + 1)
        )
        angles = angles_of(item) if isinstance(item, Evolution) else []
        for k, part in enumerate(parts):
            phase = self.field.phase(angles[k]) if angles else 1
            inverse = pow(phase, -1, prime)
            for (row, column), (ket, bra) in part.items():
                yield (
                    shifts[k],
                    row,
                    column,
                    (ket * inverse % prime, bra * phase % prime),
                )

    def _applied(
        self, state: np.ndarray, keys: np.ndarray, qubits: Sequence[int], terms: Iterable[Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        prime = self.field.prime
        groups: dict[Any, dict[int, np.ndarray]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros(2, np.int64))
        )
        for shift, row, column, factors in terms:
            groups[shift, row ^ column][row] += factors
        shifts = sorted({shift for shift, _ in groups})
        new_keys, places = np.unique(
            np.add.outer(key_array(shifts, self._frequencies.top), keys), return_inverse=True
        )
        require_state(len(self._register), state.shape[2] * len(new_keys))
        axes = [1 + self._register.index(qubit) for qubit in qubits]
        tensor = np.moveaxis(
            state.reshape(2, *(2,) * len(self._register), -1), axes, range(1, len(axes) + 1)
        )
        old = tensor.reshape(2, 2 ** len(axes), -1, len(keys))
        new = np.zeros((*old.shape[:3], len(new_keys)), np.int64)
        for (shift, flips), entries in groups.items():
            rows, factors = np.array(list(entries)), np.array(list(entries.values())).T % prime
            moved = old[:, rows ^ flips] * factors[..., None, None] % prime
            if len(shifts) == 1:
                new[:, rows] += moved
            else:
                new[
                    np.ix_(
                        np.arange(2),
                        rows,
                        np.arange(new.shape[2]),
                        places.reshape(len(shifts), -1)[shifts.index(shift)],
                    )
                ] += moved
        tensor = np.moveaxis(
            (new % prime).reshape(*tensor.shape[:-1], -1), range(1, len(axes) + 1), axes
        )
        return tensor.reshape(*state.shape[:3], -1), new_keys

    def run(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The final state and its keys, from the columns of ``starts``."""
        state, keys = np.stack([starts, starts])[..., None], key_array([0], self._frequencies.top)
        for item in self._items:
            state, keys = self._applied(state, keys, item.qubits, self._terms(item))
        return state, keys

    def _measured(self, state: np.ndarray, observable: Observable) -> np.ndarray:
        field, keys = self.field, np.arange(state.shape[-1])
        if not isinstance(observable, PauliSum):
            try:
                if (parts := _exact_parts(observable.matrix)) is None:
                    raise Unknown
                entries = {index: field(value) for index, value in parts[0].items()}
            except Unknown:
                entries = {
                    k: ket
                    for k, (ket, _) in _pairs(*[field.generic(observable.matrix.array)] * 2).items()
                }
            terms = [
                (0, 0, 0, (0, 0)),
                *((0, *index, (value, 0)) for index, value in entries.items()),
            ]
            return self._applied(state, keys, observable.qubits, terms)[0][0, :, 0]
        rows, total = np.arange(state.shape[1]), np.zeros(state[0, :, 0].shape, np.int64)
        for (flips, signs), share in observable.strings(self._register):
            try:
                factor = field(sympy.S(share))
            except Unknown:
                factor = int(field.generic(np.ones(1))[0])
            factor = factor * field(sympy.I ** (flips & signs).bit_count()) % field.prime
            signed = np.where(
                np.bitwise_count((rows ^ flips) & signs) % 2, field.prime - factor, factor
            )
            total += state[0, rows ^ flips, 0] * signed[:, None] % field.prime
        return total % field.prime

    def nonzero(self, observable: Observable) -> set[int]:
        """The keys of the frequencies whose coefficients have a residue other than 0."""
        require_state(len(self._register), 1)
        state, keys = self.run(np.eye(2 ** len(self._register), 1, dtype=np.int64))
        Cost(100 * len(keys) ** 2).require(
            "Pairing the state's frequencies", "Use fewer layers or features."
        )
        pairs = self.field.product(state[1, :, 0].T, self._measured(state, observable))
        found, places = np.unique(np.subtract.outer(keys, keys), return_inverse=True)
        sums = np.zeros(len(found), np.int64)
        np.add.at(sums, places.reshape(-1), pairs.reshape(-1))
        return set(found[sums % self.field.prime != 0].tolist())
