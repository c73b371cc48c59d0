"""What the exact methods share: each gate as a sum of phases times constant matrices, on a lattice of its own.

Nothing here comes from `circuit.encoding` or from the engine, so the results can confirm those.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.constants import exact
from qfmsym.circuits.model.steps import (
    Dense,
    Diagonal,
    Generator,
    Pauli,
    Step,
    Upload,
    light_cone,
    require_state,
)
from qfmsym.encoding.lattice import Vector, span
from qfmsym.encoding.numbers.floats import Inexact
from qfmsym.encoding.numbers.reading import Number, simplest
from qfmsym.encoding.pauli_sums import PauliString
from qfmsym.exact.expansion.poly import key_array
from qfmsym.exact.frequencies.packing import packing_for
from qfmsym.exact.frequencies.spectrum import Spectrum

Entries = dict[tuple[int, int], sympy.Expr]
_MAX_PROJECTED = 16


def entries_of(matrix: np.ndarray) -> Entries:
    return {(i, j): sympy.S(matrix[i, j]) for i, j in np.argwhere(matrix != 0).tolist()}


@lru_cache(maxsize=256)
def exact_projectors(generator: Generator) -> list[Entries] | None:
    """The projector on each of its ``values``, unless it has floats or eigenvalues with no short form."""
    if isinstance(generator, Diagonal):
        found: list[Entries] = [{} for _ in generator.values]
        for row, label in enumerate(generator.labels.tolist()):
            found[label][row, row] = sympy.S.One
        return found
    if isinstance(generator, Pauli):
        require_state(len(generator.letters), 30)
        (flips, signs), found = PauliString.of(generator.letters), [{}, {}]
        for column in range(2 ** len(generator.letters)):
            half = sympy.I ** ((flips & signs).bit_count() + 2 * (column & signs).bit_count()) / 2
            for entries, sign in zip(found, (1, -1)):
                entries[column, column] = sympy.S.Half
                entries[column ^ flips, column] = (
                    entries.get((column ^ flips, column), 0) + sign * half
                )
        return found
    assert isinstance(generator, Dense)
    values = sympy.Tuple(*generator.values)
    if (
        generator.matrix.exact is None
        or len(generator.labels) > _MAX_PROJECTED
        or values.has(sympy.CRootOf, Inexact)
    ):
        return None
    matrix, found = sympy.Matrix(generator.matrix.exact), []
    if matrix.has(Inexact):
        return None
    for value in values:  # Lagrange's interpolation
        projector = sympy.eye(matrix.rows)
        for other in (other for other in values if other != value):
            projector = (
                projector
                * (matrix - other * sympy.eye(matrix.rows))
                * sympy.radsimp(1 / (value - other))
            ).expand()
        found.append(entries_of(np.array(projector)))
    return found


def controlled_entries(step: Step, entries: Entries) -> Entries:
    """A matrix on the step's targets as one on all its qubits, which is 0 where a control is not met."""
    offset = step.control_index << len(step.targets)
    return {(offset + i, offset + j): value for (i, j), value in entries.items()}


def uncontrolled_rows(step: Step) -> list[int]:
    return [
        row
        for row in range(2 ** len(step.qubits))
        if row >> len(step.targets) != step.control_index
    ]


def values_of(step: Step) -> list[Number]:
    """The eigenvalues of its generator and then, if it has controls, the 0 of the rest."""
    return [*step.generator.values, *[0] * bool(step.controls)]


def angles_of(step: Step) -> list[sympy.Expr]:
    """For each of `values_of`, the φ of its phase exp(−iφ), less that of the last."""
    values, angle = values_of(step), exact(sympy.S(step.angle))
    return [(angle * (value - values[-1])).expand() for value in values]


class Frequencies:
    """A lattice for some uploads, and on it the vector of each of their `values_of`, less that of the first."""

    def __init__(self, uploads: Sequence[Upload], features: int) -> None:
        distinct = list(dict.fromkeys(uploads))
        groups = [
            [tuple(simplest(value * slope) for slope in slopes) for value in values_of(step)]
            for step, slopes in distinct
        ]
        self.lattice, vectors = span(groups, features)
        self.vectors: dict[Upload, list[Vector]] = dict(zip(distinct, vectors))
        extents = (
            [max(column) - min(column) for column in zip(*self.vectors[upload])]
            for upload in uploads
        )
        self.packing = packing_for([sum(column) for column in zip(*extents)])
        self.top = self.packing.key(self.packing.reach)

    def keys(self, upload: Upload) -> list[int]:
        return list(map(self.packing.key, self.vectors[upload]))

    def spectrum(self, keys: Iterable[int]) -> Spectrum:
        return Spectrum(self.lattice, self.packing, key_array(sorted(keys), self.top))


def split_angle(angle: sympy.Expr) -> dict[sympy.Expr, sympy.Rational]:
    """An expanded angle as rational multiples of terms, such as π, 1 or a weight."""
    return {term: share for term, share in angle.as_coefficients_dict().items() if share != 0}


def common_unit(shares: Iterable[sympy.Rational]) -> sympy.Rational:
    """The largest rational of which all are whole multiples."""
    listed = list(shares)
    return sympy.Rational(
        math.gcd(*(share.p for share in listed)), math.lcm(*(share.q for share in listed))
    )


class Expanded(NamedTuple):
    """The steps and uploads that can affect the observable, and their qubits."""

    items: list[Step | Upload]
    register: list[int]
    frequencies: Frequencies


def expanded(circuit: Circuit) -> Expanded:
    items, register = light_cone(
        [item for group in circuit.groups for item in group], circuit.observable.qubits
    )
    return Expanded(
        items,
        register,
        Frequencies([item for item in items if isinstance(item, Upload)], len(circuit.inputs)),
    )
