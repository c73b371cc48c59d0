"""A list of numbers as people type it."""

import re
from typing import Any

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.numbers.text import parse


def _split(values: list[str]) -> list[str]:
    pieces = [value.strip(",; ") for value in values if value.strip(",; ")]
    outside_brackets = r"(?![^()]*+\))"
    if len(pieces) == 1:
        text = pieces[0].strip("[]{}")
        if re.search(rf"[,;]{outside_brackets}", text):
            if unclear := re.search(r"[\w.)]{1,9} {1,9}[-+][\w.(]{1,9}", text):
                raise QfmsymError(
                    f"{shown(unclear[0])} is ambiguous. Put a comma between two values, or close up a sum."
                )
            return [
                part.strip() for part in re.split(rf"[,;]{outside_brackets}", text) if part.strip()
            ]
        return [text] if re.search(r"[-+*/^(,]\s|\s[*/^]", text) else text.split()
    for piece in pieces:
        if "," in piece and not piece.startswith("("):
            raise QfmsymError(
                f"{shown(piece)} is ambiguous. Write decimals with a point, and tuples in brackets."
            )
    return [piece.strip("[]{}") for piece in pieces]


def parse_list(values: list[str]) -> list[Any]:
    """The numbers in some pieces of text, however they were separated."""
    return list(map(parse, _split(values)))
