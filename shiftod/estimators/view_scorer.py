"""The part of AutoShift that scores rows in one view, that is, under one scaling of the columns."""

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.norms import EUCLIDEAN
from shiftod.core.scores.transforms import View

TOLERANCE = 1e-9  # distances that differ by less are the same but for rounding


class ViewScorer:
    """Scores a row by its mean distance to its k nearest reference rows, on a scale that all views share."""

    def __init__(self, view: View, reference: Floats, k: int, threads: int) -> None:
        self.view, self.k = view, max(1, min(k, len(reference) - 1))
        self.reference, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, threads), view(reference))

    def mean_distances(self, rows: Floats) -> Floats:
        """Each row's mean distance to its k nearest reference rows. A reference row is not its own neighbour."""
        means = np.empty(len(rows))

        def average(places: Ints, found: Graph) -> None:
            left_out = np.where(found.distances[:, 0] < TOLERANCE, 0, found.distances[:, -1])
            means[places] = (found.distances.sum(axis=1) - left_out) / self.k

        self.reference.visit(self.k + 1, average, self.view(rows))
        return means

    def calibrate(self, rows: Floats) -> None:
        """Take the scale of the scores from these rows, and keep theirs as `calibration_scores`."""
        means = self.mean_distances(rows)
        self.median = np.median(means)
        self.deviation = np.abs(means - self.median).mean() + TOLERANCE
        self.calibration_scores = self.standardized(means)

    def standardized(self, means: Floats) -> Floats:
        """Turn mean distances into scores. The asinh keeps any one view from outvoting the rest."""
        gaps = means - self.median
        gaps[np.abs(gaps) < TOLERANCE * self.median] = 0  # where all are alike, rounding would be blown up
        return np.arcsinh(gaps / self.deviation)
