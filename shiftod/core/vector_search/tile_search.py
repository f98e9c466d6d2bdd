"""Search by float32 matrix products, for data in which a tree skips little.

A *tile* is the products of two groups of queries with a panel of points, as `tiles` lays them out. These are rough
distances for the `sieve`, so the result is exact. BLAS is not used, as our own product lets a tile be tested while it
is still in registers.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Floats32, Graph, Ints, aligned_empty, as_index
from shiftod.core.jit import inline_kernel, no_alloc_kernel
from shiftod.core.neighbors.shortlist import WIDEST_OFFER, new_shortlists
from shiftod.core.neighbors.sieve import GROUP, KEPT, OPEN, Sieve, keep_row, new_sieve
from shiftod.core.neighbors.ties import write_graph
from shiftod.core.norms import ABSOLUTE, MANHATTAN, SQUARED
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.sifting import Batch, sift
from shiftod.core.vector_search.tiles import POINTS_PER_PANEL, Tiles, pack

QUERIES_PER_TILE = 2 * GROUP
_SECTION = WIDEST_OFFER // POINTS_PER_PANEL  # the panels between two siftings
_UNDERFLOW = 2.0**-100  # allows for products too small for float32


@inline_kernel
def _add_product(factor: float, values: Lanes, sums: Lanes, norm: int) -> Lanes:
    """Add one column's share to the products of a point with a group of queries."""
    return sums + simd.maximum(values, factor) if norm == MANHATTAN else simd.multiply_add(factor, values, sums)


@inline_kernel
def _multiply(panel: Floats32, pair: Floats32, norm: int) -> tuple[Lanes, ...]:
    """Compute a tile: for each point of a panel, its rough reduced distances to a pair of groups.

    panel : (n_columns + 1, POINTS_PER_PANEL)
    pair : (n_columns + 1, QUERIES_PER_TILE)
    """
    width = len(pair) - 1
    terms = simd.load(pair, (width, 0), QUERIES_PER_TILE)
    a, b, c = terms + panel[-1, 0], terms + panel[-1, 1], terms + panel[-1, 2]
    d, e, f = terms + panel[-1, 3], terms + panel[-1, 4], terms + panel[-1, 5]
    for column in range(width):
        values = simd.load(pair, (column, 0), QUERIES_PER_TILE)
        a = _add_product(panel[column, 0], values, a, norm)
        b = _add_product(panel[column, 1], values, b, norm)
        c = _add_product(panel[column, 2], values, c, norm)
        d = _add_product(panel[column, 3], values, d, norm)
        e = _add_product(panel[column, 4], values, e, norm)
        f = _add_product(panel[column, 5], values, f, norm)
    return a, b, c, d, e, f


@inline_kernel
def _scan(tiles: Tiles, section: int, pair: Floats32, group: int, norm: int, sieve: Sieve) -> None:
    """Offer a section of the `tiles` to a group and the next.

    pair : (n_columns + 1, QUERIES_PER_TILE)
    sieve : written
    """
    start, kept = group * sieve.room, sieve.counts[KEPT, group:]
    front_place, back_place = np.uint64(start + kept[0]), np.uint64(start + sieve.room + kept[1])
    for number in range(section * _SECTION, min((section + 1) * _SECTION, len(tiles.panels))):
        panel, point = tiles.panels[as_index(number)], np.uint64(number * POINTS_PER_PANEL)
        tile = _multiply(panel, pair, ABSOLUTE) if norm == MANHATTAN else _multiply(panel, pair, SQUARED)
        a, b, c, d, e, f = tile
        least = simd.minimum(simd.minimum(simd.minimum(a, b), simd.minimum(c, d)), simd.minimum(e, f))
        cutoffs = simd.load(sieve.cutoffs, group * GROUP, QUERIES_PER_TILE)
        if not simd.bits(least <= cutoffs):
            continue
        front_cutoffs, back_cutoffs = simd.halves(cutoffs)
        for rows in tile:
            front, back = simd.halves(rows)
            front_place = keep_row(sieve, front_place, front, tiles.order[point], front_cutoffs)
            back_place = keep_row(sieve, back_place, back, tiles.order[point], back_cutoffs)
            point += np.uint64(1)
    kept[0], kept[1] = np.int64(front_place) - start, np.int64(back_place) - start - sieve.room


@no_alloc_kernel
def _search(tiles: Tiles, pairs: Floats32, home: int, batch: Batch) -> None:
    """Do the work of `search_tiles`.

    pairs : (n_groups / 2, n_columns + 1, QUERIES_PER_TILE), the queries
    batch : its sieve, lists and graph are written
    """
    n_sections = (len(tiles.panels) + _SECTION - 1) // _SECTION
    for turn in range(n_sections + 1):  # outward from the queries' own section, so that the cutoffs fall early
        section = (home // POINTS_PER_PANEL // _SECTION + (-(turn + 1) // 2 if turn % 2 else turn // 2)) % n_sections
        is_over = turn == n_sections
        for group in range(2 * len(pairs)):
            if not is_over and group % 2 == 0:
                _scan(tiles, section, pairs[group // 2], as_index(group), batch.norm, batch.sieve)
            sift(batch, as_index(0), as_index(group), is_over, batch.sieve.room)  # a patience that never ends
    write_graph(batch.lists, batch.norm, batch.rows, batch.found, as_index(0))


def search_tiles(
    tiles: Tiles,
    points: Floats,
    queries: Floats,
    rows: Ints,
    home: int,
    exclude_self: bool,
    norm: int,
    found: Graph,
    with_distances: bool = True,
) -> None:
    """Find the neighbours of `queries[rows]`, which lie near the place `home` in the order of the `tiles`.

    `exclude_self` and `with_distances` are as in `search_tree`.
    """
    count, n_pairs, k = len(rows), -(-len(rows) // QUERIES_PER_TILE), found.neighbors.shape[1] + exclude_self
    pairs = aligned_empty((n_pairs, points.shape[1] + 1, QUERIES_PER_TILE), np.float32)
    pairs[-1], lengths = 0, np.zeros(n_pairs * QUERIES_PER_TILE)
    pack(queries, rows, tiles.downcast, norm, 2.0 if norm == MANHATTAN else -2.0, pairs, lengths)
    # In reduced distances, d(y, centre) <= 2 d(x, centre) + 2 d(x, y) for a query x and any point y.
    # So the error is a share of d(x, y), and a part that depends on the query alone.
    errors = 3 * tiles.downcast.error * lengths + _UNDERFLOW
    pairs[:, -1] += errors.reshape(n_pairs, -1)  # so that no rough distance is negative
    sieve = new_sieve(2 * n_pairs, k, len(points), 1 + 5 * tiles.downcast.error, False)
    sieve.slacks[:], sieve.cutoffs[:count] = 2 * errors, OPEN
    lists = new_shortlists(n_pairs * QUERIES_PER_TILE, k)
    _search(
        tiles, pairs, int(home), Batch(points.reshape(-1), queries, rows, found, with_distances, norm, sieve, lists)
    )
