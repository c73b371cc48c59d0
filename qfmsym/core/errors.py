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
"""Work that fits in memory but is predicted to take longer is refused too. It scales with ``max_bytes``."""


class QfmsymError(ValueError):
    """Bad input. The message states the rule, the value received and the remedy."""


class TooLarge(QfmsymError):
    """The work would pass a stated limit, and was not started."""


class Cost(NamedTuple):
    """What a piece of work is predicted to need. It comes from a model, never from a clock."""

    bytes: float
    seconds: float = 0.0

    def fits(self, max_bytes: float) -> bool:
        return self.bytes <= max_bytes and self.seconds <= _max_seconds(max_bytes)

    def require(
        self, work: str, remedy: str, max_bytes: float = MAX_BYTES, max_seconds: float = math.inf
    ) -> None:
        """Raise `TooLarge` unless the work fits. ``max_seconds`` is a tighter limit than the usual one."""
        if self.fits(max_bytes) and self.seconds <= max_seconds:
            return
        if self.bytes > max_bytes:
            need, limit = f"{_size(self.bytes)} of memory", _size(max_bytes)
        else:
            need, limit = (
                f"{self.seconds / 3600:.2g} hours",
                f"{min(max_seconds, _max_seconds(max_bytes)) / 3600:.2g} hours",
            )
        raise TooLarge(f"{work} would need about {need}, and the limit is {limit}. {remedy}")


def magnitude(value: float) -> float:
    """``value`` as a float for a cost model, capped so that products of a few never overflow."""
    return float(min(value, 1e60))


def optional(module: str, extra: str) -> ModuleType:
    """A module that comes with an extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise QfmsymError(
            f'This needs {module}. In the folder of qfmsym, run: pip install ".[{extra}]"'
        ) from None


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return abridged(x)


def shown(value: object) -> str:
    """A short ``repr`` for an error message."""
    brief = _Brief()
    brief.maxstring = brief.maxother = 80
    return brief.repr(value)


def _max_seconds(max_bytes: float) -> float:
    return MAX_SECONDS * max(1.0, max_bytes / MAX_BYTES)


def _size(size: float) -> str:
    units = ("bytes", "kB", "MB", "GB", "TB")
    step = int(math.log10(max(size, 1))) // 3
    if step < len(units):
        return f"{size / 1000**step:.3g} {units[step]}"
    return f"{size:.0e} bytes" + (" or more" if size >= magnitude(math.inf) else "")
