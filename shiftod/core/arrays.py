"""Names for the arrays that pass between kernels."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Array = NDArray[Any]
Points = Any  # points in the form that their space gives them: rows of floats, or `Pooled` ids

# Numba allows for negative indices at every look-up, unless the index is unsigned.
as_index: Any = np.uint32


class Graph(NamedTuple):
    """A neighbour graph: each query's k nearest points, nearest first, as `NearestNeighbors.kneighbors` gives them."""

    distances: Floats  # (n_queries, k)
    neighbors: Ints  # (n_queries, k), the points' ids

    @classmethod
    def empty(cls, n_queries: int, k: int) -> "Graph":
        return cls(np.empty((n_queries, k)), np.empty((n_queries, k), np.int32))


def aligned_empty(shape: tuple[int, ...], dtype: type) -> Array:
    """As `np.empty`, but starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.__array_interface__["data"][0] % 64 :][:size].view(dtype).reshape(shape)
