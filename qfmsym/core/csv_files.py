"""Read the cells of a CSV file as spreadsheets save it, and the numbers in them.

The file may have any usual separator, a title above its header, empty rows and decimal commas.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from qfmsym.core.errors import QfmsymError, shown

_HEAD_ROWS = 50  # in which the header is sought
_HEAD_CHARACTERS = 5 * 10**6
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|[-+]?inf", re.IGNORECASE)
_WITH_COMMA = re.compile(r"[-+]?\d*,\d")
_COMMA_FOR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}(?!\d)")


class _TableLayout(NamedTuple):
    """A layout says where the data begin, how cells are separated, and what the header is."""

    first_row: int  # from 0
    separator: str
    header: list[str]  # empty if there is none


def plain(cell: str) -> str:
    """Return one text for all spellings of a name, whatever their case and spacing."""
    return unicodedata.normalize("NFC", _single_spaced(cell).casefold())


def _single_spaced(cell: str) -> str:
    return " ".join(cell.split())


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any error in its content."""
    try:
        yield
    except (QfmsymError, pd.errors.ParserError, csv.Error) as error:
        raise QfmsymError(f"{path}: {str(error).strip()}") from None


def _count_filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if _NUMBER.fullmatch(cell.strip()))


def _first_rows(text: str, separator: str) -> dict[int, list[str]]:
    """Return those of the first rows that have several filled cells, by their position."""
    head = io.StringIO(text[:_HEAD_CHARACTERS])
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows = {}
    with suppress(csv.Error):  # with the wrong separator, a long row is one cell that is too large
        for position, cells in enumerate(islice(reader, _HEAD_ROWS)):
            if _count_filled(cells) > 1:
                rows[position] = cells
    return rows


def _layout_by_names(text: str, wanted: Sequence[str]) -> _TableLayout | None:
    """Return the layout whose header names a wanted column, if there is one."""
    wanted_names = set(wanted)
    candidates = []
    for separator in ",;\t|":
        rows = _first_rows(text, separator)
        naming_rows = [i for i, cells in rows.items() if wanted_names & set(map(plain, cells))]
        for position in naming_rows:
            cells = rows[position]
            # Beside numbers, a name such as y is a sample's label, unless it is only at the top.
            is_only_at_top = naming_rows == [min(rows)]
            words = _count_filled(cells) - _count_numbers(cells)
            if is_only_at_top or words > 1:
                candidates.append(_TableLayout(position + 1, separator, cells))
    # A title may have the name too, but it has fewer cells than the header.
    candidates.sort(key=lambda layout: (-_count_filled(layout.header), layout.first_row))
    return candidates[0] if candidates else None


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    """Tell whether the row ``first`` is a header.

    It is if it has words where the next row has numbers, or numbers its columns as pandas does.
    """
    names = [cell.strip() for cell in first if cell.strip()]
    if names == [str(i) for i in range(len(names))]:
        only_integers_below = all(cell.strip().isdigit() for cells in below for cell in cells)
        if len(names) < 5 and only_integers_below:
            raise QfmsymError(
                f"It is ambiguous whether {','.join(names)} is a header or a sample. "
                "Name the columns."
            )
        return True
    numbers = _count_numbers(names)
    return numbers == 0 or numbers + 1 < _count_numbers(below[0])  # one word may be a bad cell


def _layout_by_shape(text: str) -> _TableLayout:
    """Return the layout that begins at the first row with several cells, which may be a header."""
    for separator in ";\t|, ":  # beside another separator, commas and spaces are part of the cells
        rows = _first_rows(text, separator)
        if len(rows) < 2:
            continue
        position = min(rows)
        first, *below = rows.values()
        if _is_header(first, below):
            return _TableLayout(position + 1, separator, first)
        return _TableLayout(position, separator, [])
    raise QfmsymError(
        "It has no columns with several rows. Put commas between its cells, and each row on a line."
    )


