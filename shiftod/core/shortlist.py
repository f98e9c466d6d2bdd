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

WIDEST_OFFER = 32
UNBOUNDED = np.finfo(np.float64).max  # unlike infinity, this shuts out the padding
_PIVOTS = 16
_RANKED_AT_ONCE = 32
# Totals a few roundings apart can have the same square root, and so tie.
_TIE_MARGIN = 1 + 2.0**-50


class Shortlists(NamedTuple):
    """The candidates of several queries. Two last lines of `totals` and `ids` are scratch."""

    totals: Floats
    ids: Ints
    sizes: Ints
    radii: Floats
    k: int
    limit: int  # a list that is longer must shrink before the next offer


@allocating
def new_shortlists(n_queries: int, k: int) -> Shortlists:
    """Room for the k nearest of each query."""
    limit = 2 * k + 8
    shape = (n_queries + 2, limit + WIDEST_OFFER + _RANKED_AT_ONCE)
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


@inline
def _rank_roughly(rough: Ints, size: int, ranks: Ints) -> bool:
    """Rank by the distances' leading bits. Tell whether those were all different."""
    rank_sum = 0
    for start in range(0, size, _RANKED_AT_ONCE):
        mine = simd.load(rough, start, _RANKED_AT_ONCE)
        rank = simd.full(np.int32(0), _RANKED_AT_ONCE)
        for other in range(size):
            rank = simd.where(mine > rough[other], rank + 1, rank)
        simd.store(ranks, start, rank)
    for start in range(0, size, _PIVOTS):
        rank_sum += simd.add_up(simd.load_first(ranks, start, _PIVOTS, size - start))
    return rank_sum == size * (size - 1) // 2


@inline
def _rank_exactly(distances: Floats, ids: Ints, size: int, ranks: Ints) -> None:
    """Rank by distance, and then by id."""
    for start in range(0, size, _PIVOTS):
        mine = simd.reinterpret(simd.load(distances, start, _PIVOTS), np.int64)
        my_ids = simd.load(ids, start, _PIVOTS)
        rank = simd.full(np.int32(0), _PIVOTS)
        for other in range(size):
            theirs = simd.reinterpret(simd.full(distances[other], _PIVOTS), np.int64)
            # Non-negative floats order as their bits do, so adding 1 turns < into <=.
            rank = simd.where(simd.where(my_ids > ids[other], mine + 1, mine) > theirs, rank + 1, rank)
        simd.store(ranks, start, rank)


@step
def settle(lists: Shortlists, query: int, norm: int) -> None:
    """Write a list of exact totals, in order, to the last scratch line."""
    totals, ids, size = lists.totals[query], lists.ids[query], lists.sizes[query]
    distances, ranks, rough = lists.totals[-2], lists.ids[-2], lists.ids[-1]
    for start in range(0, size, LANES):
        distance = finish(simd.load(totals, start, LANES), norm)
        simd.store(distances, start, distance)
        simd.store(rough, start, simd.reinterpret(distance, np.int64) >> 32)
    if not _rank_roughly(rough, size, ranks):
        _rank_exactly(distances, ids, size, ranks)
    sorted_totals, sorted_ids = lists.totals[-1], lists.ids[-1]
    for place in range(np.uint64(size)):
        rank = as_index(ranks[place])
        sorted_totals[rank], sorted_ids[rank] = totals[place], ids[place]


@step
def keep_best(lists: Shortlists, query: int, norm: int) -> float:
    """Cut a list of exact totals down to k, and give the radius that still admits a tie."""
    settle(lists, query, norm)
    for place in range(lists.k):
        lists.totals[query, place], lists.ids[query, place] = lists.totals[-1, place], lists.ids[-1, place]
    lists.sizes[query] = lists.k
    return lists.totals[query, lists.k - 1] * _TIE_MARGIN


@step
def shrink(lists: Shortlists, query: int, norm: int) -> None:
    """Make room in a list of exact totals."""
    keep_within(lists, query, kth_bound(lists, query) * _TIE_MARGIN)
    if lists.sizes[query] > lists.limit - lists.k // 2:  # ties, which counting cannot part
        lists.radii[query] = keep_best(lists, query, norm)


@step
def report(lists: Shortlists, query: int, norm: int, own_id: int, found: Graph, line: int) -> None:
    """Write a finished list of exact totals to a line of `found`, leaving out `own_id`."""
    if lists.sizes[query] > lists.k + lists.k // 4 + 16:
        shrink(lists, query, norm)
    settle(lists, query, norm)
    totals, ids = lists.totals[-1], lists.ids[-1]
    k = found.neighbors.shape[1]
    first = 0
    if own_id >= 0:
        first = 1
        # The query comes first, unless another point's distance has underflowed to 0.
        carried, place = ids[0], 1
        while carried != own_id and place <= k:
            carried, ids[place] = ids[place], carried
            place += 1
    for start in range(0, k, LANES):
        distances = finish(simd.load(totals, first + start, LANES), norm)
        simd.store_first(found.distances, (line, start), distances, k - start)
        simd.store_first(found.neighbors, (line, start), simd.load(ids, first + start, LANES), k - start)
