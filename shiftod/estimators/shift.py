"""Mean-shift and medoid-shift outlier detection and filtering.

Yang, Rahardja and Fränti, "Mean-shift outlier detection and filtering", Pattern Recognition 115
(2021). All rows shift at once, where the authors' program updates them in place, one by one.
"""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from shiftod.core.arrays import Array, Floats, Points
from shiftod.core.neighbors.graphs import sum_over
from shiftod.core.neighbors.survey import Survey
from shiftod.core.scores.shifting import LARGEST_KEPT_INDEX, Center, follow
from shiftod.errors import NotApplicableError, unknown
from shiftod.estimators.base import NeighborDetector, NeighborEstimator, forget
from shiftod.estimators.input.checks import check_count
from shiftod.estimators.input.encodings import encoding_for
from shiftod.estimators.reasons import column_names, column_reasons, string_reasons
from shiftod.estimators.workspace import Workspace


class _Shifter(NeighborEstimator):
    """Shifts the fitted rows, and new rows against them."""

    n_iter: int
    center: Center
    _rereads_search = False

    def check_settings(self) -> None:
        check_count("n_iter (iterations)", self.n_iter)
        if self.center not in ("mean", "medoid"):
            raise unknown("center", self.center, ["mean", "medoid"])
        if self.center == "mean" and not encoding_for(self.metric).has_means:
            raise NotApplicableError(
                f'There is no mean under metric="{self.metric}". Use DOD, DODPlus or ShiftFilter(center="medoid").'
            )

    def _scratch_rows(self, n_rows: int, k: int, threads: int) -> int:
        # Each shift keeps its rows, and their index unless that is large. Medoids coincide, so they are fewer.
        return int(self.n_iter * n_rows * (2.7 if self.center == "mean" and n_rows <= LARGEST_KEPT_INDEX else 1.5))

    def _shift(self, work: Workspace) -> None:
        shifts = work.shifts(self.center, self.n_iter)
        self._references, self._ends = list(shifts.references), shifts.ends()

    def _follow(self, survey: Survey) -> Points:
        return follow(survey, self._references, self.n_neighbors_, self.center)

    def _shift_new(self, X: Any) -> Array:
        decode = self._encoding.decode
        return self._for_new_rows(X, lambda survey: decode(self._follow(survey)), decode(self._ends))


class ShiftDetector(_Shifter, NeighborDetector):
    """Scores a row by how far it is from where it ends up.

    Args:
        n_neighbors: k. "auto" is a third of the rows, from 1 to 30.
        n_iter: How many times to shift.
        metric: "euclidean", "manhattan" or "cosine"; for medoids also "levenshtein" or "precomputed".
        contamination: The share of rows to flag, or a rule: "auto", "sd" or "2t".
        n_jobs: How many cores to use; -1 for all. It changes no result.
    """

    adds_neighbors: ClassVar[bool] = False

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        n_iter: int = 3,
        metric: str = "euclidean",
        contamination: float | str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(n_neighbors, metric, contamination, n_jobs)
        self.n_iter = n_iter

    @property
    def shifted_(self) -> Array:
        """Where each fitted row ended up."""
        check_is_fitted(self, "labels_")
        return self._encoding.decode(self._ends.take(self._inverse, axis=0))

    def explain(self, X: Any = None) -> list[str]:
        """Give a reason for each fitted row, or for each row of X: the columns that moved most, or where it moved.

        >>> MOD(n_neighbors=2, n_iter=1).fit([[0, 5], [1, 5], [2, 5], [9, 5]]).explain()[-1]
        'x0 9, similar rows 1.5'
        """
        check_is_fitted(self, "labels_")
        ends = self.shifted_ if X is None else self._shift_new(X)
        if self.metric == "precomputed":
            return [f"moved to row {row}" for row in ends]
        points = self._reference.points.take(self._inverse, axis=0) if X is None else self._encoding.encode(X, self)
        rows = self._encoding.decode(points)
        if rows.ndim == 1:
            return string_reasons(rows, ends)
        return column_reasons(rows, ends, rows - ends, column_names(self, rows.shape[1]))

    def score_points(self, work: Workspace) -> Floats:
        self._shift(work)
        self._moves = work.reference.space.distances(work.reference.points, self._ends)
        return self._score(self._moves, work.survey, work.k)

    def score_queries(self, survey: Survey) -> Floats:
        moves = survey.reference.space.distances(survey.points, self._follow(survey))
        return self._score(moves, survey, self.n_neighbors_)

    def _score(self, moves: Floats, survey: Survey, k: int) -> Floats:
        if self.adds_neighbors:
            moves = moves + sum_over(self._moves, survey.rows.neighbors, k)
        return moves if (unit := survey.reference.space.unit) == 1 else moves * unit


class MOD(ShiftDetector):
    """Mean-shift outlier detector: rows move to the mean of their neighbours.

    See `ShiftDetector` for the parameters.

    >>> MOD(n_neighbors=2, n_iter=1).fit([[0], [1], [2], [9]]).decision_scores_
    array([1.5, 0. , 1.5, 7.5])
    """

    center: Center = "mean"


class DOD(ShiftDetector):
    """Medoid-shift outlier detector: rows move to the most central of their neighbours.

    See `ShiftDetector` for the parameters.

    >>> DOD(n_neighbors=3, n_iter=1).fit([[0], [1], [2], [9]]).decision_scores_
    array([2., 1., 1., 8.])
    """

    center: Center = "medoid"


class MODPlus(MOD):
    """MOD+: a row's MOD score plus those of its neighbours in the original data.

    >>> MODPlus(n_neighbors=2, n_iter=1).fit([[0], [1], [2], [9]]).decision_scores_
    array([3., 3., 3., 9.])
    """

    adds_neighbors = _rereads_search = True


class DODPlus(DOD):
    """DOD+: a row's DOD score plus those of its neighbours in the original data."""

    adds_neighbors = _rereads_search = True


class ShiftFilter(OneToOneFeatureMixin, TransformerMixin, _Shifter):
    """Cleans data by moving every row to the centre of its neighbours, a few times over.

    `center` is "mean" or "medoid". See `ShiftDetector` for the other parameters.

    >>> ShiftFilter(n_neighbors=2, n_iter=1).fit_transform([[0], [1], [2], [9]]).ravel()
    array([1.5, 1. , 0.5, 1.5])
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        n_iter: int = 3,
        center: Center = "mean",
        metric: str = "euclidean",
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_iter = n_iter
        self.center = center
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Shift the rows of X, into `shifted_`. `y` is ignored."""
        forget(self, "shifted_")
        work, inverse = self._prepare(X)
        self._shift(work)
        self.shifted_ = self._encoding.decode(self._ends.take(inverse, axis=0))
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        """Fit, and give the shifted rows."""
        return self.fit(X).shifted_.copy()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns, which for strings and precomputed distances are one."""
        check_is_fitted(self, "shifted_")
        return (
            np.array(["shifted"], object) if self.shifted_.ndim == 1 else super().get_feature_names_out(input_features)
        )

    def transform(self, X: Any) -> Array:
        """Shift new rows against the fitted ones. A row equal to a fitted row ends where that did."""
        check_is_fitted(self, "shifted_")
        return self._shift_new(X)
