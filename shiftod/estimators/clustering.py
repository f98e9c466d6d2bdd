"""Random swap, what all clusterers share, and the centroid index."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from shiftod.core.arrays import Floats, Ints
from shiftod.core.cluster.centroids import nearest_centroids
from shiftod.core.cluster.kmeans import take_steps, weigh
from shiftod.core.cluster.random_swap import random_swap
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.errors import InputError, NotApplicableError
from shiftod.estimators.input.checks import check_count, check_numbers, check_threads
from shiftod.estimators.input.units import Units

MOST_STEPS = 300


def check_enough_rows(n_clusters: int, inverse: Ints) -> None:
    """Insist on a distinct row for each cluster. `inverse` has each row's point."""
    if n_clusters > (n_points := inverse.max(initial=-1) + 1):
        raise NotApplicableError(
            f"n_clusters={n_clusters} is more than the {n_points} distinct rows (n_samples={len(inverse)}). "
            "Ask for fewer clusters."
        )


class Clusterer(ClusterMixin, BaseEstimator):
    """Sees the distinct rows in order of value. So for a given seed, order and `n_jobs` change nothing."""

    n_clusters: int
    random_state: Any
    n_jobs: int | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, into `labels_` and `cluster_centers_`. `y` is ignored."""
        self.__dict__.pop("labels_", None)  # a fit that fails must not leave half of an older one
        check_count("n_clusters", self.n_clusters)
        self._threads, self._units = check_threads(self.n_jobs), Units()
        points, self._inverse, counts = collapse_rows(self._units.fit(X, check_numbers(X, self)))
        check_enough_rows(self.n_clusters, self._inverse)
        self._centroids, labels = self._cluster(points, counts, check_random_state(self.random_state))
        self.cluster_centers_, self.labels_ = self._units.restore(self._centroids.copy()), labels.take(self._inverse)
        return self

    def _cluster(self, points: Floats, counts: Ints, rng: np.random.RandomState) -> tuple[Floats, Ints]:
        """Give the centroids, and each point's label."""
        raise NotImplementedError

    def _random_start(self, points: Floats, counts: Ints, rng: np.random.RandomState) -> Floats:
        return points[rng.choice(len(points), self.n_clusters, replace=False, p=counts / counts.sum())]


def draw_points(counts: Ints, size: int, rng: np.random.RandomState) -> Ints:
    """The points of random rows."""
    return counts.cumsum().searchsorted(rng.randint(counts.sum(), size=size), "right")


class RandomSwap(Clusterer):
    """Random swap clustering (Fränti, 2018), which escapes the local optima that trap k-means.

    After the swaps, k-means runs until it converges, so each centroid is its cluster's mean.

    Args:
        n_clusters: How many clusters to find.
        n_swaps: How many times to try a random centroid at a random row.
        random_state: A seed.
        n_jobs: How many cores to use; -1 for all.

    Attributes:
        inertia_: The sum of the rows' squared distances to their centroids.

    >>> RandomSwap(n_clusters=2, random_state=0).fit([[0], [2], [10], [12]]).inertia_
    4.0
    """

    def __init__(
        self, n_clusters: int = 8, n_swaps: int = 5000, random_state: Any = None, n_jobs: int | None = -1
    ) -> None:
        self.n_clusters = n_clusters
        self.n_swaps = n_swaps
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any) -> Ints:
        """Give each row's nearest centroid."""
        check_is_fitted(self, "labels_")
        queries = self._units.convert(X, check_numbers(X, self, fitting=False))
        return nearest_centroids(queries, self._centroids, self._threads)[0]

    def _cluster(self, points: Floats, counts: Ints, rng: np.random.RandomState) -> tuple[Floats, Ints]:
        n_swaps = check_count("n_swaps", self.n_swaps, least=0)
        weighed, start = weigh(points, counts, self._threads), self._random_start(points, counts, rng)
        moved, targets = rng.randint(self.n_clusters, size=n_swaps), draw_points(counts, n_swaps, rng)
        centroids = random_swap(weighed, start, moved, points, targets, self._threads)
        take_steps(weighed, centroids, MOST_STEPS)
        labels, distances = nearest_centroids(points, centroids, self._threads)
        self.inertia_ = float((counts * distances**2).sum()) * self._units.unit * self._units.unit
        return centroids, labels


def centroid_index(centroids: Any, others: Any) -> int:
    """Count the clusters that two solutions place differently (Fränti, Rezaei and Zhao, 2014).

    Each centroid maps to its nearest in the other set. The index is the number of centroids that
    nothing maps to, in whichever direction that is larger.

    >>> centroid_index([[0], [1], [20]], [[0], [10], [20]])
    1
    """
    left, right = check_numbers(centroids), check_numbers(others)
    if left.shape[1] != right.shape[1] or not len(left) or not len(right):
        raise InputError(
            f"Both sets need centroids with the same columns, but their shapes are {left.shape} and {right.shape}."
        )
    both = np.vstack((left, right))
    left, right = np.split(Units().fit(both, both), [len(left)])
    return max(len(to) - len(np.unique(nearest_centroids(of, to, 1)[0])) for of, to in [(left, right), (right, left)])
