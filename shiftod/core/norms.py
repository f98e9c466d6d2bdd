"""The arithmetic of a distance between vectors, which every search shares, so that all give the same bits.

A search compares *reduced distances*, as scikit-learn calls them: sums over the columns, such as
the sum of squared differences. `add_column` builds one up, and `to_distance` takes the last step, such
as the square root. The sum runs in the columns' order, in float64 and without fused roundings. So the
lanes of a vector hold different pairs of points, and never different columns of one pair.
"""

from typing import Any

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints
from shiftod.core.jit import inline_kernel, inner_kernel, no_alloc_kernel
from shiftod.core.simd import Lanes
from shiftod.runtime.threads import run_each, spans

EUCLIDEAN, MANHATTAN, COSINE = range(3)
AS_GIVEN = MANHATTAN  # for reduced distances that are the distances themselves
# With a constant norm, a loop over the columns has no test in it. As NumPy integers, both share one compiled kernel.
SQUARED, ABSOLUTE = np.array([EUCLIDEAN, MANHATTAN], np.int64)
LANES = 8  # the usual width of a vector of float64
_FOUR: Any = np.int64(4)  # a literal would be another type, and compiled apart
_VALUES_PER_PIECE = 2**20


@inline_kernel
def _share(difference: Lanes, norm: int) -> Lanes:
    """Give what differences add to a reduced distance."""
    return simd.absolute(difference) if norm == MANHATTAN else difference * difference


@inline_kernel
def add_column(reduced: Lanes, difference: Lanes, norm: int) -> Lanes:
    """Add one column's differences to the reduced distances."""
    return reduced + _share(difference, norm)


@inline_kernel
def to_distance(reduced: Lanes, norm: int) -> Lanes:
    """Turn reduced distances into distances."""
    if norm == EUCLIDEAN:
        return simd.sqrt(reduced)
    return reduced * 0.5 if norm == COSINE else reduced


@inline_kernel
def _add_four_columns(
    reduced: Lanes, points: Floats, starts: tuple[int, ...], column: int, count: int, values: Lanes, norm: int
) -> Lanes:
    """Add up to four columns, in which a query has these `values`, to its reduced distances to four points.

    points : (n_points * n_columns,), flattened, in which the four begin at `starts`
    """
    a, b, c, d = simd.transpose(
        _share(simd.load_first(points, starts[0] + column, 4, count) - values, norm),
        _share(simd.load_first(points, starts[1] + column, 4, count) - values, norm),
        _share(simd.load_first(points, starts[2] + column, 4, count) - values, norm),
        _share(simd.load_first(points, starts[3] + column, 4, count) - values, norm),
    )
    return reduced + a + b if count <= 2 else reduced + a + b + c + d


@inline_kernel
def _four_starts(ids: Ints, first: int, n_columns: int) -> tuple[int, int, int, int]:
    """Give where four points begin in a flattened array, from `ids[first]` on.

    ids : (at least first + 4,)
    """
    place = np.uint64(first)
    return (
        ids[place] * n_columns,
        ids[place + np.uint64(1)] * n_columns,
        ids[place + np.uint64(2)] * n_columns,
        ids[place + np.uint64(3)] * n_columns,
    )


@inline_kernel
def _reduced_to_points(query: Floats, points: Floats, ids: Ints, count: int, norm: int, out: Floats) -> None:
    """Do the work of `reduced_to_points`.

    query, points, ids : as there
    out : as there, written
    """
    n_columns = len(query)
    whole, rest = n_columns & -4, n_columns & 3
    for start in range(0, count, LANES):
        low, high = _four_starts(ids, start, n_columns), _four_starts(ids, start + 4, n_columns)
        to_low = to_high = simd.full(-0.0, 4)  # two sums, so that one need not wait for the other
        for column in range(0, whole, 4):
            values = simd.load(query, column, 4)
            to_low = _add_four_columns(to_low, points, low, column, _FOUR, values, norm)
            to_high = _add_four_columns(to_high, points, high, column, _FOUR, values, norm)
        if rest:
            values = simd.load_first(query, whole, 4, rest)
            to_low = _add_four_columns(to_low, points, low, whole, rest, values, norm)
            to_high = _add_four_columns(to_high, points, high, whole, rest, values, norm)
        simd.store(out, start, to_low)
        simd.store(out, start + 4, to_high)


@inner_kernel
def reduced_to_points(query: Floats, points: Floats, ids: Ints, count: int, norm: int, out: Floats) -> None:
    """Measure the reduced distances from a query to the first `count` points of `ids`.

    query : (n_columns,)
    points : (n_points * n_columns,), flattened
    ids : (at least count + LANES,), written after the first `count`
    out : (at least count, rounded up to LANES,), written
    """
    simd.store(ids, count, simd.full(ids[0], LANES))
    if norm == MANHATTAN:
        _reduced_to_points(query, points, ids, count, ABSOLUTE, out)
    elif len(query) == 2:
        _reduced_to_points(query[:2], points, ids, count, SQUARED, out)
    else:
        _reduced_to_points(query, points, ids, count, SQUARED, out)


@no_alloc_kernel
def _paired(left: Floats, right: Floats, norm: int, distances: Floats) -> None:
    """Measure the distance from each row of `left` to the same row of `right`.

    left, right : (n_pairs * n_columns,), flattened
    distances : (n_pairs,), written
    """
    count = len(distances)
    n_columns = len(left) // count
    for start in range(0, count, LANES):
        offsets = simd.minimum(simd.convert(simd.lane_numbers(LANES), np.int64) + start, count - 1) * n_columns
        reduced = simd.full(0.0, LANES)
        for column in range(n_columns):
            reduced = add_column(
                reduced, simd.gather(left, offsets + column) - simd.gather(right, offsets + column), norm
            )
        simd.store_first(distances, start, to_distance(reduced, norm), count - start)


def paired_distances(left: Floats, right: Floats, norm: int, threads: int = 1) -> Floats:
    """The distance between each row of `left` and the same row of `right`."""
    distances = np.empty(len(left))
    pieces = spans(len(left), _VALUES_PER_PIECE // left.shape[1])
    run_each(lambda span: _paired(left[span].ravel(), right[span].ravel(), norm, distances[span]), pieces, threads)
    return distances
