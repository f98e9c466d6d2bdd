"""Compactness and diversity, the two measures of Gupta and Bhargava's cluster-outlier algorithm.

*Compactness* is the mean distance from a cluster's rows to its centroid. *Diversity* is how far apart two
clusters are, or an outlier and a cluster, allowing for their compactness.

Points are distinct, lie in the unit cube, and stand for `counts` rows. An outlier's label is -1.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from shiftod.core.arrays import Floats, Ints
from shiftod.core.norms import EUCLIDEAN, paired_distances

LEAST_COMPACTNESS = 1e-9  # stands in for 0, which the formulas divide by


class Clusters(NamedTuple):
    """What the formulas need of each cluster."""

    centroids: Floats  # (n_clusters, n_columns)
    compactness: Floats  # (n_clusters,), the mean distance to the centroid
    deviations: Floats  # (n_clusters,), the standard deviation of that distance
    radii: Floats  # (n_clusters,), its greatest value


def describe(points: Floats, counts: Ints, labels: Ints, n_clusters: int) -> tuple[Clusters, Floats]:
    """Describe the clusters, and give each member's distance to its centroid."""

    def mean_of(values: Floats) -> Floats:
        return np.bincount(bins, values * counts, n_clusters + 1)[1:] / sizes

    bins = labels + 1
    sizes = np.bincount(bins, counts, n_clusters + 1)[1:]
    centroids = np.column_stack([mean_of(column) for column in points.T])
    distances = paired_distances(points, centroids.take(labels, axis=0), EUCLIDEAN)
    compactness, radii = mean_of(distances), np.zeros(n_clusters + 1)
    np.maximum.at(radii, bins, distances)
    deviations = np.sqrt(mean_of((distances - compactness.take(labels)) ** 2))
    return Clusters(centroids, np.maximum(compactness, LEAST_COMPACTNESS), deviations, radii[1:]), distances


def outlier_diversity(clusters: Clusters, distances: Floats) -> Floats:
    """D1, between outliers and clusters, from their distances to the centroids."""
    return (np.maximum(distances - clusters.radii, 0) + clusters.compactness * distances) / (clusters.compactness + 1)


def cluster_diversity(centroids: Floats, compactness: Floats, some: slice = slice(None)) -> Floats:
    """D2, between some clusters and all."""
    return cdist(centroids[some], centroids) / (compactness[some, None] + compactness)
