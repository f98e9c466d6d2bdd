"""Reverse neighbours: which points have a query within their reach."""

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, Points
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.vector_search.index import VectorIndex

_FEW_QUERIES = 8


def count_reaching(reference: DistinctPoints, radii: Floats, k: int, queries: Points) -> Floats:
    """For each query, count the reference's rows that have it within their radius, which holds about k."""
    index, are_few = reference.index, len(queries) <= _FEW_QUERIES
    if isinstance(index, VectorIndex) and (are_few or not index.planned(k).use_tiles):
        return index.count_reaching(radii, reference.counts, k, queries)
    if are_few:  # measuring every distance is less work than a search from every point
        copies = (queries.take(np.full(len(reference), line), axis=0) for line in range(len(queries)))
        return np.array(
            [reference.counts @ (reference.space.distances(query, reference.points) <= radii) for query in copies],
            float,
        )
    return _search_from_points(reference, radii, queries)


def _search_from_points(reference: DistinctPoints, radii: Floats, queries: Points) -> Floats:
    """The points search among the queries, with a growing k until each has seen past its radius."""
    targets, inverse = DistinctPoints.of(reference.space, queries)
    partial_counts: list[Floats] = []
    unfinished: list[Ints] = []
    searchers, k = np.arange(len(reference)), 8

    def tally(lines: Ints, found: Graph) -> None:
        ids = searchers[lines]
        within = found.distances <= radii[ids, None]
        done = ~within[:, -1] | (k >= len(targets))
        line, place = np.nonzero(within & done[:, None])
        partial_counts.append(np.column_stack((found.neighbors[line, place], reference.counts[ids[line]])))
        unfinished.append(ids[~done])

    counts = np.zeros(len(targets))
    while len(searchers):
        targets.visit_distinct(k, tally, reference.points[searchers])
        reached, weights = np.concatenate(partial_counts).T
        counts += np.bincount(reached, weights, len(targets))
        searchers, k = np.concatenate(unfinished), 4 * k
        partial_counts.clear()
        unfinished.clear()
    return counts[inverse]
