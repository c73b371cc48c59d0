"""A report on claims as a table, as plain data, or as LaTeX."""

import shutil
import textwrap
from collections.abc import Iterator
from typing import Any

from qfmsym.claims.claim import Claim, Report, Row
from qfmsym.printing.escaping import text_latex
from qfmsym.printing.formulas import as_text
from qfmsym.printing.line_breaking import flowing
from qfmsym.proof.model.verdict import Verdict
from qfmsym.render.latex import body, verdict_line


def verdict_record(verdict: Verdict) -> dict[str, Any]:
    witness = verdict.witness and {
        "values": {
            as_text(symbol): as_text(value) for symbol, value in verdict.witness.values.items()
        },
        "lhs": as_text(verdict.witness.lhs),
        "rhs": as_text(verdict.witness.rhs),
    }
    limit = None if verdict.limit is None else as_text(verdict.limit)
    return {
        "status": verdict.status,
        "method": verdict.method,
        "witness": witness,
        "limit": limit,
        "read_as": verdict.read_as,
    }


def records(report: Report) -> list[dict[str, Any]]:
    return [
        {"source": row.claim.source, "equation": row.claim.id}
        | verdict_record(row.verdict)
        | {
            "expected": row.claim.expect,
            "as_expected": row.as_expected,
            "formula": row.claim.formula,
        }
        | {
            "where": list(row.claim.where),
            "encodings": list(map(repr, row.claim.encodings)),
            "note": row.claim.remark,
        }
        for row in report
    ]


def _lines_of(row: Row, room: int) -> list[str]:
    """Return what a table says of one claim. A user's claim always shows how it was read."""
    claim, verdict = row
    if verdict and row.as_expected:
        story = [textwrap.shorten(verdict.summary, room, placeholder=" …")]
    else:
        story = [verdict.summary, claim.remark]
    if verdict.read_as and not claim.trusted:
        story.append(f"read as {verdict.read_as}")
    if not row.as_expected:
        story.append(
            f"NOT AS EXPECTED: it should be {claim.expect.replace('passes', 'proved or checked')}"
        )
    return [line for part in story for line in textwrap.wrap(part, room)]


def table_lines(report: Report) -> Iterator[str]:
    """Yield a short entry for each claim that passes, and the whole story for one that does not."""
    width = min(28, max(len(row.claim.id) for row in report))
    room = max(40, shutil.get_terminal_size((120, 24)).columns - width - 14)
    for position, row in enumerate(report):
        claim, verdict = row
        if not position or claim.source != report[position - 1].claim.source:
            yield "\n" * bool(position) + f"{claim.source}:"
        lines = _lines_of(row, room)
        yield f"  {claim.id:<{width}} {verdict.status:<10} " + f"\n{'':{width + 14}}".join(lines)
    yield f"\n{report.summary}"


def _note(claim: Claim) -> str:
    return claim.note if claim.trusted else text_latex(claim.note)


def _setting(claim: Claim) -> str:
    clauses = [
        f"${clause}$" if claim.trusted else rf"\texttt{{{text_latex(clause)}}}"
        for clause in claim.where
    ]
    named = [
        text_latex(repr(encoding).removeprefix("Encoding(")[:-1]) for encoding in claim.encodings
    ]
    parts = [f"Where {'; '.join(clauses)}."] * bool(clauses)
    return " ".join(
        parts
        + [f"{'Examples' if claim.are_examples else 'Eigenvalues'}: {'; '.join(named)}."]
        * bool(named)
    )


def claim_paragraph(row: Row, label: str) -> str:
    """A user's formula is typeset as it was read, so that their text never runs as LaTeX."""
    claim, verdict = row
    if claim.trusted:
        formula = rf"$\displaystyle {claim.left} {claim.formula} $"
    elif verdict.claims:
        formula = flowing(verdict.claims_latex(short=True), paragraph=False)
    else:
        formula = rf"\texttt{{{text_latex(claim.formula)}}}"
    surprise = r"\textbf{Not as expected.}" * (not row.as_expected)
    small = " ".join(filter(None, [_setting(claim), _note(claim), surprise]))
    lines = [
        rf"\textbf{{{label}}}\quad {formula}\par\nopagebreak",
        rf"{{\small {small}\par}}\nopagebreak" * bool(small),
        verdict_line(verdict),
    ]
    return "\n".join([r"\begin{claim}", *filter(None, lines), r"\end{claim}"])


def labelled(row: Row) -> str:
    name = text_latex(row.claim.id)
    return claim_paragraph(
        row, f"Eq.~{name}" if row.claim.trusted and name.isdigit() else f"[{name}]"
    )


@body.register
def _(result: Report) -> Iterator[str]:
    yield r"\section*{Checked claims}"
    yield f"{text_latex(result.summary)}."
    yield "A proof holds for all values of the symbols, and a check on the instances that it states."
    if len(refuted := result.with_status("refuted")):
        yield r"\subsection*{Errata}"
        for claim, _ in refuted:
            yield rf"\textbf{{{text_latex(f'{claim.source}, {claim.id}')}.}} {_note(claim)}"
    for position, row in enumerate(result):
        if not position or row.claim.source != result[position - 1].claim.source:
            yield rf"\subsection*{{Source: {text_latex(row.claim.source)}}}"
        yield labelled(row)
