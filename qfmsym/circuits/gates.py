"""The gates of a `Circuit`. Angles come first and qubits last; a rotation by θ about P is exp(−iθP/2).

>>> x = sympy.Symbol("x")
>>> rx(2 * x, 0), cnot(0, 1), controlled(ry(x, 2), [0, 1])
(rx(2*x) on 0, x on 1 if 0, ry(x) on 2 if 0, 1)
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant, exact, read_angle
from qfmsym.circuits.model.gate import Gate, composed, controlled, read_qubits
from qfmsym.circuits.model.gate import adjoint as adjoint
from qfmsym.circuits.model.generators import Dense, Diagonal, Pauli
from qfmsym.circuits.model.operations import Evolution, InitialState, Operation, Unitary
from qfmsym.circuits.model.standard import PHASE, standard
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.eigenvalues import require_dense
from qfmsym.encoding.numbers.reading import Number, NumberReader, as_list, simplest
from qfmsym.encoding.pauli_sums import read_pauli_sum
from qfmsym.paulis.strings import PauliString, has_only_pauli_letters
from qfmsym.paulis.sums import entries

_pauli = cache(Pauli)


def _rotation(name: str, angle: Any, letters: str, *qubits: Any) -> Gate:
    angle, targets = read_angle(angle), read_qubits(*qubits)
    if len(letters) != len(targets) or not has_only_pauli_letters(letters):
        raise QfmsymError(
            f"A rotation has one of I, X, Y, Z for each qubit; got {shown(letters)} on {shown(targets)}."
        )
    acting = tuple(qubit for qubit, letter in zip(targets, letters) if letter != "I")
    generator = _pauli(letters.replace("I", "")) if acting else Diagonal(Pauli.values[:1])
    return Gate(name, (angle,), targets, (Evolution(generator, acting, angle),))


def pauli_rotation(angle: Any, letters: str, qubits: Any) -> Gate:
    """exp(−i·angle·P/2) for a Pauli string P, such as "XZY"."""
    return _rotation(f"r{str(letters).lower()}", angle, str(letters).upper(), qubits)


def rx(angle: Any, qubit: int) -> Gate:
    """exp(−i·angle·X/2)."""
    return _rotation("rx", angle, "X", qubit)


def ry(angle: Any, qubit: int) -> Gate:
    """exp(−i·angle·Y/2)."""
    return _rotation("ry", angle, "Y", qubit)


def rz(angle: Any, qubit: int) -> Gate:
    """exp(−i·angle·Z/2)."""
    return _rotation("rz", angle, "Z", qubit)


def rxx(angle: Any, first: int, second: int) -> Gate:
    """exp(−i·angle·XX/2)."""
    return _rotation("rxx", angle, "XX", first, second)


def ryy(angle: Any, first: int, second: int) -> Gate:
    """exp(−i·angle·YY/2)."""
    return _rotation("ryy", angle, "YY", first, second)


def rzz(angle: Any, first: int, second: int) -> Gate:
    """exp(−i·angle·ZZ/2)."""
    return _rotation("rzz", angle, "ZZ", first, second)


def crx(angle: Any, control: int, target: int) -> Gate:
    """A controlled `rx`."""
    return controlled(rx(angle, target), control)


def cry(angle: Any, control: int, target: int) -> Gate:
    """A controlled `ry`."""
    return controlled(ry(angle, target), control)


def crz(angle: Any, control: int, target: int) -> Gate:
    """A controlled `rz`."""
    return controlled(rz(angle, target), control)


_GLOBAL_PHASE = Diagonal((-1,))


def phase(angle: Any, qubit: int) -> Gate:
    """diag(1, exp(i·angle))."""
    like = rz(angle, qubit)
    return Gate("phase", like.angles, like.targets, (Evolution(PHASE, like.targets, *like.angles),))


def global_phase(angle: Any) -> Gate:
    """exp(i·angle), which matters only under a control."""
    return Gate(
        "global phase", (read_angle(angle),), (), (Evolution(_GLOBAL_PHASE, (), read_angle(angle)),)
    )


def u3(theta: Any, phi: Any, lam: Any, qubit: int) -> Gate:
    """phase(φ)·ry(θ)·phase(λ), as in PennyLane and Qiskit."""
    return composed(
        "u3", (theta, phi, lam), [phase(lam, qubit), ry(theta, qubit), phase(phi, qubit)]
    )


def rot(phi: Any, theta: Any, omega: Any, qubit: int) -> Gate:
    """rz(ω)·ry(θ)·rz(φ), as PennyLane's ``Rot``."""
    angles, targets = tuple(map(read_angle, (phi, theta, omega))), read_qubits([qubit])
    return Gate(
        "rot",
        angles,
        targets,
        tuple(Evolution(_pauli(axis), targets, angle) for axis, angle in zip("ZYZ", angles)),
    )


def diagonal(phases: Iterable[Any], qubits: Any) -> Gate:
    """diag(exp(−i·phase)), with one phase for each basis state. Each may be an expression of its own."""
    angles, targets = (
        [exact(read_angle(value)) for value in as_list(phases, "phase")],
        read_qubits(qubits),
    )
    if len(angles) != 2 ** len(targets):
        raise QfmsymError(
            f"A diagonal gate on {len(targets)} qubit(s) has {2 ** len(targets)} phases; got {len(angles)}."
        )
    columns: dict[sympy.Expr, list[Number]] = defaultdict(lambda: [0] * len(angles))
    for row, angle in enumerate(angles):
        for term in sympy.Add.make_args(angle.expand()):
            share, factor = (
                term.as_independent(*term.free_symbols, as_Add=False)
                if term.free_symbols
                else (term, sympy.S.One)
            )
            columns[factor][row] = simplest(columns[factor][row] + share)
    steps = tuple(
        Evolution(Diagonal(tuple(column)), targets, factor)
        for factor, column in columns.items()
        if any(column)
    )
    return Gate(
        "diagonal", tuple(factor for factor in columns if factor != 1), targets, steps, commute=True
    )


