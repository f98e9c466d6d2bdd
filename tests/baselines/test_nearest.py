import pickle

import naive
import numpy as np
import pytest
from pyod.models import knn, lof
from samples import col, sample

from shiftod.baselines import KNN, LOF, ODIN


@pytest.mark.parametrize(("ours", "theirs"), [(KNN, knn.KNN), (LOF, lof.LOF)])
@pytest.mark.parametrize(("width", "metric"), [(2, "euclidean"), (8, "manhattan"), (60, "euclidean")])
def test_scores_equal_pyods_without_ties(ours, theirs, width, metric):
    X, new = sample("gaussian", 500, width), sample("gaussian", 40, width)
    first, second = (kind(n_neighbors=12, metric=metric).fit(X) for kind in (ours, theirs))
    np.testing.assert_allclose(first.decision_scores_, second.decision_scores_, rtol=1e-8)
    np.testing.assert_allclose(first.decision_function(new), second.decision_function(new), rtol=1e-8)


def test_lof_is_not_fooled_by_stacked_duplicates():
    scores = LOF(n_neighbors=3).fit(col([0, 0, 0, 0, 0.1, 1, 2, 3, 50])).decision_scores_
    assert np.isfinite(scores).all()
    assert scores.argmax() == 8


def test_lof_keeps_each_values_score_when_rows_are_reversed():
    X = col(range(1, 8))
    np.testing.assert_array_equal(LOF(3).fit(X).decision_scores_, LOF(3).fit(X[::-1]).decision_scores_[::-1])


def test_equal_rows_share_their_in_degree():
    assert ODIN(n_neighbors=1).fit(col([5, 5, 5, 9])).decision_scores_.tolist() == [-4 / 3] * 3 + [0]


@pytest.mark.parametrize(("shape", "width"), [("tenths", 2), ("heavy_tails", 3), ("duplicates", 5), ("gaussian", 40)])
@pytest.mark.parametrize("count", [1, 300])
def test_odin_counts_the_rows_that_reach_a_new_one(shape, width, count):
    X, new = sample(shape, 1500, width), sample(shape, 300, width, seed=1)[:count] + 0.05
    expected, detector = naive.odin(X, 9, queries=new), ODIN(9).fit(X)
    np.testing.assert_array_equal(detector.decision_function(new), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(detector)).decision_function(new), expected)
