"""Mean-shift and medoid-shift filtering."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from shiftod.core.arrays import Array
from shiftod.core.scores.shifting import Center
from shiftod.estimators.shift import Shifter
from shiftod.estimators.workspace import CutSurvey, Workspace


class ShiftFilter(OneToOneFeatureMixin, TransformerMixin, Shifter):
    """Clean data by moving every row to the centre of its k nearest neighbours, a few times over.

    No row is dropped. Outliers are drawn into the clusters, and the clusters tighten, which helps a clusterer that
    comes next.

    Parameters
    ----------
    $n_neighbors
    $n_iter
    center : {"mean", "medoid"}, default="mean"
        Where a row moves to. The medoid is the neighbour with the least sum of distances to the others. Strings and
        precomputed distances have no mean, and need "medoid".
    $metric
    $n_jobs

    Attributes
    ----------
    $shifted_
    $n_neighbors_
    $columns

    Notes
    -----
    $shift_notes

    References
    ----------
    $shift_paper

    Examples
    --------
    >>> from shiftod import ShiftFilter
    >>> ShiftFilter(n_neighbors=2, n_iter=1).fit_transform([[0], [1], [2], [9]]).ravel()
    array([1.5, 1. , 0.5, 1.5])
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        n_iter: int = 3,
        center: Center = "mean",
        metric: str = "euclidean",
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_iter = n_iter
        self.center = center
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Shift the rows of X, into `shifted_`.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_columns)
            Finite numbers, or what `metric` asks for.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted filter.
        """
        self.check_settings()
        self._forget("shifted_")
        survey, inverse = self._prepare(X)
        self._shift(Workspace(CutSurvey(survey, self.n_neighbors_, self._encoding)))
        self.shifted_ = self._encoding.restore(self._ends).take(inverse, axis=0)
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        """Fit, and give the shifted rows.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_columns)
            Finite numbers, or what `metric` asks for.
        y : None
            Ignored.
        **fit_params
            Ignored.

        Returns
        -------
        ndarray of shape (n_rows, n_columns) or (n_rows,)
            A copy of `shifted_`.
        """
        return self.fit(X).shifted_.copy()

    def transform(self, X: Any) -> Array:
        """Shift new rows against the fitted ones. A row equal to a fitted row ends where that did.

        Parameters
        ----------
        X : array-like or frame of shape (n_new_rows, n_columns)
            Rows in the same form as the fitted ones.

        Returns
        -------
        ndarray of shape (n_new_rows, n_columns) or (n_new_rows,)
            Where each row ends up, in the form of `shifted_`.
        """
        check_is_fitted(self, "shifted_")
        return self._shift_new(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of the shifted rows.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the columns of X. They must equal `feature_names_in_`, if that is set.

        Returns
        -------
        ndarray of str
            The names of the columns of X. Strings and precomputed distances give one column, "shifted".
        """
        check_is_fitted(self, "shifted_")
        has_columns = self.shifted_.ndim == 2
        return super().get_feature_names_out(input_features) if has_columns else np.array(["shifted"], object)
