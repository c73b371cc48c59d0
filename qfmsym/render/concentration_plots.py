"""Plots of concentration and accuracy against depth, and of a training."""

from typing import TYPE_CHECKING

import numpy as np

from qfmsym.concentration.classifier import Classifier
from qfmsym.concentration.studies import AccuracyStudy, ConcentrationStudy, Width
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.render.plots import draw, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _depths(rows: list[Width], ax: "Axes") -> list[int]:
    depths = [row.depth for row in rows]
    widths = {
        depth: ", ".join(str(row.qubits) for row in rows if row.depth == depth) for depth in depths
    }
    ax.set_xticks(list(widths), [f"{depth}\n({qubits})" for depth, qubits in widths.items()])
    ax.set_xlabel("depth (qubits)")
    return depths


def _best(rows: list[Width], depths: list[int], ax: "Axes") -> None:
    ax.plot(
        depths,
        [row.best_accuracy[row.hardest] for row in rows],
        "s--",
        color="black",
        markersize=4,
        label="bound for one shot",
    )
    ax.plot(
        depths,
        [row.by_chance[row.hardest] for row in rows],
        ":",
        color="grey",
        label="its sampling floor",
    )
    ax.axhline(0.5, color="silver", linewidth=0.8, zorder=0)
    ax.set_ylabel("accuracy")


@draw.register(ConcentrationStudy)
def _(result: ConcentrationStudy, ax: "Axes", kind: str = "divergence") -> None:
    if kind not in ("divergence", "accuracy"):
        raise QfmsymError(f"kind must be divergence or accuracy; got {shown(kind)}.")
    depths = _depths(rows := sorted(result.rows, key=lambda row: (row.depth, -row.qubits)), ax)
    if kind == "accuracy":
        _best(rows, depths, ax)
        return legend(ax)
    for label in result.sizes:
        ax.plot(
            depths,
            [row.divergence[label] for row in rows],
            "o-",
            markersize=4,
            label=f"class {label}",
        )
    ax.plot(
        depths,
        [row.bound for row in rows],
        "--",
        color="black",
        label=f"Eq. 4, for σ = {result.sigma:.2g}",
    )
    ax.plot(depths, [row.floor for row in rows], ":", color="grey", label="sampling floor")
    ax.set(yscale="log", ylabel=r"$D_2(\bar\rho \,\|\, I/2^n)$, in bits")
    return legend(ax)


@draw.register(AccuracyStudy)
def _(result: AccuracyStudy, ax: "Axes") -> None:
    order = np.argsort([row.depth for row in result.concentration.rows], kind="stable")
    rows, found = [result.concentration.rows[i] for i in order], result.accuracies[order]
    depths, spread = _depths(rows, ax), found.std(1, ddof=found.shape[1] > 1)
    ax.errorbar(
        depths,
        found.mean(1),
        spread,
        fmt="o-",
        markersize=4,
        capsize=3,
        label=f"test accuracy, {found.shape[1]} seeds",
    )
    if result.reference:
        ax.plot(
            depths,
            [result.reference.get(row.qubits, np.nan) for row in rows],
            "x",
            label="reference",
        )
    _best(rows, depths, ax)
    legend(ax)


@draw.register(Classifier)
def _(result: Classifier, ax: "Axes") -> None:
    for name, style in (
        ("loss", "C0-"),
        ("test_loss", "C0--"),
        ("accuracy", "C1-"),
        ("test_accuracy", "C1--"),
    ):
        ax.plot(
            [getattr(record, name) for record in result.history],
            style,
            label=name.replace("_", " "),
        )
    ax.set_xlabel("step")
    legend(ax)
