"""Search by tiles of float32 matrix products, for data in which a tree prunes little.

A product only proposes candidates: it gives a lower bound of a squared Euclidean distance, with
every rounding allowed for. The few that remain are measured with the arithmetic of `norms`.
The product is our own, as a tile can then be tested while it is still in registers.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, Singles, as_index
from shiftod.core.jit import inline, kernel, step
from shiftod.core.norms import totals_to
from shiftod.core.shortlist import (
    UNBOUNDED,
    Shortlists,
    keep_best,
    keep_within,
    kth_bound,
    new_shortlists,
    offer,
    report,
)
from shiftod.core.simd import Lanes
from shiftod.core.tree import aligned_empty

# A tile is GROUP queries by PANEL points: twelve registers of sums.
GROUP = 6
PANEL = 2 * simd.REGISTER_BYTES // 4
_UNDERFLOW = 2.0**-100


class Frame(NamedTuple):
    """How points become float32: `(point - center) * scale`."""

    center: Floats
    scale: float
    error: float  # a product is off by at most this share of the two squared norms


class Tiles(NamedTuple):
    """Points packed for products."""

    frame: Frame
    order: Ints
    panels: Singles  # (panel, column, lane); one more column holds the squared norms


def choose_frame(sample: Floats, extent: float) -> Frame:
    """Centre on the bulk of the data, as the error grows with the distance from there."""
    width = sample.shape[1]
    scale = np.ldexp(1.0, min(30 - int(np.frexp(extent)[1]), 500))
    return Frame(np.median(sample, axis=0), float(scale), (2 * width + 8) * 2.0**-24)


def in_range(frame: Frame, queries: Floats) -> bool:
    """Tell whether the queries' products stay finite in float32."""
    return bool(np.abs(queries - frame.center).max() * frame.scale < 2.0**50)


@step
def _pack(frame: Frame, point: Floats, factor: float, panel: Singles, lane: int) -> float:
    """Write `factor` times a point into a lane, and give a lower bound of its squared norm."""
    squares = 0.0
    for column in range(len(point)):
        value = (point[column] - frame.center[column]) * frame.scale
        panel[column, lane] = factor * value
        squares += value * value
    return squares * (1 - frame.error) - _UNDERFLOW


@kernel
def _fill_panels(points: Floats, tiles: Tiles) -> None:
    for place in range(len(points)):
        panel, lane = tiles.panels[place // PANEL], place % PANEL
        panel[-1, lane] = _pack(tiles.frame, points[tiles.order[place]], 1.0, panel, lane)


def build_tiles(points: Floats, order: Ints, frame: Frame) -> Tiles:
    """Pack points in a tree's order, which puts a query's neighbours in few panels."""
    count, width = points.shape
    tiles = Tiles(frame, order, aligned_empty((-(-count // PANEL), width + 1, PANEL), np.float32))
    tiles.panels[-1] = np.nan  # padding fails every comparison
    _fill_panels(points, tiles)
    return tiles


class _Batch(NamedTuple):
    """The queries of one call."""

    queries: Floats
    rows: Ints
    points: Floats  # flat
    norms: Floats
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
    lists, unit = batch.lists, frame.scale * frame.scale
    # With |y|^2 <= 2|x|^2 + 2|x - y|^2, the most that a bound falls short depends on the query alone.
    shortfall = (7 * frame.error * abs(batch.norms[query]) + 8 * _UNDERFLOW) / unit
    keep_within(lists, query, (kth_bound(lists, query) + shortfall) / (1 - 5 * frame.error))
    if lists.sizes[query] > lists.limit - lists.k // 2:  # ties, or closer than float32 can tell
        _confirm(batch, query, norm)
        lists.radii[query] = keep_best(lists, query, norm)
    batch.cutoffs[query] = lists.radii[query] * unit - batch.norms[query]


@inline
def _propose(tiles: Tiles, panel: int, batch: _Batch, query: int, products: Lanes) -> bool:
    """Offer one line of a tile to its query. Tell whether the list has to shrink."""
    within = products <= batch.cutoffs[query]
    if not simd.bits(within):
        return False
    bounds = (simd.convert(products, np.float64) + batch.norms[query]) * (1 / (tiles.frame.scale * tiles.frame.scale))
    return offer(batch.lists, query, bounds, simd.load(tiles.order, panel * PANEL, PANEL), within) > batch.lists.limit


@step
def _scan_panel(tiles: Tiles, panel: int, groups: Singles, batch: _Batch, norm: int) -> None:
    """Multiply a panel with every group of queries."""
    width = groups.shape[1]
    for group in range(len(groups)):
        a = b = c = d = e = f = simd.load(tiles.panels, (panel, width, 0), PANEL)
        for column in range(width):
            values = simd.load(tiles.panels, (panel, column, 0), PANEL)
            factors = groups[group, column]
            a = simd.multiply_add(factors[0], values, a)
            b = simd.multiply_add(factors[1], values, b)
            c = simd.multiply_add(factors[2], values, c)
            d = simd.multiply_add(factors[3], values, d)
            e = simd.multiply_add(factors[4], values, e)
            f = simd.multiply_add(factors[5], values, f)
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


@kernel
def search_tiles(
    tiles: Tiles, points: Floats, queries: Floats, rows: Ints, home: int, own: bool, norm: int, found: Graph
) -> None:
    """Find the neighbours of `queries[rows]`, which lie near the place `home` in the order.

    With `own`, the queries are the points, and none is its own neighbour.
    """
    count, n_panels = len(rows), len(tiles.panels)
    groups = np.zeros((-(-count // GROUP), points.shape[1], GROUP), np.float32)
    lists = new_shortlists(count, found.neighbors.shape[1] + own)
    cutoffs = np.full(len(groups) * GROUP, np.nan, np.float32)
    batch = _Batch(queries, rows, points.reshape(-1), np.zeros(count), cutoffs, lists)
    for query in range(count):
        batch.norms[query] = _pack(tiles.frame, queries[rows[query]], -2.0, groups[query // GROUP], query % GROUP)
        lists.radii[query], cutoffs[query] = UNBOUNDED, np.inf
    for turn in range(n_panels):  # outward from home, so that the radii fall early
        offset = -(turn + 1) // 2 if turn % 2 else turn // 2
        _scan_panel(tiles, (home // PANEL + offset) % n_panels, groups, batch, norm)
    for query in range(count):
        _tighten(tiles.frame, batch, query, norm)
        _confirm(batch, query, norm)
    report(lists, norm, rows, found, 0)
