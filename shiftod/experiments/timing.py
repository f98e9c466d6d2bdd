"""Time a fit in a process of its own, which can be stopped when it passes a cap."""

import signal
import time
import warnings
from concurrent.futures import TimeoutError
from copy import deepcopy
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor

from shiftod.core.arrays import Array

_WARM_ROWS = 600
_REPEAT_SECONDS = 0.5


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # C code may not look at Python's handler for minutes
    warnings.simplefilter("ignore")


def _least_seconds(detector: Any, X: Array, repeats: int) -> float:
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds) < _REPEAT_SECONDS:
        fresh, started = deepcopy(detector), time.perf_counter()
        fresh.fit(X)
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def time_fit(detector: Any, X: Array, time_cap: float) -> dict[str, Any]:
    """The least time of up to five warm fits, or a note that one took longer than the cap."""
    process = get_reusable_executor(1, timeout=10, initializer=_prepare_process)
    warm_rows = max(_WARM_ROWS, getattr(detector, "n_neighbors", 0) + 1)
    process.submit(
        _least_seconds, detector, X[np.linspace(0, len(X) - 1, min(len(X), warm_rows), dtype=int)], 1
    ).result()
    try:
        return {"time": process.submit(_least_seconds, detector, X, 5).result(time_cap)}
    except TimeoutError:
        process.shutdown(kill_workers=True)
        return {"time": time_cap, "capped": True, "note": f"stopped at the cap of {time_cap:g} s"}
