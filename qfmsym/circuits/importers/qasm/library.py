"""The gates that the language defines, and its modifiers."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.importers.qasm.values import Turns
from qfmsym.circuits.model.constants import exact
from qfmsym.circuits.model.gate import Gate, substituted
from qfmsym.circuits.model.operations import Evolution, unitary_of
from qfmsym.core.errors import QfmsymError, TooLarge

MAX_GATES = 10**6
_MAX_ROOT_QUBITS = 8


class Primitive(NamedTuple):
    """A gate that ``build`` makes from its angles and its targets. The ``controls`` come before those."""

    build: Callable[..., Gate]
    angles: int = 0
    targets: int = 1
    controls: int = 0


def _u2(phi: sympy.Expr, lam: sympy.Expr, qubit: int) -> Gate:
    return gates.u3(sympy.pi / 2, phi, lam, qubit)


def _phased_u3(
    theta: sympy.Expr, phi: sympy.Expr, lam: sympy.Expr, gamma: sympy.Expr, qubit: int
) -> Gate:
    parts = [gates.u3(theta, phi, lam, qubit), gates.global_phase(gamma)]
    return gates.composed("u", (theta, phi, lam, gamma), parts)


BUILT_IN = {"U": Primitive(gates.u3, 3), "gphase": Primitive(gates.global_phase, 1, targets=0)}
STANDARD = {
    **{name: Primitive(getattr(gates, name)) for name in ("x", "y", "z", "h", "s", "t", "sx")},
    **{f"c{name}": Primitive(getattr(gates, name), controls=1) for name in ("x", "y", "z", "h")},
    **{name: Primitive(getattr(gates, name), 1) for name in ("rx", "ry", "rz")},
    **{f"c{name}": Primitive(getattr(gates, name), 1, controls=1) for name in ("rx", "ry", "rz")},
    **{name: Primitive(gates.phase, 1) for name in ("p", "phase", "u1")},
    **{name: Primitive(gates.phase, 1, controls=1) for name in ("cp", "cphase")},
    "sdg": Primitive(lambda qubit: gates.adjoint(gates.s(qubit))),
    "tdg": Primitive(lambda qubit: gates.adjoint(gates.t(qubit))),
    "id": Primitive(lambda qubit: gates.composed("id", (), [])),
    "swap": Primitive(gates.swap, targets=2),
    "cswap": Primitive(gates.swap, targets=2, controls=1),
    "CX": Primitive(gates.x, controls=1),
    "ccx": Primitive(gates.x, controls=2),
    "cu": Primitive(_phased_u3, 4, controls=1),
    "u2": Primitive(_u2, 2),
    "u3": Primitive(gates.u3, 3),
}
"""The gates of stdgates.inc."""


class Block(NamedTuple):
    """Gates in the order in which they act, with Qiskit's phases.

    The specification multiplies them by exp(i·``disputed_phase``). Programs are written for either
    convention, so one whose output depends on that phase is refused.
    """

    gates: list[Gate]
    disputed_phase: sympy.Expr = sympy.S.Zero


def require_few(count: int) -> None:
    if count > MAX_GATES:
        raise TooLarge(f"A program may expand to at most {MAX_GATES} gates. Use fewer repetitions.")


def _disputed_phase(name: str, angles: Sequence[sympy.Expr]) -> sympy.Expr:
    if name == "U":
        return angles[0] / 2
    if name in ("u2", "u3"):
        return -(angles[-2] + angles[-1]) / 2
    return sympy.S.Zero


def primitive_block(name: str, angles: Sequence[sympy.Expr], qubits: Sequence[int]) -> Block:
    primitive = BUILT_IN.get(name) or STANDARD[name]
    gate = primitive.build(*angles, *qubits[primitive.controls :])
    if primitive.controls:
        gate = gates.controlled(gate, qubits[: primitive.controls])
    return Block([gate] if gate.operations else [], _disputed_phase(name, angles))


def _require_agreed_phase(block: Block, modifier: str) -> None:
    turns = sympy.expand(block.disputed_phase / (2 * sympy.pi))
    if turns.is_number and abs(math.remainder(turns, 1)) < 1e-14:
        return
    if not exact(turns).is_integer:
        raise QfmsymError(
            f"{modifier} shows the phase of U, u2 or u3, on which the specification and Qiskit differ: "
            "the language's U is exp(iθ/2) times Qiskit's, and its u3 is exp(−i(φ+λ)/2) times Qiskit's. "
            "Write the gate with p, ry and gphase, or use cu(θ, φ, λ, γ), which is Qiskit's controlled U for γ = 0."
        )


def controlled(block: Block, controls: Sequence[int], value: int) -> Block:
    _require_agreed_phase(block, "A control")
    return Block(
        [gates.controlled(gate, controls, [value] * len(controls)) for gate in block.gates]
    )


def inverse(block: Block) -> Block:
    return Block([gates.adjoint(gate) for gate in reversed(block.gates)], -block.disputed_phase)


def _matrix(block: Block, qubits: Sequence[int]) -> np.ndarray:
    """The unitary of gates with no symbol."""
    return unitary_of([each for gate in block.gates for each in gate.operations], qubits)


def _fractional_power(block: Block, exponent: float) -> Block:
    """The principal power, for which each eigenvalue has its phase in (−π, π]."""
    if any(angle.free_symbols for gate in block.gates for angle in gate.angles):
        raise QfmsymError(
            "A power that is not whole jumps where an eigenvalue passes −1, so its gate cannot depend on an input. "
            "Scale the angle instead, as in rx(0.5 * x)."
        )
    _require_agreed_phase(block, "A power that is not whole")
    qubits = sorted({qubit for gate in block.gates for qubit in gate.qubits})
    if len(qubits) > _MAX_ROOT_QUBITS:
        raise TooLarge(
            f"A power that is not whole takes a gate on up to {_MAX_ROOT_QUBITS} qubits; got {len(qubits)}."
        )
    diagonal, vectors = scipy.linalg.schur(_matrix(block, qubits), output="complex")
    phases = np.angle(diagonal.diagonal())
    phases[phases < 1e-12 - math.pi] = math.pi  # rounding may put −1 on either side
    if not qubits:
        return Block([gates.global_phase(exponent * phases[0])])
    matrix = vectors * np.exp(1j * exponent * phases) @ vectors.conj().T
    return Block([gates.unitary(matrix, qubits, "power")])


def power(block: Block, exponent: sympy.Expr) -> Block:
    if exponent.free_symbols:
        raise QfmsymError(
            "The exponent of pow must be a constant. For a rotation, put it in the angle."
        )
    if exponent % 1:
        return _fractional_power(block, float(exponent))
    if exponent < 0:
        block = inverse(block)
    repeats = abs(int(exponent))
    require_few(repeats * max(1, len(block.gates)))
    return Block(block.gates * repeats, block.disputed_phase * repeats)


def without_turns(gate: Gate) -> Gate:
    """``gate`` with no overflow of an ``angle`` input. That may change it only by a global phase."""
    overflows = {turns: 0 for angle in gate.angles for turns in angle.atoms(Turns)}
    if not overflows:
        return gate
    for step in gate.operations:
        if not isinstance(step, Evolution) or not step.qubits:
            continue
        lost = step.angle - step.angle.xreplace(overflows)
        first, *others = step.diagonal.values
        if not all(
            sympy.expand(exact(lost) * (other - first) / (2 * sympy.pi)).is_integer
            for other in others
        ):
            raise QfmsymError(
                f"Arithmetic on an input of the type angle wraps around at 2π, which makes {gate.name} jump. "
                "Declare the input as a float."
            )
    return substituted(gate, list(overflows.items()))
