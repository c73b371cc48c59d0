"""Arrays that have one axis of length 2ⁿ for n qubits.

Qubit 0 is the leftmost factor of a tensor product, and so the most significant bit of an index.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from qfmsym.core.errors import Cost, magnitude

Controls: TypeAlias = tuple[tuple[int, int], ...]
"""Pairs of a qubit and the value that it must have."""


def require_state(qubits: int, columns: float, max_bytes: float | None = None) -> None:
    """Refuse an array of ``columns`` complex states if it and its working copies do not fit."""
    cost = Cost(64 * magnitude(2**qubits) * columns)
    work = f"Simulating {qubits} coupled qubits"
    remedy = "Use fewer qubits, or an observable that fewer gates can reach."
    if max_bytes:
        cost.require(work, remedy, max_bytes)
    else:
        cost.require(work, remedy)


def spread(values: np.ndarray, qubits: Sequence[int], register: Sequence[int]) -> np.ndarray:
    """Extend a diagonal on ``qubits`` to the whole ``register``."""
    places = [register.index(qubit) for qubit in qubits]
    shape = [2 if place in places else 1 for place in range(len(register))]
    tensor = values.reshape((2,) * len(qubits))
    ordered = tensor.transpose(np.argsort(places).tolist())
    return np.broadcast_to(ordered.reshape(shape), (2,) * len(register)).reshape(-1)


def applied(
    state: np.ndarray, matrix: np.ndarray, targets: Sequence[int], controls: Controls = ()
) -> np.ndarray:
    """Apply ``matrix`` in place to states of the shape (batch, 2ⁿ, columns), and return them.

    The matrix may have a batch axis too.
    """
    batch = len(state)
    qubits = state.shape[1].bit_length() - 1
    tensor = state.reshape(batch, *(2,) * qubits, -1)

    # The controls' axes come first, then the targets', then the other qubits' and the columns'.
    leading = [qubit + 1 for qubit, _ in controls] + [qubit + 1 for qubit in targets]
    trailing = [axis for axis in range(1, qubits + 2) if axis not in leading]
    ordered = tensor.transpose(0, *leading, *trailing)

    control_values = [value for _, value in controls]
    where_active: list[slice | int] = [slice(None), *control_values]
    active = ordered[tuple(where_active)]
    product = matrix @ active.reshape(batch, 2 ** len(targets), -1)
    active[...] = product.reshape(active.shape)
    return state
