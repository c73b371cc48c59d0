"""``qfmsym circuit``."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

import qfmsym as qf
from qfmsym.cli import options, output
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.files import read_text

_TERM = re.compile(
    r"\s*+(?P<sign>[+-]?)\s*+"
    r"(?:(?P<size>[\d./]++(?:e[+-]?\d+)?)\s*+\*?\s*+)?"
    r"(?P<letters>[IXYZ]+)\s*",
    re.IGNORECASE,
)
_MAX_ROWS = 201


def _pauli_sum(text: str) -> dict[str, Any]:
    """Return the coefficient of each Pauli string in a text such as ``0.5*XX - ZI``."""
    from qfmsym.encoding.numbers.text import parse

    terms: dict[str, Any] = {}
    position = 0
    while position < len(text) or not terms:
        match = _TERM.match(text, position)
        is_first = position == 0
        if not match or not (is_first or match["sign"]):
            raise QfmsymError(
                "--observable must be a Pauli string or a sum, like ZI or '0.5*XX - ZI'; "
                f"got {shown(text)}."
            )
        letters = match["letters"].upper()
        coefficient = parse(match["sign"] + (match["size"] or "1"))
        terms[letters] = terms.get(letters, 0) + coefficient
        position = match.end()
    return terms


def _record(model: "qf.Circuit", profile: "qf.Profile", support: Iterable[Any]) -> dict[str, Any]:
    """Return the report on a circuit as plain data, for JSON."""
    from qfmsym.core.integers import digits
    from qfmsym.printing.formulas import as_text

    return {
        "qubits": model.qubits,
        "inputs": list(map(str, model.inputs)),
        "weights": list(map(str, model.weights)),
        "encoding": repr(model.encoding),
        "layers": model.encoding.depth,
        "total": digits(profile.total),
        "spectrum": list(map(as_text, profile)),
        "support": list(map(as_text, support)),
        "redundancy": {as_text(omega): digits(count) for omega, count in profile.items()},
    }


def circuit(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="An OpenQASM 3 program with input variables.", show_default=False
        ),
    ],
    inputs: Annotated[
        list[str],
        typer.Option(metavar="NAMES", help="The variables that are data, such as x or x0,x1."),
    ],
    observable: Annotated[
        str, typer.Option(metavar="PAULIS", help="With qubit 0 first, such as ZI or '0.5*XX - ZI'.")
    ],
    products: Annotated[
        bool, typer.Option("--products", help="Treat each product of inputs as a further feature.")
    ] = False,
    as_json: options.Json = False,
    latex: options.Latex = None,
    plot: options.Plot = None,
) -> None:
    """Report a circuit's encoding, spectrum and redundancies, and the frequencies that appear.

    \b
    Example:
      qfmsym circuit model.qasm --inputs x --observable ZI
    """
    from qfmsym.printing.excerpts import listed
    from qfmsym.printing.formulas import as_text
    from qfmsym.render.tables import text_lines

    output.require_writable(latex, plot, reading=file)
    model = qf.from_qasm(
        read_text(file), _pauli_sum(observable), options.words_in(inputs), products
    )
    profile = qf.redundancy(model.encoding)
    support = qf.support(model)
    output.write_results(profile, latex, plot)
    if as_json:
        output.print_json(_record(model, profile, support))
        return
    print(f"{model!r}\n\n{''.join(text_lines(profile))}")
    appearing = listed(support, as_text, "…", _MAX_ROWS) or "none, as the output is always 0"
    print(f"Support, {len(support)} of {len(profile)}: {appearing}")
