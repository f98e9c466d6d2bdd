"""Bring numbers into the range where float64 measures them exactly."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from shiftod.core.arrays import Array, Floats
from shiftod.core.magnitudes import magnitude_range
from shiftod.estimators.input.checks import check_numbers, refuse_first
from shiftod.estimators.input.frames import column_of, numpy_types

_EXACT_INTEGERS = 2.0**53
_PLAIN_RANGE = 2.0**300  # squares of such values, and of their differences, are ordinary floats
_FULL_RANGE = 2.0**480
_WIDEST_RATIO = 1e240


class Units:
    """Checks rows of numbers, and converts them. Ordinary data passes through untouched.

    Integers too long for a float lose a common offset first, and values whose squares would overflow or vanish are
    divided by a power of two, the `unit`. Neither changes which rows are nearest.
    """

    def convert(self, X: Any, estimator: BaseEstimator | None, fitting: bool) -> Floats:
        """Check rows, and convert them. The fitted rows come first, and decide the units."""
        values = check_numbers(X, estimator, fitting)
        if not fitting:
            return self._scaled(X, self._centered(X, values))
        least, greatest = magnitude_range(values.reshape(-1))
        is_extreme = least < 1 / _PLAIN_RANGE or greatest > _PLAIN_RANGE
        is_long = greatest >= _EXACT_INTEGERS or any(kind is np.dtype(np.longdouble) for kind in numpy_types(X))
        self.origins = dict(_origins(X, values)) if is_extreme or is_long else {}
        values = self._centered(X, values)
        self.unit = _choose_unit(X, values) if is_extreme else 1.0
        return self._scaled(X, values) if is_extreme else values

    def restore(self, points: Floats) -> Floats:
        """Convert back, into a new array."""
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
    given = column_of(X, column)
    if given.dtype.kind in "iu" or (given.dtype == object and all(isinstance(cell, Integral) for cell in given)):
        return np.array([int(cell) for cell in given], object)
    return given if given.dtype == np.longdouble else values[:, column]


def _origins(X: Any, values: Floats) -> Iterator[tuple[int, Any]]:
    """The columns that are better measured from a value of their own, each with that value."""
    for column, sizes in enumerate(np.abs(values).T if len(values) else []):
        # An offset helps only if all values share it. Taken off small ones, it would round them.
        if sizes.min() > np.ptp(values[:, column]):
            exact = _exact_column(X, values, column)
            is_wide = exact.dtype == np.longdouble or (exact.dtype == object and sizes.max() >= _EXACT_INTEGERS)
            if is_wide or np.ptp(values[:, column]) == 0:
                yield column, exact.min()


def power_unit(size: float, power: int) -> float:
    """1 if values near `size` can be raised to a power. If not, a power of two to divide them by first."""
    exponent = int(np.frexp(size)[1])
    return 1.0 if abs(exponent) * power < 800 else float(np.ldexp(1.0, exponent))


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
