"""Find out whether another library's detector scores each row for itself, as `Adapter` needs it to.

Some score the rows of a call against each other, and some read them as a sequence. Neither says so.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from shiftod.core.arrays import Floats, Ints

Scorer = Callable[[Floats], Floats]

_PROBE_ROWS = 63  # with one more they fill a network's batches, some of which fail on a single row
_FAR = 10  # in ranges of a column
_ROUNDING = 1e-4  # networks compute in float32, which rounds a row differently in another batch


def _parts(detector: Any) -> Iterator[Any]:
    """A detector, and the estimators that it is made of at any depth."""
    if isinstance(detector, list | tuple):
        for item in detector:
            yield from _parts(item)
    elif hasattr(detector, "fit") and not isinstance(detector, type):
        yield detector
        if hasattr(detector, "get_params"):
            yield from _parts([value for name, value in vars(detector).items() if not name.endswith("_")])


def time_series_part(detector: Any) -> str | None:
    """The name of one of PyOD's time-series detectors, if that is what a detector is or holds.

    They are known by their modules. Behaviour cannot tell: some score no new rows, and to compare two fits
    would also catch every seeded detector that draws rows by position.
    """
    for part in _parts(detector):
        if any(base.__module__.startswith("pyod.models.ts_") for base in type(part).__mro__):
            return type(part).__name__
    return None


def probe_rows(rows: Floats) -> Floats:
    """A small batch, spread over the fitted rows."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _PROBE_ROWS)).astype(int)]


def _differ(score: Scorer, batch: Floats, other: Floats, shared: Ints) -> bool:
    """Tell whether the rows `batch[shared]`, with which `other` begins, score differently in the two."""
    first, second = score(batch.copy()), score(other.copy())[: len(shared)]
    tolerance = _ROUNDING * np.median(np.abs(first - np.median(first)))
    if np.allclose(first[shared], second, _ROUNDING, tolerance, equal_nan=True):
        return False
    noise = np.abs(score(batch.copy()) - first).max()  # a detector may draw random numbers as it scores
    return not np.allclose(first[shared], second, _ROUNDING, tolerance + 5 * noise, equal_nan=True)


def depends_on_order(score: Scorer, rows: Floats) -> bool:
    """Tell whether the results for some rows change when they are shuffled."""
    order = np.random.default_rng(0).permutation(len(rows))
    try:
        return _differ(score, rows, rows[order], order)
    except Exception:  # it may score no new rows at all, which a fit does not need
        return False


def depends_on_batch(score: Scorer, rows: Floats) -> bool:
    """Tell whether a row's score changes with the other rows of the call."""
    half = np.arange(len(rows))[::-2]
    far = rows + _FAR * np.maximum(np.ptp(rows, axis=0), 1e-3 * np.abs(rows).max(axis=0))
    try:  # a far row alone, and then among its like
        batch, shared = np.vstack([rows, far[len(far) // 2]]), np.append(half, len(rows))
        return _differ(score, batch, np.vstack([batch[shared], far[half]]), shared)
    except Exception:  # a step may take only the values that it was fitted on
        return _differ(score, rows, rows[half], half)
