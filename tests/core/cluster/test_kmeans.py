import naive
import numpy as np
import pytest
from samples import sample

from shiftod.core.cluster.kmeans import build_weighted_tree, take_steps
from shiftod.core.cluster.random_swap import random_swap
from shiftod.core.neighbors.unique_rows import collapse_rows


def weighted_tree(X):
    points, _, counts = collapse_rows(X)
    return build_weighted_tree(points, counts, 1)


@pytest.mark.parametrize("shape", ["gaussian", "duplicates", "offset", "far_clusters", "line"])
@pytest.mark.parametrize("width", [1, 2, 7, 40])
def test_a_step_equals_its_twin(shape, width):
    X = sample(shape, 1500, width)
    centroids = X[:12] + 0.01 * sample("gaussian", 12, width)
    expected, error = naive.kmeans_step(X, centroids)
    assert take_steps(weighted_tree(X), centroids, 1) == pytest.approx(error, rel=1e-6)
    np.testing.assert_allclose(centroids, expected, rtol=1e-13, atol=1e-9)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("width", [2, 9])
def test_swaps_equal_their_twin(threads, width):
    X, rng = (
        sample("heavy_tails", 3000, width).clip(-50, 50) + sample("gaussian", 3000, width),
        np.random.default_rng(0),
    )
    moved, targets = rng.integers(15, size=60), rng.choice(X, 60)
    found = random_swap(weighted_tree(X), X[:15], moved, targets, np.arange(len(targets)), threads)
    np.testing.assert_allclose(found, naive.random_swap(X, X[:15], moved, targets), atol=1e-9)
