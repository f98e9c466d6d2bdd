"""A hook sees the same in a fit, in a shared search and in a study, however naively it is written."""

from typing import ClassVar

import naive
import numpy as np
import pandas as pd
import pytest
from estimators.registry import NEIGHBOR_DETECTORS, every_neighbor_detector, make
from samples import sample
from sklearn.metrics import roc_auc_score

from shiftod import MOD, AutoShift, ShiftFilter
from shiftod.baselines import KNN
from shiftod.datasets import load
from shiftod.estimators.base import NeighborDetector
from shiftod.estimators.shared_search import SharedSearch
from shiftod.experiments import sweep

GRAPHS, ARRAYS = ["rows", "distinct_rows"], ["points", "reference_points", "counts"]


class Naive(NeighborDetector):
    """It cuts nothing to k, and trusts both names of k."""

    def score_points(self, work):
        return self.score_queries(work.survey)

    def score_queries(self, survey):
        return list(survey.rows.distances.sum(axis=1) / self.n_neighbors_)


class Vandal(Naive):
    def score_queries(self, survey):
        scores = super().score_queries(survey)
        for array in [*survey.rows, *survey.distinct_rows, survey.points, survey.reference_points, survey.counts]:
            array[:] = 0
        return scores

    def score_points(self, work):
        scores = super().score_points(work)
        work.k = work.survey.k = 1
        return scores


class Spy(NeighborDetector):
    seen: ClassVar[list] = []

    def score_points(self, work):
        survey = work.survey
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        arrays = [array for name in GRAPHS for array in getattr(survey, name)] + [getattr(survey, n) for n in ARRAYS]
        self.seen.append([public, work.k, arrays, [(array.dtype, array.flags.c_contiguous) for array in arrays]])
        return np.zeros(len(survey.points))


def shared_scores(X, detectors, k, metric="euclidean"):
    search = SharedSearch(X, [k, 3 * k], metric, threads=2)
    work = search.workspace(k)
    return [search.scores(detector, work) for detector in detectors]


@pytest.mark.parametrize("scale", [1, 2.0**-700, 2.0**700])
@pytest.mark.parametrize("shape", ["gaussian", "duplicates"])
def test_a_naive_hook_gets_k_neighbours_in_the_users_units(shape, scale):
    X, new = sample(shape, 100, 3), sample("gaussian", 9, 3)
    expected, detector = naive.kneighbors(X, 6)[0].mean(axis=1) * scale, Naive(6).fit(X * scale)
    np.testing.assert_allclose(detector.decision_scores_, expected)
    np.testing.assert_array_equal(shared_scores(X * scale, [Naive()], 6)[0], detector.decision_scores_)
    np.testing.assert_allclose(
        detector.decision_function(new * scale), naive.kneighbors(X, 6, queries=new)[0].mean(axis=1) * scale
    )


FEW_POINTS = np.arange(40.0)[:, None] % 3
INPUTS = {
    "frame": (pd.DataFrame(sample("grid", 60, 2), columns=["a", "b"]), "manhattan"),
    "fewer points than k": (FEW_POINTS.tolist(), "euclidean"),
    "cosine": (sample("gaussian", 60, 3), "cosine"),
    "strings": (pd.DataFrame({"word": [f"{number**3:b}" for number in range(30)] * 2}), "levenshtein"),
    "matrix": (naive.distances(FEW_POINTS, FEW_POINTS), "precomputed"),
}


@pytest.mark.parametrize("case", INPUTS)
def test_a_hook_sees_the_same_attributes_and_arrays(case):
    X, metric = INPUTS[case]
    Spy(5, metric).fit(X)
    shared_scores(X, [Spy(metric=metric)], 5, metric)
    np.testing.assert_equal(Spy.seen.pop(), Spy.seen.pop())


def test_the_ids_in_a_graph_index_the_reference_points():
    X = np.array([[9.0], [0], [0], [2]]) * 2.0**700
    Spy(2).fit(X)
    distances, neighbors, _, _, points, reference, counts = Spy.seen.pop()[2]
    assert (reference.tolist(), counts.tolist()) == (X[[1, 3, 0]].tolist(), [2, 1, 1])
    np.testing.assert_array_equal(np.abs(reference[neighbors, 0] - points), distances)


@pytest.mark.parametrize("shape", ["gaussian", "duplicates"])
def test_a_hook_that_writes_spoils_nothing(shape):
    X, new = sample(shape, 300, 2), sample("gaussian", 9, 2)
    X[7] = 40
    vandal = Vandal(10).fit(X)
    assert vandal.labels_.nonzero()[0].tolist() == [7]
    np.testing.assert_array_equal(vandal.decision_function(new), Naive(10).fit(X).decision_function(new))
    others = [Naive(10), *(make(name, n_neighbors=10) for name in NEIGHBOR_DETECTORS)]
    for other, scores in zip(others, shared_scores(X, [Vandal(), *others], 10)[1:], strict=True):
        np.testing.assert_array_equal(scores, other.fit(X).decision_scores_)


def test_a_study_scores_naive_hooks_as_a_fit_does():
    data, cells = load("wine"), sweep(dataset="wine", detector=[Vandal, Naive], k=[2, 40])
    expected = [roc_auc_score(data.is_outlier, naive.kneighbors(data.scaled(), k)[0].mean(axis=1)) for k in cells["k"]]
    assert len(set(expected)) == 2
    np.testing.assert_allclose(cells["auc"], expected)


def test_scoring_leaves_the_detector_as_it_was():
    class Logging(Naive):
        def score_points(self, work):
            self.log.append(work.k)
            return super().score_points(work)

    detector = Logging()
    detector.log = []
    shared_scores(sample("gaussian", 20, 2), [detector], 3)
    assert vars(detector) == vars(Logging()) | {"log": []}


def test_a_subclass_of_ours_can_build_on_both_hooks():
    class Doubled(KNN):
        def score_points(self, work):
            return 2 * super().score_points(work)

        def score_queries(self, survey):
            return 2 * super().score_queries(survey)

    assert Doubled(1).fit([[0], [1], [3]]).decision_function([[0], [3], [8]]).tolist() == [2, 4, 10]


@every_neighbor_detector
def test_the_hook_for_new_rows_may_be_called_on_the_fitted_survey(name):
    class Both(NEIGHBOR_DETECTORS[name]):
        def score_points(self, work):
            return super().score_points(work) + self.score_queries(work.survey)

    X = sample("duplicates", 200, 2)
    np.testing.assert_array_equal(shared_scores(X, [Both()], 5)[0], Both(n_neighbors=5).fit(X).decision_scores_)


def test_only_a_neighbour_detector_with_our_fit_can_share():
    class Rescaling(Naive):
        def fit(self, X, y=None):
            return super().fit(X / X.std(axis=0))

    estimators = [MOD(), Naive(), Rescaling(), AutoShift(), ShiftFilter(), MOD, None]
    assert [SharedSearch.can_share(estimator) for estimator in estimators] == [True, True] + [False] * 5


def test_a_detector_with_another_metric_is_refused():
    with pytest.raises(ValueError, match="cosine"):
        shared_scores(sample("gaussian", 20, 2), [KNN(metric="cosine")], 3)
