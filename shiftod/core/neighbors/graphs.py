"""Kernels that read or rewrite neighbour graphs, whatever the metric."""

from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import kernel, no_alloc_kernel

MEDOID_TOLERANCE = 1e-12


@no_alloc_kernel
def repeat_copies(graph: Graph, counts: Ints, own_ids: Ints) -> None:
    """List each neighbour once for every row that it stands for, until a query has k. Its own copies come first.

    graph : written
    counts : (n_points,)
    own_ids : (n_queries,), or -1 for a query that is not one of the points
    """
    k = graph.neighbors.shape[1]
    for query in range(len(own_ids)):
        neighbors, distances = graph.neighbors[query], graph.distances[query]
        own_copies = counts[own_ids[query]] - 1 if own_ids[query] >= 0 else 0
        source, stop = 0, own_copies
        while stop < k:
            stop += counts[as_index(neighbors[as_index(source)])]
            source += 1
        while source and stop > source:  # from the back, as far as anything moves
            source -= 1
            neighbor, distance = neighbors[as_index(source)], distances[as_index(source)]
            start = stop - counts[as_index(neighbor)]
            for place in range(start, min(stop, k)):
                neighbors[as_index(place)], distances[as_index(place)] = neighbor, distance
            stop = start
        for place in range(min(own_copies, k)):
            neighbors[place], distances[place] = own_ids[query], 0.0


@kernel
def count_repeats(neighbors: Ints) -> tuple[Ints, Ints]:
    """Undo `repeat_copies`: give each query's distinct neighbours, or *members*, and how often each is listed.

    neighbors : (n_queries, k). Both results have this shape, and end in zeros.
    """
    members, weights = np.zeros(neighbors.shape, np.int32), np.zeros(neighbors.shape, np.int32)
    for query in range(len(neighbors)):
        size, last = 0, -1
        for neighbor in neighbors[query]:
            size += neighbor != last
            members[query, size - 1] = last = neighbor
            weights[query, size - 1] += 1
    return members, weights


@kernel
def pick_medoids(members: Ints, weights: Ints, sums: Floats) -> Ints:
    """Give each query's medoid: the first, and so nearest, member whose distance sum ties with the least.

    members, weights : (n_queries, k), from `count_repeats`
    sums : (n_queries, k), from `Space.distance_sums`
    """
    medoids = np.empty(len(members), np.int32)
    for query in range(len(members)):
        least = np.inf
        for place in range(members.shape[1]):
            least = min(least, sums[query, place] if weights[query, place] else np.inf)
        place = 0
        while sums[query, place] > least * (1 + MEDOID_TOLERANCE):
            place += 1
        medoids[query] = members[query, place]
    return medoids


@kernel
def sum_over_neighbors(values: Floats, neighbors: Ints, k: int) -> Floats:
    """Add up the values of each query's first k neighbours, nearest first.

    values : (n_points,)
    neighbors : (n_queries, at least k)
    """
    sums = np.empty(len(neighbors))
    for query in range(len(neighbors)):
        total = 0.0
        for place in range(k):
            total += values[as_index(neighbors[query, place])]
        sums[query] = total
    return sums


class RowGroups(NamedTuple):
    """The rows that each point stands for. Those of point i are `rows[starts[i]:starts[i + 1]]`, in rising order."""

    rows: Ints  # (n_rows,)
    starts: Ints  # (n_points + 1,)

    @classmethod
    def of(cls, inverse: Ints, counts: Ints) -> "RowGroups":
        groups = cls(np.empty_like(inverse), np.empty(len(counts) + 1, np.int32))
        _fill_groups(inverse, counts, groups)
        return groups


@no_alloc_kernel
def _fill_groups(inverse: Ints, counts: Ints, groups: RowGroups) -> None:
    """Group the rows by a counting sort. Each start begins at its group's end, and moves down as the group fills.

    inverse : (n_rows,), the id of each row's point
    counts : (n_points,)
    groups : written
    """
    total = 0
    for point in range(len(counts)):
        total += counts[point]
        groups.starts[point] = total
    groups.starts[-1] = total
    for row in range(len(inverse) - 1, -1, -1):
        point = as_index(inverse[row])
        groups.starts[point] -= 1
        groups.rows[as_index(groups.starts[point])] = row


@no_alloc_kernel
def write_row_neighbors(
    ids: Ints, found: Graph, groups: RowGroups, unit: float, distances: Floats, indices: Ints
) -> None:
    """Write out the neighbours of some points for each of their rows, as row numbers and in the user's units.

    ids : (n_queries,), the points whose neighbours `found` lists
    distances, indices : (n_rows, k), written
    """
    for query, point in enumerate(ids):
        for own in range(groups.starts[point], groups.starts[point + 1]):
            row, last, copy = groups.rows[own], -1, 0
            for place in range(indices.shape[1]):
                neighbor = as_index(found.neighbors[query, place])
                copy = copy + 1 if neighbor == last else groups.starts[neighbor]
                copy += copy == own
                indices[row, place], last = groups.rows[as_index(copy)], neighbor
                distances[row, place] = found.distances[query, place] * unit


@no_alloc_kernel
def put_rows(source: Graph, rows: Ints, target: Graph) -> None:
    """Copy a graph into some rows of a larger one. NumPy's indexing would make a small search a tenth slower.

    rows : (n_queries,), where each row of `source` goes
    target : written
    """
    for place, row in enumerate(rows):
        for column in range(source.neighbors.shape[1]):
            target.distances[row, column] = source.distances[place, column]
            target.neighbors[row, column] = source.neighbors[place, column]
