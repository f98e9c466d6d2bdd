"""Score new rows for PyOD's ECOD and COPOD, each as PyOD scores a row that comes alone.

PyOD ranks a batch among the fitted rows and itself, so a large batch of far rows looks ordinary.
"""

from typing import Any

import numpy as np

from shiftod.core.arrays import Floats
from shiftod.core.scaling import sorted_columns


def ranks_by_tails(detector: Any) -> bool:
    """Tell whether a detector scores new rows as ECOD or COPOD does."""
    return _family(detector) in ("pyod.models.ecod", "pyod.models.copod")


def _family(detector: Any) -> str:
    return getattr(getattr(detector, "decision_function", None), "__module__", "")


def tail_scores(detector: Any, rows: Floats) -> Floats:
    """Sum over the columns minus the log of a row's tail probability, among the fitted rows and that row."""
    scores, size = np.zeros(len(rows)), len(detector.X_train) + 1
    minus_logs = -np.log(np.arange(1, size + 1) / size)  # by the number of fitted values in the tail
    for fitted, values in zip(sorted_columns(detector.X_train), rows.T.copy(), strict=True):
        below = fitted.searchsorted(values)
        up_to = below.copy()
        ties = np.flatnonzero(fitted.take(below, mode="clip") == values)
        up_to[ties] = fitted.searchsorted(values[ties], "right")
        left, right = minus_logs[up_to], minus_logs[size - 1 - below]
        # The third central moment with the row added, from the fitted ones. Only its sign is used.
        mean = fitted[0] + (fitted - fitted[0]).mean()
        squares, gaps = np.square(fitted - mean), values - mean
        added = gaps / size * (gaps**2 * ((size - 1) * (size - 2) / size) - 3 * squares.sum())
        moment = squares @ (fitted - mean) + added
        skewed = left * (moment <= 0) + right * (moment >= 0)
        both = np.maximum(left, right) if _family(detector) == "pyod.models.ecod" else (left + right) / 2
        scores += np.maximum(skewed, both)
    return scores
