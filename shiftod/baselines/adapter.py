"""Run any PyOD or scikit-learn detector under this package's rules."""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline

from shiftod.baselines.probes import depends_on_batch, depends_on_order, probe_rows, time_series_part
from shiftod.baselines.tails import ranks_by_tails, tail_scores
from shiftod.core.arrays import Floats, Ints
from shiftod.errors import InputError, NotApplicableError
from shiftod.estimators.input.checks import check_count, check_k
from shiftod.estimators.tabular import TableDetector

_KNOWN_PACKAGES = ("pyod", "sklearn", "shiftod")


def _steps(detector: Any) -> list[Any]:
    """The steps of a pipeline and of those nested in it, or else the detector alone."""
    if not isinstance(detector, Pipeline):
        return [detector]
    return [part for _, step in detector.steps if step not in (None, "passthrough") for part in _steps(step)]


def _dense(rows: Any) -> Floats:
    return np.asarray(rows.toarray() if issparse(rows) else rows, float)


def _sequence_error(name: str) -> NotApplicableError:
    return NotApplicableError(
        f"{name} reads the rows as a sequence, and Adapter sorts them by value. "
        "Use it directly, or pass each window of the series as a row to another detector."
    )


class Adapter(TableDetector):
    """Give a detector from PyOD, scikit-learn or elsewhere this package's attributes, signs and thresholds.

    A copy of the detector is fitted on the rows sorted by value, so their order changes no score. Higher scores are
    more outlying, and no fitted row counts as its own neighbour. The wrapped detector's own `contamination` is not
    used.

    Parameters
    ----------
    detector : object
        A PyOD detector, a scikit-learn one, any object whose `fit(X)` sets `decision_scores_`, or a pipeline that ends
        in one of those. New rows need its `decision_function` or `score_samples`.
    $contamination
    max_rows : int or None, default=None
        With more rows than this, fit on a sample of this size, and score the rest as new rows.
    random_state : int, default=0
        The seed of that sample. The wrapped detector keeps its own.

    Attributes
    ----------
    $scores
    detector_ : object
        The fitted copy of `detector`.
    $columns

    Notes
    -----
    A detector for time series is refused, as the rows are sorted. One that compares the rows of a call with each
    other, such as PyOD's COF, scores the fitted rows but is refused new rows and `max_rows`. Under ECOD and COPOD,
    each new row gets the score that PyOD gives it alone.

    Examples
    --------
    >>> from pyod.models.iforest import IForest
    >>> from shiftod.baselines import Adapter
    >>> Adapter(IForest(random_state=0), contamination=0.2).fit_predict([[0], [1], [2], [3], [50]])
    array([0, 0, 0, 0, 1])
    """

    _takes_new_rows: bool  # checked once, when the first ones come

    def __init__(
        self, detector: Any, contamination: float | str = "auto", max_rows: int | None = None, random_state: int = 0
    ) -> None:
        self.detector = detector
        self.contamination = contamination
        self.max_rows = max_rows
        self.random_state = random_state

    def check_settings(self) -> None:
        last = (_steps(self.detector) or [None])[-1]
        if isinstance(last, type) or not hasattr(last, "fit"):
            raise InputError(f"Adapter takes a detector object, such as IForest(), not {last!r}.")
        if name := time_series_part(self.detector):
            raise _sequence_error(name)

    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        rows = self._units.restore(points).repeat(counts, axis=0)
        if isinstance(k := getattr(_steps(self.detector)[-1], "n_neighbors", None), int):
            check_k(k, len(rows))
        ids = np.arange(len(points)).repeat(counts)
        if self.max_rows is not None and len(rows) > check_count("max_rows", self.max_rows, 2):
            sample = np.sort(np.random.default_rng(self.random_state).choice(len(rows), self.max_rows, replace=False))
            rows, ids = rows[sample], ids[sample]
        fitted, firsts = np.unique(ids, return_index=True)
        scores = np.full(len(points), np.nan)
        scores[fitted] = self._checked(self._fit_copy(rows), rows)[firsts]
        if len(fitted) < len(points):
            scores[np.isnan(scores)] = self.score_queries(points[np.isnan(scores)])
        return scores

    def score_queries(self, queries: Floats) -> Floats:
        if not self._takes_new_rows:
            self._check_new_rows_stand_alone()
            self._takes_new_rows = True
        rows = self._units.restore(queries)
        return self._checked(self._ask(rows), rows)

    @property
    def _name(self) -> str:
        return type(self._last).__name__

    def _fit_copy(self, rows: Floats) -> Any:
        """Fit a copy of the detector, and give its scores of the rows."""
        from sklearn.neighbors import LocalOutlierFactor  # it would slow the start of every command

        self.detector_ = deepcopy(self.detector)
        *self._transformers, self._last = _steps(self.detector_)
        self._probe, self._takes_new_rows = probe_rows(rows), False
        if isinstance(self._last, LocalOutlierFactor):
            self._last.novelty = True  # it changes no fitted score, and lets new rows be scored
        inputs = self._labelled(rows)
        for step in self._transformers:  # one by one, as a pipeline would pass a y that the last may not take
            inputs = Pipeline([("step", step)]).fit_transform(inputs)
        self._last.fit(inputs)
        self._check_order_is_ignored()
        # Scoring the fitted rows as new ones would count each as its own neighbour.
        if hasattr(self._last, "decision_scores_"):
            return self._last.decision_scores_
        if hasattr(self._last, "negative_outlier_factor_"):
            return -self._last.negative_outlier_factor_
        return self._ask_last(inputs)

    def _check_order_is_ignored(self) -> None:
        """Try the code that may be the user's own. To try a library's too would slow every fit for nothing."""
        if self._transformers and depends_on_order(lambda rows: _dense(self._transform(rows)), self._probe):
            raise _sequence_error(f"A step before {self._name}")
        scorer = getattr(self._last, "decision_function", None) or getattr(self._last, "score_samples", None)
        is_known = str(getattr(scorer, "__module__", "")).partition(".")[0] in _KNOWN_PACKAGES
        if scorer and not is_known and depends_on_order(self._ask, self._probe):
            raise _sequence_error(self._name)

    def _check_new_rows_stand_alone(self) -> None:
        refusal = (
            f"{self._name} cannot score new rows against the fitted ones: {{}}. "
            "Fit it on all the rows, without max_rows, and read decision_scores_."
        )
        try:
            is_relative = depends_on_batch(self._ask, self._probe)
        except InputError:
            raise
        except Exception as error:  # another library's detector can raise anything
            raise NotApplicableError(refusal.format(f"a small batch of them raised {error!r}")) from error
        if is_relative:
            raise NotApplicableError(refusal.format("it compares the rows of one call with each other"))

    def _labelled(self, rows: Floats) -> Any:
        """A pipeline's steps may pick columns by name."""
        if not self._transformers or not hasattr(self, "feature_names_in_"):
            return rows
        import pandas as pd

        return pd.DataFrame(rows, columns=self.feature_names_in_)

    def _transform(self, rows: Floats) -> Any:
        inputs = self._labelled(rows)
        for step in self._transformers:
            inputs = step.transform(inputs)
        return inputs

    def _ask(self, rows: Floats) -> Floats:
        return np.asarray(self._ask_last(self._transform(rows)), float).ravel()

    def _ask_last(self, inputs: Any) -> Any:
        if ranks_by_tails(self._last):
            return tail_scores(self._last, _dense(inputs))
        if hasattr(self._last, "decision_scores_") and hasattr(self._last, "decision_function"):
            return self._last.decision_function(inputs)
        if hasattr(self._last, "score_samples"):  # scikit-learn's sign: higher is more normal
            return -self._last.score_samples(inputs)
        raise InputError(
            f"{self._name} gives no scores for these rows. Its fit must set decision_scores_, "
            "and new rows need decision_function; or give it score_samples."
        )

    def _checked(self, scores: Any, rows: Floats) -> Floats:
        scores = np.asarray(scores, float).ravel()
        if len(scores) != len(rows) or not np.isfinite(scores).all():
            raise InputError(f"{self._name} gave {np.isfinite(scores).sum()} finite scores for {len(rows)} rows.")
        return scores
