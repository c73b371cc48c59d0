"""A profile as CSV, JSON or aligned text. Each comes as pieces, so a large one is never held whole."""

import csv
import io
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import mpmath

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.integers import digits
from qfmsym.exact.profile import Profile
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.tables import Table

if TYPE_CHECKING:
    from qfmsym.asymptotics.derive import AsymptoticDerivation

_TABLE_ROWS = 201
_TABLE_EXCERPT = 21
_TABLE_DIGITS = 40


def _require_profile(profile: Any) -> Profile:
    if not isinstance(profile, Profile):
        raise QfmsymError(
            f"A Profile is needed, from qf.redundancy(encoding); got {shown(profile)}."
        )
    return profile


def _cell(value: Any) -> str:
    """A frequency as a spreadsheet cell. Parentheses keep an expression from being run as a formula."""
    text = as_text(value)
    return (
        f"({text})"
        if text[0] in "=+-@\t\r" and not text[1:].replace("/", "", 1).isdigit()
        else text
    )


def csv_lines(profile: Profile) -> Iterator[str]:
    features = profile.encoding.features
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="")
    names = [f"frequency_{i}" for i in range(1, features + 1)] if features > 1 else ["frequency"]
    yield ",".join([*names, "redundancy"]) + "\n"
    for omega, count in profile.items():
        line.seek(0)
        line.truncate()
        writer.writerow(map(_cell, omega if features > 1 else [omega]))
        yield f"{line.getvalue()},{digits(count)}\n"


def json_lines(profile: Profile) -> Iterator[str]:
    readings = [
        {"float": given, "read_as": as_text(value)} for given, value in profile.encoding.readings
    ]
    yield f'{{\n  "total": "{digits(profile.total)}",\n'
    if readings:
        yield f'  "readings": {json.dumps(readings)},\n'
    separator = '  "redundancy": {\n'
    for omega, count in profile.items():
        yield f'{separator}    {json.dumps(as_text(omega))}: "{digits(count)}"'
        separator = ",\n"
    yield "\n  }\n}\n"


def text_lines(profile: Profile) -> Iterator[str]:
    """A table for a terminal. A long one shows its ends and its middle."""
    whole, total = len(profile) <= _TABLE_ROWS, profile.total
    rows = [("ω", "r_ω", "r_ω / total")]
    for row in profile.items() if whole else profile.rows(_TABLE_EXCERPT):
        if row is None:
            rows.append(("⋮", "⋮", "⋮"))
        else:
            rows.append(
                (
                    as_text(row[0], _TABLE_DIGITS),
                    as_text(row[1], _TABLE_DIGITS),
                    _share(row[1], total),
                )
            )
    yield f"{profile.encoding!r}\n\n"
    yield Table(rows).text() + "\n"
    size = f"{len(profile)} frequenc{'ies' if len(profile) > 1 else 'y'}"
    yield f"\n{size}, total {as_text(total, _TABLE_DIGITS)}; route: {profile.route}\n"
    if not whole or total >= 10**_TABLE_DIGITS:
        yield "Shortened. --csv and --json give every digit of every row.\n"


def _share(count: int, total: int) -> str:
    return str(mpmath.nstr(mpmath.mpf(count) / total, 6))  # a float would underflow in the tails


def derivation_record(derivation: "AsymptoticDerivation") -> dict[str, Any]:
    """A derivation as plain data, for JSON."""
    steps = [
        {
            "title": step.title,
            "reason": step.reason,
            "formulas": list(map(as_text, step.formulas)),
            "latex": list(map(as_latex, step.formulas)),
            "status": step.verdict.status,
            "method": step.verdict.method,
        }
        for step in derivation
    ]
    errors = {digits(depth): row for depth, row in derivation.errors.items()}
    return {
        "steps": steps,
        "errors": errors,
        "depth": derivation.depth,
        "conclusion": derivation.conclusion,
    }


def to_csv(profile: Profile) -> str:
    """The whole profile as CSV, with every digit.

    >>> from qfmsym import pauli, redundancy
    >>> print(to_csv(redundancy(pauli([0.5]))))
    frequency,redundancy
    -1/2,1
    0,2
    1/2,1
    """
    return "".join(csv_lines(_require_profile(profile)))


def to_json(profile: Profile) -> str:
    """The whole profile as JSON. Numbers are strings, since JSON readers round long integers.

    >>> from qfmsym import hamming, redundancy
    >>> json.loads(to_json(redundancy(hamming(1))))
    {'total': '4', 'redundancy': {'-1': '1', '0': '2', '1': '1'}}
    """
    return "".join(json_lines(_require_profile(profile)))
