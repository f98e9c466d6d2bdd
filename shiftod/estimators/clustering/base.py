"""What all clusterers share."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state

from shiftod.core.arrays import Floats, Ints
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.errors import NotApplicableError
from shiftod.estimators.estimator import Estimator
from shiftod.estimators.input.checks import check_count, check_threads
from shiftod.estimators.input.units import Units

MOST_STEPS = 300  # of k-means


def check_enough_rows(n_clusters: int, inverse: Ints) -> None:
    """Insist on a distinct row for each cluster. `inverse` has each row's point."""
    if n_clusters > (n_points := inverse.max(initial=-1) + 1):
        raise NotApplicableError(
            f"n_clusters={n_clusters} is more than the {n_points} distinct rows (n_samples={len(inverse)}). "
            "Ask for fewer clusters."
        )


class Clusterer(ClusterMixin, Estimator):
    """Sees the distinct rows in order of value. So for a given seed, order and `n_jobs` change nothing."""

    n_clusters: int
    random_state: Any
    n_jobs: int | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, into `labels_` and `cluster_centers_`.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_columns)
            Finite numbers, with at least `n_clusters` distinct rows.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted clusterer.
        """
        self._forget("labels_")
        self.check_settings()
        check_count("n_clusters", self.n_clusters)
        self._threads, self._units = check_threads(self.n_jobs), Units()
        points, self._inverse, counts = collapse_rows(self._units.convert(X, self, fitting=True))
        check_enough_rows(self.n_clusters, self._inverse)
        self._centroids, labels = self._cluster(points, counts, check_random_state(self.random_state))
        self.cluster_centers_, self.labels_ = self._units.restore(self._centroids), labels.take(self._inverse)
        return self

    def _cluster(self, points: Floats, counts: Ints, rng: np.random.RandomState) -> tuple[Floats, Ints]:
        """Give the centroids, and each point's label."""
        raise NotImplementedError

    def _random_start(self, points: Floats, counts: Ints, rng: np.random.RandomState) -> Floats:
        return points[rng.choice(len(points), self.n_clusters, replace=False, p=counts / counts.sum())]


def draw_points(counts: Ints, size: int, rng: np.random.RandomState) -> Ints:
    """The points of random rows."""
    return counts.cumsum().searchsorted(rng.randint(counts.sum(), size=size), "right")
