"""A user's labelled data, from a CSV file as spreadsheets save it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from qfmsym.core.csv_files import naming, plain, read_cells
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.files import read_text

MAX_BYTES = 10**8
LABELS = ("label", "labels", "class", "target", "category", "y")
SCALINGS = {
    "range": "Each feature was scaled from its own range to angles from 0 to π.",
    "standard": "Each feature was scaled to the mean 0 and the standard deviation 1, in radians.",
    "none": "The features were taken as angles in radians, with no scaling.",
}


class Labelled(NamedTuple):
    data: np.ndarray
    labels: np.ndarray
    features: list[str]
    left_out: list[str]
    label: str


def _called(name: str) -> str:
    return name if re.fullmatch(r"column \d+", name) else f"column {name!r}"


def _cell(table: pd.DataFrame, chosen: pd.DataFrame, names: Sequence[str]) -> tuple[str, str]:
    """The first chosen cell, and where it is."""
    row, column = np.argwhere(chosen.to_numpy(bool))[0]
    return table.iat[
        row, column
    ], f"row {table.index[row]}, {_called(names[table.columns[column]])}"


def _numbers(cells: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    text = cells.apply(lambda column: column.str.replace("−", "-"))

    def matching(pattern: str) -> pd.DataFrame:
        return text.apply(lambda column: column.str.fullmatch(pattern))

    if (commas := matching(r"[-+]?\d*,\d+([eE][-+]?\d+)?")).any(axis=None):
        cell, place = _cell(cells, commas, names)
        if matching(r".*\..*").any(axis=None) or matching(r"[-+]?[1-9]\d{0,2},\d{3}").equals(
            commas
        ):
            raise QfmsymError(
                f"{shown(cell)} in {place} is ambiguous: a comma may mark decimals or thousands. "
                f"Use decimal points throughout."
            )
        text = text.apply(lambda column: column.str.replace(",", "."))
    values = text.apply(pd.to_numeric, errors="coerce").astype(float)
    if (bad := ~np.isfinite(values)).any(axis=None):
        cell, place = _cell(cells, bad, names)
        remedy = " If the column is no feature, leave it out with --ignore." * bool(cell)
        raise QfmsymError(
            f"The cell in {place} {f'is {shown(cell)}, which is no finite number' if cell else 'is empty'}.{remedy}"
        )
    return np.asarray(values)


def _class_key(cell: str) -> str:
    """The same for all spellings of a label. NumPy writes 3 as 3.000000000000000000e+00."""
    key = plain(cell)
    if re.fullmatch(r"-?\d+[.,]\d*(e[-+]?\d{1,2})?", key):
        value = Decimal(key.replace(",", "."))
        if value == value.to_integral_value():
            return str(int(value))
    return key


def _classes(cells: pd.Series, name: str) -> np.ndarray:
    """Spellings of one label, such as Cat and cat or 3 and 3.0, are one class."""
    if (missing := cells.str.fullmatch(r"(?i)|#?n/?a|nan|null|<na>|\?|#\w+[/0]*[!?]")).any():
        cell = cells[missing].iloc[0]
        raise QfmsymError(
            f"The cell in row {cells.index[missing][0]}, {_called(name)} is "
            f"{f'{cell!r}, which is no label' if cell else 'empty'}."
        )
    keys = cells.map({cell: _class_key(cell) for cell in cells.unique()})
    if (lone := keys.map(keys.value_counts()) == 1).any() and lone.mean() < 0.5:
        raise QfmsymError(
            f"The label {shown(cells[lone].iloc[0])} in row {cells.index[lone][0]} has only that one sample."
        )
    return np.array(
        keys.astype(int)
        if keys.str.fullmatch(r"-?\d{1,15}").all()
        else cells.groupby(keys).transform(lambda spellings: spellings.mode()[0]).tolist()
    )


def _is_id(name: str, cells: pd.Series) -> bool:
    if re.search(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$", name):
        return True
    is_numbering = re.fullmatch(r"|#|n[or]\.?|number|index|idx|row|unnamed: \d+", plain(name))
    return bool(
        is_numbering and len(cells) > 4 and cells.is_unique and cells.str.fullmatch(r"\d+").all()
    )


def _is_position(given: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", given.strip()))


def _columns(given: str, names: Sequence[str], option: str) -> list[int]:
    """The columns of that name, or else the one of that number, from 1 at the left or −1 at the right."""
    if named := [i for i, name in enumerate(names) if plain(name) == plain(given)]:
        return named
    if _is_position(given) and 1 <= abs(number := int(given)) <= len(names):
        return [number - 1 if number > 0 else len(names) + number]
    raise QfmsymError(
        f"{option} names {shown(given)}, but the columns are {shown(list(filter(None, names)))}. "
        f"Give one of those, or a number from 1 to {len(names)}."
    )


def _label_column(names: Sequence[str], label: str | None) -> int:
    keys = list(map(plain, names))
    if label is not None:
        places = _columns(label, names, "--label")
    else:
        places = [i for i, key in enumerate(keys) if key in LABELS and key != "y"]
        if not places and "x" not in keys:  # beside x, y may be a coordinate
            places = [i for i, key in enumerate(keys) if key == "y"]
    remedy = "Give the name or the number of their column with --label."
    if len(places) > 1:
        choices = " or ".join(shown(names[i]) for i in places)
        raise QfmsymError(f"It is ambiguous whether {choices} has the labels. {remedy}")
    if not places and "y" in keys:
        raise QfmsymError(f"It is ambiguous whether 'y' has the labels. {remedy}")
    if not places:
        raise QfmsymError(
            f"No header calls a column label, class or target; it has {shown(list(names))}. {remedy}"
        )
    return places[0]


def _parsed(text: str, label: str | None, ignore: Sequence[str]) -> Labelled:
    wanted = LABELS if label is None or _is_position(label) else [plain(label)]
    names, table = read_cells(text, wanted)
    if not names:
        names = [f"column {i + 1}" for i in table.columns]
        label = label or "-1"
    place = _label_column(names, label)
    ignored = {i for given in ignore for i in _columns(given, names, "--ignore")}
    kept = []
    left_out = []
    for i, name in enumerate(names):
        filled = table.index[table[i] != ""]
        if i == place or (not name and filled.empty):
            continue
        if i in ignored or _is_id(name, table[i]):
            left_out.append(name or "the row numbers")
        elif name:
            kept.append(i)
        else:
            raise QfmsymError(
                f"Row {filled[0]} has a value in column {i + 1}, which has no name in the header."
            )
    if not kept:
        raise QfmsymError("It has no column of features beside the labels.")
    data = _numbers(table[kept], names)
    labels = _classes(table[place], names[place])
    return Labelled(data, labels, [names[i] for i in kept], left_out, names[place])


def read_labelled(path: Path, label: str | None, ignore: Sequence[str] = ()) -> Labelled:
    """Rows are numbered as in a spreadsheet. A column of ids or of row numbers is no feature."""
    text = read_text(path, MAX_BYTES)
    with naming(path):
        return _parsed(text, label, ignore)


def scaled(data: np.ndarray, how: str) -> np.ndarray:
    """As `SCALINGS` says. A feature that never changes becomes 0."""
    if how not in SCALINGS:
        raise QfmsymError(f"--scale must be one of {', '.join(SCALINGS)}; got {shown(how)}.")
    if how == "none":
        return data
    origin, unit = (
        (data.min(0), np.ptp(data, 0) / np.pi) if how == "range" else (data.mean(0), data.std(0))
    )
    return np.divide(data - origin, unit, out=np.zeros_like(data), where=np.ptp(data, 0) > 0)
