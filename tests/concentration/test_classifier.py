import gzip
import random

import numpy as np
import pennylane as qml
import pytest
import sympy
from matplotlib.figure import Figure

import qfmsym as qf
from qfmsym.circuits import gates as g
from qfmsym.circuits.statevector.gradients import gradients


@pytest.mark.parametrize("qubits", [1, 2, 5])
def test_the_training_is_that_of_pennylane(qubits):
    generator, wires = np.random.default_rng(1), range(qubits)
    data, labels = generator.uniform(0, 3, (14, qubits)), np.arange(14) % 2
    ring = [(q, (q + 1) % qubits) for q in wires if qubits > 1]

    @qml.qnode(qml.device("default.qubit"))
    def logits(weights, rows):
        qml.AngleEmbedding(rows, wires, rotation="Y")
        [qml.CNOT(pair) for pair in ring]
        [qml.Rot(*weights[3 * q : 3 * q + 3], q) for q in wires]
        for layer in range(qubits + 2):
            [qml.CNOT(pair) for pair in ring]
            [qml.RY(weights[(3 + layer) * qubits + q], q) for q in wires]
        return qml.expval(qml.Z(0)), qml.expval(qml.X(0))

    def loss(weights, rows):
        z, x = logits(weights, data[rows])
        return qml.numpy.mean(
            qml.numpy.log(qml.numpy.exp(z) + qml.numpy.exp(x)) - qml.numpy.where(labels[rows], x, z)
        )

    found = qf.train_classifier(
        qf.angle_encoding(qubits, qubits),
        (data, labels),
        (data, labels),
        3,
        epochs=1,
        batch=5,
        shuffle=False,
    )
    weights = qml.numpy.array(np.random.default_rng(3).uniform(0, 2 * np.pi, qubits * (qubits + 5)))
    adam = qml.AdamOptimizer(0.05, beta2=0.999, eps=1e-10)
    for record, rows in zip(found.history, np.split(np.arange(14), [5, 10]), strict=True):
        weights, before = adam.step_and_cost(lambda w, rows=rows: loss(w, rows), weights)
        assert record.loss == pytest.approx(before, abs=1e-5)
    assert found.history[-1].test_loss == pytest.approx(loss(found.weights, np.arange(14)))
    assert found.circuit(data, found.weights) == pytest.approx(logits(found.weights, data)[0])
    assert (
        found.accuracy
        == np.mean(found.predict(data) == labels)
        == np.mean(np.argmax(logits(found.weights, data), 0) == labels)
    )


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")  # from autograd
def test_gradients_of_every_kind_of_gate():
    a, b, c, x = sympy.symbols("a b c x")
    gates = [
        g.u3(a, b, 2 * c, 0),
        g.h(1),
        g.crx(a * b, 1, 2),
        g.rzz(c, 0, 2),
        g.cy(0, 1),
        g.ryy(b + 1, 2, 1),
        g.ry(a, 2),
    ]
    gates += [
        g.controlled(g.h(0), 2),
        g.pauli_rotation(c, "XYZ", [0, 1, 2]),
        g.controlled(g.phase(b, 0), 1, [0]),
        g.rx(c, 1),
    ]
    circuit, weights = (
        qf.Circuit.assembled(3, gates, {"XZI": 1, "IYY": 0.5}, x),
        np.array([0.4, 1.1, -0.7]),
    )
    state = circuit.program.run(weights[None], ())
    found = gradients(circuit.program, weights, state, circuit.observable.action(range(3))(state))[
        0
    ]
    assert found == pytest.approx(
        qml.grad(lambda w: circuit.to_pennylane()(0.0, w))(qml.numpy.array(weights))
    )


def test_block_means_are_easier_to_classify_than_pixels():
    picked, averaged = (
        qf.accuracy_study(*qf.tutorial_digits(each), widths=[4], seeds=3) for each in (False, True)
    )
    assert 0.5 < picked.accuracies.mean() < 0.68 < averaged.accuracies.mean()
    assert f"{averaged.accuracies.mean():.3f}" in repr(averaged)
    assert qf.plot(averaged, Figure().add_subplot()).lines[0].get_ydata() == pytest.approx(
        [averaged.accuracies.mean()]
    )


@pytest.mark.parametrize("labels", [[0, 1, 2, 0], [1, 1, 1, 1], [0, 1], [0, 1, np.nan, 1]])
def test_bad_labels(labels):
    with pytest.raises(qf.QfmsymError, match=r"two classes|one label"):
        qf.train_classifier(qf.angle_encoding(1, 1), (np.ones(4), labels), (np.ones(4), labels))


def test_deriving_the_digits_from_idx_files(tmp_path):
    generator = np.random.default_rng(0)
    for name, count in (("t10k", 400), ("train", 1700)):
        images, labels = (
            generator.integers(0, 256, (count, 28, 28), np.uint8),
            generator.choice(np.uint8([3, 6, 6, 1]), count),
        )
        (tmp_path / f"{name}-images-idx3-ubyte.gz").write_bytes(
            gzip.compress(np.array([0x803, count, 28, 28], ">u4").tobytes() + images.tobytes())
        )
        (tmp_path / f"{name}-labels.idx1-ubyte").write_bytes(
            np.array([0x801, count], ">u4").tobytes() + labels.tobytes()
        )
    order = list(range((labels != 1).sum()))
    random.Random(0).shuffle(order)
    image = images[labels != 1][order[7]]
    assert qf.tutorial_digits(folder=tmp_path).train[0][7, 6] == pytest.approx(
        image[11, 16] * np.pi / 256
    )
    assert qf.tutorial_digits(True, tmp_path).train[0][7, 6] == pytest.approx(
        image[9:14, 14:19].mean() * np.pi / 256
    )
    with pytest.raises(qf.QfmsymError, match="no file"):
        qf.tutorial_digits(folder=tmp_path / "missing")
