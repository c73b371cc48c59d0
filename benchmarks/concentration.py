"""Time training and average states against PennyLane, and exact averages against sampling.

Every result is compared.
"""

import tracemalloc
from functools import partial

import numpy as np
import pennylane as qml
from sympy.stats import Normal
from timing import best_time, header, row, seconds

import qfmsym as qf

WIDTHS = 8, 6, 4, 3, 2


def ring(qubits):
    for q in range(qubits):
        qml.CNOT([q, (q + 1) % qubits])


def encode(data, qubits):
    for start in range(0, data.shape[1], qubits):
        for q, angles in enumerate(data.T[start : start + qubits]):
            qml.RY(angles, q)
        ring(qubits)


def states(data, qubits, device="default.qubit"):
    @qml.qnode(qml.device(device, wires=qubits), diff_method=None)
    def model():
        encode(data, qubits)
        return qml.state()

    return model()


def network(weights, qubits):
    for q in range(qubits):
        qml.Rot(*weights[3 * q : 3 * q + 3], q)
    for layer in weights[3 * qubits :].reshape(-1, qubits):
        ring(qubits)
        for q in range(qubits):
            qml.RY(layer[q], q)


def trained(qubits, digits, device, method, steps=25):
    """The test loss after each step. The data are encoded once, as qfmsym does."""

    @qml.qnode(qml.device(device, wires=qubits), diff_method=method)
    def logits(weights, batch):
        qml.StatePrep(batch, range(qubits))
        network(weights, qubits)
        return qml.expval(qml.Z(0)), qml.expval(qml.X(0))

    def loss(weights, batch, labels):
        z, x = logits(weights, batch)
        return qml.numpy.mean(
            qml.numpy.log(qml.numpy.exp(z) + qml.numpy.exp(x)) - qml.numpy.where(labels == 6, x, z)
        )

    (data, labels), (test, test_labels) = ((states(each, qubits), names) for each, names in digits)
    weights = qml.numpy.array(np.random.default_rng(0).uniform(0, 2 * np.pi, qubits * (qubits + 5)))
    adam, losses = qml.AdamOptimizer(0.05, beta2=0.999), []
    for step in range(steps):
        rows = slice(start := step % 5 * 200, start + 200)
        weights = adam.step(partial(loss, batch=data[rows], labels=labels[rows]), weights)
        losses.append(loss(np.asarray(weights), test, test_labels))
    return losses


def trainings():
    header("The five trainings", "qubits", "qfmsym", "PennyLane", "its best way", "ratio")
    digits, totals = qf.tutorial_digits(), np.zeros(2)
    for qubits in WIDTHS:
        ways = ("default.qubit", "backprop"), ("lightning.qubit", "adjoint")
        way = min(
            ways,
            key=lambda way, n=qubits: best_time(partial(trained, n, digits, *way, steps=1), most=2)[
                0
            ],
        )
        ours, found = best_time(
            lambda n=qubits: qf.train_classifier(qf.angle_encoding(n, 16), *digits, shuffle=False)
        )
        theirs, expected = best_time(partial(trained, qubits, digits, *way), most=2)
        # The two Adams add their ε at different places.
        assert np.allclose([record.test_loss for record in found.history], expected, atol=1e-3)
        totals += ours, theirs
        row(qubits, seconds(ours), seconds(theirs), ", ".join(way), f"{theirs / ours:.1f}×")
    row("all", *map(seconds, totals), "", f"{totals[1] / totals[0]:.1f}×")


def broadcast(data, qubits, chunk):
    rows = (states(data[start : start + chunk], qubits) for start in range(0, len(data), chunk))
    return sum(each.T @ each.conj() for each in rows) / len(data)


def averages():
    header(
        "The average state of 16 features",
        "qubits, samples",
        "qfmsym",
        "with its set-up",
        "PennyLane",
        "ratio",
        "with the set-up",
    )
    for samples in (1000, 100_000):
        data = np.random.default_rng(samples).uniform(0, np.pi, (samples, 16))
        for qubits in (2, 4, 8):
            first, found = best_time(
                lambda n=qubits, d=data: qf.average_state(qf.angle_encoding(n, 16), d), most=20
            )
            ours = best_time(
                partial(qf.average_state, qf.angle_encoding(qubits, 16), data), most=20
            )[0]
            runs = [
                best_time(partial(broadcast, data, qubits, chunk), most=20)
                for chunk in {1000, 10_000, samples}
            ]
            theirs, expected = min(runs, key=lambda run: run[0])
            assert np.allclose(found, expected, atol=1e-10)
            ratios = f"{theirs / ours:.1f}×", f"{theirs / first:.1f}×"
            row(f"{qubits}, {samples}", *map(seconds, (ours, first, theirs)), *ratios)


def exact():
    header(
        "An exact average, 8 qubits and depth 8", "gate", "exact", "sampling 10⁵ points", "ratio"
    )
    for gate, features in (("ry", 64), ("u3", 192)):
        circuit, generator = qf.angle_encoding(8, features, gate), np.random.default_rng(0)
        # Each run has new parameters, as in a sweep, so that no cache answers for it.
        drawn = [
            (generator.uniform(0, 3, features), generator.uniform(0.05, 0.3, features))
            for _ in range(5)
        ]
        sets = ([Normal(f"f{i}", *each) for i, each in enumerate(zip(*pair))] for pair in drawn)
        times, states = zip(
            *(
                best_time(partial(qf.average_state, circuit, variables), most=1)
                for variables in sets
            )
        )
        data = generator.normal(*drawn[0], (100_000, features))
        theirs, expected = best_time(partial(qf.average_state, circuit, data), budget=10)
        assert np.linalg.norm(states[0] - expected) < 0.01
        row(
            gate,
            f"{seconds(min(times))} (first call {seconds(times[0])})",
            seconds(theirs),
            f"{theirs / min(times):.0f}×",
        )


def memory():
    header("Working memory", "work", "time", "peak")
    for name, work, qubits, samples in (
        ("average state", qf.average_state, 8, 1000),
        ("average state", qf.average_state, 8, 100_000),
        ("purity", qf.excess_purity, 16, 1000),
    ):
        call = partial(
            work,
            qf.angle_encoding(qubits, 32),
            np.random.default_rng(0).uniform(0, np.pi, (samples, 32)),
        )
        spent = best_time(call)[0]
        tracemalloc.start()
        call()
        row(
            f"{name}, {qubits} qubits, {samples} samples",
            seconds(spent),
            f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB",
        )
        tracemalloc.stop()


if __name__ == "__main__":
    trainings()
    averages()
    exact()
    memory()
