"""Keep each query's nearest candidates with no heap, and with few branches.

A search appends whatever lies within a query's radius. Now and then `kth_bound` finds a smaller
radius by counting, and `keep_within` drops the rest. `settle` alone decides the order: by
distance, then by id. Ids follow the points' values, so this is the tie rule.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import allocating, inline, step
from shiftod.core.norms import LANES, finish
from shiftod.core.simd import Lanes
from shiftod.core.sorting import BLOCK, merge_blocks

WIDEST_OFFER = 32
UNBOUNDED = np.finfo(np.float64).max  # unlike infinity, this shuts out the padding
_PIVOTS = 16
_LAST_KEY = 2**31 - 1
# Totals a few roundings apart can have the same square root, and so tie.
TIE_MARGIN = 1 + 2.0**-50


class Shortlists(NamedTuple):
    """The candidates of several queries. The last line of `totals` and `ids` is scratch."""

    totals: Floats
    ids: Ints
    sizes: Ints
    radii: Floats
    k: int
    limit: int  # a list that is longer must shrink before the next offer


@allocating
def new_shortlists(n_queries: int, k: int) -> Shortlists:
    """Room for the k nearest of each query."""
    limit = 3 * k + 4
    shape = (n_queries + 1, (limit + WIDEST_OFFER) // BLOCK * BLOCK + BLOCK + 16)
    sizes, radii = np.zeros(n_queries, np.int64), np.zeros(n_queries)
    return Shortlists(np.zeros(shape), np.zeros(shape, np.int32), sizes, radii, k, limit)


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
    pivots = simd.gather(totals, simd.convert(simd.lane_numbers(_PIVOTS), np.int64) * size >> 4)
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


@step
def _mend_order(lists: Shortlists, query: int, norm: int) -> None:
    """An insertion sort by distance and then id, of places that are nearly in order."""
    ids, places, distances = lists.ids[query], lists.ids[-1], lists.totals[-1]
    for start in range(0, lists.sizes[query], LANES):
        simd.store(distances, start, finish(simd.load(lists.totals, (query, start), LANES), norm))
    for rank in range(1, lists.sizes[query]):
        mine = as_index(places[rank])
        while rank:
            before = as_index(places[as_index(rank - 1)])
            if (distances[before] < distances[mine]) | (distances[before] == distances[mine]) & (
                ids[before] < ids[mine]
            ):
                break
            places[as_index(rank)] = before
            rank -= 1
        places[as_index(rank)] = mine


@inline
def settle(lists: Shortlists, query: int, norm: int) -> None:
    """Write the places of a list of exact totals to the scratch ids, the first k in their final order.

    A key holds a total's leading bits above its place, which nearly always decides the order.
    """
    size, keys = lists.sizes[query], lists.ids[-1]
    place_mask = BLOCK - 1
    while place_mask < size - 1:
        place_mask = 2 * place_mask + 1
    for start in range(0, size, BLOCK):
        places = simd.lane_numbers(BLOCK) + start
        totals = simd.convert(simd.load(lists.totals, (query, start), BLOCK), np.float32)
        block = simd.reinterpret(totals, np.int32) & ~place_mask | places
        simd.store(keys, start, simd.sort(simd.where(places < size, block, _LAST_KEY)))
    if size > BLOCK:
        merge_blocks(keys, size)
    too_close = 0
    for start in range(0, size, BLOCK):
        block = simd.load(keys, start, BLOCK)
        gaps = simd.load(keys, start + 1, BLOCK) - block
        too_close |= simd.bits(
            (gaps <= 2 * place_mask + 1) & (simd.lane_numbers(BLOCK) < min(lists.k, size - 1) - start)
        )
        simd.store(keys, start, block & place_mask)
    if too_close:
        _mend_order(lists, query, norm)


@step
def keep_best(lists: Shortlists, query: int, norm: int) -> float:
    """Cut a list of exact totals down to k, and give the radius that still admits a tie."""
    settle(lists, query, norm)
    places = lists.ids[-1]
    for rank in range(lists.k):
        lists.totals[-1, rank], places[rank] = lists.totals[query, places[rank]], lists.ids[query, places[rank]]
    for rank in range(lists.k):
        lists.totals[query, rank], lists.ids[query, rank] = lists.totals[-1, rank], places[rank]
    lists.sizes[query] = lists.k
    return lists.totals[query, lists.k - 1] * TIE_MARGIN


@step
def shrink(lists: Shortlists, query: int, norm: int) -> None:
    """Make room in a list of exact totals."""
    keep_within(lists, query, kth_bound(lists, query) * TIE_MARGIN)
    if lists.sizes[query] > lists.limit - lists.k // 2:  # ties, which counting cannot part
        lists.radii[query] = keep_best(lists, query, norm)


@step
def report(lists: Shortlists, query: int, norm: int, own_id: int, found: Graph, line: int) -> float:
    """Write a finished list of exact totals to a line of `found`, without `own_id`. Give the k-th total."""
    if lists.sizes[query] > max(BLOCK, lists.k + lists.k // 4):
        shrink(lists, query, norm)
    settle(lists, query, norm)
    totals, ids, places = lists.totals[query], lists.ids[query], lists.ids[-1]
    k = found.neighbors.shape[1]
    first = 0
    if own_id >= 0:
        first = 1
        # The query comes first, unless another point's distance has underflowed to 0.
        carried, rank = places[0], 1
        while ids[as_index(carried)] != own_id and rank <= k:
            carried, places[rank] = places[rank], carried
            rank += 1
    for start in range(0, k, LANES):
        chosen = simd.load_first(places, first + start, LANES, k - start)
        simd.store_first(found.distances, (line, start), finish(simd.gather(totals, chosen), norm), k - start)
        simd.store_first(found.neighbors, (line, start), simd.gather(ids, chosen), k - start)
    return totals[places[first + k - 1]]
