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
    """Sum over the columns the surprise of a row's tail probability, among the fitted rows and that row."""
    scores, size = np.zeros(len(rows)), len(detector.X_train) + 1
    for fitted, values in zip(sorted_columns(detector.X_train), rows.T, strict=True):
        left = -np.log((fitted.searchsorted(values, "right") + 1) / size)
        right = -np.log((size - fitted.searchsorted(values)) / size)
        # The third central moment with the row added, by Pébay's update. Only its sign is used.
        mean = fitted[0] + (fitted - fitted[0]).mean()
        offsets, gaps = fitted - mean, values - mean
        moment = (offsets**3).sum() + gaps * (gaps**2 * (size - 1) * (size - 2) / size - 3 * offsets @ offsets) / size
        skewed = left * (moment <= 0) + right * (moment >= 0)
        both = np.maximum(left, right) if _family(detector) == "pyod.models.ecod" else (left + right) / 2
        scores += np.maximum(skewed, both)
    return scores
