"""Exact neighbour search among vectors. This module chooses between the searches, and shares out the queries.

A kd-tree wins when few of its leaves are near a query, however many columns there are. When most are near,
matrix products in tiles win. To tell which, a *probe* searches for a few groups of points in the tree and counts the
work. Wide data is first offered to `code_index`, whose tiles are of bytes. Nothing is timed, so the choice is the same
in every run. All the searches give the same bits.
"""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints
from shiftod.core.jit.ahead import expect_code_search, expect_tree_search
from shiftod.core.neighbors.sieve import GROUP
from shiftod.core.neighbors.space import Visitor
from shiftod.core.norms import MANHATTAN
from shiftod.core.vector_search.code_index import CodeIndex, may_take_codes, try_codes
from shiftod.core.vector_search.frames import STRIP
from shiftod.core.vector_search.packets import Packets
from shiftod.core.vector_search.reverse_search import TreeRadii, count_in_tree, lay_out
from shiftod.core.vector_search.tile_search import QUERIES_PER_TILE, search_tiles
from shiftod.core.vector_search.tiles import Downcast, Tiles, build_tiles, choose_downcast, in_range, spaced_sample
from shiftod.core.vector_search.tree import Tree, build_tree
from shiftod.core.vector_search.tree_search import search_tree
from shiftod.runtime.threads import free_threads, run_each, spans

_FEWEST_PROBES, _MOST_PROBES = 4, 12
_POINTS_PER_PROBE = 2**11  # so that probing is a small share of a search
_FEW_POINTS = 256  # either search is done before a probe would be
_FEW_COLUMNS = 3  # up to here, the tree always wins
_STRIP_COST = 2.5  # a pair in a strip, with its share of the walk, takes as long as this many in a tile
_LEAST_SAVING = 4e7  # pairs times columns: a millisecond is not worth compiling the tiles for
_WORK_PER_BLOCK = 2e9  # pairs times columns: a tenth of a second or less
_LEAST_WORK = 3e6  # in rough cycles: with less, threads mostly wait for the GIL
_ENTRIES_PER_BLOCK = 2**17
_FEWEST_FOR_TILES, _MOST_FOR_TILES = 64, 256  # queries in a block, which share one pass over the points


class SearchPlan(NamedTuple):
    """The choice of a search, from a probe of the data."""

    use_tiles: bool
    pairs_per_query: float  # the work, as a number of pairs in a tile
    codes: CodeIndex | None = None  # if tiles are of bytes, and not of float32


def expect_search(points: Floats, norm: int, threads: int) -> None:
    """Start compiling the search that these points are likely to need, unless it is compiled."""
    if may_take_codes(points, norm):
        expect_code_search(threads)
    else:
        expect_tree_search(len(points), points.shape[1], threads)


