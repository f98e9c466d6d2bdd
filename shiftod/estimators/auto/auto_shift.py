"""AutoShift: a detector with nothing to tune. docs/autoshift.md explains it, and measures each part."""

from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shiftod.core.arrays import Flags, Floats, Ints
from shiftod.core.columns.column_order import ColumnOrder, order_columns
from shiftod.core.columns.rarity import ColumnValues
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.neighbors.unique_rows import value_order
from shiftod.core.scaling import Scaler, sorted_columns
from shiftod.core.scores.shifting import shift_once
from shiftod.errors import InputError
from shiftod.estimators.auto.core_model import CoreDesign, CoreModel
from shiftod.estimators.auto.novelty_model import NoveltyDesign, NoveltyModel, times_repeated
from shiftod.estimators.auto.terms import TOLERANCE, Sample, evenly
from shiftod.estimators.input.checks import auto_k
from shiftod.estimators.reasons import column_names, column_reasons
from shiftod.estimators.tabular import TableDetector
from shiftod.estimators.thresholds import false_alarm_threshold
from shiftod.runtime.blas import one_blas_thread
from shiftod.runtime.threads import run_each, spans

_ORDINARY_SHARE = 0.98
_FARTHEST = 1e60  # in robust units; products of such values still fit in a float
_ROUNDING = 1e-15  # of a value's size: 0.1 + 0.2 is no departure from 0.3
_VALUES_AT_ONCE = 2**18


class Comparison(NamedTuple):
    """How rows differ from similar ones. See `AutoShift.compare`."""

    values: Floats
    expected: Floats
    blame: Floats
    is_unseen: Flags


