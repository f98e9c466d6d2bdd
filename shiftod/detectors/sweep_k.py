"""Many detectors and many k from one search."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any

from sklearn.base import clone

from shiftod.core.arrays import Floats
from shiftod.detectors.registry import spec_of
from shiftod.detectors.spec import PARAMETER_NAMES, adapted


def _with_k(estimator: Any, k: int) -> Any:
    """A copy of an estimator, with k set in it and in any that it holds."""
    if not hasattr(estimator, "get_params"):
        vars(copy := deepcopy(estimator)).update(dict.fromkeys(vars(copy).keys() & PARAMETER_NAMES["k"], k))
        return adapted(copy)
    names = [name for name in estimator.get_params() if name.rpartition("__")[2] in PARAMETER_NAMES["k"]]
    return adapted(clone(clone(estimator).set_params(**dict.fromkeys(names, k))))  # some use k in __init__


def _builder(detector: Any, offered: dict[str, Any]) -> Callable[[int], Any]:
    """Give a function from a k to a new detector."""
    if not isinstance(detector, str | type):
        return partial(_with_k, detector)
    spec = spec_of(detector)
    return lambda k: spec.build(offered, k=k)


def sweep_k(
    X: Any,
    detectors: Any,
    ks: Iterable[int],
    n_iter: int = 3,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> dict[str, Floats]:
    """Score the rows of X with each detector at each k.

    The scores equal those of separate fits, bit for bit. Every `NeighborDetector` shares one search of X, and a shift
    detector shares its shifts with its plus variant. Any other detector is fitted once for each k, or just once if it
    has no k.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns), or list of str
        The rows to score. They are not scaled.
    detectors : str, class or estimator; or a list or dict of them
        A string is a name such as "mod_plus" or "iforest", or a class's dotted path. Classes and estimators may be
        ours, your own, PyOD's or scikit-learn's. An estimator keeps all its parameters but k.
    ks : iterable of int
        The numbers of neighbours, each below the number of rows.
    n_iter : int, default=3
        How many times the shift detectors shift.
    metric : {"euclidean", "manhattan", "cosine", "levenshtein", "precomputed"}, default="euclidean"
        The distance, for the detectors that are given by name or class. One that cannot take it is refused.
    n_jobs : int or None, default=-1
        How many cores to use, counted as in scikit-learn. It changes no result.

    Returns
    -------
    dict of str to ndarray of shape (len(ks), n_rows)
        Each detector's scores, under its key in `detectors`, or else its name or its class's. Higher is more outlying.

    Examples
    --------
    >>> sweep_k([[0], [1], [3], [10]], ["knn"], [1, 2])["knn"]
    array([[1., 1., 2., 7.],
           [3., 2., 3., 9.]])
    """
    raise NotImplementedError
