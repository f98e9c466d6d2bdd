"""Build and fit the clusterers that `shiftod cluster` and the studies of clustering offer."""

from typing import Any

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.detectors.registry import spec_of
from shiftod.estimators.clustering.base import check_enough_rows
from shiftod.estimators.input.checks import check_count
from shiftod.runtime.blas import openmp_threads

CLUSTERERS = ["random_swap", "kmeans", "cluster_outlier"]


def make_clusterer(name: str, n_clusters: int, seed: int, n_jobs: int, **offered: Any) -> Any:
    """One of `CLUSTERERS`, with those of the `offered` parameters that it has."""
    n_clusters, seed = check_count("The number of clusters", n_clusters), check_count("The seed", seed, least=0) % 2**32
    return spec_of(name).build(offered | {"n_clusters": n_clusters, "n_jobs": n_jobs}, seed)


def fit_clusterer(clusterer: Any, X: Floats) -> Ints:
    """Give each row's label, in a way that neither the order of rows nor the number of cores can change."""
    inverse, labels = collapse_rows(np.array(X, float, order="C"))[1], np.empty(len(X), np.int64)
    check_enough_rows(getattr(clusterer, "n_clusters", None) or 1, inverse)
    order = inverse.argsort(kind="stable")
    with openmp_threads(1):
        labels[order] = clusterer.fit_predict(X[order])
    return labels
