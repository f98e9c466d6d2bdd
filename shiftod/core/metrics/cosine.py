"""The space of vectors under the cosine distance.

Between unit vectors it is half the squared Euclidean distance, so the same searches serve. The
zero vector has no direction. It gets an axis of its own, at distance 1 from all that has one.
"""

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.jit import borrowing_kernel
from shiftod.core.metrics.vectors import VectorSpace

_NEGLIGIBLE = 2.0**-480  # its square would vanish


@borrowing_kernel
def _normalize(points: Floats, lines: Ints) -> None:
    for line in lines:
        vector = points[line, :-1]
        largest = squares = 0.0
        for value in vector:
            largest = max(largest, abs(value))
        points[line, -1] = largest == 0
        if largest:
            # Dividing by the largest first gives exact multiples of a vector the very same bits.
            for column in range(len(vector)):
                vector[column] /= largest
                squares += vector[column] * vector[column]
            length = np.sqrt(squares)
            for column in range(len(vector)):
                vector[column] = vector[column] / length if abs(vector[column]) > _NEGLIGIBLE else 0.0


def directions(vectors: Floats) -> Floats:
    """Turn vectors into points."""
    points = np.pad(vectors, [(0, 0), (0, 1)])
    _normalize(points, np.arange(len(points), dtype=np.int32))
    return points


class DirectionSpace(VectorSpace):
    """See `Space`. A mean is the direction of the sum of the unit vectors."""

    def means(self, points: Floats, neighbors: Ints, means: Floats, lines: Ints) -> None:
        super().means(points, neighbors, means, lines)
        _normalize(means, lines)
