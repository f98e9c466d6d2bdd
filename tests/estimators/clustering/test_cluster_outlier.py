import naive
import numpy as np
import pytest
from samples import sample

from shiftod import ClusterOutlier, centroid_index
from shiftod.datasets import load


def test_a_first_stage_that_cannot_succeed_ends():
    with pytest.raises(ValueError, match="first stage found under 3 clusters"):
        ClusterOutlier(3, random_state=0).fit([[0]] * 1000 + [[1], [2]])


def test_cluster_outlier_names_the_outliers_of_xor():
    data = load("noisy_xor")
    found = ClusterOutlier(4, random_state=0).fit(data.X)
    assert centroid_index(found.cluster_centers_, data.centroids()) == 0
    assert (found.labels_[data.is_outlier] < 0).mean() > 0.75
    assert (found.labels_[~data.is_outlier] < 0).mean() < 0.03


def test_the_qualities_follow_the_papers_formulas():
    X = load("xor").with_outliers(3).X
    found, cube = ClusterOutlier(4, random_state=0).fit(X), (X - X.min(axis=0)) / np.ptp(X, axis=0)
    outliers, clusters = cube[found.labels_ < 0], [cube[found.labels_ == at] for at in range(4)]
    centroids = np.array([rows.mean(axis=0) for rows in clusters])
    spreads = [np.linalg.norm(rows - rows.mean(axis=0), axis=1) for rows in clusters]
    cp, radii = np.array([each.mean() for each in spreads]), np.array([each.max() for each in spreads])
    away = naive.distances(outliers, centroids)
    d1 = np.maximum(away - radii, 0) / (cp + 1) + cp / (cp + 1) * away
    d2 = naive.distances(centroids, centroids) / np.add.outer(cp, cp)
    d3 = naive.distances(outliers, outliers)
    np.testing.assert_allclose(found.compactness_, cp)
    np.testing.assert_allclose(found.cluster_quality_, (d1.sum(axis=0) + d2.sum(axis=0)) / cp)
    np.testing.assert_allclose(found.outlier_quality_, d3.sum(axis=1) / (len(outliers) - 1) + d1.mean(axis=1))


def test_both_stopping_rules():
    X = load("noisy_xor").X
    assert ClusterOutlier(4, max_iter=2, random_state=0).fit(X).n_iter_ == 2
    assert 2 < ClusterOutlier(4, max_iter=1000, random_state=0).fit(X).n_iter_ < 1000


@pytest.mark.parametrize("name", ["s1", "a1"])
def test_cluster_outlier_keeps_the_true_clusters_among_outliers(data_folder, name):
    sets = [load(name).with_outliers(8, seed) for seed in range(9)]
    fits = [ClusterOutlier(len(data.centroids()), random_state=0).fit(data.X) for data in sets]
    assert np.median([centroid_index(fit.cluster_centers_, sets[0].centroids()) for fit in fits]) <= 1


@pytest.mark.parametrize(("large", "small"), [(3, 3), (900, 100)])
def test_cluster_outlier_finds_a_small_cluster_that_stands_apart(large, small):
    X = sample("gaussian", large + small, 2) + 30 * (np.arange(large + small) >= large)[:, None]
    assert centroid_index(ClusterOutlier(2, random_state=0).fit(X).cluster_centers_, [[0, 0], [30, 30]]) == 0
