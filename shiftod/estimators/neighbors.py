"""The neighbour search, for users."""

from typing import Any

import numpy as np

from shiftod.core.arrays import Floats, Ints
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.graphs import RowGroups, write_row_neighbors
from shiftod.estimators.input.checks import check_k, check_threads
from shiftod.estimators.input.encodings import encoding_for
from shiftod.estimators.input.memory import check_memory


def kneighbors(X: Any, k: int, metric: str = "euclidean", n_jobs: int | None = -1) -> tuple[Floats, Ints]:
    """Find each row's k nearest other rows, exactly.

    A row's duplicates count as its neighbours, and the row itself does not. Rows at the same distance come in order
    of value, and equal rows in order of position.

    Parameters
    ----------
    X : array-like or frame of shape (n_rows, n_columns)
        Finite numbers. With "levenshtein", a list or one column of strings. With "precomputed", a square matrix.
    k : int
        How many neighbours to find. It must be below the number of rows.
    metric : {"euclidean", "manhattan", "cosine", "levenshtein", "precomputed"}, default="euclidean"
        The distance.
    n_jobs : int or None, default=-1
        How many cores to use; -1 for all. It changes no result.

    Returns
    -------
    distances : ndarray of shape (n_rows, k)
        The distances to each row's neighbours, nearest first.
    indices : ndarray of shape (n_rows, k)
        The neighbours' row numbers.

    Examples
    --------
    >>> from shiftod import kneighbors
    >>> distances, indices = kneighbors([[0], [1], [3], [10]], 1)
    >>> distances.ravel(), indices.ravel()
    (array([1., 1., 2., 7.]), array([1, 0, 1, 2]))
    """
    encoding = encoding_for(metric, check_threads(n_jobs))
    rows = encoding.convert(X, None, fitting=True)
    k = check_k(k, len(rows))
    check_memory(rows, results=2 * k)
    reference, inverse = DistinctPoints.of(encoding.space, rows)
    groups = RowGroups.of(inverse, reference.counts)
    distances, indices = np.empty((len(rows), k)), np.empty((len(rows), k), np.int64)
    reference.visit(
        k, lambda ids, found: write_row_neighbors(ids, found, groups, reference.space.unit, distances, indices)
    )
    return distances, indices
