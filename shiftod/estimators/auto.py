"""AutoShift: a detector with nothing to tune. docs/autoshift.md explains it, and measures each part."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shiftod.core.arrays import Flags, Floats, Graph, Ints
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.neighbors.unique_rows import value_order
from shiftod.core.norms import EUCLIDEAN
from shiftod.core.scaling import Scaler, sorted_columns
from shiftod.core.scores.column_order import ColumnOrder, order_columns
from shiftod.core.scores.shifting import shift_once
from shiftod.core.scores.transforms import NormalScores, View, whitening
from shiftod.estimators.input.checks import check_threads
from shiftod.estimators.reasons import column_names, column_reasons
from shiftod.estimators.tabular import TableDetector
from shiftod.runtime.blas import one_blas_thread
from shiftod.runtime.threads import run_each, spans

_SAMPLE_ROWS = 8192
_CLOSE_K = 10
_ORDINARY_SHARE = 0.98
_FARTHEST = 1e60  # in robust units; products of such values still fit in a float
_SAME = 1e-9
_ROUNDING = 1e-15  # of a value's size: 0.1 + 0.2 is no departure from 0.3
_CELLS_AT_ONCE = 2**18


def _evenly(count: int, most: int) -> Ints:
    """Places spread evenly over sorted rows: a sample that needs no seed, and varies less than a random one."""
    size = min(count, most)
    return (2 * np.arange(size) + 1) * count // (2 * size)


class _Gauge:
    """Measures, in one view, the mean step from a row to its k nearest reference rows."""

    def __init__(self, view: View, reference: Floats, k: int, threads: int) -> None:
        self.view, self.k = view, max(1, min(k, len(reference) - 1))
        self.reference, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, threads), view(reference))

    def steps(self, rows: Floats) -> Floats:
        steps = np.empty(len(rows))

        def average(lines: Ints, found: Graph) -> None:
            distances = found.distances  # a reference row is not its own neighbour
            steps[lines] = (distances.sum(axis=1) - np.where(distances[:, 0] < _SAME, 0, distances[:, -1])) / self.k

        self.reference.visit(self.k + 1, average, self.view(rows))
        return steps

    def calibrate(self, steps: Floats) -> None:
        self.median = np.median(steps)
        self.deviation = np.abs(steps - self.median).mean() + _SAME

    def oddness(self, steps: Floats) -> Floats:
        """Steps on one scale for all views. The asinh keeps any one view from outvoting the rest."""
        gaps = steps - self.median
        gaps[np.abs(gaps) < _SAME * self.median] = 0  # where all steps are alike, rounding would be blown up
        return np.arcsinh(gaps / self.deviation)


def _as_they_are(rows: Floats) -> Floats:
    return rows


class AutoShift(TableDetector):
    """Scores a row by its steps towards the core of the data, in four scalings at once.

    Pass raw numbers: neither units nor the order of columns matter. Time grows linearly with the rows.
    A new row is an outlier if it has another value in a column that was constant in the fit.

    Args:
        contamination: The share of rows to flag, or a rule: "auto", "sd" or "2t".
        n_jobs: How many cores to use; -1 for all. It changes no result.

    >>> rows = [[size, 230 + size % 7] for size in range(40)] + [[20, 2400]]
    >>> AutoShift().fit(rows).explain()[-1][:22]
    'x1 2400, similar rows '
    """

    # The design's constants. scripts/ablate_auto.py changes one at a time.
    views: ClassVar[tuple[str, ...]] = ("range", "ranks", "tamed", "whitened")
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
        return self._units.restore(self._scaler.restore(self._shift(self._reference.points))).take(
            self._inverse, axis=0
        )

    def shift_of(self, rows: Ints) -> Floats:
        """As `shifted_[rows]`, without shifting the other rows."""
        check_is_fitted(self, "labels_")
        return self._units.restore(self._scaler.restore(self._shift(self._cloud.points[self._inverse[rows]])))

    def explain(self, X: Any = None) -> list[str]:
        """Give a reason for each fitted row, or for each row of X: the columns that move most."""
        check_is_fitted(self, "labels_")
        points = self._points.take(self._inverse, axis=0) if X is None else self._look_up(X)[0]
        rows, restore = self._scaled(points), self._units.restore
        ends = self._shift(rows)
        moves = np.abs(rows - ends)
        moves[:, self._constant] = 0  # they have no scale, so a departure there just comes first
        moves[:, self._constant] = self._departures(points) * (1.5 * moves.max(axis=1, keepdims=True) + _SAME)
        return column_reasons(
            restore(points), restore(self._scaler.restore(ends)), moves, column_names(self, rows.shape[1])
        )

    @one_blas_thread()
    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        self._threads = check_threads(self.n_jobs)
        self._used, mirrors = self._fit_columns(points, counts)
        rows = points.take(self._used, axis=1)
        order = value_order(rows, self._threads)
        owners = counts[order].cumsum().searchsorted(_evenly(counts.sum(), _SAMPLE_ROWS), "right")
        self._sampled = order[owners]
        sampled, owners = np.unique(owners, return_inverse=True)
        self._fit_sample(self._scaled(rows[order[sampled]], self._used), owners)
        scores = self._score(rows, order)
        if mirrors is not None:  # which of them the sample took was up to the order of columns
            scores = (np.bincount(mirrors[order], scores[order]) / np.bincount(mirrors))[mirrors]
        return scores

    @one_blas_thread()
    def score_queries(self, queries: Floats) -> Floats:
        scores = self._score(queries.take(self._used, axis=1), np.arange(len(queries)))
        if (departures := self._departures(queries).sum(axis=1)).any():
            # With no spread to measure it by, any departure is as odd as can be. No rule's threshold is this high.
            lowest, leap = self._scores.min(), 3 * np.ptp(self._scores) + 1
            scores = np.where(departures, np.maximum(scores, lowest) + departures * leap, scores)
        return scores

    def _fit_columns(self, points: Floats, counts: Ints) -> ColumnOrder:
        """Find each column's scale and the constant columns, and give the order of the others."""
        ordered = sorted_columns(points if counts.max() == 1 else points.repeat(counts, axis=0), self._threads)
        self._scaler = Scaler.of_sorted(ordered, "robust")
        self._constant = np.flatnonzero(ordered[:, 0] == ordered[:, -1])
        return order_columns(points, counts, ordered) if len(points) > 1 else ColumnOrder(self._constant)

    def _fit_sample(self, rows: Floats, owners: Ints) -> None:
        """Set up the gauges on the sample `rows[owners]`."""
        sample = rows[owners]
        ordered = sorted_columns(sample)
        standard = Scaler.of_sorted(ordered, "standard")
        fixed: dict[str, View] = {
            "range": Scaler.of_sorted(ordered, "minmax").apply,
            "ranks": NormalScores.of_sorted(ordered).apply,
            "tamed": np.arcsinh,
        }

        # A first pass finds the core. Against the core alone, outliers cannot vouch for each other.
        judged = owners[_evenly(len(owners), 4 * self.reference_rows)]
        wide = self._fit_gauges(fixed, rows[judged], rows[judged], standard, self.first_share)
        first = wide.round(9)  # so that rounding, which depends on the units, cannot part a tie
        is_core = first <= np.quantile(first, self.core_share)
        core = rows[judged[is_core]]
        self._fit_gauges(fixed, rows[judged], core, standard, self.neighbor_share)

        self._close = _Gauge(
            _as_they_are, rows if len(rows) > 1 else sample, min(_CLOSE_K, len(rows) // 3), self._threads
        )
        self._close.calibrate(self._close.steps(rows[judged]))

    def _fit(self, X: Any) -> tuple[Survey, Ints, Floats]:
        survey, inverse, scores = super()._fit(X)
        reference = survey.reference
        # The threshold measures spacing, which needs the columns on one scale.
        unitless = DistinctPoints(reference.space, self._scaled(reference.points), reference.counts)
        return Survey(unitless), inverse, scores

    def _scratch_rows(self, n_rows: int, width: int) -> int:
        sampled, judged, reference = (
            min(n_rows, most) for most in (_SAMPLE_ROWS, 4 * self.reference_rows, self.reference_rows)
        )
        return 3 * n_rows + 7 * sampled + 4 * judged + 10 * reference

    def _scaled(self, points: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Rows in robust units. `columns` says which ones they hold."""
        center, spread = self._scaler
        with np.errstate(over="ignore"):
            scaled = Scaler(center[columns], spread[columns]).apply(points)
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)

    def _departures(self, points: Floats) -> Flags:
        """Which rows have another value in each column that was constant."""
        values = self._scaler.center[self._constant]
        return np.abs(points[:, self._constant] - values) > _ROUNDING * np.abs(values)

    def _fit_gauges(
        self, fixed: dict[str, View], judged: Floats, core: Floats, standard: Scaler, share: float
    ) -> Floats:
        """Set up a gauge for each view against the core, calibrated on `judged`. Give those rows' oddness."""
        views = fixed | {"whitened": whitening(standard, core)}
        reference = core[_evenly(len(core), self.reference_rows)]
        k = max(3, int(share * len(reference)))
        self._gauges = [_Gauge(views[name], reference, k, self._threads) for name in self.views]
        oddness = np.empty((len(self._gauges), len(judged)))

        def calibrate(number: int) -> None:
            gauge = self._gauges[number]
            gauge.calibrate(steps := gauge.steps(judged))
            oddness[number] = gauge.oddness(steps)

        run_each(calibrate, range(len(self._gauges)), self._threads)
        return oddness.mean(axis=0)

    def _score(self, rows: Floats, order: Ints) -> Floats:
        """Score rows of the used columns, a block at a time in some order, so that no large copy is made."""
        scores = np.empty(len(rows))

        def score(span: slice) -> None:
            block = self._scaled(rows.take(order[span], axis=0), self._used)
            oddness = sum(gauge.oddness(gauge.steps(block)) for gauge in self._gauges) / len(self._gauges)
            # The wide views cannot see a hole between clusters. This term is 0 for all but isolated rows.
            isolation = np.log(np.maximum(self._close.steps(block) / (2 * self._close.median + _SAME), 1))
            scores[order[span]] = oddness + self.isolation_weight * isolation

        size = min(max(_CELLS_AT_ONCE // rows.shape[1], 512), max(len(rows) // 4 + 1, 256))
        run_each(score, spans(len(rows), size), self._threads, "Scoring")
        return scores

    def _shift(self, rows: Floats) -> Floats:
        scores = self._scores[self._sampled]
        limit = max(scores.min(), min(self.threshold_, np.quantile(scores, _ORDINARY_SHARE)))
        ordinary = self._sampled[scores <= limit]
        reference, _ = DistinctPoints.of(
            self._reference.space, self._reference.points[ordinary].take(self._used, axis=1)
        )
        k = max(1, min(30, len(ordinary) // 3))
        ends = np.zeros(rows.shape)  # a constant column is 0 in robust units
        ends[:, self._used] = shift_once(Survey(reference, k, rows.take(self._used, axis=1), shared=False), k, "mean")
        return ends
