"""Carrying rotations back through fixed Clifford gates.

A Clifford gate C maps each Pauli string P to another, C†PC. A rotation about P after C is
therefore a rotation about C†PC before it. Global phases are dropped here.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant, exact
from qfmsym.circuits.model.generators import Pauli
from qfmsym.circuits.model.operations import (
    Evolution,
    Generated,
    Group,
    Operation,
    Unitary,
    Upload,
    unitary_of,
)
from qfmsym.circuits.model.standard import standard
from qfmsym.encoding.numbers.reading import Number, simplest
from qfmsym.paulis.matrices import CliffordTable, clifford_table
from qfmsym.paulis.strings import IDENTITY, PauliString
from qfmsym.paulis.sums import walsh

MAX_CLIFFORD_QUBITS = 3
MAX_CARRIED_QUBITS = 6  # of a gate that is no Pauli rotation, as it has up to 2⁶ strings
_MAX_SPELLING = 40  # gates that are searched for the other half of a spelled-out rotation
_IDENTITY = Constant(np.eye(2), "The identity")


@dataclass
class SignedString:
    """A Pauli string with a sign. Qubit q is at bit q of its masks."""

    string: PauliString
    sign: int = 1

    @classmethod
    def on(cls, letters: str, qubits: Sequence[int]) -> "SignedString":
        """Return the string that has ``letters`` on ``qubits``."""
        return cls(PauliString.of(letters).placed(qubits))

    @property
    def qubits(self) -> tuple[int, ...]:
        """The qubits on which it is not I."""
        support = self.string.support
        return tuple(qubit for qubit in range(support.bit_length()) if support >> qubit & 1)

    def carry_back(self, clifford: Operation) -> None:
        """Replace this string P by C†PC."""
        qubits = clifford.qubits
        sign, image = _images(_on_first_qubits(clifford))[self.string.gathered(qubits)]
        self.sign *= sign
        self.string = self.string.replaced(qubits, image)


@lru_cache(maxsize=4096)
def _on_first_qubits(step: Operation) -> Operation:
    return step.moved({qubit: place for place, qubit in enumerate(step.qubits)})


def _has_exact_phases(step: Unitary | Evolution) -> bool:
    """Tell a Clifford gate from one that only lies within rounding of it."""
    if isinstance(step, Unitary):
        return step.matrix.exact is not None
    first, *others = step.diagonal.values
    quarter_turns = 2 * exact(sympy.S(step.angle)) / sympy.pi
    return all((quarter_turns * (value - first)).is_Integer for value in others)


@lru_cache(maxsize=1024)
def _images(step: Operation) -> CliffordTable:
    """Map each Pauli string P to the sign and string of C†PC. It is empty if C is not Clifford."""
    table = clifford_table(unitary_of([step], step.qubits))
    return table if table and _has_exact_phases(step) else {}


def is_clifford(item: Operation) -> bool:
    """Tell whether ``item`` is a fixed Clifford gate on a few qubits."""
    if not isinstance(item, Unitary | Evolution) or len(item.qubits) > MAX_CLIFFORD_QUBITS:
        return False
    if item.has_symbols or (isinstance(item, Evolution) and item.letters is None):
        return False
    return bool(_images(_on_first_qubits(item)))


def _product(first: SignedString, second: SignedString) -> SignedString:
    """Multiply two strings that commute."""
    turns, string = first.string.times(second.string)
    sign = first.sign * second.sign
    return SignedString(string, -sign if turns else sign)


def _axes(step: Operation) -> list[SignedString]:
    """List commuting strings of which the step's generator is a function."""
    letters = step.letters or ""
    if step.is_pauli_rotation:
        return [SignedString.on(letters, step.qubits)]
    return [SignedString.on(letter, [qubit]) for qubit, letter in zip(step.qubits, letters)]


def _pauli_terms(
    entries: Sequence[Number], axes: Sequence[SignedString]
) -> list[tuple[SignedString, Number]]:
    """Write a diagonal as a sum of products of ``axes``. The first axis splits it into halves."""
    products = [SignedString(IDENTITY)]
    for axis in reversed(axes):
        products += [_product(axis, string) for string in products]
    shares = [simplest(total * Fraction(1, len(entries))) for total in walsh(entries)]
    return list(zip(products, shares))


def _rotations(item: Operation, axes: Sequence[SignedString]) -> Group:
    """Write ``item`` as Pauli rotations, with ``axes`` in place of its own."""
    step = item
    entries = Pauli.values if step.is_pauli_rotation else step.diagonal.entries
    rotations: Group = []
    for string, share in _pauli_terms(entries, axes):
        if share == 0 or string.string == IDENTITY:
            continue
        factor = simplest(2 * string.sign * share)
        qubits = string.qubits
        generator = Pauli(string.string.gathered(qubits).letters(len(qubits)))
        if isinstance(item, Upload):
            slopes = tuple(simplest(factor * slope) for slope in item.slopes)
            rotations.append(Upload(generator, qubits, slopes))
        else:
            rotations.append(Evolution(generator, qubits, sympy.S(factor) * item.angle))
    return rotations


