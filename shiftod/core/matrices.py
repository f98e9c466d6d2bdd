"""The space of points whose distances the user has computed."""

from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import kernel
from shiftod.core.norms import AS_GIVEN
from shiftod.core.ordering import collapse_rows
from shiftod.core.pooled import Pooled, PooledSpace
from shiftod.core.shortlist import UNBOUNDED, append, new_shortlists, report, shrink
from shiftod.core.space import Visitor
from shiftod.core.threads import run_each, spans

_ENTRIES_PER_BLOCK = 2**20
_GLIMPSE = 8


class MatrixPool(NamedTuple):
    """A line of distances for each row, to every fitted row."""

    distances: Floats
    rows: Ints  # each point's row
    is_fitted: bool


Rows = Pooled[MatrixPool]


def pool_matrix(distances: Floats, threads: int) -> Rows:
    """Turn a square matrix into points, in order of their sorted distances and then of position."""
    # Most rows differ within their few least distances, and so need no whole sort, nor any comparison.
    glimpses = np.empty((len(distances), min(len(distances), _GLIMPSE)))

    def glimpse(span: slice) -> None:
        glimpses[span] = np.sort(np.partition(distances[span], glimpses.shape[1] - 1)[:, : glimpses.shape[1]])

    run_each(glimpse, spans(len(distances), _ENTRIES_PER_BLOCK // 8 // len(distances)), threads)
    _, ranks, counts = collapse_rows(glimpses)
    owners, finer = np.arange(len(distances)), np.zeros(len(distances))
    if len(alike := np.flatnonzero(counts[ranks] > 1)):
        lines = distances[alike]
        _, firsts, inverse = np.unique(collapse_rows(lines)[1], return_index=True, return_inverse=True)
        lines.sort()
        owners[alike], finer[alike] = alike[firsts[inverse]], collapse_rows(lines)[1]
    firsts, inverse = np.unique(owners, return_inverse=True)
    order = np.lexsort((firsts, finer[firsts], ranks[firsts]))
    return Pooled(MatrixPool(distances, firsts[order], True), order.argsort()[inverse].astype(np.int32))


def _rows(points: Rows) -> Ints:
    return points.pool.rows[points.ids]


@kernel
def _select(distances: Floats, rows: Ints, columns: Ints, own_ids: Ints, found: Graph) -> None:
    """Find the least of each row's distances in some columns."""
    lists = new_shortlists(1, found.neighbors.shape[1] + (own_ids[0] >= 0))
    for line, row in enumerate(rows):
        lists.sizes[0], lists.radii[0] = 0, UNBOUNDED
        for point, column in enumerate(columns):
            distance = distances[as_index(row), as_index(column)] + 0.0  # which turns -0 into 0
            if distance <= lists.radii[0] and append(lists, as_index(0), distance, point) > lists.limit:
                shrink(lists, as_index(0), AS_GIVEN)
        report(lists, AS_GIVEN, own_ids[line : line + 1], found, line)


@kernel
def _totals(distances: Floats, rows: Ints, weights: Ints) -> Floats:
    totals = np.zeros(rows.shape)
    for line in range(len(rows)):
        for place, row in enumerate(rows[line]):
            for other in range(rows.shape[1]):
                totals[line, place] += weights[line, other] * distances[as_index(row), as_index(rows[line, other])]
    return totals


class MatrixIndex(NamedTuple):
    """See `Index`."""

    points: Rows
    threads: int

    def search(self, k: int, visit: Visitor, queries: Rows | None = None) -> None:
        asked = self.points if queries is None else queries
        # Only new rows know their distances to fitted ones, whichever of the two is asking.
        distances = asked.pool.distances if self.points.pool.is_fitted else self.points.pool.distances.T
        rows, columns = _rows(asked), _rows(self.points)

        def search_block(span: slice) -> None:
            lines = np.arange(span.start, span.stop, dtype=np.int32)
            found = Graph.empty(len(lines), k)
            _select(distances, rows[span], columns, lines if queries is None else np.full_like(lines, -1), found)
            visit(lines, found)

        run_each(search_block, spans(len(rows), _ENTRIES_PER_BLOCK // len(columns)), self.threads, "Searching")


class MatrixSpace(PooledSpace):
    """See `Space`."""

    def index(self, points: Rows) -> MatrixIndex:
        return MatrixIndex(points, self.threads)

    def distances(self, left: Rows, right: Rows) -> Floats:
        return left.pool.distances[_rows(left), _rows(right)]

    def totals(self, points: Rows, members: Ints, weights: Ints) -> Floats:
        return _totals(points.pool.distances, _rows(points[members]), weights)
