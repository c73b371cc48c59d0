"""LaTeX for any result, as a formula or as a document that compiles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch
from typing import Any

import sympy

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.formulas.generating import generating_function
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.profile import Profile
from qfmsym.inverse.design import Design
from qfmsym.printing.escaping import text_latex
from qfmsym.printing.formulas import as_latex
from qfmsym.printing.line_breaking import display, flowing
from qfmsym.printing.results import Tabular, Typeset
from qfmsym.printing.tables import Table
from qfmsym.proof.model.derivation import Derivation
from qfmsym.proof.model.verdict import Verdict

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,array,longtable}
\allowdisplaybreaks
\setlength{\emergencystretch}{3em}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\providecommand{\coloneq}{:=}
\providecommand{\braket}[1]{\langle #1\rangle}
\newenvironment{claim}{\list{}{\leftmargin=1em\parsep=0.3em}\item\relax\raggedright\lineskip=0.5em}{\endlist}
\begin{document}
"""
_MAX_FACTORS = 12
_MAX_COLUMNS = 8


def _formula(result: Any) -> str:
    if isinstance(result, Typeset):
        return result.latex(short=False)
    try:
        return as_latex(result)
    except (sympy.SympifyError, AttributeError):
        raise QfmsymError(
            f"latex takes a qfmsym result, a number or a SymPy object; got {shown(result)}."
        ) from None


@singledispatch
def body(result: Any) -> Iterator[str]:
    """The paragraphs of a document about ``result``."""
    formula = _formula(result)
    yield display(result) if isinstance(result, sympy.Basic) else flowing(formula)


@body.register(Encoding)
@body.register(Design)
def _(result: Encoding | Design) -> Iterator[str]:
    for label, formula in result.latex_rows(short=False):
        yield flowing(rf"{label}\ {formula}")


@body.register
def _(result: Profile) -> Iterator[str]:
    encoding = result.encoding
    yield r"\section*{Frequency redundancies}"
    yield "The encoding has these eigenvalues."
    yield from body(encoding)
    if sum(len(power.shape.generators) for power in encoding.product.merged) <= _MAX_FACTORS:
        yield r"The redundancy $r_\omega$ is the coefficient of $z^\omega$ in"
        yield display(generating_function(encoding), "F(z) =")
    yield flowing(
        rf"|\Omega| = {len(result)},\quad \sum_\omega r_\omega = {as_latex(result.total)}"
    )
    long = result.total > 10**40 or not all(isinstance(omega, int) for omega in result)
    columns = r"*{2}{>{\raggedleft\arraybackslash}p{0.46\linewidth}}" if long else "rr"
    rows = [[flowing(as_latex(value), paragraph=False) for value in row] for row in result.items()]
    counts = Table(rows, header=(r"$\omega$", r"$r_\omega$"), columns=columns)
    yield counts.longtable(repeat_header=True)


@body.register
def _(result: Derivation) -> Iterator[str]:
    def prose(text: str) -> str:
        return re.sub(r"\$([^$]*)\$", lambda match: flowing(match[1], paragraph=False), text)

    yield rf"\section*{{{result.title}}}"
    yield rf"{{\raggedright {prose(result.introduction)}\par}}"
    for number, step in enumerate(result, 1):
        formulas = "\n".join(map(display, step.formulas))
        verdict = verdict_line(step.verdict)
        yield f"\\subsection*{{{number}. {step.title}}}\n{step.reason}\n{formulas}\n\\nopagebreak{verdict}"
    yield "\\subsection*{Measured error}\n" + result.conclusion
    yield table(result.table)


@body.register
def _(result: Verdict) -> Iterator[str]:
    for claim in result.claims:
        yield flowing(claim.latex(short=True))
    yield verdict_line(result)


@body.register
def _(result: Series) -> Iterator[str]:
    for place, (omega, value) in enumerate(result.items()):
        lead = result.symbol.replace(result.variable.split()[0], f"{{{as_latex(omega)}}}") + " ="
        yield (
            display(value, lead)
            if isinstance(value, sympy.Basic)
            else flowing(f"{lead} {result.shown(place, True, False)}")
        )


@body.register
def _(result: Tabular) -> Iterator[str]:
    cells = [list(map(text_latex, row)) for row in result.cells()]
    for start in range(1, len(cells[0]), _MAX_COLUMNS):
        yield table([[row[0], *row[start : start + _MAX_COLUMNS]] for row in cells])


def verdict_line(verdict: Verdict) -> str:
    return rf"{{\raggedright\small\textsc{{{verdict.status}:}} {text_latex(verdict.summary)}.\par}}"


def table(cells: Sequence[Sequence[str]]) -> str:
    text = Table.with_header(cells).longtable()
    if len(cells[0]) <= 5:
        return text
    return "\n".join([r"{\scriptsize\setlength{\tabcolsep}{3pt}", text, "}"])


def whole_document(paragraphs: Iterable[str]) -> str:
    text = "\n\n".join(paragraphs)
    return f"{_PREAMBLE}\n{text}\n\n\\end{{document}}\n"


def latex(result: Any, document: bool = False) -> str:
    r"""Math-mode LaTeX for a result, a number or a SymPy expression, with every digit.

    ``document=True`` gives a whole file for pdflatex, with long formulas and numbers broken across lines.

    >>> from qfmsym import arithmetic, kernel
    >>> print(latex(kernel(arithmetic(5, 4))))
    D_{5}^{8}\left(\theta\right)
    """
    return whole_document(body(result)) if document else _formula(result)
