"""The tutorial's two experiments, for any data: divergence and accuracy against the depth of the encoding."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from qfmsym.circuits.model.angles import real_array
from qfmsym.concentration.classifier import read_labels, train_classifier
from qfmsym.concentration.divergences import best_accuracy
from qfmsym.concentration.encodings import angle_encoding, concentration_bound, depth_of
from qfmsym.concentration.samples import excess_of, mean_state, without_bias
from qfmsym.core.arguments import read_count, require_reporter
from qfmsym.core.errors import MAX_BYTES, Cost, QfmsymError, magnitude, shown
from qfmsym.encoding.numbers.reading import as_list
from qfmsym.printing.results import Tabular

WIDTHS = (8, 6, 4, 3, 2)
MAX_CLASSES = 30
_TRAINING_OPTIONS = ("layers", "epochs", "batch", "rate", "shuffle")


class Width(NamedTuple):
    """The results at one number of qubits. All divergences are D₂ from I/2ⁿ, in bits."""

    qubits: int
    depth: int
    divergence: Mapping[Any, float]  # by class
    unbiased: Mapping[Any, float]  # the same from the unbiased purity, and at least 0
    floor: float  # what the smallest class would give from its finite number of samples alone
    bound: float  # Eq. 4, for the least standard deviation of a feature in a class
    best_accuracy: Mapping[tuple[Any, Any], float]  # by pair of classes
    by_chance: Mapping[tuple[Any, Any], float]  # the same with the labels shuffled

    @property
    def hardest(self) -> tuple[Any, Any]:
        return min(self.best_accuracy, key=self.best_accuracy.__getitem__)


@dataclass(frozen=True, repr=False)
class ConcentrationStudy(Tabular):
    """``rows`` has a `Width` for each number of qubits, and ``sigma`` is the standard deviation in the bound."""

    rows: tuple[Width, ...]
    sizes: Mapping[Any, int]
    sigma: float

    def cells(self) -> list[list[str]]:
        pair = ["hardest pair"] * (len(self.sizes) > 2)
        table = [
            [
                "qubits",
                "depth",
                *(f"D2 of {label}" for label in self.sizes),
                "floor",
                "bound",
                *pair,
                "best accuracy",
                "by chance",
            ]
        ]
        for row in self.rows:
            divergences = (f"{value:.6f}" for value in (*row.divergence.values(), row.floor))
            accuracies = (f"{each[row.hardest]:.3f}" for each in (row.best_accuracy, row.by_chance))
            names = [" / ".join(map(str, row.hardest))] * len(pair)
            table.append(
                [
                    str(row.qubits),
                    str(row.depth),
                    *divergences,
                    f"{row.bound:.3g}",
                    *names,
                    *accuracies,
                ]
            )
        return table


def _read(data: Any, labels: Any, widths: Any) -> tuple[np.ndarray, np.ndarray, list[int]]:
    if (values := real_array(data, "data")).ndim != 2 or not values.size:
        raise QfmsymError(f"The data must have the shape (samples, features); got {values.shape}.")
    chosen = (
        [width for width in WIDTHS if width <= values.shape[1]] or [1]
        if widths is None
        else as_list(widths, "width")
    )
    return (
        values,
        read_labels(labels, len(values)),
        list(dict.fromkeys(read_count(width, "A width") for width in chosen)),
    )


def concentration_study(
    data: Any,
    labels: Any,
    widths: Iterable[int] | None = None,
    gate: str = "ry",
    entangler: str | None = "ring",
    progress: Callable[[float], None] | None = None,
) -> ConcentrationStudy:
    """Each class's divergence from I/2ⁿ, and how well classes can be told apart, for an `angle_encoding` of each width.

    ``data`` are angles, and are not scaled. The widths are by default those of 8, 6, 4, 3 and 2 that they can fill.

    >>> from qfmsym import tutorial_digits
    >>> round(concentration_study(*tutorial_digits().train, widths=[4]).rows[0].divergence[3], 6)
    0.196486
    """
    require_reporter(progress)
    values, names, chosen = _read(data, labels, widths)
    sizes = dict(zip(*(each.tolist() for each in np.unique(names, return_counts=True))))
    if not 2 <= len(sizes) <= MAX_CLASSES or min(sizes.values()) < 2:
        raise QfmsymError(
            f"The labels must name 2 to {MAX_CLASSES} classes with at least 2 samples each; got {len(sizes)}, "
            f"of the sizes {shown(sizes)}."
        )
    pairs, widest = list(combinations(sizes, 2)), magnitude(2 ** max(chosen))
    Cost(32 * (len(sizes) + 3) * widest**2, len(pairs) * widest**3 * 4e-9).require(
        f"A study on {max(chosen)} qubits", "Use fewer, or excess_purity."
    )
    sigma, rows = min(float(values[names == label].std(0, ddof=1).min()) for label in sizes), []
    for qubits in chosen:
        circuit, depth = (
            angle_encoding(qubits, values.shape[1], gate, entangler),
            depth_of(qubits, values.shape[1], gate),
        )
        states, shuffled = (
            {label: mean_state(circuit, values[each == label], None, MAX_BYTES) for label in sizes}
            for each in (names, np.random.default_rng(0).permutation(names))
        )
        excess = {label: excess_of(state) for label, state in states.items()}
        unbiased = {
            label: max(0, without_bias(excess[label], 2**qubits, size))
            for label, size in sizes.items()
        }
        bits = (
            {label: math.log2(1 + value) for label, value in each.items()}
            for each in (excess, unbiased)
        )
        accuracies = (
            {(a, b): best_accuracy(each[a], each[b]) for a, b in pairs}
            for each in (states, shuffled)
        )
        floor = math.log2(1 + (2**qubits - 1) / min(sizes.values()))
        rows.append(
            Width._make(
                [
                    qubits,
                    depth,
                    *bits,
                    floor,
                    concentration_bound(qubits, depth, sigma),
                    *accuracies,
                ]
            )
        )
        if progress:
            progress(len(rows) / len(chosen))
    return ConcentrationStudy(tuple(rows), sizes, sigma)


@dataclass(frozen=True, repr=False)
class AccuracyStudy(Tabular):
    """``accuracies`` has the test accuracy for each width and seed; ``concentration`` is the training data's."""

    concentration: ConcentrationStudy
    accuracies: np.ndarray
    tests: int
    reference: Mapping[int, float]

    def cells(self) -> list[list[str]]:
        table = [
            [
                "qubits",
                "depth",
                "mean accuracy",
                "standard deviation",
                "lowest",
                "highest",
                *["reference"] * bool(self.reference),
            ]
        ]
        for row, own in zip(self.concentration.rows, self.accuracies):
            figures = own.mean(), own.std(ddof=len(own) > 1), own.min(), own.max()
            table.append([str(row.qubits), str(row.depth), *(f"{value:.3f}" for value in figures)])
            table[-1] += [str(self.reference.get(row.qubits, ""))] * bool(self.reference)
        return table


