"""Plots of results."""

import inspect
import math
from collections.abc import Callable, Iterable
from functools import singledispatch
from importlib import import_module
from typing import TYPE_CHECKING, Any

import mpmath
import numpy as np
import sympy

from qfmsym.asymptotics.derive import AsymptoticDerivation
from qfmsym.asymptotics.gaussian import GaussianLimit, edgeworth, laplace
from qfmsym.asymptotics.measurement import TOLERANCE
from qfmsym.asymptotics.saddle import saddle_point
from qfmsym.asymptotics.walk import walk_of
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.exact.profile import Profile, redundancy
from qfmsym.numeric.lambdify import lambdify
from qfmsym.printing.formulas import as_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_APPROXIMATIONS: list[tuple[str, Callable[..., sympy.Expr], int, str]] = [
    ("Gaussian", laplace, 0, "-"),
    ("Edgeworth, order 1", edgeworth, 1, "--"),
    ("saddle point", saddle_point, 0, ":"),
]
# Each is loaded only when needed.
_DRAWN_BY = {
    "circuit_plots": ("qfmsym.circuits", "qfmsym.exact.variance"),
    "concentration_plots": ("qfmsym.concentration",),
    "inverse_plots": ("qfmsym.inverse",),
}
_MAX_MARKERS = 300
_MAX_POINTS = 20_000
_VISIBLE = 1e-5  # of the peak; a linear axis shows nothing below it


def plot(result: Any, ax: "Axes | None" = None, **options: Any) -> "Axes":
    """Draw a result, and return the Axes. Two features give a map.

    An encoding or a profile takes ``gaussian=True`` to add Eq. 38, ``approximations=True`` to add Laplace, Edgeworth
    and the saddle point, ``log=True`` for an axis that shows the tails, ``joined=True`` for lines in place of stems,
    and ``label=`` for the legend. Coefficients take ``kind=`` "spread", "variance" or "correlations". A variance takes
    ``sampled=`` coefficients to draw beside it. A spectrum, a circuit and a derivation's errors can be drawn too.
    """
    for module, homes in _DRAWN_BY.items():
        if type(result).__module__.startswith(homes):
            import_module(f"qfmsym.render.{module}")
    if not isinstance(result, Encoding) and draw.dispatch(type(result)) is draw.dispatch(object):
        raise QfmsymError(
            f"plot takes an Encoding, a Profile or another result that has a picture; got {shown(result)}."
        )
    if isinstance(result, Encoding):  # before a figure exists that an error would leave behind
        result = redundancy(result)
    _require_known(options, draw.dispatch(type(result)))
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")
    elif not hasattr(ax, "set_xlabel"):
        raise QfmsymError(
            f"ax must be one Matplotlib Axes, or None for a new figure; got {shown(ax)}."
        )
    draw(result, ax, **options)
    return ax


def _require_known(options: Iterable[str], drawing: Callable[..., None]) -> None:
    signature = inspect.getfullargspec(drawing)
    known = [*signature.args[2:], *signature.kwonlyargs]
    unknown = [option for option in options if option not in known]
    if unknown and not signature.varkw:
        raise QfmsymError(
            f"This plot has no option {shown(unknown[0])}; it takes {', '.join(known) or 'none'}. "
            "Change its style through the Axes that plot returns."
        )


@singledispatch
def draw(result: Any, ax: "Axes", **options: Any) -> None:
    raise NotImplementedError


def legend(ax: "Axes") -> None:
    """Draw the legend. Its labels may be the user's, so they stay text."""
    for text in ax.legend(frameon=False, fontsize="small").get_texts():
        text.set_parse_math(False)


def _is_valid_mathtext(label: str) -> bool:
    """Whether Matplotlib can typeset ``label``. It would otherwise fail only once the plot is shown."""
    if "$" not in label:
        return True
    from matplotlib.mathtext import MathTextParser

    try:
        MathTextParser("path").parse(label)
    except ValueError:
        return False
    return True


