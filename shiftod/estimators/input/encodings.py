"""Turn what users pass into the points of a space, and back. Each metric has an encoding."""

import unicodedata
from collections.abc import Callable
from functools import partial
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
from shiftod.estimators.input.checks import check_numbers, check_strings, refuse_first
from shiftod.estimators.input.units import Units

_DIAGONAL_NOISE = 1e-5  # of the largest distance: what a float32 or a product of matrices leaves there


class Encoding:
    """One metric's way with input. `fit` comes first, and settles the space."""

    has_means = True
    space: Space

    def fit(self, X: Any, estimator: BaseEstimator | None) -> Points:
        """Check the rows to be fitted, and give their points."""
        raise NotImplementedError

    def encode(self, X: Any, estimator: BaseEstimator) -> Points:
        """Check new rows, and give their points."""
        raise NotImplementedError

    def decode(self, points: Points) -> Array:
        """Give points in the user's terms."""
        raise NotImplementedError

    def twins(self, survey: Survey) -> Ints:
        """The fitted point that each surveyed new one equals, or -1."""
        return np.where(survey.distinct_rows.distances[:, 0] == 0, survey.distinct_rows.neighbors[:, 0], -1)


class NumberEncoding(Encoding):
    """Rows of numbers under a norm."""

    def __init__(self, norm: int, threads: int) -> None:
        self.norm, self.threads = norm, threads

    def fit(self, X: Any, estimator: BaseEstimator | None) -> Floats:
        self.units = Units()
        points = self.units.fit(X, check_numbers(X, estimator))
        self.space = VectorSpace(self.norm, self.threads, self.units.unit)
        return points

    def encode(self, X: Any, estimator: BaseEstimator) -> Floats:
        return self.units.convert(X, check_numbers(X, estimator, fitting=False))

    def decode(self, points: Floats) -> Floats:
        return self.units.restore(points)


class DirectionEncoding(Encoding):
    """Rows of numbers whose lengths do not matter. They come back as unit vectors."""

    def __init__(self, threads: int) -> None:
        self.space = DirectionSpace(COSINE, threads)

    def fit(self, X: Any, estimator: BaseEstimator | None) -> Floats:
        return directions(check_numbers(X, estimator))

    def encode(self, X: Any, estimator: BaseEstimator) -> Floats:
        return directions(check_numbers(X, estimator, fitting=False))

    def decode(self, points: Floats) -> Floats:
        return points[:, :-1]


class StringEncoding(Encoding):
    """Strings, compared and given back in Unicode's composed form, NFC."""

    has_means = False

    def __init__(self, threads: int) -> None:
        self.space = StringSpace(threads)

    def fit(self, X: Any, estimator: BaseEstimator | None) -> Strings:
        strings = [unicodedata.normalize("NFC", string) for string in check_strings(X)]
        if max(map(len, strings), default=0) > LONGEST:
            row = next(row for row, string in enumerate(strings) if len(string) > LONGEST)
            raise InputError(
                f"X has {len(strings[row]):,} characters at row {row}, and the limit is {LONGEST:,}. Shorten it."
            )
        return pool_strings(strings)

    def encode(self, X: Any, estimator: BaseEstimator) -> Strings:
        if not len(points := self.fit(X, None)):
            raise InputError("X has no rows. Pass at least one.")
        return points

    def decode(self, points: Strings) -> Array:
        return points.pool.strings[points.ids]


class MatrixEncoding(Encoding):
    """A square matrix of distances, or new rows' distances to the fitted ones. Points come back as row numbers."""

    has_means = False

    def __init__(self, threads: int) -> None:
        self.space = MatrixSpace(threads)

    @staticmethod
    def _checked(X: Any, distances: Floats) -> Floats:
        if distances.min(initial=0) < 0:
            raise refuse_first(
                X, distances, distances < 0, "Negative values in data are no distances. Clip or mend them."
            )
        return distances

    def fit(self, X: Any, estimator: BaseEstimator | None) -> Rows:
        distances = self._checked(X, check_numbers(X, estimator))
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

    def encode(self, X: Any, estimator: BaseEstimator) -> Rows:
        distances = self._checked(X, check_numbers(X, estimator, fitting=False))
        lines = np.arange(len(distances))
        return Pooled(MatrixPool(distances, lines, False), lines.astype(np.int32))

    def decode(self, points: Rows) -> Ints:
        return points.pool.rows[points.ids]

    def twins(self, survey: Survey) -> Ints:
        """A distance of 0 proves nothing in a matrix that is no metric, so compare whole lines."""
        fitted, rows = survey.reference.points.pool.distances, self.decode(survey.reference.points)
        twins = np.full(len(survey.points), -1)
        for line, query in enumerate(survey.points.pool.distances[survey.points.ids]):
            for point in np.flatnonzero(query[rows] == self._diagonal[rows]):
                if set(np.flatnonzero(fitted[rows[point]] != query)) <= {rows[point]}:
                    twins[line] = point
        return twins


_ENCODINGS: dict[str, Callable[[int], Encoding]] = {
    "euclidean": partial(NumberEncoding, EUCLIDEAN),
    "manhattan": partial(NumberEncoding, MANHATTAN),
    "cosine": DirectionEncoding,
    "levenshtein": StringEncoding,
    "precomputed": MatrixEncoding,
}


def encoding_for(metric: Any, threads: int = 1) -> Encoding:
    """A new encoding for a metric's name."""
    if not isinstance(metric, str) or metric not in _ENCODINGS:
        raise unknown("metric", metric, _ENCODINGS)
    return _ENCODINGS[metric](threads)
