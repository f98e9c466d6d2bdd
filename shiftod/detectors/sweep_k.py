"""Many detectors and many k from one search."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from shiftod.core.arrays import Floats
from shiftod.detectors.registry import distinct_names, spec_of
from shiftod.detectors.spec import PARAMETER_NAMES, adapted
from shiftod.errors import InputError
from shiftod.estimators.detector import Detector
from shiftod.estimators.input.checks import check_k, check_threads
from shiftod.estimators.shared_search import SharedSearch
from shiftod.runtime.blas import openmp_threads
from shiftod.runtime.threads import run_each


def _k_parameters(estimator: Any) -> list[str]:
    """The parameters that are a k, in an estimator and in any that it holds."""
    names = estimator.get_params() if hasattr(estimator, "get_params") else vars(estimator)
    return [name for name in names if name.rpartition("__")[2] in PARAMETER_NAMES["k"]]


def _with_k(estimator: Any, k: int) -> Any:
    settings = dict.fromkeys(_k_parameters(estimator), k)
    if hasattr(estimator, "get_params"):
        return adapted(clone(clone(estimator).set_params(**settings)))  # cloned again, as some use k in __init__
    vars(copy := deepcopy(estimator)).update(settings)
    return adapted(copy)


def _builder(detector: Any, offered: dict[str, Any]) -> tuple[Callable[[int], Any], bool]:
    """Give a function from a k to a new detector, and whether the k matters."""
    if not isinstance(detector, str | type):
        return partial(_with_k, detector), bool(_k_parameters(detector))
    spec = spec_of(detector)
    return lambda k: spec.build(offered, k=k), "k" in spec.target.axes


def _by_name(detectors: Any) -> dict[str, Any]:
    if isinstance(detectors, Mapping):
        return dict(detectors)
    is_one = isinstance(detectors, str | type) or hasattr(detectors, "fit")
    listed = [detectors] if is_one else list(dict.fromkeys(detectors))
    names = distinct_names([each if isinstance(each, str | type) else type(each) for each in listed])
    return dict(zip(names, listed, strict=True))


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
        How many times to shift, for the shift detectors that are given by name or class.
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
    threads, offered = check_threads(n_jobs), {"n_iter": n_iter, "metric": metric, "n_jobs": n_jobs}
    ks = [check_k(k, len(X)) for k in (ks if isinstance(ks, Iterable) else [ks])]
    if not ks:
        raise InputError("There is no k to sweep. Pass at least one, as in range(2, 101).")
    builders = {name: _builder(detector, offered) for name, detector in _by_name(detectors).items()}
    templates = {name: build(ks[0]) for name, (build, _) in builders.items()}
    for name, template in templates.items():
        if not isinstance(template, Detector):
            raise InputError(f"{name} gives no outlier scores. Choose a detector, such as mod.")
        template.check_settings()
    sharing = {name: template for name, template in templates.items() if SharedSearch.can_share(template)}
    metrics = dict.fromkeys(template.metric for template in sharing.values())
    searches = {each: SharedSearch(X, ks, each, threads, len(templates)) for each in metrics}
    scores = {name: np.empty((len(ks), len(X))) for name in templates}

    def score(place: int) -> None:
        works = {each: search.workspace(ks[place]) for each, search in searches.items()}
        for name, (build, has_k) in builders.items():
            if template := sharing.get(name):
                scores[name][place] = searches[template.metric].scores(template, works[template.metric])
            elif has_k or not place:
                with openmp_threads(1):
                    scores[name][place if has_k else ...] = build(ks[place]).fit(X).decision_scores_

    run_each(score, range(len(ks)), threads, "Sweeping k")
    return scores
