"""Plots of circuits, of their coefficients and of the variance of those."""

from typing import TYPE_CHECKING

import numpy as np

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.fourier.coefficients import Coefficients
from qfmsym.circuits.fourier.training import Fit
from qfmsym.circuits.fourier.variance import Decay
from qfmsym.circuits.model import drawing
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.exact.profile import redundancy
from qfmsym.exact.variance import Variance
from qfmsym.printing.formulas import as_text
from qfmsym.render.plots import draw, heat_map, legend, positions_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = ("spread", "variance", "correlations")
_MAX_CORRELATED = 400
_MAX_BOXES = 60
_MAX_LINES = 10
_NOISE = 1e-13  # of the largest coefficient


def _samples(result: Coefficients, least: int = 1) -> np.ndarray:
    """With the shape (frequencies, weight sets)."""
    if not isinstance(result, Coefficients):
        raise QfmsymError(f"sampled= takes the result of qf.coefficients; got {shown(result)}.")
    if (values := result.to_numpy()[1].reshape(len(result), -1)).shape[1] < least:
        raise QfmsymError(f"This plot needs at least {least} weight set(s); got {values.shape[1]}.")
    return values


def _against_redundancy(
    encoding: Encoding, exact: Variance | None, sampled: Coefficients | None, ax: "Axes", log: bool
) -> None:
    """The redundancy is scaled to the same total, which is what it would be if the variance were proportional to it."""
    profile = redundancy(encoding)
    x = positions_of(profile.spectrum, ax)
    measured = None if sampled is None else _samples(sampled, 2).var(1, ddof=1)
    if sampled is not None and list(sampled) != list(profile):
        raise QfmsymError("The sampled coefficients belong to a circuit with another spectrum.")
    variances = measured if exact is None else exact.to_numpy()[1]
    assert variances is not None
    if x.ndim == 2:
        return heat_map(x, variances, r"$\mathrm{Var}\ c_\omega$", ax)
    few = len(x) <= 150
    ax.plot(
        x,
        profile.to_numpy()[1] * variances.sum(),
        "s" if few else ".",
        color="silver",
        markersize=8 if few else 3,
        label="redundancy, scaled",
    )
    if exact is not None:
        ax.plot(
            x,
            variances,
            "o" if few else ".",
            markersize=4 if few else 2,
            label="exact, for 2-designs",
        )
    if measured is not None:
        ax.plot(
            x,
            np.where(measured > _NOISE**2 * measured.max(), measured, 0),
            "x" if few else ".",
            color="C1",
            markersize=6 if few else 2,
            label="sampled",
        )
    ax.set(ylabel=r"$\mathrm{Var}\ c_\omega$", yscale="log" if log else "linear")
    ax.legend(frameon=False, fontsize="small")
    return None


@draw.register(Variance)
def _(result: Variance, ax: "Axes", sampled: Coefficients | None = None, log: bool = False) -> None:
    _against_redundancy(result.encoding, result, sampled, ax, log)


