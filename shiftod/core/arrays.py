"""Names for the arrays that pass between kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Array = NDArray[Any]
Points = Any  # a point a line, in the form of its space: rows of floats, or `Pooled` ids

# Numba allows for negative indices at every look-up, unless the index is unsigned.
as_index: Any = np.uint32


class Graph(NamedTuple):
    """One line a point: its neighbours, nearest first, and how far they are."""

    distances: Floats
    neighbors: Ints

    @classmethod
    def empty(cls, n_points: int, k: int) -> "Graph":
        return cls(np.empty((n_points, k)), np.empty((n_points, k), np.int32))
