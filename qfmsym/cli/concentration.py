"""``qfmsym concentration``."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import qfmsym as qf
from qfmsym.cli import options, output
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.progress import progress_bar

if TYPE_CHECKING:
    from qfmsym.concentration.studies import Width

_KEY = """\
D2 is the divergence of a class's average state from the fully mixed one, in bits. Near 0 it has concentrated.
floor: what the smallest class's number of samples gives alone.
bound: the tutorial's Eq. 4, a theorem only for Gaussian data and U3.
best accuracy: of any measurement on one copy, if both classes are equally likely.
by chance: the same with the labels shuffled."""


def _record(row: "Width") -> dict[str, Any]:
    pairs = [
        {"classes": pair, "best_accuracy": value, "by_chance": row.by_chance[pair]}
        for pair, value in row.best_accuracy.items()
    ]
    return {
        name: value
        for name, value in row._asdict().items()
        if name not in ("best_accuracy", "by_chance")
    } | {"pairs": pairs}


def concentration(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help="A CSV file with features and a label column.",
            show_default=False,
        ),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The name or number (from 1) of the labels' column. With no header, the last.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column that is no feature. It may be repeated."),
    ] = None,
    widths: Annotated[
        list[str] | None,
        typer.Option(metavar="N,N", help="The numbers of qubits; by default 8,6,4,3,2."),
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(metavar="HOW", help="range (0 to π, the default), standard or none."),
    ] = None,
    gate: Annotated[str, typer.Option(metavar="NAME", help="ry or u3.")] = "ry",
    entangler: Annotated[
        str, typer.Option(metavar="NAME", help="ring, chain, cz or none.")
    ] = "ring",
    averaged: Annotated[
        bool, typer.Option("--averaged", help="For the example: average each block of pixels.")
    ] = False,
    as_json: options.Json = False,
    latex: options.Latex = None,
    plot: options.Plot = None,
) -> None:
    """Show how an angle encoding concentrates each class of your data, or of the digits 3 and 6, at each width.

    \b
    Examples:
      qfmsym concentration --plot digits.png
      qfmsym concentration iris.csv --label species --widths 4,2,1
    """
    output.require_writable(latex, plot, file)
    sizes = [size for given in widths or [] for size in re.split(r"[\s,;]+", given) if size]
    if not all(re.fullmatch(r"\d{1,6}", size) for size in sizes):
        raise QfmsymError(f"--widths takes numbers of qubits, such as 8,4,2; got {shown(widths)}.")
    if (averaged and file) or (not file and (label or ignore or scale)):
        raise QfmsymError(
            "--label, --ignore and --scale go with a file, and --averaged with the example."
        )
    if file:
        from qfmsym.concentration.data_files import SCALINGS, read_labelled, scaled
        from qfmsym.printing.excerpts import listed

        table, how = read_labelled(file, label, ignore or []), (scale or "range").lower()
        data, labels = scaled(table.data, how), table.labels
        scaling = f"{SCALINGS[how]}\nFeatures: {listed(table.features, str, '…', 40)}."
        if table.left_out:
            scaling += f" Left out: {', '.join(table.left_out)}."
        scaling += f" Labels: {table.label}."
    else:
        data, labels = qf.tutorial_digits(averaged).train
        scaling = f"{'Block means' if averaged else 'Pixels'} of MNIST (LeCun, Cortes, Burges) were scaled by π/256."
    with progress_bar("Averaging") as progress:
        study = qf.concentration_study(
            data, labels, list(map(int, sizes)) or None, gate, entangler, progress
        )
    output.write_results(study, latex, plot, panels=[{"kind": "divergence"}, {"kind": "accuracy"}])
    if as_json:
        record = {
            "samples": study.sizes,
            "features": data.shape[1],
            "scaling": scaling,
            "sigma": study.sigma,
        }
        print(json.dumps(record | {"widths": list(map(_record, study.rows))}, indent=2))
    else:
        print(
            f"{len(data)} samples of {data.shape[1]} feature{'s' * (data.shape[1] > 1)}, "
            f"in {len(study.sizes)} classes. "
            f"{scaling}\n\n{study}\n\n{_KEY}"
        )