class AutoShift(TableDetector):
    """An outlier detector for tables of numbers that needs no k and no scaling.

    By default, the fitted rows may hold outliers. It finds their core, the 80% that look most ordinary, and scores a
    row by its mean distance to its nearest rows in that core. No one scaling suits all data, so it measures in three.
    A row scores higher still if it is far from even its closest neighbours, or has values that are rare in their
    columns.

    With `novelty=True`, the fitted rows are taken to be normal, and the job is to judge new ones. It then trusts the
    nearest few rows and every value that it has seen, which is far more accurate if the promise holds.

    Pass raw numbers: neither units nor the order of columns matter. There is no seed, and time grows linearly with
    the rows.

    Parameters
    ----------
    $contamination
        With `novelty=True`, a number is the share of new normal rows that are flagged.
    $n_jobs
    novelty : bool, default=False
        Whether all the fitted rows are normal, as in scikit-learn's `LocalOutlierFactor`. Each fitted row is then
        scored without itself, and `decision_function` takes every row as a new one, even if it equals a fitted row.

    Attributes
    ----------
    $scores
    shifted_ : ndarray of shape (n_rows, n_columns)
        Where each fitted row shifts to: the mean of its 30 nearest ordinary rows, in the units of X.
    $columns

    Notes
    -----
    The method is this package's own, and docs/autoshift.md describes and measures it. It starts from the mean shift
    of the paper below. By default it scores the mean length of the steps to the neighbours, and with `novelty=True`
    the length of their weighted mean.

    A column that is constant in the fit changes no fitted score. A new row with another value there is an outlier.

    References
    ----------
    $shift_paper

    Examples
    --------
    >>> from shiftod import AutoShift
    >>> rows = [[size, 230 + size % 7] for size in range(40)] + [[20, 2400]]
    >>> detector = AutoShift().fit(rows)
    >>> detector.labels_.nonzero()[0]
    array([40])
    >>> detector.explain()[40][:21]
    'x1 2400, similar rows'

    Fitted on a good past, it judges new rows:

    >>> monitor = AutoShift(contamination=0.05, novelty=True).fit(rows[:40])
    >>> monitor.predict([[15, 231], [15, 250]])
    array([0, 1])
    >>> monitor.p_values([[15, 250]]).round(3)
    array([0.024])
    """

    # The designs' constants. scripts/ablate_auto.py changes one at a time.
    core_design: ClassVar[CoreDesign] = CoreDesign()
    novelty_design: ClassVar[NoveltyDesign] = NoveltyDesign()

    def __init__(self, contamination: float | str = "auto", n_jobs: int | None = -1, novelty: bool = False) -> None:
        self.contamination = contamination
        self.n_jobs = n_jobs
        self.novelty = novelty

    @property
    def shifted_(self) -> Floats:
        """Where each fitted row shifts to: the mean of its nearest ordinary rows."""
        check_is_fitted(self, "labels_")
        return self._unscaled(self._shift(self._reference.points)).take(self._inverse, axis=0)

    def shift_of(self, rows: Ints) -> Floats:
        """Give `shifted_[rows]`, without shifting the other rows.

        Parameters
        ----------
        rows : ndarray of shape (n_wanted,)
            The numbers of some fitted rows.

        Returns
        -------
        ndarray of shape (n_wanted, n_columns)
            Where they shift to.
        """
        check_is_fitted(self, "labels_")
        return self._unscaled(self._shift(self._reference.points[self._inverse[rows]]))

    def explain(self, X: Any = None) -> list[str]:
        """Say in words how each row differs from the ordinary rows nearest to it.

        Parameters
        ----------
        X : array-like or frame of shape (n_new_rows, n_columns), optional
            New rows. Without it, the fitted rows are explained.

        Returns
        -------
        list of str
            For each row, up to three columns that differ most, each with its value and that of similar rows.
        """
        found = self.compare(X)
        return column_reasons(
            found.values, found.expected, found.blame, column_names(self, found.values), found.is_unseen
        )

    def compare(self, X: Any = None) -> Comparison:
        """Give the numbers behind `explain`.

        Parameters
        ----------
        X : array-like or frame of shape (n_new_rows, n_columns), optional
            New rows. Without it, the fitted rows are compared.

        Returns
        -------
        Comparison
            Four arrays shaped like X. `values` are the rows, and `expected` the mean of the ordinary rows nearest to
            each. `blame` is greatest in the column that does most to set a row apart. With `novelty=True`,
            `is_unseen` marks a value that no fitted row has, in a column whose values nearly always repeat.
        """
        check_is_fitted(self, "labels_")
        points = self._points[self._inverse] if X is None else self._units.convert(X, self, fitting=False)
        rows = self._scaled(points)
        ends = self._shift(rows)
        blame, is_unseen = np.abs(rows - ends), np.zeros(rows.shape, bool)
        if isinstance(self._model, NoveltyModel):
            used = rows.take(self._used, axis=1)
            blame[:, self._used], is_unseen[:, self._used] = self._model.blame(used, left_out=X is None)
        blame[:, self._constant] = 0  # they have no scale, so a departure there just comes first
        blame[:, self._constant] = self._departures(points) * (1.5 * blame.max(axis=1, keepdims=True) + TOLERANCE)
        return Comparison(self._units.restore(points), self._unscaled(ends), blame, is_unseen)

    def p_values(self, X: Any) -> Floats:
        """Give the chance that a normal row scores as high as each new row. It needs `novelty=True`.

        Parameters
        ----------
        X : array-like or frame of shape (n_new_rows, n_columns)
            New rows.

        Returns
        -------
        ndarray of shape (n_new_rows,)
            The share of the fitted rows, with the new row counted among them, whose score is at least the new row's.
            With n fitted rows, none is below 1 / (n + 1).
        """
        check_is_fitted(self, "labels_")
        if not isinstance(self._model, NoveltyModel):
            raise InputError("A p-value compares a row with normal ones. Fit AutoShift(novelty=True) on normal rows.")
        ordered = np.sort(self.decision_scores_)
        return (1 + len(ordered) - ordered.searchsorted(self.decision_function(X))) / (1 + len(ordered))

    def check_settings(self) -> None:
        if not isinstance(self.novelty, bool | np.bool_):
            raise InputError(f"novelty must be True or False, not {self.novelty!r}.")

    @one_blas_thread()
    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        self._threads = self._units.space.threads
        counts = -(-counts // times_repeated(counts)) if self.novelty else counts
        (self._used, mirrors), values = self._fit_columns(points, counts)
        rows = points.take(self._used, axis=1)
        order = value_order(rows, self._threads)
        n_sampled = (self.novelty_design if self.novelty else self.core_design).sample_rows(len(self._used))
        sampled = counts[order].cumsum().searchsorted(evenly(counts.sum(), n_sampled), "right")
        self._sampled = order[sampled]
        distinct, sampled = np.unique(sampled, return_inverse=True)
        sample = Sample(self._scaled(rows[order[distinct]], self._used), counts[order[distinct]], sampled)
        self._model = (
            NoveltyModel(sample, values, self.novelty_design, self._threads)
            if self.novelty
            else CoreModel(sample, values, self.core_design, self._threads)
        )
        known, known_scores = np.empty(0, int), np.empty(0)
        if isinstance(self._model, CoreModel):
            known, known_scores = distinct[self._model.scored[0]], self._model.scored[1]
        scores = self._score(rows, np.delete(order, known), left_out=True)
        scores[order[known]] = known_scores
        if mirrors is not None:  # rows that a swap of columns turns into each other share their mean score
            scores = (np.bincount(mirrors[order], scores[order]) / np.bincount(mirrors))[mirrors]
        return scores

    @one_blas_thread()
    def score_queries(self, queries: Floats) -> Floats:
        scores = self._score(queries.take(self._used, axis=1), np.arange(len(queries)), left_out=False)
        if (departures := self._departures(queries).sum(axis=1)).any():
            # With no spread to measure it by, any departure is an outlier. No rule's threshold is this high.
            lowest, leap = self._scores.min(), 3 * np.ptp(self._scores) + 1
            scores = np.where(departures, np.maximum(scores, lowest) + departures * leap, scores)
        return scores

    def _fit_columns(self, points: Floats, counts: Ints) -> tuple[ColumnOrder, ColumnValues]:
        """Find each column's scale and the constant columns. Give the order of the others, and their values."""
        ordered = sorted_columns(points if counts.max() == 1 else points.repeat(counts, axis=0), self._threads)
        self._scaler = Scaler.of_sorted(ordered, "robust")
        self._constant = np.flatnonzero(ordered[:, 0] == ordered[:, -1])
        scaled = self._scaled(ordered.T).T
        order = order_columns(points, counts, ordered) if len(points) > 1 else ColumnOrder(self._constant)
        return order, ColumnValues.of_sorted(scaled.take(order.columns, axis=0, out=ordered[: len(order.columns)]))

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        survey, inverse, scores = super()._fit(X)
        # The threshold measures spacing, which needs the columns on one scale.
        unitless = DistinctPoints(self._units.space, self._scaled(self._points), survey.reference.counts)
        return Survey(unitless), inverse, scores

    def _find_threshold(self, survey: Survey) -> float:
        if self.novelty and isinstance(self.contamination, Real):
            return false_alarm_threshold(self.decision_scores_, float(self.contamination))
        return super()._find_threshold(survey)

    def _new_scores(self, X: Any) -> Floats:
        if isinstance(self._model, NoveltyModel):  # a row that equals a fitted one has that one as its neighbour
            return self.score_queries(self._units.convert(X, self, fitting=False))
        return super()._new_scores(X)

    def _scratch_rows(self, n_rows: int, width: int) -> int:
        reference = self.core_design.reference_rows
        sample = min(n_rows, (self.novelty_design if self.novelty else self.core_design).sample_rows(width))
        return 5 * n_rows + 7 * sample + 4 * min(n_rows, 4 * reference) + 10 * min(n_rows, reference)

    def _scaled(self, points: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Rows in robust units. `columns` says which ones they hold."""
        center, spread = self._scaler
        with np.errstate(over="ignore"):
            scaled = Scaler(center[columns], spread[columns]).apply(points)
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)

    def _unscaled(self, rows: Floats) -> Floats:
        """From robust units to the user's."""
        return self._units.restore(self._scaler.restore(rows))

    def _departures(self, points: Floats) -> Flags:
        """Which rows have another value in each column that was constant."""
        values, given = self._scaler.center[self._constant], points[:, self._constant]
        with np.errstate(over="ignore"):
            narrow = values.astype(np.float32)
            is_rounded = (given == narrow) | ((values % 1 != 0) & (given.astype(np.float32) == values))
        return (np.abs(given - values) > _ROUNDING * np.abs(values)) & ~is_rounded  # nor is a trip through float32

    def _score(self, rows: Floats, order: Ints, left_out: bool) -> Floats:
        """Score the rows in `order`, which are unscaled and of the used columns, in blocks to spare memory.

        The other rows' scores are left unset.
        """
        scores = np.empty(len(rows))

        def score(span: slice) -> None:
            block = self._scaled(rows.take(order[span], axis=0), self._used)
            scores[order[span]] = self._model.scores(block, left_out)

        size = min(max(_VALUES_AT_ONCE // rows.shape[1], 512), max(len(order) // 4 + 1, 256))
        run_each(score, spans(len(order), size), self._threads, "Scoring")
        return scores

    def _shift(self, rows: Floats) -> Floats:
        """Move rows in robust units to the mean of their nearest ordinary rows in the sample."""
        scores = self._scores[self._sampled]
        limit = max(scores.min(), min(self.threshold_, np.quantile(scores, _ORDINARY_SHARE)))
        ordinary = self._reference.points[self._sampled[scores <= limit]].take(self._used, axis=1)
        reference, k = DistinctPoints.of(self._reference.space, ordinary)[0], auto_k(len(ordinary))
        ends = np.zeros(rows.shape)  # a constant column is 0 in robust units
        ends[:, self._used] = shift_once(Survey(reference, k, rows.take(self._used, axis=1), shared=False), k, "mean")
        return ends
