"""Build a kd-tree whose leaves are blocks that a vector instruction scans."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import inline, kernel, step
from shiftod.core.norms import LANES
from shiftod.core.simd.sorting_networks import BLOCK, pad_keys, sort_keys
from shiftod.runtime.threads import run_each, spans

Piece = tuple[int, int, int]  # the start, stop and depth of a range still to be split

LEAF = 32
_SAMPLE = 32
_ROWS_PER_THREAD = 16384


class Tree(NamedTuple):
    """Nodes 0 to n_leaves - 1 are the leaves. Node n_leaves + i parts leaf i from leaf i + 1."""

    order: Ints  # the points' ids, leaf after leaf, then a leaf's worth of padding
    starts: Ints  # where each leaf begins in `order`, and where the last ends
    blocks: Floats  # (leaf, column, lane), padded with infinity
    boxes: Floats  # (node, 2, column): the least and greatest values
    children: Ints  # (inner node, 2)
    columns: Ints  # an inner node sends a value up to its pivot in this column to the left
    pivots: Floats
    depths: Ints  # of the inner nodes
    root: int
    depth: int


@inline
def _choose_cut(points: Floats, ids: Ints) -> tuple[int, float]:
    """The column in which a sample varies most, and its mean there.

    Unlike a median, a mean falls into the gaps of discrete and clustered data.
    """
    width = points.shape[1]
    count = min(len(ids), _SAMPLE if len(ids) > 4 * LEAF else _SAMPLE // 2)
    stride = len(ids) // count
    best_column, best_spread, pivot = 0, -1.0, 0.0
    for column in range(0, width, LANES):
        origin = simd.load_first(points, (ids[0], column), LANES, width - column)
        total, squares = simd.full(0.0, LANES), simd.full(0.0, LANES)
        for place in range(stride // 2, count * stride, stride):
            offset = simd.load_first(points, (ids[place], column), LANES, width - column) - origin
            total += offset
            squares += offset * offset
        spread = simd.where(simd.lane_numbers(LANES) < width - column, squares - total * total / count, -1.0)
        widest = simd.largest(spread)
        if widest > best_spread:
            lane = simd.lowest_bit(simd.bits(spread == widest))
            best_column, best_spread = column + lane, widest
            pivot = simd.add_up(simd.where(simd.lane_numbers(LANES) == lane, origin + total / count, 0.0))
    return best_column, pivot


@inline
def _nudge(points: Floats, ids: Ints, column: int, pivot: float, keys: Ints) -> float:
    """Move the pivot of a small node as little as lets both sides do with the fewest leaves."""
    count, low, left = len(ids), pivot, 0
    for point in ids:
        value = points[as_index(point), as_index(column)]
        low, left = min(low, value), left + (value <= pivot)
    leaves = (count + LEAF - 1) // LEAF
    left_leaves = min(max(int(left * leaves / count + 0.5), 1), leaves - 1)
    wanted = min(max(left, count - (leaves - left_leaves) * LEAF), left_leaves * LEAF)
    if wanted == left:
        return pivot
    for place, point in enumerate(ids):
        offset = np.float32(points[as_index(point), as_index(column)] - low)
        keys[place] = offset.view(np.int32) & ~(BLOCK - 1) | place
    pad_keys(keys, count)
    sort_keys(keys, count)
    if keys[wanted - 1] // BLOCK == keys[wanted] // BLOCK:  # equal values stay together
        return pivot
    return points[ids[keys[wanted - 1] % BLOCK], column]


@inline
def _partition(points: Floats, ids: Ints, column: int, pivot: float, spare: Ints) -> int:
    """Move the ids with a value up to the pivot to the front, keeping their order. Count them."""
    left, right = np.uint64(0), np.uint64(0)
    for point in ids:
        goes_right = np.uint64(points[as_index(point), as_index(column)] > pivot)
        ids[left] = spare[right] = point  # no branch: the wrong copy is overwritten later
        left += np.uint64(1) - goes_right
        right += goes_right
    for place in range(right):
        ids[left + place] = spare[place]
    return as_index(left)


@kernel
def _split(points: Floats, order: Ints, spare: Ints, piece: Piece, size: int) -> tuple[list[Piece], Floats]:
    """Split a range of `order` into pieces of at most `size`. List those that exceed a leaf, and the cuts.

    A cut is a line of four: the place where its right side begins, its depth, its column and its pivot.
    """
    spare, keys = spare[piece[0] :], np.empty(2 * BLOCK, np.int32)
    waiting = [piece]
    pieces, cuts = waiting[:0], [0.0][:0]
    while waiting:
        start, stop, depth = waiting.pop()
        if stop - start <= size:
            if stop - start > LEAF:
                pieces.append((start, stop, depth))
            continue
        column, pivot = _choose_cut(points, order[start:stop])
        if stop - start <= BLOCK:
            pivot = _nudge(points, order[start:stop], column, pivot, keys)
        middle = start + _partition(points, order[start:stop], column, pivot, spare)
        if not start < middle < stop:  # rounding; any cut is valid, as boxes come from the data
            middle = (start + stop) // 2
        for value in float(middle), float(depth), float(column), pivot:
            cuts.append(value)
        waiting.append((middle, stop, depth + 1))
        waiting.append((start, middle, depth + 1))
    return pieces, np.array(cuts).reshape(-1, 4)


@kernel
def _fill_leaves(points: Floats, tree: Tree, first: int, last: int) -> None:
    """Copy some leaves' points into their blocks, and measure their boxes."""
    flat, width = points.reshape(-1), points.shape[1]
    for leaf in range(first, last):
        start, size = tree.starts[leaf], tree.starts[leaf + 1] - tree.starts[leaf]
        rows = simd.convert(simd.load_first(tree.order, start, LEAF, size), np.int64) * width
        used = simd.lane_numbers(LEAF) < size
        for column in range(width):
            values = simd.where(used, simd.gather(flat, rows + column), np.inf)
            simd.store(tree.blocks, (leaf, column, 0), values)
            tree.boxes[leaf, 0, column] = simd.smallest(values)
            tree.boxes[leaf, 1, column] = simd.largest(simd.where(used, values, -np.inf))


