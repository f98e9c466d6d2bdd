import numpy as np
import pytest
from samples import sample

from shiftod import ClusterOutlier, RandomSwap
from shiftod.baselines import ORC

every_clusterer = pytest.mark.parametrize("kind", [RandomSwap, ClusterOutlier, ORC])


@every_clusterer
def test_order_of_rows_and_threads_change_nothing(kind):
    X = sample("tenths", 6000, 3)
    first, second = kind(7, random_state=1, n_jobs=1), kind(7, random_state=1, n_jobs=3)
    np.testing.assert_array_equal(first.fit_predict(X), second.fit_predict(X[::-1])[::-1])
    np.testing.assert_array_equal(first.cluster_centers_, second.cluster_centers_)


@every_clusterer
def test_more_clusters_than_distinct_rows_is_an_error(kind):
    with pytest.raises(ValueError, match="n_clusters=3 is more than the 2 distinct rows"):
        kind(3).fit([[0], [0], [1], [1]])


@every_clusterer
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("copies", [1, 30])
def test_clusters_of_equal_points_divide_by_no_zero(kind, copies):
    found = kind(3, random_state=0).fit(np.repeat([[0, 7], [5, 7], [9, 7]], copies, axis=0))
    assert sorted(found.cluster_centers_[:, 0]) == pytest.approx([0, 5, 9])
    assert np.isfinite(getattr(found, "cluster_quality_", 0)).all()
