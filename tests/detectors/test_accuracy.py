import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from shiftod.detectors.accuracy import ranking_metrics


@pytest.mark.parametrize("levels", [2, 7, 10**9])
@pytest.mark.parametrize("share", [0.02, 0.3, 0.8])
def test_metrics_equal_scikit_learns(levels, share):
    rng = np.random.default_rng(levels)
    labels = rng.random(500) < share
    scores = rng.integers(0, levels, 500) + labels * (levels // 3) * 1.0
    found = ranking_metrics(scores, labels)
    assert found["auc"] == pytest.approx(roc_auc_score(labels, scores))
    assert found["average_precision"] == pytest.approx(average_precision_score(labels, scores))
    false_alarms, recalls, _ = roc_curve(labels, scores, drop_intermediate=False)
    at_half_recall = np.frombuffer(found["curves"], "<f2")[19]
    assert at_half_recall == pytest.approx(false_alarms[recalls >= 0.5][0], abs=1e-3)


def test_precision_at_n_shares_a_tie_evenly():
    found = ranking_metrics(np.array([9.0, 5, 5, 5, 5, 1]), np.array([1, 1, 0, 0, 0, 0], bool))
    assert found["precision_at_n"] == (1 + 1 / 4) / 2


def test_one_class_has_no_auc():
    assert "auc" not in ranking_metrics(np.arange(3.0), np.zeros(3, bool))
