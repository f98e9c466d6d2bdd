"""Clusters and outliers, found together."""

from typing import Any

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.cluster.centroids import nearest_centroids
from shiftod.core.cluster.cluster_outlier.division import farthest_first, try_division
from shiftod.core.cluster.cluster_outlier.exchange import Exchange
from shiftod.errors import InputError
from shiftod.estimators.clustering.base import Clusterer, draw_points
from shiftod.estimators.input.checks import check_count, check_share

_SHARES = ("cluster_share", "outlier_share", "boundary_share")
_TRIES_PER_INIT = 3
_FEWEST_ROWS, _ROWS_PER_MEDOID = 4, 50
_LENIENCE = [1, 1, 1, 1, 0.2]  # every fifth try admits far smaller groups, in case they are small clusters


class ClusterOutlier(Clusterer):
    """Find clusters and outliers together, without being told how many outliers there are.

    The first stage groups the rows around well-spread medoids, takes the small groups for outliers, and merges the
    rest into clusters. The second stage goes in rounds: the least convincing outliers join their nearest cluster, and
    the worst clusters lose rows at their boundary. Each column is scaled to the range from 0 to 1 first.

    Parameters
    ----------
    n_clusters : int, default=8
        K, how many clusters to find.
    sample_factor : int, default=30
        The first stage samples this many rows for each cluster. It must exceed `medoid_factor`.
    medoid_factor : int, default=10
        It picks this many medoids for each cluster among the sampled rows, farthest first.
    least_size : float, default=0.7
        A medoid's group is outliers if it is under this share of the groups' mean size.
    n_init : int, default=10
        How many first stages to run. The one with the most compact and best separated clusters goes on.
    reach : float, default=3.0
        A cluster reaches this many standard deviations beyond its rows' mean distance to the centroid.
    cluster_share : float, default=0.5
        The share of the clusters that count as the worst in a round.
    outlier_share : float, default=0.5
        The share of the outliers within reach that join a cluster in a round.
    boundary_share : float, default=0.5
        The share of the worst clusters' boundary points that leave in a round.
    max_iter : int, default=30
        The most rounds.
    $random_state
    $n_jobs

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's cluster, or -1 for an outlier.
    $cluster_centers_
    n_iter_ : int
        The rounds taken.
    compactness_ : ndarray of shape (n_clusters,)
        The paper's CP: each cluster's mean distance to its centroid, in the scaled columns.
    cluster_quality_ : ndarray of shape (n_clusters,)
        The paper's Q(C). It is higher for a compact cluster that is far from the others and from the outliers.
    outlier_quality_ : ndarray of shape (n_outliers,)
        The paper's Q(O) for each outlier, in the order of the rows. It is higher far from all else.
    $columns

    Notes
    -----
    The paper gives no value for any setting, and has neither `n_init` nor `reach`. docs/clustering.md lists our
    choices. Small, sparse clusters may be taken for outliers.

    References
    ----------
    Gupta and Bhargava, "A Novel Approach for Cluster Outlier Detection in High Dimensional Data".

    Examples
    --------
    >>> import numpy as np
    >>> from shiftod import ClusterOutlier
    >>> blob = np.random.default_rng(0).normal(size=(200, 2))
    >>> found = ClusterOutlier(n_clusters=2, random_state=0).fit([*blob, *blob + 20, [0, 30]])
    >>> sorted(found.cluster_centers_[:, 0].round().astype(int).tolist()), int(found.labels_[-1])
    ([0, 20], -1)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        sample_factor: int = 30,
        medoid_factor: int = 10,
        least_size: float = 0.7,
        n_init: int = 10,
        reach: float = 3.0,
        cluster_share: float = 0.5,
        outlier_share: float = 0.5,
        boundary_share: float = 0.5,
        max_iter: int = 30,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.sample_factor = sample_factor
        self.medoid_factor = medoid_factor
        self.least_size = least_size
        self.n_init = n_init
        self.reach = reach
        self.cluster_share = cluster_share
        self.outlier_share = outlier_share
        self.boundary_share = boundary_share
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def outlier_quality_(self) -> Floats:
        """The quality of each outlier, in the order of the rows."""
        return self._qualities[self._inverse[self.labels_ < 0]]

    def _cluster(self, points: Floats, counts: Ints, rng: np.random.RandomState) -> tuple[Floats, Ints]:
        check_count("sample_factor", self.sample_factor, least=check_count("medoid_factor", self.medoid_factor) + 1)
        shares = [check_share(name, getattr(self, name)) for name in _SHARES]
        reach, max_iter = check_share("reach", self.reach, most=100), check_count("max_iter", self.max_iter)
        low, span = points.min(axis=0), np.ptp(points, axis=0)
        cube = (points - low) / np.where(span > 0, span, 1)

        labels = self._first_stage(cube, counts, rng)
        exchange = Exchange(cube, counts, labels, reach, shares[0], shares[1], shares[2], self._threads)
        self.n_iter_ = exchange.run(max_iter)
        self.compactness_, self.cluster_quality_ = exchange.clusters.compactness, exchange.cluster_quality
        self._qualities = np.zeros(len(points))
        self._qualities[exchange.outliers] = exchange.outlier_quality
        return low + exchange.clusters.centroids * span, exchange.labels

    def _first_stage(self, cube: Floats, counts: Ints, rng: np.random.RandomState) -> Ints:
        """Divide the rows several times, a sample of them if there are many, and keep the best."""
        least_size, n_init = check_share("least_size", self.least_size, most=100), check_count("n_init", self.n_init)
        n_medoids = max(self.n_clusters, min(self.medoid_factor * self.n_clusters, int(counts.sum()) // _FEWEST_ROWS))
        ids, weights = np.arange(len(cube)), counts
        if len(cube) > _ROWS_PER_MEDOID * n_medoids:
            ids, weights = np.unique(draw_points(counts, _ROWS_PER_MEDOID * n_medoids, rng), return_counts=True)
        divisions = []
        for attempt in range(_TRIES_PER_INIT * n_init):
            sample = cube[draw_points(counts, self.sample_factor * self.n_clusters, rng)]
            least = least_size * _LENIENCE[attempt % len(_LENIENCE)]
            medoids = farthest_first(sample, n_medoids)
            if division := try_division(cube[ids], weights, medoids, self.n_clusters, least):
                divisions.append(division)
            if len(divisions) == n_init:
                break
        if not divisions:
            raise InputError(
                f"The first stage found under {self.n_clusters} clusters in each of {_TRIES_PER_INIT * n_init} tries. "
                "Ask for fewer clusters, or lower least_size."
            )
        best = min(divisions, key=lambda division: division.misfit)
        return best.labels[nearest_centroids(cube, best.medoids, self._threads)[0]]
