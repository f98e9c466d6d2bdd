"""The space of vectors under the Euclidean or Manhattan distance."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import inline_kernel, kernel, no_alloc_kernel
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.core.norms import LANES, add_column, paired_distances, to_distance
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.index import VectorIndex, expect_search
from shiftod.runtime.threads import run_each, spans

_MEMBERS = 16
_ROWS_AT_ONCE = 2**13


@inline_kernel
def _average(points: Floats, neighbors: Ints, means: Floats, rows: Ints, lanes: int, used: int) -> None:
    """Do the work of `_means`, with `used` columns at a time in so many `lanes`. The last few may be done twice.

    points, neighbors, rows : as there
    means : as there, written
    """
    (count, k), width = neighbors.shape, points.shape[1]
    for query in range(count):
        for start in range(0, width, used):
            column = min(start, width - used)
            total = low = high = simd.load_first(points, (neighbors[query, 0], column), lanes, used)
            for place in range(1, k):
                values = simd.load_first(points, (neighbors[query, as_index(place)], column), lanes, used)
                total, low, high = total + values, simd.minimum(low, values), simd.maximum(high, values)
            # The clamp keeps the mean of equal values exact, which k * 0.1 / k is not.
            mean = simd.minimum(simd.maximum(total / k, low), high)
            simd.store_first(means, (rows[query], column), mean, used)


@no_alloc_kernel
def _means(points: Floats, neighbors: Ints, means: Floats, rows: Ints) -> None:
    """Average each query's neighbours, adding the nearest first.

    points : (n_points, n_columns)
    neighbors : (n_queries, k)
    means : (n_rows, n_columns), written
    rows : (n_queries,), where in `means` each result goes
    """
    width = points.shape[1]
    if width == 2:  # a wider load would fetch the next cache line too, even under a mask
        _average(points, neighbors, means, rows, 2, width)
    elif width < LANES:
        _average(points, neighbors, means, rows, LANES, width)
    else:  # the compiler knows the count here, and so leaves out the masks
        _average(points, neighbors, means, rows, LANES, min(width, LANES))


@inline_kernel
def _to_members(columns: Floats, member: int, start: int, norm: int) -> Lanes:
    """Measure from one member to those from `start` on, each in a lane.

    columns : (n_columns, k + _MEMBERS), the members' coordinates
    """
    reduced = simd.full(0.0, _MEMBERS)
    for column in range(len(columns)):
        reduced = add_column(reduced, simd.load(columns, (column, start), _MEMBERS) - columns[column, member], norm)
    return to_distance(reduced, norm)


@kernel
def _distance_sums(points: Floats, members: Ints, weights: Ints, norm: int) -> Floats:
    """See `Space.distance_sums`. Each lane holds another member.

    points : (n_points, n_columns)
    members, weights : (n_queries, k)
    """
    (count, k), width = members.shape, points.shape[1]
    all_sums = np.zeros((count, k))
    columns = np.zeros((width, k + _MEMBERS))
    for query in range(count):
        size = 0
        while size < k and weights[query, size]:
            for column in range(width):
                columns[column, size] = points[members[query, size], column]
            size += 1
        for start in range(0, size, _MEMBERS):
            sums = simd.full(0.0, _MEMBERS)
            for other in range(size):
                sums += _to_members(columns, other, start, norm) * weights[query, other]
            simd.store_first(all_sums, (query, start), sums, size - start)
    return all_sums


@kernel
def _distances_among(points: Floats, members: Ints, norm: int) -> Floats:
    """See `Space.distances_among`.

    points : (n_points, n_columns)
    members : (n_queries, k)
    """
    (count, k), width = members.shape, points.shape[1]
    among, columns = np.empty((count, k, k)), np.zeros((width, k + _MEMBERS))
    for query in range(count):
        for place in range(k):
            for column in range(width):
                columns[column, place] = points[members[query, place], column]
        for start in range(0, k, _MEMBERS):
            for place in range(k):
                simd.store_first(among, (query, place, start), _to_members(columns, place, start, norm), k - start)
    return among


@dataclass
class VectorSpace:
    """See `Space`. Points are C-ordered float64 rows whose squares neither overflow nor vanish."""

    norm: int
    threads: int
    unit: float = 1.0
    shares_distances: ClassVar[bool] = False

    def collapse(self, points: Floats) -> tuple[Floats, Ints, Ints]:
        expect_search(points, self.norm, self.threads)
        return collapse_rows(points, self.threads)

    def index(self, points: Floats) -> VectorIndex:
        return VectorIndex(points, self.norm, self.threads)

    def distances(self, left: Floats, right: Floats) -> Floats:
        return paired_distances(left, right, self.norm, self.threads)

    def distance_sums(self, points: Floats, members: Ints, weights: Ints) -> Floats:
        return _distance_sums(points, members, weights, self.norm)

    def distances_among(self, points: Floats, members: Ints) -> Floats:
        return _distances_among(points, members, self.norm)

    def means(self, points: Floats, neighbors: Ints, means: Floats, rows: Ints) -> None:
        _means(points, neighbors, means, rows)

    def means_in_place(self, points: Floats, neighbors: Ints, means: Floats) -> None:
        rows = np.arange(_ROWS_AT_ONCE, dtype=np.int32)

        def average_columns(span: slice) -> None:
            columns, averaged = points[:, span].copy(), np.empty((_ROWS_AT_ONCE, span.stop - span.start))
            for block in spans(len(neighbors), _ROWS_AT_ONCE):
                _means(columns, neighbors[block], averaged, rows)
                means[block, span] = averaged[: block.stop - block.start]

        run_each(average_columns, spans(points.shape[1], LANES), self.threads, "Averaging")
