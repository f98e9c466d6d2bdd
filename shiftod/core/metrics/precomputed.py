"""The space of points whose distances the user has computed."""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import kernel
from shiftod.core.neighbors.pooled import Pooled, PooledSpace
from shiftod.core.neighbors.shortlist import UNBOUNDED, WIDEST_OFFER, new_shortlists, offer
from shiftod.core.neighbors.space import Visitor
from shiftod.core.neighbors.ties import report, shrink
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.core.norms import AS_GIVEN
from shiftod.runtime.threads import run_each, spans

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
    glimpses, everyone = np.empty((len(distances), min(len(distances), _GLIMPSE))), np.arange(len(distances))

    def keep(lines: Ints, found: Graph) -> None:
        glimpses[lines] = found.distances

    _search(distances, everyone, everyone, glimpses.shape[1], False, keep, threads)
    _, ranks, counts = collapse_rows(glimpses)
    owners, finer = everyone.copy(), np.zeros(len(distances))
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
def _select(distances: Floats, rows: Ints, ids: Ints, lines: Ints, own: bool, found: Graph) -> None:
    """Find the least of each line's distances. `ids` has each column's point, or -1, and is padded."""
    lists, width = new_shortlists(1, found.neighbors.shape[1] + own), distances.shape[1]
    for place, line in enumerate(lines):
        lists.sizes[0], lists.radii[0] = 0, UNBOUNDED
        for start in range(0, width, WIDEST_OFFER):
            totals = simd.load_first(distances, (rows[line], start), WIDEST_OFFER, width - start) + 0.0  # -0 becomes 0
            points = simd.load(ids, start, WIDEST_OFFER)
            within = (totals <= lists.radii[0]) & (points >= 0)
            if simd.bits(within) and offer(lists, as_index(0), totals, points, within) > lists.limit:
                shrink(lists, as_index(0), AS_GIVEN)
        report(lists, AS_GIVEN, lines[place : place + 1], found, place)


def _search(distances: Floats, rows: Ints, columns: Ints, k: int, own: bool, visit: Visitor, threads: int) -> None:
    """As `Index.search`, where the queries are some rows and the points some columns."""
    ids = np.full(distances.shape[1] + WIDEST_OFFER, -1, np.int32)
    ids[columns] = np.arange(len(columns))

    def search_block(span: slice) -> None:
        lines = np.arange(span.start, span.stop, dtype=np.int32)
        found = Graph.empty(len(lines), k)
        _select(distances, rows, ids, lines, own, found)
        visit(lines, found)

    run_each(search_block, spans(len(rows), _ENTRIES_PER_BLOCK // len(ids)), threads, "Searching")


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
        distances = asked.pool.distances if self.points.pool.is_fitted else self.points.pool.distances.T.copy()
        _search(distances, _rows(asked), _rows(self.points), k, queries is None, visit, self.threads)


class MatrixSpace(PooledSpace):
    """See `Space`."""

    def index(self, points: Rows) -> MatrixIndex:
        return MatrixIndex(points, self.threads)

    def distances(self, left: Rows, right: Rows) -> Floats:
        return left.pool.distances[_rows(left), _rows(right)]

    def totals(self, points: Rows, members: Ints, weights: Ints) -> Floats:
        return _totals(points.pool.distances, _rows(points[members]), weights)
