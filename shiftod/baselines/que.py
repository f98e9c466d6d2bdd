"""Quantum entropy scoring."""

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.estimators.tabular import TableDetector
from shiftod.estimators.units import power_unit

_ALPHA = 4


class QUE(TableDetector):
    """A row's squared distance from the mean, with the directions of most variance weighted up.

    Dong, Hopkins and Li, 2019. An eigenvalue l of the covariance has the weight exp(4 l / max l),
    and the weights sum to 1. Constant columns are left out. If the squares would not fit in a float,
    all scores are divided by one power of two.

    >>> QUE().fit([[0, 7], [1, 7], [5, 7]]).decision_scores_
    array([4., 1., 9.])
    """

    def fit_points(self, points: Floats, counts: Ints) -> Floats:
        self._varies = np.ptp(points, axis=0) > 0
        self._origin = points[len(points) // 2, self._varies]  # taken off first, so large offsets cancel
        offsets = points[:, self._varies] - self._origin
        self._mean = counts @ offsets / counts.sum()
        offsets -= self._mean
        variances, directions = np.linalg.eigh(offsets.T * counts @ offsets)
        weights = np.exp(_ALPHA * variances / variances.max(initial=0))
        self._basis = directions * np.sqrt(weights / weights.sum())
        coordinates = offsets @ self._basis
        self._unit = self._units.unit / power_unit(np.abs(coordinates).max(initial=0) * self._units.unit, 2)
        return self._squares(coordinates)

    def score_queries(self, queries: Floats) -> Floats:
        # Unlike BLAS, einsum rounds a row the same way whatever else is in the batch.
        offsets = np.ascontiguousarray(queries[:, self._varies] - self._origin - self._mean)
        return self._squares(np.einsum("rc,cd->rd", offsets, self._basis))

    def _squares(self, coordinates: Floats) -> Floats:
        lengths = np.sqrt(np.square(coordinates).sum(axis=1)) * self._unit
        return np.minimum(lengths, 1e150) ** 2
