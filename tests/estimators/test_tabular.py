import numpy as np
import pytest
from samples import sample

from shiftod.estimators.tabular import TableDetector


class FarFromMean(TableDetector):
    def fit_points(self, points, counts):
        self.mean_ = np.average(points, axis=0, weights=counts)
        return self.score_queries(points)

    def score_queries(self, queries):
        return np.linalg.norm(queries - self.mean_, axis=1)


class InPlace(FarFromMean):
    def fit_points(self, points, counts):
        scores = super().fit_points(points, counts)
        counts[:] = 0
        return scores

    def score_queries(self, queries):
        scores = super().score_queries(queries)
        queries[:] = 0
        return scores


def test_a_hook_that_writes_spoils_neither_the_threshold_nor_the_input():
    X = sample("duplicates", 300, 2)
    X[7] = 40
    new = np.vstack([X[:9], X[:9] + 1])
    detector = InPlace().fit(X)
    assert detector.labels_.nonzero()[0].tolist() == [7]
    np.testing.assert_allclose(detector.decision_function(new), np.linalg.norm(new - X.mean(axis=0), axis=1))


def test_a_hook_must_give_a_score_for_each_point():
    class ForEachRow(FarFromMean):
        def fit_points(self, points, counts):
            return np.zeros(counts.sum())

    with pytest.raises(ValueError, match=r"ForEachRow must give 2 scores, one a point, not \(3,\)"):
        ForEachRow().fit([[0], [0], [1]])
