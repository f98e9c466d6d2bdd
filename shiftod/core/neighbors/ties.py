"""Order shortlists by distance, then by id. Ids follow the points' values, so this is the tie rule.

A sorting network orders short keys. Only where two keys are too close to tell are the exact
distances and ids compared.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Graph, Ints, as_index
from shiftod.core.jit import inline, step
from shiftod.core.neighbors.shortlist import Shortlists, keep_within, kth_bound
from shiftod.core.norms import LANES, finish
from shiftod.core.simd import Lanes
from shiftod.core.simd.sorting_networks import BLOCK, pad_keys, sort_keys

# Totals a few roundings apart can have the same square root, and so tie.
TIE_MARGIN = 1 + 2.0**-50
_KEY_LANES = 16
_GAP_LANES = 32


@inline
def _make_keys(lists: Shortlists, query: int) -> None:
    size = lists.sizes[query]
    for start in range(0, size, _KEY_LANES):
        totals = simd.convert(simd.load(lists.totals, (query, start), _KEY_LANES), np.float32)
        places = simd.lane_numbers(_KEY_LANES) + start
        simd.store(lists.keys, (query, start), simd.reinterpret(totals, np.int32) & ~lists.place_mask | places)
    pad_keys(lists.keys[query], size)


@inline
def _close_gap(lists: Shortlists) -> int:
    """Keys that differ by more than this are in their true order."""
    return 2 * lists.place_mask + 1


@inline
def _places(lists: Shortlists, query: int, start: int, stop: int) -> Lanes:
    return simd.load_first(lists.keys, (query, start), LANES, stop - start) & lists.place_mask


@step
def _rank_by_counting(lists: Shortlists, query: int, norm: int, first: int, last: int) -> None:
    """Order some sorted keys exactly, by counting the candidates with close keys that come before each."""
    distances, ids, keys, close = lists.totals[-1], lists.ids[-1], lists.keys[-1], _close_gap(lists)
    for start in range(first, last, LANES):
        places = _places(lists, query, start, last)
        simd.store(distances, start, finish(simd.gather(lists.totals[query], places), norm))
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


@inline
def _sort_tied_ids(lists: Shortlists, query: int, first: int, last: int) -> bool:
    """If some keys' totals are all equal, put their ids in order, and tell so."""
    totals, ids, keys, mask = lists.totals[query], lists.ids[query], lists.keys[query, first:last], lists.place_mask
    for rank, key in enumerate(keys):
        if totals[as_index(key & mask)] != totals[as_index(keys[0] & mask)]:
            return False
        lists.ranks[rank] = ids[as_index(key & mask)]
    pad_keys(lists.ranks, len(keys))
    sort_keys(lists.ranks, len(keys))
    for rank, key in enumerate(keys):
        ids[as_index(key & mask)] = lists.ranks[rank]
    return True


@step
def _mend_long_runs(lists: Shortlists, query: int, norm: int, first: int, last: int) -> None:
    """Counting is quadratic in a run of close keys, so first try a sort."""
    keys = lists.keys[query]
    for stop in range(first + 1, last + 1):
        if stop == last or keys[stop] - keys[stop - 1] > _close_gap(lists):
            if stop - first > 1 and not _sort_tied_ids(lists, query, first, stop):
                _rank_by_counting(lists, query, norm, first, stop)
            first = stop


@inline
def _check_order(lists: Shortlists, query: int, norm: int) -> None:
    """Put the first k of the sorted keys right, wherever they are too close to tell."""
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
        if last - first > BLOCK:
            _mend_long_runs(lists, query, norm, first, last)
        else:
            _rank_by_counting(lists, query, norm, first, last)


@step
def keep_best(lists: Shortlists, query: int, norm: int) -> float:
    """Cut a list of exact totals down to k, and give the radius that still admits a tie."""
    _make_keys(lists, query)
    sort_keys(lists.keys[query], lists.sizes[query])
    _check_order(lists, query, norm)
    for rank in range(lists.k):
        place = as_index(lists.keys[query, rank] & lists.place_mask)
        lists.totals[-1, rank], lists.ids[-1, rank] = lists.totals[query, place], lists.ids[query, place]
    for rank in range(lists.k):
        lists.totals[query, rank], lists.ids[query, rank] = lists.totals[-1, rank], lists.ids[-1, rank]
    lists.sizes[query] = lists.k
    return lists.totals[query, lists.k - 1] * TIE_MARGIN


@step
def shrink(lists: Shortlists, query: int, norm: int) -> None:
    """Make room in a list of exact totals."""
    keep_within(lists, query, kth_bound(lists, query) * TIE_MARGIN)
    if lists.sizes[query] > lists.limit - lists.k // 2:  # ties, which counting cannot part
        lists.radii[query] = keep_best(lists, query, norm)


@inline
def _write_line(lists: Shortlists, query: int, norm: int, own_id: int, found: Graph, line: int) -> None:
    totals, ids, keys, mask = lists.totals[query], lists.ids[query], lists.keys[query], lists.place_mask
    k = found.neighbors.shape[1]
    first = lists.k - k
    if first:  # The query comes first, unless another point's distance has underflowed to 0.
        carried, rank = keys[0], 1
        while ids[as_index(carried & mask)] != own_id and rank <= k:
            carried, keys[rank] = keys[rank], carried
            rank += 1
    for start in range(0, k, LANES):
        places = _places(lists, query, first + start, lists.k)
        simd.store_first(found.neighbors, (line, start), simd.gather(ids, places), k - start)
        simd.store_first(found.distances, (line, start), finish(simd.gather(totals, places), norm), k - start)
    lists.radii[query] = totals[as_index(keys[as_index(lists.k - 1)] & mask)]


@step
def report(lists: Shortlists, norm: int, own_ids: Ints, found: Graph, first_line: int) -> None:
    """Write each list of exact totals that has k to its line of `found`, and make its k-th total its radius.

    If `found` has room for one fewer than k, each query's own id is left out. The steps take the
    lists in turn, so that the processor can overlap one list's work with the next's.
    """
    for query in range(len(own_ids)):
        if lists.sizes[query] >= lists.k:
            _make_keys(lists, query)
    for query in range(len(own_ids)):
        if lists.sizes[query] >= lists.k:
            sort_keys(lists.keys[query], lists.sizes[query])
    for query in range(len(own_ids)):
        if lists.sizes[query] >= lists.k:
            _check_order(lists, query, norm)
    for query in range(len(own_ids)):
        if lists.sizes[query] >= lists.k:
            _write_line(lists, query, norm, own_ids[query], found, as_index(first_line + query))
