"""Search the kd-tree with packets: nearby queries share one walk, a lane each."""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import inline, kernel, step
from shiftod.core.neighbors.shortlist import UNBOUNDED, Shortlists, new_shortlists, offer
from shiftod.core.neighbors.ties import TIE_MARGIN, report, shrink
from shiftod.core.norms import add_gap
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tree import LEAF, Tree

_GUESS_MARGIN = 1.4
_SECOND_GUESS = 3


@inline
def load_packet(queries: Floats, rows: Ints, packet: Floats) -> None:
    """Put some queries into the lanes of a packet, which has a line for each column."""
    for lane, row in enumerate(rows):
        for column in range(len(packet)):
            packet[column, lane] = queries[as_index(row), column]


@inline
def totals_to_box(boxes: Floats, node: int, packet: Floats, norm: int) -> Lanes:
    """Each query's total to a node's box. Rounding is monotone, so no point inside has less."""
    total = simd.full(0.0, LEAF)
    for column in range(len(packet)):
        values = simd.load(packet, (column, 0), LEAF)
        nearest = simd.minimum(simd.maximum(values, boxes[node, 0, column]), boxes[node, 1, column])
        total = add_gap(total, nearest - values, norm)
    return total


@inline
def totals_to_leaf(tree: Tree, leaf: int, packet: Floats, query: int, norm: int) -> Lanes:
    """One query's total to each point of a leaf."""
    total = simd.full(0.0, LEAF)
    for column in range(len(packet)):
        total = add_gap(total, simd.load(tree.blocks, (leaf, column, 0), LEAF) - packet[column, query], norm)
    return total


@inline
def _scan_leaf(tree: Tree, leaf: int, packet: Floats, reached: int, norm: int, lists: Shortlists) -> None:
    """Offer a leaf's points to the queries whose bits are set."""
    ids = simd.load(tree.order, tree.starts[leaf], LEAF)
    while reached:
        query = as_index(simd.lowest_bit(reached))
        reached &= reached - 1
        total = totals_to_leaf(tree, leaf, packet, query, norm)
        within = total <= lists.radii[query]
        if len(packet) < 4 or simd.bits(within):  # in few columns the test is a toss-up, and costs more than it saves
            offer(lists, query, total, ids, within)


@step
def _walk(tree: Tree, packet: Floats, guide: Floats, norm: int, lists: Shortlists, stack: Ints) -> int:
    """Visit every leaf within some query's radius, `guide`'s side first. Count the scans."""
    n_leaves = len(tree.blocks)
    stack[0] = tree.root
    height, scans = 1, 0
    while height:
        height -= 1
        node = as_index(stack[as_index(height)])
        radii = simd.load(lists.radii, 0, LEAF)
        reached = simd.bits(totals_to_box(tree.boxes, node, packet, norm) <= radii)
        if not reached:
            continue
        if node < n_leaves:
            _scan_leaf(tree, node, packet, reached, norm, lists)
            scans += simd.largest(simd.count_bits(simd.full(reached, 1)))
            limits = simd.where(radii == UNBOUNDED, simd.full(lists.k + 8, LEAF), lists.limit)
            crowded = simd.bits(simd.load(lists.sizes, 0, LEAF) > limits)
            while crowded:
                shrink(lists, as_index(simd.lowest_bit(crowded)), norm)
                crowded &= crowded - 1
        else:
            cut = as_index(node - n_leaves)
            side = as_index(guide[as_index(tree.columns[cut])] > tree.pivots[cut])
            stack[as_index(height)] = tree.children[cut, as_index(1 - side)]
            stack[as_index(height + 1)] = tree.children[cut, side]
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
        load_packet(queries, rows[first : first + size], packet)
        for column in range(width):
            guide[column] = simd.add_up(simd.where(used, simd.load(packet, (column, 0), LEAF), 0.0)) / size
        # First try a radius that sufficed next door, which spares most of the shrinking.
        radius, waiting = guess, used
        while simd.bits(waiting):
            simd.store(lists.sizes, 0, simd.full(0, LEAF))
            simd.store(lists.radii, 0, simd.where(waiting, simd.full(radius, LEAF), -1.0))
            scans += _walk(tree, packet, guide, norm, lists, stack)
            report(lists, norm, rows[first : first + size], found, first)
            kth = simd.load(lists.radii, 0, LEAF)
            simd.store(kth_totals, 0, simd.where(waiting, kth, simd.load(kth_totals, 0, LEAF)))
            waiting &= (simd.load(lists.sizes, 0, LEAF) < lists.k) | (kth * TIE_MARGIN > radius)
            radius = _SECOND_GUESS * guess if 0 < radius == guess < UNBOUNDED / _SECOND_GUESS else UNBOUNDED
        guess = _GUESS_MARGIN * simd.largest(simd.where(used, simd.load(kth_totals, 0, LEAF), 0.0))
    return scans
