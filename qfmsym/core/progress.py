"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Give a function that takes the fraction done, and shows it once the work has taken a while.

    A terminal gets a bar, and any other stream a line for each tenth.
    """
    start = time.monotonic()
    bar = None
    next_line = 0.0

    def report(fraction: float) -> None:
        nonlocal bar, next_line
        if time.monotonic() - start < _QUIET_SECONDS:
            return
        if not sys.stderr.isatty():
            if fraction >= next_line:
                print(f"{description}: {fraction:.0%}", file=sys.stderr, flush=True)
                next_line = fraction + 0.1
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            cleanup.enter_context(bar)
            bar.add_task(description, total=1)
        bar.update(bar.task_ids[0], completed=fraction)

    with ExitStack() as cleanup:
        yield report
