"""A report on claims as a table, as plain data, or as LaTeX."""

import shutil
import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from qfmsym.claims.claim import Claim, Report, Row
from qfmsym.printing.escaping import text_latex
from qfmsym.printing.formulas import as_text
from qfmsym.printing.line_breaking import flowing
from qfmsym.proof.model.verdict import Verdict
from qfmsym.render.latex import body, verdict_line


def _witness_record(verdict: Verdict) -> dict[str, Any] | None:
    witness = verdict.witness
    if witness is None:
        return None
    values = {as_text(symbol): as_text(value) for symbol, value in witness.values.items()}
    return {"values": values, "lhs": as_text(witness.lhs), "rhs": as_text(witness.rhs)}


def verdict_record(verdict: Verdict) -> dict[str, Any]:
    """Return a verdict as plain data, for JSON."""
    return {
        "status": verdict.status,
        "method": verdict.method,
        "witness": _witness_record(verdict),
        "limit": None if verdict.limit is None else as_text(verdict.limit),
        "read_as": verdict.read_as,
    }


def _row_record(row: Row) -> dict[str, Any]:
    claim, verdict = row
    return {
        "source": claim.source,
        "equation": claim.id,
        **verdict_record(verdict),
        "expected": claim.expect,
        "as_expected": row.as_expected,
        "formula": claim.formula,
        "where": list(claim.where),
        "encodings": list(map(repr, claim.encodings)),
        "note": claim.remark,
    }


def records(report: Report) -> list[dict[str, Any]]:
    """Return a report as plain data, for JSON."""
    return list(map(_row_record, report))


def _by_source(report: Report) -> Iterator[tuple[str, Iterator[Row]]]:
    """Yield each source with the run of rows that comes from it."""
    return groupby(report, key=lambda row: row.claim.source)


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
        expected = claim.expect.replace("passes", "proved or checked")
        story.append(f"NOT AS EXPECTED: it should be {expected}")
    return [line for part in story for line in textwrap.wrap(part, room)]


def table_lines(report: Report) -> Iterator[str]:
    """Yield a short entry for each claim that passes, and the whole story for any other."""
    id_width = min(28, max(len(row.claim.id) for row in report))
    indent = id_width + 14
    room = max(40, shutil.get_terminal_size((120, 24)).columns - indent)
    for source, rows in _by_source(report):
        yield f"{source}:"
        for row in rows:
            story = ("\n" + " " * indent).join(_lines_of(row, room))
            yield f"  {row.claim.id:<{id_width}} {row.verdict.status:<10} {story}"
        yield ""
    yield report.summary


def _note(claim: Claim) -> str:
    """Return a claim's note as LaTeX. That of a user is plain text."""
    return claim.note if claim.trusted else text_latex(claim.note)


def _verbatim(text: str) -> str:
    return rf"\texttt{{{text_latex(text)}}}"


def _small_print(row: Row) -> str:
    """Return the sentences on a claim's conditions, its encodings and its note."""
    claim = row.claim
    sentences = []
    if claim.where:
        clauses = [f"${clause}$" if claim.trusted else _verbatim(clause) for clause in claim.where]
        sentences.append(f"Where {'; '.join(clauses)}.")
    if claim.encodings:
        heading = "Examples" if claim.are_examples else "Eigenvalues"
        names = [repr(each).removeprefix("Encoding(").removesuffix(")") for each in claim.encodings]
        sentences.append(f"{heading}: {'; '.join(map(text_latex, names))}.")
    sentences.append(_note(claim))
    if not row.as_expected:
        sentences.append(r"\textbf{Not as expected.}")
    return " ".join(filter(None, sentences))


def claim_paragraph(row: Row, label: str) -> str:
    """Return a claim with its verdict as LaTeX.

    A user's formula is typeset as it was read, so that their text never runs as LaTeX.
    """
    claim, verdict = row
    if claim.trusted:
        formula = rf"$\displaystyle {claim.left} {claim.formula} $"
    elif verdict.claims:
        formula = flowing(verdict.claims_latex(short=True), paragraph=False)
    else:
        formula = _verbatim(claim.formula)
    lines = [r"\begin{claim}", rf"\textbf{{{label}}}\quad {formula}\par\nopagebreak"]
    small_print = _small_print(row)
    if small_print:
        lines.append(rf"{{\small {small_print}\par}}\nopagebreak")
    lines += [verdict_line(verdict), r"\end{claim}"]
    return "\n".join(lines)


def labelled(row: Row) -> str:
    """Return a claim's paragraph, under its equation number or its id."""
    name = text_latex(row.claim.id)
    is_numbered = row.claim.trusted and name.isdigit()
    return claim_paragraph(row, f"Eq.~{name}" if is_numbered else f"[{name}]")


@body.register
def _report_body(result: Report) -> Iterator[str]:
    yield r"\section*{Checked claims}"
    yield f"{text_latex(result.summary)}."
    yield (
        "A proof holds for all values of the symbols, and a check on the instances that it states."
    )
    refuted = result.with_status("refuted")
    if len(refuted) > 0:
        yield r"\subsection*{Errata}"
    for claim, _ in refuted:
        place = text_latex(f"{claim.source}, {claim.id}")
        yield rf"\textbf{{{place}.}} {_note(claim)}"
    for source, rows in _by_source(result):
        yield rf"\subsection*{{Source: {text_latex(source)}}}"
        yield from map(labelled, rows)
