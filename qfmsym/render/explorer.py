"""`explore`: a notebook panel with a profile, its approximations and its formulas."""

import html
import io
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import sympy

from qfmsym.asymptotics.gaussian import laplace
from qfmsym.core.errors import QfmsymError, TooLarge, optional
from qfmsym.encoding import families
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.numbers.lists import parse_list
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.exact.formulas.generating import generating_function
from qfmsym.exact.frequencies.variables import fresh_symbol
from qfmsym.exact.profile import Profile, redundancy
from qfmsym.inverse.rulers import gapless, golomb
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.render.latex import count_of_factors
from qfmsym.render.plots import plot
from qfmsym.render.profile_plots import gaussian_width

if TYPE_CHECKING:
    import ipywidgets

_MAX_BYTES = 3e7  # so that the panel keeps up with its sliders
_MAX_SHOWN = 330  # characters of LaTeX that fit the panel
_MAX_FACTORS = 200


class _MenuItem(NamedTuple):
    """An item is one kind of encoding in the panel's menu.

    ``slider`` has the name and the largest value of its size. Without one, it takes typed values.
    """

    build: Callable[..., Encoding]
    slider: tuple[str, int] | None = None


_FAMILIES = {
    "eigenvalues": _MenuItem(Encoding),
    "Pauli weights": _MenuItem(families.pauli),
    "arithmetic": _MenuItem(families.arithmetic, ("d", 64)),
    "Hamming": _MenuItem(families.hamming, ("qubits", 32)),
    "binary": _MenuItem(families.binary, ("qubits", 10)),
    "ternary": _MenuItem(families.ternary, ("qubits", 7)),
    "Golomb": _MenuItem(golomb, ("d", 28)),
    "gapless": _MenuItem(gapless, ("d", 28)),
}


def _formulas(encoding: Encoding) -> Iterator[str]:
    """Yield LaTeX for the generating function, a closed form and the Gaussian, where they exist."""
    if count_of_factors(encoding) > _MAX_FACTORS:
        return
    yield "F(z) = " + as_latex(generating_function(encoding))
    if not gaussian_width(encoding):
        return
    omega = fresh_symbol("omega", encoding.free_symbols)
    exact: sympy.Expr = redundancy_at(encoding, omega)
    if not exact.has(sympy.Integral):
        yield r"r_\omega = " + as_latex(exact)
    # Off the lattice the count is 0, which the formula would spell out as a case.
    step = encoding.basis[0]
    multiple = sympy.Dummy(integer=True)
    on_lattice = laplace(encoding, multiple * step, normalized=True, strict=False)
    gaussian = as_latex(on_lattice.subs(multiple, omega / step))
    if step != 1:
        gaussian += rf",\quad \omega/\left({as_latex(step)}\right) \in \mathbb{{Z}}"
    yield r"r_\omega / \mathrm{total} \approx " + gaussian


def _formulas_html(formulas: list[str]) -> str:
    """Return the formulas that fit the panel, for MathJax."""
    short = [html.escape(formula) for formula in formulas if len(formula) <= _MAX_SHOWN]
    parts = [rf"<p style='margin: 0.6em 0'>\(\displaystyle {formula}\)</p>" for formula in short]
    if len(short) < len(formulas):
        parts.append("Longer formulas are in the LaTeX below.")
    return "".join(parts)


