import naive
import numpy as np
import pytest
from samples import sample

from shiftod import RandomSwap, centroid_index
from shiftod.datasets import load


@pytest.mark.parametrize("name", ["s1", "s4", "a3", "unbalance"])
def test_random_swap_finds_every_true_cluster(data_folder, name):
    data = load(name)
    found = RandomSwap(len(data.centroids()), random_state=0).fit(data.X)
    assert centroid_index(found.cluster_centers_, data.centroids()) == 0


def test_labels_centres_and_inertia_agree():
    X = sample("duplicates", 500, 5)
    found = RandomSwap(6, 50, random_state=0).fit(X)
    distances = naive.distances(X, found.cluster_centers_)
    np.testing.assert_array_equal(found.labels_, distances.argmin(axis=1))
    np.testing.assert_array_equal(found.predict(X), found.labels_)
    np.testing.assert_allclose(found.cluster_centers_, [X[found.labels_ == at].mean(axis=0) for at in range(6)])
    assert found.inertia_ == pytest.approx((distances.min(axis=1) ** 2).sum())
