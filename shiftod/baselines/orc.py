"""Outlier removal clustering."""

from typing import Any

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.cluster.centroids import nearest_centroids
from shiftod.core.cluster.kmeans import build_weighted_tree, take_steps
from shiftod.estimators.clustering.base import MOST_STEPS, Clusterer
from shiftod.estimators.input.checks import check_count, check_share


class ORC(Clusterer):
    """Outlier removal clustering: run k-means, drop the rows farthest from their centroids, and repeat.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find, from one random start.
    n_rounds : int, default=10
        How many times to drop rows.
    threshold : float, default=0.9
        A round drops the rows beyond this share of the greatest distance from a row to its centroid.
    $random_state
    $n_jobs

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster, or -1 if it was dropped.
    $cluster_centers_
    $columns

    Notes
    -----
    The defaults are ours. A cluster's most central row is never dropped, so no cluster is emptied.

    References
    ----------
    Hautamäki, Cherednichenko, Kärkkäinen, Kinnunen and Fränti, "Improving k-means by outlier removal", Scandinavian
    Conference on Image Analysis, 2005.

    Examples
    --------
    >>> from shiftod.baselines import ORC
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
            take_steps(build_weighted_tree(points[kept], counts[kept], self._threads), centroids, MOST_STEPS)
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
