"""Search by tiles of float32 matrix products, for data in which a tree prunes little.

A product only proposes candidates: it gives a lower bound of a total, with every rounding allowed
for. The few that remain are measured with the arithmetic of `norms`. The product is our own, as
a tile can then be tested while it is still in registers.

A squared gap is x^2 + y^2 - 2xy, and an absolute one is 2 max(x, y) - x - y. So either total is
a term for each point, plus a "product" of the two.
"""

import math
from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, Singles, as_index
from shiftod.core.jit import inline, kernel, step
from shiftod.core.neighbors.shortlist import UNBOUNDED, Shortlists, keep_within, kth_bound, new_shortlists, offer
from shiftod.core.neighbors.ties import keep_best, report
from shiftod.core.norms import EUCLIDEAN, MANHATTAN, totals_to
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tree import LEAF, aligned_empty
from shiftod.core.vector_search.tree_search import load_packet, totals_to_box

# A tile is GROUP queries by PANEL points: twelve registers of sums.
GROUP = 6
PANEL = 2 * simd.REGISTER_BYTES // 4
_SECTION = 128  # points that share a box
_PACKET = LEAF // GROUP * GROUP  # queries that are held against a box at once
_UNDERFLOW = 2.0**-100


class Frame(NamedTuple):
    """How points become float32: `(point - center) * scale`."""

    center: Floats
    scale: float
    unit: float  # what that multiplies a total by
    error: float  # a product is off by at most this share of the two points' totals to the centre


class Tiles(NamedTuple):
    """Points packed for products."""

    frame: Frame
    order: Ints
    panels: Singles  # (panel, column, lane); one more column holds the points' own terms
    boxes: Floats  # (section, 2, column): the least and greatest values


def choose_frame(sample: Floats, extent: float, norm: int) -> Frame:
    """Centre on the bulk of the data, as the error grows with the distance from there."""
    center, width = np.median(sample, axis=0), sample.shape[1]
    scale = math.ldexp(1.0, min(30 - math.frexp(extent)[1], 500))
    if norm == MANHATTAN:
        return Frame(center, scale, scale, (3 * width + 8) * 2.0**-24)
    return Frame(center, scale, scale * scale, (2 * width + 8) * 2.0**-24)


def in_range(frame: Frame, queries: Floats) -> bool:
    """Tell whether the queries' products stay finite in float32."""
    return bool(np.abs(queries - frame.center).max() * frame.scale < 2.0**50)


@step
def _pack(frame: Frame, point: Floats, norm: int, factor: float, panel: Singles, lane: int) -> tuple[float, float]:
    """Write a point into a lane, times `factor`. Give a lower bound of its own term, and its total to the centre."""
    term = size = 0.0
    for column in range(len(point)):
        value = (point[column] - frame.center[column]) * frame.scale
        panel[column, lane] = factor * value
        term += -value if norm == MANHATTAN else value * value
        size += abs(value) if norm == MANHATTAN else value * value
    return term - frame.error * size - _UNDERFLOW, size


