"""Summaries and samples against their small cases, and `fit` against PennyLane."""

from functools import partial

import numpy as np
import pennylane as qml
from timing import best_of_short, best_time, header, row, seconds

import qfmsym as qf

STEPS = 20


def growth():
    header("Large against small", "work", "small", "large", "time ratio")
    for name, work, sizes in (
        ("summary, 10 and 40 ternary qubits", lambda n: repr(qf.summary(qf.ternary(n))), (10, 40)),
        ("redundancy_at, the same", lambda n: qf.redundancy_at(qf.ternary(n), 3**n // 7), (10, 40)),
        (
            "summary, 5 and 20 scaled rulers",
            lambda n: repr(qf.summary(qf.golomb(5, n, growth=23))),
            (5, 20),
        ),
    ):
        small, large = (best_of_short(partial(work, size))[0] for size in sizes)
        row(name, seconds(small), seconds(large), f"{large / small:.1f}")
    generator = np.random.default_rng(0)
    gates = {"arithmetic": range(16), "Golomb": qf.golomb(16).eigenvalues()}
    gates |= {
        f"random below {span}": generator.choice(span, 16, replace=False)
        for span in (1000, 10**4, 10**6)
    }
    for name, values in (gates | {"unrelated floats": generator.random(16)}).items():
        calls = (partial(qf.sample, qf.Encoding(values, layers), 10**6) for layers in (10, 1000))
        small, large = (best_time(call, budget=4)[0] for call in calls)
        row(
            f"10⁶ samples, {name}, d = 16, L = 10 and 1000",
            seconds(small),
            seconds(large),
            f"{large / small:.1f}",
        )


def by_pennylane(circuit, target, device, method, steps=STEPS):
    """Train on qfmsym's loss: the mean squared error on the smallest grid that does not alias."""
    grid = np.linspace(0, 2 * np.pi, 2 * qf.summary(circuit.encoding).top + 1, endpoint=False)
    wanted = sum(2 * (value * np.exp(1j * omega * grid)).real for omega, value in target.items())
    model, adam = (
        circuit.to_pennylane(device, diff_method=method),
        qml.AdamOptimizer(0.05, beta2=0.999),
    )
    weights, losses = (
        qml.numpy.array(np.random.default_rng(0).uniform(0, 2 * np.pi, len(circuit.weights))),
        [],
    )
    for _ in range(steps):
        weights, loss = adam.step_and_cost(
            lambda w: qml.numpy.mean((model(grid, w) - wanted) ** 2), weights
        )
        losses.append(loss)
    return losses


def fitting():
    header(
        f"fit, {STEPS} steps",
        "encoding, qubits, layers",
        "qfmsym",
        "PennyLane",
        "its best way",
        "ratio",
    )
    target, ways = (
        {1: 0.1, 2: 0.05j, 4: 0.1},
        (("default.qubit", "backprop"), ("lightning.qubit", "adjoint")),
    )
    cases = (
        (qf.hamming, 2, 2),
        (qf.ternary, 3, 2),
        (qf.binary, 4, 3),
        (qf.ternary, 5, 2),
        (qf.hamming, 6, 3),
        (qf.ternary, 6, 1),
    )
    for family, qubits, layers in cases:
        circuit = qf.reuploading(family(qubits, layers))
        ours, found = best_time(
            lambda c=circuit: qf.fit(
                qf.Circuit(c.qubits, c.gates, c.observable, c.inputs), target, STEPS
            )
        )
        way = min(
            ways,
            key=lambda way, c=circuit: best_time(
                partial(by_pennylane, c, target, *way, steps=1), most=2
            )[0],
        )
        theirs, expected = best_time(partial(by_pennylane, circuit, target, *way), most=2)
        assert np.allclose(
            found.loss[:5], expected[:5], rtol=0.02
        )  # the two Adams add their ε at different places
        row(
            f"{family.__name__}, {qubits}, {layers}",
            seconds(ours),
            seconds(theirs),
            ", ".join(way),
            f"{theirs / ours:.1f}×",
        )


if __name__ == "__main__":
    growth()
    fitting()
