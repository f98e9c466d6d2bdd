"""Ways to look at a table that do not depend on its units. Each is fitted on a sample, and maps any rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from shiftod.core.arrays import Floats
from shiftod.core.scaling import Scaler

View = Callable[[Floats], Floats]

_RIDGE = 0.01  # of the mean variance, so that a direction without any cannot blow up


class NormalScores(NamedTuple):
    """Replaces each value by the Gaussian's at the same rank."""

    values: list[Floats]
    scores: list[Floats]

    @classmethod
    def fit(cls, sample: Floats) -> "NormalScores":
        columns = [np.unique(column, return_counts=True) for column in sample.T]
        return cls([values for values, _ in columns], [ndtri((n.cumsum() - n / 2) / len(sample)) for _, n in columns])

    def apply(self, rows: Floats) -> Floats:
        return np.column_stack([np.interp(*parts) for parts in zip(rows.T, self.values, self.scores, strict=True)])


class Whitening(NamedTuple):
    """Standardises, and then stretches the directions in which the core rows vary little."""

    scaler: Scaler
    basis: Floats

    @classmethod
    def fit(cls, sample: Floats, core: Floats) -> "Whitening":
        scaler = Scaler.fit(sample, "standard")
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(scaler.apply(core).T, bias=True)))
        return cls(scaler, directions / np.sqrt(np.maximum(variances, 0) + (_RIDGE * variances.mean() or 1)))

    def apply(self, rows: Floats) -> Floats:
        return self.scaler.apply(rows) @ self.basis
