"""The space of vectors under the Euclidean or Manhattan distance."""

from dataclasses import dataclass

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import borrowing_kernel, inline, kernel
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.core.norms import LANES, add_gap, finish, paired_distances
from shiftod.core.vector_search.index import VectorIndex

_MEMBERS = 16


@inline
def _average(points: Floats, neighbors: Ints, means: Floats, lines: Ints, lanes: int) -> None:
    """`_means`, so many columns at a time."""
    (count, k), width = neighbors.shape, points.shape[1]
    for line in range(count):
        for column in range(0, width, lanes):
            total = low = high = simd.load_first(points, (neighbors[line, 0], column), lanes, width - column)
            for place in range(1, k):
                values = simd.load_first(points, (neighbors[line, as_index(place)], column), lanes, width - column)
                total, low, high = total + values, simd.minimum(low, values), simd.maximum(high, values)
            # The clamp keeps the mean of equal values exact, which k * 0.1 / k is not.
            mean = simd.minimum(simd.maximum(total / k, low), high)
            simd.store_first(means, (lines[line], column), mean, width - column)


@borrowing_kernel
def _means(points: Floats, neighbors: Ints, means: Floats, lines: Ints) -> None:
    """Average each line's points, adding the nearest first."""
    if points.shape[1] <= 2:  # a wider load would fetch the next cache line too, even under a mask
        _average(points, neighbors, means, lines, 2)
    else:
        _average(points, neighbors, means, lines, LANES)


@kernel
def _totals(points: Floats, members: Ints, weights: Ints, norm: int) -> Floats:
    (count, k), width = members.shape, points.shape[1]
    totals = np.zeros((count, k))
    block = np.zeros((width, k + _MEMBERS))
    for line in range(count):
        size = 0
        while size < k and weights[line, size]:
            for column in range(width):
                block[column, size] = points[members[line, size], column]
            size += 1
        for start in range(0, size, _MEMBERS):
            sums = simd.full(0.0, _MEMBERS)
            for other in range(size):
                total = simd.full(0.0, _MEMBERS)
                for column in range(width):
                    total = add_gap(total, simd.load(block, (column, start), _MEMBERS) - block[column, other], norm)
                sums += finish(total, norm) * weights[line, other]
            simd.store_first(totals, (line, start), sums, size - start)
    return totals


@dataclass
class VectorSpace:
    """See `Space`. Points are C-ordered float64 rows whose squares neither overflow nor vanish."""

    norm: int
    threads: int
    unit: float = 1.0

    def collapse(self, points: Floats) -> tuple[Floats, Ints, Ints]:
        return collapse_rows(points, self.threads)

    def index(self, points: Floats) -> VectorIndex:
        return VectorIndex(points, self.norm, self.threads)

    def distances(self, left: Floats, right: Floats) -> Floats:
        return paired_distances(left, right, self.norm, self.threads)

    def totals(self, points: Floats, members: Ints, weights: Ints) -> Floats:
        return _totals(points, members, weights, self.norm)

    def means(self, points: Floats, neighbors: Ints, means: Floats, lines: Ints) -> None:
        _means(points, neighbors, means, lines)