def _facts(profile: Profile) -> str:
    """Return a sentence or two on the size of a profile and its central count."""
    encoding = profile.encoding
    central = profile[profile.spectrum[len(profile) // 2]]
    facts = (
        f"{encoding!r}: {len(profile)} frequencies, "
        f"r₀ = {as_text(central, 20)} of {as_text(profile.total, 20)}."
    )
    if gaussian_width(encoding):
        share = laplace(encoding, 0, normalized=True, strict=False).evalf()
        facts += f" The Gaussian gives {float(share * profile.total / central):.3g} times that."
    return facts


def _picture(profile: Profile, approximations: bool, log: bool) -> bytes:
    """Return the plot of a profile as PNG."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.6, 3.4))
    # The axes have a fixed place, so that they do not jump as a slider moves.
    ax = figure.add_axes((0.1, 0.15, 0.87, 0.82))
    can_approximate = approximations and gaussian_width(profile.encoding) is not None
    plot(profile, ax, approximations=can_approximate, log=log)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130, pil_kwargs={"compress_level": 1})
    return buffer.getvalue()


class _Panel:
    """This has the explorer's controls and results. ``box`` is the widget that holds them all."""

    def __init__(self, widgets: ModuleType) -> None:
        self.family = widgets.Dropdown(options=list(_FAMILIES), description="encoding")
        self.values = widgets.Text("0, 1, 4, 6", description="values", continuous_update=False)
        self.size = widgets.IntSlider(4, 1, 64, description="d", continuous_update=False)
        self.layers = widgets.IntSlider(3, 1, 100, description="layers L", continuous_update=False)
        compact = {"indent": False, "layout": {"width": "auto"}}
        self.approximations = widgets.Checkbox(True, description="approximations", **compact)
        self.log = widgets.Checkbox(False, description="logarithmic axis", **compact)

        self.message = widgets.HTML()
        self.picture = widgets.Image(format="png", layout={"width": "100%"})
        self.formulas = widgets.HTMLMath(layout={"overflow": "auto"})
        self.latex = widgets.Textarea(description="LaTeX", rows=4, layout={"width": "98%"})
        self.results = widgets.VBox([self.picture, self.formulas, self.latex])

        top = [self.family, self.values, self.size]
        bottom = [self.layers, self.approximations, self.log]
        for control in top + bottom:
            control.observe(self.update, "value")
        rows = [widgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in (top, bottom)]
        self.box = widgets.VBox([*rows, self.message, self.results], layout={"max_width": "820px"})
        self.update()

    def _encoding(self) -> Encoding:
        """Show the control that the chosen family needs, and return the encoding."""
        build, slider = _FAMILIES[self.family.value]
        self.values.layout.display = "none" if slider else None
        self.size.layout.display = None if slider else "none"
        if slider is None:
            return build(parse_list([self.values.value]), self.layers.value)
        self.size.description, self.size.max = slider
        return build(self.size.value, self.layers.value)

    def update(self, change: object = None) -> None:
        """Show the results for the present values of the controls."""
        try:
            encoding = self._encoding()
            profile = redundancy(encoding, _MAX_BYTES)
            picture = _picture(profile, self.approximations.value, self.log.value)
            formulas = list(_formulas(encoding))
        except TooLarge:
            self._show_error("This is too large for the panel. Use qf.redundancy or qf.summary.")
            return
        except QfmsymError as error:
            self._show_error(str(error))
            return
        self.message.value = html.escape(_facts(profile))
        self.picture.value = picture
        self.formulas.value = _formulas_html(formulas)
        self.latex.value = "\n".join(rf"\[ {formula} \]" for formula in formulas)
        self.results.layout.display = None

    def _show_error(self, text: str) -> None:
        """Show an error, and hide the old results, so that nobody takes them for new ones."""
        self.message.value = f'<span role="alert" style="color: #c0392b">{html.escape(text)}</span>'
        self.results.layout.display = "none"
        self.latex.value = ""


def explore() -> "ipywidgets.VBox":
    """Make a panel for a notebook, in which to try out encodings.

    Type eigenvalues or pick a family, and slide its size and its layers. The panel shows the exact
    profile, the Gaussian, Edgeworth and saddle-point approximations, and the formulas with LaTeX to
    copy. It needs the extra ``notebook``.

    Returns
    -------
    ipywidgets.VBox
        The panel, which Jupyter shows when it ends a cell.

    Examples
    --------
    >>> explore()  # doctest: +SKIP

    See Also
    --------
    plot : The same picture, for a script.
    """
    return _Panel(optional("ipywidgets", "notebook")).box
