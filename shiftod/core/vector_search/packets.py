"""Group queries into packets: those that fall into one leaf of the tree, and so can share a walk."""

import math
from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Array, Floats, Ints, as_index
from shiftod.core.jit import borrowing_kernel, kernel
from shiftod.core.vector_search.tree import LEAF, Tree
from shiftod.runtime.threads import spans

_ABREAST = 16


@borrowing_kernel
def _descend(tree: Tree, queries: Floats, keys: Array) -> None:
    """Pack the leaf that each query falls into above its number. Several go down abreast, to overlap their waits."""
    n_leaves = len(tree.blocks)
    for start in range(0, len(queries), _ABREAST):
        stop, moving = min(start + _ABREAST, len(queries)), n_leaves > 1
        for row in range(start, stop):
            keys[row] = tree.root
        while moving:
            moving = False
            for row in range(as_index(start), as_index(stop)):
                cut = as_index(max(keys[row] - n_leaves, 0))
                child = tree.children[cut, as_index(queries[row, as_index(tree.columns[cut])] > tree.pivots[cut])]
                keys[row] = child if keys[row] >= n_leaves else keys[row]
                moving |= keys[row] >= n_leaves
        for row in range(start, stop):
            keys[row] = keys[row] << 32 | row


@kernel
def _group(keys: Array, leaf_starts: Ints) -> tuple[Ints, Ints, Ints]:
    """Cut sorted keys into packets, at each new leaf and wherever one is full."""
    rows, starts, homes = np.empty(len(keys), np.int32), np.empty(len(keys) + 1, np.int64), np.empty_like(keys)
    count = 0
    for place, key in enumerate(keys):
        rows[place] = key & 0xFFFFFFFF
        if not place or key >> 32 != keys[place - 1] >> 32 or place - starts[count - 1] == LEAF:
            starts[count], homes[count] = place, leaf_starts[key >> 32]
            count += 1
    starts[count] = len(keys)
    return rows, starts[: count + 1], homes[:count]


class Packets(NamedTuple):
    """Packet i is the queries `rows[starts[i]:starts[i + 1]]`, near the place `homes[i]` in the tree's order."""

    rows: Ints
    starts: Ints
    homes: Ints

    @classmethod
    def of(cls, tree: Tree, queries: Floats) -> "Packets":
        keys = np.empty(len(queries), np.int64)
        _descend(tree, queries, keys)
        keys.sort()
        return cls(*_group(keys, tree.starts))

    @classmethod
    def of_leaves(cls, tree: Tree) -> "Packets":
        """The tree's own points."""
        return cls(tree.order[: tree.starts[-1]], tree.starts, tree.starts[:-1])

    def blocks(self, size: float) -> list[slice]:
        """Spans of packets with about `size` queries each."""
        return spans(len(self.homes), math.ceil(size * len(self.homes) / len(self.rows)))

    def part(self, span: slice) -> "Packets":
        starts = self.starts[span.start : span.stop + 1]
        return Packets(self.rows[starts[0] : starts[-1]], starts - starts[0], self.homes[span])
