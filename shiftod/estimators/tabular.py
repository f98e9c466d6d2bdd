"""The base class of the detectors that model a table as a whole."""

from typing import Any

from shiftod.core.arrays import Floats, Ints
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.neighbors.unique_rows import find_rows
from shiftod.estimators.detector import Detector
from shiftod.estimators.input.checks import check_k, check_threads
from shiftod.estimators.input.encodings import encoding_for
from shiftod.estimators.input.memory import check_memory


class TableDetector(Detector):
    """The base class for a detector that models a table of numbers as a whole.

    A subclass writes two hooks: `fit_points` for the fitted rows, and `score_queries` for new ones. This class
    checks the input, collapses equal rows into one *point*, and sets the threshold. The hooks see the points in
    order of value, so the order of the rows changes no score.

    A subclass with parameters of its own lists them in `__init__` beside `contamination`, and checks them in
    `check_settings`.

    Parameters
    ----------
    $contamination

    Attributes
    ----------
    $scores
    $columns

    Notes
    -----
    The hooks get the values of X as they are, unless float64 could not measure them. Integers beyond 2**53 lose
    their column's common offset first. If a value is beyond 1e90 or within 1e-90 of 0, all are divided by one power
    of two, so that their squares exist. Fitted and new rows are converted alike.

    Examples
    --------
    >>> import numpy as np
    >>> from shiftod.estimators.tabular import TableDetector
    >>> class FarFromMean(TableDetector):
    ...     def fit_points(self, points, counts):
    ...         self.mean_ = np.average(points, axis=0, weights=counts)
    ...         return self.score_queries(points)
    ...
    ...     def score_queries(self, queries):
    ...         return np.linalg.norm(queries - self.mean_, axis=1)
    >>> FarFromMean().fit([[0], [0], [2], [10]]).decision_scores_
    array([3., 3., 1., 7.])
    """

    def __init__(self, contamination: float | str = "auto") -> None:
        self.contamination = contamination

    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        """Fit on the distinct rows, and score them.

        This is a hook, which `fit` calls. It may write into the arrays that it is given.

        Parameters
        ----------
        points : ndarray of shape (n_points, n_columns)
            The distinct rows, in order of value.
        counts : ndarray of shape (n_points,)
            How many rows each point stands for.

        Returns
        -------
        ndarray of shape (n_points,)
            The scores. Higher is more outlying.
        """
        raise NotImplementedError(f"{type(self).__name__} has no fit_points.")

    def score_queries(self, queries: Floats) -> Floats:
        """Score new rows that equal no fitted row.

        This is a hook, which `decision_function` calls. It may write into the array that it is given.

        Parameters
        ----------
        queries : ndarray of shape (n_queries, n_columns)
            The new rows.

        Returns
        -------
        ndarray of shape (n_queries,)
            The scores. Higher is more outlying.
        """
        raise NotImplementedError(f"{type(self).__name__} has no score_queries.")

    def _scratch_rows(self, n_rows: int, width: int) -> int:
        """About the most memory that `fit_points` holds at once, in rows of the table."""
        return 3 * n_rows

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        self._units = encoding_for("euclidean", check_threads(getattr(self, "n_jobs", -1)))
        rows = self._units.convert(X, self, fitting=True)
        check_k(1, len(rows))
        check_memory(rows, scratch=len(rows) + self._scratch_rows(*rows.shape))
        reference, inverse = DistinctPoints.of(self._units.space, rows)
        self._points = reference.points
        return Survey(reference), inverse, self.fit_points(reference.points.copy(), reference.counts.copy())

    def _new_scores(self, X: Any) -> Floats:
        queries = self._units.convert(X, self, fitting=False)
        ids = find_rows(self._points, queries)
        scores = self._scores[ids]
        if ids.min() < 0:
            scores[ids < 0] = self.score_queries(queries[ids < 0])
        return scores
