"""Turn what users pass into the points of a space, and back."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator

from shiftod.core.arrays import Array, Floats
from shiftod.core.magnitudes import magnitude_range
from shiftod.core.norms import EUCLIDEAN, MANHATTAN
from shiftod.core.space import Space
from shiftod.core.vectors import VectorSpace
from shiftod.errors import unknown
from shiftod.estimators.checks import check_numbers, refuse_first

_EXACT_INTEGERS = 2.0**53
_PLAIN_RANGE = 2.0**300  # squares of such values, and of their differences, are ordinary floats
_FULL_RANGE = 2.0**480
_WIDEST_RATIO = 1e240


class Encoding(Protocol):
    """One metric's way with input. `fit` comes first, and settles the space."""

    space: Space

    def fit(self, X: Any, estimator: BaseEstimator | None) -> Array:
        """Check the rows to be fitted, and give their points."""

    def encode(self, X: Any, estimator: BaseEstimator) -> Array:
        """Check new rows, and give their points."""

    def decode(self, points: Array) -> Array:
        """Give points in the user's terms."""


class NumberEncoding:
    """Rows of numbers. Ordinary data passes through untouched.

    Integers too long for a float lose a common offset first, and values whose squares would
    overflow or vanish are scaled by a power of two. Neither changes a distance.
    """

    space: Space

    def __init__(self, norm: int, threads: int) -> None:
        self.norm, self.threads = norm, threads
        self.origins: dict[int, Any] = {}
        self.unit = 1.0

    def fit(self, X: Any, estimator: BaseEstimator | None) -> Floats:
        values = check_numbers(X, estimator)
        least, greatest = magnitude_range(values.reshape(-1))
        is_extreme = least < 1 / _PLAIN_RANGE or greatest > _PLAIN_RANGE
        if is_extreme or greatest >= _EXACT_INTEGERS or getattr(X, "dtype", None) == np.longdouble:
            self.origins = dict(_origins(X, values))
            values = self._centered(X, values)
        if is_extreme:
            self.unit = _choose_unit(X, values)
        self.space = VectorSpace(self.norm, self.threads, self.unit)
        return self._scaled(X, values) if is_extreme else values

    def encode(self, X: Any, estimator: BaseEstimator) -> Floats:
        return self._scaled(X, self._centered(X, check_numbers(X, estimator, fitting=False)))

    def decode(self, points: Floats) -> Floats:
        if self.unit == 1 and not self.origins:
            return points
        values = points * self.unit
        for column, origin in self.origins.items():
            values[:, column] += float(origin)
        return values

    def _centered(self, X: Any, values: Floats) -> Floats:
        values = values.copy() if self.origins else values
        for column, origin in self.origins.items():
            values[:, column] = _exact_column(X, values, column) - origin
        return values

    def _scaled(self, X: Any, values: Floats) -> Floats:
        sizes = np.abs(values)
        if sizes.max() > _FULL_RANGE * self.unit:
            problem = "That is too far beyond the fitted rows for float64 to measure. Mend the cell, or drop its row."
            raise refuse_first(X, values, sizes > _FULL_RANGE * self.unit, problem)
        # What is too small to square becomes 0, so that distinct points are never at distance 0.
        return np.where(sizes < self.unit / _FULL_RANGE, 0.0, values / self.unit)


def _exact_column(X: Any, values: Floats, column: int) -> Array:
    """A column in Python's integers or in long doubles if it came as such, else in float64."""
    given = np.asarray(X.iloc[:, column] if hasattr(X, "iloc") else np.asarray(X)[:, column])
    if given.dtype.kind in "iu":
        return given.astype(object)
    return given if given.dtype == np.longdouble else values[:, column]


def _origins(X: Any, values: Floats) -> Any:
    """The columns that are better measured from a value of their own, each with that value."""
    sizes = np.abs(values).max(axis=0, initial=0)
    for column, size in enumerate(sizes):
        exact = _exact_column(X, values, column)
        is_wide = exact.dtype == np.longdouble or (exact.dtype == object and size >= _EXACT_INTEGERS)
        if size and (is_wide or np.ptp(values[:, column]) == 0):
            yield column, np.sort(exact)[len(exact) // 2]


def _choose_unit(X: Any, values: Floats) -> float:
    """A power of two midway between a typical row's size and the largest row's."""
    sizes = np.abs(values).max(axis=1)
    if not sizes.any():
        return 1.0
    typical, greatest = float(np.median(sizes[sizes > 0])), float(sizes.max())
    if greatest > typical * _WIDEST_RATIO:
        problem = (
            f"That is over {_WIDEST_RATIO:g} times a typical row, and float64 cannot measure both. "
            "If it stands for a missing value, drop its row."
        )
        raise refuse_first(X, values, np.abs(values) == greatest, problem)
    return float(np.ldexp(1.0, (np.frexp(typical)[1] + np.frexp(greatest)[1]) // 2))


_ENCODINGS: dict[str, Callable[[int], Encoding]] = {
    "euclidean": partial(NumberEncoding, EUCLIDEAN),
    "manhattan": partial(NumberEncoding, MANHATTAN),
}


def encoding_for(metric: Any, threads: int) -> Encoding:
    """A new encoding for a metric's name."""
    if not isinstance(metric, str) or metric not in _ENCODINGS:
        raise unknown("metric", metric, _ENCODINGS)
    return _ENCODINGS[metric](threads)
