"""A claim as data, and the report on several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, overload

from qfmsym.claims.deciding import formula_verdict, identity_verdict
from qfmsym.encoding.encoding import Encoding
from qfmsym.printing.escaping import escaped, markdown_escaped
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table
from qfmsym.proof.decision import decide
from qfmsym.proof.model.derivation import plain
from qfmsym.proof.model.verdict import Verdict

EXPECTATIONS = ("passes", "proved", "refuted")


@dataclass(frozen=True)
class Claim:
    """A ``formula`` in LaTeX that holds ``where`` its clauses do, for each of the ``encodings`` if it has any.

    If those ``are_examples`` of a wider claim, it can be checked but not proved. Only the claims that ship with
    qfmsym are ``trusted``: their text is typeset as it stands, and they use only the named methods.
    """

    id: str
    formula: str
    source: str = ""
    where: tuple[str, ...] = ()
    encodings: tuple[Encoding, ...] = ()
    are_examples: bool = False
    expect: str = "passes"
    note: str = ""
    trusted: bool = False
    left: str = ""  # the left side of a printed line that starts with "="
    procedure: str = ""  # an explicit computation that takes the place of the checker

    @property
    def names(self) -> tuple[str, str, str]:
        return self.id, self.source, f"{self.source}:{self.id}"

    @property
    def remark(self) -> str:
        """The note as plain text."""
        return plain(self.note) if self.trusted else self.note


def verdict_on(claim: Claim) -> Verdict:
    if not claim.encodings:
        parts = [*filter(None, [claim.left]), claim.formula]
        return (
            identity_verdict(parts, claim.where, decide=decide)
            if claim.trusted
            else identity_verdict(parts, claim.where)
        )

    verdicts = []
    for encoding in claim.encodings:
        verdicts.append(verdict := formula_verdict(claim.formula, encoding, None, claim.where))
        if not verdict:
            return (
                replace(verdict, method=f"for {encoding!r}, {verdict.method}")
                if len(claim.encodings) > 1
                else verdict
            )
    verdict = next((each for each in verdicts if each.status == "checked"), verdicts[0])
    if len(verdicts) > 1:
        verdict = replace(
            verdict, method=f"for each of {len(verdicts)} encodings, as in: {verdict.method}"
        )
    return replace(verdict, status="checked") if claim.are_examples else verdict


class Row(NamedTuple):
    claim: Claim
    verdict: Verdict

    @property
    def as_expected(self) -> bool:
        return (
            bool(self.verdict)
            if self.claim.expect == "passes"
            else self.verdict.status == self.claim.expect
        )


class Report(Sequence[Row], Typeset):
    """A (claim, verdict) for each claim, by position, id or "source:id". It is true if each has its expected status."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = tuple(rows)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, key: int | str) -> Row: ...
    @overload
    def __getitem__(self, key: slice) -> "Report": ...
    def __getitem__(self, key: int | str | slice) -> "Row | Report":
        if isinstance(key, str):
            return {name: row for row in reversed(self._rows) for name in row.claim.names[::2]}[key]
        return Report(self._rows[key]) if isinstance(key, slice) else self._rows[key]

    def __bool__(self) -> bool:
        return all(row.as_expected for row in self)

    def with_status(self, status: str) -> "Report":
        return Report([row for row in self if row.verdict.status == status])

    @property
    def summary(self) -> str:
        counts = (
            (status, len(self.with_status(status)))
            for status in ("proved", "checked", "refuted", "undecided")
        )
        surprises = ", ".join(row.claim.id for row in self if not row.as_expected)
        tally = ", ".join(f"{count} {status}" for status, count in counts if count)
        outcome = f"not as expected: {surprises}" if surprises else "all as expected"
        return f"{len(self)} claim{'s' * (len(self) != 1)}: {tally}; {outcome}"

    def __repr__(self) -> str:
        return f"Report({self.summary})"

    def latex(self, short: bool) -> str:
        rows = [(escaped(claim.id), escaped(verdict.status)) for claim, verdict in self]
        return Table(rows, columns="ll").array()

    def _repr_markdown_(self) -> str:
        rows = []
        for claim, verdict in self:
            note = (
                claim.note.replace("|", r"\vert ")
                if claim.trusted
                else markdown_escaped(claim.note)
            )
            cells = (
                markdown_escaped(claim.id),
                verdict.status,
                markdown_escaped(verdict.summary) + f". {note}" * bool(note),
            )
            rows.append(cells)
        table = Table(rows, header=("claim", "status", "method"), columns="lll")
        return f"{table.markdown()}\n\n{markdown_escaped(self.summary)}"
