"""The first stage of the cluster-outlier algorithm, which finds rough clusters.

It divides the points among many medoids, calls the small groups outliers, and merges the other groups until
as many are left as were asked for.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from shiftod.core.arrays import Floats, Ints
from shiftod.core.cluster.centroids import nearest_centroids
from shiftod.core.cluster.cluster_outlier.diversity import cluster_diversity, describe

_ALWAYS_ENOUGH = 2  # times the mean size, however wide the group


class Division(NamedTuple):
    """The result of one try. The one with the least misfit is the best."""

    medoids: Floats  # (n_medoids, n_columns)
    labels: Ints  # (n_medoids,), each medoid's cluster, or -1
    misfit: float  # the mean over the rows of their cluster's compactness, divided by its least diversity


def farthest_first(sample: Floats, count: int) -> Floats:
    """Gonzalez's choice of up to `count` distinct medoids."""
    chosen, gaps = [0], cdist(sample[:1], sample)[0]
    while len(chosen) < count and gaps.max() > 0:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, cdist(sample[chosen[-1:]], sample)[0])
    return sample[chosen]


def divide(points: Floats, counts: Ints, medoids: Floats, least_share: float) -> tuple[Ints, Ints]:
    """Give each point's nearest medoid, and its label. A group under a share of the mean size becomes outliers.

    A group that is wider than the usual one needs as many times more rows: scattered outliers
    can add up to a fair size, but only over a wide area.
    """
    groups, distances = nearest_centroids(points, medoids, 1)
    sizes = np.bincount(groups, counts)
    widths = np.bincount(groups, counts * distances) / np.maximum(sizes, 1)
    order = widths.argsort()
    usual_width = widths[order[sizes[order].cumsum().searchsorted(sizes.sum() / 2)]]  # the median over the rows
    looseness = np.maximum(widths / usual_width, 1) if usual_width else 1
    is_cluster = (sizes >= np.minimum(least_share * looseness, _ALWAYS_ENOUGH) * sizes.mean()) & (sizes > 0)
    return groups, np.where(is_cluster, is_cluster.cumsum() - 1, -1)[groups]


def merge(points: Floats, counts: Ints, labels: Ints, n_clusters: int) -> Ints:
    """Merge the two clusters of least diversity, until there are `n_clusters`."""
    centroids, compactness, _, _ = describe(points, counts, labels, labels.max() + 1)[0]
    members = dict(enumerate(np.split(labels.argsort(kind="stable"), np.bincount(labels + 1).cumsum())[1:-1]))
    diversity = cluster_diversity(centroids, compactness)
    np.fill_diagonal(diversity, np.inf)
    while len(members) > n_clusters:
        kept, gone = divmod(int(diversity.argmin()), len(diversity))
        rows = members[kept] = np.concatenate((members[kept], members.pop(gone)))
        joint, _ = describe(points.take(rows, axis=0), counts[rows], np.zeros(len(rows), np.int64), 1)
        centroids[kept], compactness[kept] = joint.centroids[0], joint.compactness[0]
        diversity[gone] = diversity[:, gone] = np.inf
        renewed = cluster_diversity(centroids, compactness, slice(kept, kept + 1))[0]
        diversity[kept] = diversity[:, kept] = np.where(np.isinf(diversity[kept]), np.inf, renewed)
    merged = np.full(len(points), -1)
    for label, rows in enumerate(members.values()):
        merged[rows] = label
    return merged


def try_division(points: Floats, counts: Ints, medoids: Floats, n_clusters: int, least_share: float) -> Division | None:
    """Divide and merge. None if there are too few clusters."""
    groups, labels = divide(points, counts, medoids, least_share)
    if labels.max() + 1 < n_clusters:
        return None
    labels = merge(points, counts, labels, n_clusters)
    clusters, _ = describe(points, counts, labels, n_clusters)
    diversity = cluster_diversity(clusters.centroids, clusters.compactness)
    nearest = np.sort(diversity)[:, 1] if n_clusters > 1 else 1.0
    misfit = np.average(clusters.compactness / nearest, weights=np.bincount(labels + 1, counts)[1:])
    medoid_labels = np.full(len(medoids), -1)
    medoid_labels[groups] = labels
    return Division(medoids, medoid_labels, misfit)
