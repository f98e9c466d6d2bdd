"""Choose a kd-tree's splits, by dividing the points in two again and again, until each part fits into a leaf.

Only the points' ids move. A subtree is a range of their order, so threads can split different subtrees at once.
"""

from functools import partial

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import inline_kernel, no_alloc_kernel
from shiftod.core.norms import LANES
from shiftod.core.simd.sorting_networks import NETWORK_SIZE, pad_keys, sort_keys
from shiftod.runtime.threads import run_each

Subtree = list[int]  # the start, stop and depth of a range of the order that is still to be split

LEAF_SIZE = 32
_SAMPLE = 32
_ROWS_PER_THREAD = 16384


@inline_kernel
def _choose_split(points: Floats, ids: Ints) -> tuple[int, float]:
    """Give the column in which a sample of a node's points varies most, and the sample's mean there.

    Unlike a median, a mean falls into the gaps of discrete and clustered data.

    points : (n_points, n_columns)
    ids : (node_size,)
    """
    width = points.shape[1]
    count = min(len(ids), _SAMPLE if len(ids) > 4 * LEAF_SIZE else _SAMPLE // 2)
    stride = len(ids) // count
    best_column, best_spread, pivot = 0, -1.0, 0.0
    for column in range(0, width, LANES):
        # One of the sample: offsets from a far point outside it would lose the spread to rounding.
        origin = simd.load_first(points, (ids[stride // 2], column), LANES, width - column)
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


@inline_kernel
def _fill_up_leaves(points: Floats, ids: Ints, column: int, pivot: float, keys: Ints) -> float:
    """Give the nearest pivot with which the two sides of a small node need the fewest leaves.

    points : (n_points, n_columns)
    ids : (at most NETWORK_SIZE,)
    keys : (2 * NETWORK_SIZE,), scratch, written
    """
    count, low, left = len(ids), pivot, 0
    for point in ids:
        value = points[as_index(point), as_index(column)]
        low, left = min(low, value), left + (value <= pivot)
    n_leaves = (count + LEAF_SIZE - 1) // LEAF_SIZE
    left_leaves = min(max(int(left * n_leaves / count + 0.5), 1), n_leaves - 1)
    wanted = min(max(left, count - (n_leaves - left_leaves) * LEAF_SIZE), left_leaves * LEAF_SIZE)
    if wanted == left:
        return pivot
    for place, point in enumerate(ids):
        offset = np.float32(points[as_index(point), as_index(column)] - low)
        keys[place] = offset.view(np.int32) & ~(NETWORK_SIZE - 1) | place
    pad_keys(keys, count)
    sort_keys(keys, count)
    if keys[wanted - 1] // NETWORK_SIZE == keys[wanted] // NETWORK_SIZE:  # equal values stay together
        return pivot
    return points[ids[keys[wanted - 1] % NETWORK_SIZE], column]


@inline_kernel
def _partition(points: Floats, ids: Ints, column: int, pivot: float, spare: Ints) -> int:
    """Move the points with a value up to the pivot to the front, keeping their order, and count them.

    points : (n_points, n_columns)
    ids : (node_size,), written
    spare : (at least node_size,), scratch, written
    """
    left, right = np.uint64(0), np.uint64(0)
    for point in ids:
        goes_right = np.uint64(points[as_index(point), as_index(column)] > pivot)
        ids[left] = spare[right] = point  # no branch: the wrong copy is overwritten later
        left += np.uint64(1) - goes_right
        right += goes_right
    for place in range(right):
        ids[left + place] = spare[place]
    return as_index(left)


@no_alloc_kernel
def _split_subtree(
    points: Floats, order: Ints, spare: Ints, keys: Ints, size: int, parts: Ints, splits: Floats
) -> tuple[int, int]:
    """Split the subtree `parts[0]` until no part has over `size` points. Count the parts above a leaf, and the splits.

    points : (n_points, n_columns)
    order : (at least n_points,), written
    spare : (at least subtree_size,), scratch, written
    keys : (2 * NETWORK_SIZE,), scratch, written
    parts : (subtree_size // LEAF_SIZE + 2, 3), a stack of subtrees at the front, the counted ones at the back, written
    splits : (subtree_size, 4), the place where a split's right side begins, its depth, column and pivot, written
    """
    height, n_parts, n_splits = 1, 0, 0
    while height:
        height -= 1
        start, stop, depth = parts[height, 0], parts[height, 1], parts[height, 2]
        while stop - start > size:
            ids = order[start:stop]
            column, pivot = _choose_split(points, ids)
            if stop - start <= NETWORK_SIZE:
                pivot = _fill_up_leaves(points, ids, column, pivot, keys)
            middle = start + _partition(points, ids, column, pivot, spare)
            if not start < middle < stop:  # rounding left a side empty; any split will do, as boxes are measured
                middle = (start + stop) >> 1
            splits[n_splits, 0], splits[n_splits, 1], splits[n_splits, 2], splits[n_splits, 3] = (
                middle,
                depth,
                column,
                pivot,
            )
            parts[height, 0], parts[height, 1], parts[height, 2] = middle, stop, depth + 1
            height += stop - middle > LEAF_SIZE
            n_splits, stop, depth = n_splits + 1, middle, depth + 1
        if stop - start > LEAF_SIZE:
            n_parts += 1
            parts[-n_parts, 0], parts[-n_parts, 1], parts[-n_parts, 2] = start, stop, depth
    return n_parts, n_splits


def split_points(points: Floats, threads: int) -> tuple[Ints, Floats]:
    """Order the points leaf after leaf. Also give the splits from left to right, as `_split_subtree` lists them."""
    count = len(points)
    order, spare = np.arange(count + LEAF_SIZE, dtype=np.int32), np.empty(count, np.int32)
    waiting, found = [[0, count, 1]], []

    def split_one(size: int, subtree: Subtree) -> None:
        start, stop, _ = subtree
        parts, splits = np.empty(((stop - start) // LEAF_SIZE + 2, 3), np.int64), np.empty((stop - start, 4))
        parts[0], keys = subtree, np.empty(2 * NETWORK_SIZE, np.int32)
        n_parts, n_splits = _split_subtree(points, order, spare[start:], keys, size, parts, splits)
        waiting.extend(parts[len(parts) - n_parts :].tolist())
        found.append(splits[:n_splits].copy())

    # Subtrees shrink in rounds, so that threads join in early, and the last round's are many and short.
    for size in count * 3 // 4, count // (16 * threads), LEAF_SIZE:
        if size == LEAF_SIZE or size >= _ROWS_PER_THREAD:
            subtrees = waiting.copy()
            waiting.clear()
            run_each(partial(split_one, size), subtrees, threads, "Indexing")
    splits = np.concatenate(found)
    return order, splits.take(splits[:, 0].argsort(), axis=0)
