"""Read a user's labelled data from a CSV file, and scale its features to angles."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from qfmsym.core import csv_files
from qfmsym.core.csv_files import plain
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.files import read_text

MAX_FILE_BYTES = 10**8
LABEL_NAMES = ("label", "labels", "class", "target", "category", "y")
SCALINGS = {
    "range": "Each feature was scaled from its own range to angles from 0 to π.",
    "standard": "Each feature was scaled to the mean 0 and the standard deviation 1, in radians.",
    "none": "The features were taken as angles in radians, with no scaling.",
}

_MISSING_LABEL = r"(?i)|#?n/?a|nan|null|<na>|\?|#\w+[/0]*[!?]"  # the last is like #DIV/0!
_ID_NAME = r"(?i:(^|[\W_])id)$|[a-z]I[dD]$"
_NUMBERING_NAME = r"|#|n[or]\.?|number|index|idx|row|unnamed: \d+"


class Labelled(NamedTuple):
    """These are the samples in a file with their labels, and the names of the file's columns."""

    data: np.ndarray
    labels: np.ndarray
    features: list[str]
    left_out: list[str]
    label: str


def _read_features(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Return the cells of the table as finite floats."""
    texts = csv_files.table_number_texts(table, names)
    values = np.asarray(pd.to_numeric(texts, errors="coerce"), float)
    bad_positions = np.flatnonzero(~np.isfinite(values))
    if not bad_positions.size:
        # NumPy sums a contiguous column pairwise, which keeps more digits of a feature's mean.
        return np.asfortranarray(values.reshape(table.shape))
    position = int(bad_positions[0])
    cell = table.to_numpy().flat[position]
    place = csv_files.cell_place(table, names, position)
    if not cell:
        raise QfmsymError(f"The cell in {place} is empty.")
    raise QfmsymError(
        f"The cell in {place} is {shown(cell)}, which is no finite number. "
        "If the column is no feature, leave it out with --ignore."
    )


def _class_key(cell: str) -> str:
    """Return one text for all spellings of a label. NumPy writes 3 as 3.000000000000000000e+00."""
    key = plain(cell)
    if re.fullmatch(r"-?\d+[.,]\d*(e[-+]?\d{1,2})?", key):
        value = Decimal(key.replace(",", "."))
        if value == value.to_integral_value():
            return str(int(value))
    return key


def _require_labels(cells: pd.Series, name: str) -> None:
    """Refuse a cell that is empty, or that says that its value is missing."""
    missing = cells[cells.str.fullmatch(_MISSING_LABEL)]
    if missing.empty:
        return
    cell = missing.iloc[0]
    fault = f"{cell!r}, which is no label" if cell else "empty"
    column = csv_files.column_title(name)
    raise QfmsymError(f"The cell in row {missing.index[0]}, {column} is {fault}.")


def _read_classes(cells: pd.Series, name: str) -> np.ndarray:
    """Return each sample's class. Spellings such as Cat and cat, or 3 and 3.0, are one class."""
    _require_labels(cells, name)
    keys = cells.map({cell: _class_key(cell) for cell in cells.unique()})
    class_sizes = keys.map(keys.value_counts())
    lone = cells[class_sizes == 1]
    if 0 < len(lone) < len(cells) / 2:  # a few lone labels are likely to be typing errors
        raise QfmsymError(
            f"The label {shown(lone.iloc[0])} in row {lone.index[0]} has only that one sample."
        )
    if keys.str.fullmatch(r"-?\d{1,15}").all():
        return np.array(keys.astype(int))
    commonest_spellings = cells.groupby(keys).transform(lambda spellings: spellings.mode()[0])
    return np.array(commonest_spellings.tolist())


def _is_id(name: str, cells: pd.Series) -> bool:
    """Tell whether a column holds ids or row numbers, which are no feature."""
    if re.search(_ID_NAME, name):
        return True
    if not re.fullmatch(_NUMBERING_NAME, plain(name)):
        return False
    return bool(len(cells) > 4 and cells.is_unique and cells.str.fullmatch(r"\d+").all())


def _is_position(given: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", given.strip()))


def _columns(given: str, names: Sequence[str], option: str) -> list[int]:
    """Return the columns with the given name, or else the column with that number.

    Numbers count from 1 at the left, or from −1 at the right.
    """
    named = [i for i, name in enumerate(names) if plain(name) == plain(given)]
    if named:
        return named
    if _is_position(given):
        number = int(given)
        if 1 <= number <= len(names):
            return [number - 1]
        if 1 <= -number <= len(names):
            return [len(names) + number]
    known = [name for name in names if name]
    raise QfmsymError(
        f"{option} names {shown(given)}, but the columns are {shown(known)}. "
        f"Give one of those, or a number from 1 to {len(names)}."
    )


def _label_column(names: Sequence[str], label: str | None) -> int:
    """Return the column that ``label`` names, or by default the one with a usual name."""
    keys = [plain(name) for name in names]
    if label is not None:
        columns = _columns(label, names, "--label")
    else:
        columns = [i for i, key in enumerate(keys) if key in LABEL_NAMES and key != "y"]
        if not columns and "x" not in keys:  # beside x, y may be a coordinate
            columns = [i for i, key in enumerate(keys) if key == "y"]
    if len(columns) == 1:
        return columns[0]
    remedy = "Give the name or the number of their column with --label."
    if columns:
        choices = " or ".join(shown(names[i]) for i in columns)
        raise QfmsymError(f"It is ambiguous whether {choices} has the labels. {remedy}")
    if "y" in keys:
        raise QfmsymError(f"It is ambiguous whether 'y' has the labels. {remedy}")
    raise QfmsymError(
        f"No header calls a column label, class or target; it has {shown(list(names))}. {remedy}"
    )


def _feature_columns(
    table: pd.DataFrame, names: Sequence[str], label_column: int, ignore: Sequence[str]
) -> tuple[list[int], list[str]]:
    """Return the columns of the features, and the names of the columns that are left out."""
    ignored = {i for given in ignore for i in _columns(given, names, "--ignore")}
    features = []
    left_out = []
    for column, name in enumerate(names):
        is_blank = not name and (table[column] == "").all()
        if column == label_column or is_blank:
            continue
        if column in ignored or _is_id(name, table[column]):
            left_out.append(name or "the row numbers")
        elif name:
            features.append(column)
        else:
            csv_files.require_empty_column(table, column)
    if not features:
        raise QfmsymError("It has no column of features beside the labels.")
    return features, left_out


def _parse_labelled(text: str, label: str | None, ignore: Sequence[str]) -> Labelled:
    if label is None or _is_position(label):
        names, table = csv_files.read_cells(text, LABEL_NAMES)
    else:
        names, table = csv_files.read_cells(text, [plain(label)])
    if not names:
        names = [f"column {i + 1}" for i in table.columns]
        label = label or "-1"
    label_column = _label_column(names, label)
    features, left_out = _feature_columns(table, names, label_column, ignore)
    return Labelled(
        data=_read_features(table[features], names),
        labels=_read_classes(table[label_column], names[label_column]),
        features=[names[i] for i in features],
        left_out=left_out,
        label=names[label_column],
    )


def read_labelled(path: Path, label: str | None, ignore: Sequence[str] = ()) -> Labelled:
    """Return the samples in a CSV file.

    ``label`` and ``ignore`` give columns by name or number. Ids and row numbers are left out too.
    """
    text = read_text(path, MAX_FILE_BYTES)
    with csv_files.naming(path):
        return _parse_labelled(text, label, ignore)


def scaled(data: np.ndarray, how: str) -> np.ndarray:
    """Return the data scaled as ``SCALINGS[how]`` says. A feature that never changes becomes 0."""
    if how not in SCALINGS:
        raise QfmsymError(f"--scale must be one of {', '.join(SCALINGS)}; got {shown(how)}.")
    if how == "none":
        return data
    spans = np.ptp(data, axis=0)
    if how == "range":
        origin = data.min(axis=0)
        unit = spans / np.pi
    else:
        origin = data.mean(axis=0)
        unit = data.std(axis=0)
    return np.divide(data - origin, unit, out=np.zeros_like(data), where=spans > 0)
