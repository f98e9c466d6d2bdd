"""The base classes of the estimators that search for neighbours."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from shiftod.core.arrays import Array, Floats, Ints
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.estimators.detector import Detector
from shiftod.estimators.estimator import Estimator
from shiftod.estimators.input.checks import check_k, check_threads
from shiftod.estimators.input.encodings import encoding_for
from shiftod.estimators.input.memory import check_memory
from shiftod.estimators.workspace import CutSurvey, Workspace
from shiftod.runtime.threads import spans

_NEW_ENTRIES_AT_ONCE = 2**22
_ENTRIES_WORTH_KEEPING = 2**18  # keeping so few neighbours costs less than the threshold's own search


class NeighborEstimator(Estimator):
    """Collapses the fitted rows into reference points, and looks for new rows' neighbours among them."""

    n_neighbors: int | str
    metric: str
    n_jobs: int | None

    # How many whole graphs a fit holds: the search's own, and a hook's copy. With 0, it searches in blocks.
    _graphs_held: ClassVar[int] = 2

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.string = tags.input_tags.one_d_array = self.metric == "levenshtein"
        return tags

    def _scratch_rows(self, n_rows: int, k: int, threads: int) -> int:
        """About the most memory that a fit holds beside its graphs, in rows of the table."""
        return 0

    def _prepare(self, X: Any) -> tuple[Survey, Ints]:
        """Check X, and give a survey of its points and each row's point."""
        self._forget("n_features_in_", "feature_names_in_", "_reference", "_references", "_ends", "_moves")
        self._encoding = encoding_for(self.metric, threads := check_threads(self.n_jobs))
        rows = self._encoding.convert(X, self, fitting=True)
        self.n_neighbors_ = k = check_k(self.n_neighbors, len(rows))
        check_memory(rows, k * self._graphs_held, scratch=self._scratch_rows(len(rows), k, threads))
        self._reference, inverse = DistinctPoints.of(self._encoding.space, rows)
        is_kept = self._graphs_held > 0 or len(self._reference) * k <= _ENTRIES_WORTH_KEEPING
        return Survey(self._reference, k, shared=is_kept), inverse

    def _for_new_rows(self, X: Any, compute: Callable[[CutSurvey], Array], fitted: Callable[[Ints], Array]) -> Array:
        """Compute a result for each new row. One that equals a reference point gets `fitted` of that point's id."""
        queries = self._encoding.convert(X, self, fitting=False)
        results = fitted(np.zeros(len(queries), int))  # for the shape and type alone
        for span in spans(len(queries), _NEW_ENTRIES_AT_ONCE // self.n_neighbors_):
            survey = Survey(self._reference, self.n_neighbors_, queries[span])
            ids = self._encoding.equal_points(survey)
            if ids.min() < 0:
                results[span] = compute(CutSurvey(survey, self.n_neighbors_, self._encoding))
            results[span][ids >= 0] = fitted(ids[ids >= 0])
        return results


class NeighborDetector(NeighborEstimator, Detector):
    """The base class for a detector whose scores follow from each row's k nearest other rows.

    A subclass writes two hooks: `score_points` for the fitted rows, and `score_queries` for new ones. This class
    checks the input, collapses equal rows into one *point*, searches, and sets the threshold. In `sweep_k` and in
    a study, one search serves all such detectors and all k, and the hooks see just what they would in a fit.

    A subclass with parameters of its own lists them in `__init__` beside these, and checks them in
    `check_settings`. One that overrides `fit` shares no search.

    Parameters
    ----------
    $n_neighbors
    $metric
    $contamination
    $n_jobs

    Attributes
    ----------
    $scores
    $n_neighbors_
    $columns

    Examples
    --------
    >>> from shiftod.estimators.base import NeighborDetector
    >>> class MeanDistance(NeighborDetector):
    ...     def score_points(self, work):
    ...         return self.score_queries(work.survey)
    ...
    ...     def score_queries(self, survey):
    ...         return survey.rows.distances.mean(axis=1)
    >>> MeanDistance(n_neighbors=2).fit([[0], [1], [3], [10]]).decision_scores_
    array([2. , 1.5, 2.5, 8. ])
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
        """Score the distinct fitted rows, and keep on `self` what `score_queries` will need.

        This is a hook, which `fit` and sweeps call. It can read `n_neighbors_`, `n_features_in_` and
        `feature_names_in_`, and may write into any array that it is given.

        Parameters
        ----------
        work : Workspace
            `work.k` is k. `work.survey.rows` has the arrays `distances`, in the units of X, and `neighbors`, the
            ids of points. Both have the shape (n_points, k), nearest first. The survey also has `distinct_rows`,
            `points`, `reference_points` and `counts`.

        Returns
        -------
        ndarray of shape (n_points,)
            The scores. Higher is more outlying.
        """
        raise NotImplementedError(f"{type(self).__name__} has no score_points.")

    def score_queries(self, survey: CutSurvey) -> Floats:
        """Score new rows by their neighbours among the fitted ones.

        This is a hook, which `decision_function` calls, on one block of rows at a time.

        Parameters
        ----------
        survey : CutSurvey
            `survey.rows` has the arrays `distances` and `neighbors`, each of shape (n_queries, k).

        Returns
        -------
        ndarray of shape (n_queries,)
            The scores. Higher is more outlying.
        """
        raise NotImplementedError(f"{type(self).__name__} has no score_queries.")

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        survey, inverse = self._prepare(X)
        return survey, inverse, self.score_points(Workspace(CutSurvey(survey, self.n_neighbors_, self._encoding)))

    def _new_scores(self, X: Any) -> Floats:
        return self._for_new_rows(X, self.score_queries, self._scores.take)
