"""How well scores rank the outliers. Tied scores are never parted by position."""

from typing import Any

import numpy as np

from shiftod.core.arrays import Flags, Floats

CURVE_STEPS = 40


def ranking_metrics(scores: Floats, is_outlier: Flags) -> dict[str, Any]:
    """AUC, average precision, precision at n and both curves, from one sort of each class.

    The curves hold the false-positive rate and the precision at recalls of 1/40, 2/40 and so on.
    With one class only, none of these is defined.
    """
    outliers, inliers = np.sort(scores[is_outlier]), np.sort(scores[~is_outlier])
    n_outliers, n_inliers = len(outliers), len(inliers)
    if not n_outliers or not n_inliers:
        return {"note": "AUC is undefined: the rows are all of one class"}
    below = inliers.searchsorted(outliers, "left")
    hits, false_alarms = n_outliers - outliers.searchsorted(outliers, "left"), n_inliers - below
    precisions = hits / (hits + false_alarms)

    top = np.concatenate((outliers, inliers[-n_outliers:]))
    cut = np.partition(top, -n_outliers)[-n_outliers]
    tied_outliers = np.count_nonzero(outliers == cut)
    share_of_tie = tied_outliers / (tied_outliers + np.count_nonzero(inliers == cut))
    found = np.count_nonzero(outliers > cut) + (n_outliers - np.count_nonzero(top > cut)) * share_of_tie

    steps = n_outliers + np.arange(1, CURVE_STEPS + 1) * -n_outliers // CURVE_STEPS
    return {
        "auc": float((below.sum() + inliers.searchsorted(outliers, "right").sum()) / (2 * n_outliers * n_inliers)),
        "average_precision": float(precisions.mean()),
        "precision_at_n": float(found / n_outliers),
        "curves": np.stack((false_alarms[steps] / n_inliers, precisions[steps])).astype("<f2").tobytes(),
    }
