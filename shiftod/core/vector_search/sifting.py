"""From the rough rows in a `sieve` to exact neighbours. The tree and the tiles differ only in how they fill it.

Whatever rough distances leave in doubt is measured with the arithmetic of `norms`, and sorted by `ties`.
"""

from typing import NamedTuple

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import inline_kernel
from shiftod.core.neighbors.shortlist import WIDEST_OFFER, Shortlists
from shiftod.core.neighbors.sieve import (
    GROUP,
    KEPT,
    RANKED,
    Sieve,
    empty_group,
    is_flat,
    list_ranked,
    pour_rows,
    rank_rows,
    separated_lanes,
)
from shiftod.core.neighbors.ties import keep_best
from shiftod.core.norms import reduced_to_points
from shiftod.core.simd.row_networks import ROWS


class Batch(NamedTuple):
    """Some queries to search for among the points, and room for the work."""

    points: Floats  # (n_points * n_columns,), flattened
    queries: Floats  # (n_all_queries, n_columns)
    rows: Ints  # (n_queries,), which of them
    found: Graph  # a row for each of `rows`. With room for one fewer than k, each query is left out of its own.
    with_distances: bool  # if not, they may be left unwritten
    norm: int
    sieve: Sieve
    lists: Shortlists  # one for each lane of the sieve


@inline_kernel
def _measure(batch: Batch, first: int, query: int) -> None:
    """Measure the points in a query's list. The lists are for the batch's rows from `first` on.

    batch : its lists are written
    """
    lists, values = batch.lists, batch.queries[batch.rows[first + query]]
    reduced_to_points(values, batch.points, lists.ids[query], lists.sizes[query], batch.norm, lists.reduced[query])


@inline_kernel
def _pour(batch: Batch, first: int, group: int, lanes: int) -> None:
    """Pour a group's rows into the lists of the queries whose bits are set in `lanes`.

    batch : its sieve and lists are written
    """
    for start in range(0, batch.sieve.counts[KEPT, group] if lanes else 0, WIDEST_OFFER):
        crowded = pour_rows(batch.sieve, group, start, lanes, batch.lists)
        while crowded:  # with ties, or points closer than float32 can tell
            query = as_index(group * GROUP + simd.lowest_bit(crowded))
            crowded &= crowded - 1
            _measure(batch, first, query)
            batch.lists.radii[query] = keep_best(batch.lists, query, batch.norm)


@inline_kernel
def _close(batch: Batch, first: int, group: int, busy: int, named: int) -> None:
    """Leave the list of each `busy` lane for `write_graph`, or empty if its neighbours are written here.

    The `named` lanes have not been poured, as their keys name their neighbours.

    batch : its sieve, lists and graph are written
    """
    sieve, lists, neighbors = batch.sieve, batch.lists, batch.found.neighbors
    in_order = 0 if batch.with_distances or not named else named & separated_lanes(sieve, group, as_index(lists.k))
    for lane in range(GROUP):
        query = as_index(group * GROUP + lane)
        if named >> lane & 1:
            points = neighbors[first + query] if in_order >> lane & 1 else lists.ids[query, : lists.k]
            list_ranked(sieve, group, lane, points)
            lists.sizes[query] = lists.k
        if (busy & ~in_order) >> lane & 1:
            _measure(batch, first, query)
        else:
            lists.sizes[query] = 0


@inline_kernel
def sift(batch: Batch, first: int, group: int, is_over: bool, patience: int) -> bool:
    """Tend a group that has been offered up to `WIDEST_OFFER` rows, or whose search `is_over`. Tell if it was emptied.

    The sieve's lanes hold the batch's rows from `first` on. A group that holds more rows than its `patience` drops its
    blurred queries, and is poured if any is flat.

    batch : its sieve, lists and graph are written
    """
    sieve, counts = batch.sieve, batch.sieve.counts
    is_slow = not is_over and counts[KEPT, group] > patience
    must_pour = is_over or counts[KEPT, group] > sieve.limit or (is_slow and is_flat(sieve, group))
    due = 1 if must_pour else min(batch.lists.k, ROWS * sieve.least.shape[1])
    while counts[KEPT, group] - counts[RANKED, group] >= due:
        rank_rows(sieve, group, is_slow)
    if must_pour:
        busy = simd.bits(simd.load(sieve.cutoffs, group * GROUP, GROUP) >= 0)
        named = busy & separated_lanes(sieve, group, as_index(1)) if is_over else 0
        _pour(batch, first, group, busy & ~named)
        if is_over:
            _close(batch, first, group, busy, named)
        empty_group(sieve, group, is_over)
    return must_pour
