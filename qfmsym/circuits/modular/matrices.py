"""The matrices of operations modulo a prime.

There is no complex conjugate modulo a prime. So each entry is a pair: the residue of the number,
which acts on the ket, and that of its conjugate, which acts on the bra.
"""

from typing import TypeAlias

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.model.exact_matrices import Entries, entries_of, exact_projectors
from qfmsym.circuits.model.generators import Dense
from qfmsym.circuits.model.operations import (
    Evolution,
    InitialState,
    Operation,
    Unitary,
    Upload,
    unsupported,
)
from qfmsym.circuits.modular.residues import Field, Unknown

Pairs: TypeAlias = dict[tuple[int, int], tuple[int, int]]
"""The entries of a matrix by row and column, each for the ket and for the bra."""


def exact_entries(constant: Constant) -> Entries | None:
    """Return the entries of a matrix, or of a vector as one column, unless they are floats."""
    if constant.exact is None:
        return None
    return entries_of(constant.exact.reshape(len(constant.array), -1))


def definition(operation: Operation) -> object:
    """Return what fixes an operation's matrices on its targets, as a key to share them under."""
    match operation:
        case InitialState():
            return operation.amplitudes
        case Unitary():
            return operation.matrix
        case Evolution() | Upload():
            return operation.generator
    raise unsupported(operation, "The modular simulator")


def exact_parts(operation: Operation) -> list[Entries] | None:
    """Return a generator's projectors, or the one matrix of a fixed operation, if it is exact."""
    if isinstance(operation, Evolution | Upload):
        return exact_projectors(operation.generator)
    (constant,) = operation.constants
    entries = exact_entries(constant)
    return None if entries is None else [entries]


def residue_parts(field: Field, operation: Operation, exact: list[Entries] | None) -> list[Pairs]:
    """Reduce an operation's ``exact`` parts. If that cannot be done, random ones stand in."""
    if exact is not None:
        try:
            return [_reduced(field, part) for part in exact]
        except Unknown:
            pass
    match operation:
        case InitialState(amplitudes=amplitudes):
            column = amplitudes.array[:, None]
            return [_pairs(field.generic(column), field.generic(column))]
        case Unitary(matrix=matrix):
            ket = field.generic(matrix.array)
            return [_pairs(ket, field.inverse(ket).T)]  # which is all that being unitary means here
        case Evolution(generator=Dense() as generator) | Upload(generator=Dense() as generator):
            return _generic_projectors(field, generator)
    raise unsupported(operation, "The modular simulator")


def _reduced(field: Field, entries: Entries) -> Pairs:
    return {at: (field(value), field(sympy.conjugate(value))) for at, value in entries.items()}


def _generic_projectors(field: Field, generator: Dense) -> list[Pairs]:
    """Return the projectors of a random matrix that has the generator's multiplicities."""
    vectors = field.generic(np.ones(generator.matrix.array.shape))
    inverse = field.inverse(vectors)
    parts = []
    for label in range(len(generator.values)):
        chosen = generator.labels == label
        projector = field.product(vectors[:, chosen], inverse[chosen])
        parts.append(_pairs(projector, projector.T))
    return parts


def _pairs(ket: np.ndarray, bra: np.ndarray) -> Pairs:
    positions = np.argwhere((ket != 0) | (bra != 0)).tolist()
    return {(i, j): (int(ket[i, j]), int(bra[i, j])) for i, j in positions}
