"""Count reverse neighbours in the kd-tree: the points that have a query within their own radius.

Each node knows the largest radius under it, so a walk skips the nodes whose boxes are farther than that.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import inline_kernel, kernel
from shiftod.core.norms import add_column, to_distance
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tree import LEAF_SIZE, Tree

_HALF = LEAF_SIZE // 2


class TreeRadii(NamedTuple):
    """The points' radii and counts, laid out as the tree's points are."""

    radii: Floats  # (n_leaves, LEAF_SIZE), padded with -1
    counts: Ints  # (n_leaves, LEAF_SIZE)
    largest: Floats  # (n_nodes,), the greatest radius under each node


@kernel
def _lay_out(tree: Tree, radii: Floats, counts: Ints, deepest_first: Ints, laid_out: TreeRadii) -> None:
    """Fill the leaves, and then pass their greatest radii up the `tree`.

    radii, counts : (n_points,)
    deepest_first : (n_splits,), the splits in falling order of depth
    laid_out : written
    """
    n_leaves = len(tree.leaves)
    for leaf in range(n_leaves):
        for lane, point in enumerate(tree.order[tree.starts[leaf] : tree.starts[leaf + 1]]):
            laid_out.radii[leaf, lane], laid_out.counts[leaf, lane] = radii[point], counts[point]
        laid_out.largest[leaf] = simd.largest(simd.load(laid_out.radii, (leaf, 0), LEAF_SIZE))
    for split in deepest_first:
        left, right = tree.children[split, 0], tree.children[split, 1]
        laid_out.largest[n_leaves + split] = max(laid_out.largest[left], laid_out.largest[right])


def lay_out(tree: Tree, radii: Floats, counts: Ints) -> TreeRadii:
    """Prepare a radius and a count for each of the tree's points."""
    shape = len(tree.leaves), LEAF_SIZE
    laid_out = TreeRadii(np.full(shape, -1.0), np.zeros(shape, np.int32), np.empty(len(tree.boxes)))
    _lay_out(tree, radii, counts, (-tree.depths).argsort(), laid_out)
    return laid_out


@inline_kernel
def _load_packet(queries: Floats, rows: Ints, packet: Floats) -> None:
    """Put some queries into the lanes of a packet.

    queries : (n_queries, n_columns)
    rows : (at most LEAF_SIZE,), which queries
    packet : (n_columns, LEAF_SIZE), written
    """
    for column in range(len(packet)):
        for lane in range(len(rows)):  # innermost, so that many rows are fetched at once
            packet[column, lane] = queries[as_index(rows[lane]), column]


@inline_kernel
def _half_to_box(boxes: Floats, node: int, packet: Floats, first: int, norm: int) -> Lanes:
    """Do the work of `_reduced_to_box` for the lanes from `first` on. All at once would overflow AVX2's registers.

    boxes, packet : as there
    """
    reduced = simd.full(0.0, _HALF)
    for column in range(len(packet)):
        values = simd.load(packet, (column, first), _HALF)
        nearest = simd.minimum(simd.maximum(values, boxes[node, 0, column]), boxes[node, 1, column])
        reduced = add_column(reduced, nearest - values, norm)
    return reduced


@inline_kernel
def _reduced_to_box(boxes: Floats, node: int, packet: Floats, norm: int) -> Lanes:
    """Give each query's reduced distance to a node's box. Rounding is monotone, so no point inside has less.

    boxes : (n_nodes, 2, n_columns)
    packet : (n_columns, LEAF_SIZE)
    """
    front = _half_to_box(boxes, node, packet, as_index(0), norm)
    return simd.concatenate(front, _half_to_box(boxes, node, packet, as_index(_HALF), norm))


@inline_kernel
def _reduced_to_leaf(leaves: Floats, leaf: int, packet: Floats, query: int, norm: int) -> Lanes:
    """Give one query's reduced distance to each point in a leaf.

    leaves : (n_leaves, n_columns, LEAF_SIZE)
    packet : (n_columns, LEAF_SIZE)
    """
    reduced = simd.full(-0.0, LEAF_SIZE)  # adding to -0 changes nothing, so an unrolled loop leaves it out
    for column in range(len(packet)):
        reduced = add_column(reduced, simd.load(leaves, (leaf, column, 0), LEAF_SIZE) - packet[column, query], norm)
    return reduced


@kernel
def count_in_tree(
    tree: Tree, laid_out: TreeRadii, queries: Floats, rows: Ints, starts: Ints, norm: int, sums: Floats
) -> None:
    """For some packets of queries, add up the counts of the points that have each within their radius.

    queries : (n_all_queries, n_columns)
    rows : (n_queries,), as in `Packets`
    starts : (n_packets + 1,), as in `Packets`
    sums : (n_all_queries,), zeros at first, written
    """
    packet, stack = np.zeros((queries.shape[1], LEAF_SIZE)), np.empty(tree.depth + 2, np.int64)
    n_leaves = len(tree.leaves)
    for number in range(len(starts) - 1):
        packet_rows = rows[starts[number] : starts[number + 1]]
        _load_packet(queries, packet_rows, packet)
        stack[0], height = tree.root, 1
        while height:
            height -= 1
            node = stack[height]
            distances = to_distance(_reduced_to_box(tree.boxes, node, packet, norm), norm)
            reached = simd.bits(distances <= laid_out.largest[node]) & ((1 << len(packet_rows)) - 1)
            if reached and node >= n_leaves:
                stack[height], stack[height + 1] = tree.children[node - n_leaves, 0], tree.children[node - n_leaves, 1]
                height += 2
                continue
            while reached:
                query = as_index(simd.lowest_bit(reached))
                reached &= reached - 1
                distances = to_distance(_reduced_to_leaf(tree.leaves, node, packet, query, norm), norm)
                within = distances <= simd.load(laid_out.radii, (node, 0), LEAF_SIZE)
                counts = simd.load(laid_out.counts, (node, 0), LEAF_SIZE)
                sums[packet_rows[query]] += simd.add_up(simd.where(within, counts, 0))
