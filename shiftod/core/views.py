"""Ways to look at a table that do not depend on its units. Each is fitted on a sample, and maps any rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import kernel
from shiftod.core.scaling import Scaler

View = Callable[[Floats], Floats]

_RIDGE = 0.01  # of the mean variance, so that a direction without any cannot blow up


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


class Whitening(NamedTuple):
    """Standardises, and then stretches the directions in which the core rows vary little."""

    scaler: Scaler
    basis: Floats

    @classmethod
    def fit(cls, scaler: Scaler, core: Floats) -> "Whitening":
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(scaler.apply(core).T, bias=True)))
        return cls(scaler, directions / np.sqrt(np.maximum(variances, 0) + (_RIDGE * variances.mean() or 1)))

    def apply(self, rows: Floats) -> Floats:
        return self.scaler.apply(rows) @ self.basis
