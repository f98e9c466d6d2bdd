"""Which centroid is nearest."""

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.cloud import Cloud
from shiftod.core.norms import EUCLIDEAN
from shiftod.core.vectors import VectorSpace


def nearest_centroids(points: Floats, centroids: Floats, threads: int) -> tuple[Ints, Floats]:
    """Each point's nearest centroid, and its distance. Of equal centroids, the first is named."""
    cloud, inverse = Cloud.of(VectorSpace(EUCLIDEAN, threads), centroids)
    found = cloud.distinct_graph(1, points)
    return np.unique(inverse, return_index=True)[1][found.neighbors[:, 0]], found.distances[:, 0]
