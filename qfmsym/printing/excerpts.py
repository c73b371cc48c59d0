"""Long sequences shortened for a screen or an error message."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def excerpt(size: int, limit: int) -> list[int | None]:
    """Return about ``limit`` positions from the start, middle and end. ``None`` marks a gap.

    >>> excerpt(101, 7)
    [0, 1, None, 49, 50, 51, None, 99, 100]
    """
    if size <= limit + 2:
        return list(range(size))
    edge = limit // 3
    reach = (limit - 2 * edge) // 2
    middle = range(size // 2 - reach, size // 2 + reach + 1)
    return [*range(edge), None, *middle, None, *range(size - edge, size)]


def listed(
    items: Sequence[Item], show: Callable[[Item], str], gap: str, limit: int = 12, by: str = ", "
) -> str:
    """Join ``items``, with ``gap`` in place of the middle when there are over ``limit``."""
    if len(items) <= limit:
        return by.join(map(show, items))
    head = [show(items[i]) for i in range(limit // 2)]
    return by.join([*head, gap, show(items[-2]), show(items[-1])])
