"""Search the kd-tree with packets of nearby queries, which share one walk and have a lane each.

The walk is in float32, as `frames` explains. It skips a node whose box is beyond every query's cutoff. At a leaf,
each group of queries that is near enough measures the points, a *strip* at a time, and the `sieve` keeps the near ones.
Only the few that are left in the end are measured with the arithmetic of `norms`, so the result is exact. The number
of strips tells `index` what a search costs.

A query that the frame blurs, or has out of range, waits for another walk in a frame that suits it. No frame helps a
flat one. Once it has measured some points, its boxes are tested exactly too.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import inline_kernel, inner_kernel, no_alloc_kernel
from shiftod.core.neighbors.shortlist import UNBOUNDED, new_shortlists
from shiftod.core.neighbors.sieve import GROUP, KEPT, Sieve, keep_row, new_sieve
from shiftod.core.neighbors.ties import write_graph
from shiftod.core.norms import ABSOLUTE, MANHATTAN, SQUARED, add_column
from shiftod.core.simd import Lanes
from shiftod.core.vector_search import frames
from shiftod.core.vector_search.frames import LARGEST_SCALE, STRIP, ZOOM, Four, Frame
from shiftod.core.vector_search.sifting import Batch, sift
from shiftod.core.vector_search.tree import LEAF_SIZE, Tree

_PATIENCE = 4  # a group that holds this many times k + LEAF_SIZE rows may have a blurred or flat query


@inner_kernel
def _reach_exactly(box: Floats, queries: Floats, rows: Ints, radii: Floats, norm: int, reached: int) -> int:
    """Keep those bits of `reached` whose queries have the box within their radii.

    Rounding is monotone, so no point in the box has a smaller reduced distance than the box itself.

    box : (2, n_columns)
    queries : (n_all_queries, n_columns)
    rows, radii : (at most LEAF_SIZE,), for each lane
    """
    for lane in range(len(rows)):
        if reached >> lane & 1:
            reduced = simd.full(0.0, 1)
            for column in range(box.shape[1]):
                value = queries[rows[lane], column]
                reduced = add_column(
                    reduced, simd.full(min(max(value, box[0, column]), box[1, column]) - value, 1), norm
                )
            reached ^= simd.bits(reduced > radii[lane]) << lane
    return reached


@inline_kernel
def _next_leaf(
    tree: Tree, frame: Frame, scale: float, batch: Batch, measured: Ints, stack: Ints, height: int
) -> tuple[int, int, int]:
    """Walk the `tree` to a leaf that some of the `batch` in the `frame` reach. Give it, their bits, and the new height.

    At the end of the walk, no bit is set.

    measured : (at most LEAF_SIZE,), the packet's rows once any has an exact radius, and none before
    stack : (tree.depth + 2,), the nodes that are still to be visited, written
    """
    n_leaves = len(tree.leaves)
    while height:
        height -= 1
        node = as_index(stack[as_index(height)])
        if batch.norm == MANHATTAN:
            reduced = frames.measure_box(frame, scale, tree.boxes, node, ABSOLUTE)
        else:
            reduced = frames.measure_box(frame, scale, tree.boxes, node, SQUARED)
        reached = simd.bits(reduced <= simd.load(batch.sieve.cutoffs, 0, LEAF_SIZE))
        if len(measured):
            reached = _reach_exactly(tree.boxes[node], batch.queries, measured, batch.lists.radii, batch.norm, reached)
        if not reached:
            continue
        if node < n_leaves:
            return node, reached, height
        while node >= n_leaves:  # the origin's side is seldom out of reach, so only its leaf is tested
            split = as_index(node - n_leaves)
            side = as_index(frame.origin[as_index(tree.columns[split])] > tree.pivots[split])
            stack[as_index(height)] = tree.children[split, as_index(1 - side)]
            node, height = as_index(tree.children[split, side]), height + 1
        stack[as_index(height)] = node
        height += 1
    return as_index(0), 0, 0


@inline_kernel
def _keep_four(sieve: Sieve, place: np.uint64, rows: Four, ids: Ints, first: np.uint64, cutoffs: Lanes) -> np.uint64:
    """As `keep_row`, for the points from `ids[first]` on.

    sieve : written
    ids : (at least first + 4,)
    """
    place = keep_row(sieve, place, rows[0], ids[first], cutoffs)
    place = keep_row(sieve, place, rows[1], ids[first + np.uint64(1)], cutoffs)
    place = keep_row(sieve, place, rows[2], ids[first + np.uint64(2)], cutoffs)
    return keep_row(sieve, place, rows[3], ids[first + np.uint64(3)], cutoffs)


@inline_kernel
def _scan(tree: Tree, leaf: int, frame: Frame, group: int, norm: int, sieve: Sieve) -> int:
    """Offer a group the points of a leaf of the `tree`, which is in the `frame`. Count the strips.

    sieve : written
    """
    start, n_strips = tree.starts[leaf], (tree.starts[leaf + 1] - tree.starts[leaf] + STRIP - 1) // STRIP
    place = np.uint64(group * sieve.room + sieve.counts[KEPT, group])
    cutoffs = simd.load(sieve.cutoffs, group * GROUP, GROUP)
    for strip in range(n_strips):
        first = strip * STRIP
        if norm == MANHATTAN:
            front, back = frames.measure_strip(frame, group, first, ABSOLUTE)
        else:
            front, back = frames.measure_strip(frame, group, first, SQUARED)
        place = _keep_four(sieve, place, front, tree.order, np.uint64(start + first), cutoffs)
        place = _keep_four(sieve, place, back, tree.order, np.uint64(start + first + 4), cutoffs)
    sieve.counts[KEPT, group] = np.int64(place) - group * sieve.room
    return n_strips


@inline_kernel
def _walk(tree: Tree, frame: Frame, scale: float, stack: Ints, batch: Batch, first: int, size: int) -> int:
    """Search the `tree` for the busy queries in the frame, of `size` rows from `first` on. Count the strips.

    frame : its leaf is written
    stack : (tree.depth + 2,), scratch, written
    batch : its sieve, lists and graph are written
    """
    patience = _PATIENCE * (batch.lists.k + LEAF_SIZE) if scale < LARGEST_SCALE else len(tree.order)
    stack[0], height, strips, is_over, measured = tree.root, 1, 0, False, batch.rows[:0]
    while not is_over:
        leaf, reached, height = _next_leaf(tree, frame, scale, batch, measured, stack, as_index(height))
        is_over = reached == 0
        if is_over:
            reached = (1 << size) - 1
        else:
            frames.load_leaf(frame, scale, tree.leaves, leaf)
        while reached:
            group = as_index(simd.lowest_bit(reached) // GROUP)
            reached &= -1 << (group + 1) * GROUP
            if not is_over:
                strips += _scan(tree, leaf, frame, group, batch.norm, batch.sieve)
            if sift(batch, as_index(first), group, is_over, patience):
                measured = batch.rows[first : first + size]
    return strips


@no_alloc_kernel
def _search_packets(tree: Tree, frame: Frame, stack: Ints, starts: Ints, batch: Batch) -> int:
    """Do the work of `search_tree`.

    frame : scratch, written
    stack : (tree.depth + 2,), scratch, written
    starts : as there
    batch : its sieve, lists and graph are written
    """
    strips = 0
    for number in range(len(starts) - 1):
        first, size = starts[number], starts[number + 1] - starts[number]
        rows, waiting, leader, scale = batch.rows[first : first + size], (1 << size) - 1, size // 2, 0.0
        while waiting:
            if scale and waiting >> leader & 1:  # blurred at the very origin
                scale = min(scale * ZOOM, LARGEST_SCALE)
            else:
                leader = simd.lowest_bit(waiting) if scale else leader
                scale = frames.move_origin(frame, batch.queries[rows[leader]], tree, batch.lists.k)
            frames.load_packet(frame, scale, batch.queries, rows, waiting, batch.norm, batch.sieve)
            simd.store(batch.lists.sizes, 0, simd.full(0, LEAF_SIZE))
            simd.store(batch.lists.radii, 0, simd.full(UNBOUNDED, LEAF_SIZE))
            strips += _walk(tree, frame, scale, stack, batch, first, size)
            write_graph(batch.lists, batch.norm, rows, batch.found, as_index(first))
            waiting &= simd.bits(simd.load(batch.sieve.cutoffs, 0, LEAF_SIZE) < 0)
    return strips


def search_tree(
    tree: Tree,
    points: Floats,
    queries: Floats,
    rows: Ints,
    starts: Ints,
    exclude_self: bool,
    norm: int,
    found: Graph,
    with_distances: bool = True,
) -> int:
    """Find the neighbours of some packets of queries among the points of the `tree`, and count the strips.

    With `exclude_self`, the queries are the points, and none is its own neighbour. Without `with_distances`,
    the graph's distances may be left unwritten.

    points : (n_points, n_columns)
    queries : (n_all_queries, n_columns)
    rows : (n_queries,), as in `Packets`
    starts : (n_packets + 1,), as in `Packets`
    found : a row for each of `rows`, written
    """
    (count, width), k = points.shape, found.neighbors.shape[1] + exclude_self
    sieve = new_sieve(LEAF_SIZE // GROUP, k, count, frames.growth(width), norm != MANHATTAN)
    batch = Batch(points.reshape(-1), queries, rows, found, with_distances, norm, sieve, new_shortlists(LEAF_SIZE, k))
    return _search_packets(tree, frames.new_frame(width), np.empty(tree.depth + 2, np.int64), starts, batch)
