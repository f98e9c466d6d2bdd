import numpy as np
import pytest
from samples import col, sample

from shiftod.baselines import KNN
from shiftod.estimators.thresholds import find_threshold


def test_a_tie_at_the_cut_is_flagged_whole():
    labels = KNN(n_neighbors=1, contamination=0.1).fit_predict(col([0, 1, 2, 3, 4, 5, 6, 7, 100, -93]))
    assert labels.tolist() == [0] * 8 + [1, 1]


@pytest.mark.parametrize(("share", "count"), [(0.75, 75), (0.07, 7), (0.29, 29), (1e-6, 1), (0.9999, 99)])
def test_a_share_flags_that_many_but_never_the_lowest(share, count):
    scores = np.random.default_rng(0).permutation(100).astype(float)
    assert (scores > find_threshold(scores, share)).sum() == count


def test_sd_and_2t_follow_their_definitions():
    scores = np.abs(sample("heavy_tails", 500, 1).ravel())
    first = scores.mean() + 3 * scores.std()
    rest = scores[scores <= first]
    assert find_threshold(scores, "sd") == pytest.approx(first)
    assert find_threshold(scores, "2t") == pytest.approx(rest.mean() + 3 * rest.std())
