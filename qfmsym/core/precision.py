"""The working precision, which FLINT and mpmath each keep in one setting for the process."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import flint

Result = TypeVar("Result")

precision_lock = threading.RLock()
"""Hold this while SymPy evaluates a special function, for which it changes mpmath's precision."""


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with balls of this many bits, and restore the precision afterwards.

    Threads take turns. Otherwise one would compute with another's precision, and restore the wrong
    one. Little speed is lost, because FLINT holds Python's global lock as it works.
    """
    with precision_lock, flint.ctx.workprec(bits):  # noqa: TID251
        yield


def refined(
    compute: Callable[[], Result], is_accurate: Callable[[Result], bool], precisions: Iterable[int]
) -> Result:
    """Run ``compute`` at each of the ``precisions`` in turn, until its result is accurate.

    If none is enough, the last result is returned, and the caller decides what it is worth.
    """
    for bits in precisions:
        with working_precision(bits):
            result = compute()
            if is_accurate(result):
                break
    return result
