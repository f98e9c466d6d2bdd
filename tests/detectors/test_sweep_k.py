import numpy as np
import pytest
from pyod.models import iforest, knn, lof
from samples import sample
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from shiftod import MOD, AutoShift, baselines, sweep_k
from shiftod.baselines import Adapter
from shiftod.estimators.base import NeighborDetector

X, KS = sample("gaussian", 120, 3), [3, 9]


class MeanDistance(NeighborDetector):
    def score_points(self, work):
        return work.survey.rows.distances.mean(axis=1)


class Plain:
    def __init__(self, k=1):
        self.k = k

    def fit(self, X):
        self.decision_scores_ = X[:, 0] ** self.k


@pytest.mark.parametrize(
    ("given", "name", "at"),
    [
        ("mod", "mod", lambda k: MOD(k, n_iter=2)),
        (MOD, "MOD", lambda k: MOD(k, n_iter=2)),
        (MOD(50, n_iter=1, metric="manhattan"), "MOD", lambda k: MOD(k, n_iter=1, metric="manhattan")),
        (MeanDistance, "MeanDistance", MeanDistance),
        ("knn100", "knn100", baselines.KNN),
        ("auto", "auto", lambda _: AutoShift()),
        ("iforest", "iforest", lambda _: Adapter(iforest.IForest(random_state=0))),
        ("pyod.models.lof.LOF", "pyod.models.lof.LOF", lambda k: Adapter(lof.LOF(k))),
        (knn.KNN(method="mean"), "KNN", lambda k: Adapter(knn.KNN(n_neighbors=k, method="mean"))),
        (Adapter(LocalOutlierFactor()), "Adapter", lambda k: Adapter(LocalOutlierFactor(k))),
        (
            make_pipeline(MinMaxScaler(), lof.LOF()),
            "Pipeline",
            lambda k: Adapter(make_pipeline(MinMaxScaler(), lof.LOF(k))),
        ),
        (Plain(), "Plain", lambda k: Adapter(Plain(k))),
    ],
)
def test_any_detector_equals_its_own_fits(given, name, at):
    np.testing.assert_array_equal(sweep_k(X, given, KS, n_iter=2)[name], [at(k).fit(X).decision_scores_ for k in KS])


def test_every_detector_gets_a_key_of_its_own():
    assert list(sweep_k(X, [knn.KNN, baselines.KNN, MOD(), MOD(n_iter=1), "lof", "lof"], KS)) == [
        *("pyod.models.knn.KNN", "shiftod.baselines.nearest.KNN", "MOD", "MOD #2", "lof")
    ]
    assert list(sweep_k(X, {"once": MOD(n_iter=1), "plain": "mod"}, KS)) == ["once", "plain"]


@pytest.mark.parametrize(
    ("detector", "settings", "message"),
    [
        ("modd", {}, "Did you mean 'mod'"),
        ("iforest", {"metric": "cosine"}, "metric='cosine'"),
        ("random_swap", {}, "gives no outlier scores"),
        ("iforest", {"ks": []}, "no k to sweep"),
        ("pyod_knn", {"ks": [120]}, "k=120"),
    ],
)
def test_what_cannot_be_swept_is_refused(detector, settings, message):
    with pytest.raises(ValueError, match=message):
        sweep_k(X, detector, **{"ks": KS} | settings)
