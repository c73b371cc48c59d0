"""The ``qfmsym`` command. It parses, calls and prints; SymPy loads only once a command runs."""

import io
import sys

import typer

from qfmsym.cli import circuit, concentration, derive, design, profile, verify
from qfmsym.errors import QfmsymError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

# Unknown options reach the command as values, which is how -3 and -sqrt(2) get through.
_TAKES_NUMBERS = {"ignore_unknown_options": True}
app.command(context_settings=_TAKES_NUMBERS)(profile.profile)
app.command(context_settings=_TAKES_NUMBERS)(derive.derive)
app.command(context_settings=_TAKES_NUMBERS)(verify.verify)
app.command()(circuit.circuit)
app.command()(design.design)
app.command()(concentration.concentration)


@app.callback()
def _overview() -> None:
    """Exact frequency redundancies of quantum Fourier models.

    Example: qfmsym profile 0 1 4 6 --layers 20
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it has a code page with no ω
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except QfmsymError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: this machine ran out of memory. Use a smaller encoding.", file=sys.stderr)
        sys.exit(2)
