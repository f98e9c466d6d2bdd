"""Compare two clusterings by their centroids."""

from typing import Any

import numpy as np

from shiftod.core.cluster.centroids import nearest_centroids
from shiftod.errors import InputError
from shiftod.estimators.input.checks import check_numbers
from shiftod.estimators.input.units import Units


def centroid_index(centroids: Any, others: Any) -> int:
    """Count the clusters that two solutions place differently.

    Each centroid maps to its nearest in the other set. The index is the number of centroids that nothing maps to, in
    whichever direction that is larger.

    Parameters
    ----------
    centroids : array-like of shape (n_clusters, n_columns)
        One solution's centroids.
    others : array-like of shape (n_other_clusters, n_columns)
        The other's, such as the true ones. The order of the two does not matter.

    Returns
    -------
    int
        The centroid index. 0 means that every cluster is in place.

    References
    ----------
    Fränti, Rezaei and Zhao, "Centroid index: cluster level similarity measure", Pattern Recognition 47, 2014.

    Examples
    --------
    >>> from shiftod import centroid_index
    >>> centroid_index([[0], [1], [20]], [[0], [10], [20]])
    1
    """
    left, right = check_numbers(centroids), check_numbers(others)
    if left.shape[1] != right.shape[1] or not len(left) or not len(right):
        raise InputError(
            f"Both sets need centroids with the same columns, but their shapes are {left.shape} and {right.shape}."
        )
    left, right = np.split(Units().convert(np.vstack((left, right)), None, fitting=True), [len(left)])
    return max(len(to) - len(np.unique(nearest_centroids(of, to, 1)[0])) for of, to in [(left, right), (right, left)])
