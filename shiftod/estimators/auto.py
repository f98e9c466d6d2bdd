"""AutoShift: a detector with nothing to tune. docs/autoshift.md explains it, and measures each part."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shiftod.core.arrays import Flags, Floats, Ints
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.neighbors.unique_rows import value_order
from shiftod.core.scaling import Scaler, sorted_columns
from shiftod.core.scores.column_order import ColumnOrder, order_columns
from shiftod.core.scores.shifting import shift_once
from shiftod.core.scores.transforms import NormalScores, View, whitening
from shiftod.estimators.input.checks import auto_k
from shiftod.estimators.reasons import column_names, column_reasons
from shiftod.estimators.tabular import TableDetector
from shiftod.estimators.view_scorer import TOLERANCE, ViewScorer
from shiftod.runtime.blas import one_blas_thread
from shiftod.runtime.threads import run_each, spans

_SAMPLE_ROWS = 8192
_ISOLATION_K = 10
_ORDINARY_SHARE = 0.98
_FARTHEST = 1e60  # in robust units; products of such values still fit in a float
_ROUNDING = 1e-15  # of a value's size: 0.1 + 0.2 is no departure from 0.3
_VALUES_AT_ONCE = 2**18


def _evenly(count: int, most: int) -> Ints:
    """Places spread evenly over sorted rows: a sample that needs no seed, and varies less than a random one."""
    size = min(count, most)
    return (2 * np.arange(size) + 1) * count // (2 * size)


class AutoShift(TableDetector):
    """An outlier detector for tables of numbers that needs no k and no scaling.

    It finds the core of the data, the 80% of the rows that look most ordinary, and scores a row by its mean distance
    to its nearest rows in that core. No one scaling suits all data, so it measures in four and averages: by each
    column's range, by its ranks, by the asinh of its robust z-scores, and whitened. A row that is far from even its
    closest neighbours scores higher still.

    Pass raw numbers: neither units nor the order of columns matter. There is no seed, and time grows linearly with
    the rows.

    Parameters
    ----------
    $contamination
    $n_jobs

    Attributes
    ----------
    $scores
    shifted_ : ndarray of shape (n_rows, n_columns)
        Where each fitted row shifts to: the mean of its 30 nearest ordinary rows, in the units of X.
    $columns

    Notes
    -----
    The method is this package's own, and docs/autoshift.md describes and measures it. It starts from the mean shift
    of the paper below, but scores the mean length of the steps to the neighbours, and not the length of their mean.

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
    """

    # The design's constants. scripts/ablate_auto.py changes one at a time.
    views: ClassVar[tuple[str, ...]] = ("range", "ranks", "asinh", "whitened")
    reference_rows: ClassVar[int] = 256
    neighbor_share: ClassVar[float] = 0.1
    first_share: ClassVar[float] = 0.3
    core_share: ClassVar[float] = 0.8
    isolation_weight: ClassVar[float] = 1

    def __init__(self, contamination: float | str = "auto", n_jobs: int | None = -1) -> None:
        self.contamination = contamination
        self.n_jobs = n_jobs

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
        check_is_fitted(self, "labels_")
        points = self._points[self._inverse] if X is None else self._units.convert(X, self, fitting=False)
        rows = self._scaled(points)
        ends = self._shift(rows)
        moves = np.abs(rows - ends)
        moves[:, self._constant] = 0  # they have no scale, so a departure there just comes first
        moves[:, self._constant] = self._departures(points) * (1.5 * moves.max(axis=1, keepdims=True) + TOLERANCE)
        return column_reasons(self._units.restore(points), self._unscaled(ends), moves, column_names(self, rows))

    @one_blas_thread()
    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        self._threads = self._units.space.threads
        self._used, mirrors = self._fit_columns(points, counts)
        rows = points.take(self._used, axis=1)
        order = value_order(rows, self._threads)
        sampled = counts[order].cumsum().searchsorted(_evenly(counts.sum(), _SAMPLE_ROWS), "right")
        self._sampled = order[sampled]
        distinct, sampled = np.unique(sampled, return_inverse=True)
        self._fit_sample(self._scaled(rows[order[distinct]], self._used), sampled)
        scores = self._score(rows, order)
        if mirrors is not None:  # rows that a swap of columns turns into each other share their mean score
            scores = (np.bincount(mirrors[order], scores[order]) / np.bincount(mirrors))[mirrors]
        return scores

    @one_blas_thread()
    def score_queries(self, queries: Floats) -> Floats:
        scores = self._score(queries.take(self._used, axis=1), np.arange(len(queries)))
        if (departures := self._departures(queries).sum(axis=1)).any():
            # With no spread to measure it by, any departure is an outlier. No rule's threshold is this high.
            lowest, leap = self._scores.min(), 3 * np.ptp(self._scores) + 1
            scores = np.where(departures, np.maximum(scores, lowest) + departures * leap, scores)
        return scores

    def _fit_columns(self, points: Floats, counts: Ints) -> ColumnOrder:
        """Find each column's scale and the constant columns, and give the order of the others."""
        ordered = sorted_columns(points if counts.max() == 1 else points.repeat(counts, axis=0), self._threads)
        self._scaler = Scaler.of_sorted(ordered, "robust")
        self._constant = np.flatnonzero(ordered[:, 0] == ordered[:, -1])
        return order_columns(points, counts, ordered) if len(points) > 1 else ColumnOrder(self._constant)

    def _fit_sample(self, distinct: Floats, sampled: Ints) -> None:
        """Set up the scorers on the sample `distinct[sampled]`."""
        sample = distinct[sampled]
        ordered = sorted_columns(sample)
        standard = Scaler.of_sorted(ordered, "standard")
        views: dict[str, View] = {
            "range": Scaler.of_sorted(ordered, "minmax").apply,
            "ranks": NormalScores.of_sorted(ordered).apply,
            "asinh": np.arcsinh,
        }
        calibration = sample[_evenly(len(sample), 4 * self.reference_rows)]

        def fit_scorers(core: Floats, share: float) -> Floats:
            """Set up a scorer for each view against the core, and give the calibration rows' mean scores."""
            views["whitened"] = whitening(standard, core)
            reference = core[_evenly(len(core), self.reference_rows)]
            k = max(3, int(share * len(reference)))
            self._scorers = [ViewScorer(views[name], reference, k, self._threads) for name in self.views]
            run_each(lambda scorer: scorer.calibrate(calibration), self._scorers, self._threads)
            return np.mean([scorer.calibration_scores for scorer in self._scorers], axis=0)

        # A first pass finds the core. Against the core alone, outliers cannot mask each other.
        first = fit_scorers(calibration, self.first_share).round(9)  # or the units' rounding could part a tie
        fit_scorers(calibration[first <= np.quantile(first, self.core_share)], self.neighbor_share)

        reference = distinct if len(distinct) > 1 else sample
        self._isolation = ViewScorer(np.asarray, reference, auto_k(len(distinct), _ISOLATION_K), self._threads)
        self._isolation.calibrate(calibration)

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        survey, inverse, scores = super()._fit(X)
        # The threshold measures spacing, which needs the columns on one scale.
        unitless = DistinctPoints(self._units.space, self._scaled(self._points), survey.reference.counts)
        return Survey(unitless), inverse, scores

    def _scratch_rows(self, n_rows: int, width: int) -> int:
        sample, calibration = min(n_rows, _SAMPLE_ROWS), min(n_rows, 4 * self.reference_rows)
        return 3 * n_rows + 7 * sample + 4 * calibration + 10 * min(n_rows, self.reference_rows)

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
        values = self._scaler.center[self._constant]
        return np.abs(points[:, self._constant] - values) > _ROUNDING * np.abs(values)

    def _score(self, rows: Floats, order: Ints) -> Floats:
        """Score unscaled rows of the used columns, a block at a time in some order, so that no large copy is made."""
        scores = np.empty(len(rows))

        def score(span: slice) -> None:
            block = self._scaled(rows.take(order[span], axis=0), self._used)
            summed = sum(scorer.standardized(scorer.mean_distances(block)) for scorer in self._scorers)
            # With their large k, the views cannot see a hole between clusters. This term is 0 but for isolated rows.
            spacing = self._isolation.mean_distances(block) / (2 * self._isolation.median + TOLERANCE)
            scores[order[span]] = summed / len(self._scorers) + self.isolation_weight * np.log(np.maximum(spacing, 1))

        size = min(max(_VALUES_AT_ONCE // rows.shape[1], 512), max(len(rows) // 4 + 1, 256))
        run_each(score, spans(len(rows), size), self._threads, "Scoring")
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