@step
def _join(tree: Tree, cut: int, right: int) -> int:
    """Give an inner node its right child, and the box around both children."""
    node, left = len(tree.blocks) + cut, tree.children[cut, 0]
    tree.children[cut, 1] = right
    for column in range(tree.boxes.shape[2]):
        tree.boxes[node, 0, column] = min(tree.boxes[left, 0, column], tree.boxes[right, 0, column])
        tree.boxes[node, 1, column] = max(tree.boxes[left, 1, column], tree.boxes[right, 1, column])
    return node


@kernel
def _link(tree: Tree) -> None:
    """Recover the inner nodes from the depths of the cuts between leaves."""
    open_cuts = np.empty(tree.depth + 1, np.int64)
    count, depths = 0, tree.depths
    for leaf in range(len(tree.blocks)):
        node, is_last = leaf, leaf == len(depths)
        while count and (is_last or depths[open_cuts[count - 1]] > depths[leaf]):
            count -= 1
            node = _join(tree, open_cuts[count], node)
        if not is_last:
            tree.children[leaf, 0] = node
            open_cuts[count] = leaf
            count += 1


def aligned_empty(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.__array_interface__["data"][0] % 64 :][:size].view(dtype).reshape(shape)


def _cut(points: Floats, threads: int) -> tuple[Ints, Floats]:
    """Order the points leaf after leaf. Also give the cuts between the leaves, from left to right."""
    count = len(points)
    order, spare = np.arange(count + LEAF, dtype=np.int32), np.empty(count, np.int32)
    waiting, parts = [(0, count, 1)], []

    def split(size: int, piece: Piece) -> None:
        smaller, cuts = _split(points, order, spare, piece, size)
        waiting.extend(smaller)
        parts.append(cuts)

    # Pieces shrink in rounds, so that threads join in early, and the last round's are many and short.
    for size in count * 3 // 4, count // (16 * threads), LEAF:
        if size == LEAF or size >= _ROWS_PER_THREAD:
            pieces = waiting.copy()
            waiting.clear()
            run_each(partial(split, size), pieces, threads, "Indexing")
    cuts = np.concatenate(parts)
    return order, cuts.take(cuts[:, 0].argsort(), axis=0)


def build_tree(points: Floats, threads: int) -> Tree:
    """Index distinct points."""
    count, width = points.shape
    order, cuts = _cut(points, threads)
    places, depths, columns = cuts.T[:3].astype(np.int32, order="C")
    n_leaves = len(cuts) + 1
    tree = Tree(
        order=order,
        starts=np.concatenate(([0], places, [count])),
        blocks=aligned_empty((n_leaves, width, LEAF), np.float64),
        boxes=np.empty((2 * n_leaves - 1, 2, width)),
        children=np.empty((n_leaves - 1, 2), np.int32),
        columns=columns,
        pivots=cuts[:, 3].copy(),
        depths=depths,
        root=n_leaves + int(depths.argmin()) if len(places) else 0,
        depth=int(depths.max(initial=0)),
    )
    leaves = spans(n_leaves, 4 * _ROWS_PER_THREAD // LEAF // width)
    run_each(lambda span: _fill_leaves(points, tree, span.start, span.stop), leaves, threads)
    _link(tree)
    return tree
