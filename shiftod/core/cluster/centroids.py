"""Find each point's nearest centroid, with the same search and tie rule as for neighbours."""

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.norms import EUCLIDEAN


def nearest_centroids(points: Floats, centroids: Floats, threads: int) -> tuple[Ints, Floats]:
    """Each point's nearest centroid, and its distance. Of equal centroids, the first is named."""
    reference, inverse = DistinctPoints.of(VectorSpace(EUCLIDEAN, threads), centroids)
    found = reference.distinct_graph(1, points)
    return np.unique(inverse, return_index=True)[1][found.neighbors[:, 0]], found.distances[:, 0]
