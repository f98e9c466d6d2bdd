"""Many detectors and many k from one search."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np

from shiftod.baselines.geometric import ABOD, NC
from shiftod.baselines.nearest import KNN, LOF, ODIN
from shiftod.core.arrays import Floats
from shiftod.errors import unknown
from shiftod.estimators.base import NeighborDetector
from shiftod.estimators.input.checks import check_threads
from shiftod.estimators.shared_search import SharedSearch
from shiftod.estimators.shift import DOD, MOD, DODPlus, MODPlus
from shiftod.runtime.threads import run_each

DETECTORS: dict[str, type[NeighborDetector]] = {
    "mod": MOD,
    "dod": DOD,
    "mod_plus": MODPlus,
    "dod_plus": DODPlus,
    "knn": KNN,
    "lof": LOF,
    "odin": ODIN,
    "nc": NC,
    "abod": ABOD,
}


def named_detector(name: str, **settings: Any) -> NeighborDetector:
    """A detector by its name in configs, with those of the settings that it has."""
    if name not in DETECTORS:
        raise unknown("detector", name, DETECTORS)
    detector = DETECTORS[name]()
    detector.set_params(**{key: settings[key] for key in detector.get_params() if key in settings})
    detector.check_settings()
    return detector


def sweep_k(
    X: Any,
    detectors: str | Iterable[str],
    ks: Iterable[int],
    n_iter: int = 3,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
) -> dict[str, Floats]:
    """Score X with each named detector at each k. The result maps a name to (len(ks), n) scores.

    The scores equal those of separate fits, bit for bit. The unshifted data is searched once.
    Later shifts depend on k, so each k has its own, which a detector shares with its plus variant.

    >>> sweep_k([[0], [1], [3], [10]], ["knn"], [1, 2])["knn"]
    array([[1., 1., 2., 7.],
           [3., 2., 3., 9.]])
    """
    names = [detectors] if isinstance(detectors, str) else detectors
    templates = {name: named_detector(name, n_iter=n_iter, metric=metric) for name in names}
    threads = check_threads(n_jobs)
    search = SharedSearch(X, ks if isinstance(ks, Iterable) else [ks], metric, threads, len(templates))
    scores = {name: np.empty((len(search.ks), len(X))) for name in templates}

    def score(line: int) -> None:
        work = search.workspace(search.ks[line])
        for name, template in templates.items():
            scores[name][line] = search.scores(copy(template), work)

    run_each(score, range(len(search.ks)), threads, "Sweeping k")
    return scores
