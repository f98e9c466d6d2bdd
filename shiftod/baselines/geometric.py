"""Detectors that ask how a row's neighbours lie around it. See `NeighborDetector` for their parameters."""

from collections.abc import Callable

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.scores.angles import angle_spreads, negative_weights
from shiftod.errors import NotApplicableError
from shiftod.estimators.base import NeighborDetector
from shiftod.estimators.input.encodings import encoding_for
from shiftod.estimators.input.units import power_unit
from shiftod.estimators.workspace import Workspace
from shiftod.runtime.threads import run_each, spans

_PRODUCTS_PER_BLOCK = 2**23
_LANES = 16  # rows whose neighbours a kernel holds at once


class _GeometricDetector(NeighborDetector):
    def check_settings(self) -> None:
        if not encoding_for(self.metric).has_means:
            raise NotApplicableError(f'{type(self).__name__} needs coordinates, and metric="{self.metric}" has none.')

    def score_points(self, work: Workspace) -> Floats:
        return self._score(work.survey, work.k)

    def score_queries(self, survey: Survey) -> Floats:
        return self._score(survey, self.n_neighbors_)

    def _scratch_rows(self, n_rows: int, k: int, threads: int) -> int:
        return _LANES * k * min(threads, -(-n_rows // _LANES))

    def _score(self, survey: Survey, k: int) -> Floats:
        raise NotImplementedError

    @staticmethod
    def _in_blocks(kernel: Callable[..., Floats], survey: Survey, neighbors: Ints, k: int) -> Floats:
        values, points = np.empty(len(neighbors)), survey.reference.points

        def compute(span: slice) -> None:
            values[span] = kernel(points, survey.points[span], neighbors[span], k)

        size = _LANES * (1 + _PRODUCTS_PER_BLOCK // (_LANES * (k + 8) ** 2 * points.shape[1]))
        run_each(compute, spans(len(values), size), survey.reference.space.threads, "Scoring")
        return values


class NC(_GeometricDetector):
    """The number of negative weights in the least-squares combination of a row's neighbours that sums to 1.

    Li, Lv and Yi, 2018. A row inside its neighbours needs few. 0.001 of the Gram matrix's trace is
    added to its diagonal.

    >>> NC(n_neighbors=2).fit([[0], [1], [2]]).decision_scores_
    array([1., 0., 1.])
    """

    def _score(self, survey: Survey, k: int) -> Floats:
        return self._in_blocks(negative_weights, survey, survey.rows.neighbors, k)


class ABOD(_GeometricDetector):
    """Minus the variance of the weighted angles between a row's neighbours (Kriegel, Schubert and Zimek, 2008).

    This is PyOD's fast variant, but over the k nearest distinct rows, so duplicates give no NaN.
    With under three neighbours there is no variance, and every score is 0. If the variances would
    not fit in a float, all scores are divided by one power of two.
    """

    def _score(self, survey: Survey, k: int) -> Floats:
        neighbors = survey.distinct_rows.neighbors
        if not (k := min(k, neighbors.shape[1])):
            self._unit = 1.0
            return np.zeros(len(neighbors))
        spreads = self._in_blocks(angle_spreads, survey, neighbors, k)
        spreads /= survey.reference.space.unit
        if survey.queries is None:
            self._unit = power_unit(float(np.median(spreads)), 4)
        return 0.0 - np.minimum(spreads / self._unit, 1e75) ** 4
