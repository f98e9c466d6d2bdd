"""The classic detectors on the k-nearest-neighbour graph. See `NeighborDetector` for their parameters."""

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints
from shiftod.core.neighbors.survey import Survey
from shiftod.core.scores.density import in_degrees, mean_reach, outlier_factors
from shiftod.core.scores.reverse_neighbors import count_reaching
from shiftod.estimators.base import NeighborDetector
from shiftod.estimators.workspace import Workspace


class KNN(NeighborDetector):
    """The distance to the k-th neighbour (Ramaswamy, Rastogi and Shim, 2000).

    >>> KNN(n_neighbors=1).fit([[0], [1], [3], [10]]).decision_scores_
    array([1., 1., 2., 7.])
    """

    _rereads_search = False

    def score_points(self, work: Workspace) -> Floats:
        return work.survey.kth_distances(work.k) * work.reference.space.unit

    def score_queries(self, survey: Survey) -> Floats:
        return survey.kth_distances(self.n_neighbors_) * survey.reference.space.unit


class LOF(NeighborDetector):
    """Local outlier factor (Breunig, Kriegel, Ng and Sander, 2000).

    The neighbours are the k nearest distinct rows, and averages count every copy. This keeps
    scores finite among duplicates, with no epsilon. Without duplicates it is the usual LOF.
    """

    def score_points(self, work: Workspace) -> Floats:
        if len(work.reference) == 1:
            return np.ones(1)
        graph, counts = work.survey.distinct_rows, work.reference.counts
        k = min(work.k, graph.neighbors.shape[1])
        self._radii = graph.distances[:, k - 1].copy()
        reach = mean_reach(graph, k, counts, counts - 1, self._radii)
        # Only a precomputed matrix that is no metric can put distinct points at distance 0.
        reach = np.maximum(reach, max(reach.min(where=reach > 0, initial=reach.max() or 1), 1e-290))
        self._densities = 1 / reach
        return outlier_factors(graph.neighbors, k, counts, counts - 1, self._densities, reach)

    def score_queries(self, survey: Survey) -> Floats:
        graph: Graph = survey.distinct_rows
        if len(survey.reference) == 1:  # no density to compare with: anything else is as odd as can be
            return np.full(len(survey.points), np.finfo(float).max)
        k, counts = graph.neighbors.shape[1], survey.reference.counts
        copies: Ints = np.zeros(len(survey.points), np.int32)
        reach = mean_reach(graph, k, counts, copies, self._radii)
        return outlier_factors(graph.neighbors, k, counts, copies, self._densities, reach)


class ODIN(NeighborDetector):
    """Minus the number of rows that have a row as a neighbour (Hautamäki, Kärkkäinen and Fränti, 2004).

    Equal rows share their count evenly. For a new row, it counts the fitted rows that have it
    within their k-th distance.

    >>> ODIN(n_neighbors=1).fit([[5], [5], [7], [20]]).decision_scores_
    array([-1.5, -1.5, -1. ,  0. ])
    """

    def score_points(self, work: Workspace) -> Floats:
        self._radii = work.survey.kth_distances(work.k)
        return -in_degrees(work.survey.rows.neighbors, work.k, work.reference.counts) / work.reference.counts

    def score_queries(self, survey: Survey) -> Floats:
        return 0.0 - count_reaching(survey.reference, self._radii, self.n_neighbors_, survey.points)
