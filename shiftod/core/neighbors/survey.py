"""One search of the unshifted data, shared by every score and every k that asks for it."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, Points
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.k_table import KTable
from shiftod.core.neighbors.space import Visitor
from shiftod.runtime.threads import run_each, spans

_ENTRIES_PER_BLOCK = 2**15

Result = TypeVar("Result")


class Survey:
    """One search among the reference points, and the neighbour graphs that come from it.

    Ties are broken by id, so the neighbours for a smaller k are the first of those for a larger one.

    Parameters
    ----------
    reference : DistinctPoints
        The points that the search looks among.
    max_k : int
        The width of the graphs. With 0, only `nearest_distances` is of use, and makes a search of its own.
    queries : Points or None
        The rows whose neighbours are looked for. With None, the reference points look for each other.
    shared : bool
        Whether to search once and keep the graph. If not, `visit` and `kth_distances` search in blocks.
    ks : iterable of int
        The smaller values of k that will be asked for too, which `shared_among_ks` works out together.
    """

    def __init__(
        self,
        reference: DistinctPoints,
        max_k: int = 0,
        queries: Points | None = None,
        shared: bool = True,
        ks: Iterable[int] = (),
    ) -> None:
        self.reference, self.max_k, self.queries, self.shared = reference, max_k, queries, shared
        self._ks = [*ks, max_k]
        self._kept: dict[Hashable, Any] = {}

    @property
    def points(self) -> Points:
        """The queries, each of which has a row in the graphs."""
        return self.reference.points if self.queries is None else self.queries

    @cached_property
    def distinct_rows(self) -> Graph:
        """Each query's nearest other points: `max_k` of them, or all if there are fewer."""
        return self.reference.distinct_graph(self.max_k, self.queries)

    @cached_property
    def rows(self) -> Graph:
        """Each query's `max_k` nearest other rows. A point's id is listed once for each of its rows."""
        own_ids = np.arange(len(self.reference), dtype=np.int32) if self.queries is None else None
        return self.reference.with_copies(self.distinct_rows, self.max_k, own_ids, keep=True)

    def kth_distances(self, k: int) -> Floats:
        """Each query's distance to its k-th nearest other row."""
        if self.shared:
            return self.rows.distances[:, k - 1].copy()
        distances = np.empty(len(self.points))
        self.visit(k, lambda ids, found: distances.put(ids, found.distances[:, -1]))
        return distances

    def nearest_distances(self, ids: Ints, k: int) -> Floats:
        """The distances from some of the reference points to their k nearest other points."""
        if self.shared and self.queries is None and k <= self.max_k:
            return self.distinct_rows.distances[ids, :k]
        return self.reference.distinct_graph(k + 1, self.reference.points.take(ids, axis=0)).distances[:, 1:].copy()

    def kept(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """Make something on first use, and keep it for the other ks. Threads that race all get the first result."""
        result: Result = self._kept[key] if key in self._kept else self._kept.setdefault(key, make())
        return result

    def shared_among_ks(self, compute: Callable[["Survey", slice, Ints], Floats], k: int, block_size: int) -> Floats:
        """Each query's value for its k nearest points, from a table that is filled once for all the survey's ks.

        `compute(survey, span, ks)` gives a row for each of the rising `ks`, and a column for each query in `span`. No
        value may depend on the other ks. The result is shared, so do not write into it.
        """
        ks = np.unique(np.minimum([*self._ks, k], self.distinct_rows.neighbors.shape[1]))
        table = self.kept((compute, ks.tobytes()), lambda: KTable(len(ks), spans(len(self.points), block_size)))
        return table.filled(lambda span: compute(self, span, ks), self.reference.space.threads)[ks.searchsorted(k)]

    def visit(self, k: int, visit: Visitor, with_distances: bool = True) -> None:
        """Call `visit(ids, graph)` on blocks of queries, with their k nearest other rows, from several threads."""
        if not self.shared:
            self.reference.visit(k, visit, self.queries, with_distances)
            return
        graph = self.rows

        def visit_block(span: slice) -> None:
            ids: Ints = np.arange(span.start, span.stop, dtype=np.int32)
            visit(ids, Graph(graph.distances[span, :k].copy(), graph.neighbors[span, :k].copy()))

        run_each(visit_block, spans(len(self.points), _ENTRIES_PER_BLOCK // k), self.reference.space.threads)
