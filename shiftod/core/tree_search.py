"""Search the kd-tree with packets: nearby queries share one walk, a lane each."""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import inline, kernel, step
from shiftod.core.norms import add_gap
from shiftod.core.shortlist import TIE_MARGIN, UNBOUNDED, Shortlists, new_shortlists, offer, report, shrink
from shiftod.core.simd import Lanes
from shiftod.core.tree import LEAF, Tree

_GUESS_MARGIN = 1.4


@inline
def _totals_to_box(tree: Tree, node: int, packet: Floats, norm: int) -> Lanes:
    """Each query's total to a node's box. Rounding is monotone, so no point inside has less."""
    total = simd.full(0.0, LEAF)
    for column in range(len(packet)):
        values = simd.load(packet, (column, 0), LEAF)
        nearest = simd.minimum(simd.maximum(values, tree.boxes[node, 0, column]), tree.boxes[node, 1, column])
        total = add_gap(total, nearest - values, norm)
    return total


@inline
def _scan_leaf(tree: Tree, leaf: int, packet: Floats, query: int, norm: int, lists: Shortlists) -> None:
    """Offer a leaf's points to one query."""
    total = simd.full(0.0, LEAF)
    for column in range(len(packet)):
        total = add_gap(total, simd.load(tree.blocks, (leaf, column, 0), LEAF) - packet[column, query], norm)
    radius = lists.radii[query]
    within = total <= radius
    if len(packet) < 4 or simd.bits(within):  # in few columns the test is a toss-up, and costs more than it saves
        size = offer(lists, query, total, simd.load(tree.order, tree.starts[leaf], LEAF), within)
        if size > (lists.k + 8 if radius == UNBOUNDED else lists.limit):
            shrink(lists, query, norm)


@step
def _walk(tree: Tree, packet: Floats, guide: Floats, norm: int, lists: Shortlists, stack: Ints) -> int:
    """Visit every leaf within some query's radius, `guide`'s side first. Count the scans."""
    n_leaves = len(tree.blocks)
    stack[0] = tree.root
    height, scans = 1, 0
    while height:
        height -= 1
        node = as_index(stack[height])
        reached = simd.bits(_totals_to_box(tree, node, packet, norm) <= simd.load(lists.radii, 0, LEAF))
        if node < n_leaves:
            while reached:
                _scan_leaf(tree, node, packet, as_index(simd.lowest_bit(reached)), norm, lists)
                reached &= reached - 1
                scans += 1
        elif reached:
            cut = node - n_leaves
            side = np.int64(guide[tree.columns[cut]] > tree.pivots[cut])
            stack[height], stack[height + 1] = tree.children[cut, 1 - side], tree.children[cut, side]
            height += 2
    return scans


@kernel
def search_tree(tree: Tree, queries: Floats, rows: Ints, starts: Ints, own: bool, norm: int, found: Graph) -> int:
    """Find the neighbours of `queries[rows]`, in packets that begin at `starts`. Count the scans.

    With `own`, the queries are the tree's points, and none is its own neighbour.
    """
    width = queries.shape[1]
    lists = new_shortlists(LEAF, found.neighbors.shape[1] + own)
    packet, guide, kth_totals = np.zeros((width, LEAF)), np.zeros(width), np.zeros(LEAF)
    stack = np.zeros(tree.depth + 2, np.int64)
    scans, guess = 0, UNBOUNDED
    for number in range(len(starts) - 1):
        first, size = starts[number], starts[number + 1] - starts[number]
        used = simd.lane_numbers(LEAF) < size
        for query in range(size):
            for column in range(width):
                packet[column, query] = queries[rows[first + query], column]
        for column in range(width):
            guide[column] = simd.add_up(simd.where(used, simd.load(packet, (column, 0), LEAF), 0.0)) / size
        # First try a radius that sufficed next door, which spares most of the shrinking.
        radius, waiting = guess, used
        while simd.bits(waiting):
            simd.store(lists.sizes, 0, simd.full(0, LEAF))
            simd.store(lists.radii, 0, simd.where(waiting, simd.full(radius, LEAF), -1.0))
            scans += _walk(tree, packet, guide, norm, lists, stack)
            lanes = simd.bits(waiting)
            while lanes:
                query = simd.lowest_bit(lanes)
                lanes &= lanes - 1
                kth_totals[query] = np.inf
                if lists.sizes[query] >= lists.k:
                    own_id = rows[first + query] if own else -1
                    kth_totals[query] = report(lists, query, norm, own_id, found, first + query)
            waiting &= simd.load(kth_totals, 0, LEAF) * TIE_MARGIN > radius
            radius = UNBOUNDED
        guess = _GUESS_MARGIN * simd.largest(simd.where(used, simd.load(kth_totals, 0, LEAF), 0.0))
    return scans


@kernel
def home_leaves(tree: Tree, queries: Floats) -> Ints:
    """The leaf that each query falls into."""
    n_leaves = len(tree.blocks)
    leaves = np.empty(len(queries), np.int64)
    for row in range(len(queries)):
        node = tree.root
        while node >= n_leaves:
            cut = node - n_leaves
            node = tree.children[cut, np.int64(queries[row, tree.columns[cut]] > tree.pivots[cut])]
        leaves[row] = node
    return leaves
