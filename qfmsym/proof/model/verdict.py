"""The outcome of a check."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import sympy

from qfmsym.printing.escaping import escaped
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table

if TYPE_CHECKING:
    from qfmsym.proof.model.hypotheses import Reading

Status = Literal["proved", "checked", "refuted", "undecided"]
_LINE = 80  # characters, since typeset text does not wrap
_WEAKEST_FIRST = ("refuted", "undecided", "checked", "proved")


@dataclass(frozen=True)
class Witness:
    """Values of the symbols at which the two sides differ, and the value of each side there."""

    values: Mapping[sympy.Symbol, Any]
    lhs: Any
    rhs: Any

    def __repr__(self) -> str:
        at = ", ".join(f"{symbol} = {as_text(value, 30)}" for symbol, value in self.values.items())
        return f"{at}{': ' * bool(at)}{as_text(self.lhs, 60)} against {as_text(self.rhs, 60)}"


@dataclass(frozen=True)
class Verdict(Typeset):
    """A ``status``, the ``method`` that reached it and, for a refutation, a ``witness``.

    ``proved`` holds for all values of the symbols, and ``checked`` on the instances that the method states.
    Only those two are true. ``undecided`` says what was tried, and never counts as a pass.
    ``limit`` is that of the ratio in an asymptotic claim, and ``reading`` is what a text was read as.
    ``claims`` has each claim that was decided, with its hypotheses.
    """

    status: Status
    method: str
    witness: Witness | None = None
    limit: Any = None
    reading: Any = None
    claims: tuple["Reading", ...] = ()

    def __bool__(self) -> bool:
        return self.status in ("proved", "checked")

    @property
    def summary(self) -> str:
        return self.method + (f"; {self.witness!r}" if self.witness else "")

    @property
    def read_as(self) -> str | None:
        """The claim as it was read, with every hypothesis and assumed domain."""
        return "; and ".join(map(repr, self.claims)) or None

    def claims_latex(self, short: bool) -> str:
        return r";\ \text{and}\ ".join(claim.latex(short) for claim in self.claims)

    def __str__(self) -> str:
        return f"{self.status}: {self.summary}" + (
            f"; read as {self.read_as}" if self.read_as else ""
        )

    def __repr__(self) -> str:
        return f"Verdict({self})"

    def latex(self, short: bool) -> str:
        rows = list(map(escaped, textwrap.wrap(self.method, _LINE) or [""]))
        rows[0] = rf"\textbf{{{self.status}:}}\ {rows[0]}"
        if witness := self.witness:
            at = "".join(
                rf"{as_latex(symbol)} = {as_latex(value, 30)},\ "
                for symbol, value in witness.values.items()
            )
            rows.append(
                rf"{at}{as_latex(witness.lhs, 60)}\ \text{{against}}\ {as_latex(witness.rhs, 60)}"
            )
        for claim in self.claims:
            rows += claim.rows(short)
        return Table([[row] for row in rows], columns="l").array()


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several claims together."""
    found = []
    for verdict in verdicts:
        if verdict.status == "refuted":
            return verdict
        found.append(verdict)
    worst = min(found, key=lambda verdict: _WEAKEST_FIRST.index(verdict.status))
    if not worst:
        return worst
    methods = list(dict.fromkeys(verdict.method for verdict in found))
    distinct = (
        method
        for method in methods
        if not any(other != method and other.endswith(method) for other in methods)
    )
    return Verdict(worst.status, "; ".join(distinct), limit=found[-1].limit)


def compared(pairs: Iterable[tuple[Mapping[sympy.Symbol, Any], Any, Any]], method: str) -> Verdict:
    """The verdict on instances (values, lhs, rhs) whose sides were computed exactly."""
    tried = 0
    for tried, (values, lhs, rhs) in enumerate(pairs, 1):  # noqa: B007
        if lhs != rhs:
            return Verdict("refuted", method, Witness(values, lhs, rhs))
    return (
        Verdict("checked", method)
        if tried
        else Verdict("undecided", f"{method}, but there was no instance")
    )
