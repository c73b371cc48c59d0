"""A target from a file, such as the JSON or CSV that ``qfmsym profile`` writes."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import gmpy2

from qfmsym.core.csv_files import (
    cell_place,
    naming,
    number_texts,
    plain,
    read_cells,
    table_number_texts,
)
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.files import read_text
from qfmsym.core.types import Scalar
from qfmsym.encoding.numbers.text import parse
from qfmsym.inverse.tables import Columns

MAX_BYTES = 10**8
_FREQUENCIES = ("frequency", "frequencies", "omega", "ω")
_VALUES = ("redundancy", "count", "value", "values", "target", "weight", "share")


def _number(cell: object, place: str) -> Scalar:
    """Return the number in an item of a JSON file."""
    if not isinstance(cell, str):
        raise QfmsymError(f"{place} must be a number; got {shown(cell)}.")
    [text] = number_texts([cell], lambda _: place.lower())
    return _exact_number(text, place)


def _exact_number(text: str, place: str) -> Scalar:
    """Return the exact value of one of the `number_texts`, which may have any length."""
    if not text:
        raise QfmsymError(f"{place} must be a number; got {shown(text)}.")
    if re.fullmatch(r"-?[0-9]+", text):
        return int(gmpy2.mpz(text))
    if re.fullmatch(r"-?\d\.\d{18}e[-+]\d+", text) and f"{float(text):.18e}" == text:
        text = repr(float(text))  # NumPy writes more digits than its floats have
    try:
        value = parse(text)
    except QfmsymError as error:
        raise QfmsymError(f"{place} must be a number. {error}") from None
    if isinstance(value, tuple) or getattr(value, "free_symbols", None):
        raise QfmsymError(f"{place} must be a number; got {shown(text)}.")
    return value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object of a JSON file, and refuse a key that it has twice."""
    found = {}
    for key, value in pairs:
        if key in found:
            raise QfmsymError(f"The key {shown(key)} is given twice.")
        found[key] = value
    return found


def _as_column(column: object) -> object:
    """Drop the index that pandas writes with a column."""
    return list(column.values()) if isinstance(column, dict) else column


def _json_pairs(content: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Return each frequency with its value, from any of the layouts of an object in JSON."""
    value_fields = [content[key] for key in content if plain(key) in _VALUES]
    frequency_fields = [content[key] for key in content if plain(key) in _FREQUENCIES]
    if len(value_fields) == len(frequency_fields) == 1:  # two columns
        frequencies = _as_column(frequency_fields[0])
        values = _as_column(value_fields[0])
        if isinstance(frequencies, list) and isinstance(values, list):
            with suppress(ValueError):
                return list(zip(frequencies, values, strict=True))
        raise QfmsymError("Its frequencies and its values must be two lists of one length.")
    has_profile_fields = set(map(plain, content)) <= {*_VALUES, "total", "readings"}
    if has_profile_fields and len(value_fields) == 1 and isinstance(value_fields[0], dict):
        return list(value_fields[0].items())  # as `qfmsym profile` writes it
    return list(content.items())


def _from_json(text: str) -> Columns | list[Scalar]:
    try:
        content = json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_unique)
    except (json.JSONDecodeError, RecursionError) as error:
        raise QfmsymError(f"It is not valid JSON: {error}.") from None
    if isinstance(content, list):
        is_records = bool(content) and all(isinstance(row, dict) for row in content)
        if not is_records:
            return [_number(value, f"Item {i}") for i, value in enumerate(content, 1)]
        content = {key: [row.get(key) for row in content] for key in content[0]}
    if not isinstance(content, dict):
        raise QfmsymError(f"A target in JSON is a list or an object; got {shown(content)}.")
    pairs = _json_pairs(content)
    frequencies = [_number(omega, "Each frequency") for omega, _ in pairs]
    values = [_number(value, f"The value at {shown(omega)}") for omega, value in pairs]
    return frequencies, values


def _frequency_column(names: list[str], width: int) -> int:
    """Return the position of the frequencies among the ``width`` columns of a CSV file."""
    for position, name in enumerate(names):
        if plain(name) in _FREQUENCIES:
            return position
    if names:
        found = f"its columns are {shown(names)}"
    else:
        found = f"it has {width} unnamed columns"
    raise QfmsymError(
        f"No header with a column 'frequency' was found; {found}. "
        "A target has one feature, and the header frequency,redundancy."
    )


def _value_column(names: list[str], frequency_column: int) -> int:
    """Return the position of the one column with a usual name for values, or of the only other."""
    others = [i for i, name in enumerate(names) if name and i != frequency_column]
    usual = [i for i in others if plain(names[i]) in _VALUES]
    candidates = usual or others
    if len(candidates) != 1:
        raise QfmsymError(
            f"It is ambiguous which column has the values: {shown(names)}. "
            "Call that one redundancy."
        )
    return candidates[0]


def _from_csv(text: str) -> Columns:
    names, table = read_cells(text, _FREQUENCIES)
    width = table.shape[1]
    if not names and width == 2:
        names = ["frequency", "value"]
    frequency_column = _frequency_column(names, width)
    columns = table[[frequency_column, _value_column(names, frequency_column)]]
    numbers = []  # row by row
    for position, cell in enumerate(table_number_texts(columns, names)):
        place = cell_place(columns, names, position)
        numbers.append(_exact_number(cell, f"The cell in {place}"))
    return numbers[0::2], numbers[1::2]


def read_target_file(path: Path) -> Columns | list[Scalar]:
    """Return the frequencies and the values in a file, or its list of values from −K to K."""
    text = read_text(path, MAX_BYTES)
    with naming(path):
        if path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "[")):
            return _from_json(text)
        return _from_csv(text)
