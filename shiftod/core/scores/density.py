"""The kernels of LOF and ODIN."""

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, as_index
from shiftod.core.jit import kernel


@kernel
def mean_reach(graph: Graph, k: int, counts: Ints, copies: Ints, radii: Floats) -> Floats:
    """Each line's mean reachability distance, over its k points' rows and its own other `copies`."""
    reach = np.empty(len(copies))
    for line in range(len(copies)):
        weight = np.int64(copies[line])
        total = weight * graph.distances[line, k - 1]
        for place in range(k):
            neighbor = as_index(graph.neighbors[line, place])
            total += counts[neighbor] * max(radii[neighbor], graph.distances[line, place])
            weight += counts[neighbor]
        reach[line] = total / weight
    return reach


@kernel
def outlier_factors(neighbors: Ints, k: int, counts: Ints, copies: Ints, densities: Floats, reach: Floats) -> Floats:
    """The mean density of the rows around each line, over its own, which is 1 / `reach`."""
    factors = np.empty(len(copies))
    for line in range(len(copies)):
        total, weight = 0.0, np.int64(copies[line])
        for place in range(k):
            neighbor = as_index(neighbors[line, place])
            total += counts[neighbor] * densities[neighbor]
            weight += counts[neighbor]
        factors[line] = (total * reach[line] + copies[line]) / weight
    return factors


@kernel
def in_degrees(neighbors: Ints, k: int, counts: Ints) -> Ints:
    """How often the rows, `counts` to a line, have each point among their k neighbours."""
    degrees = np.zeros(len(counts), np.int64)
    for line in range(len(counts)):
        for place in range(k):
            degrees[as_index(neighbors[line, place])] += counts[line]
    return degrees
