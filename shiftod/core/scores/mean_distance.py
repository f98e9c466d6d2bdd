"""The mean Euclidean distance to the k nearest of a few reference rows, where k is a large share of them.

A search could skip little, and would sort the neighbours only for them to be added up. So here every pair is measured,
and a selection finds the k-th distance. The sum is of integers, so that no order of the rows can change a bit of it.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, aligned_empty, as_index
from shiftod.core.jit import inline_kernel, no_alloc_kernel
from shiftod.core.norms import LANES, SQUARED, add_column
from shiftod.runtime.threads import run_each, spans

MOST_REFERENCE_ROWS = 2**11  # so many integers of 52 bits add up within 64
_PANEL = 16  # the same on every processor, as panels are pickled
_WIDTH = 2 * simd.REGISTER_BYTES // 8  # reference rows whose sums with four queries take eight registers
_AT_ONCE = 4
_WORK_PER_BLOCK = 2**23  # pairs times columns


@inline_kernel
def _measure(panels: Floats, queries: Floats, first: int, reduced: Floats) -> None:
    """Measure from four queries to every reference row. The last query fills up the four.

    panels : (n_panels, n_columns, _PANEL), padded with infinity
    queries : (n_queries, n_columns)
    reduced : (_AT_ONCE, n_panels * _PANEL), written
    """
    last = len(queries) - 1
    w, x = queries[first], queries[min(first + 1, last)]
    y, z = queries[min(first + 2, last)], queries[min(first + 3, last)]
    for start in range(0, reduced.shape[1], _WIDTH):
        a = b = c = d = simd.full(0.0, _WIDTH)
        for column in range(len(w)):
            values = simd.load(panels, (start // _PANEL, column, start % _PANEL), _WIDTH)
            a, b = add_column(a, values - w[column], SQUARED), add_column(b, values - x[column], SQUARED)
            c, d = add_column(c, values - y[column], SQUARED), add_column(d, values - z[column], SQUARED)
        simd.store(reduced, (0, start), a)
        simd.store(reduced, (1, start), b)
        simd.store(reduced, (2, start), c)
        simd.store(reduced, (3, start), d)


@inline_kernel
def _select(values: Floats, rank: int, scratch: Floats) -> float:
    """Give the value of some rank from 0, by quickselect.

    values : (n_values,), a whole number of LANES
    scratch : (2, n_values + LANES), written
    """
    size = len(values)
    while True:
        first, middle, last = values[0], values[as_index(size >> 1)], values[as_index(size - 1)]
        low, high = min(first, min(middle, last)), max(first, max(middle, last))
        median = max(min(first, middle), min(max(first, middle), last))
        pivot = low if 4 * rank < size else high if 4 * rank > 3 * size else median
        below = above = 0
        for start in range(0, size, LANES):
            some = simd.load(values, start, LANES)
            below += simd.store_where(scratch, (0, below), some, some < pivot)
            above += simd.store_where(scratch, (1, above), some, some > pivot)
        is_above = rank >= size - above
        if rank >= below and not is_above:
            return pivot
        rank, size = rank - is_above * (size - above), above if is_above else below
        values = scratch[as_index(is_above)]
        simd.store(values, size, simd.full(np.nan, LANES))  # which is on neither side of any pivot


@inline_kernel
def _sum_of_least_roots(reduced: Floats, count: int, scratch: Floats) -> float:
    """Add up the square roots of the `count` least values.

    reduced : (n_values,), a whole number of LANES
    scratch : (2, n_values + LANES), written
    """
    last, below = _select(reduced, count - 1, scratch), 0
    for start in range(0, len(reduced), LANES):
        some = simd.load(reduced, start, LANES)
        below += simd.store_where(scratch, (0, below), some, some < last)
    simd.store(scratch, (0, below), simd.full(0.0, LANES))
    # Added to a power of two above them all, the roots share an exponent, and their bits add up as integers.
    farthest = np.sqrt(last)
    base_bits = (np.float64(farthest).view(np.int64) >> 52) + 1 << 52
    base, totals = np.int64(base_bits).view(np.float64), simd.full(0, LANES)
    for start in range(0, below, LANES):
        totals += simd.reinterpret(simd.sqrt(simd.load(scratch, (0, start), LANES)) + base, np.int64) - base_bits
    return simd.add_up(totals) * 2.0**-52 * base + (count - below) * farthest


@no_alloc_kernel
def _mean_distances(
    panels: Floats, queries: Floats, k: int, tolerance: float, reduced: Floats, scratch: Floats, means: Floats
) -> None:
    """Do the work of `mean_distances`.

    panels : (n_panels, n_columns, _PANEL), padded with infinity
    queries : (n_queries, n_columns)
    reduced : (_AT_ONCE, n_panels * _PANEL), scratch, written
    scratch : (2, n_panels * _PANEL + LANES), written
    means : (n_queries,), written
    """
    for query in range(len(queries)):
        if query % _AT_ONCE == 0:
            _measure(panels, queries, query, reduced)
        own, least = reduced[query % _AT_ONCE], simd.full(np.inf, LANES)
        for start in range(0, len(own), LANES):
            least = simd.minimum(least, simd.load(own, start, LANES))
        means[query] = _sum_of_least_roots(own, k + (np.sqrt(simd.smallest(least)) < tolerance), scratch) / k


def as_panels(reference: Floats) -> Floats:
    """Lay out at most `MOST_REFERENCE_ROWS` rows for `mean_distances`."""
    padded = np.pad(reference, ((0, -len(reference) % _PANEL), (0, 0)), constant_values=np.inf)
    panels = aligned_empty((len(padded) // _PANEL, padded.shape[1], _PANEL), np.float64)
    panels[:] = padded.reshape(len(panels), _PANEL, -1).transpose(0, 2, 1)
    return panels


def mean_distances(panels: Floats, queries: Floats, k: int, tolerance: float, threads: int) -> Floats:
    """Give each query's mean distance to its k nearest among more than k rows.

    A row within the `tolerance` is taken for the query itself, so the sum then runs over k + 1 rows.
    """
    queries, means, room = np.ascontiguousarray(queries), np.empty(len(queries)), len(panels) * _PANEL

    def average(span: slice) -> None:
        reduced, scratch = aligned_empty((_AT_ONCE, room), np.float64), aligned_empty((2, room + LANES), np.float64)
        _mean_distances(panels, queries[span], k, tolerance, reduced, scratch, means[span])

    run_each(average, spans(len(queries), max(_WORK_PER_BLOCK // panels.size, _AT_ONCE)), threads)
    return means
