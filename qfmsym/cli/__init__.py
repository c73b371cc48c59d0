"""The ``qfmsym`` command. It parses, calls and prints; SymPy loads only once a command runs."""

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

import typer

from qfmsym.cli import circuit, concentration, derive, design, profile, verify
from qfmsym.core.errors import QfmsymError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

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


def _stop(code: int, message: str | None) -> NoReturn:
    """Print an error, if there is one, and exit with this code even if the streams are broken."""
    if message:
        with suppress(OSError):
            print(f"Error: {message}", file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and then change the exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


def main() -> None:
    """Run the command line, and turn each expected failure into a message and an exit code."""
    if sys.stdout is None:
        _stop(2, "standard output is closed. To discard it, send it to /dev/null.")
    # When it is redirected on Windows, standard output has a code page with no ω.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            app()
        finally:
            sys.stdout.flush()  # a short output meets a full disk only here
    except QfmsymError as error:
        _stop(2, str(error))
    except MemoryError:
        _stop(2, "this machine ran out of memory. Use a smaller encoding.")
    except BrokenPipeError:  # its reader, such as head, has seen enough
        _stop(1, None)
    except OSError as error:
        _stop(2, f"Cannot use {error.filename or 'standard output'}: {error.strerror or error}.")
