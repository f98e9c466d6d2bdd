"""The work that detectors with the same k can share."""

import time
from collections import defaultdict

from shiftod.core.neighbors.survey import Survey
from shiftod.core.scores.shifting import Center, Shifts


class Workspace:
    """A survey, a k, and the shifts made so far."""

    def __init__(self, survey: Survey, k: int) -> None:
        self.survey, self.k, self.reference = survey, k, survey.reference
        self._shifts: dict[Center, Shifts] = {}
        self.shift_seconds: dict[str, float] = defaultdict(float)

    def shifts(self, center: Center, n_iter: int) -> Shifts:
        """The points after `n_iter` shifts. Ask for the fewest first, and no shift is made twice."""
        started = time.perf_counter()
        if center not in self._shifts or len(self._shifts[center].references) > n_iter:
            self._shifts[center] = Shifts(self.survey, self.k, center)
        self._shifts[center].advance(n_iter)
        self.shift_seconds[center] += time.perf_counter() - started
        return self._shifts[center]
