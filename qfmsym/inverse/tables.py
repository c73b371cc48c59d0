"""Reading a profile or a target in the forms that users give it."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from numpy.typing import ArrayLike

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.types import Frequency, Scalar
from qfmsym.encoding.numbers.reading import as_list, is_tuple

_Numbers: TypeAlias = Sequence[Scalar] | ArrayLike

ProfileLike: TypeAlias = Mapping[Any, Scalar] | _Numbers | tuple[_Numbers, _Numbers]
"""Values by frequency: a mapping, an array from −K to K, or a pair (frequencies, values)."""

Columns: TypeAlias = tuple[list[Any], list[Any]]
"""Frequencies and their values, not yet read as numbers."""

T = TypeVar("T")


def _is_pair_of_columns(given: Sequence[Any]) -> bool:
    if len(given) != 2:
        return False
    are_lists = all(is_tuple(column) or isinstance(column, range) for column in given)
    return are_lists and len(given[0]) == len(given[1])


def columns(given: Any, role: str) -> Columns:
    """Return the frequencies and the values of a `ProfileLike`, and refuse anything else."""
    # A pandas Series has items but is no Mapping. A DataFrame has columns too.
    if hasattr(given, "items") and not hasattr(given, "columns"):
        pairs = list(given.items())
        if not pairs:
            raise QfmsymError(f"The {role} is empty.")
        return [omega for omega, _ in pairs], [value for _, value in pairs]
    if isinstance(given, str) or not (isinstance(given, Sequence) or is_tuple(given)):
        raise QfmsymError(
            f"A {role} maps frequencies to values, as qf.redundancy(encoding) does; "
            f"got {shown(given)}."
        )
    if _is_pair_of_columns(given):
        return as_list(given[0], "frequency"), as_list(given[1], "value")
    values = as_list(given, "value")
    if len(values) % 2 == 0 or any(map(is_tuple, values)):
        raise QfmsymError(
            f"An array as a {role} has one number for each frequency from −K to K, so its length "
            f"is odd; got {shown(given)}. For other frequencies, use a mapping."
        )
    top = len(values) // 2
    return list(range(-top, top + 1)), values


def by_key(
    keys: Sequence[int], values: Sequence[T], frequency_of: Callable[[int], Frequency]
) -> dict[int, T]:
    """Return the values other than 0 by their keys, and refuse a key that is given twice."""
    table: dict[int, T] = {}
    for key, value in zip(keys, values):
        if key in table:
            raise QfmsymError(f"The frequency {frequency_of(key)} is given twice.")
        table[key] = value
    return {key: value for key, value in table.items() if value}


def require_symmetric(
    table: Mapping[int, float | Fraction],
    role: str,
    frequency_of: Callable[[int], Frequency],
    slack: int | Fraction = 0,
) -> None:
    """Refuse a table whose values at ω and −ω differ by more than ``slack``."""
    for key, value in table.items():
        opposite = table.get(-key, 0)
        if value != opposite and abs(Fraction(value) - Fraction(opposite)) > slack:
            raise QfmsymError(
                f"The {role} is not symmetric: it has {shown(value)} at {frequency_of(key)} and "
                f"{shown(opposite)} at {frequency_of(-key)}. Every encoding has r(−ω) = r(ω), so "
                "give both signs alike."
            )
