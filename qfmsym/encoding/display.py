"""How an encoding reads, as text and as LaTeX."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import sympy

from qfmsym.encoding.layers import Factor, Layer, Progression
from qfmsym.encoding.numbers.floats import Inexact
from qfmsym.encoding.numbers.reading import PerFeature, Reading
from qfmsym.printing.excerpts import excerpt, listed
from qfmsym.printing.formulas import as_latex, as_text

_DIGITS = 20


def _eigenvalues(factor: Factor, show: Callable[[Any], str], dots: str, limit: int) -> str:
    def point(value: PerFeature) -> str:
        return show(value if len(value) > 1 else value[0])

    if isinstance(factor, Progression) and not (
        isinstance(factor.length, int) and factor.length <= 5
    ):
        return ", ".join(
            [point(factor.at(0)), point(factor.at(1)), dots, point(factor.at(factor.length - 1))]
        )
    return listed(factor.points, point, dots, limit)


def _is_unrelated(reading: Reading) -> bool:
    value = reading.value
    return (
        isinstance(value, sympy.Expr)
        and isinstance(abs(value), Inexact)
        and str(value) == reading.given
    )


def _notable(readings: Sequence[Reading]) -> tuple[list[Reading], list[Reading]]:
    """The floats that were read as something else, and those that joined the basis."""
    changed = [
        r
        for r in readings
        if not _is_unrelated(r) and as_text(r.value) != r.given.removesuffix(".0")
    ]
    # A relation or a rounding matters more to a reader than 0.5 being 1/2.
    changed.sort(key=lambda reading: len(reading.given) < 10)
    return changed, [reading for reading in readings if _is_unrelated(reading)]


def text(layers: Sequence[Layer], readings: Sequence[Reading]) -> str:
    def show(value: Any) -> str:
        return as_text(value, _DIGITS)

    def size(value: Any) -> str:
        return f"({show(value)})" if isinstance(value, sympy.Add) else show(value)

    def gate(factor: Factor) -> str:
        copies = "" if factor.copies == 1 else f"^⊗{size(factor.copies)}"
        growth = "" if factor.growth == 1 else f"·({show(factor.growth)})^l"
        return f"{{{_eigenvalues(factor, show, '…', 8)}}}{copies}{growth}"

    def run(layer: Layer) -> str:
        gates = listed(layer.factors, gate, "…", 4, " ⊗ ")
        return gates if layer.count == 1 else f"{gates} × {size(layer.count)} layers"

    changed, unrelated = _notable(readings)
    parts = [_cut(listed(layers, run, "…", 4, " then ")) or "no layers"]
    if changed:
        parts.append(
            "read " + _cut(listed(changed, lambda r: f"{r.given} as {show(r.value)}", "…", 4))
        )
    if unrelated:
        parts.append(f"{len(unrelated)} unrelated float{'s' * (len(unrelated) > 1)}")
    return "; ".join(parts)


def _cut(line: str) -> str:
    return line if len(line) <= 160 else f"{line[:120]} … {line[-36:]}"


def latex_rows(
    layers: Sequence[Layer], readings: Sequence[Reading], short: bool
) -> list[tuple[str, str]]:
    """A label and a formula for each run of layers, and for the floats."""
    limit = 8 if short else sys.maxsize

    def show(value: Any) -> str:
        return as_latex(value, _DIGITS if short else None)

    def given(reading: Reading) -> str:
        return Inexact.typeset(reading.given)

    def gate(factor: Factor) -> str:
        copies = "" if factor.copies == 1 else rf"^{{\otimes {show(factor.copies)}}}"
        growth = "" if factor.growth == 1 else rf"\left({show(factor.growth)}\right)^{{\ell}}"
        eigenvalues = _eigenvalues(factor, show, r"\ldots", limit)
        return rf"{growth}\left\{{{eigenvalues}\right\}}{copies}"

    def run(layer: Layer) -> tuple[str, str]:
        gates = listed(layer.factors, gate, r"\cdots", 6 if short else limit, r" \otimes ")
        return rf"{show(layer.count)} \text{{ layer{'s' * (layer.count != 1)}:}}", gates

    changed, unrelated = _notable(readings)
    rows = [("", r"\vdots") if i is None else run(layers[i]) for i in excerpt(len(layers), limit)]
    if changed:
        read = listed(
            changed,
            lambda r: rf"{given(r)} \to {show(r.value)}",
            r"\ldots",
            4 if short else limit,
            r",\ ",
        )
        rows.append((r"\text{floats read:}", read))
    if unrelated:
        rows.append(
            (
                r"\text{unrelated floats:}",
                listed(unrelated, given, r"\ldots", 4 if short else limit),
            )
        )
    return rows or [(r"\text{no layers}", "")]
