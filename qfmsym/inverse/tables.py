"""A profile or a target as users give it: a mapping, an array from −K to K, or a pair (frequencies, values)."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.numbers.reading import as_list, is_tuple

T = TypeVar("T")


def columns(given: Any, role: str) -> tuple[list[Any], list[Any]]:
    """The frequencies and their values."""
    if hasattr(given, "items") and not hasattr(given, "columns"):  # a pandas Series is no Mapping
        if not (pairs := list(given.items())):
            raise QfmsymError(f"The {role} is empty.")
        return [omega for omega, _ in pairs], [value for _, value in pairs]
    if isinstance(given, str) or not (isinstance(given, Sequence) or is_tuple(given)):
        raise QfmsymError(
            f"A {role} maps frequencies to values, as qf.redundancy(encoding) does; got {shown(given)}."
        )
    if (
        len(given) == 2
        and all(is_tuple(each) or isinstance(each, range) for each in given)
        and len(given[0]) == len(given[1])
    ):
        return as_list(given[0], "frequency"), as_list(given[1], "value")
    if len(values := as_list(given, "value")) % 2 == 0 or any(map(is_tuple, values)):
        raise QfmsymError(
            f"An array as a {role} has one number for each frequency from −K to K, so its length is odd; "
            f"got {shown(given)}. For other frequencies, use a mapping."
        )
    return list(range(-(len(values) // 2), len(values) // 2 + 1)), values


def by_key(keys: Sequence[int], values: Sequence[T], name: Callable[[int], Any]) -> dict[int, T]:
    """The values other than 0. ``name`` gives the frequency of a key."""
    table: dict[int, T] = {}
    for key, value in zip(keys, values):
        if key in table:
            raise QfmsymError(f"The frequency {name(key)} is given twice.")
        table[key] = value
    return {key: value for key, value in table.items() if value}


def require_symmetric(
    table: Mapping[int, Any], role: str, name: Callable[[int], Any], slack: Any = 0
) -> None:
    for key, value in table.items():
        if (
            value != (other := table.get(-key, 0))
            and abs(Fraction(value) - Fraction(other)) > slack
        ):
            raise QfmsymError(
                f"The {role} is not symmetric: it has {shown(value)} at {name(key)} and {shown(other)} at "
                f"{name(-key)}. Every encoding has r(−ω) = r(ω), so give both signs alike."
            )
