import naive
import numpy as np
import pytest
from samples import SHAPES, sample

from shiftod import kneighbors
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.core.norms import EUCLIDEAN, MANHATTAN
from shiftod.core.vector_search.index import SearchPlan, VectorIndex


def assert_same_graph(found, expected):
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.fixture(params=[False, True], ids=["tree", "tiles"])
def forced_path(request, monkeypatch):
    monkeypatch.setattr(VectorIndex, "plan", lambda self, k: SearchPlan(request.param, len(self.points)))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("width", "k"), [(1, 7), (2, 30), (3, 1), (9, 100), (40, 16), (300, 5)])
def test_each_path_gives_the_twins_bits(forced_path, shape, width, k):
    X = sample(shape, 400, width)
    assert_same_graph(kneighbors(X, k), naive.kneighbors(X, k))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [1, 5, 70])
def test_manhattan_gives_the_twins_bits(forced_path, shape, width):
    X = sample(shape, 400, width)
    assert_same_graph(kneighbors(X, 12, "manhattan"), naive.kneighbors(X, 12, "manhattan"))


@pytest.mark.parametrize("n", [2, 3, 31, 32, 33, 65, 300])
def test_every_other_row_can_be_a_neighbour(forced_path, n):
    X = sample("tenths", n, 3)
    assert_same_graph(kneighbors(X, n - 1), naive.kneighbors(X, n - 1))


@pytest.mark.parametrize("shape", ["gaussian", "grid", "heavy_tails"])
@pytest.mark.parametrize("reach", [1, 1e30])
def test_new_rows_give_the_twins_bits(forced_path, shape, reach):
    reference, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, 2), sample(shape, 500, 6))
    queries = sample(shape, 200, 6, seed=1) * reach
    assert_same_graph(reference.distinct_graph(9, queries), naive.kneighbors(reference.points, 9, queries=queries))


def test_a_large_set_agrees_with_scipy():
    from scipy.spatial import KDTree

    X = sample("heavy_tails", 40_000, 2)
    np.testing.assert_allclose(kneighbors(X, 10)[0], KDTree(X).query(X, 11)[0][:, 1:], rtol=1e-14)


@pytest.mark.parametrize(("shape", "use_tiles"), [("gaussian", True), ("line", False), ("far_clusters", False)])
def test_the_path_follows_the_data_and_not_its_width(shape, use_tiles):
    points = collapse_rows(sample(shape, 5000, 50))[0]
    assert VectorIndex(points, EUCLIDEAN, 1).plan(30).use_tiles == use_tiles


@pytest.mark.parametrize("k", [62, 63, 64, 130, 260, 599])
@pytest.mark.parametrize("shape", ["gaussian", "tenths"])
def test_lists_of_several_blocks_are_sorted(forced_path, shape, k):
    X = sample(shape, 600, 3)
    assert_same_graph(kneighbors(X, k), naive.kneighbors(X, k))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_clusters_give_the_twins_bits(forced_path, metric):
    X = sample("gaussian", 1500, 12) + 6 * sample("grid", 8, 12)[np.arange(1500) % 8]
    assert_same_graph(kneighbors(X, 20, metric), naive.kneighbors(X, 20, metric))


@pytest.mark.parametrize("step", [1, 0.1])
def test_long_runs_of_ties_keep_the_tie_rule(forced_path, step):
    X = sample("grid", 900, 14) // 2 * step + step * 7
    assert_same_graph(kneighbors(X, 400), naive.kneighbors(X, 400))


@pytest.mark.parametrize("shape", ["gaussian", "tenths", "far_clusters", "heavy_tails"])
@pytest.mark.parametrize(("width", "k", "norm"), [(2, 30, EUCLIDEAN), (7, 15, MANHATTAN), (20, 3, EUCLIDEAN)])
def test_a_search_without_distances_finds_the_same_neighbours(forced_path, shape, width, k, norm):
    reference, _ = DistinctPoints.of(VectorSpace(norm, 2), sample(shape, 900, width))
    for queries in None, sample(shape, 300, width, seed=1):
        expected = reference.distinct_graph(k, queries).neighbors
        neighbors = np.full_like(expected, -1)
        reference.visit_distinct(k, lambda ids, found, out=neighbors: out.__setitem__(ids, found[1]), queries, False)
        np.testing.assert_array_equal(neighbors, expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_more_ties_than_a_sieve_holds_keep_the_tie_rule(forced_path, metric):
    shell = np.random.default_rng(0).choice([-1.0, 1.0], (2600, 24))
    X = np.vstack((np.zeros((1, 24)), shell))
    assert_same_graph(kneighbors(X, 2, metric), naive.kneighbors(X, 2, metric))