def _pauli_evolution(
    terms: Mapping[str, Number], angle: sympy.Expr, targets: tuple[int, ...]
) -> list[Operation]:
    """A rotation for each term that commutes with all others, and a matrix for each coupled group of the rest."""
    strings = {letters: PauliString.of(letters) for letters, share in terms.items() if share != 0}
    clashing = {
        x
        for a, b in combinations(strings, 2)
        if not strings[a].commutes(strings[b])
        for x in (a, b)
    }
    steps = [
        _rotation("", 2 * angle * terms[s], s, targets).operations[0]
        for s in strings
        if s not in clashing
    ]
    groups: list[tuple[set[int], list[str]]] = []
    for letters in (letters for letters in strings if letters in clashing):
        places, members = {i for i, letter in enumerate(letters) if letter != "I"}, [letters]
        for other in [group for group in groups if group[0] & places]:
            groups.remove(other)
            places, members = places | other[0], members + other[1]
        groups.append((places, members))
    for places, members in groups:
        require_dense(2 ** len(places))
        if sympy.Tuple(*(terms[s] for s in members)).free_symbols:
            raise QfmsymError(
                "Terms of a generator that do not commute need numbers as their coefficients."
            )
        matrix = np.zeros((2 ** len(places),) * 2, object)
        own = {
            PauliString.of("".join(letters[i] for i in sorted(places))): sympy.S(terms[letters])
            for letters in members
        }
        for index, value in entries(own, len(places), sympy.I).items():
            matrix[index] = value
        steps.append(
            Evolution(
                Dense(Constant(matrix, "A generator")),
                tuple(targets[i] for i in sorted(places)),
                angle,
            )
        )
    return steps


def evolution(generator: Any, angle: Any, qubits: Any) -> Gate:
    """exp(−i·angle·H) for a Hermitian H: a matrix, a Pauli string, or a Pauli sum such as {"XX": 1, "ZI": 0.5}."""
    angle, targets = read_angle(angle), read_qubits(qubits)
    if isinstance(generator, str | Mapping):
        terms = read_pauli_sum(
            {generator: 1} if isinstance(generator, str) else generator, NumberReader()
        )
        _rotation("", 0, next(iter(terms)), targets)
        steps = _pauli_evolution(terms, angle, targets)
    else:
        matrix = Constant(generator, "A generator")
        matrix.require_size(len(targets), "A generator")
        matrix.require_hermitian("A generator")
        if np.count_nonzero(matrix.array) > np.count_nonzero(matrix.array.diagonal()):
            steps = [Evolution(Dense(matrix), targets, angle)]
        else:
            entries = matrix.given.diagonal()
            values = NumberReader().numbers(
                list(entries if entries.dtype == object else entries.real), "eigenvalue"
            )
            steps = [Evolution(Diagonal(tuple(values)), targets, angle)]
    return Gate("evolution", (angle,), targets, tuple(steps), commute=True)


def unitary(matrix: Any, qubits: Any, name: str = "unitary") -> Gate:
    """A fixed unitary matrix."""
    constant, targets = Constant(matrix, "A unitary"), read_qubits(qubits)
    constant.require_size(len(targets), "A unitary")
    if (
        gap := abs(constant.array @ constant.array.conj().T - np.eye(len(constant.array))).max()
    ) > 10 * constant.tolerance:
        raise QfmsymError(f"The matrix of {name} is not unitary: U·U† differs from 1 by {gap:.3g}.")
    return Gate(name, (), targets, (Unitary(constant, targets),))


def state(amplitudes: Any, qubits: Any) -> Gate:
    """The state that ``qubits`` start in, in place of |0…0⟩. No gate may act on them before it."""
    constant, targets = Constant(amplitudes, "A state", dimensions=1), read_qubits(qubits)
    constant.require_size(len(targets), "A state")
    if abs((norm := np.linalg.norm(constant.array)) - 1) > 10 * constant.tolerance:
        raise QfmsymError(f"A state must have the norm 1; got {norm:.12g}. Divide it by its norm.")
    return Gate("state", (), targets, (InitialState(constant, targets),))


def _fixed(name: str, *qubits: Any) -> Gate:
    standard(name).require_size(len(targets := read_qubits(*qubits)), name)
    return Gate(name, (), targets, (Unitary(standard(name), targets),))


def x(qubit: int) -> Gate:
    """Pauli X."""
    return _fixed("x", qubit)


def y(qubit: int) -> Gate:
    """Pauli Y."""
    return _fixed("y", qubit)


def z(qubit: int) -> Gate:
    """Pauli Z."""
    return _fixed("z", qubit)


def h(qubit: int) -> Gate:
    """Hadamard."""
    return _fixed("h", qubit)


def s(qubit: int) -> Gate:
    """diag(1, i)."""
    return _fixed("s", qubit)


def t(qubit: int) -> Gate:
    """diag(1, √i)."""
    return _fixed("t", qubit)


def sx(qubit: int) -> Gate:
    """√X."""
    return _fixed("sx", qubit)


def swap(first: int, second: int) -> Gate:
    """The exchange of two qubits."""
    return _fixed("swap", first, second)


def cnot(control: int, target: int) -> Gate:
    """A controlled `x`."""
    return controlled(x(target), control)


def cy(control: int, target: int) -> Gate:
    """A controlled `y`."""
    return controlled(y(target), control)


def cz(control: int, target: int) -> Gate:
    """A controlled `z`."""
    return controlled(z(target), control)


cx = cnot
