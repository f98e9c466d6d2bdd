"""Run short pieces of work on several cores.

Numba's own `parallel=True` does not survive a fork or calls from two threads, and holds Ctrl-C
back. Plain threads over kernels that release the GIL have none of these faults.
"""

import threading
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from functools import cache
from typing import TypeVar

import numpy as np
from joblib import cpu_count

from shiftod.core.arrays import Ints, Points
from shiftod.runtime.progress import progress

Piece = TypeVar("Piece")

_LINES_PER_PIECE = 2**17
_usable_cores = cache(cpu_count)


class _Worker(threading.local):
    failures: list[BaseException] | None = None  # while a thread has a piece in hand, its team's


_worker = _Worker()


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is one core, -1 all, -2 all but one."""
    if n_jobs is None:
        return 1
    return int(n_jobs) if n_jobs > 0 else max(1, _usable_cores() + 1 + int(n_jobs))


def free_threads(threads: int) -> int:
    """How many threads `run_each` would use here: one, inside another's piece of work."""
    return threads if _worker.failures is None else 1


def spans(total: int, size: int) -> list[slice]:
    """Cut `range(total)` into slices of at most `size`."""
    if 0 < total <= size:  # small jobs come here often
        return [slice(0, total)]
    size = max(1, size)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def run_each(work: Callable[[Piece], object], pieces: Collection[Piece], threads: int, label: str = "Working") -> None:
    """Call `work` on every piece. The calling thread takes part, and so sees Ctrl-C.

    Calls may nest. Only the outermost that has several pieces starts threads, and the inner
    ones stop as soon as it fails.
    """
    if len(pieces) > 1 and _worker.failures is None:
        _run_team(work, deque(pieces), threads, label)
        return
    for piece in pieces:
        check_in()
        work(piece)


def take(lines: Points, places: Ints, threads: int) -> Points:
    """As `lines[places]`, on several cores if that is worth it."""
    if len(places) <= _LINES_PER_PIECE or not isinstance(lines, np.ndarray):
        return lines.take(places, axis=0)
    taken = np.empty((len(places), *lines.shape[1:]), lines.dtype)
    pieces = spans(len(places), _LINES_PER_PIECE)
    # In the default mode, NumPy fills a buffer first.
    run_each(lambda span: lines.take(places[span], axis=0, out=taken[span], mode="clip"), pieces, threads)
    return taken


def check_in() -> None:
    """Stop a long piece of work here if its team has failed or been interrupted."""
    if _worker.failures:
        raise CancelledError


def _run_team(work: Callable[[Piece], object], waiting: deque[Piece], threads: int, label: str) -> None:
    total = len(waiting)
    failures: list[BaseException] = []

    def drain(report: Callable[[int], None]) -> None:
        _worker.failures = failures
        try:
            while not failures:
                try:
                    piece = waiting.popleft()
                except IndexError:
                    return
                work(piece)
                report(total - len(waiting))
        except BaseException as failure:
            failures.append(failure)
        finally:
            _worker.failures = None

    helpers = [threading.Thread(target=drain, args=[lambda _: None]) for _ in range(min(threads, total) - 1)]
    for helper in helpers:
        helper.start()
    try:
        with progress(label, total) as report:
            drain(report)
            for helper in helpers:
                helper.join()
    except KeyboardInterrupt as interrupt:
        failures.insert(0, interrupt)
    if failures:
        raise failures[0]
