"""What the commands write: JSON on standard output, and files beside it."""

import io
import json
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import qfmsym as qf
from qfmsym.core.errors import QfmsymError

if TYPE_CHECKING:
    from qfmsym.printing.results import Typeset

_PLOT_FORMATS = (".png", ".pdf", ".svg")


def _are_one_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def require_writable(latex: Path | None, plot: Path | None, reading: Path | None = None) -> None:
    """Refuse, before any work, a file that could not be written after it."""
    for path in filter(None, (latex, plot)):
        if path.is_dir():
            raise QfmsymError(f"Cannot write {path}: it is a folder.")
        if not path.parent.is_dir():
            raise QfmsymError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        written_to = path if path.exists() else path.parent
        if not os.access(written_to, os.W_OK) and not _standard_stream(path):
            raise QfmsymError(f"Cannot write {path}: permission denied.")
        if reading is not None and _are_one_file(path, reading):
            raise QfmsymError(
                f"An output would overwrite the input {reading}. Give it a file of its own."
            )
    if latex and plot and _are_one_file(latex, plot):
        raise QfmsymError(
            f"Two outputs would overwrite each other in {latex}. Give each its own file."
        )
    if plot is not None and plot.suffix.lower() not in _PLOT_FORMATS:
        raise QfmsymError(
            f"A plot's file name must end in one of {', '.join(_PLOT_FORMATS)}; got {plot}."
        )


def print_json(record: object) -> None:
    print(json.dumps(record, indent=2))


def write_results(
    result: "Typeset",
    latex: Path | None,
    plot: Path | None,
    panels: Sequence[Mapping[str, Any]] = ({},),
) -> None:
    """Write the document and the plot that were asked for. ``panels`` has each plot's options."""
    contents = {}
    if latex:
        contents[latex] = qf.latex(result, document=True).encode()
    if plot:
        contents[plot] = _picture(result, panels, plot.suffix[1:].lower())
    _write_files(contents)


def _picture(result: "Typeset", panels: Sequence[Mapping[str, Any]], file_format: str) -> bytes:
    """Return the content of a file that shows the panels side by side."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1.6 + 4.8 * len(panels), 3.8), layout="constrained")
    for position, options in enumerate(panels, 1):
        qf.plot(result, figure.add_subplot(1, len(panels), position), **options)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=160)
    return buffer.getvalue()


def _standard_stream(path: Path) -> TextIO | None:
    """Return standard output or standard error, if ``path`` is where it goes."""
    for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return stream
    return None


def _is_replaceable(path: Path) -> bool:
    """Tell whether a new file can replace ``path`` unnoticed. It cannot for a pipe or device."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return True
    is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1
    return is_plain and not _standard_stream(path) and os.access(path.resolve().parent, os.W_OK)


def _write_draft(draft: Path, target: Path, content: bytes) -> None:
    """Write a new file that has the owner and the mode of ``target``, if that exists."""
    with draft.open("xb") as file:
        if target.exists():
            with suppress(PermissionError, AttributeError):  # few users may, and Windows cannot
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, draft)
        file.write(content)


def _write_in_place(path: Path, content: bytes) -> None:
    stream = _standard_stream(path)
    if stream:  # opening it again would overwrite what is printed
        stream.flush()
        stream.buffer.write(content)
        stream.flush()
    else:
        path.write_bytes(content)


def _write_files(contents: Mapping[Path, bytes]) -> None:
    """Write ordinary files whole or not at all, as drafts that then replace their targets."""
    drafts: dict[Path, Path] = {}
    try:
        for path in contents:
            if _is_replaceable(path):
                drafts[path] = path.resolve().with_name(f".qfmsym-{secrets.token_hex(8)}")
                _write_draft(drafts[path], path, contents[path])
        for path in contents:
            if path not in drafts:
                _write_in_place(path, contents[path])
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise QfmsymError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    for path in contents:
        print(f"Wrote {path}", file=sys.stderr)
