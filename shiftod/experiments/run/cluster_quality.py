"""Measure a method by how well the data clusters after it, or by it."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from shiftod.core.arrays import Floats, Ints
from shiftod.core.neighbors.unique_rows import value_order
from shiftod.datasets import Dataset
from shiftod.detectors.clusterers import fit_clusterer, make_clusterer
from shiftod.estimators.clustering.centroid_index import centroid_index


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
        clusterer = make_clusterer(name, len(truth), seed, threads, n_swaps=n_swaps)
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