def can_be_carried(group: Group) -> bool:
    """Tell whether each step is an evolution that `Carried` can write as Pauli rotations."""
    for step in group:
        if not isinstance(step, Generated) or step.letters is None:
            return False
        if not step.is_pauli_rotation and len(step.qubits) > MAX_CARRIED_QUBITS:
            return False
    return True


class Carried:
    """A group of evolutions on its way back through a circuit."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self._axes = [_axes(item) for item in group]
        self._strings = [string for axes in self._axes for string in axes]

    def pass_back(self, steps: Iterable[Operation]) -> bool:
        """Move before ``steps``, given from the last. Return False if one of them is in the way."""
        for step in steps:
            mask = sum(1 << qubit for qubit in step.qubits)
            met = [signed for signed in self._strings if signed.string.support & mask]
            if met and not is_clifford(step):
                return False
            for string in met:
                string.carry_back(step)
        return True

    def group(self) -> Group:
        """Return the evolutions as they are at the place reached."""
        found: Group = []
        for item, axes in zip(self._group, self._axes):
            is_unchanged = axes == _axes(item)
            found += [item] if is_unchanged else _rotations(item, axes)
        return found


@cache
def _one_qubit_cliffords() -> dict[tuple[tuple[int, PauliString], ...], Constant]:
    """List the 24 Clifford gates on one qubit by what they make of X and Z."""
    found: dict[tuple[tuple[int, PauliString], ...], Constant] = {}
    waiting = [np.eye(2)]
    while waiting:
        matrix = waiting.pop(0)
        gate = Constant(matrix, "A Clifford gate")
        images = _images(Unitary(gate, (0,)))
        action = (images[PauliString.of("X")], images[PauliString.of("Z")])
        if action not in found:
            found[action] = gate
            waiting += [standard(name).array @ matrix for name in ("h", "s")]
    return found


def _one_qubit_factors(
    cliffords: Sequence[Operation], qubits: Iterable[int]
) -> list[Operation] | None:
    """Write the product of ``cliffords`` as one gate on each qubit, or return None if it entangles."""
    factors = []
    for qubit in qubits:
        images = [SignedString.on(letter, [qubit]) for letter in "XZ"]
        for clifford, image in product(reversed(cliffords), images):
            image.carry_back(clifford)
        if any(image.string.support != 1 << qubit for image in images):
            return None
        action = tuple((image.sign, image.string.gathered([qubit])) for image in images)
        factors.append(Unitary(_one_qubit_cliffords()[action], (qubit,)))
    return factors


class _Folder:
    """Collects groups, and replaces each C†·R·C among them by the one rotation that it spells.

    A compiler may have merged one-qubit gates into C or C†. Those are then left over.
    """

    def __init__(self) -> None:
        self.groups: list[Group] = []
        self._positions: dict[int, list[int]] = defaultdict(list)  # of the groups on each qubit

    def add(self, group: Group) -> None:
        self.groups.append(group)
        qubits = {qubit for item in group for qubit in item.qubits}
        for qubit in qubits:
            self._positions[qubit].append(len(self.groups) - 1)
        if len(qubits) > 1 and _is_one_clifford(group):
            self._fold(self._span(qubits), qubits)

    def _span(self, qubits: set[int]) -> list[int]:
        """List the groups on ``qubits`` from the previous entangling Clifford gate to the last."""
        recent = {
            position for qubit in qubits for position in self._positions[qubit][-_MAX_SPELLING:]
        }
        last, *earlier = sorted(recent, reverse=True)[:_MAX_SPELLING]
        span = [last]
        for position in earlier:
            group = self.groups[position]
            span.append(position)
            if _is_one_clifford(group) and len(group[0].qubits) > 1:
                return span[::-1] if set(group[0].qubits) == qubits else []
        return []

    def _fold(self, span: list[int], qubits: set[int]) -> None:
        cliffords = {at: self.groups[at][0] for at in span if _is_one_clifford(self.groups[at])}
        middle = [at for at in span if at not in cliffords]
        rotations = [item for at in middle for item in self.groups[at]]
        if not rotations or not can_be_carried(rotations):
            return
        axes = {(item.qubits, item.letters) for item in rotations}
        if (
            len(axes) > 1
            or (factors := _one_qubit_factors(list(cliffords.values()), qubits)) is None
        ):
            return
        for position in middle:
            carried = Carried(self.groups[position])
            carried.pass_back(step for at, step in reversed(cliffords.items()) if at < position)
            self.groups[position] = carried.group()
        for position in cliffords:
            self.groups[position] = []
        self._renew(span, qubits)
        for factor in factors:
            if factor.matrix != _IDENTITY:
                self.add([factor])

    def _renew(self, span: list[int], qubits: set[int]) -> None:
        """Record anew which groups of ``span`` act on each of ``qubits``."""
        for qubit in qubits:
            positions = self._positions[qubit]
            while positions and positions[-1] >= span[0]:
                positions.pop()
            positions += [
                at for at in span if any(qubit in item.qubits for item in self.groups[at])
            ]


def _is_one_clifford(group: Group) -> bool:
    return len(group) == 1 and is_clifford(group[0])


def folded(groups: Iterable[Group]) -> list[Group]:
    """Write each rotation that is spelled out, as in CNOT·RZ·CNOT, as one Pauli rotation."""
    folder = _Folder()
    for group in groups:
        folder.add(group)
    return [group for group in folder.groups if group]
