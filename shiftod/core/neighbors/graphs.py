"""Kernels over lists of neighbours, whatever the distance."""

from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import borrowing_kernel, kernel

MEDOID_TOLERANCE = 1e-12


@borrowing_kernel
def repeat_copies(graph: Graph, counts: Ints, own_ids: Ints) -> None:
    """In place, list each distinct neighbour once for every row that it stands for, until a line is full.

    A point's own copies come first. A query that is not one of the points has the own id -1.
    """
    k = graph.neighbors.shape[1]
    for line in range(len(own_ids)):
        neighbors, distances = graph.neighbors[line], graph.distances[line]
        own_copies = counts[own_ids[line]] - 1 if own_ids[line] >= 0 else 0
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
            neighbors[place], distances[place] = own_ids[line], 0.0


@kernel
def count_repeats(neighbors: Ints) -> tuple[Ints, Ints]:
    """Undo `repeat_copies`: give each line's distinct members, and how often each is listed."""
    members, weights = np.zeros(neighbors.shape, np.int32), np.zeros(neighbors.shape, np.int32)
    for line in range(len(neighbors)):
        size, last = 0, -1
        for neighbor in neighbors[line]:
            size += neighbor != last
            members[line, size - 1] = last = neighbor
            weights[line, size - 1] += 1
    return members, weights


@kernel
def pick_medoids(members: Ints, weights: Ints, totals: Floats) -> Ints:
    """The first, and so nearest, member of each line whose total ties with the least."""
    medoids = np.empty(len(members), np.int32)
    for line in range(len(members)):
        least = np.inf
        for place in range(members.shape[1]):
            least = min(least, totals[line, place] if weights[line, place] else np.inf)
        place = 0
        while totals[line, place] > least * (1 + MEDOID_TOLERANCE):
            place += 1
        medoids[line] = members[line, place]
    return medoids


@kernel
def sum_over(values: Floats, neighbors: Ints, k: int) -> Floats:
    """Add up the values of each line's first k neighbours, nearest first."""
    sums = np.empty(len(neighbors))
    for line in range(len(neighbors)):
        total = 0.0
        for place in range(k):
            total += values[as_index(neighbors[line, place])]
        sums[line] = total
    return sums


class RowGroups(NamedTuple):
    """The rows that each point stands for, in order of position."""

    rows: Ints
    starts: Ints

    @classmethod
    def of(cls, inverse: Ints, counts: Ints) -> "RowGroups":
        groups = cls(np.empty_like(inverse), np.empty(len(counts) + 1, np.int32))
        _fill_groups(inverse, counts, groups)
        return groups


@borrowing_kernel
def _fill_groups(inverse: Ints, counts: Ints, groups: RowGroups) -> None:
    """A counting sort. Each start begins at its group's end, and moves down as the group fills."""
    total = 0
    for point in range(len(counts)):
        total += counts[point]
        groups.starts[point] = total
    groups.starts[-1] = total
    for row in range(len(inverse) - 1, -1, -1):
        point = as_index(inverse[row])
        groups.starts[point] -= 1
        groups.rows[as_index(groups.starts[point])] = row


@borrowing_kernel
def name_rows(ids: Ints, found: Graph, groups: RowGroups, unit: float, distances: Floats, indices: Ints) -> None:
    """Write some points' neighbours out for each of their rows, as row numbers."""
    for line, point in enumerate(ids):
        for own in range(groups.starts[point], groups.starts[point + 1]):
            row, last, copy = groups.rows[own], -1, 0
            for place in range(indices.shape[1]):
                neighbor = as_index(found.neighbors[line, place])
                copy = copy + 1 if neighbor == last else groups.starts[neighbor]
                copy += copy == own
                indices[row, place], last = groups.rows[as_index(copy)], neighbor
                distances[row, place] = found.distances[line, place] * unit


@borrowing_kernel
def put_lines(source: Graph, lines: Ints, target: Graph) -> None:
    """As `target[lines] = source`, without the GIL."""
    for place, line in enumerate(lines):
        for column in range(source.neighbors.shape[1]):
            target.distances[line, column] = source.distances[place, column]
            target.neighbors[line, column] = source.neighbors[place, column]
