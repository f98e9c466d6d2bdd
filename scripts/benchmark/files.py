"""Time `shiftod detect` from command to output on large files, beside another checkout of shiftod.

usage: python -m scripts.benchmark.files [CHECKOUT] [--runs N]

CHECKOUT is a folder with an earlier release, as from `git worktree add`. Each time is the least of the runs.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from scripts.benchmark.inputs import generated

# The input, its rows, the output, and how many times faster than release 0.1.0 it should be.
_JOBS = [("in.csv", 2_000_000, "out.csv", 2), ("in.xlsx", 100_000, "out.csv", 3), ("in.xlsx", 100_000, "out.xlsx", 3)]


def _save(path: Path, n_rows: int) -> None:
    table = pd.DataFrame(generated("blobs", n_rows, 5)[1]().round(4), columns=list("abcde"))
    (table.to_csv if path.suffix == ".csv" else table.to_excel)(path, index=False)


def _seconds(checkout: Path, folder: Path, source: str, out: str) -> tuple[float, float]:
    """On the clock, and on the processors."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "shiftod", "detect", source, "--out", out]
    subprocess.run(command, check=True, capture_output=True, cwd=folder, env=os.environ | {"PYTHONPATH": str(checkout)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", nargs="?", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    checkouts = [Path(__file__).parents[2], *([args.checkout.resolve()] if args.checkout else [])]
    with TemporaryDirectory() as name:
        for source, n_rows, out, target in _JOBS:
            if not (path := Path(name, source)).exists():
                _save(path, n_rows)
            runs = [[_seconds(checkout, Path(name), source, out) for checkout in checkouts] for _ in range(args.runs)]
            ours, *others = np.min(runs, axis=0)
            line = f"{source} ({n_rows:,} x 5) to {out}: {ours[0]:.2f} s, CPU {ours[1]:.2f} s"
            for other in others:
                clock, processors = other / ours
                line += f"; other {other[0]:.2f} s, CPU {other[1]:.2f} s"
                line += f"; {clock:.2f}x, CPU {processors:.2f}x (aim {target}x)"
            print(line, flush=True)


if __name__ == "__main__":
    main()
