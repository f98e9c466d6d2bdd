import numpy as np
import pytest
from samples import SHAPES, sample

from shiftod.core.neighbors.unique_rows import collapse_rows


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [1, 4])
def test_collapsing_equals_numpys(shape, width):
    X = sample(shape, 3000, width) * np.random.default_rng(0).choice([-1, 1], (3000, 1))
    points, inverse, counts = collapse_rows(X)
    np.testing.assert_array_equal(counts, np.bincount(inverse))
    np.testing.assert_array_equal(points, np.unique(X + 0.0, axis=0))
    np.testing.assert_array_equal(points[inverse], X)


@pytest.mark.parametrize("shape", ["tenths", "duplicates", "offset", "binary"])
def test_collapsing_in_pieces_equals_numpys(shape):
    X = sample(shape, 300_000, 2)
    points, inverse, counts = collapse_rows(X, threads=2)
    expected, expected_counts = np.unique(X.view(complex), return_counts=True)
    np.testing.assert_array_equal(points.view(complex).ravel(), expected)
    np.testing.assert_array_equal(counts, expected_counts)
    np.testing.assert_array_equal(points[inverse], X)
