"""``qfmsym design``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import qfmsym as qf
from qfmsym.cli import options, output
from qfmsym.core.errors import QfmsymError

if TYPE_CHECKING:
    from qfmsym.inverse.design import Design

_READING_SECONDS = 10


def _target(file: Path | None, flat: int | None, values: str | None, formula: str | None) -> Any:
    """Return the one target that the options give, in a form that `design` takes."""
    given = [option for option in (file, flat, values, formula) if option is not None]
    if len(given) != 1:
        raise QfmsymError(
            "Give one target: a file, --flat, --values or --formula. "
            "Try: qfmsym design --flat 6 -d 4"
        )
    if file is not None:
        from qfmsym.inverse.files import read_target_file

        return read_target_file(file)
    if formula is not None:
        from qfmsym.claims.counting.notation import kernels
        from qfmsym.core import worker
        from qfmsym.tex.statements import Context

        try:  # SymPy evaluates as it reads, which may never end
            return worker.run(_READING_SECONDS, Context(kernels(), ()).expression, formula)
        except worker.Stopped as reason:
            raise QfmsymError(
                f"The formula could not be read, as {reason}. Give its values with --values."
            ) from None
    if flat is not None:
        return qf.flat(flat)
    return options.read_numbers([values or ""])


def _numbers(found: "Design", pauli: bool) -> list[list[str]]:
    """Return the eigenvalues or the weights of each layer, as text."""
    from qfmsym.printing.formulas import as_text

    if pauli:
        return [list(map(as_text, weights)) for weights in found.weights]
    encoding = found.encoding
    return [list(map(as_text, encoding.eigenvalues(layer))) for layer in range(encoding.depth)]


def _record(found: "Design", pauli: bool) -> dict[str, Any]:
    """Return a design as plain data, for JSON."""
    from qfmsym.printing.formulas import as_text

    name = "weights" if pauli else "eigenvalues"
    return {
        name: _numbers(found, pauli),
        "distance": float(found.distance),
        "lower_bound": float(found.lower_bound),
        "optimal": found.optimal,
        "max_span": as_text(found.max_span),
        "search": found.search,
        "proof": found.proof,
    }


def _print_design(found: "Design", pauli: bool) -> None:
    name = "Pauli weights" if pauli else "eigenvalues"
    rows = [" ".join(numbers) for numbers in _numbers(found, pauli)]
    if len(set(rows)) == 1:
        print(f"{name} of each layer: {rows[0]}")
    else:
        for number, row in enumerate(rows, 1):
            print(f"{name} of layer {number}: {row}")
    print(f"distance: {float(found.distance):.6g} in total variation, {found.status}")
    print(f"search: {found.origin}")


def design(
    dimension: Annotated[
        int, typer.Option("--dimension", "-d", metavar="D", help="The eigenvalues in a layer.")
    ],
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help="A target as JSON or CSV, as from qfmsym profile.",
            show_default=False,
        ),
    ] = None,
    flat: Annotated[
        int | None, typer.Option(metavar="K", help="The target is equal on -K ... K.")
    ] = None,
    values: Annotated[
        str | None, typer.Option(metavar="A,B,A", help="The target from -K to K.")
    ] = None,
    formula: Annotated[
        str | None, typer.Option(metavar="LATEX", help="The target as a formula in one letter.")
    ] = None,
    layers: Annotated[int, typer.Option(metavar="L", help="The number of layers.")] = 1,
    max_span: Annotated[
        str | None, typer.Option(metavar="S", help="The widest span of a layer.")
    ] = None,
    pauli: Annotated[
        bool, typer.Option("--pauli", help="Choose the weights of Pauli rotations.")
    ] = False,
    different: Annotated[bool, typer.Option("--different", help="The layers may differ.")] = False,
    seconds: Annotated[float, typer.Option(metavar="T", help="The longest time to search.")] = 10,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the search.")] = 0,
    as_json: options.Json = False,
    latex: options.Latex = None,
    plot: options.Plot = None,
) -> None:
    r"""Find the encoding whose profile is nearest to a target. Ctrl-C prints the best so far.

    Examples:

    qfmsym design --flat 18 --dimension 8 --plot flat.png

    qfmsym design profile.json --dimension 4 --layers 3

    qfmsym design --formula 'e^{-\omega^2/50}' --dimension 8 --layers 2 --pauli --different
    """
    output.require_writable(latex, plot, file)
    target = _target(file, flat, values, formula)
    found = qf.design(target, dimension, layers, max_span, seconds, seed, pauli, not different)
    output.write_results(found, latex, plot)
    if as_json:
        output.print_json(_record(found, pauli))
    else:
        _print_design(found, pauli)
    if found.interrupted:
        raise typer.Exit(130)  # the shell's code for Ctrl-C
