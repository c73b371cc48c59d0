"""Angle encodings, and the bound on how far they can keep the average state from I/2ⁿ."""

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.gate import Gate
from qfmsym.circuits.reuploading import ring
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import Cost, QfmsymError, magnitude, shown
from qfmsym.encoding.numbers.reading import NumberReader, read_size

ANGLES = {"ry": 1, "u3": 3}
ENTANGLERS: dict[str, Callable[[int], list[Gate]]] = {
    "ring": ring,
    "chain": lambda n: ring(n)[: n - 1],
    "cz": lambda n: [gates.cz(q, (q + 1) % n) for q in range(n if n > 2 else n - 1)],
    "none": lambda n: [],
}


def _choice(given: Any, options: Any, name: str) -> str:
    if (key := str(given).lower()) not in options:
        raise QfmsymError(f"{name} must be one of {', '.join(options)}; got {shown(given)}.")
    return key


def depth_of(qubits: int, features: int, gate: str) -> int:
    return -(-features // (qubits * ANGLES[_choice(gate, ANGLES, "gate")]))


def angle_encoding(
    qubits: int, features: int, gate: str = "ry", entangler: str | None = "ring"
) -> Circuit:
    """Layers of rotations by the features, each followed by an entangler. The last is padded with zeros.

    With ``gate="ry"``, feature l·n + q turns qubit q in layer l; a "u3" takes three in a row. The entangler is a
    "ring" or a "chain" of CNOTs from each qubit to the next, a ring of "cz", or ``None``. It measures Z on qubit 0.

    >>> print(angle_encoding(2, 3))
    0: ─ry(x0)─●─⊕─ry(x2)─●─⊕─┤
    1: ─ry(x1)─⊕─●────────⊕─●─┤  ⟨Z0⟩
    """
    qubits, features, gate = (
        read_count(qubits, "qubits"),
        read_count(features, "features"),
        _choice(gate, ANGLES, "gate"),
    )
    Cost(2000 * magnitude(qubits) + 30 * magnitude(features) ** 2).require(
        "This circuit", "Use fewer features."
    )
    inputs, entangling = (
        sympy.symbols(f"x:{features}", real=True),
        ENTANGLERS[_choice(entangler, ENTANGLERS, "entangler")](qubits),
    )
    groups = zip_longest(*[iter(inputs)] * ANGLES[gate], fillvalue=0)
    rotations = [getattr(gates, gate)(*angles, k % qubits) for k, angles in enumerate(groups)]
    layers = (
        (rotations[start : start + qubits], entangling)
        for start in range(0, len(rotations), qubits)
    )
    return Circuit(qubits, layers, "Z" + "I" * (qubits - 1), inputs)


def concentration_bound(qubits: Any, depth: Any, sigma: Any) -> Any:
    """The tutorial's Eq. 4: D₂(ρ̄ ‖ I/2ⁿ) ≤ log₂(1 + (2ⁿ − 1)·2^(−depth·σ²)). It is a float, or SymPy with symbols.

    It is a theorem for layers of U3 gates with CNOT or CZ between them, on independent Gaussian features whose standard
    deviations are at least ``sigma``. Other distributions can break it, and so can layers of Ry.

    >>> round(concentration_bound(1, 1, math.pi), 5)
    0.00154
    """
    n, layers, sigma = (
        read_size(qubits, "qubits", 1),
        read_size(depth, "depth", 0),
        sympy.S(NumberReader().number(sigma, "sigma")),
    )
    if sigma.is_negative:
        raise QfmsymError(f"sigma is a standard deviation, so it cannot be negative; got {sigma}.")
    if sympy.Tuple(n, layers, sigma).free_symbols:
        return sympy.log(1 + (2 ** sympy.S(n) - 1) * 2 ** (-layers * sigma**2), 2)
    exponent = n + math.log2(1 - 0.5**n) - layers * float(sigma) ** 2
    return max(exponent, 0) + math.log1p(2.0 ** -abs(exponent)) / math.log(2)
