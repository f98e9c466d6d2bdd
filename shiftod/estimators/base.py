"""What all detectors share, and what all estimators that search for neighbours share."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shiftod.core.arrays import Array, Floats, Ints
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.estimators.auto_threshold import auto_threshold
from shiftod.estimators.input.checks import check_k, check_threads
from shiftod.estimators.input.encodings import encoding_for
from shiftod.estimators.input.memory import check_memory
from shiftod.estimators.thresholds import check_contamination, find_threshold
from shiftod.estimators.workspace import Workspace
from shiftod.runtime.threads import spans, take

_NEW_ENTRIES_AT_ONCE = 2**22
_ENTRIES_WORTH_KEEPING = 2**18  # keeping so few neighbours costs less than the threshold's own search


def forget(estimator: BaseEstimator, *names: str) -> None:
    """Drop an older fit's attributes. They would double the memory, and outlive a fit that fails."""
    for name in names:
        vars(estimator).pop(name, None)


class Detector(BaseEstimator):
    """An outlier detector with PyOD's attributes and signs.

    Attributes:
        decision_scores_: The fitted rows' scores. Higher is more outlying.
        threshold_: The score above which a row is an outlier.
        labels_: 1 for each fitted row that is an outlier, else 0.
    """

    contamination: float | str

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the rows of X. `y` is ignored."""
        check_contamination(self.contamination)
        forget(self, "labels_", "decision_scores_", "_reference", "_inverse", "_scores")
        survey, self._inverse, self._scores = self._fit(X)
        self._reference = survey.reference
        self.decision_scores_ = take(self._scores, self._inverse, self._reference.space.threads)
        if self.contamination == "auto":
            self.threshold_ = auto_threshold(survey, self._scores)
        else:
            self.threshold_ = find_threshold(self.decision_scores_, self.contamination)
        self.labels_ = self._label(self.decision_scores_)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Score new rows against the fitted ones. A row equal to a fitted row gets that row's score."""
        check_is_fitted(self, "labels_")
        return self._new_scores(X)

    def predict(self, X: Any) -> Ints:
        """Give 1 for each row that is an outlier, else 0."""
        return self._label(self.decision_function(X))

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """Fit, and give `labels_`."""
        return self.fit(X).labels_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "outlier_detector"
        return tags

    def _label(self, scores: Floats) -> Ints:
        return (scores > self.threshold_).astype(np.int64)

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        """Give a survey of the rows, each row's point, and each point's score."""
        raise NotImplementedError

    def _new_scores(self, X: Any) -> Floats:
        raise NotImplementedError


class NeighborEstimator(BaseEstimator):
    """Collapses the fitted rows into a reference, and looks new rows up in it."""

    n_neighbors: int | str
    metric: str
    n_jobs: int | None

    # Whether a fit reads the first search more than once. If not, a large one is streamed.
    _rereads_search: ClassVar[bool] = True

    def check_settings(self) -> None:
        """Refuse parameters that no data could make right."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        if self.metric == "levenshtein":
            tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _scratch_rows(self, n_rows: int, k: int, threads: int) -> int:
        """About the most memory that a fit holds beside its first search, in rows of the table."""
        return 0

    def _prepare(self, X: Any) -> tuple[Workspace, Ints]:
        """Give the work space for a fit, and each row's point."""
        encoding = encoding_for(self.metric, check_threads(self.n_jobs))
        self.check_settings()
        forget(self, "n_features_in_", "feature_names_in_")  # strings have neither
        forget(self, "_reference", "_references", "_ends", "_moves")
        rows = encoding.fit(X, self)
        self.n_neighbors_ = check_k(self.n_neighbors, len(rows))
        scratch = self._scratch_rows(len(rows), self.n_neighbors_, encoding.space.threads)
        check_memory(rows, self.n_neighbors_ * self._rereads_search, scratch=scratch)
        self._encoding = encoding
        self._reference, inverse = DistinctPoints.of(encoding.space, rows)
        is_small = len(self._reference) * self.n_neighbors_ <= _ENTRIES_WORTH_KEEPING
        survey = Survey(self._reference, self.n_neighbors_, shared=self._rereads_search or is_small)
        return Workspace(survey, self.n_neighbors_), inverse

    def _for_new_rows(self, X: Any, compute: Callable[[Survey], Array], fitted: Array) -> Array:
        """Compute a result for each new row, or take the one in `fitted` of the point that it equals."""
        queries = self._encoding.encode(X, self)
        results = np.empty((len(queries), *fitted.shape[1:]), fitted.dtype)
        for span in spans(len(queries), _NEW_ENTRIES_AT_ONCE // self.n_neighbors_):
            survey = Survey(self._reference, self.n_neighbors_, queries[span])
            twins = self._encoding.twins(survey)
            if twins.min() < 0:
                results[span] = compute(survey)
            results[span][twins >= 0] = fitted[twins[twins >= 0]]
        return results


class NeighborDetector(NeighborEstimator, Detector):
    """A detector whose scores follow from each row's nearest other rows.

    Args:
        n_neighbors: k. "auto" is a third of the rows, from 1 to 30.
        metric: "euclidean", "manhattan", "cosine", "levenshtein" or "precomputed".
        contamination: The share of rows to flag, or a rule: "auto", "sd" or "2t".
        n_jobs: How many cores to use; -1 for all. It changes no result.
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        metric: str = "euclidean",
        contamination: float | str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.contamination = contamination
        self.n_jobs = n_jobs

    def score_points(self, work: Workspace) -> Floats:
        """Score a reference's own points, and keep what `score_queries` will need."""
        raise NotImplementedError

    def score_queries(self, survey: Survey) -> Floats:
        """Score new points."""
        raise NotImplementedError

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        work, inverse = self._prepare(X)
        return work.survey, inverse, self.score_points(work)

    def _new_scores(self, X: Any) -> Floats:
        return self._for_new_rows(X, self.score_queries, self._scores)
