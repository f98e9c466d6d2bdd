import numpy as np
import pytest
from samples import SHAPES, sample
from scipy.spatial.distance import cdist

from shiftod.core.scores.mean_distance import MOST_REFERENCE_ROWS, as_panels, mean_distances


def naive_means(reference, queries, k, tolerance):
    distances = np.sort(cdist(queries, reference), axis=1)
    return (distances[:, :k].sum(axis=1) + (distances[:, 0] < tolerance) * distances[:, k]) / k


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("count", "width", "k"), [(5, 1, 4), (37, 3, 1), (512, 20, 153), (MOST_REFERENCE_ROWS, 2, 2047)]
)
def test_the_means_are_the_twins_in_any_order_of_the_rows(shape, count, width, k):
    reference = sample(shape, count, width)
    queries = np.vstack((reference[:4], sample(shape, 21, width, seed=1)))
    means = mean_distances(as_panels(reference), queries, k, 1e-100, 2)
    np.testing.assert_allclose(means, naive_means(reference, queries, k, 1e-100), rtol=1e-12)
    np.testing.assert_array_equal(mean_distances(as_panels(reference[::-1]), queries, k, 1e-100, 1), means)


def test_panels_are_laid_out_alike_on_every_processor_as_they_are_pickled():
    np.testing.assert_array_equal(as_panels(np.arange(64.0).reshape(32, 2))[1, 0], np.arange(32, 64, 2))