def _data_rows(text: str, layout: _TableLayout) -> pd.DataFrame:
    """Return the rows below the header that are not empty, numbered as in a spreadsheet."""
    widest_line = max(line.count(layout.separator) + 1 for line in text.split("\n"))
    table = pd.read_csv(
        io.StringIO(text),
        sep=layout.separator,
        names=range(max(len(layout.header), widest_line)),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    table.index += 1
    table = table.apply(lambda column: column.str.strip()).iloc[layout.first_row :]
    return table[(table != "").any(axis=1)]


def _require_decimal_points(table: pd.DataFrame) -> None:
    """Refuse a table in which every point could stand between thousands, as in 1.800."""
    cells = table.stack()
    dotted = cells[cells.str.fullmatch(r"[-+−]?\d*\.[\d.]*")]
    if len(dotted) and dotted.str.fullmatch(r"[-+−]?[1-9]\d{0,2}(\.\d{3})+").all():
        row, _ = dotted.index[0]
        raise QfmsymError(
            f"{dotted.iloc[0]!r} in row {row} is ambiguous: a point may mark decimals or "
            "thousands. Save the file with commas between its cells, and with no mark between "
            "thousands."
        )


def require_empty_column(table: pd.DataFrame, column: int) -> None:
    """Refuse any value in a column that has no name in the header."""
    filled_rows = table.index[table[column] != ""]
    if filled_rows.size:
        raise QfmsymError(
            f"Row {filled_rows[0]} has a value in column {column + 1}, "
            "which has no name in the header."
        )


def read_cells(text: str, wanted: Sequence[str]) -> tuple[list[str], pd.DataFrame]:
    """Return the names in the header, if there is one, and the cells below it as text.

    A row with one of the ``wanted`` names is the header. Rows are numbered as in a spreadsheet.
    """
    text = re.sub(r"\A#+ *(?=\w)", "", text)  # NumPy writes its header as a comment
    layout = _layout_by_names(text, wanted) or _layout_by_shape(text)
    table = _data_rows(text, layout)
    if table.empty:
        raise QfmsymError("It has no row below its header.")
    if layout.separator == ";":  # where semicolons are usual, so are points between thousands
        _require_decimal_points(table)
    if not layout.header:
        filled_columns = table.columns[(table != "").any()]
        return [], table.iloc[:, : filled_columns[-1] + 1]
    names = [_single_spaced(cell) for cell in layout.header]
    for column in table.columns[len(names) :]:
        require_empty_column(table, column)
    return names, table.iloc[:, : len(names)]


def _ambiguous_comma(texts: Sequence[str], with_comma: Sequence[int]) -> int | None:
    """Return the position of a number whose comma need not mark decimals, if there is one."""
    for i in with_comma:
        if texts[i].count(",") > 1:
            return i
    has_points = any("." in text for text in texts)
    may_all_be_thousands = all(_COMMA_FOR_THOUSANDS.match(texts[i]) for i in with_comma)
    if has_points or may_all_be_thousands:
        return with_comma[0]
    return None


def number_texts(cells: Sequence[str], place: Callable[[int], str]) -> list[str]:
    """Return the numbers in the cells of one file as Python spells them, with "-" and ".".

    A comma marks decimals only if the file shows that it does: no cell has a point, and some
    comma cannot stand between thousands. So "1,234" is 1.234 beside "0,5", and is otherwise
    refused. For the message, ``place(i)`` says where the cell at position i is.
    """
    texts = [cell.strip().replace("−", "-") for cell in cells]
    with_comma = [i for i, text in enumerate(texts) if "," in text and _WITH_COMMA.match(text)]
    if not with_comma:
        return texts
    ambiguous = _ambiguous_comma(texts, with_comma)
    if ambiguous is not None:
        raise QfmsymError(
            f"{shown(cells[ambiguous])} in {place(ambiguous)} is ambiguous: a comma may mark "
            "decimals or thousands. Use decimal points throughout, and no mark between thousands."
        )
    for i in with_comma:
        texts[i] = texts[i].replace(",", ".")
    return texts


def column_title(name: str) -> str:
    """Return the words for a column in a message. Without a header, its name is "column 3"."""
    if re.fullmatch(r"column \d+", name):
        return name
    return f"column {name!r}"


def cell_place(table: pd.DataFrame, names: Sequence[str], position: int) -> str:
    """Return the row and column of a cell in words. Positions count the cells row by row."""
    row, column = divmod(position, table.shape[1])
    return f"row {table.index[row]}, {column_title(names[table.columns[column]])}"


def table_number_texts(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Return the `number_texts` of some columns from `read_cells`, row by row."""
    cells = table.to_numpy().ravel().tolist()
    return number_texts(cells, lambda position: cell_place(table, names, position))
