"""`explore`: a notebook panel with the profile of an encoding, its approximations and its formulas."""

import html
import io
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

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
from qfmsym.render.plots import gaussian_width, plot

_MAX_BYTES = 3e7  # so that the panel keeps up with its sliders
_MAX_SHOWN = 330  # characters of LaTeX that fit the panel
_MAX_TERMS = 200


class _Family(NamedTuple):
    """It takes typed values if it has no ``size``, which names the slider and gives its range."""

    build: Callable[..., Encoding]
    size: tuple[str, int] | None = None


_FAMILIES = {
    "eigenvalues": _Family(Encoding),
    "Pauli weights": _Family(families.pauli),
    "arithmetic": _Family(families.arithmetic, ("d", 64)),
    "Hamming": _Family(families.hamming, ("qubits", 32)),
    "binary": _Family(families.binary, ("qubits", 10)),
    "ternary": _Family(families.ternary, ("qubits", 7)),
    "Golomb": _Family(golomb, ("d", 28)),
    "gapless": _Family(gapless, ("d", 28)),
}


def _formulas(encoding: Encoding) -> Iterator[str]:
    if sum(len(power.shape.generators) for power in encoding.product.merged) > _MAX_TERMS:
        return
    yield "F(z) = " + as_latex(generating_function(encoding))
    if gaussian_width(encoding):
        omega, step = fresh_symbol("omega", encoding.free_symbols), encoding.basis[0]
        if not (exact := redundancy_at(encoding, omega)).has(sympy.Integral):
            yield r"r_\omega = " + as_latex(exact)
        # Off the lattice the count is 0, which the formula would spell out as a case.
        multiple = sympy.Dummy(integer=True)
        gaussian = laplace(encoding, multiple * step, normalized=True, strict=False).subs(
            multiple, omega / step
        )
        lattice = rf",\quad \omega/\left({as_latex(step)}\right) \in \mathbb{{Z}}" * (step != 1)
        yield r"r_\omega / \mathrm{total} \approx " + as_latex(gaussian) + lattice


def _facts(profile: Profile) -> str:
    encoding, zero = profile.encoding, profile[profile.spectrum[len(profile) // 2]]
    facts = f"{encoding!r}: {len(profile)} frequencies, r₀ = {as_text(zero, 20)} of {as_text(profile.total, 20)}"
    if gaussian_width(encoding):
        ratio = laplace(encoding, 0, normalized=True, strict=False).evalf() * profile.total / zero
        facts += f". The Gaussian gives {float(ratio):.3g} times that"
    return facts + "."


def _picture(profile: Profile, approximations: bool, log: bool) -> bytes:
    from matplotlib.figure import Figure

    figure, buffer = Figure(figsize=(7.6, 3.4)), io.BytesIO()
    ax = figure.add_axes(
        (0.1, 0.15, 0.87, 0.82)
    )  # a fixed place, so that the axes do not jump as a slider moves
    plot(
        profile,
        ax,
        approximations=approximations and gaussian_width(profile.encoding) is not None,
        log=log,
    )
    figure.savefig(buffer, format="png", dpi=130, pil_kwargs={"compress_level": 1})
    return buffer.getvalue()


class _Panel:
    def __init__(self, widgets: Any) -> None:
        self.family = widgets.Dropdown(options=list(_FAMILIES), description="encoding")
        self.values = widgets.Text("0, 1, 4, 6", description="values", continuous_update=False)
        self.size = widgets.IntSlider(4, 1, 64, description="d", continuous_update=False)
        self.layers = widgets.IntSlider(3, 1, 100, description="layers L", continuous_update=False)
        self.approximations = widgets.Checkbox(True, description="approximations")
        self.log = widgets.Checkbox(False, description="logarithmic axis")
        self.message, self.formulas = widgets.HTML(), widgets.HTMLMath(layout={"overflow": "auto"})
        self.picture = widgets.Image(format="png", layout={"width": "100%"})
        self.latex = widgets.Textarea(description="LaTeX", rows=4, layout={"width": "98%"})
        self.results = widgets.VBox([self.picture, self.formulas, self.latex])
        rows = [self.family, self.values, self.size], [self.layers, self.approximations, self.log]
        for control in (control for row in rows for control in row):
            control.observe(self.update, "value")
        self.approximations.indent = self.log.indent = False
        self.approximations.layout.width = self.log.layout.width = "auto"
        boxes = [widgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows]
        self.box = widgets.VBox([*boxes, self.message, self.results], layout={"max_width": "820px"})
        self.update()

    def _encoding(self) -> Encoding:
        build, size = _FAMILIES[self.family.value]
        self.values.layout.display, self.size.layout.display = (
            ("none", None) if size else (None, "none")
        )
        if size:
            self.size.description, self.size.max = size
        return build(
            self.size.value if size else parse_list([self.values.value]), self.layers.value
        )

    def update(self, _: Any = None) -> None:
        try:
            profile = redundancy(encoding := self._encoding(), _MAX_BYTES)
            picture, formulas = (
                _picture(profile, self.approximations.value, self.log.value),
                list(_formulas(encoding)),
            )
        except QfmsymError as error:
            # The old results go, so that they are not taken for the new input's.
            text = (
                "This is too large for the panel. Use qf.redundancy or qf.summary."
                if isinstance(error, TooLarge)
                else str(error)
            )
            self.message.value = (
                f'<span role="alert" style="color: #c0392b">{html.escape(text)}</span>'
            )
            self.results.layout.display, self.latex.value = "none", ""
            return
        shown = [
            f"<p style='margin: 0.6em 0'>\\(\\displaystyle {html.escape(each)}\\)</p>"
            for each in formulas
            if len(each) <= _MAX_SHOWN
        ]
        self.message.value, self.picture.value = html.escape(_facts(profile)), picture
        self.formulas.value = "".join(shown) + "Longer formulas are in the LaTeX below." * (
            len(shown) < len(formulas)
        )
        self.results.layout.display, self.latex.value = (
            None,
            "\n".join(rf"\[ {each} \]" for each in formulas),
        )


def explore() -> Any:
    """An ipywidgets panel for a notebook. It needs the extra ``notebook``.

    Type eigenvalues or pick a family, and slide its size and its layers. It shows the exact profile, the Gaussian,
    Edgeworth and saddle-point approximations, and the formulas with LaTeX to copy.
    """
    return _Panel(optional("ipywidgets", "notebook")).box
