"""Where jobs run. A back end calls `emit` with each cell's outcome, from any thread."""

import warnings
from collections.abc import Callable, Iterable

from threadpoolctl import threadpool_limits

from shiftod.experiments.evaluation import Emit, Evaluation, Job

Backend = Callable[[Iterable[Job], Emit], None]


def run_locally(jobs: Iterable[Job], emit: Emit, threads: int) -> None:
    """One job after another, each on all the threads."""
    # The threads are ours to share out, and a threaded BLAS would round by their number.
    with warnings.catch_warnings(), threadpool_limits(1):
        # Other libraries' detectors warn by the thousand, as MCD does of every singular subset.
        warnings.filterwarnings("ignore", module=r"sklearn\.|pyod\.|shiftod\.baselines\.adapter")
        for job in jobs:
            Evaluation(job, threads, emit).run()
