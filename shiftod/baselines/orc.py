"""Outlier removal clustering."""

from typing import Any

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.cluster.centroids import nearest_centroids
from shiftod.core.cluster.kmeans import take_steps, weigh
from shiftod.estimators.clustering import MOST_STEPS, Clusterer
from shiftod.estimators.input.checks import check_count, check_share


class ORC(Clusterer):
    """Cluster by k-means, drop the rows farthest from their centroids, and repeat (Hautamäki et al., 2005).

    Dropped rows get the label -1. A cluster's most central row is never dropped.

    Args:
        n_clusters: How many clusters to find, from one random start.
        n_rounds: How many times to drop rows.
        threshold: A round drops the rows beyond this share of the greatest distance to a centroid.
        random_state: A seed.
        n_jobs: How many cores to use; -1 for all.

    >>> ORC(n_clusters=1, n_rounds=1).fit_predict([[0], [1], [2], [9]])
    array([ 0,  0,  0, -1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        n_rounds: int = 10,
        threshold: float = 0.9,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_rounds = n_rounds
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _cluster(self, points: Floats, counts: Ints, rng: np.random.RandomState) -> tuple[Floats, Ints]:
        threshold = check_share("threshold", self.threshold)
        centroids, kept = self._random_start(points, counts, rng), np.arange(len(points))
        for rounds_left in range(check_count("n_rounds", self.n_rounds, least=0), -1, -1):
            take_steps(weigh(points[kept], counts[kept], self._threads), centroids, MOST_STEPS)
            nearest, distances = nearest_centroids(points[kept], centroids, self._threads)
            stays = distances <= threshold * distances.max()
            closest = np.full(self.n_clusters, np.inf)
            np.minimum.at(closest, nearest, distances)
            stays |= distances == closest[nearest]
            if not rounds_left or stays.all():
                break
            kept = kept[stays]
        labels = np.full(len(points), -1)
        labels[kept] = nearest
        return centroids, labels
