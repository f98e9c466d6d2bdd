"""Reverse neighbours in the kd-tree: add up the points that have a query within their own radius."""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import kernel
from shiftod.core.norms import finish
from shiftod.core.vector_search.tree import LEAF, Tree
from shiftod.core.vector_search.tree_search import load_packet, totals_to_box, totals_to_leaf


class Reaches(NamedTuple):
    """The points' radii and counts, laid out as the tree's points are."""

    radii: Floats  # (leaf, lane), padded with -1
    counts: Ints
    largest: Floats  # the greatest radius under each node


@kernel
def _lay_out(tree: Tree, radii: Floats, counts: Ints, deepest_first: Ints, reaches: Reaches) -> None:
    """Fill the leaves, and then pass their greatest radii up the tree."""
    n_leaves = len(tree.blocks)
    for leaf in range(n_leaves):
        for lane, point in enumerate(tree.order[tree.starts[leaf] : tree.starts[leaf + 1]]):
            reaches.radii[leaf, lane], reaches.counts[leaf, lane] = radii[point], counts[point]
        reaches.largest[leaf] = simd.largest(simd.load(reaches.radii, (leaf, 0), LEAF))
    for cut in deepest_first:
        left, right = tree.children[cut, 0], tree.children[cut, 1]
        reaches.largest[n_leaves + cut] = max(reaches.largest[left], reaches.largest[right])


def lay_out(tree: Tree, radii: Floats, counts: Ints) -> Reaches:
    """Prepare a radius and a count for each of the tree's points."""
    shape = len(tree.blocks), LEAF
    reaches = Reaches(np.full(shape, -1.0), np.zeros(shape, np.int32), np.empty(len(tree.boxes)))
    _lay_out(tree, radii, counts, (-tree.depths).argsort(), reaches)
    return reaches


@kernel
def count_in_tree(
    tree: Tree, reaches: Reaches, queries: Floats, rows: Ints, starts: Ints, norm: int, counts: Floats
) -> None:
    """Add to `counts[rows]` the counts of the points that reach each query, in packets that begin at `starts`."""
    packet, stack, n_leaves = np.zeros((queries.shape[1], LEAF)), np.empty(tree.depth + 2, np.int64), len(tree.blocks)
    for number in range(len(starts) - 1):
        lines = rows[starts[number] : starts[number + 1]]
        load_packet(queries, lines, packet)
        stack[0], height = tree.root, 1
        while height:
            height -= 1
            node = stack[height]
            distances = finish(totals_to_box(tree.boxes, node, packet, norm), norm)
            reached = simd.bits(distances <= reaches.largest[node]) & ((1 << len(lines)) - 1)
            if reached and node >= n_leaves:
                stack[height], stack[height + 1] = tree.children[node - n_leaves, 0], tree.children[node - n_leaves, 1]
                height += 2
                continue
            while reached:
                query = as_index(simd.lowest_bit(reached))
                reached &= reached - 1
                distances = finish(totals_to_leaf(tree, node, packet, query, norm), norm)
                within = distances <= simd.load(reaches.radii, (node, 0), LEAF)
                counts[lines[query]] += simd.add_up(simd.where(within, simd.load(reaches.counts, (node, 0), LEAF), 0))
