"""The ledger: the paper's equations as printed, findings on them, and our own results. No status is stored."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from qfmsym.claims.checks import SECONDS, within
from qfmsym.claims.claim import Claim, Report, Row, verdict_on
from qfmsym.claims.files import located, parse_claims, read_claims
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.papers.procedures import verdict_by_procedure
from qfmsym.papers.tutorial import verdict_on_tutorial
from qfmsym.proof.model.verdict import Verdict
from qfmsym.render import reports  # noqa: F401 (it lets `latex` typeset a report)

SOURCES = ("redundancy", "encoding", "results")
_PROCEDURES = {"redundancy": verdict_by_procedure, "encoding": verdict_on_tutorial}


def data(name: str) -> str:
    return (files("qfmsym.papers") / "data" / f"{name}.toml").read_text(encoding="utf-8")


@cache
def ledger() -> tuple[Claim, ...]:
    return tuple(
        claim for source in SOURCES for claim in parse_claims(data(source), source, trusted=True)
    )


@cache
def decided(claim: Claim) -> Verdict:
    return _PROCEDURES[claim.source](claim) if claim.procedure else verdict_on(claim)


def _chosen(claims: Sequence[Claim], only: Any) -> Sequence[Claim]:
    if only is None:
        return claims
    wanted = {
        str(name) for name in (only if isinstance(only, list | tuple | set | range) else [only])
    }
    if unknown := wanted - {name for claim in claims for name in claim.names}:
        raise QfmsymError(
            f"There is no claim or source {shown(min(unknown))}. The ids start {', '.join(c.id for c in claims[:5])}."
        )
    return [claim for claim in claims if wanted & set(claim.names)]


def verify(
    file: str | os.PathLike[str] | None = None,
    only: Any = None,
    seconds: float | None = SECONDS,
    progress: Callable[[float], None] | None = None,
) -> Report:
    """Check the ledger of the paper's equations, or the claims in a TOML ``file``, each within ``seconds``.

    ``only`` picks claims by id, by source, or as "source:id". ``progress`` is called with the fraction that is done.

    >>> report = verify(only=["21", "23", "23-corrected"])
    >>> report
    Report(3 claims: 2 proved, 1 refuted; all as expected)
    >>> report["23"].verdict.witness
    c = 2, d = 2, omega = 0: sqrt(3)/2 against 1
    """
    if not isinstance(file, str | os.PathLike | None):
        raise QfmsymError(
            f"verify takes the path of a TOML file, or nothing for the ledger; got {shown(file)}."
        )
    claims, rows = _chosen(ledger() if file is None else read_claims(Path(file)), only), []
    for claim in claims:
        with located(f"{file or claim.source}: claim {claim.id}"):
            rows.append(
                Row(claim, decided(claim) if claim.trusted else within(seconds, verdict_on, claim))
            )
        if progress:
            progress(len(rows) / len(claims))
    return Report(rows)
