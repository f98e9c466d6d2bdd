"""Group queries into *packets*, whose queries fall into the same few leaves and so can share a walk of the tree."""

import math
from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Array, Floats, Ints, as_index
from shiftod.core.jit import inline_kernel, kernel, no_alloc_kernel
from shiftod.core.vector_search.tree import LEAF_SIZE, Tree
from shiftod.runtime.threads import spans

_INTERLEAVED = 16
_LEVELS = 3  # leaves may share a packet if their common ancestor is at most so many levels up


@no_alloc_kernel
def _descend(tree: Tree, queries: Floats, keys: Array) -> None:
    """Find the leaf of the `tree` that each query falls into. Several descend in turns, to overlap their waits.

    queries : (n_queries, n_columns)
    keys : (n_queries,), the leaf in the high half and the query's row number in the low half, written
    """
    n_leaves = len(tree.leaves)
    for start in range(0, len(queries), _INTERLEAVED):
        stop, moving = min(start + _INTERLEAVED, len(queries)), n_leaves > 1
        for row in range(start, stop):
            keys[row] = tree.root
        while moving:
            moving = False
            for row in range(as_index(start), as_index(stop)):
                split = as_index(max(keys[row] - n_leaves, 0))
                child = tree.children[split, as_index(queries[row, as_index(tree.columns[split])] > tree.pivots[split])]
                keys[row] = child if keys[row] >= n_leaves else keys[row]
                moving |= keys[row] >= n_leaves
        for row in range(start, stop):
            keys[row] = keys[row] << 32 | row


@inline_kernel
def _are_kin(depths: Ints, leaf: int, later: int) -> bool:
    """Tell whether two leaves have a common ancestor a few levels up.

    depths : (n_splits,)
    """
    own_depth = max(depths[max(leaf - 1, 0)], depths[leaf])
    for split in range(leaf, later):
        if depths[split] <= own_depth - _LEVELS or split - leaf >= 2**_LEVELS:
            return False
    return True


@kernel
def _group(keys: Array, leaf_starts: Ints, depths: Ints) -> tuple[Ints, Ints, Ints]:
    """Cut sorted keys into packets, and give the fields of `Packets`.

    A packet ends where it is full, and at a new leaf, unless that is near and would fill lanes that are left empty.

    keys : (n_queries,), from `_descend`
    leaf_starts : (n_leaves + 1,)
    depths : (n_splits,)
    """
    rows, starts, homes = np.empty(len(keys), np.int32), np.empty(len(keys) + 1, np.int64), np.empty_like(keys)
    count = 0
    for place, key in enumerate(keys):
        rows[place], leaf, size = key & 0xFFFFFFFF, key >> 32, place - starts[count - 1] if place else LEAF_SIZE
        is_over = size == LEAF_SIZE
        if not is_over and leaf != keys[place - 1] >> 32:
            is_over = 2 * size >= LEAF_SIZE or not _are_kin(depths, keys[place - size] >> 32, leaf)
        if is_over:
            starts[count], homes[count] = place, leaf_starts[leaf]
            count += 1
    starts[count] = len(keys)
    return rows, starts[: count + 1], homes[:count]


class Packets(NamedTuple):
    """Packet i is the queries `rows[starts[i]:starts[i + 1]]`."""

    rows: Ints  # (n_queries,)
    starts: Ints  # (n_packets + 1,)
    homes: Ints  # (n_packets,), where each packet's leaf begins in the tree's order

    @classmethod
    def of(cls, tree: Tree, queries: Floats) -> "Packets":
        keys = np.empty(len(queries), np.int64)
        _descend(tree, queries, keys)
        keys.sort()
        return cls(*_group(keys, tree.starts, tree.depths))

    @classmethod
    def of_leaves(cls, tree: Tree) -> "Packets":
        """Group the tree's own points: each leaf is a packet."""
        return cls(tree.order[: tree.starts[-1]], tree.starts, tree.starts[:-1])

    def holding(self, place: int) -> int:
        """Give the packet that holds `rows[place]`."""
        return int(self.starts.searchsorted(place, "right")) - 1

    def blocks(self, size: float) -> list[slice]:
        """Give slices of the packets, with about `size` queries in each."""
        return spans(len(self.homes), math.ceil(size * len(self.homes) / len(self.rows)))

    def part(self, span: slice) -> "Packets":
        starts = self.starts[span.start : span.stop + 1]
        return Packets(self.rows[starts[0] : starts[-1]], starts - starts[0], self.homes[span])
