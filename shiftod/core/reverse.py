"""Reverse neighbours: which points have a query within their reach."""

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, Points
from shiftod.core.cloud import Cloud
from shiftod.core.vector_index import VectorIndex

_FEW_QUERIES = 8


def count_reaching(cloud: Cloud, radii: Floats, k: int, queries: Points) -> Floats:
    """For each query, count the cloud's rows that have it within their radius, which holds about k."""
    index, are_few = cloud.index, len(queries) <= _FEW_QUERIES
    if isinstance(index, VectorIndex) and (are_few or not index.planned(k).use_tiles):
        return index.count_reaching(radii, cloud.counts, k, queries)
    if are_few:  # measuring every distance is less work than a search from every point
        copies = (queries.take(np.full(len(cloud), line), axis=0) for line in range(len(queries)))
        return np.array(
            [cloud.counts @ (cloud.space.distances(query, cloud.points) <= radii) for query in copies], float
        )
    return _search_from_points(cloud, radii, queries)


def _search_from_points(cloud: Cloud, radii: Floats, queries: Points) -> Floats:
    """The points search among the queries, with a growing k until each has seen past its radius."""
    targets, inverse = Cloud.of(cloud.space, queries)
    partial_counts: list[Floats] = []
    unfinished: list[Ints] = []
    searchers, k = np.arange(len(cloud)), 8

    def tally(lines: Ints, found: Graph) -> None:
        ids = searchers[lines]
        within = found.distances <= radii[ids, None]
        done = ~within[:, -1] | (k >= len(targets))
        line, place = np.nonzero(within & done[:, None])
        partial_counts.append(np.column_stack((found.neighbors[line, place], cloud.counts[ids[line]])))
        unfinished.append(ids[~done])

    counts = np.zeros(len(targets))
    while len(searchers):
        targets.visit_distinct(k, tally, cloud.points[searchers])
        reached, weights = np.concatenate(partial_counts).T
        counts += np.bincount(reached, weights, len(targets))
        searchers, k = np.concatenate(unfinished), 4 * k
        partial_counts.clear()
        unfinished.clear()
    return counts[inverse]
