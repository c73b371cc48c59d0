"""A process that does work of unknown length, so that it can be stopped. It is started once and used again.

It is a plain subprocess: a fork is unsafe beside a notebook's threads, and multiprocessing's other ways to start
would run the user's script a second time.
"""

import faulthandler
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import cloudpickle

T = TypeVar("T")

_idle: dict[
    int, list["subprocess.Popen[bytes]"]
] = {}  # by the id of their parent, as a fork must start its own
_lock = threading.Lock()


class Stopped(Exception):
    """Why the work did not finish."""


def _started() -> "subprocess.Popen[bytes]":
    # Its own session keeps Ctrl-C from it; the parent stops it then.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join(
                os.path.abspath(path) for path in map(os.fsdecode, sys.path)
            ),
        },
        start_new_session=True,
    )


def warm_up() -> None:
    """Start it now, so that it loads SymPy while the caller does."""
    with _lock:
        if not (idle := _idle.setdefault(os.getpid(), [])):
            idle.append(_started())


def run(seconds: float | None, function: Callable[..., T], *arguments: Any) -> T:
    """``function(*arguments)``, or `Stopped` after ``seconds``. With ``None`` it runs here, with no limit."""
    if seconds is None:
        return function(*arguments)
    task = cloudpickle.dumps((function, arguments))
    with _lock:
        idle = _idle[os.getpid()] = [
            each for each in _idle.get(os.getpid(), []) if each.poll() is None
        ]
        process = idle.pop() if idle else _started()
    assert process.stdin and process.stdout
    start = time.monotonic()
    try:
        cloudpickle.dump((seconds, task), process.stdin)
        process.stdin.flush()
        answer = cloudpickle.load(process.stdout)
    except BaseException as interruption:
        process.kill()
        with suppress(OSError):
            process.communicate()
        if not isinstance(interruption, EOFError | OSError):
            raise
        is_late = time.monotonic() - start >= seconds
        raise Stopped(
            f"its budget of {seconds:g} s ran out" if is_late else "its process ended"
        ) from None
    with _lock:
        _idle[os.getpid()].append(process)
    failure, result = cloudpickle.loads(answer)
    if failure is not None:
        raise failure
    return result


def _serve() -> None:
    answers, nowhere = os.fdopen(os.dup(1), "wb"), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    import sympy  # noqa: F401

    with suppress(EOFError):  # its parent has ended
        while True:
            seconds, task = cloudpickle.load(sys.stdin.buffer)
            # This watchdog needs no lock, so it also ends a computation that is stuck inside C.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            try:
                function, arguments = cloudpickle.loads(task)
                answer = cloudpickle.dumps((None, function(*arguments)))
            except MemoryError:
                answer = cloudpickle.dumps((Stopped("it ran out of memory"), None))
            except Exception as failure:
                answer = cloudpickle.dumps((failure, None))
            faulthandler.cancel_dump_traceback_later()
            cloudpickle.dump(answer, answers)
            answers.flush()
    os._exit(0)


if __name__ == "__main__":
    from qfmsym.core import worker  # under its own name, so that `Stopped` is the parent's class

    worker._serve()