def _correlations(spectrum: Spectrum, values: np.ndarray, ax: "Axes") -> None:
    """Of the frequencies from 0 up, as the others are their conjugates. One that does not vary is left blank."""
    if len(values := values[(middle := len(values) // 2) :]) > _MAX_CORRELATED:
        raise QfmsymError(
            f"Correlations are drawn for up to {_MAX_CORRELATED} frequencies from 0 up; got {len(values)}."
        )
    centred = values - values.mean(1, keepdims=True)
    norms = np.linalg.norm(centred, axis=1)
    norms[norms <= _NOISE * np.linalg.norm(values, axis=1).max()] = np.nan
    image = ax.imshow(
        abs(centred @ centred.conj().T) / np.outer(norms, norms), vmin=0, vmax=1, origin="lower"
    )
    places = range(0, len(values), 1 + len(values) // 14)
    labels = [as_text(spectrum[middle + i], 8) for i in places]
    ax.set_xticks(places, labels, parse_math=False, rotation=60 * (max(map(len, labels)) > 3))
    ax.set_yticks(places, labels, parse_math=False)
    ax.set(xlabel=r"frequency $\omega$", ylabel=r"frequency $\omega'$")
    ax.figure.colorbar(image, ax=ax, label=r"$|\mathrm{corr}(c_\omega, c_{\omega'})|$")


def _spread(x: np.ndarray, sizes: np.ndarray, ax: "Axes") -> None:
    """The median, the middle half, and the range."""
    least, low, median, high, most = np.quantile(sizes, [0, 0.25, 0.5, 0.75, 1], axis=1)
    ax.vlines(x, least, most, color="C0", linewidth=0.8, label="range")
    ax.vlines(
        x,
        low,
        high,
        color="C0",
        linewidth=6 if len(x) <= _MAX_BOXES else 1.5,
        alpha=0.6,
        label="middle half",
    )
    ax.plot(
        x, median, "o", color="C1", markersize=4 if len(x) <= _MAX_BOXES else 1.5, label="median"
    )
    ax.set_ylabel(r"$|c_\omega|$")
    if sizes.shape[1] > 1:
        ax.legend(frameon=False, fontsize="small")


@draw.register(Coefficients)
def _(result: Coefficients, ax: "Axes", kind: str = "spread", log: bool = False) -> None:
    if kind not in _KINDS:
        raise QfmsymError(f"kind must be one of {', '.join(_KINDS)}; got {shown(kind)}.")
    if kind == "variance":
        _against_redundancy(result.circuit.encoding, None, result, ax, log)
    elif kind == "correlations":
        _correlations(result.spectrum, _samples(result, 2), ax)
    elif (x := positions_of(result.spectrum, ax)).ndim == 2:
        heat_map(x, abs(_samples(result)).mean(1), r"mean $|c_\omega|$", ax)
    else:
        _spread(x, abs(_samples(result)), ax)
        ax.set_yscale("log" if log else "linear")


@draw.register(Decay)
def _(result: Decay, ax: "Axes") -> None:
    for color, name in enumerate(result.power):
        ax.semilogy(
            result.qubits,
            np.array(result.power[name], float),
            f"C{color}o-",
            markersize=4,
            label=f"power, {name}",
        )
        variances = np.array([value or np.nan for value in result.variance[name]], float)
        ax.plot(
            result.qubits, variances, f"C{color}--", label=f"variance at ω = {result.omega}, {name}"
        )
    ax.set_xlabel("qubits")
    ax.locator_params(axis="x", integer=True)
    legend(ax)


@draw.register(Fit)
def _(result: Fit, ax: "Axes") -> None:
    """The errors of the frequencies from 0 up: as lines if they are few, and otherwise as a map."""
    frequencies, errors = result.errors.spectrum, result.errors.to_numpy()[1]
    names = [as_text(omega, 8) for omega in frequencies[len(errors) // 2 :]]
    errors = np.maximum(errors[len(errors) // 2 :], 1e-6 * errors.max() + 1e-300)
    ax.set_xlabel("step")
    if len(errors) <= _MAX_LINES:
        ax.semilogy(errors.T, linewidth=1, label=[f"ω = {name}" for name in names])
        ax.set_ylabel(r"$|c_\omega - t_\omega|$")
        return legend(ax)
    ax.figure.colorbar(
        ax.imshow(errors, aspect="auto", origin="lower", norm="log"),
        ax=ax,
        label=r"$|c_\omega - t_\omega|$",
    )
    places = range(0, len(names), 1 + len(names) // 14)
    ax.set_yticks(places, [names[i] for i in places], parse_math=False)
    ax.set_ylabel(r"frequency $\omega$")
    return None


@draw.register(Circuit)
def _(result: Circuit, ax: "Axes") -> None:
    """Gates that hold an input are shaded."""
    columns, inputs = drawing.columns(result.gates), set(result.inputs)
    widths = [
        2 + max(len(mark) for gate in column for mark in drawing.marks(gate).values())
        for column in columns
    ]
    edges = np.cumsum([0, *widths])
    size = min(10.0, 110 * ax.bbox.width / ax.figure.dpi / max(1, edges[-1] + 6))
    for column, x in zip(columns, (edges[:-1] + edges[1:]) / 2):
        for gate in column:
            ax.vlines(x, min(gate.qubits), max(gate.qubits), color="black", linewidth=0.8)
            shade = (
                "#ffd9a0" if any(inputs & angle.free_symbols for angle in gate.angles) else "white"
            )
            for qubit, mark in (
                (q, mark.lstrip("╭├╰")) for q, mark in drawing.marks(gate).items() if mark != "┼"
            ):
                box = (
                    None
                    if mark == "●"
                    else {
                        "facecolor": shade,
                        "edgecolor": "none" if mark in "○⊕" else "black",
                        "linewidth": 0.6,
                        "pad": 0 if mark in "○⊕" else size / 4,
                    }
                )
                ax.text(
                    x, qubit, mark, size=size, ha="center", va="center", bbox=box, parse_math=False
                )
    ax.hlines(range(result.qubits), -1, edges[-1] + 1, color="black", linewidth=0.8, zorder=0)
    ax.set(ylim=(result.qubits - 0.5, -0.5), yticks=range(result.qubits), xticks=[], frame_on=False)
    ax.set_title(f"⟨{result.observable}⟩", size=10, loc="right", parse_math=False)
