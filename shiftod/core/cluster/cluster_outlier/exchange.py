"""The second stage of the cluster-outlier algorithm, which refines the rough clusters.

In each round, the outliers that fit a cluster best join it, and the farthest and loneliest points of the worst
clusters become outliers. See `diversity` for the measures, and for what the arrays hold.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.spatial.distance import cdist

from shiftod.core.arrays import Flags, Floats, Ints
from shiftod.core.cluster.cluster_outlier.diversity import cluster_diversity, describe, outlier_diversity
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.norms import EUCLIDEAN
from shiftod.runtime.progress import progress
from shiftod.runtime.threads import run_each, spans

_SAMPLED_OUTLIERS = 256
_REFERENCE_ROWS = 4096
_SPARSITY_NEIGHBORS = 5


def _evenly(rows: Ints, most: int) -> Ints:
    """An evenly spaced sample of at most `most` rows."""
    return rows[:: ceil(len(rows) / most) or 1]


def _worst(candidates: Ints, qualities: Floats, share: float) -> Ints:
    """The share of the candidates that have the lowest qualities."""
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
        reference, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, self.threads), self.points[sample])
        k = min(_SPARSITY_NEIGHBORS, len(sample))
        self._sparsity = Survey(reference, k, self.points, shared=False).kth_distances(k)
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
        weights, sampled = self.counts[self.outliers], _evenly(self.outliers, _SAMPLED_OUTLIERS)
        # Sums over all other outliers would be quadratic. With many, an even sample stands for them.
        sampled_weights = self.counts[sampled] * weights.sum() / max(1, self.counts[sampled].sum())
        self.outlier_quality, self._gaps = np.empty((2, len(weights)))
        self._nearest = np.empty(len(weights), np.int64)
        blocks = spans(len(weights), 2**18 // (self.n_clusters + len(sampled)))
        sums = {}

        def assess(span: slice) -> None:
            outliers = self.points[self.outliers[span]]
            distances = cdist(outliers, self.clusters.centroids)
            diversity = outlier_diversity(self.clusters, distances)
            apart = np.einsum("or,r->o", cdist(outliers, self.points[sampled]), sampled_weights)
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
        with_boundary = np.unique(self.labels[far])
        worst = _worst(with_boundary, self.cluster_quality[with_boundary], self.cluster_share)
        far = far[np.isin(self.labels[far], worst)]
        return _worst(far, -self._distances[far] * self._sparsity[far], self.boundary_share)
