"""The cells of a CSV file as spreadsheets save it: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from qfmsym.core.errors import QfmsymError

_HEAD = 50  # rows in which the header is sought
_HEAD_CHARACTERS = 5 * 10**6
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|[-+]?inf", re.IGNORECASE)


class _Start(NamedTuple):
    """Where a table begins: the first ``row`` of its data, from 0, and its ``header``, which may be empty."""

    row: int
    separator: str
    header: list[str]


def plain(cell: str) -> str:
    """The same for all spellings of a name."""
    return unicodedata.normalize("NFC", " ".join(cell.split()).casefold())


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Errors in a file's content name the file."""
    try:
        yield
    except (QfmsymError, pd.errors.ParserError, csv.Error) as error:
        raise QfmsymError(f"{path}: {str(error).strip()}") from None


def _head(text: str, separator: str) -> dict[int, list[str]]:
    """Those of the first rows that have several filled cells, by their position."""
    reader = csv.reader(
        io.StringIO(text[:_HEAD_CHARACTERS]), delimiter=separator, skipinitialspace=True
    )
    rows = {}
    with suppress(csv.Error):  # with the wrong separator, a long row is one cell that is too large
        for i, cells in enumerate(islice(reader, _HEAD)):
            if _filled(cells) > 1:
                rows[i] = cells
    return rows


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _numbers(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if _NUMBER.fullmatch(cell.strip()))


def _named_start(text: str, wanted: Sequence[str]) -> _Start | None:
    """Below the row that names a wanted column. A title that has the name too has fewer cells."""
    candidates = []
    for separator in ",;\t|":
        rows = _head(text, separator)
        naming_rows = [
            i for i, cells in rows.items() if not set(wanted).isdisjoint(map(plain, cells))
        ]
        for i in naming_rows:
            cells = rows[i]
            # Beside numbers, a name such as y is a sample's label, unless it stands only at the top.
            if naming_rows == [min(rows)] or _filled(cells) - _numbers(cells) > 1:
                candidates.append(_Start(i + 1, separator, cells))
    return min(candidates, key=lambda start: (-_filled(start.header), start.row), default=None)


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    """Whether ``first`` has words where the next row has numbers, or numbers its columns as pandas does."""
    names = [cell.strip() for cell in first if cell.strip()]
    if names == list(map(str, range(len(names)))):
        if len(names) < 5 and all(cell.strip().isdigit() for cells in below for cell in cells):
            raise QfmsymError(
                f"It is ambiguous whether {','.join(names)} is a header or a sample. Name the columns."
            )
        return True
    numbers = _numbers(names)
    return numbers == 0 or numbers + 1 < _numbers(below[0])  # one word may be a bad cell


def _unnamed_start(text: str) -> _Start:
    """At the first row with several cells, or below it if that is a header."""
    for separator in ";\t|, ":  # beside another separator, commas and spaces are part of the cells
        rows = _head(text, separator)
        if len(rows) > 1:
            i, *others = rows
            if _is_header(rows[i], [rows[other] for other in others]):
                return _Start(i + 1, separator, rows[i])
            return _Start(i, separator, [])
    raise QfmsymError(
        "It has no columns with several rows. Put commas between its cells, and each row on a line."
    )


def _require_plain_points(table: pd.DataFrame) -> None:
    """Where semicolons are usual, so are points between thousands."""
    cells = table.stack()
    dotted = cells[cells.str.fullmatch(r"[-+]?\d*\.[\d.]*")]
    if len(dotted) and dotted.str.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+").all():
        raise QfmsymError(
            f"{dotted.iloc[0]!r} in row {dotted.index[0][0]} is ambiguous: a point may mark decimals or thousands. "
            "Save the file with commas between its cells, and with no mark between thousands."
        )


def read_cells(text: str, wanted: Sequence[str]) -> tuple[list[str], pd.DataFrame]:
    """The names in the header, if there is one, and the cells below it as text.

    A row with one of the ``wanted`` names is the header. Rows are numbered as in a spreadsheet.
    """
    text = re.sub(r"\A#+ *(?=\w)", "", text)  # NumPy writes its header as a comment
    first, separator, header = _named_start(text, wanted) or _unnamed_start(text)
    width = max(len(header), *(line.count(separator) + 1 for line in text.split("\n")))
    table = pd.read_csv(
        io.StringIO(text),
        sep=separator,
        names=range(width),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    table = table.apply(lambda column: column.str.strip()).set_axis(table.index + 1).iloc[first:]
    table = table[(table != "").any(axis=1)]
    if table.empty:
        raise QfmsymError("It has no row below its header.")
    if separator == ";":
        _require_plain_points(table)
    if not header:
        last = table.columns[(table != "").any()][-1]
        return [], table.iloc[:, : last + 1]
    names = [" ".join(cell.split()) for cell in header]
    for column in range(len(names), width):
        if (rows := table.index[table[column] != ""]).size:
            raise QfmsymError(
                f"Row {rows[0]} has a value in column {column + 1}, which has no name in the header."
            )
    return names, table.iloc[:, : len(names)]
