"""Search the kd-tree with packets of nearby queries, which share one walk and have a lane each.

The walk skips a node whose box is beyond every query's radius. At a leaf, each query that is near enough
*scans* it, which is to measure all its points at once. The number of scans tells `index` what a search costs.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import inline_kernel, inner_kernel, kernel
from shiftod.core.neighbors.shortlist import UNBOUNDED, Shortlists, new_shortlists, offer
from shiftod.core.neighbors.ties import TIE_MARGIN, shrink, write_graph
from shiftod.core.norms import add_column
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tree import LEAF_SIZE, Tree

_GUESS_MARGIN = 1.4  # a packet's first radius, over the largest that the last packet needed
_SECOND_GUESS = 3  # the radius grows so much for queries that found too few, and after that is unbounded


@inline_kernel
def load_packet(queries: Floats, rows: Ints, packet: Floats) -> None:
    """Put some queries into the lanes of a packet.

    queries : (n_queries, n_columns)
    rows : (at most LEAF_SIZE,), which queries
    packet : (n_columns, LEAF_SIZE), written
    """
    for lane, row in enumerate(rows):
        for column in range(len(packet)):
            packet[column, lane] = queries[as_index(row), column]


@inline_kernel
def reduced_to_box(boxes: Floats, node: int, packet: Floats, norm: int) -> Lanes:
    """Give each query's reduced distance to a node's box. Rounding is monotone, so no point inside has less.

    boxes : (n_nodes, 2, n_columns)
    packet : (n_columns, LEAF_SIZE)
    """
    reduced = simd.full(0.0, LEAF_SIZE)
    for column in range(len(packet)):
        values = simd.load(packet, (column, 0), LEAF_SIZE)
        nearest = simd.minimum(simd.maximum(values, boxes[node, 0, column]), boxes[node, 1, column])
        reduced = add_column(reduced, nearest - values, norm)
    return reduced


@inline_kernel
def reduced_to_leaf(tree: Tree, leaf: int, packet: Floats, query: int, norm: int) -> Lanes:
    """Give one query's reduced distance to each point in a leaf of the `tree`.

    packet : (n_columns, LEAF_SIZE)
    """
    reduced = simd.full(0.0, LEAF_SIZE)
    for column in range(len(packet)):
        reduced = add_column(
            reduced, simd.load(tree.leaves, (leaf, column, 0), LEAF_SIZE) - packet[column, query], norm
        )
    return reduced


@inline_kernel
def _scan_leaf(tree: Tree, leaf: int, packet: Floats, reached: int, norm: int, lists: Shortlists) -> None:
    """Offer the points in a leaf of the `tree` to the queries whose bits are set in `reached`.

    packet : (n_columns, LEAF_SIZE)
    lists : written
    """
    ids = simd.load(tree.order, tree.starts[leaf], LEAF_SIZE)
    while reached:
        query = as_index(simd.lowest_bit(reached))
        reached &= reached - 1
        reduced = reduced_to_leaf(tree, leaf, packet, query, norm)
        within = reduced <= lists.radii[query]
        if len(packet) < 4 or simd.bits(within):  # in few columns the test is a toss-up, and costs more than it saves
            offer(lists, query, reduced, ids, within)


@inner_kernel
def _walk(tree: Tree, packet: Floats, center: Floats, norm: int, lists: Shortlists, stack: Ints) -> int:
    """Scan every leaf of the `tree` that is within some query's radius, and count the scans.

    packet : (n_columns, LEAF_SIZE)
    center : (n_columns,), the queries' mean, whose side of a split is visited first
    lists : written
    stack : (tree.depth + 2,), scratch, written
    """
    n_leaves = len(tree.leaves)
    stack[0] = tree.root
    height, scans = 1, 0
    while height:
        height -= 1
        node = as_index(stack[as_index(height)])
        radii = simd.load(lists.radii, 0, LEAF_SIZE)
        reached = simd.bits(reduced_to_box(tree.boxes, node, packet, norm) <= radii)
        if not reached:
            continue
        if node < n_leaves:
            _scan_leaf(tree, node, packet, reached, norm, lists)
            scans += simd.largest(simd.count_bits(simd.full(reached, 1)))
            limits = simd.where(radii == UNBOUNDED, simd.full(lists.k + 8, LEAF_SIZE), lists.limit)
            crowded = simd.bits(simd.load(lists.sizes, 0, LEAF_SIZE) > limits)
            while crowded:
                shrink(lists, as_index(simd.lowest_bit(crowded)), norm)
                crowded &= crowded - 1
        else:
            split = as_index(node - n_leaves)
            side = as_index(center[as_index(tree.columns[split])] > tree.pivots[split])
            stack[as_index(height)] = tree.children[split, as_index(1 - side)]
            stack[as_index(height + 1)] = tree.children[split, side]
            height += 2
    return scans


@kernel
def search_tree(
    tree: Tree, queries: Floats, rows: Ints, starts: Ints, exclude_self: bool, norm: int, found: Graph
) -> int:
    """Find the neighbours of some packets of queries, and count the scans.

    With `exclude_self`, the queries are the points of the `tree`, and none is its own neighbour.

    queries : (n_all_queries, n_columns)
    rows : (n_queries,), as in `Packets`
    starts : (n_packets + 1,), as in `Packets`
    found : a row for each of `rows`, written
    """
    width = queries.shape[1]
    lists = new_shortlists(LEAF_SIZE, found.neighbors.shape[1] + exclude_self)
    packet, center, kth_reduced = np.zeros((width, LEAF_SIZE)), np.zeros(width), np.zeros(LEAF_SIZE)
    stack = np.zeros(tree.depth + 2, np.int64)
    scans, guess = 0, UNBOUNDED
    for number in range(len(starts) - 1):
        first, size = starts[number], starts[number + 1] - starts[number]
        used = simd.lane_numbers(LEAF_SIZE) < size
        load_packet(queries, rows[first : first + size], packet)
        for column in range(width):
            center[column] = simd.add_up(simd.where(used, simd.load(packet, (column, 0), LEAF_SIZE), 0.0)) / size
        # First try a radius a little above the last packet's, which spares most of the shrinking.
        radius, waiting = guess, used
        while simd.bits(waiting):
            simd.store(lists.sizes, 0, simd.full(0, LEAF_SIZE))
            simd.store(lists.radii, 0, simd.where(waiting, simd.full(radius, LEAF_SIZE), -1.0))
            scans += _walk(tree, packet, center, norm, lists, stack)
            write_graph(lists, norm, rows[first : first + size], found, first)
            kth = simd.load(lists.radii, 0, LEAF_SIZE)
            simd.store(kth_reduced, 0, simd.where(waiting, kth, simd.load(kth_reduced, 0, LEAF_SIZE)))
            waiting &= (simd.load(lists.sizes, 0, LEAF_SIZE) < lists.k) | (kth * TIE_MARGIN > radius)
            radius = _SECOND_GUESS * guess if 0 < radius == guess < UNBOUNDED / _SECOND_GUESS else UNBOUNDED
        guess = _GUESS_MARGIN * simd.largest(simd.where(used, simd.load(kth_reduced, 0, LEAF_SIZE), 0.0))
    return scans
