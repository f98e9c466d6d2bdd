"""Sort shortlists by distance, and equal distances by id. Ids follow the points' values, so this is the tie rule.

Comparing pairs of a float64 and an id would be slow. So each candidate gets a 32-bit *key*, made of the
leading bits of its reduced distance, and a sorting network orders those. Only where two keys are too
close to tell are the exact distances and ids compared.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Graph, Ints, as_index
from shiftod.core.jit import inline_kernel, inner_kernel
from shiftod.core.neighbors.shortlist import Shortlists, keep_within, kth_bound
from shiftod.core.norms import LANES, to_distance
from shiftod.core.simd import Lanes
from shiftod.core.simd.sorting_networks import NETWORK_SIZE, pad_keys, sort_keys

# Reduced distances a few roundings apart can have the same square root, and so tie.
TIE_MARGIN = 1 + 2.0**-50
_KEY_LANES = 16
_GAP_LANES = 32


@inline_kernel
def _make_keys(lists: Shortlists, query: int) -> None:
    """Give each of a query's candidates its key.

    lists : written
    """
    size = lists.sizes[query]
    for start in range(0, size, _KEY_LANES):
        reduced = simd.convert(simd.load(lists.reduced, (query, start), _KEY_LANES), np.float32)
        places = simd.lane_numbers(_KEY_LANES) + start
        simd.store(lists.keys, (query, start), simd.reinterpret(reduced, np.int32) & ~lists.place_mask | places)
    pad_keys(lists.keys[query], size)


@inline_kernel
def _are_sorted(lists: Shortlists, query: int) -> bool:
    """Tell whether a query's keys in `lists` are in order already, as those from the sieve mostly are."""
    for start in range(0, lists.sizes[query], _GAP_LANES):
        keys, following = (
            simd.load(lists.keys, (query, start), _GAP_LANES),
            simd.load(lists.keys, (query, start + 1), _GAP_LANES),
        )
        if simd.bits(keys > following):
            return False
    return True


@inline_kernel
def _close_gap(lists: Shortlists) -> int:
    """Give the difference above which two keys of `lists` are surely in their true order."""
    return 2 * lists.place_mask + 1


@inline_kernel
def _places(lists: Shortlists, query: int, start: int, stop: int) -> Lanes:
    """Give the places in `lists` of a query's sorted candidates from rank `start` on, and 0 from `stop` on."""
    return simd.load_first(lists.keys, (query, start), LANES, stop - start) & lists.place_mask


@inner_kernel
def _rank_by_counting(lists: Shortlists, query: int, norm: int, first: int, last: int) -> None:
    """Order the keys from rank `first` to `last` exactly, by counting the close ones that come before each.

    lists : written
    """
    distances, ids, keys, close = lists.reduced[-1], lists.ids[-1], lists.keys[-1], _close_gap(lists)
    for start in range(first, last, LANES):
        places = _places(lists, query, start, last)
        simd.store(distances, start, to_distance(simd.gather(lists.reduced[query], places), norm))
        simd.store(ids, start, simd.gather(lists.ids[query], places))
        simd.store(keys, start, simd.load(lists.keys, (query, start), LANES))
    for start in range(first, last, LANES):
        low, high = start, min(start + LANES, last)
        while low > first and keys[as_index(start)] - keys[as_index(low - 1)] <= close:
            low -= 1
        edge = keys[as_index(high - 1)]
        while high < last and keys[as_index(high)] - edge <= close:
            high += 1
        my_bits = simd.reinterpret(simd.load(distances, start, LANES), np.int64)
        my_ids, ranks = simd.load(ids, start, LANES), simd.full(low, LANES)
        for other in range(low, high):
            # Distances order as their bits do, so one more bit lets a lower id win a tie.
            bar = simd.where(my_ids > ids[as_index(other)], my_bits + 1, my_bits)
            ranks = simd.where(bar > np.float64(distances[as_index(other)]).view(np.int64), ranks + 1, ranks)
        simd.store(lists.ranks, start, ranks)
    for rank in range(first, last):
        lists.keys[query, as_index(lists.ranks[as_index(rank)])] = keys[as_index(rank)]


@inner_kernel
def _order_long_runs(lists: Shortlists, query: int, norm: int, first: int, last: int) -> None:
    """As `_rank_by_counting`, which is quadratic in a run of close keys. Of exact ties, the ids are sorted instead.

    lists : written
    """
    keys, mask, all_tied = lists.keys[query], lists.place_mask, True
    for rank in range(first, last):
        place, stop = as_index(keys[rank] & mask), rank + 1
        all_tied &= lists.reduced[query, place] == lists.reduced[query, as_index(keys[first] & mask)]
        lists.ranks[rank - first] = lists.ids[query, place]
        if stop < last and keys[stop] - keys[rank] <= _close_gap(lists):
            continue
        if not all_tied:
            _rank_by_counting(lists, query, norm, first, stop)
        elif rank > first:
            pad_keys(lists.ranks, stop - first)
            sort_keys(lists.ranks, stop - first)
            for tied in range(first, stop):
                lists.ids[query, as_index(keys[tied] & mask)] = lists.ranks[tied - first]
        first, all_tied = stop, True


