"""``qfmsym verify``."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

import qfmsym as qf
from qfmsym.cli import options, output
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.progress import progress_bar


def _is_formula(text: str) -> bool:
    return not text.lower().endswith(".toml") and bool(re.search(r"[\\^{|=~]", text))


def verify(
    values: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE | VALUES...]",
            help="A TOML file of claims; with --formula, the encoding's values.",
            show_default=False,
        ),
    ] = None,
    formula: Annotated[
        str | None, typer.Option(metavar="LATEX", help="A formula for r_ω, or a whole equation.")
    ] = None,
    asymptotic: Annotated[
        bool, typer.Option("--asymptotic", help="The formula is meant for many layers.")
    ] = False,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="LATEX", help=r"A clause such as 'a > 0'. It may be repeated."),
    ] = None,
    pauli: options.Pauli = False,
    family: options.Family = None,
    layers: Annotated[
        str | None,
        typer.Option(metavar="L", help="The number of layers: L if the formula has one, else 1."),
    ] = None,
    growth: options.Growth = "1",
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only this claim or source. It may be repeated."),
    ] = None,
    seconds: Annotated[
        float, typer.Option(metavar="S", help="The time budget for each of your claims.")
    ] = 20,
    as_json: options.Json = False,
    latex: options.Latex = None,
) -> None:
    r"""Check the paper's equations, a file of your own claims, or one formula.

    The exit code is 0 if each claim has its expected status, and otherwise 1.

    Examples:

      qfmsym verify --latex ledger.tex

      qfmsym verify draft.toml --json

      qfmsym verify --formula '\binom{2L}{L-\omega}' 0 1

      qfmsym verify --formula '\sum_{k=1}^n k = n(n+1)/2'
    """
    from qfmsym.core import worker

    values = values or []
    if formula is None and values and _is_formula(values[0]) and not Path(values[0][:200]).exists():
        formula, *values = values
    if formula is not None or values:
        worker.warm_up()
    output.require_writable(latex, None, Path(values[0]) if values and formula is None else None)
    from qfmsym.render import reports

    if formula is None:
        if len(values) > 1 or asymptotic or where or pauli or family or layers or growth != "1":
            raise QfmsymError(
                f"An encoding, --where and --asymptotic go with --formula, and a file comes alone; got {shown(values)}."
            )
        with progress_bar("Checking") as progress:
            report = qf.verify(values[0] if values else None, only, seconds, progress)
        output.write_results(report, latex, None)
        print(
            json.dumps(reports.records(report), indent=2)
            if as_json
            else "\n".join(reports.table_lines(report))
        )
        raise typer.Exit(0 if report else 1)
    if only:
        raise QfmsymError(
            "--only picks claims from the ledger or a file, and does not go with --formula."
        )
    if values or pauli or family or layers:
        has_depth = asymptotic or re.search(r"L(?!ambda)", " ".join([formula, *(where or [])]))
        encoding = options.read_encoding(
            values, pauli, family, layers or ("L" if has_depth else "1"), growth
        )
        verdict = qf.check(formula, encoding, None, asymptotic, where=where or [], seconds=seconds)
    else:
        verdict = qf.check_identity(
            formula, asymptotic=asymptotic, where=where or [], seconds=seconds
        )
    output.write_results(verdict, latex, None)
    print(json.dumps(reports.verdict_record(verdict), indent=2) if as_json else verdict)
    raise typer.Exit(0 if verdict else 1)
