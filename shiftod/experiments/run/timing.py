"""Time a fit in a process of its own, which can be stopped when it passes a cap."""

import signal
import threading
import time
import warnings
from concurrent.futures import TimeoutError
from copy import deepcopy
from typing import Any

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from shiftod.core.arrays import Array

_WARM_ROWS = 600
_REPEAT_SECONDS = 0.5

_lock = threading.Lock()  # a worker's threads take turns, or each would time the other
_processes: list[ProcessPoolExecutor] = []  # at most one


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # C code may not look at Python's handler for minutes
    warnings.simplefilter("ignore")


def _least_seconds(detector: Any, X: Array, repeats: int, threads: int) -> float:
    seconds: list[float] = []
    with threadpool_limits(threads):
        while len(seconds) < repeats and sum(seconds) < _REPEAT_SECONDS:
            fresh, started = deepcopy(detector), time.perf_counter()
            fresh.fit(X)
            seconds.append(time.perf_counter() - started)
    return min(seconds)


def stop_timing() -> None:
    """End the process, so that the next timing imports the code as it is then."""
    while _processes:
        _processes.pop().shutdown(kill_workers=True)


def time_fit(detector: Any, X: Array, threads: int, time_cap: float) -> dict[str, Any]:
    """The least time of up to five warm fits, or a note that one took longer than the cap."""
    warm_rows = max(_WARM_ROWS, (getattr(detector, "n_neighbors", None) or 0) + 1)
    warm = X[np.linspace(0, len(X) - 1, min(len(X), warm_rows), dtype=int)]
    with _lock:
        if not _processes:
            _processes.append(ProcessPoolExecutor(1, timeout=10, initializer=_prepare_process))
        try:
            _processes[0].submit(_least_seconds, detector, warm, 1, threads).result()
            return {"time": _processes[0].submit(_least_seconds, detector, X, 5, threads).result(time_cap)}
        except Exception as error:
            stop_timing()  # it is still fitting, or may have died
            if not isinstance(error, TimeoutError):
                raise
    return {"time": time_cap, "capped": True, "note": f"stopped at the cap of {time_cap:g} s"}
