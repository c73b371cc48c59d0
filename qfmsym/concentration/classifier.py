"""The tutorial's binary classifier, trained with exact gradients."""

from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.circuit import Circuit, require_circuit
from qfmsym.circuits.model.observables import read_observable
from qfmsym.circuits.reuploading import ring
from qfmsym.circuits.statevector.gradients import Adam, gradients
from qfmsym.circuits.statevector.simulation import CHUNK
from qfmsym.concentration.samples import read_samples, sampler_of, state_rows
from qfmsym.core.arguments import read_count, read_positive
from qfmsym.core.errors import Cost, QfmsymError, magnitude, shown
from qfmsym.core.threads import one_thread
from qfmsym.exact.frequencies.variables import fresh_symbol


class Record(NamedTuple):
    """The loss and the accuracy on a step's batch before its update, and on the test data after it."""

    epoch: int
    loss: float
    accuracy: float
    test_loss: float
    test_accuracy: float


def read_labels(labels: Any, samples: int) -> np.ndarray:
    given = np.asarray(labels, object)
    if given.shape != (samples,) or any(
        str(label) in ("None", "nan", "<NA>", "NaT") or isinstance(label, list | tuple | np.ndarray)
        for label in given
    ):
        raise QfmsymError(
            f"Each of the {samples} samples needs one label, and none may be missing; got {shown(labels)}, "
            f"of shape {given.shape}."
        )
    values = np.asarray(labels)
    return (
        values.astype(str) if values.dtype == object and len(set(map(type, values))) > 1 else values
    )


