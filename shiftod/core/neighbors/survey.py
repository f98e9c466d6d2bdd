"""One search of the unshifted data, shared by every score and every k that asks for it."""

from functools import cached_property

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, Points
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.space import Visitor
from shiftod.runtime.threads import run_each, spans

_ENTRIES_PER_BLOCK = 2**15


class Survey:
    """The neighbours in a reference, up to `max_k`, of its own points or of new `queries`.

    A smaller k's neighbours are the first of a larger one's, as the order has no ties. With
    `shared`, the search runs once and is kept; otherwise `visit` streams it. With no
    `max_k`, only `nearest_distances` is of use, and searches for itself.
    """

    def __init__(
        self, reference: DistinctPoints, max_k: int = 0, queries: Points | None = None, shared: bool = True
    ) -> None:
        self.reference, self.max_k, self.queries, self.shared = reference, max_k, queries, shared

    @property
    def points(self) -> Points:
        """Those whose neighbours are listed."""
        return self.reference.points if self.queries is None else self.queries

    @cached_property
    def distinct_rows(self) -> Graph:
        """The nearest other points."""
        return self.reference.distinct_graph(self.max_k, self.queries)

    @cached_property
    def rows(self) -> Graph:
        """The nearest other rows, each listed as the id of its point."""
        own_ids = np.arange(len(self.reference), dtype=np.int32) if self.queries is None else None
        return self.reference.with_copies(self.distinct_rows, self.max_k, own_ids, keep=True)

    def kth_distances(self, k: int) -> Floats:
        """The distance to the k-th nearest other row."""
        if self.shared:
            return self.rows.distances[:, k - 1].copy()
        distances = np.empty(len(self.points))
        self.visit(k, lambda ids, found: distances.put(ids, found.distances[:, -1]))
        return distances

    def nearest_distances(self, ids: Ints, k: int) -> Floats:
        """The distances from some of the reference's own points to their k nearest other points."""
        if self.shared and self.queries is None and k <= self.max_k:
            return self.distinct_rows.distances[ids, :k]
        return self.reference.distinct_graph(k + 1, self.reference.points.take(ids, axis=0)).distances[:, 1:].copy()

    def visit(self, k: int, visit: Visitor) -> None:
        """As `DistinctPoints.visit`."""
        if not self.shared:
            self.reference.visit(k, visit, self.queries)
            return
        graph = self.rows

        def visit_block(span: slice) -> None:
            ids: Ints = np.arange(span.start, span.stop, dtype=np.int32)
            visit(ids, Graph(graph.distances[span, :k].copy(), graph.neighbors[span, :k].copy()))

        run_each(visit_block, spans(len(self.points), _ENTRIES_PER_BLOCK // k), self.reference.space.threads)
