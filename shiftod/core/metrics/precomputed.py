"""The space of points whose distances the user has computed, as with scikit-learn's `metric="precomputed"`.

Such points have no values to be sorted by, and yet ties must not depend on the order of the rows. So a
point's sorted distances stand in for its value.
"""

from typing import NamedTuple

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import kernel
from shiftod.core.neighbors.pooled import Pooled, PooledSpace
from shiftod.core.neighbors.shortlist import UNBOUNDED, WIDEST_OFFER, new_shortlists, offer
from shiftod.core.neighbors.space import Visitor
from shiftod.core.neighbors.ties import shrink, write_graph
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.core.norms import AS_GIVEN
from shiftod.runtime.threads import run_each, spans

_ENTRIES_PER_BLOCK = 2**20
_PREFIX = 8


class MatrixPool(NamedTuple):
    """The distances from some rows, which are the fitted ones or new ones, to every fitted row."""

    distances: Floats  # (n_rows, n_fitted_rows)
    rows: Ints  # (n_points,), each point's row
    is_fitted: bool


Rows = Pooled[MatrixPool]


def pool_matrix(distances: Floats, threads: int) -> Rows:
    """Turn a square matrix into points, in order of their sorted distances and then of position."""
    # Most rows differ within this prefix of their sorted distances, so only the others are sorted in full.
    prefixes, everyone = np.empty((len(distances), min(len(distances), _PREFIX))), np.arange(len(distances))

    def keep(rows: Ints, found: Graph) -> None:
        prefixes[rows] = found.distances

    _search(distances, everyone, everyone, prefixes.shape[1], False, keep, threads)
    _, ranks, counts = collapse_rows(prefixes)
    first_equal, full_ranks = everyone.copy(), np.zeros(len(distances))
    if len(alike := np.flatnonzero(counts[ranks] > 1)):
        alike_rows = distances[alike]
        _, firsts, inverse = np.unique(collapse_rows(alike_rows)[1], return_index=True, return_inverse=True)
        alike_rows.sort()
        first_equal[alike], full_ranks[alike] = alike[firsts[inverse]], collapse_rows(alike_rows)[1]
    firsts, inverse = np.unique(first_equal, return_inverse=True)
    order = np.lexsort((firsts, full_ranks[firsts], ranks[firsts]))
    return Pooled(MatrixPool(distances, firsts[order], True), order.argsort()[inverse].astype(np.int32))


def _rows(points: Rows) -> Ints:
    """Each point's row of the matrix."""
    return points.pool.rows[points.ids]


@kernel
def _select(distances: Floats, rows: Ints, ids: Ints, queries: Ints, exclude_self: bool, found: Graph) -> None:
    """Find the neighbours of some queries, which are the least values in their rows of the matrix.

    distances : (n_rows, n_columns)
    rows : (n_all_queries,), each query's row
    ids : (n_columns + WIDEST_OFFER,), each column's point, or -1
    queries : (n_queries,), places in `rows`
    found : written
    """
    lists, width = new_shortlists(1, found.neighbors.shape[1] + exclude_self), distances.shape[1]
    for place, query in enumerate(queries):
        lists.sizes[0], lists.radii[0] = 0, UNBOUNDED
        for start in range(0, width, WIDEST_OFFER):
            values = simd.load_first(distances, (rows[query], start), WIDEST_OFFER, width - start) + 0.0  # -0 becomes 0
            points = simd.load(ids, start, WIDEST_OFFER)
            within = (values <= lists.radii[0]) & (points >= 0)
            if simd.bits(within) and offer(lists, as_index(0), values, points, within) > lists.limit:
                shrink(lists, as_index(0), AS_GIVEN)
        write_graph(lists, AS_GIVEN, queries[place : place + 1], found, place)


def _search(
    distances: Floats, rows: Ints, columns: Ints, k: int, exclude_self: bool, visit: Visitor, threads: int
) -> None:
    """As `Index.search`, where the queries are some rows and the points some columns."""
    ids = np.full(distances.shape[1] + WIDEST_OFFER, -1, np.int32)
    ids[columns] = np.arange(len(columns))

    def search_block(span: slice) -> None:
        queries = np.arange(span.start, span.stop, dtype=np.int32)
        found = Graph.empty(len(queries), k)
        _select(distances, rows, ids, queries, exclude_self, found)
        visit(queries, found)

    run_each(search_block, spans(len(rows), _ENTRIES_PER_BLOCK // len(ids)), threads, "Searching")


@kernel
def _distance_sums(distances: Floats, rows: Ints, weights: Ints) -> Floats:
    """See `Space.distance_sums`.

    distances : (n_rows, n_rows)
    rows, weights : (n_queries, k), the members' rows and their weights
    """
    sums = np.zeros(rows.shape)
    for query in range(len(rows)):
        for place, row in enumerate(rows[query]):
            for other in range(rows.shape[1]):
                sums[query, place] += weights[query, other] * distances[as_index(row), as_index(rows[query, other])]
    return sums


class MatrixIndex(NamedTuple):
    """See `Index`."""

    points: Rows
    threads: int

    def search(self, k: int, visit: Visitor, queries: Rows | None = None, with_distances: bool = True) -> None:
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

    def distance_sums(self, points: Rows, members: Ints, weights: Ints) -> Floats:
        return _distance_sums(points.pool.distances, _rows(points[members]), weights)

    def distances_among(self, points: Rows, members: Ints) -> Floats:
        rows = _rows(points[members])
        return points.pool.distances[rows[:, :, None], rows[:, None, :]]
