"""Whole processes: a first profile against importing SymPy, and the ledger."""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path

from timing import header, row, seconds


def duration(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def first_profile():
    header("A first profile, import included", "encoding", "qfmsym", "import sympy", "time ratio")
    for encoding in ("arithmetic(5, 4)", "Encoding([0, 1, 4, 9], 3)", "pauli([0.5, 1.5], 2)"):
        programs = f"import qfmsym as qf; print(qf.redundancy(qf.{encoding}))", "import sympy"
        ours, theirs = map(
            statistics.median,
            zip(*([duration("-c", each) for each in programs] for _ in range(21))),
        )
        row(encoding, seconds(ours), seconds(theirs), f"{ours / theirs:.2f}")


def checks():
    header("qfmsym verify", "claims", "time")
    formula = "--formula", r"\binom{2L}{L-\omega}", "0", "1"
    for name, arguments in (("the whole ledger", ()), ("one formula for r_ω", formula)):
        row(name, seconds(duration("-m", "qfmsym.cli", "verify", *arguments)))


if __name__ == "__main__":
    compileall.compile_dir(
        Path(__file__).parents[1] / "qfmsym", quiet=1
    )  # as pip has done for SymPy
    first_profile()
    checks()
