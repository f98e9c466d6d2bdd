import pickle

import numpy as np
import pytest
from samples import SHAPES, sample
from scipy.stats import spearmanr
from sklearn.metrics import f1_score

from shiftod import AutoShift
from shiftod.datasets import catalogue, load
from shiftod.errors import DownloadError
from shiftod.experiments import reproduce


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "width"), [(2, 1), (40, 90), (9000, 4)])
def test_order_and_threads_change_no_bit(shape, n, width):
    X = sample(shape, max(n, 5), width)[:n]
    first, second = AutoShift(n_jobs=1).fit(X), AutoShift(n_jobs=3).fit(X[::-1])
    assert np.isfinite(first.decision_scores_).all()
    np.testing.assert_array_equal(first.decision_scores_, second.decision_scores_[::-1])
    np.testing.assert_array_equal(second.predict(X), first.labels_)


@pytest.mark.parametrize("shape", ["gaussian", "heavy_tails", "tenths"])
def test_units_hardly_matter(shape):
    X = sample(shape, 3000, 4)
    first, second = AutoShift().fit(X), AutoShift().fit(X * [1e-6, 1.8, 1000, 1e40] + [0, 32, 5, 0])
    assert spearmanr(first.decision_scores_, second.decision_scores_)[0] >= 0.99


def test_a_constant_column_changes_no_score():
    X = sample("gaussian", 300, 2)
    np.testing.assert_array_equal(
        AutoShift().fit(np.insert(X, 1, 7, 1)).decision_scores_, AutoShift().fit(X).decision_scores_
    )


def test_equal_rows_are_not_flagged():
    assert not AutoShift().fit(np.full((50_000, 2), 0.1)).labels_.any()


def test_new_rows_are_scored_and_explained():
    X = sample("gaussian", 500, 3) * [1, 1000, 1]
    detector, new = pickle.loads(pickle.dumps(AutoShift().fit(X))), [[0, 0, 0], [0, 900, 30]]
    assert detector.predict(new).tolist() == [0, 1]
    assert detector.explain(new)[1].startswith("x2 30, similar rows")
    assert detector.explain()[:5] == detector.explain(X[:5])


def test_a_tight_group_of_outliers_cannot_vouch_for_itself():
    X = sample("gaussian", 1000, 5)
    X[:120] = X[:120] * 0.01 + 4
    assert (AutoShift().fit(X).decision_scores_.argsort()[-150:] < 120).sum() == 120


def test_added_outliers_are_flagged(data_folder):
    sets = [
        load(name).with_outliers(percent) for name in ("s1", "s2", "a1", "a3", "unbalance") for percent in (1, 4, 16)
    ]
    assert np.mean([f1_score(data.is_outlier, AutoShift().fit_predict(data.X)) for data in sets]) >= 0.85


def test_the_leaderboard_goes_on_without_sets_that_cannot_be_had(monkeypatch):
    def offline(name):
        raise DownloadError(name)

    monkeypatch.setattr(catalogue, "fetch", offline)
    lines = reproduce("leaderboard", "dataset=adbench_musk,wine,breast_cancer", "detector=auto,knn100,hbos")
    summary = lines[lines["table"] == "leaderboard"].pivot(index="row", columns="column", values="ours")
    assert (summary["sets"].tolist(), summary["mean_rank"].sum()) == ([2, 2, 2], 6)