def positions_of(spectrum: Spectrum, ax: "Axes") -> np.ndarray:
    """The frequencies as floats. Symbolic ones are spaced evenly, with their names on the axis."""
    frequencies = spectrum.to_numpy()
    if frequencies.ndim == 2 and frequencies.shape[1] > 2:
        raise QfmsymError(
            f"A plot shows one or two features; got {frequencies.shape[1]}. Plot them one at a time."
        )
    ax.set_xlabel(r"frequency $\omega$" if frequencies.ndim == 1 else r"frequency $\omega_1$")
    try:
        return frequencies.astype(float)
    except (TypeError, OverflowError):
        if frequencies.ndim == 2:
            raise QfmsymError(
                "A map of two features needs numeric frequencies. Use subs() first."
            ) from None
    places = list(range(0, len(spectrum), 1 + len(spectrum) // 25))
    labels = [as_text(spectrum[i], 8) for i in places]
    ax.set_xticks(places, labels, rotation=60, ha="right", parse_math=False)
    return np.arange(len(spectrum))


@draw.register(Spectrum)
def _(result: Spectrum, ax: "Axes", label: str | None = None) -> None:
    positions = positions_of(result, ax)
    if positions.ndim == 2:
        ax.scatter(positions[:, 0], positions[:, 1], s=12, label=label)
        ax.set_ylabel(r"frequency $\omega_2$")
    else:
        ax.plot(positions, np.zeros(len(positions)), "|", markersize=30, label=label)
        ax.set_yticks([])


@draw.register(Series)
def _(result: Series, ax: "Axes", label: str | None = None, log: bool = False) -> None:
    positions, values = positions_of(result.spectrum, ax), result.to_numpy()[1]
    if values.ndim > 1 or any(getattr(value, "free_symbols", None) for value in values):
        raise QfmsymError(
            "A plot needs one number for each frequency. Give the symbols values, or pick one entry."
        )
    name = f"$|{result.symbol}|$" if (values != abs(values)).any() else f"${result.symbol}$"
    if values.dtype == object and (total := abs(values).sum()) > 1e300:
        values, name = values / total, f"{name} / total"
    sizes = abs(values).astype(float)
    if positions.ndim == 2:
        return heat_map(positions, sizes, name, ax)
    positions, sizes = _thinned(positions, sizes)
    (points,) = ax.plot(
        positions, sizes, "o", markersize=4 if len(sizes) <= _MAX_MARKERS else 1, label=label
    )
    if len(sizes) <= _MAX_MARKERS and not log:
        ax.vlines(positions, 0, sizes, points.get_color(), linewidth=0.8, alpha=0.6)
    ax.set(xlabel=f"${result.variable}$", ylabel=name, yscale="log" if log else "linear")
    return legend(ax) if label else None


def gaussian_width(encoding: Encoding) -> tuple[float, float] | None:
    """The lattice step and the standard deviation of the frequency, if it has a one-dimensional Gaussian."""
    if encoding.features > 1 or encoding.rank != 1 or not sympy.S(encoding.basis[0]).is_number:
        return None
    step, walk = abs(sympy.S(encoding.basis[0])), walk_of(encoding)
    share, factor = GaussianLimit(walk, 0).covariance[0][0]
    unit = encoding.product.lattice.point((walk.basis or [()])[0])[0]
    width = float(abs(unit) * sympy.sqrt(sympy.N(share * factor)))
    return (float(step), width) if 1e-300 < width < 1e300 else None


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest point of each stretch, which draw the same picture as all of them."""
    stretch = len(x) // _MAX_POINTS
    if stretch < 2:
        return x, y
    starts = np.arange(0, len(x) - stretch + 1, stretch)
    table = y[: len(starts) * stretch].reshape(-1, stretch)
    kept = np.unique(
        np.concatenate([starts + table.argmin(1), starts + table.argmax(1), [len(x) - 1]])
    )
    return x[kept], y[kept]


def heights(profile: Profile, log: bool) -> np.ndarray:
    """r_ω/total, or its log10, which does not underflow in the tails."""
    if log:
        return np.array(list(map(math.log10, profile.values()))) - math.log10(profile.total)
    return profile.to_numpy()[1]


def heat_map(points: np.ndarray, values: np.ndarray, label: str, ax: "Axes") -> None:
    side = max(1.0, 170 / max(len(np.unique(column)) for column in points.T))
    ax.figure.colorbar(
        ax.scatter(points[:, 0], points[:, 1], c=values, marker="s", s=min(side, 30) ** 2),
        ax=ax,
        label=label,
    )
    ax.set_ylabel(r"frequency $\omega_2$")


def _draw_approximations(profile: Profile, ax: "Axes", reach: float, log: bool) -> None:
    """Each formula at up to 151 of the frequencies within ``reach`` of 0."""
    inside = np.flatnonzero(abs(profile.spectrum.to_numpy().astype(float)) <= reach)
    frequencies = [
        profile.spectrum[i]
        for i in np.unique(inside[np.linspace(0, len(inside) - 1, 151).astype(int)]).tolist()
    ]
    omega = sympy.Dummy(real=True)
    for name, formula, order, style in _APPROXIMATIONS:
        curve = formula(profile.encoding, omega, order, normalized=True, strict=False)
        values = lambdify(omega, curve, "mpmath")(frequencies)
        # A truncated series may turn negative in the tails, where it has no logarithm.
        y = [
            (float(mpmath.log10(value)) if value > 0 else math.nan) if log else float(value)
            for value in values
        ]
        ax.plot(list(map(float, frequencies)), y, style, linewidth=1.3, label=name, zorder=4)


@draw.register(AsymptoticDerivation)
def _(result: AsymptoticDerivation, ax: "Axes") -> None:
    for order, errors in enumerate(zip(*result.errors.values())):
        label = f"order {order}" if order else "leading term"
        ax.loglog(list(map(float, result.errors)), np.abs(errors), "o-", markersize=4, label=label)
    ax.axhline(TOLERANCE, color="grey", linestyle=":", linewidth=1, label="1%")
    ax.set(xlabel="depth $L$", ylabel=r"relative error at $\omega = 0$")
    ax.legend(frameon=False, fontsize="small", handlelength=1.5)


@draw.register(Profile)
def _(
    result: Profile,
    ax: "Axes",
    gaussian: bool = False,
    approximations: bool = False,
    log: bool = False,
    joined: bool = False,
    label: str | None = None,
) -> None:
    x, y = positions_of(result.spectrum, ax), heights(result, log)
    quantity = (
        r"$\log_{10}\,(r_\omega\,/\,\mathrm{total})$" if log else r"$r_\omega\,/\,\mathrm{total}$"
    )
    limit = gaussian_width(result.encoding) if gaussian or approximations else None
    if (gaussian or approximations) and limit is None:
        raise QfmsymError(
            "Approximations are drawn only for numeric frequencies that are multiples of one step."
        )
    if x.ndim == 2:
        return heat_map(x, y, quantity, ax)
    if not log and len(x) > _MAX_MARKERS:
        first, last = np.flatnonzero(y >= _VISIBLE * y.max())[[0, -1]]
        if last - first > 20:
            x, y = x[first : last + 1], y[first : last + 1]
    x, y = _thinned(x, y)
    few = len(x) <= _MAX_MARKERS
    (points,) = ax.plot(
        x,
        y,
        ("o" if few else ".") + "-" * joined,
        markersize=4 if few else 1.5,
        label=label or "exact",
        zorder=3,
    )
    if few and not (log or joined or approximations):
        ax.vlines(x, 0, y, color=points.get_color(), linewidth=0.8, alpha=0.6)
    if approximations:
        points.set(color="silver", markersize=4)  # so that the curves stand out on it
        _draw_approximations(result, ax, x[-1], log)
    elif limit:
        step, width = limit
        grid = np.linspace(x[0], x[-1], 601)
        logs = math.log(step / width / math.sqrt(2 * math.pi)) - (grid / width) ** 2 / 2
        ax.plot(
            grid,
            logs / math.log(10) if log else np.exp(logs),
            linewidth=1.3,
            label="Gaussian",
            zorder=4,
        )
    if not log:
        ax.set_ylim(0, max(ax.dataLim.y1 * 1.06, 0))
    ax.set_ylabel(quantity)
    if limit or label:
        for text in ax.legend(frameon=False, fontsize="small", handlelength=1.5).get_texts():
            text.set_parse_math(_is_valid_mathtext(text.get_text()))
