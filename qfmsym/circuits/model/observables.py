"""What a circuit measures: a Pauli sum, or a Hermitian matrix on some qubits."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from scipy.sparse import issparse

from qfmsym.circuits.model.arrays import applied
from qfmsym.circuits.model.constants import Constant
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.numbers.reading import Number, NumberReader
from qfmsym.encoding.pauli_sums import read_pauli_sum
from qfmsym.paulis.strings import PauliString
from qfmsym.printing.excerpts import listed
from qfmsym.printing.formulas import as_text

Action = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class PauliSum:
    terms: tuple[tuple[str, Number], ...]

    @property
    def qubits(self) -> tuple[int, ...]:
        return tuple(
            sorted(
                {
                    q
                    for letters, _ in self.terms
                    for q, letter in enumerate(letters)
                    if letter != "I"
                }
            )
        )

    @property
    def norm(self) -> float:
        """At least the largest eigenvalue's size."""
        return sum(abs(float(share)) for _, share in self.terms)

    def strings(self, register: Sequence[int]) -> list[tuple[PauliString, Number]]:
        return [
            (PauliString.of("".join(letters[q] for q in register)), share)
            for letters, share in self.terms
        ]

    def action(self, register: Sequence[int]) -> Action:
        """Its product with states of the shape (batch, 2ⁿ, columns) on these qubits."""
        rows = np.arange(2 ** len(register))
        by_flips: dict[int, Any] = defaultdict(int)
        for string, share in self.strings(register):
            by_flips[string.flips] += float(share) * string.phases(rows ^ string.flips)[:, None]

        def times(states: np.ndarray) -> np.ndarray:
            first, *others = by_flips
            total = by_flips[first] * (states.take(rows ^ first, 1) if first else states)
            for flips in others:
                total += by_flips[flips] * states.take(rows ^ flips, 1)
            return total

        return times

    def __str__(self) -> str:
        def term(item: tuple[str, Number]) -> str:
            name = (
                " ".join(f"{letter}{q}" for q, letter in enumerate(item[0]) if letter != "I") or "I"
            )
            return name if item[1] == 1 else f"{as_text(sympy.S(item[1]), 12)} {name}"

        return listed(self.terms, term, "…", 6, " + ").replace("+ -", "- ")


@dataclass(frozen=True)
class MatrixObservable:
    matrix: Constant
    qubits: tuple[int, ...]

    @property
    def norm(self) -> float:
        return float(abs(self.matrix.array).sum(1).max())

    def action(self, register: Sequence[int]) -> Action:
        targets = list(map(register.index, self.qubits))
        return lambda states: applied(states.copy(), self.matrix.array, targets)

    def __str__(self) -> str:
        return f"a matrix on {', '.join(map(str, self.qubits))}"


Observable = PauliSum | MatrixObservable


def read_observable(given: Any, qubits: int | None = None) -> Observable:
    """A Pauli string, a mapping of them or a matrix, with qubit 0 first. It must span ``qubits``, if that is given."""
    if isinstance(given, PauliSum | MatrixObservable):
        return given
    if isinstance(given, str | Mapping) and not issparse(given):
        terms = read_pauli_sum({given: 1} if isinstance(given, str) else given, NumberReader())
        if symbols := sympy.Tuple(*terms.values()).free_symbols:
            raise QfmsymError(
                f"The coefficients of an observable must be numbers; got the symbols {shown(symbols)}."
            )
        if qubits not in (None, length := len(next(iter(terms)))):
            raise QfmsymError(
                f"The observable needs a letter for each of the {qubits} qubits, with I for one "
                f"that is not measured; got {length} letter(s)."
            )
        return PauliSum(tuple(terms.items()))
    matrix = Constant(given, "An observable that is no Pauli string or sum")
    matrix.require_hermitian("An observable")
    if qubits is not None:
        matrix.require_size(qubits, "An observable")
    return MatrixObservable(matrix, tuple(range(qubits or 0)))
