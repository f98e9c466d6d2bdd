"""Run short pieces of work on several cores.

A job is cut into pieces, and each thread takes the next piece when it has finished one. Kernels
release the GIL, so plain threads run them side by side. Numba's own `parallel=True` is not used:
it does not survive a fork or calls from two threads, and it holds Ctrl-C back.
"""

import threading
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from functools import cache
from typing import TypeVar

from joblib import cpu_count

from shiftod.runtime.progress import progress

Piece = TypeVar("Piece")

_usable_cores = cache(cpu_count)


class _Worker(threading.local):
    failures: list[BaseException] | None = None  # while this thread works on a piece, the errors of its `run_each`


_worker = _Worker()


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is one core, -1 all, -2 all but one."""
    if n_jobs is None:
        return 1
    return int(n_jobs) if n_jobs > 0 else max(1, _usable_cores() + 1 + int(n_jobs))


def free_threads(threads: int) -> int:
    """How many threads `run_each` would use here. Inside a piece of another `run_each`, that is one."""
    return threads if _worker.failures is None else 1


def spans(total: int, size: int) -> list[slice]:
    """Cut `range(total)` into slices of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def run_each(work: Callable[[Piece], object], pieces: Collection[Piece], threads: int, label: str = "Working") -> None:
    """Call `work` on every piece. The calling thread takes part, and so sees Ctrl-C.

    Calls may nest. Only the outermost that has several pieces starts threads, and the inner
    ones stop as soon as it fails.
    """
    if len(pieces) > 1 and _worker.failures is None:
        _run_on_threads(work, deque(pieces), threads, label)
        return
    for piece in pieces:
        raise_if_cancelled()
        work(piece)


def raise_if_cancelled() -> None:
    """Stop a long piece of work here if another piece has failed, or Ctrl-C was pressed."""
    if _worker.failures:
        raise CancelledError


def _run_on_threads(work: Callable[[Piece], object], waiting: deque[Piece], threads: int, label: str) -> None:
    """Share out the pieces, show their progress, and raise the first error on the calling thread."""
    total = len(waiting)
    failures: list[BaseException] = []

    def take_pieces(report: Callable[[int], None]) -> None:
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

    helpers = [threading.Thread(target=take_pieces, args=[lambda _: None]) for _ in range(min(threads, total) - 1)]
    for helper in helpers:
        helper.start()
    try:
        with progress(label, total) as report:
            take_pieces(report)
            for helper in helpers:
                helper.join()
    except KeyboardInterrupt as interrupt:
        failures.insert(0, interrupt)
    if failures:
        raise failures[0]