@kernel
def _fill_panels(points: Floats, tiles: Tiles, norm: int) -> None:
    """Pack each point into its panel, and widen its section's box."""
    for place in range(len(points)):
        panel, lane, point = tiles.panels[place // PANEL], place % PANEL, points[tiles.order[place]]
        panel[-1, lane] = _pack(tiles.frame, point, norm, 2.0 if norm == MANHATTAN else 1.0, panel, lane)[0]
        low, high = tiles.boxes[place // _SECTION, 0], tiles.boxes[place // _SECTION, 1]
        for column in range(len(point)):
            low[column], high[column] = min(low[column], point[column]), max(high[column], point[column])


def build_tiles(points: Floats, order: Ints, frame: Frame, norm: int) -> Tiles:
    """Pack points in a tree's order, which puts a query's neighbours in few panels."""
    count, width = points.shape
    panels = aligned_empty((-(-count // PANEL), width + 1, PANEL), np.float32)
    panels[-1] = np.nan  # padding fails every comparison
    tiles = Tiles(frame, order, panels, np.tile([[np.inf], [-np.inf]], (-(-count // _SECTION), 1, width)))
    _fill_panels(points, tiles, norm)
    return tiles


class _Batch(NamedTuple):
    """The queries of one call."""

    queries: Floats
    rows: Ints
    points: Floats  # flat
    terms: Floats
    sizes: Floats  # the totals to the centre
    cutoffs: Singles  # the radii, in the units of a product
    lists: Shortlists


@inline
def _confirm(batch: _Batch, query: int, norm: int) -> None:
    """Replace a list's lower bounds with exact totals."""
    lists = batch.lists
    totals_to(
        batch.queries[batch.rows[query]], batch.points, lists.ids[query], lists.sizes[query], norm, lists.totals[query]
    )


@step
def _tighten(frame: Frame, batch: _Batch, query: int, norm: int) -> None:
    """Make room in a list of lower bounds."""
    lists, unit = batch.lists, frame.unit
    # As size(y) <= 2 size(x) + 2 total(x, y), the most that a bound falls short depends on the query alone.
    shortfall = (7 * frame.error * batch.sizes[query] + 8 * _UNDERFLOW) / unit
    keep_within(lists, query, (kth_bound(lists, query) + shortfall) / (1 - 5 * frame.error))
    if lists.sizes[query] > lists.limit - lists.k // 2:  # ties, or closer than float32 can tell
        _confirm(batch, query, norm)
        lists.radii[query] = keep_best(lists, query, norm)
    batch.cutoffs[query] = lists.radii[query] * unit - batch.terms[query]


@inline
def _propose(tiles: Tiles, panel: int, batch: _Batch, query: int, products: Lanes) -> bool:
    """Offer one line of a tile to its query. Tell whether the list has to shrink."""
    within = products <= batch.cutoffs[query]
    if not simd.bits(within):
        return False
    bounds = (simd.convert(products, np.float64) + batch.terms[query]) * (1 / tiles.frame.unit)
    return offer(batch.lists, query, bounds, simd.load(tiles.order, panel * PANEL, PANEL), within) > batch.lists.limit


@inline
def _add_product(factor: float, values: Lanes, sums: Lanes, norm: int) -> Lanes:
    return sums + simd.maximum(values, factor) if norm == MANHATTAN else simd.multiply_add(factor, values, sums)


@inline
def _multiply(panel: Singles, group: Singles, norm: int) -> tuple[Lanes, ...]:
    """A tile: a line for each query of a group."""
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


@step
def _scan_section(tiles: Tiles, section: int, groups: Singles, chosen: Ints, batch: _Batch, norm: int) -> None:
    """Multiply a section's panels with the chosen groups of queries."""
    for panel in range(section * _SECTION // PANEL, min((section + 1) * _SECTION // PANEL, len(tiles.panels))):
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
                _tighten(tiles.frame, batch, group * GROUP + simd.lowest_bit(crowded), norm)
                crowded &= crowded - 1


@step
def _choose_groups(tiles: Tiles, section: int, packets: Floats, radii: Floats, norm: int, chosen: Ints) -> int:
    """List the groups in which some query reaches a section's box, and count them."""
    count = 0
    for packet in range(len(packets)):
        first = packet * _PACKET
        size = min(_PACKET, len(radii) - first)
        totals = totals_to_box(tiles.boxes, section, packets[packet], norm)
        reached = simd.bits(totals <= simd.load_first(radii, first, LEAF, size)) & ((1 << size) - 1)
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
    own: bool,
    skips: bool,
    norm: int,
    found: Graph,
) -> None:
    """Find the neighbours of `queries[rows]`, which lie near the place `home` in the order.

    With `own`, the queries are the points, and none is its own neighbour. With `skips`, boxes are tested.
    """
    count, width, n_sections = len(rows), points.shape[1], len(tiles.boxes)
    groups = np.zeros((-(-count // GROUP), width, GROUP), np.float32)
    packets, chosen = np.zeros((-(-count // _PACKET) * skips, width, LEAF)), np.arange(len(groups))
    lists = new_shortlists(count, found.neighbors.shape[1] + own)
    cutoffs = np.full(len(groups) * GROUP, np.nan, np.float32)
    batch = _Batch(queries, rows, points.reshape(-1), np.zeros(count), np.zeros(count), cutoffs, lists)
    for query in range(count):
        point, factor = queries[rows[query]], 2.0 if norm == MANHATTAN else -2.0
        batch.terms[query], batch.sizes[query] = _pack(
            tiles.frame, point, norm, factor, groups[query // GROUP], query % GROUP
        )
        lists.radii[query], cutoffs[query] = UNBOUNDED, np.inf
    for packet in range(len(packets)):
        load_packet(queries, rows[packet * _PACKET : (packet + 1) * _PACKET], packets[packet])
    for turn in range(n_sections):  # outward from home, so that the radii fall early
        section = (home // _SECTION + (-(turn + 1) // 2 if turn % 2 else turn // 2)) % n_sections
        size = _choose_groups(tiles, section, packets, lists.radii, norm, chosen) if skips else len(groups)
        _scan_section(tiles, section, groups, chosen[:size], batch, norm)
    for query in range(count):
        _tighten(tiles.frame, batch, query, norm)
        _confirm(batch, query, norm)
    report(lists, norm, rows, found, 0)
