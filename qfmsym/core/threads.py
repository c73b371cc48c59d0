"""Threads for whole pieces of NumPy work, and one BLAS thread for many small matrix products.

More BLAS threads gain nothing there. On a busy machine they wait for one another, and a product of
microseconds then takes milliseconds.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np  # noqa: F401 (its BLAS must be loaded before the controller looks for it)

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_MAX_THREADS = 4
_lock = threading.Lock()
_limits: list[Any] = []  # an entry for each caller inside `one_thread`; the first holds the limit


def shared(
    work: Callable[[Piece], Result], pieces: Sequence[Piece]
) -> Generator[Result, None, None]:
    """Yield ``work`` on each piece in order. Threads share the pieces if there are enough."""
    threads = min(os.cpu_count() or 1, _MAX_THREADS, len(pieces) // 2)
    if threads < 2:
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, pieces)


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread(is_small: bool = True) -> Iterator[None]:
    """Limit BLAS to one thread, if the matrices are small.

    The setting is the whole process's, so the last caller to leave restores it.
    """
    if not is_small:
        yield
        return
    with _lock:
        _limits.append(None if _limits else _controller().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if limit:
                limit.restore_original_limits()
