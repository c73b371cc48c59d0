"""A target from a file, such as the JSON or CSV that ``qfmsym profile`` writes."""

import json
import re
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
from qfmsym.encoding.numbers.text import parse

MAX_BYTES = 10**8
_FREQUENCIES = ("frequency", "frequencies", "omega", "ω")
_VALUES = ("redundancy", "count", "value", "values", "target", "weight", "share")


def _number(cell: Any, place: str) -> Any:
    """Return the number in an item of a JSON file."""
    if not isinstance(cell, str):
        raise QfmsymError(f"{place} must be a number; got {shown(cell)}.")
    [text] = number_texts([cell], lambda _: place.lower())
    return _exact_number(text, place)


def _exact_number(text: str, place: str) -> Any:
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
    if len(found := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise QfmsymError(
            f"The key {shown(next(a for a, b in zip(keys, [*found, None]) if a != b))} is given twice."
        )
    return found


def _from_json(text: str) -> Any:
    try:
        content = json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_unique)
    except (json.JSONDecodeError, RecursionError) as error:
        raise QfmsymError(f"It is not valid JSON: {error}.") from None
    if not isinstance(content, list | dict):
        raise QfmsymError(f"A target in JSON is a list or an object; got {shown(content)}.")
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        content = {key: [row.get(key) for row in content] for key in content[0]}
    if isinstance(content, list):
        return [_number(value, f"Item {i}") for i, value in enumerate(content, 1)]
    values, frequencies = (
        [content[key] for key in content if plain(key) in names]
        for names in (_VALUES, _FREQUENCIES)
    )
    if len(values) == len(frequencies) == 1:  # two columns, as pandas writes them
        columns = [
            list(each.values()) if isinstance(each, dict) else each for each in frequencies + values
        ]
        if not all(isinstance(each, list) for each in columns) or len(columns[0]) != len(
            columns[1]
        ):
            raise QfmsymError("Its frequencies and its values must be two lists of one length.")
        pairs = list(zip(*columns))
    elif (
        len(values) == 1
        and isinstance(values[0], dict)
        and set(map(plain, content)) <= {*_VALUES, "total", "readings"}
    ):
        pairs = list(values[0].items())
    else:
        pairs = list(content.items())
    return [_number(key, "Each frequency") for key, _ in pairs], [
        _number(v, f"The value at {shown(k)}") for k, v in pairs
    ]


def _from_csv(text: str) -> Any:
    names, table = read_cells(text, _FREQUENCIES)
    if not names and table.shape[1] == 2:
        names = ["frequency", "value"]
    is_frequency = [plain(name) in _FREQUENCIES for name in names]
    if not any(is_frequency):
        found = (
            f"its columns are {shown(names)}"
            if names
            else f"it has {table.shape[1]} unnamed columns"
        )
        raise QfmsymError(
            f"No header with a column 'frequency' was found; {found}. "
            "A target has one feature, and the header frequency,redundancy."
        )
    first = is_frequency.index(True)
    others = [i for i, name in enumerate(names) if name and i != first]
    if len(others := [i for i in others if plain(names[i]) in _VALUES] or others) != 1:
        raise QfmsymError(
            f"It is ambiguous which column has the values: {shown(names)}. Call that one redundancy."
        )
    columns = table[[first, others[0]]]
    numbers = []
    for position, cell in enumerate(table_number_texts(columns, names)):
        place = cell_place(columns, names, position)
        numbers.append(_exact_number(cell, f"The cell in {place}"))
    return numbers[0::2], numbers[1::2]


def read_target_file(path: Path) -> Any:
    text = read_text(path, MAX_BYTES)
    with naming(path):
        if path.suffix.lower() == ".json" or text.lstrip().startswith(("{", "[")):
            return _from_json(text)
        return _from_csv(text)
