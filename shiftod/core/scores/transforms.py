"""Ways to look at a table that do not depend on its units. Each is fitted on a sample, and maps any rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import kernel
from shiftod.core.scaling import Scaler

View = Callable[[Floats], Floats]

_RIDGE = 0.01  # of the mean variance, so that a direction without any cannot blow up
_NO_VARIANCE = 1e-13  # of the largest variance: what rounding leaves


@kernel
def _interpolate(rows: Floats, starts: Ints, values: Floats, scores: Floats) -> Floats:
    """`np.interp` for each column. Its search has no branch, and so is several times faster on unsorted rows."""
    result = np.empty(rows.shape)
    for column in range(rows.shape[1]):
        first, last = starts[column], starts[column + 1] - 1
        for row in range(len(rows)):
            value, place, size = min(max(rows[row, column], values[first]), values[last]), first, last - first + 1
            while size > 1:
                place += size // 2 * (values[as_index(place + size // 2)] <= value)
                size -= size // 2
            result[row, column] = scores[place]
            if value > values[place]:
                slope = (scores[place + 1] - scores[place]) / (values[place + 1] - values[place])
                result[row, column] += slope * (value - values[place])
    return result


class NormalScores(NamedTuple):
    """Replaces each value by the Gaussian's at the same rank."""

    starts: Ints  # where each column's distinct values begin
    values: Floats
    scores: Floats

    @classmethod
    def of_sorted(cls, ordered: Floats) -> "NormalScores":
        """Fit on `sorted_columns`."""
        count = ordered.shape[1]
        places = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > 0)
        ranks = places % count + np.diff(places, append=ordered.size) / 2
        return cls(
            places.searchsorted(np.arange(0, ordered.size + 1, count)), ordered.take(places), ndtri(ranks / count)
        )

    def apply(self, rows: Floats) -> Floats:
        return _interpolate(np.ascontiguousarray(rows), *self)


def principal_axes(offsets: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of `offsets.T @ offsets` that are not 0, and their eigenvectors as columns.

    It is for more columns than rows, and decomposes only a matrix of rows by rows.
    """
    squares, mixtures = np.linalg.eigh(offsets @ offsets.T)
    kept = squares > _NO_VARIANCE * squares[-1]
    return squares[kept], offsets.T @ (mixtures[:, kept] / np.sqrt(squares[kept]))


def whitening(scaler: Scaler, core: Floats) -> View:
    """The view that standardises, and then stretches the directions in which the core rows vary little."""
    rows = scaler.apply(core)
    if rows.shape[1] <= 2 * len(rows):  # up to here, one product with a full basis is less work than two thin ones
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(rows.T, bias=True)))
        basis = directions / np.sqrt(np.maximum(variances, 0) + (_RIDGE * variances.mean() or 1))
        return partial(_in_basis, scaler, basis)
    variances, directions = principal_axes((rows - rows.mean(axis=0)) / np.sqrt(len(rows)))
    ridge = _RIDGE * variances.sum() / rows.shape[1] or 1
    return partial(_stretched, scaler, directions, (variances + ridge) ** -0.5, ridge**-0.5)


def _in_basis(scaler: Scaler, basis: Floats, rows: Floats) -> Floats:
    return scaler.apply(rows) @ basis


def _stretched(scaler: Scaler, directions: Floats, factors: Floats, other_factor: float, rows: Floats) -> Floats:
    """Stretch a few directions by their own factors, and all the others by one."""
    rows = scaler.apply(rows)
    return rows * other_factor + (rows @ directions * (factors - other_factor)) @ directions.T
