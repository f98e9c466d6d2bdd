"""Column scalings whose every bit is independent of the order of rows."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Floats

# If the middle half of a column is one value, look further out. Each span is a Gaussian's at that tail.
_TAILS = [(tail, -2 * NormalDist().inv_cdf(tail)) for tail in (0.25, 0.1, 0.03, 0.01)]


def _center_and_spread(ordered: Floats, kind: str) -> tuple[float, float]:
    low, span = ordered[0], ordered[-1] - ordered[0]
    if kind == "minmax" or not span:
        return low, span or 1.0
    if kind == "robust":
        median = ordered[len(ordered) // 2]
        for tail, gaussian_span in _TAILS:
            place = int(tail * len(ordered))
            if spread := ordered[-1 - place] - ordered[place]:
                return median, spread / gaussian_span
    shares = (ordered - low) / span  # squares of the values themselves could overflow
    return low + span * shares.mean(), span * shares.std()


def sorted_columns(X: Floats) -> Floats:
    """A line for each column, with its values in rising order."""
    ordered = X.T.copy()
    ordered.sort()
    return ordered


class Scaler(NamedTuple):
    """A value becomes `(value - center) / spread`."""

    center: Floats
    spread: Floats

    @classmethod
    def fit(cls, X: Floats, kind: str) -> "Scaler":
        """The kinds are "none", "standard", "minmax" and "robust". NaN is passed over."""
        if kind == "none":
            return cls(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        return cls.of_sorted(sorted_columns(X), kind)

    @classmethod
    def of_sorted(cls, ordered: Floats, kind: str) -> "Scaler":
        """As `fit`, given `sorted_columns`."""
        return cls(*np.array([_center_and_spread(column[: column.searchsorted(np.nan)], kind) for column in ordered]).T)

    def apply(self, X: Floats) -> Floats:
        return (X - self.center) / self.spread

    def restore(self, X: Floats) -> Floats:
        return X * self.spread + self.center
