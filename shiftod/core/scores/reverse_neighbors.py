"""Count a new row's reverse neighbours, which are the fitted rows that have it within their k-th distance.

ODIN scores new rows by this count. A kd-tree can count directly. Where there is none, or it skips
little, the roles are swapped: the fitted points search among the new rows.
"""

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, Points
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.vector_search.index import VectorIndex

_FEW_QUERIES = 8  # even a tree that skips little beats a search from every point


def count_reverse_neighbors(reference: DistinctPoints, radii: Floats, k: int, queries: Points) -> Floats:
    """For each query, count the reference rows that have it within their radius. A radius holds about k rows."""
    index = reference.index
    if isinstance(index, VectorIndex) and (len(queries) <= _FEW_QUERIES or not index.planned(k).use_tiles):
        return index.count_reverse_neighbors(radii, reference.counts, k, queries)
    return _search_from_points(reference, radii, queries)


def _search_from_points(reference: DistinctPoints, radii: Floats, queries: Points) -> Floats:
    """Let the points search among the queries, with a growing k, until each has seen past its radius."""
    targets, inverse = DistinctPoints.of(reference.space, queries)
    pairs: list[Floats] = []
    unfinished: list[Ints] = []
    searching, k = np.arange(len(reference)), 8

    def tally(rows: Ints, found: Graph) -> None:
        ids = searching[rows]
        within = found.distances <= radii[ids, None]
        done = ~within[:, -1] | (k >= len(targets))
        row, place = np.nonzero(within & done[:, None])
        pairs.append(np.column_stack((found.neighbors[row, place], reference.counts[ids[row]])))
        unfinished.append(ids[~done])

    counts = np.zeros(len(targets))
    while len(searching):
        targets.visit_distinct(k, tally, reference.points[searching])
        reached, weights = np.concatenate(pairs).T
        counts += np.bincount(reached, weights, len(targets))
        searching, k = np.concatenate(unfinished), 4 * k
        pairs.clear()
        unfinished.clear()
    return counts[inverse]
