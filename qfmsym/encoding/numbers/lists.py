"""A list of numbers as people type it."""

import re
from typing import Any

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.numbers.text import parse

_SEPARATOR = re.compile(r"[,;](?![^()]*+\))")  # one that is outside round brackets
_SIGN_AFTER_SPACE = re.compile(r"[\w.)]{1,9} {1,9}[-+][\w.(]{1,9}")  # "1 -2" may be two values
_SPACED_OPERATOR = re.compile(r"[-+*/^(,]\s|\s[*/^]")


def _split_line(line: str) -> list[str]:
    """Split one text at its commas and semicolons or, if it has none, at its spaces."""
    if not _SEPARATOR.search(line):
        is_one_expression = _SPACED_OPERATOR.search(line)
        return [line] if is_one_expression else line.split()
    if unclear := _SIGN_AFTER_SPACE.search(line):
        raise QfmsymError(
            f"{shown(unclear[0])} is ambiguous. Put a comma between two values, or close up a sum."
        )
    return [part.strip() for part in _SEPARATOR.split(line) if part.strip()]


def _split(values: list[str]) -> list[str]:
    """Return the text of each number. Several pieces must hold one number each."""
    pieces = [value.strip(",; ") for value in values if value.strip(",; ")]
    if len(pieces) == 1:
        return _split_line(pieces[0].strip("[]{}"))
    for piece in pieces:
        if "," in piece and not piece.startswith("("):
            raise QfmsymError(
                f"{shown(piece)} is ambiguous. Write decimals with a point, and tuples in brackets."
            )
    return [piece.strip("[]{}") for piece in pieces]


def parse_list(values: list[str]) -> list[Any]:
    """Return the numbers in some pieces of text, however they were separated."""
    return list(map(parse, _split(values)))
