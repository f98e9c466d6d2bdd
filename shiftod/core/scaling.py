"""Scale the columns of an array, as scikit-learn's standard, min-max and robust scalers do.

The statistics come from sorted columns, so the order of the rows changes no bit of the result.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Floats
from shiftod.errors import unknown
from shiftod.runtime.threads import run_each, spans

SCALINGS = {
    "none": "unscaled",
    "standard": "standardised",
    "minmax": "scaled to [0, 1]",
    "robust": "scaled by median and interquartile range",
}
_VALUES_AT_ONCE = 2**16
_SORTED_AT_ONCE = 2**20
# If the middle half of a column is one value, look further out. Beside each tail is a Gaussian's width between the two.
_TAILS = [(tail, -2 * NormalDist().inv_cdf(tail)) for tail in (0.25, 0.1, 0.03, 0.01)]


def _centers_and_spreads(ordered: Floats, kind: str) -> tuple[Floats, Floats]:
    """The centre and spread of each of some `sorted_columns` that have no NaN."""
    count, low, extent = ordered.shape[1], ordered[:, 0], ordered[:, -1] - ordered[:, 0]
    center, spread = low.copy(), np.where(extent, extent, 1.0)
    if kind == "minmax":
        return center, spread
    needs_spread = extent != 0
    for tail, gaussian_width in _TAILS if kind == "robust" else []:
        place = int(tail * count)
        width = ordered[:, -1 - place] - ordered[:, place]
        is_found = needs_spread & (width != 0)
        center[is_found], spread[is_found] = ordered[is_found, count // 2], width[is_found] / gaussian_width
        if not (needs_spread := needs_spread & ~is_found).any():
            return center, spread
    low, extent, shares = low[needs_spread], extent[needs_spread], ordered[needs_spread]
    shares -= low[:, None]
    shares /= extent[:, None]  # squares of the values themselves could overflow
    center[needs_spread], spread[needs_spread] = low + extent * shares.mean(axis=1), extent * shares.std(axis=1)
    return center, spread


def sorted_columns(X: Floats, threads: int = 1) -> Floats:
    """Give an array of shape (n_columns, n_rows), which holds each column's values in rising order."""
    ordered = np.empty(X.shape[::-1], X.dtype)

    def sort(columns: slice) -> None:
        ordered[columns] = X.T[columns]
        ordered[columns].sort()

    run_each(sort, spans(len(ordered), _SORTED_AT_ONCE // max(len(X), 1)), threads, "Sorting")
    return ordered


class Scaler(NamedTuple):
    """A value becomes `(value - center) / spread`."""

    center: Floats  # (n_columns,)
    spread: Floats  # (n_columns,)

    @classmethod
    def fit(cls, X: Floats, kind: str, threads: int = 1) -> "Scaler":
        """The kinds are "none", "standard", "minmax" and "robust". NaN is passed over."""
        if kind == "none":
            return cls(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        return cls.of_sorted(sorted_columns(X, threads), kind)

    @classmethod
    def of_sorted(cls, ordered: Floats, kind: str) -> "Scaler":
        """As `fit`, given `sorted_columns`."""
        if np.isnan(ordered[:, -1]).any():
            blocks = [column[None, : column.searchsorted(np.nan)] for column in ordered]
        else:
            blocks = [ordered[span] for span in spans(len(ordered), _VALUES_AT_ONCE // ordered.shape[1])]
        return cls(*np.hstack([_centers_and_spreads(block, kind) for block in blocks]))

    def apply(self, X: Floats) -> Floats:
        scaled = X - self.center
        scaled /= self.spread  # in place, as fresh memory costs more than the arithmetic
        return scaled

    def restore(self, X: Floats) -> Floats:
        return X * self.spread + self.center


def rescale(X: Floats, scaling: str) -> Floats:
    """Scale each column. A constant one becomes 0."""
    if scaling not in SCALINGS:
        raise unknown("scaling", scaling, SCALINGS)
    return X if scaling == "none" else Scaler.fit(X, scaling).apply(X)
