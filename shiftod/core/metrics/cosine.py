"""The space of vectors under the cosine distance.

Between unit vectors, the cosine distance is half the squared Euclidean distance, so the same searches
serve. The zero vector has no direction. It gets an extra column of its own, which puts it at distance 1
from every other vector.
"""

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.jit import no_alloc_kernel
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.runtime.threads import run_each, spans

_VALUES_PER_PIECE = 2**18
_NEGLIGIBLE = 2.0**-480  # a smaller value's square would vanish


@no_alloc_kernel
def _normalize(points: Floats, rows: Ints) -> None:
    """Scale some rows to length 1, and set the extra column of those that are all zero.

    points : (n_points, n_columns + 1), written
    rows : (n_rows,), which to scale
    """
    for row in rows:
        vector = points[row, :-1]
        largest = squares = 0.0
        for value in vector:
            largest = max(largest, abs(value))
        points[row, -1] = largest == 0
        if largest:
            # Dividing by the largest first gives exact multiples of a vector the very same bits.
            for column in range(len(vector)):
                vector[column] /= largest
                squares += vector[column] * vector[column]
            length = np.sqrt(squares)
            for column in range(len(vector)):
                vector[column] = vector[column] / length if abs(vector[column]) > _NEGLIGIBLE else 0.0


def directions(vectors: Floats, threads: int) -> Floats:
    """Turn vectors into this space's points: unit vectors with one more column."""
    points = np.empty((len(vectors), vectors.shape[1] + 1))

    def turn(span: slice) -> None:
        points[span, :-1] = vectors[span]
        _normalize(points, np.arange(span.start, span.stop, dtype=np.int32))

    run_each(turn, spans(len(points), _VALUES_PER_PIECE // points.shape[1]), threads)
    return points


class DirectionSpace(VectorSpace):
    """See `Space`. A mean is the direction of the sum of the unit vectors."""

    def means(self, points: Floats, neighbors: Ints, means: Floats, rows: Ints) -> None:
        super().means(points, neighbors, means, rows)
        _normalize(means, rows)

    def means_in_place(self, points: Floats, neighbors: Ints, means: Floats) -> None:
        super().means_in_place(points, neighbors, means)
        _normalize(means, np.arange(len(means), dtype=np.int32))
