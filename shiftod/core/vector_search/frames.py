"""Rough distances in float32, from a packet of queries to the tree's boxes and points, and how far they may be off.

Float32 could not tell near points apart if they were far from the origin. So each packet has its own *frame*, whose
origin is one of its queries, and everything is moved there before it is rounded. A distance is then off by a
small share of itself, plus a query's *slack*, which grows with its distance from the origin.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Floats32, Ints, aligned_empty, as_index
from shiftod.core.jit import inline_kernel
from shiftod.core.neighbors.sieve import GROUP, IDLE, OPEN, Sieve
from shiftod.core.norms import MANHATTAN
from shiftod.core.simd import Lanes
from shiftod.core.vector_search.tree import LEAF_SIZE, Tree

LARGEST_SCALE = 2.0**450  # here, the least slack still covers what underflows in float64
ZOOM = 2.0**80  # a radius that is lost in the least slack can grow so much, and stay below `_EXTENT`
STRIP = 8  # the points that a group is measured against at once
_EXTENT = 2.0**40  # of a new frame. Its square is far from both ends of float32's range
_FARTHEST_QUERY = 2.0**55
_LEAST_SLACK = 2.0**-50  # allows for squares too small for float32
_ROUNDING = 2.0**-24

Four = tuple[Lanes, Lanes, Lanes, Lanes]


class Frame(NamedTuple):
    """A packet and a leaf, as `(point - origin) * scale`. The scale is passed beside it."""

    origin: Floats  # (n_columns,)
    packet: Floats32  # (n_columns, LEAF_SIZE)
    leaf: Floats32  # (n_columns, LEAF_SIZE)


def new_frame(width: int) -> Frame:
    """Make room for a frame."""
    floats = aligned_empty((2, width, LEAF_SIZE), np.float32)
    floats.fill(0)
    return Frame(np.empty(width), *floats)


def growth(width: int) -> float:
    """The `Sieve.growth` of rough distances. A column's rounding counts twice, and as much again is to spare."""
    return 1 + 4 * _ROUNDING * (width + 4)


@inline_kernel
def _add(reduced: Lanes, difference: Lanes, norm: int) -> Lanes:
    """Add one column's differences to rough reduced distances."""
    if norm == MANHATTAN:
        return reduced + simd.absolute(difference)
    return simd.multiply_add(difference, difference, reduced)


@inline_kernel
def _smallest_node(tree: Tree, query: Floats, k: int) -> int:
    """Descend the `tree` towards a query, to the last node that has k points.

    query : (n_columns,)
    """
    node, start, stop = tree.root, 0, tree.starts[-1]
    while node >= len(tree.leaves):
        split = as_index(node - len(tree.leaves))
        side, middle = as_index(query[as_index(tree.columns[split])] > tree.pivots[split]), tree.starts[split + 1]
        start, stop = middle if side else start, stop if side else middle
        if stop - start < k:
            break
        node = tree.children[split, side]
    return node


@inline_kernel
def move_origin(frame: Frame, query: Floats, tree: Tree, k: int) -> float:
    """Put the origin at a query, and give a scale at which its k nearest points in the `tree` are in range.

    frame : written
    query : (n_columns,)
    """
    extent, node = _EXTENT / LARGEST_SCALE, as_index(_smallest_node(tree, query, k))
    for column in range(len(query)):
        frame.origin[column] = value = query[column]
        extent = max(extent, max(value - tree.boxes[node, 0, column], tree.boxes[node, 1, column] - value))
    return _EXTENT / extent


@inline_kernel
def load_packet(frame: Frame, scale: float, queries: Floats, rows: Ints, waiting: int, norm: int, sieve: Sieve) -> None:
    """Put some queries into the lanes. Those whose bits are not set in `waiting` are idle, as are any out of range.

    frame : written
    sieve : its slacks and cutoffs are written
    queries : (n_queries, n_columns)
    rows : (at most LEAF_SIZE,), which queries
    """
    for column in range(len(frame.origin)):
        for lane in range(len(rows)):  # innermost, so that many rows are fetched at once
            frame.packet[column, lane] = (queries[as_index(rows[lane]), column] - frame.origin[column]) * scale
    lengths = simd.full(np.float32(0), LEAF_SIZE)
    for column in range(len(frame.origin)):
        lengths = _add(lengths, simd.load(frame.packet, (column, 0), LEAF_SIZE), norm)
    lengths = lengths if norm == MANHATTAN else simd.sqrt(lengths)
    simd.store(sieve.slacks, 0, lengths * (5 * _ROUNDING) + _LEAST_SLACK)
    is_busy = simd.from_bits(waiting, LEAF_SIZE) & (lengths < _FARTHEST_QUERY)
    simd.store(sieve.cutoffs, 0, simd.where(is_busy, simd.full(OPEN, LEAF_SIZE), IDLE))


@inline_kernel
def load_leaf(frame: Frame, scale: float, leaves: Floats, leaf: int) -> None:
    """Move a leaf into the frame.

    frame : written
    leaves : (n_leaves, n_columns, LEAF_SIZE)
    """
    for column in range(len(frame.origin)):
        values = simd.load(leaves, (leaf, column, 0), LEAF_SIZE)
        simd.store(frame.leaf, (column, 0), (values - frame.origin[column]) * scale)


@inline_kernel
def measure_box(frame: Frame, scale: float, boxes: Floats, node: int, norm: int) -> Lanes:
    """Give the rough reduced distance from each query in the `frame` to a node's box.

    boxes : (n_nodes, 2, n_columns)
    """
    reduced = simd.full(np.float32(0), LEAF_SIZE)
    for column in range(len(frame.origin)):
        values = simd.load(frame.packet, (column, 0), LEAF_SIZE)
        low = (boxes[node, 0, column] - frame.origin[column]) * scale
        high = (boxes[node, 1, column] - frame.origin[column]) * scale
        reduced = _add(reduced, simd.minimum(simd.maximum(values, low), high) - values, norm)
    return reduced


@inline_kernel
def _add_to_four(rows: Four, frame: Frame, column: int, first: int, values: Lanes, norm: int) -> Four:
    """Add a column, in which a group has these `values`, to its rows for four points of the `frame`'s leaf."""
    return (
        _add(rows[0], values - frame.leaf[column, as_index(first)], norm),
        _add(rows[1], values - frame.leaf[column, as_index(first) + np.uint64(1)], norm),
        _add(rows[2], values - frame.leaf[column, as_index(first) + np.uint64(2)], norm),
        _add(rows[3], values - frame.leaf[column, as_index(first) + np.uint64(3)], norm),
    )


@inline_kernel
def measure_strip(frame: Frame, group: int, first: int, norm: int) -> tuple[Four, Four]:
    """Give a group's rough reduced distances to each of `STRIP` points of the `frame`'s leaf, from `first` on."""
    zeros = simd.full(np.float32(0), GROUP)
    front = back = zeros, zeros, zeros, zeros
    for column in range(len(frame.origin)):
        values = simd.load(frame.packet, (column, group * GROUP), GROUP)
        front = _add_to_four(front, frame, column, first, values, norm)
        back = _add_to_four(back, frame, column, first | 4, values, norm)
    return front, back
