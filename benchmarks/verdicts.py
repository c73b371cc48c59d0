"""Verdicts on generated claims, against their known truth. The exit status is 1 if any is wrong.

python benchmarks/verdicts.py 20000 --first-seed 0 --processes 2
"""

import argparse
import sys
import time
from collections import Counter
from functools import partial
from multiprocessing import Pool
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from claims.generator.claims import GeneratorFault, claim_for
from claims.generator.judging import KINDS, judge


def run(seed, seconds):
    """Return the kind of the outcome for a seed, and its description."""
    try:
        claim = claim_for(seed)
    except GeneratorFault as fault:  # this must show, but need not end a long run
        return "not generated", str(fault)
    outcome = judge(claim, seconds)
    return outcome.kind, str(outcome)


def parsed_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int, help="the number of claims")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=20, help="the time budget of each claim")
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("build/verdicts.txt"),
        help="for the wrong, refused and undecided claims",
    )
    return parser.parse_args()


def main():
    arguments = parsed_arguments()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    counts = Counter(dict.fromkeys(KINDS, 0))
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()
    with Pool(arguments.processes) as pool, arguments.output.open("w", encoding="utf-8") as output:
        for kind, description in pool.imap_unordered(
            partial(run, seconds=arguments.seconds), seeds
        ):
            counts[kind] += 1
            if kind not in ("passed", "refuted"):
                print(description, end="\n\n", file=output, flush=True)
            if counts.total() % 100 == 0 or counts.total() == len(seeds):
                summary = ", ".join(f"{count} {name}" for name, count in counts.items())
                print(
                    f"{counts.total()} claims in {time.monotonic() - start:.0f} s: {summary}",
                    flush=True,
                )
    print(f"The wrong, refused and undecided claims are in {arguments.output}.")
    return 1 if counts["wrong"] or counts["not generated"] else 0


if __name__ == "__main__":
    sys.exit(main())
