"""Collapse equal rows into one *point* with a count, and search among those points.

Real tables repeat rows, and a search among many equal rows is slow and full of ties. So a search sees
each point once, and the counts turn its k nearest points back into the k nearest rows. The points are
sorted by value, and a point's *id* is its place in that order.
"""

from functools import cached_property
from typing import Any

import numpy as np

from shiftod.core.arrays import Graph, Ints, Points
from shiftod.core.neighbors.graphs import put_rows, repeat_copies
from shiftod.core.neighbors.space import Index, Space, Visitor


class DistinctPoints:
    """Distinct points in order of value, and how many rows each stands for."""

    def __init__(self, space: Space, points: Points, counts: Ints) -> None:
        self.space, self.points, self.counts = space, points, counts.astype(np.int32, copy=False)
        self.n_rows = int(counts.sum())

    @classmethod
    def of(cls, space: Space, rows: Points, counts: Ints | None = None) -> tuple["DistinctPoints", Ints]:
        """Collapse rows, each of which may stand for `counts` rows already. Also give the id of each row's point."""
        points, inverse, n_rows = space.collapse(rows)
        if counts is not None and len(repeated := (counts > 1).nonzero()[0]):
            np.add.at(n_rows, inverse[repeated], counts[repeated] - 1)
        return cls(space, points, n_rows), inverse

    def __len__(self) -> int:
        return len(self.counts)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "index"}

    @cached_property
    def index(self) -> Index:
        return self.space.index(self.points)

    def drop_index(self) -> None:
        """Free the index. It is built again if new rows need it."""
        self.__dict__.pop("index", None)

    def visit_distinct(
        self, k: int, visit: Visitor, queries: Points | None = None, with_distances: bool = True
    ) -> None:
        """Search for the k nearest other points, or all if there are fewer. See `Index.search`."""
        if k := self._available(k, queries):
            self.index.search(k, visit, queries, with_distances)
        else:
            visit(np.zeros(1, np.int32), Graph.empty(1, 0))

    def visit(self, k: int, visit: Visitor, queries: Points | None = None, with_distances: bool = True) -> None:
        """Search for the k nearest other rows, each listed as the id of its point."""

        def visit_rows(ids: Ints, found: Graph) -> None:
            visit(ids, self.with_copies(found, k, ids if queries is None else None))

        self.visit_distinct(k, visit_rows, queries, with_distances)

    def distinct_graph(self, k: int, queries: Points | None = None) -> Graph:
        """All that `visit_distinct` finds, as one graph."""
        graph = Graph.empty(len(self if queries is None else queries), self._available(k, queries))
        self.visit_distinct(k, lambda ids, found: put_rows(found, ids, graph), queries)
        return graph

    def with_copies(self, found: Graph, k: int, own_ids: Ints | None, keep: bool = False) -> Graph:
        """Turn a graph of the k nearest points into one of the k nearest rows, by listing a point once for each row.

        `own_ids` are the queries' own ids, or None for new rows. `found` is overwritten, unless `keep`.
        """
        if self.n_rows == len(self):
            return found
        if keep or found.neighbors.shape[1] < k:
            distinct, found = found, Graph.empty(len(found.neighbors), k)
            for source, target in zip(distinct, found, strict=True):
                target[:, : source.shape[1]] = source
        repeat_copies(found, self.counts, np.full(len(found.neighbors), -1, np.int32) if own_ids is None else own_ids)
        return found

    def _available(self, k: int, queries: Points | None) -> int:
        """Lower k to the number of points that a query can find."""
        return min(k, len(self) - (queries is None))
