"""Apply the modifiers ctrl, negctrl, inv and pow to the gates that a call stands for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.importers.shared.gate_rules import inverse_of, whole_power
from qfmsym.circuits.model.constants import exact
from qfmsym.circuits.model.gate import Gate
from qfmsym.circuits.model.operations import unitary_of
from qfmsym.core.errors import QfmsymError, TooLarge

MAX_GATES = 10**6
_MAX_ROOT_QUBITS = 8


class PhasedGates(NamedTuple):
    """These ``gates`` are in the order in which they act, and have Qiskit's phases.

    The specification multiplies them by exp(i·``disputed_phase``). Programs are written for either
    convention, so one whose output depends on that phase is refused.
    """

    gates: list[Gate]
    disputed_phase: sympy.Expr = sympy.S.Zero


def require_few(count: int) -> None:
    """Refuse a program that expands to too many gates."""
    if count > MAX_GATES:
        raise TooLarge(f"A program may expand to at most {MAX_GATES} gates. Use fewer repetitions.")


def _require_agreed_phase(base: PhasedGates, modifier: str) -> None:
    """Refuse a modifier that would show the disputed phase, unless that is whole turns."""
    turns = sympy.expand(base.disputed_phase / (2 * sympy.pi))
    if turns.is_number and abs(math.remainder(turns, 1)) < 1e-14:
        return
    if not exact(turns).is_integer:
        raise QfmsymError(
            f"{modifier} shows the phase of U, u2 or u3, on which the specification and Qiskit "
            "differ: the language's U is exp(iθ/2) times Qiskit's, and its u3 is exp(−i(φ+λ)/2) "
            "times Qiskit's. Write the gate with p, ry and gphase, or use cu(θ, φ, λ, γ), which is "
            "Qiskit's controlled U for γ = 0."
        )


def controlled(base: PhasedGates, controls: Sequence[int], value: int) -> PhasedGates:
    """Return the gates that act as ``base`` where all the controls have this value."""
    _require_agreed_phase(base, "A control")
    values = [value] * len(controls)
    return PhasedGates([gates.controlled(gate, controls, values) for gate in base.gates])


def inverse(base: PhasedGates) -> PhasedGates:
    """Return the gates that undo ``base``."""
    return PhasedGates(inverse_of(base.gates), -base.disputed_phase)


def _fractional_power(base: PhasedGates, exponent: float) -> PhasedGates:
    """Return the principal power, for which each eigenvalue has its phase in (−π, π]."""
    if any(angle.free_symbols for gate in base.gates for angle in gate.angles):
        raise QfmsymError(
            "A power that is not whole jumps where an eigenvalue passes −1, so its gate cannot "
            "depend on an input. Scale the angle instead, as in rx(0.5 * x)."
        )
    _require_agreed_phase(base, "A power that is not whole")
    qubits = sorted({qubit for gate in base.gates for qubit in gate.qubits})
    if len(qubits) > _MAX_ROOT_QUBITS:
        raise TooLarge(
            f"A power that is not whole takes a gate on up to {_MAX_ROOT_QUBITS} qubits; "
            f"got {len(qubits)}."
        )
    operations = [operation for gate in base.gates for operation in gate.operations]
    diagonal, vectors = scipy.linalg.schur(unitary_of(operations, qubits), output="complex")
    phases = np.angle(diagonal.diagonal())
    phases[phases < 1e-12 - math.pi] = math.pi  # rounding may put −1 on either side
    if not qubits:
        return PhasedGates([gates.global_phase(exponent * phases[0])])
    eigenvalues = np.exp(1j * exponent * phases)
    matrix = (vectors * eigenvalues) @ vectors.conj().T
    return PhasedGates([gates.unitary(matrix, qubits, "power")])


def power(base: PhasedGates, exponent: sympy.Expr) -> PhasedGates:
    """Return the gates of ``base`` raised to a constant exponent."""
    if exponent.free_symbols:
        raise QfmsymError(
            "The exponent of pow must be a constant. For a rotation, put it in the angle."
        )
    if exponent % 1:
        return _fractional_power(base, float(exponent))
    whole = int(exponent)
    require_few(abs(whole) * max(1, len(base.gates)))
    return PhasedGates(whole_power(base.gates, whole), base.disputed_phase * whole)