@inner_kernel
def _order_close_keys(lists: Shortlists, query: int, norm: int) -> None:
    """Correct the order of a query's first k sorted keys, wherever they are too close to tell.

    lists : written
    """
    keys, close = lists.keys[query], _close_gap(lists)
    first, last = lists.k, 0
    for start in range(0, lists.k, _GAP_LANES):
        gaps = simd.load(keys, start + 1, _GAP_LANES) - simd.load(keys, start, _GAP_LANES)
        too_close = simd.bits((gaps <= close) & (simd.lane_numbers(_GAP_LANES) < lists.k - start))
        if too_close:
            first = min(first, start + simd.lowest_bit(too_close))
            last = start + simd.highest_bit(too_close) + 2
    if last:
        while last < lists.sizes[query] and keys[as_index(last)] - keys[as_index(last - 1)] <= close:
            last += 1
        if last - first > NETWORK_SIZE:
            _order_long_runs(lists, query, norm, first, last)
        else:
            _rank_by_counting(lists, query, norm, first, last)


@inner_kernel
def keep_best(lists: Shortlists, query: int, norm: int) -> float:
    """Cut a query's list down to its k nearest, and give the radius that still admits a tie.

    lists : written. Its reduced distances must be exact, and not bounds.
    """
    query = as_index(query)  # each other type would be compiled anew
    _make_keys(lists, query)
    sort_keys(lists.keys[query], lists.sizes[query])
    _order_close_keys(lists, query, norm)
    for rank in range(lists.k):
        place = as_index(lists.keys[query, rank] & lists.place_mask)
        lists.reduced[-1, rank], lists.ids[-1, rank] = lists.reduced[query, place], lists.ids[query, place]
    for rank in range(lists.k):
        lists.reduced[query, rank], lists.ids[query, rank] = lists.reduced[-1, rank], lists.ids[-1, rank]
    lists.sizes[query] = lists.k
    return lists.reduced[query, lists.k - 1] * TIE_MARGIN


@inner_kernel
def shrink(lists: Shortlists, query: int, norm: int) -> None:
    """Make room in a query's list, and lower its radius.

    lists : written. Its reduced distances must be exact, and not bounds.
    """
    keep_within(lists, query, kth_bound(lists, query) * TIE_MARGIN)
    if lists.sizes[query] > lists.limit - lists.k // 2:  # ties, which counting cannot part
        lists.radii[query] = keep_best(lists, query, norm)


@inline_kernel
def _write_row(lists: Shortlists, query: int, norm: int, own_id: int, found: Graph, row: int) -> None:
    """Copy a query's sorted list into a row of the graph, and make its k-th reduced distance its radius.

    lists, found : written
    """
    reduced, ids, keys, mask = lists.reduced[query], lists.ids[query], lists.keys[query], lists.place_mask
    k = found.neighbors.shape[1]
    first = lists.k - k
    if first:  # The query comes first, unless another point's distance has underflowed to 0.
        carried, rank = keys[0], 1
        while ids[as_index(carried & mask)] != own_id and rank <= k:
            carried, keys[rank] = keys[rank], carried
            rank += 1
    for start in range(0, k, LANES):
        places = _places(lists, query, first + start, lists.k)
        simd.store_first(found.neighbors, (row, start), simd.gather(ids, places), k - start)
        simd.store_first(found.distances, (row, start), to_distance(simd.gather(reduced, places), norm), k - start)
    lists.radii[query] = reduced[as_index(keys[as_index(lists.k - 1)] & mask)]


@inner_kernel
def write_graph(lists: Shortlists, norm: int, own_ids: Ints, found: Graph, first_row: int) -> None:
    """Sort each list that has k candidates into the graph, from `first_row` on, and lower its radius to the k-th.

    If the graph has room for one fewer than k, each query's own id is left out. Each stage takes all the
    lists in turn, so that the processor can overlap one list's work with the next's.

    lists, found : written
    own_ids : (n_queries,)
    """
    for stage in range(4):
        for number in range(len(own_ids)):
            query = as_index(number)
            if lists.sizes[query] < lists.k:
                continue
            if stage == 0:
                _make_keys(lists, query)
            elif stage == 1 and not _are_sorted(lists, query):
                sort_keys(lists.keys[query], lists.sizes[query])
            elif stage == 2:
                _order_close_keys(lists, query, norm)
            elif stage == 3:
                _write_row(lists, query, norm, own_ids[query], found, as_index(first_row + query))
