import numpy as np
import pytest
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.mcd import MCD
from samples import sample
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from shiftod.baselines import Adapter


@pytest.mark.parametrize(
    "detector", [IForest(random_state=0), MCD(random_state=0), IsolationForest(random_state=0), LocalOutlierFactor()]
)
def test_outliers_score_highest_in_any_order_of_rows(detector):
    X, order = sample("gaussian", 200, 3), np.random.default_rng(0).permutation(200)
    X[11] = 9
    scores = Adapter(detector).fit(X).decision_scores_
    assert scores.argmax() == 11
    np.testing.assert_array_equal(Adapter(detector).fit(X[order]).decision_scores_, scores[order])


def test_a_fitted_row_is_not_its_own_neighbour():
    adapter = Adapter(KNN(n_neighbors=1)).fit([[0], [1], [3], [10]])
    assert adapter.decision_function([[10], [14], [0]]).tolist() == [7, 4, 1]


def test_a_sample_is_fitted_and_every_row_scored():
    adapter = Adapter(KNN(n_neighbors=1), max_rows=50).fit(sample("gaussian", 300, 2))
    assert (len(adapter.detector_.decision_scores_), len(adapter.decision_scores_)) == (50, 300)
    assert adapter.decision_scores_.min() > 0  # no sampled row is its own neighbour


def test_a_detector_without_scores_is_told_what_to_add():
    class Silent:
        def fit(self, X):
            return self

    with pytest.raises(ValueError, match="decision_scores_"):
        Adapter(Silent()).fit([[0], [1]])
