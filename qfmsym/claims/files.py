"""Reading a TOML file of claims."""

import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qfmsym.claims.claim import EXPECTATIONS, Claim
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.files import read_text
from qfmsym.encoding import families
from qfmsym.encoding.combine import stack
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.numbers.text import parse

_KINDS = {"eigenvalues": Encoding, "pauli": families.pauli}
_KINDS |= {name: getattr(families, name) for name in ("arithmetic", "hamming", "binary", "ternary")}
_KEYS = ("id", "formula", "where", "encoding", "examples", "expect", "note")
_TRUSTED_KEYS = ("left", "procedure")
# tomllib needs time and memory that are quadratic in the parts of a dotted key.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except QfmsymError as error:
        raise type(error)(f"{place}: {error}") from None


def _table(value: Any, what: str, keys: Iterable[str]) -> dict[str, Any]:
    """``value`` with its keys in lower case. A misspelt key would otherwise drop a condition silently."""
    if not isinstance(value, dict):
        raise QfmsymError(f"{what} must be a table; got {shown(value)}.")
    table, keys = {key.lower(): entry for key, entry in value.items()}, list(keys)
    if len(table) < len(value):
        raise QfmsymError(f"{what} has a key twice, in different letter case.")
    for key in sorted(set(table) - set(keys)):
        close = "".join(f" Is it '{match}'?" for match in difflib.get_close_matches(key, keys, 1))
        raise QfmsymError(
            f"{what} has the unknown key {shown(key)}; its keys are {', '.join(keys)}.{close}"
        )
    return table


def _texts(value: Any, key: str) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in values):
        raise QfmsymError(
            f"'{key}' must be text in single quotes, or a list of such; got {shown(value)}."
        )
    return tuple(values)


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise QfmsymError(f"'{key}' must be text in single quotes; got {shown(value)}.")
    return value


def _number(value: Any) -> Any:
    return (
        list(map(_number, value))
        if isinstance(value, list)
        else parse(value)
        if isinstance(value, str)
        else value
    )


def _encoding(value: Any) -> Encoding:
    table = _table(value, "An encoding", (*_KINDS, "stack", "layers", "growth", "step"))
    if set(table) == {"stack"} and isinstance(table["stack"], list):
        return stack(*map(_encoding, table["stack"]))
    kinds = set(table) & set(_KINDS)
    if len(kinds) != 1 or "stack" in table or ("step" in table and kinds != {"arithmetic"}):
        raise QfmsymError(
            f"An encoding has one of {', '.join(_KINDS)}, with layers, growth and for arithmetic a step; "
            f"or else only a list 'stack'. Got {', '.join(table) or 'nothing'}."
        )
    kind, options = kinds.pop(), {key: _number(entry) for key, entry in table.items()}
    return _KINDS[kind](options.pop(kind), **options)


def _encodings(value: Any, named: dict[str, Any]) -> tuple[Encoding, ...]:
    if isinstance(value, str):
        if value not in named:
            raise QfmsymError(
                f"There is no {shown(value)} under [encodings]; it has {', '.join(named) or 'nothing'}."
            )
        value = named[value]
    if value == []:
        raise QfmsymError("The list of encodings is empty.")
    return tuple(map(_encoding, value if isinstance(value, list) else [value]))


def _id(table: Any, number: int) -> str:
    given = table.get("id", number) if isinstance(table, dict) else number
    return given if isinstance(given, str) else shown(given)


def _claim(value: Any, number: int, shared: dict[str, Any], source: str, trusted: bool) -> Claim:
    table = _table(value, "A claim", _KEYS + _TRUSTED_KEYS * trusted)
    if "formula" not in table or {"encoding", "examples"} <= set(table):
        raise QfmsymError(
            "A claim needs a 'formula', and may have either 'encoding' or 'examples'."
        )
    if (
        expect := _text(table.get("expect", "passes"), "expect").strip().lower()
    ) not in EXPECTATIONS:
        raise QfmsymError(
            f"'expect' must be one of {', '.join(EXPECTATIONS)}; got {shown(expect)}."
        )
    given = table.get("encoding", table.get("examples"))
    return Claim(
        id=_id(table, number),
        source=source,
        where=_texts(shared.get("where", []), "where") + _texts(table.get("where", []), "where"),
        encodings=() if given is None else _encodings(given, shared.get("encodings", {})),
        are_examples="examples" in table,
        expect=expect,
        trusted=trusted,
        **{key: _text(table.get(key, ""), key) for key in ("formula", "note", "left", "procedure")},
    )


def _loaded(text: str) -> dict[str, Any]:
    if _LONG_KEY.search(text):
        raise QfmsymError("It has a key of more than 50 dotted parts.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " LaTeX goes in single quotes, which keep its backslashes." * bool(
            re.search(r'"[^"\n]*\\', text)
        )
        raise QfmsymError(f"It is not valid TOML: {error}.{hint}") from None
    except RecursionError:
        raise QfmsymError("Its lists or tables are nested too deeply.") from None
    except ValueError:  # Python's limit on the digits of an int
        raise QfmsymError(
            "It has an integer with too many digits. Write it in quotes, like '10^5000'."
        ) from None


def parse_claims(text: str, source: str, trusted: bool = False) -> list[Claim]:
    shared = _table(_loaded(text), "The file", ("claim", "where", "encodings"))
    tables = shared.get("claim", [])
    if (
        not tables
        or not isinstance(tables, list | dict)
        or not isinstance(shared.get("encodings", {}), dict)
    ):
        raise QfmsymError(
            "It needs at least one [[claim]], and [encodings] must be a table of names."
        )
    claims = []
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
        with located(f"claim {_id(table, number)}"):
            claims.append(_claim(table, number, shared, source, trusted))
    if repeated := [
        name for name, count in Counter(claim.id for claim in claims).items() if count > 1
    ]:
        raise QfmsymError(f"Two claims have the id {shown(repeated[0])}.")
    return claims


def read_claims(path: Path) -> list[Claim]:
    text = read_text(path)
    with located(str(path)):
        return parse_claims(text, path.stem)
