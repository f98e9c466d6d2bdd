"""Search by float32 matrix products, for data in which a tree skips little.

A *tile* is the products of a *group* of queries with a panel of points, as `tiles` lays them out. A product
only proposes candidates: it gives a lower bound of a reduced distance, with every rounding allowed for. The
few candidates that remain are measured again with the arithmetic of `norms`, so the result is exact. BLAS is
not used, as our own product lets a tile be tested while it is still in registers.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Floats32, Graph, Ints, as_index
from shiftod.core.jit import inline_kernel, inner_kernel, kernel
from shiftod.core.neighbors.shortlist import UNBOUNDED, Shortlists, keep_within, kth_bound, new_shortlists, offer
from shiftod.core.neighbors.ties import keep_best, write_graph
from shiftod.core.norms import EUCLIDEAN, MANHATTAN, reduced_to_points
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tiles import PANEL, SECTION, UNDERFLOW, Downcast, Tiles, pack_point
from shiftod.core.vector_search.tree import LEAF_SIZE
from shiftod.core.vector_search.tree_search import load_packet, reduced_to_box

GROUP = 6  # queries in a tile, whose sums then take twelve registers
_PACKET = LEAF_SIZE // GROUP * GROUP  # queries that are tested against a box at once


class _Batch(NamedTuple):
    """The queries of one call."""

    queries: Floats  # (n_all_queries, n_columns)
    rows: Ints  # (n_queries,), which of them
    points: Floats  # (n_points * n_columns,), flattened
    terms: Floats  # (n_queries,)
    to_center: Floats  # (n_queries,), the reduced distances to the centre
    cutoffs: Floats32  # (n_groups * GROUP,), the radii, in the units of a product
    lists: Shortlists


@inline_kernel
def _confirm(batch: _Batch, query: int, norm: int) -> None:
    """Replace the lower bounds in a query's list with exact reduced distances.

    batch : its lists are written
    """
    lists = batch.lists
    reduced_to_points(
        batch.queries[batch.rows[query]], batch.points, lists.ids[query], lists.sizes[query], norm, lists.reduced[query]
    )


@inner_kernel
def _tighten(downcast: Downcast, batch: _Batch, query: int, norm: int) -> None:
    """Make room in a query's list of lower bounds, allowing for the error of the `downcast`.

    batch : its lists and cutoffs are written
    """
    lists, unit = batch.lists, downcast.unit
    # In reduced distances, d(y, centre) <= 2 d(x, centre) + 2 d(x, y) for a query x and any point y.
    # So the most that a bound falls short depends on the query alone.
    shortfall = (7 * downcast.error * batch.to_center[query] + 8 * UNDERFLOW) / unit
    keep_within(lists, query, (kth_bound(lists, query) + shortfall) / (1 - 5 * downcast.error))
    if lists.sizes[query] > lists.limit - lists.k // 2:  # ties, or closer than float32 can tell
        _confirm(batch, query, norm)
        lists.radii[query] = keep_best(lists, query, norm)
    batch.cutoffs[query] = lists.radii[query] * unit - batch.terms[query]


@inline_kernel
def _propose(tiles: Tiles, panel: int, batch: _Batch, query: int, products: Lanes) -> bool:
    """Offer a panel of the `tiles` to a query, given their products. Tell whether its list has to shrink.

    batch : its lists are written
    """
    within = products <= batch.cutoffs[query]
    if not simd.bits(within):
        return False
    bounds = (simd.convert(products, np.float64) + batch.terms[query]) * (1 / tiles.downcast.unit)
    return offer(batch.lists, query, bounds, simd.load(tiles.order, panel * PANEL, PANEL), within) > batch.lists.limit


@inline_kernel
def _add_product(factor: float, values: Lanes, sums: Lanes, norm: int) -> Lanes:
    """Add one column's share to the products of a query with a panel's points."""
    return sums + simd.maximum(values, factor) if norm == MANHATTAN else simd.multiply_add(factor, values, sums)


@inline_kernel
def _multiply(panel: Floats32, group: Floats32, norm: int) -> tuple[Lanes, ...]:
    """Compute a tile: for each query of a group, a vector of its products with a panel's points, plus their terms.

    panel : (n_columns + 1, PANEL)
    group : (n_columns, GROUP)
    """
    a = b = c = d = e = f = simd.load(panel, (len(group), 0), PANEL)
    for column in range(len(group)):
        values, factors = simd.load(panel, (column, 0), PANEL), group[column]
        a = _add_product(factors[0], values, a, norm)
        b = _add_product(factors[1], values, b, norm)
        c = _add_product(factors[2], values, c, norm)
        d = _add_product(factors[3], values, d, norm)
        e = _add_product(factors[4], values, e, norm)
        f = _add_product(factors[5], values, f, norm)
    return a, b, c, d, e, f


@inner_kernel
def _scan_section(tiles: Tiles, section: int, groups: Floats32, chosen: Ints, batch: _Batch, norm: int) -> None:
    """Multiply the panels in a section of the `tiles` with some groups of queries, and offer the near points.

    groups : (n_groups, n_columns, GROUP)
    chosen : (n_chosen,), which groups
    batch : its lists and cutoffs are written
    """
    for panel in range(section * SECTION // PANEL, min((section + 1) * SECTION // PANEL, len(tiles.panels))):
        for group in chosen:
            if norm == MANHATTAN:  # constants, so that the inner loop has no test
                a, b, c, d, e, f = _multiply(tiles.panels[panel], groups[as_index(group)], MANHATTAN)
            else:
                a, b, c, d, e, f = _multiply(tiles.panels[panel], groups[as_index(group)], EUCLIDEAN)
            first = as_index(group * GROUP)
            crowded = (
                _propose(tiles, panel, batch, first, a)
                | _propose(tiles, panel, batch, as_index(first + 1), b) << 1
                | _propose(tiles, panel, batch, as_index(first + 2), c) << 2
                | _propose(tiles, panel, batch, as_index(first + 3), d) << 3
                | _propose(tiles, panel, batch, as_index(first + 4), e) << 4
                | _propose(tiles, panel, batch, as_index(first + 5), f) << 5
            )
            while crowded:
                _tighten(tiles.downcast, batch, group * GROUP + simd.lowest_bit(crowded), norm)
                crowded &= crowded - 1


@inner_kernel
def _choose_groups(tiles: Tiles, section: int, packets: Floats, radii: Floats, norm: int, chosen: Ints) -> int:
    """List the groups in which some query's radius meets the box of a section of the `tiles`, and count them.

    packets : (n_packets, n_columns, LEAF_SIZE), with _PACKET queries in each
    radii : (n_queries,)
    chosen : (n_groups,), written
    """
    count = 0
    for packet in range(len(packets)):
        first = packet * _PACKET
        size = min(_PACKET, len(radii) - first)
        reduced = reduced_to_box(tiles.boxes, section, packets[packet], norm)
        reached = simd.bits(reduced <= simd.load_first(radii, first, LEAF_SIZE, size)) & ((1 << size) - 1)
        for lane in range(0, size, GROUP):
            chosen[count] = (first + lane) // GROUP
            count += ((reached >> lane) & ((1 << GROUP) - 1)) != 0
    return count


@kernel
def search_tiles(
    tiles: Tiles,
    points: Floats,
    queries: Floats,
    rows: Ints,
    home: int,
    exclude_self: bool,
    test_boxes: bool,
    norm: int,
    found: Graph,
) -> None:
    """Find the neighbours of some queries, which lie near the place `home` in the order of the `tiles`.

    With `exclude_self`, the queries are the points, and none is its own neighbour. With `test_boxes`, a
    group of queries skips the sections that are too far.

    points : (n_points, n_columns)
    queries : (n_all_queries, n_columns)
    rows : (n_queries,), which queries
    found : a row for each of `rows`, written
    """
    count, width, n_sections = len(rows), points.shape[1], len(tiles.boxes)
    groups = np.zeros((-(-count // GROUP), width, GROUP), np.float32)
    packets, chosen = np.zeros((-(-count // _PACKET) * test_boxes, width, LEAF_SIZE)), np.arange(len(groups))
    lists = new_shortlists(count, found.neighbors.shape[1] + exclude_self)
    cutoffs = np.full(len(groups) * GROUP, np.nan, np.float32)
    batch = _Batch(queries, rows, points.reshape(-1), np.zeros(count), np.zeros(count), cutoffs, lists)
    for query in range(count):
        point, factor = queries[rows[query]], 2.0 if norm == MANHATTAN else -2.0
        batch.terms[query], batch.to_center[query] = pack_point(
            tiles.downcast, point, norm, factor, groups[query // GROUP], query % GROUP
        )
        lists.radii[query], cutoffs[query] = UNBOUNDED, np.inf
    for packet in range(len(packets)):
        load_packet(queries, rows[packet * _PACKET : (packet + 1) * _PACKET], packets[packet])
    for turn in range(n_sections):  # outward from the queries' own section, so that the radii fall early
        section = (home // SECTION + (-(turn + 1) // 2 if turn % 2 else turn // 2)) % n_sections
        size = _choose_groups(tiles, section, packets, lists.radii, norm, chosen) if test_boxes else len(groups)
        _scan_section(tiles, section, groups, chosen[:size], batch, norm)
    for query in range(count):
        _tighten(tiles.downcast, batch, query, norm)
        _confirm(batch, query, norm)
    write_graph(lists, norm, rows, found, 0)
