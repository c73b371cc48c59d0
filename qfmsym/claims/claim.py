"""A claim as data, and the report on several."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args, overload

from qfmsym.claims.deciding import formula_verdict, identity_verdict
from qfmsym.encoding.encoding import Encoding
from qfmsym.printing.escaping import escaped, markdown_escaped
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table
from qfmsym.proof.decision import decide
from qfmsym.proof.model.derivation import plain
from qfmsym.proof.model.verdict import Status, Verdict

EXPECTATIONS = ("passes", "proved", "refuted")


@dataclass(frozen=True)
class Claim:
    """A ``formula`` in LaTeX that holds ``where`` its clauses do, for each of its ``encodings``.

    If those ``are_examples`` of a wider claim, it can be checked but not proved. Only the claims
    that ship with qfmsym are ``trusted``: their text is typeset as it stands, and they use only
    the named methods.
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
        """The names by which `verify` picks the claim."""
        return self.id, self.source, f"{self.source}:{self.id}"

    @property
    def remark(self) -> str:
        """The note as plain text."""
        return plain(self.note) if self.trusted else self.note


def _on_encodings(claim: Claim) -> Verdict:
    """Return the weakest verdict on a claim over its encodings."""
    has_several = len(claim.encodings) > 1
    verdicts = []
    for encoding in claim.encodings:
        verdict = formula_verdict(claim.formula, encoding, None, claim.where)
        if not verdict and has_several:
            return replace(verdict, method=f"for {encoding!r}, {verdict.method}")
        if not verdict:
            return verdict
        verdicts.append(verdict)
    verdict = next((each for each in verdicts if each.status == "checked"), verdicts[0])
    if has_several:
        method = f"for each of {len(verdicts)} encodings, as in: {verdict.method}"
        verdict = replace(verdict, method=method)
    if claim.are_examples:
        return replace(verdict, status="checked")
    return verdict


def verdict_on(claim: Claim) -> Verdict:
    """Return the checker's verdict on a claim."""
    if claim.encodings:
        return _on_encodings(claim)
    parts = [claim.left, claim.formula] if claim.left else [claim.formula]
    if claim.trusted:
        return identity_verdict(parts, claim.where, decide=decide)
    return identity_verdict(parts, claim.where)


class Row(NamedTuple):
    """A claim with its verdict."""

    claim: Claim
    verdict: Verdict

    @property
    def as_expected(self) -> bool:
        """Whether the verdict has the status that the claim expects."""
        if self.claim.expect == "passes":
            return bool(self.verdict)
        return self.verdict.status == self.claim.expect


class Report(Sequence[Row], Typeset):
    """The verdicts on several claims, as a sequence of rows (claim, verdict).

    A row is found by its position, by the claim's id, or as ``"source:id"``. The report is true if
    each claim has its expected status.

    Parameters
    ----------
    rows
        A pair (claim, verdict) for each claim.

    See Also
    --------
    verify
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = tuple(rows)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, key: int | str) -> Row: ...
    @overload
    def __getitem__(self, key: slice) -> "Report": ...
    def __getitem__(self, key: int | str | slice) -> "Row | Report":
        if isinstance(key, slice):
            return Report(self._rows[key])
        if not isinstance(key, str):
            return self._rows[key]
        for row in self._rows:
            if key in (row.claim.id, f"{row.claim.source}:{row.claim.id}"):
                return row
        raise KeyError(key)

    def __bool__(self) -> bool:
        return all(row.as_expected for row in self)

    def with_status(self, status: str) -> "Report":
        """Return the report on the claims that have one status.

        Parameters
        ----------
        status
            One of ``"proved"``, ``"checked"``, ``"refuted"`` and ``"undecided"``.

        Returns
        -------
        Report
            The rows with that status, in their order.
        """
        return Report([row for row in self if row.verdict.status == status])

    @property
    def summary(self) -> str:
        """One line that counts each status, and names the claims that were not as expected."""
        counts = Counter(row.verdict.status for row in self)
        tally = ", ".join(
            f"{counts[status]} {status}" for status in get_args(Status) if counts[status]
        )
        surprises = ", ".join(row.claim.id for row in self if not row.as_expected)
        outcome = f"not as expected: {surprises}" if surprises else "all as expected"
        noun = "claim" if len(self) == 1 else "claims"
        return f"{len(self)} {noun}: {tally}; {outcome}"

    def __repr__(self) -> str:
        return f"Report({self.summary})"

    def latex(self, short: bool) -> str:
        """Return a LaTeX array with the id and the status of each claim."""
        rows = [(escaped(claim.id), escaped(verdict.status)) for claim, verdict in self]
        return Table(rows, columns="ll").array()

    def _repr_markdown_(self) -> str:
        rows = []
        for claim, verdict in self:
            method = markdown_escaped(verdict.summary)
            if claim.note and claim.trusted:
                method += ". " + claim.note.replace("|", r"\vert ")
            elif claim.note:
                method += ". " + markdown_escaped(claim.note)
            rows.append((markdown_escaped(claim.id), verdict.status, method))
        table = Table(rows, header=("claim", "status", "method"), columns="lll")
        return f"{table.markdown()}\n\n{markdown_escaped(self.summary)}"
