"""A derivation: steps that each carry a formula, a reason and a verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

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
}
_PLAIN |= {
    "Phi": "Φ",
    "times": "×",
    "sum": "Σ",
    "prod": "Π",
    "sqrt": "√",
    "ldots": "…",
    "otimes": "⊗",
    "cdots": "…",
}
_PLAIN |= {"left": "", "right": "", "text": "", "{": "⟦", "}": "⟧", "vdots": "…", "ell": "l"}
_PLAIN |= {"pm": "±", "sigma": "σ", "gamma": "γ", "ge": "≥"}


def plain(prose: str) -> str:
    """Prose with inline LaTeX, for a terminal."""
    prose = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", prose)
    prose = re.sub(
        r"\\([A-Za-z]+|.)", lambda match: _PLAIN.get(match[1], match[1].strip(",")), prose
    )
    return re.sub(r"[${}]", "", prose).translate(str.maketrans("⟦⟧", "{}"))


@dataclass(frozen=True)
class Step:
    """``reason`` is prose with inline LaTeX. ``formula`` is an equation, and ``details`` are further ones."""

    title: str
    reason: str
    formula: sympy.Basic
    verdict: Verdict
    details: tuple[sympy.Basic, ...] = ()

    @property
    def formulas(self) -> tuple[sympy.Basic, ...]:
        return (self.formula, *self.details)


@dataclass(frozen=True, repr=False)
class Derivation(Typeset):
    """A sequence of `Step`, between an introduction and a conclusion with a table of figures."""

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

    def __getitem__(self, index: Any) -> Any:
        return self.steps[index]

    def __repr__(self) -> str:
        return f"Derivation({len(self.steps)} steps, {self.verdict.status})"

    def latex(self, short: bool) -> str:
        lines = (as_latex(formula) for step in self.steps for formula in step.formulas)
        return "\\begin{aligned}\n& " + " \\\\\n& ".join(lines) + "\n\\end{aligned}"

    def __str__(self) -> str:
        parts = [self.title, plain(self.introduction)]
        for number, step in enumerate(self.steps, 1):
            formulas = (
                f"    {as_text(f.lhs)} {f.rel_op.replace('==', '=')} {as_text(f.rhs)}"
                for f in step.formulas
            )
            parts.append(
                "\n".join(
                    [f"{number}. {step.title}", plain(step.reason), *formulas, f"[{step.verdict}]"]
                )
            )
        table = Table([list(map(plain, row)) for row in self.table]).text()
        return "\n\n".join(filter(None, [*parts, table, plain(self.conclusion)]))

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
