"""Turn what users pass into the points of a space, and back. Each metric has an encoding."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from shiftod.core.arrays import Array, Floats, Ints, Points
from shiftod.core.metrics.cosine import DirectionSpace, directions
from shiftod.core.metrics.edit_distance import Strings, StringSpace, pool_strings
from shiftod.core.metrics.precomputed import MatrixPool, MatrixSpace, Rows, pool_matrix
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.pooled import Pooled
from shiftod.core.neighbors.space import Space
from shiftod.core.neighbors.survey import Survey
from shiftod.core.norms import COSINE, EUCLIDEAN, MANHATTAN
from shiftod.core.string_search.levenshtein import LONGEST
from shiftod.errors import InputError, unknown
from shiftod.estimators.input.checks import NO_ROWS, check_numbers, check_strings, refuse_first
from shiftod.estimators.input.units import Units

_DIAGONAL_NOISE = 1e-5  # of the largest distance: what a float32 or a product of matrices leaves there


class Encoding:
    """One metric's way with input, and its `space`."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.has_means = isinstance(space, VectorSpace)

    def convert(self, X: Any, estimator: BaseEstimator | None, fitting: bool) -> Points:
        """Check rows, and give them as points. The fitted rows come first, and an estimator records their columns."""
        raise NotImplementedError

    def restore(self, points: Points) -> Array:
        """Give points in the user's terms, in a new array."""
        raise NotImplementedError

    def equal_points(self, survey: Survey) -> Ints:
        """The id of the reference point that each query equals, or -1."""
        return np.where(survey.distinct_rows.distances[:, 0] == 0, survey.distinct_rows.neighbors[:, 0], -1)


class NumberEncoding(Units, Encoding):
    """Rows of numbers under a norm."""

    def convert(self, X: Any, estimator: BaseEstimator | None, fitting: bool) -> Floats:
        points = super().convert(X, estimator, fitting)
        self.space.unit = self.unit
        return points


class DirectionEncoding(Encoding):
    """Rows of numbers whose lengths do not matter. They come back as unit vectors."""

    def convert(self, X: Any, estimator: BaseEstimator | None, fitting: bool) -> Floats:
        return directions(check_numbers(X, estimator, fitting), self.space.threads)

    def restore(self, points: Floats) -> Floats:
        return points[:, :-1].copy()


class StringEncoding(Encoding):
    """Strings, compared and given back in Unicode's composed form, NFC."""

    def convert(self, X: Any, estimator: BaseEstimator | None, fitting: bool) -> Strings:
        strings = [unicodedata.normalize("NFC", string) for string in check_strings(X)]
        if not fitting and not strings:
            raise InputError(NO_ROWS)
        for row, length in enumerate(map(len, strings)):
            if length > LONGEST:
                raise InputError(f"X has {length:,} characters at row {row}, and the limit is {LONGEST:,}. Shorten it.")
        return pool_strings(strings)

    def restore(self, points: Strings) -> Array:
        return points.pool.strings[points.ids]


class MatrixEncoding(Encoding):
    """A square matrix of distances, or new rows' distances to the fitted ones. Points come back as row numbers."""

    def convert(self, X: Any, estimator: BaseEstimator | None, fitting: bool) -> Rows:
        distances = check_numbers(X, estimator, fitting)
        if distances.min(initial=0) < 0:
            problem = "Negative values in data are no distances. Clip or mend them."
            raise refuse_first(X, distances, distances < 0, problem)
        if not fitting:
            rows = np.arange(len(distances))
            return Pooled(MatrixPool(distances, rows, False), rows.astype(np.int32))
        if distances.shape[0] != distances.shape[1]:
            shape = "{} rows and {} columns".format(*distances.shape)
            raise InputError(f'metric="precomputed" needs a square matrix of distances, but X has {shape}.')
        if distances.diagonal().any() and (is_off := distances.diagonal() > _DIAGONAL_NOISE * distances.max()).any():
            problem = "A row's distance to itself must be 0. If these are similarities, turn them into distances."
            raise refuse_first(X, distances, np.diag(is_off), problem)
        self._diagonal = distances.diagonal().copy()
        if estimator is not None or self._diagonal.any():  # an estimator keeps the matrix, which the user may change
            distances = distances.copy()
            np.fill_diagonal(distances, 0)
        return pool_matrix(distances, self.space.threads)

    def restore(self, points: Rows) -> Ints:
        return points.pool.rows[points.ids]

    def equal_points(self, survey: Survey) -> Ints:
        """A distance of 0 proves nothing in a matrix that is no metric, so compare whole rows."""
        fitted, rows = survey.reference.points.pool.distances, self.restore(survey.reference.points)
        ids = np.full(len(survey.points), -1)
        for place, query in enumerate(survey.points.pool.distances[survey.points.ids]):
            for point in np.flatnonzero(query[rows] == self._diagonal[rows]):
                if set(np.flatnonzero(fitted[rows[point]] != query)) <= {rows[point]}:
                    ids[place] = point
        return ids


_ENCODINGS: dict[str, Callable[[int], Encoding]] = {
    "euclidean": lambda threads: NumberEncoding(VectorSpace(EUCLIDEAN, threads)),
    "manhattan": lambda threads: NumberEncoding(VectorSpace(MANHATTAN, threads)),
    "cosine": lambda threads: DirectionEncoding(DirectionSpace(COSINE, threads)),
    "levenshtein": lambda threads: StringEncoding(StringSpace(threads)),
    "precomputed": lambda threads: MatrixEncoding(MatrixSpace(threads)),
}


def encoding_for(metric: Any, threads: int = 1) -> Encoding:
    """A new encoding for a metric's name."""
    if not isinstance(metric, str) or metric not in _ENCODINGS:
        raise unknown("metric", metric, _ENCODINGS)
    return _ENCODINGS[metric](threads)