class Network:
    """Rz Ry Rz on each qubit, then ``layers`` of a CNOT ring and Ry. Its logits are ⟨Z₀⟩ and ⟨X₀⟩."""

    def __init__(self, encoding: Circuit, layers: int) -> None:
        self._arguments = encoding, layers
        n = encoding.qubits
        taken = set(sympy.Tuple(*encoding.inputs).free_symbols)
        fresh = (fresh_symbol(f"w{i}", taken, real=True) for i in count())
        self.gates = [gates.rot(next(fresh), next(fresh), next(fresh), q) for q in range(n)]
        for _ in range(layers):
            self.gates += [*ring(n), *(gates.ry(next(fresh), q) for q in range(n))]
        circuit = Circuit.assembled(n, self.gates, "Z" * n, encoding.inputs)
        self.weights, self._program = circuit.weights, circuit.whole_program
        self._measures = [
            read_observable(letter + "I" * (n - 1)).action(range(n)) for letter in "ZX"
        ]

    def __reduce__(self) -> tuple[type, tuple[Circuit, int]]:
        """Its compiled parts cannot be pickled, so they are built again."""
        return Network, self._arguments

    @one_thread()
    def run(
        self, weights: np.ndarray, states: np.ndarray, labels: np.ndarray, with_gradient: bool
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The mean cross-entropy on the rows of ``states``, the predicted labels, and the gradient of the former."""
        loss, predicted, gradient, step = (
            0.0,
            [],
            np.zeros(len(weights)),
            max(1, CHUNK // states.shape[1]),
        )
        for start in range(0, len(states), step):
            final = self._program.run(
                weights[None], (), states[start : start + step].T.copy()[None]
            )
            measured, own = (
                [measure(final) for measure in self._measures],
                labels[start : start + step],
            )
            logits = np.array(
                [
                    np.einsum("ij,ij->j", final[0].view(float), each[0].view(float))
                    .reshape(-1, 2)
                    .sum(1)
                    for each in measured
                ]
            )
            chances = np.exp(logits) / np.exp(logits).sum(0)
            loss -= np.log(chances[own, np.arange(len(own))]).sum() / len(states)
            predicted.append(logits.argmax(0))
            if with_gradient:
                slope = (chances[1] - own) / len(
                    states
                )  # by the second logit, and its negative by the first
                gradient += gradients(
                    self._program, weights, final, slope * (measured[1] - measured[0])
                )[0]
        return float(loss), np.concatenate(predicted), gradient


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """``history`` has a `Record` for each step. ``circuit`` is the encoding and the network, with ``weights``."""

    encoding: Circuit
    network: Network
    weights: np.ndarray
    classes: np.ndarray
    history: tuple[Record, ...]
    columns: list[Any]  # of the training data, if that was a table

    @property
    def accuracy(self) -> float:
        """On the test data, at the end."""
        return self.history[-1].test_accuracy

    @property
    def circuit(self) -> Circuit:
        return Circuit(
            self.encoding.qubits,
            [self.encoding.gates, self.network.gates],
            "Z" + "I" * (self.encoding.qubits - 1),
            self.encoding.inputs,
        )

    def predict(self, data: Any) -> np.ndarray:
        states = _encoded(self.encoding, read_samples(self.encoding, _in_order(data, self.columns)))
        return self.classes[
            self.network.run(self.weights, states, np.zeros(len(states), int), False)[1]
        ]

    def __repr__(self) -> str:
        return f"Classifier({len(self.history)} steps, test accuracy {self.accuracy:.3f})"


def _encoded(circuit: Circuit, data: np.ndarray) -> np.ndarray:
    Cost(24 * magnitude(2**circuit.qubits) * len(data)).require(
        "The encoded states", "Use fewer samples or qubits."
    )
    return state_rows(sampler_of(circuit, None), data)


def _in_order(data: Any, columns: list[Any]) -> Any:
    """A table with its columns as they were in training."""
    if columns and hasattr(data, "columns") and set(data.columns) != set(columns):
        raise QfmsymError(
            f"The training data have the columns {shown(columns)}; got {shown(list(data.columns))}."
        )
    return data[columns] if columns and hasattr(data, "columns") else data


def _pair(
    circuit: Circuit, given: Any, name: str, columns: list[Any]
) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise QfmsymError(f"{name} must be a pair (data, labels); got {shown(given)}.")
    data = read_samples(circuit, _in_order(given[0], columns))
    return data, read_labels(given[1], len(data))


def train_classifier(
    circuit: Circuit,
    train: Any,
    test: Any,
    seed: int = 0,
    layers: int | None = None,
    epochs: int = 5,
    batch: int = 200,
    rate: float = 0.05,
    shuffle: bool = True,
) -> Classifier:
    """Train the tutorial's network behind the encoding ``circuit``. ``train`` and ``test`` are pairs (data, labels).

    The network is Rz Ry Rz, then by default n + 2 ``layers`` of a CNOT ring and Ry, with ⟨Z₀⟩ and ⟨X₀⟩ as the logits of
    two classes. Adam lowers the cross-entropy at the ``rate``. The tutorial does not ``shuffle`` between epochs.

    >>> from qfmsym import angle_encoding
    >>> data = np.random.default_rng(0).uniform(0, np.pi, (400, 2))
    >>> pair = data, data[:, 0] > np.pi / 2
    >>> train_classifier(angle_encoding(2, 2), pair, pair, epochs=20).accuracy > 0.9
    True
    """
    if require_circuit(circuit).weights:
        raise QfmsymError(
            f"The encoding must have no weights; got {shown(circuit.weights)}. Give them values with subs."
        )
    data, labels = _pair(circuit, train, "train", [])
    test_data, test_labels = _pair(
        circuit, test, "test", columns := list(getattr(train[0], "columns", ()))
    )
    if len(classes := np.unique(labels)) != 2 or not np.isin(test_labels, classes).all():
        raise QfmsymError(
            f"The classifier needs two classes; got {shown(classes.tolist())} to train and "
            f"{shown(np.unique(test_labels).tolist())} to test."
        )
    epochs, batch, generator = (
        read_count(epochs, "epochs"),
        read_count(batch, "batch"),
        np.random.default_rng(read_count(seed, "seed", 0)),
    )
    network = Network(
        circuit, circuit.qubits + 2 if layers is None else read_count(layers, "layers", 0)
    )
    states, test_states = _encoded(circuit, data), _encoded(circuit, test_data)
    targets, test_targets = ((each == classes[1]).astype(int) for each in (labels, test_labels))
    adam, history = (
        Adam(generator.uniform(0, 2 * np.pi, len(network.weights)), read_positive(rate, "rate")),
        [],
    )
    for epoch in range(epochs):
        order = generator.permutation(len(data)) if shuffle else np.arange(len(data))
        for rows in np.split(order, range(batch, len(order), batch)):
            loss, predicted, gradient = network.run(adam.weights, states[rows], targets[rows], True)
            adam.step(gradient)
            test_loss, tested, _ = network.run(adam.weights, test_states, test_targets, False)
            history.append(
                Record(
                    epoch,
                    loss,
                    float((predicted == targets[rows]).mean()),
                    test_loss,
                    float((tested == test_targets).mean()),
                )
            )
    return Classifier(circuit, network, adam.weights, classes, tuple(history), columns)
