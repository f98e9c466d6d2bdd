"""The arithmetic of a distance between vectors, which every path shares.

A distance is `finish` of a total that `add_gap` builds up column by column, in float64 and
without fused roundings. Lanes hold different pairs, never different columns of one pair.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import borrowing_kernel, inline, step
from shiftod.core.simd import Lanes
from shiftod.runtime.threads import run_each, spans

EUCLIDEAN, MANHATTAN, COSINE = range(3)
AS_GIVEN = MANHATTAN  # for totals that are distances already
LANES = 8
_CELLS_PER_PIECE = 2**20


@inline
def add_gap(total: Lanes, gap: Lanes, norm: int) -> Lanes:
    """Add one column's differences to the totals."""
    return total + (simd.absolute(gap) if norm == MANHATTAN else gap * gap)


@inline
def finish(total: Lanes, norm: int) -> Lanes:
    """Turn totals into distances."""
    if norm == EUCLIDEAN:
        return simd.sqrt(total)
    return total * 0.5 if norm == COSINE else total


@step
def totals_to(query: Floats, points: Floats, ids: Ints, count: int, norm: int, totals: Floats) -> None:
    """Write the totals from a query to the first `count` of `ids`."""
    width = len(query)
    for start in range(0, count, LANES):
        rows = simd.convert(simd.load_first(ids, start, LANES, count - start), np.int64) * width
        total = simd.full(0.0, LANES)
        for column in range(0, width - LANES + 1, LANES):
            columns = simd.gather_runs(points, rows + column)
            for offset in range(LANES):
                total = add_gap(total, columns[offset] - query[as_index(column + offset)], norm)
        for column in range(width - width % LANES, width):
            total = add_gap(total, simd.gather(points, rows + column) - query[column], norm)
        simd.store_first(totals, start, total, count - start)


@borrowing_kernel
def _paired(left: Floats, right: Floats, norm: int, distances: Floats) -> None:
    count = len(distances)
    width = len(left) // count
    for start in range(0, count, LANES):
        rows = simd.minimum(simd.convert(simd.lane_numbers(LANES), np.int64) + start, count - 1) * width
        total = simd.full(0.0, LANES)
        for column in range(width):
            total = add_gap(total, simd.gather(left, rows + column) - simd.gather(right, rows + column), norm)
        simd.store_first(distances, start, finish(total, norm), count - start)


def paired_distances(left: Floats, right: Floats, norm: int, threads: int = 1) -> Floats:
    """The distance between each row of `left` and the same row of `right`."""
    distances = np.empty(len(left))
    pieces = spans(len(left), _CELLS_PER_PIECE // left.shape[1])
    run_each(lambda span: _paired(left[span].ravel(), right[span].ravel(), norm, distances[span]), pieces, threads)
    return distances
