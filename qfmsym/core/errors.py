"""The error types and the stated limits."""

import importlib
import math
import reprlib
from types import ModuleType
from typing import NamedTuple

from qfmsym.core.integers import abridged

MAX_BYTES = 2 * 10**9
"""Work whose predicted memory passes this is refused, unless ``max_bytes=`` raises it."""

MAX_SECONDS = 1800
"""Work that is predicted to take longer is refused too. This limit scales with ``max_bytes``."""

_MAX_MAGNITUDE = 1e60


class QfmsymError(ValueError):
    """Bad input. The message states the rule, the value received and the remedy.

    Every error that this package raises on purpose derives from this one.

    Examples
    --------
    >>> from qfmsym import hamming
    >>> try:
    ...     hamming(0)
    ... except QfmsymError:
    ...     print("refused")
    refused

    See Also
    --------
    TooLarge : The error for work that would pass a limit.
    """


class TooLarge(QfmsymError):
    """The work would pass a stated limit, and was not started.

    Examples
    --------
    >>> from qfmsym import hamming, redundancy
    >>> try:
    ...     redundancy(hamming(10**9))
    ... except TooLarge:
    ...     print("refused")
    refused

    See Also
    --------
    summary : The size and the moments of a profile that is too large to list.
    """


class Cost(NamedTuple):
    """What a piece of work is predicted to need. It comes from a model, never from a clock."""

    bytes: float
    seconds: float = 0.0

    def fits(self, max_bytes: float) -> bool:
        """Tell whether the work stays within ``max_bytes``, and the time that goes with it."""
        return self.bytes <= max_bytes and self.seconds <= _max_seconds(max_bytes)

    def require(
        self, work: str, remedy: str, max_bytes: float = MAX_BYTES, max_seconds: float = math.inf
    ) -> None:
        """Raise `TooLarge` unless the work fits. ``max_seconds`` may tighten the time limit."""
        if self.fits(max_bytes) and self.seconds <= max_seconds:
            return
        if self.bytes > max_bytes:
            need = f"{_size(self.bytes)} of memory"
            limit = _size(max_bytes)
        else:
            need = _hours(self.seconds)
            limit = _hours(min(max_seconds, _max_seconds(max_bytes)))
        raise TooLarge(f"{work} would need about {need}, and the limit is {limit}. {remedy}")


def magnitude(value: float) -> float:
    """Return ``value`` as a float for a cost model, capped so that products never overflow."""
    return float(min(value, _MAX_MAGNITUDE))


def optional(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise QfmsymError(
            f'This needs {module}. In the folder of qfmsym, run: pip install ".[{extra}]"'
        ) from None


class _Brief(reprlib.Repr):
    """This short ``repr`` also copes with integers past Python's int-to-text limit."""

    def repr_int(self, x: int, level: int) -> str:
        return abridged(x)


def shown(value: object) -> str:
    """Return a short ``repr`` for an error message."""
    brief = _Brief()
    brief.maxstring = brief.maxother = 80
    return brief.repr(value)


def _max_seconds(max_bytes: float) -> float:
    return MAX_SECONDS * max(1.0, max_bytes / MAX_BYTES)


def _hours(seconds: float) -> str:
    return f"{seconds / 3600:.2g} hours"


def _size(size: float) -> str:
    """Return a number of bytes as text, in a fitting unit."""
    units = ("bytes", "kB", "MB", "GB", "TB")
    step = int(math.log10(max(size, 1))) // 3
    if step < len(units):
        return f"{size / 1000**step:.3g} {units[step]}"
    if size >= _MAX_MAGNITUDE:
        return f"{size:.0e} bytes or more"
    return f"{size:.0e} bytes"
