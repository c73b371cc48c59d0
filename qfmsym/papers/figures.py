"""Figures 2 and 3 of the paper: normalised profiles of equally spaced eigenvalues."""

from typing import TYPE_CHECKING

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.families import arithmetic
from qfmsym.render.plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVES = {2: [(5, layers) for layers in (1, 2, 4, 8)], 3: [(d, 4) for d in (2, 3, 5, 8)]}


def paper_figure(number: int, ax: "Axes | None" = None) -> "Axes":
    """Draw Figure 2 (d = 5, growing L) or Figure 3 (L = 4, growing d) from exact counts.

    The captions fix d and L respectively; the values of the other are chosen here.

    Parameters
    ----------
    number
        The number of the figure, 2 or 3.
    ax
        The axes to draw on. By default new ones are made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with one curve for each encoding.

    See Also
    --------
    plot
    """
    if number not in (2, 3):
        raise QfmsymError(f"The paper's computed figures are 2 and 3; got {shown(number)}.")
    for d, layers in _CURVES[number]:
        ax = plot(
            arithmetic(d, layers),
            ax,
            label=f"$L = {layers}$" if number == 2 else f"$d = {d}$",
            joined=True,
        )
    assert ax is not None
    ax.set_title("$d = 5$" if number == 2 else "$L = 4$")
    return ax
