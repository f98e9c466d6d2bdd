import naive
import numpy as np
import pytest
from samples import sample

from shiftod.baselines import QUE


@pytest.mark.parametrize("shape", ["gaussian", "duplicates", "binary", "heavy_tails", "huge", "tiny"])
@pytest.mark.parametrize("width", [1, 6, 120, 400])
def test_que_equals_its_twin_in_any_order(shape, width):
    X, new = np.insert(sample(shape, 100, width), 0, 7, axis=1), np.insert(sample(shape, 9, width, 1), 0, 7, axis=1)
    detector = QUE().fit(X)
    np.testing.assert_allclose(detector.decision_scores_, naive.que(X, X), rtol=1e-8)
    np.testing.assert_allclose(detector.decision_function(new), naive.que(X, new), rtol=1e-8)
    np.testing.assert_array_equal(QUE().fit(X[::-1]).decision_function(X), detector.decision_scores_)


@pytest.mark.parametrize("width", [3, 400])
def test_que_counts_another_value_in_a_constant_column(width):
    X = np.insert(sample("gaussian", 100, width), 1, 7, axis=1)
    detector, new = QUE().fit(X), X[:1] + 1e6 * (np.arange(width + 1) == 1)
    variances = np.linalg.eigvalsh(np.cov(np.delete(X, 1, axis=1).T))
    expected = detector.decision_scores_[0] + 1e12 / np.exp(4 * variances / variances.max()).sum()
    assert detector.decision_function(new)[0] == pytest.approx(expected, rel=1e-11)
    assert QUE().fit(np.zeros((5, 2))).predict([[0, 0], [0, 1]]).tolist() == [0, 1]


def test_que_on_equal_rows_flags_nothing():
    assert not QUE().fit(np.full((50, 2), 0.1)).decision_scores_.any()
