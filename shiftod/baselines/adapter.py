"""Run any PyOD or scikit-learn detector under this package's rules."""

from copy import deepcopy
from typing import Any

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.errors import InputError
from shiftod.estimators.checks import check_count, check_k
from shiftod.estimators.tabular import TableDetector


class Adapter(TableDetector):
    """Wraps a detector so that higher is more outlying, and the order of rows changes no score.

    Args:
        detector: A PyOD detector, a scikit-learn one, or any object whose `fit(X)` sets
            `decision_scores_`. A copy is fitted, on the rows sorted by value.
        contamination: As for `NeighborDetector`.
        max_rows: With more rows than this, fit on a sample of this size, and score the rest as new rows.
        random_state: The seed of that sample.

    >>> from pyod.models.iforest import IForest
    >>> Adapter(IForest(random_state=0), contamination=0.2).fit_predict([[0], [1], [2], [3], [50]])
    array([0, 0, 0, 0, 1])
    """

    def __init__(
        self, detector: Any, contamination: float | str = "auto", max_rows: int | None = None, random_state: int = 0
    ) -> None:
        self.detector = detector
        self.contamination = contamination
        self.max_rows = max_rows
        self.random_state = random_state

    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        rows = self._units.restore(points).repeat(counts, axis=0)
        if isinstance(k := getattr(self.detector, "n_neighbors", None), int):
            check_k(k, len(rows))
        if isinstance(self.detector, type) or not hasattr(self.detector, "fit"):
            raise InputError(f"Adapter takes a detector object, such as IForest(), not {self.detector!r}.")
        owners = np.arange(len(points)).repeat(counts)
        if self.max_rows is not None and len(rows) > check_count("max_rows", self.max_rows, 2):
            sample = np.sort(np.random.default_rng(self.random_state).choice(len(rows), self.max_rows, replace=False))
            rows, owners = rows[sample], owners[sample]
        self.detector_ = deepcopy(self.detector)
        self.detector_.fit(rows)
        fitted, firsts = np.unique(owners, return_index=True)
        scores = np.full(len(points), np.nan)
        scores[fitted] = self._fitted_scores(rows)[firsts]
        if len(fitted) < len(points):
            scores[np.isnan(scores)] = self.score_queries(points[np.isnan(scores)])
        return scores

    def score_queries(self, queries: Floats) -> Floats:
        return self._ask(self._units.restore(queries))

    def _fitted_scores(self, rows: Floats) -> Floats:
        # Scoring the fitted rows as new ones would count each as its own neighbour.
        if hasattr(self.detector_, "decision_scores_"):
            return self._checked(self.detector_.decision_scores_, rows)
        if hasattr(self.detector_, "negative_outlier_factor_"):
            return self._checked(-self.detector_.negative_outlier_factor_, rows)
        return self._ask(rows)

    def _ask(self, rows: Floats) -> Floats:
        detector = self.detector_
        if hasattr(detector, "decision_scores_") and hasattr(detector, "decision_function"):
            return self._checked(detector.decision_function(rows), rows)
        if hasattr(detector, "score_samples"):  # scikit-learn's sign: higher is more normal
            return self._checked(-detector.score_samples(rows), rows)
        raise InputError(
            f"{type(detector).__name__} gives no scores for these rows. Its fit must set decision_scores_, "
            "and new rows need decision_function; or give it score_samples."
        )

    def _checked(self, scores: Any, rows: Floats) -> Floats:
        scores = np.asarray(scores, float).ravel()
        if len(scores) != len(rows) or not np.isfinite(scores).all():
            finite = np.isfinite(scores).sum()
            raise InputError(f"{type(self.detector).__name__} gave {finite} finite scores for {len(rows)} rows.")
        return scores
