"""Measure a method by how well the data clusters after it, or by it."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

from shiftod.core.arrays import Floats, Ints
from shiftod.core.neighbors.unique_rows import collapse_rows, value_order
from shiftod.datasets import Dataset
from shiftod.estimators.cluster_outlier import ClusterOutlier
from shiftod.estimators.clustering import RandomSwap, centroid_index, check_enough_rows
from shiftod.estimators.input.checks import check_count
from shiftod.runtime.blas import openmp_threads

CLUSTERERS = ["random_swap", "kmeans", "cluster_outlier"]


def make_clusterer(name: str, n_clusters: int, seed: int, n_jobs: int, n_swaps: int = 5000) -> Any:
    """One of `CLUSTERERS`. Plain k-means has one random start, as in the first paper."""
    n_clusters, seed = check_count("The number of clusters", n_clusters), check_count("The seed", seed, least=0) % 2**32
    if name == "kmeans":
        return KMeans(n_clusters, init="random", n_init=1, random_state=seed)
    if name == "random_swap":
        return RandomSwap(n_clusters, n_swaps, seed, n_jobs)
    return ClusterOutlier(n_clusters, random_state=seed, n_jobs=n_jobs)


def fit_clusterer(clusterer: Any, X: Floats) -> Ints:
    """Give each row's label, in a way that neither the order of rows nor the number of cores can change."""
    inverse, labels = collapse_rows(np.array(X, float, order="C"))[1], np.empty(len(X), np.int64)
    check_enough_rows(getattr(clusterer, "n_clusters", None) or 1, inverse)
    order = inverse.argsort(kind="stable")
    with openmp_threads(1):
        labels[order] = clusterer.fit_predict(X[order])
    return labels


def without_top(X: Floats, scores: Floats, count: int) -> Floats:
    """Remove exactly so many of the top-scoring rows. Tied ones go in an order drawn from their values."""
    order = np.random.default_rng(0).permutation(value_order(X))
    return X[order[scores[order].argsort(kind="stable")[: len(X) - count]]]


def centroid_indices(
    X: Floats, data: Dataset, seed: int, threads: int, clusterers: list[str], n_swaps: int
) -> dict[str, Any]:
    """Cluster cleaned rows in each way, and compare with the true centroids."""
    truth, indices = data.centroids(), {}
    for name in clusterers:
        clusterer = make_clusterer(name, len(truth), seed, threads, n_swaps)
        fit_clusterer(clusterer, X)
        indices[f"ci_{name}"] = centroid_index(clusterer.cluster_centers_, truth)
    return indices


def class_matches(labels: Ints, classes: Ints) -> list[dict[str, float]]:
    """Pair classes with clusters, one to one, for the greatest overlap. Describe each class's pair."""
    overlaps = np.zeros((classes.max() + 1, max(labels.max(), classes.max()) + 1))
    clustered = (labels >= 0) & (classes >= 0)
    np.add.at(overlaps, (classes[clustered], labels[clustered]), 1)
    matches = []
    for own, cluster in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
        overlap, class_size = float(overlaps[own, cluster]), int((classes == own).sum())
        size = int((labels == cluster).sum()) if overlap else 0
        shares = {"precision": 100 * overlap / max(size, 1), "recall": 100 * overlap / class_size}
        matches.append({"class_size": class_size, "cluster_size": size, "overlap": overlap} | shares)
    return matches
