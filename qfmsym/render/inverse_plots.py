"""Plots of a design beside its target, and of encodings side by side."""

from typing import TYPE_CHECKING

import numpy as np

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.exact.profile import redundancy
from qfmsym.inverse.comparison import Comparison
from qfmsym.inverse.design import Design
from qfmsym.inverse.targets import Target
from qfmsym.render.plots import draw, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@draw.register(Target)
def _(result: Target, ax: "Axes") -> None:
    masses = np.pad(
        result.masses[: np.flatnonzero(result.masses > 1e-4 * result.masses.max())[-1] + 1], (0, 1)
    )
    shares, edges = (
        np.concatenate([masses[:0:-1] / 2, masses[:1], masses[1:] / 2]),
        np.arange(-len(masses), len(masses)),
    )
    ax.stairs(
        shares,
        (edges + 0.5) * float(result.unit),
        fill=True,
        color="C1",
        alpha=0.35,
        label="target",
        zorder=0,
    )
    ax.set(xlabel=r"frequency $\omega$", ylabel="share")


@draw.register(Design)
def _(result: Design, ax: "Axes") -> None:
    draw(
        redundancy(result.encoding),
        ax,
        label=f"design, at the distance {float(result.distance):.3g}",
    )
    draw(result.target, ax)
    ax.autoscale()
    legend(ax)


@draw.register(Comparison)
def _(result: Comparison, ax: "Axes", kind: str = "profile") -> None:
    if kind not in ("profile", "variance"):
        raise QfmsymError(f"kind must be profile or variance; got {shown(kind)}.")
    tables = [getattr(entry, kind).to_numpy() for entry in result.entries.values()]
    tallest = max(values.max() for _, values in tables)
    for row, (positions, values) in enumerate(tables):
        half = slice(len(values) // 2, None)
        try:
            places = positions[half].astype(float)
        except (TypeError, OverflowError):
            raise QfmsymError(
                "This plot needs frequencies that floats can hold. Use subs or scale first."
            ) from None
        ax.axhline(-row, color="silver", linewidth=0.6, zorder=0)
        ax.vlines(places, -row, 0.9 * values[half] / tallest - row, f"C{row}", linewidth=3)
    ax.set_yticks(-np.arange(len(tables)), list(result.entries), parse_math=False)
    quantity = r"$r_\omega$ / total" if kind == "profile" else r"Var $c_\omega$"
    ax.set(xlabel=r"frequency $\omega$", title=f"{quantity}; the tallest is {tallest:.3g}")
