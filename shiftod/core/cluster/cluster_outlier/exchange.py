"""The second stage of the cluster-outlier algorithm. See `diversity` for what the arrays hold."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.spatial.distance import cdist

from shiftod.core.arrays import Flags, Floats, Ints
from shiftod.core.cluster.cluster_outlier.diversity import cluster_diversity, describe, outlier_diversity
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.norms import EUCLIDEAN
from shiftod.runtime.progress import progress
from shiftod.runtime.threads import run_each, spans

_REFERENCE_OUTLIERS = 256
_REFERENCE_ROWS = 4096
_CROWD = 5


def _evenly(rows: Ints, most: int) -> Ints:
    return rows[:: ceil(len(rows) / most) or 1]


def _worst(candidates: Ints, qualities: Floats, share: float) -> Ints:
    return candidates[qualities.argsort(kind="stable")[: ceil(share * len(candidates))]]


@dataclass
class Exchange:
    """The second stage: outliers and boundary points trade places. See `ClusterOutlier` for the settings."""

    points: Floats
    counts: Ints
    labels: Ints
    reach: float
    cluster_share: float
    outlier_share: float
    boundary_share: float
    threads: int

    def run(self, max_iter: int) -> int:
        """Exchange until the set of points to exchange stays the same, or `max_iter` times. Count the rounds."""
        self.n_clusters = int(self.labels.max()) + 1
        sample = _evenly(np.arange(len(self.points)).repeat(self.counts), _REFERENCE_ROWS)
        self._reference, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, self.threads), self.points[sample])
        self._sparsity = np.empty(len(self.points))
        self._reference.visit(
            min(_CROWD, len(sample)), lambda ids, found: self._sparsity.put(ids, found.distances[:, -1]), self.points
        )
        self._sample, exchanged, rounds = sample, None, 0
        self._assess()
        with progress("Exchanging", max_iter) as report:
            while rounds < max_iter:
                rounds += 1
                joining, leaving = self._worst_outliers(), self._boundary_points()
                previous, exchanged = exchanged, np.sort(np.concatenate((self.outliers[joining], leaving)))
                if not len(exchanged) or (previous is not None and np.array_equal(previous, exchanged)):
                    break
                self.labels[self.outliers[joining]], self.labels[leaving] = self._nearest[joining], -1
                self._assess()
                report(rounds)
        return rounds

    def _assess(self) -> None:
        """Work out both qualities, and each outlier's nearest cluster."""
        self.clusters, self._distances = describe(self.points, self.counts, self.labels, self.n_clusters)
        self.outliers = np.flatnonzero(self.labels < 0)
        weights, reference = self.counts[self.outliers], _evenly(self.outliers, _REFERENCE_OUTLIERS)
        # Sums over all other outliers would be quadratic. With many, an even sample stands for them.
        reference_weights = self.counts[reference] * weights.sum() / max(1, self.counts[reference].sum())
        self.outlier_quality, self._gaps = np.empty((2, len(weights)))
        self._nearest = np.empty(len(weights), np.int64)
        blocks = spans(len(weights), 2**18 // (self.n_clusters + len(reference)))
        sums = {}

        def assess(span: slice) -> None:
            outliers = self.points[self.outliers[span]]
            distances = cdist(outliers, self.clusters.centroids)
            diversity = outlier_diversity(self.clusters, distances)
            apart = np.einsum("or,r->o", cdist(outliers, self.points[reference]), reference_weights)
            self.outlier_quality[span] = apart / max(1, weights.sum() - 1) + diversity.mean(axis=1)
            self._nearest[span] = diversity.argmin(axis=1)
            self._gaps[span] = distances[np.arange(len(outliers)), self._nearest[span]]
            sums[span.start] = np.einsum("o,oc->c", weights[span], diversity)

        run_each(assess, blocks, self.threads)
        between = cluster_diversity(self.clusters.centroids, self.clusters.compactness).sum(axis=1)
        self.cluster_quality = sum((sums[span.start] for span in blocks), between) / self.clusters.compactness

    def _is_beyond(self, distances: Floats, labels: Ints) -> Flags:
        return distances > (self.clusters.compactness + self.reach * self.clusters.deviations).take(labels)

    def _worst_outliers(self) -> Ints:
        """The places, among the outliers, of the worst of those within their nearest cluster's reach."""
        near = np.flatnonzero(~self._is_beyond(self._gaps, self._nearest))
        return _worst(near, self.outlier_quality[near], self.outlier_share)

    def _boundary_points(self) -> Ints:
        """The farthest and loneliest points beyond the reach of the worst clusters that have any."""
        far = np.flatnonzero((self.labels >= 0) & self._is_beyond(self._distances, self.labels))
        sampled = self.labels[self._sample]
        usual = np.zeros(self.n_clusters)
        for label in np.intersect1d(self.labels[far], sampled):
            usual[label] = np.median(self._sparsity[self._sample[sampled == label]])
        far = far[self._sparsity[far] >= usual[self.labels[far]]]
        frayed = np.unique(self.labels[far])
        far = far[np.isin(self.labels[far], _worst(frayed, self.cluster_quality[frayed], self.cluster_share))]
        return _worst(far, -self._distances[far] * self._sparsity[far], self.boundary_share)
