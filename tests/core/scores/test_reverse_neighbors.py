import naive
import numpy as np
import pytest
from samples import sample

from shiftod.core.metrics.edit_distance import StringSpace, pool_strings
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.norms import EUCLIDEAN
from shiftod.core.scores.reverse_neighbors import count_reverse_neighbors


@pytest.mark.parametrize("n_queries", [1, 100])
@pytest.mark.parametrize(("width", "use_tiles"), [(2, False), (40, True)])
def test_vectors_are_counted_with_their_copies(width, use_tiles, n_queries):
    reference, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, 2), sample("duplicates", 6000, width))
    assert reference.index.planned(9).use_tiles == use_tiles
    distances = naive.distances(sample("gaussian", n_queries, width, seed=1), reference.points)
    radii = distances[0] * np.random.default_rng(0).choice([0.9, 1], len(reference))
    found = count_reverse_neighbors(reference, radii, 9, sample("gaussian", n_queries, width, seed=1))
    np.testing.assert_array_equal(found, (distances <= radii) @ reference.counts)


@pytest.mark.parametrize("n_queries", [1, 60])
def test_strings_are_counted_with_their_copies(n_queries):
    rng = np.random.default_rng(0)
    strings = ["".join(rng.choice(list("abc"), size)) for size in rng.integers(0, 7, 200 + n_queries)]
    reference, _ = DistinctPoints.of(StringSpace(2), pool_strings(strings[:200]))
    radii = rng.integers(0, 5, len(reference)).astype(float)
    distances = naive.distances(strings[200:], sorted(set(strings[:200])), "levenshtein")
    found = count_reverse_neighbors(reference, radii, 9, pool_strings(strings[200:]))
    np.testing.assert_array_equal(found, (distances <= radii) @ reference.counts)
