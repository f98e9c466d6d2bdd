"""One search for many detectors and many k."""

from collections.abc import Iterable
from typing import Any

from shiftod.core.arrays import Floats
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.survey import Survey
from shiftod.errors import InputError
from shiftod.estimators.base import NeighborDetector
from shiftod.estimators.input.checks import check_k
from shiftod.estimators.input.encodings import encoding_for
from shiftod.estimators.input.memory import check_memory
from shiftod.estimators.workspace import Workspace


class SharedSearch:
    """Data searched once, at the largest k."""

    def __init__(self, X: Any, ks: Iterable[Any], metric: str, threads: int, kept_per_k: int = 0) -> None:
        encoding = encoding_for(metric, threads)
        rows = encoding.fit(X, None)
        self.ks = [check_k(k, len(rows)) for k in ks]
        if not self.ks:
            raise InputError("There is no k to sweep. Pass at least one, as in range(2, 101).")
        check_memory(rows, max(self.ks), results=kept_per_k * len(self.ks))
        reference, self._inverse = DistinctPoints.of(encoding.space, rows)
        self._survey = Survey(reference, max(self.ks))
        self._survey.rows  # noqa: B018 - search now, on all cores, and not inside the first k's thread

    def workspace(self, k: int) -> Workspace:
        """Where the detectors with this k share their shifts."""
        return Workspace(self._survey, k)

    def scores(self, detector: NeighborDetector, work: Workspace) -> Floats:
        """What `decision_scores_` would be after a fit with the workspace's k."""
        return detector.score_points(work).take(self._inverse)
