"""Times qml-essentials in an environment of its own.

It prints each circuit, so that the others run the same one.
"""

import json
import sys

import jax
import numpy as np
from timing import best_time

ansatz, qubits, layers, sets, precision = sys.argv[1], *map(int, sys.argv[2:])
jax.config.update("jax_enable_x64", precision == 64)

from qml_essentials.coefficients import Coefficients  # noqa: E402
from qml_essentials.model import Model  # noqa: E402
from qml_essentials.tape import recording  # noqa: E402

model = Model(qubits, layers, ansatz, observables=0)
shape = model.params.shape[1:]
with recording() as tape:  # each angle is then the position of its weight, or −1 for the input
    model._variational(np.arange(np.prod(shape), dtype=float).reshape(shape), np.array([-1.0]))
gates = [
    (op.name, list(op.wires), [int(p) for p in op.parameters])
    for op in tape
    if op.name != "Barrier"
]
weights = np.random.default_rng(0).uniform(0, 2 * np.pi, (sets, *shape))


def work():
    return np.asarray(Coefficients.get_spectrum(model, params=weights, shift=True)[0])


work()  # its warm-up, which compiles
time, found = best_time(work, most=20)
parts = [found.reshape(-1, sets).real.tolist(), found.reshape(-1, sets).imag.tolist()]
print(
    json.dumps(
        {
            "gates": gates,
            "weights": weights.reshape(sets, -1).tolist(),
            "time": time,
            "coefficients": parts,
        }
    )
)
