"""Where jobs run. A back end calls `emit` with each cell's outcome, from any thread."""

import inspect
import pickle
import sys
import sysconfig
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from shiftod.errors import InputError
from shiftod.experiments.evaluation import Emit, Evaluation, Job, Outcome, outcome_of
from shiftod.experiments.provenance import own_code

Backend = Callable[[Iterable[Job], Emit], None]

_TASKS_PER_THREAD = 3  # in flight, so that a huge sweep never sits in the scheduler's memory


def _hush_libraries() -> None:
    """Other libraries' detectors warn by the thousand, as MCD does of every singular subset."""
    warnings.filterwarnings("ignore", module=r"sklearn\.|pyod\.|shiftod\.baselines\.adapter")


def run_locally(jobs: Iterable[Job], emit: Emit, threads: int) -> None:
    """One job after another, each on all the threads."""
    # The threads are ours to share out, and a threaded BLAS would round by their number.
    with warnings.catch_warnings(), threadpool_limits(1):
        _hush_libraries()
        for job in jobs:
            Evaluation(job, threads, emit).run()


@cache
def _prepare_worker() -> None:
    _hush_libraries()
    threadpool_limits(1)


def _evaluate_remotely(pickled_job: bytes, code: str) -> list[Outcome]:
    if code != own_code():
        raise InputError("A worker has another version of shiftod. Install the same one everywhere.")
    _prepare_worker()
    outcomes: list[Outcome] = []
    Evaluation(pickle.loads(pickled_job), 1, outcomes.append).run()
    return outcomes


def _split(job: Job, most: int) -> list[Job]:
    """Deal a job's cells out, keeping together those with one k, which share their shifts."""
    groups: dict[Any, list[str]] = defaultdict(list)
    for key, cell in job.cells.items():
        groups[str(cell.recipe.setting("n_neighbors") or key)].append(key)
    hands = [list(groups.values())[start::most] for start in range(min(most, len(groups)))]
    return [Job(job.data, {key: job.cells[key] for group in hand for key in group}) for hand in hands]


def _pack(job: Job) -> bytes:
    """Pickle a job. A user's own class goes by value, as workers need not have its file."""
    import cloudpickle

    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    for kind in {cell.recipe.kind for cell in job.cells.values()}:
        for base in getattr(kind, "__mro__", [kind]):
            module = sys.modules.get(base.__module__)
            is_loose = module and hasattr(module, "__file__") and not inspect.getfile(module).startswith(installed)
            if is_loose and not base.__module__.startswith("shiftod"):
                cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(job))


def run_on_dask(jobs: Iterable[Job], emit: Emit, address: str) -> None:
    """Send each job, rows included, to a Dask scheduler. It runs a lost worker's tasks again."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("A scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would be lost with a worker
        threads = max(2, sum(client.nthreads().values()))
        running = as_completed(loop=client.loop)
        keys: dict[Any, list[str]] = {}

        def collect(down_to: int) -> None:
            while len(keys) > down_to:
                future = next(running)
                cells = keys.pop(future.key)
                try:
                    outcomes = future.result()
                except Exception as error:
                    outcomes = [outcome_of(key, error) for key in cells]
                for outcome in outcomes:
                    emit(outcome)

        for job in jobs:
            for part in _split(job, threads):
                future = client.submit(_evaluate_remotely, _pack(part), own_code(), pure=False)
                keys[future.key] = list(part.cells)
                running.add(future)
                collect(_TASKS_PER_THREAD * threads)
        collect(0)