class VectorIndex:
    """Distinct vectors, ready to be searched."""

    def __init__(self, points: Floats, norm: int, threads: int) -> None:
        self.points, self.norm, self.threads = points, norm, threads
        self._plans: dict[int, SearchPlan] = {}
        self._laid_out: tuple[Floats, TreeRadii] | None = None

    @cached_property
    def tree(self) -> Tree:
        expect_tree_search(len(self.points), self.points.shape[1], self.threads)
        return build_tree(self.points, self.threads)

    @cached_property
    def downcast(self) -> Downcast:
        low, high = self.tree.boxes[self.tree.root]
        return choose_downcast(spaced_sample(self.points, 64), (high - low).max())

    @cached_property
    def tiles(self) -> Tiles:
        return build_tiles(self.points, self.tree.order, self.downcast, self.norm, self.threads)

    def plan(self, k: int) -> SearchPlan:
        """Search for a few points in the tree, and compare its counted work with that of tiles."""
        count, width = self.points.shape
        if count <= _FEW_POINTS:
            return SearchPlan(False, count)
        if width <= _FEW_COLUMNS:
            return SearchPlan(False, 20 * k + 500)
        if codes := try_codes(self.points, k, self.norm, self.threads):
            return SearchPlan(True, count, codes)
        if (_STRIP_COST - 1) * count * count * width < _LEAST_SAVING:  # even if the tree skipped nothing
            return SearchPlan(False, count)
        n_probes = min(max(count // _POINTS_PER_PROBE, _FEWEST_PROBES), _MOST_PROBES)
        packets, pairs, probed = Packets.of_leaves(self.tree), 0.0, []
        for place in np.arange(1, 2 * n_probes, 2) * count // (2 * n_probes):
            leaf = packets.holding(place)
            rows = packets.rows[packets.starts[leaf] : packets.starts[leaf + 1]][:GROUP]
            found, starts = Graph.empty(len(rows), min(k, count - 1)), np.array([0, len(rows)])
            strips = search_tree(self.tree, self.points, self.points, rows, starts, True, self.norm, found)
            pairs += _STRIP_COST * STRIP * strips / n_probes
            probed.append(np.stack((rows, found.neighbors[:, -1])))
            if (pairs - count) * count * width > _LEAST_SAVING and self._tiles_resolve(*np.hstack(probed)):
                return SearchPlan(True, count)  # whatever the other probes would find
        return SearchPlan(False, pairs)

    def _tiles_resolve(self, rows: Ints, last_neighbors: Ints) -> bool:
        """Tell whether float32 can part these points' neighbours from the other points."""
        if self.downcast.error > 0.01:
            return False
        per_column = np.abs if self.norm == MANHATTAN else np.square
        errors = self.downcast.error * per_column(self.points[rows] - self.downcast.center).sum(axis=1)
        radii = per_column(self.points[rows] - self.points[last_neighbors]).sum(axis=1)
        return bool(np.mean(20 * errors < radii) >= 0.75)

    def planned(self, k: int) -> SearchPlan:
        """Give the `plan` for k, which is made only once."""
        if k not in self._plans:
            self._plans[k] = self.plan(k)
        return self._plans[k]

    def search(self, k: int, visit: Visitor, queries: Floats | None = None, with_distances: bool = True) -> None:
        """See `Index.search`."""
        plan, exclude_self = self.planned(k), queries is None
        if plan.codes and (queries is None or in_range(plan.codes.downcast, queries)):
            plan.codes.search(k, visit, queries)
            return
        if queries is None:
            queries, packets = self.points, Packets.of_leaves(self.tree)
        else:
            packets = Packets.of(self.tree, queries)
            plan = plan._replace(use_tiles=plan.use_tiles and in_range(self.downcast, queries))
        size = self._block_size(len(queries), k, plan)

        def search_packets(span: slice) -> None:
            rows, starts, _ = packets.part(span)
            found = Graph.empty(len(rows), k)
            search_tree(self.tree, self.points, queries, rows, starts, exclude_self, self.norm, found, with_distances)
            visit(rows, found)

        def search_rows(tiles: Tiles, span: slice) -> None:
            rows, home = packets.rows[span], packets.homes[packets.holding((span.start + span.stop) // 2)]
            found = Graph.empty(len(rows), k)
            search_tiles(tiles, self.points, queries, rows, home, exclude_self, self.norm, found, with_distances)
            visit(rows, found)

        if plan.use_tiles:
            size = QUERIES_PER_TILE * math.ceil(min(max(size, _FEWEST_FOR_TILES), _MOST_FOR_TILES) / QUERIES_PER_TILE)
            run_each(partial(search_rows, self.tiles), spans(len(queries), size), self.threads, "Searching")
        else:
            run_each(search_packets, packets.blocks(size), self.threads, "Searching")

    def count_reverse_neighbors(self, radii: Floats, counts: Ints, k: int, queries: Floats) -> Floats:
        """For each query, add up the counts of the points that have it within their radius, which holds about k."""
        # A fit passes the same arrays each time, so they are laid out once.
        if self._laid_out is None or self._laid_out[0] is not radii:
            self._laid_out = radii, lay_out(self.tree, radii, counts)
        laid_out, packets, sums = self._laid_out[1], Packets.of(self.tree, queries), np.zeros(len(queries))

        def count_block(span: slice) -> None:
            rows, starts, _ = packets.part(span)
            count_in_tree(self.tree, laid_out, queries, rows, starts, self.norm, sums)

        size = self._block_size(len(queries), k, self.planned(k))
        run_each(count_block, packets.blocks(size), self.threads, "Searching")
        return sums

    def _block_size(self, n_queries: int, k: int, plan: SearchPlan) -> float:
        """The queries in a block: enough to be worth a thread, but few enough to share out and let Ctrl-C through."""
        work = plan.pairs_per_query * self.points.shape[1]
        threads = free_threads(self.threads)
        rounds = min(n_queries * (work / 8 + 20 * k + 200) // (_LEAST_WORK * threads), 8 if threads > 1 else 1)
        return min(_WORK_PER_BLOCK / work, _ENTRIES_PER_BLOCK / k, n_queries / max(rounds * threads, 1))