def accuracy_study(
    train: Sequence[Any],
    test: Sequence[Any],
    widths: Iterable[int] | None = None,
    seeds: int = 8,
    gate: str = "ry",
    entangler: str | None = "ring",
    reference: Mapping[int, float] | None = None,
    **options: Any,
) -> AccuracyStudy:
    """The test accuracy of `train_classifier`, which takes the ``options``, for each width and each of ``seeds`` seeds.

    ``reference`` has accuracies to show beside them, by width.
    """
    if not isinstance(train, tuple | list) or len(train) != 2:
        raise QfmsymError(f"train must be a pair (data, labels); got {shown(train)}.")
    if "seed" in options:
        raise QfmsymError("accuracy_study takes seeds, the number of runs, and no seed.")
    if unknown := [name for name in options if name not in _TRAINING_OPTIONS]:
        raise QfmsymError(
            f"The options of a training are {', '.join(_TRAINING_OPTIONS)}; got {shown(unknown[0])}."
        )
    if reference is not None and not hasattr(reference, "keys"):
        raise QfmsymError(
            f"reference maps widths to accuracies, as in {{4: 0.9}}; got {shown(reference)}."
        )
    study, runs = (
        concentration_study(train[0], train[1], widths, gate, entangler),
        range(read_count(seeds, "seeds")),
    )
    circuits = (
        angle_encoding(row.qubits, np.shape(train[0])[1], gate, entangler) for row in study.rows
    )
    found = np.array(
        [
            [train_classifier(circuit, train, test, seed, **options).accuracy for seed in runs]
            for circuit in circuits
        ]
    )
    return AccuracyStudy(study, found, len(test[1]), {} if reference is None else dict(reference))
