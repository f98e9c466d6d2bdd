"""Keep each query's nearest candidates with no heap, and with few branches.

A search appends whatever lies within a query's radius. Now and then `kth_bound` finds a smaller
radius by counting, and `keep_within` drops the rest. `ranking` puts a list in order.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import allocating, inline
from shiftod.core.norms import LANES
from shiftod.core.simd import Lanes
from shiftod.core.simd.sorting_networks import BLOCK

WIDEST_OFFER = 32
UNBOUNDED = np.finfo(np.float64).max  # unlike infinity, this shuts out the padding
_PIVOT_BITS = 4
_PIVOTS = 2**_PIVOT_BITS


class Shortlists(NamedTuple):
    """The candidates of several queries. The last line of `totals`, `ids` and `keys` is scratch."""

    totals: Floats
    ids: Ints
    keys: Ints  # a total's leading bits above its place, which nearly always decides the order
    ranks: Ints  # scratch
    sizes: Ints
    radii: Floats
    k: int
    limit: int  # a list that is longer must shrink before the next offer
    place_mask: int


@allocating
def new_shortlists(n_queries: int, k: int) -> Shortlists:
    """Room for the k nearest of each query."""
    limit, place_mask = 3 * k + 3, 1
    while place_mask < limit + WIDEST_OFFER:
        place_mask = 2 * place_mask + 1
    shape = (n_queries + 1, (limit + WIDEST_OFFER + BLOCK) // 32 * 32 + 48)  # odd in cache lines, to spread over sets
    totals, ids, keys = np.empty(shape), np.empty(shape, np.int32), np.empty(shape, np.int32)
    ranks, sizes = np.empty(shape[1], np.int32), np.zeros(n_queries, np.int64)
    return Shortlists(totals, ids, keys, ranks, sizes, np.zeros(n_queries), k, limit, place_mask)


@inline
def offer(lists: Shortlists, query: int, totals: Lanes, ids: Lanes, within: Lanes) -> int:
    """Append the lanes under `within`, and give the list's new size."""
    size = lists.sizes[query]
    simd.store_where(lists.ids, (query, size), ids, within)
    size += simd.store_where(lists.totals, (query, size), totals, within)
    lists.sizes[query] = size
    return size


@inline
def append(lists: Shortlists, query: int, total: float, point: int) -> int:
    """Append one candidate if it is within the radius, and give the list's new size."""
    size = as_index(lists.sizes[query])
    lists.totals[query, size], lists.ids[query, size] = total, point
    lists.sizes[query] = size + (total <= lists.radii[query])
    return lists.sizes[query]


@inline
def kth_bound(lists: Shortlists, query: int) -> float:
    """A total that at least k candidates do not exceed, and not many more."""
    totals, size = lists.totals[query], lists.sizes[query]
    pivots = simd.gather(totals, simd.convert(simd.lane_numbers(_PIVOTS), np.int64) * size >> _PIVOT_BITS)
    counts = simd.full(0, _PIVOTS)
    for place in range(size):
        counts = simd.where(pivots >= totals[place], counts + 1, counts)
    return simd.smallest(simd.where(counts >= lists.k, pivots, UNBOUNDED))


@inline
def keep_within(lists: Shortlists, query: int, radius: float) -> None:
    """Lower a query's radius, and drop the candidates beyond it."""
    radius = min(radius, lists.radii[query])
    size = lists.sizes[query]
    lists.radii[query], lists.sizes[query] = radius, 0
    for start in range(0, size, LANES):
        totals = simd.load(lists.totals, (query, start), LANES)
        within = (totals <= radius) & (simd.lane_numbers(LANES) < size - start)
        offer(lists, query, totals, simd.load(lists.ids, (query, start), LANES), within)
