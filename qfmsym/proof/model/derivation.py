"""A derivation: steps that each carry a formula, a reason and a verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

import sympy

from qfmsym.printing.escaping import markdown_escaped
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.line_breaking import markdown_display
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table
from qfmsym.proof.model.verdict import Verdict, weakest

_PLAIN = {
    "omega": "ω",
    "theta": "θ",
    "pi": "π",
    "lambda": "λ",
    "kappa": "κ",
    "le": "≤",
    "to": "→",
    "infty": "∞",
    "Phi": "Φ",
    "times": "×",
    "sum": "Σ",
    "prod": "Π",
    "sqrt": "√",
    "ldots": "…",
    "otimes": "⊗",
    "cdots": "…",
    "vdots": "…",
    "ell": "l",
    "pm": "±",
    "sigma": "σ",
    "gamma": "γ",
    "ge": "≥",
    "left": "",
    "right": "",
    "text": "",
    # Printed braces are disguised, so that they outlast the removal of the others.
    "{": "⟦",
    "}": "⟧",
}


def plain(prose: str) -> str:
    """Return prose with inline LaTeX as plain text, for a terminal."""
    prose = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", prose)
    prose = re.sub(
        r"\\([A-Za-z]+|.)", lambda match: _PLAIN.get(match[1], match[1].strip(",")), prose
    )
    return re.sub(r"[${}]", "", prose).translate(str.maketrans("⟦⟧", "{}"))


@dataclass(frozen=True)
class Step:
    """One step of a derivation.

    Attributes
    ----------
    title
        A few words that name the step.
    reason
        Why it holds, in prose with inline LaTeX.
    formula
        The equation that it arrives at.
    verdict
        How that equation was checked.
    details
        Further equations.
    """

    title: str
    reason: str
    formula: sympy.Basic
    verdict: Verdict
    details: tuple[sympy.Basic, ...] = ()

    @property
    def formulas(self) -> tuple[sympy.Basic, ...]:
        """The formula, followed by the details."""
        return (self.formula, *self.details)


@dataclass(frozen=True, repr=False)
class Derivation(Typeset):
    """A sequence of steps, each with a formula, a reason and a verdict.

    Attributes
    ----------
    title, introduction, conclusion
        The prose around the steps, with inline LaTeX.
    steps
        The steps, which indexing and iteration also give.
    table
        Rows of figures that stand before the conclusion. The first row is the header.

    See Also
    --------
    derive, Verdict
    """

    title: str
    introduction: str
    steps: tuple[Step, ...]
    conclusion: str
    table: tuple[Sequence[str], ...]

    @property
    def verdict(self) -> Verdict:
        """The verdict on all steps together."""
        return weakest(step.verdict for step in self.steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Step, ...]: ...
    def __getitem__(self, index: int | slice) -> Step | tuple[Step, ...]:
        return self.steps[index]

    def __repr__(self) -> str:
        return f"Derivation({len(self.steps)} steps, {self.verdict.status})"

    def latex(self, short: bool) -> str:
        """Return the formulas of all steps as aligned lines of LaTeX."""
        lines = (as_latex(formula) for step in self.steps for formula in step.formulas)
        return "\\begin{aligned}\n& " + " \\\\\n& ".join(lines) + "\n\\end{aligned}"

    def __str__(self) -> str:
        parts = [self.title, plain(self.introduction)]
        for number, step in enumerate(self.steps, 1):
            lines = [f"{number}. {step.title}", plain(step.reason)]
            for formula in step.formulas:
                sign = formula.rel_op.replace("==", "=")
                lines.append(f"    {as_text(formula.lhs)} {sign} {as_text(formula.rhs)}")
            lines.append(f"[{step.verdict}]")
            parts.append("\n".join(lines))
        parts.append(Table([list(map(plain, row)) for row in self.table]).text())
        parts.append(plain(self.conclusion))
        return "\n\n".join(filter(None, parts))

    def _repr_markdown_(self) -> str:
        parts = [f"### {self.title}", self.introduction]
        for number, step in enumerate(self.steps, 1):
            parts += [
                f"**{number}. {step.title}.** {step.reason}",
                *map(markdown_display, step.formulas),
            ]
            parts.append(f"*{markdown_escaped(str(step.verdict))}*")
        parts += [Table.with_header(self.table).markdown(), self.conclusion]
        return "\n\n".join(parts).replace("\\%", "%")
