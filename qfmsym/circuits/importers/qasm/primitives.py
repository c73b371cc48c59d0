"""List the gates that the language and its standard library define."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.importers.qasm.modifiers import PhasedGates
from qfmsym.circuits.importers.shared.gate_rules import u2
from qfmsym.circuits.model.gate import Gate


class Primitive(NamedTuple):
    """``build`` makes this gate from its angles and its targets. Its controls come before those."""

    build: Callable[..., Gate]
    angles: int = 0
    targets: int = 1
    controls: int = 0


def _phased_u3(
    theta: sympy.Expr, phi: sympy.Expr, lam: sympy.Expr, gamma: sympy.Expr, qubit: int
) -> Gate:
    parts = [gates.u3(theta, phi, lam, qubit), gates.global_phase(gamma)]
    return gates.composed("u", (theta, phi, lam, gamma), parts)


BUILT_IN = {
    "U": Primitive(gates.u3, angles=3),
    "gphase": Primitive(gates.global_phase, angles=1, targets=0),
}
STANDARD = {
    "x": Primitive(gates.x),
    "y": Primitive(gates.y),
    "z": Primitive(gates.z),
    "h": Primitive(gates.h),
    "s": Primitive(gates.s),
    "t": Primitive(gates.t),
    "sx": Primitive(gates.sx),
    "cx": Primitive(gates.x, controls=1),
    "cy": Primitive(gates.y, controls=1),
    "cz": Primitive(gates.z, controls=1),
    "ch": Primitive(gates.h, controls=1),
    "rx": Primitive(gates.rx, angles=1),
    "ry": Primitive(gates.ry, angles=1),
    "rz": Primitive(gates.rz, angles=1),
    "crx": Primitive(gates.rx, angles=1, controls=1),
    "cry": Primitive(gates.ry, angles=1, controls=1),
    "crz": Primitive(gates.rz, angles=1, controls=1),
    "p": Primitive(gates.phase, angles=1),
    "phase": Primitive(gates.phase, angles=1),
    "u1": Primitive(gates.phase, angles=1),
    "cp": Primitive(gates.phase, angles=1, controls=1),
    "cphase": Primitive(gates.phase, angles=1, controls=1),
    "sdg": Primitive(lambda qubit: gates.adjoint(gates.s(qubit))),
    "tdg": Primitive(lambda qubit: gates.adjoint(gates.t(qubit))),
    "id": Primitive(lambda qubit: gates.composed("id", (), [])),
    "swap": Primitive(gates.swap, targets=2),
    "cswap": Primitive(gates.swap, targets=2, controls=1),
    "CX": Primitive(gates.x, controls=1),
    "ccx": Primitive(gates.x, controls=2),
    "cu": Primitive(_phased_u3, angles=4, controls=1),
    "u2": Primitive(u2, angles=2),
    "u3": Primitive(gates.u3, angles=3),
}
"""The gates of stdgates.inc."""


def _disputed_phase(name: str, angles: Sequence[sympy.Expr]) -> sympy.Expr:
    """Return the phase by which the specification's gate differs from Qiskit's."""
    if name == "U":
        return angles[0] / 2
    if name in ("u2", "u3"):
        phi, lam = angles[-2:]
        return -(phi + lam) / 2
    return sympy.S.Zero


def expanded(name: str, angles: Sequence[sympy.Expr], qubits: Sequence[int]) -> PhasedGates:
    """Return what one application of the primitive with this name stands for."""
    primitive = BUILT_IN.get(name) or STANDARD[name]
    controls = qubits[: primitive.controls]
    targets = qubits[primitive.controls :]
    gate = primitive.build(*angles, *targets)
    if controls:
        gate = gates.controlled(gate, controls)
    if not gate.operations:  # it is the identity
        return PhasedGates([])
    return PhasedGates([gate], _disputed_phase(name, angles))
