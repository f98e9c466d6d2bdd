import naive
import numpy as np
import pytest
from pyod.models import abod
from samples import sample

from shiftod.baselines import ABOD, NC, QUE


@pytest.mark.parametrize("width", [2, 10, 50])
def test_abod_equals_pyods_without_ties(width):
    X, new = sample("gaussian", 150, width), sample("gaussian", 10, width)
    ours, theirs = ABOD(n_neighbors=8).fit(X), abod.ABOD(n_neighbors=8).fit(X)
    np.testing.assert_allclose(ours.decision_scores_, theirs.decision_scores_, rtol=1e-9)
    np.testing.assert_allclose(ours.decision_function(new), theirs.decision_function(new), rtol=1e-9)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_abod_is_finite_on_duplicates(scale):
    X = np.array([(0, 0)] * 4 + [(1, 0), (0, 1), (1, 1), (2, 1), (9, 9)]) * scale
    scores = ABOD(n_neighbors=3).fit(X).decision_scores_
    assert np.isfinite(scores).all()
    assert scores.argmax() == 8


@pytest.mark.parametrize(("width", "k"), [(3, 40), (19, 20), (20, 20), (60, 33)])
def test_nc_equals_its_twin_in_both_forms(width, k):
    X = sample("gaussian", 150, width)
    np.testing.assert_array_equal(NC(k).fit(X).decision_scores_, naive.nc(X, k))


@pytest.mark.parametrize("kind", [QUE, ABOD])
@pytest.mark.parametrize("scale", [1e-200, 1e-80, 1e85, 1e200])
def test_powers_keep_their_order_at_any_scale(kind, scale):
    X = sample("gaussian", 60, 3)
    np.testing.assert_array_equal(
        kind(contamination=0.1).fit_predict(X * scale), kind(contamination=0.1).fit_predict(X)
    )
