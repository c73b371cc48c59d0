"""``qfmsym circuit``."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

import qfmsym as qf
from qfmsym.cli import options, output
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.files import read_text

_TERM = re.compile(
    r"\s*+([+-]?)\s*+(?:([\d./]++(?:e[+-]?\d+)?)\s*+\*?\s*+)?([IXYZ]+)\s*", re.IGNORECASE
)
_MAX_ROWS = 201


def _pauli_sum(text: str) -> dict[str, Any]:
    from qfmsym.encoding.numbers.text import parse

    terms: dict[str, Any] = {}
    position = 0
    while position < len(text) or not terms:
        if not (match := _TERM.match(text, position)) or (position and not match[1]):
            raise QfmsymError(
                f"--observable must be a Pauli string or a sum, like ZI or '0.5*XX - ZI'; got {shown(text)}."
            )
        terms[match[3].upper()] = terms.get(match[3].upper(), 0) + parse(
            match[1] + (match[2] or "1")
        )
        position = match.end()
    return terms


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
    """Report a circuit's encoding, spectrum and redundancies, and the frequencies that really appear.

    \b
    Example:
      qfmsym circuit model.qasm --inputs x --observable ZI
    """
    from qfmsym.core.integers import digits
    from qfmsym.printing.excerpts import listed
    from qfmsym.printing.formulas import as_text
    from qfmsym.render.tables import text_lines

    output.require_writable(latex, plot, reading=file)
    names = [name for given in inputs for name in re.split(r"[\s,;]+", given) if name]
    model = qf.from_qasm(read_text(file), _pauli_sum(observable), names, products)
    profile, support = qf.redundancy(model.encoding), qf.support(model)
    output.write_results(profile, latex, plot)
    if as_json:
        record = {
            "qubits": model.qubits,
            "inputs": list(map(str, model.inputs)),
            "weights": list(map(str, model.weights)),
        }
        record |= {
            "encoding": repr(model.encoding),
            "layers": model.encoding.depth,
            "total": digits(profile.total),
        }
        record |= {"spectrum": list(map(as_text, profile)), "support": list(map(as_text, support))}
        print(
            json.dumps(
                record
                | {
                    "redundancy": {
                        as_text(omega): digits(count) for omega, count in profile.items()
                    }
                },
                indent=2,
            )
        )
        return
    print(f"{model!r}\n\n{''.join(text_lines(profile))}")
    print(
        f"Support, {len(support)} of {len(profile)}: "
        f"{listed(support, as_text, '…', _MAX_ROWS) or 'none, as the output is always 0'}"
    )
