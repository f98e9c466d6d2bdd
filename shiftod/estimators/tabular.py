"""What the detectors share that model a table as a whole."""

from typing import Any

from shiftod.core.arrays import Floats, Ints
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.neighbors.unique_rows import find_rows
from shiftod.core.norms import EUCLIDEAN
from shiftod.estimators.base import Detector
from shiftod.estimators.input.checks import check_k, check_numbers, check_threads
from shiftod.estimators.input.memory import check_memory
from shiftod.estimators.input.units import Units


class TableDetector(Detector):
    """Sees the distinct rows in order of value. So order changes no score, and equal rows score alike."""

    def __init__(self, contamination: float | str = "auto") -> None:
        self.contamination = contamination

    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        """Fit on distinct rows, each standing for `counts` rows, and score them."""
        raise NotImplementedError

    def score_queries(self, queries: Floats) -> Floats:
        """Score rows that equal no fitted one."""
        raise NotImplementedError

    def _scratch_rows(self, n_rows: int, width: int) -> int:
        """About the most memory that `fit_points` holds at once, in rows of the table."""
        return 3 * n_rows

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        values = check_numbers(X, self)
        check_k(1, len(values))
        check_memory(values, scratch=self._scratch_rows(*values.shape))
        self._units = Units()
        space = VectorSpace(EUCLIDEAN, check_threads(getattr(self, "n_jobs", -1)))
        reference, inverse = DistinctPoints.of(space, self._units.fit(X, values))
        self._points = reference.points
        return Survey(reference), inverse, self.fit_points(reference.points, reference.counts)

    def _look_up(self, X: Any) -> tuple[Floats, Ints]:
        """New rows as points, and the fitted point that each equals, or -1."""
        queries = self._units.convert(X, check_numbers(X, self, fitting=False))
        return queries, find_rows(self._points, queries)

    def _new_scores(self, X: Any) -> Floats:
        queries, twins = self._look_up(X)
        scores = self._scores[twins]
        if twins.min() < 0:
            scores[twins < 0] = self.score_queries(queries[twins < 0])
        return scores
