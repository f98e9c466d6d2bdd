import naive
import numpy as np
import pytest
from samples import SHAPES, sample

from shiftod import kneighbors
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.norms import EUCLIDEAN, MANHATTAN
from shiftod.core.vector_search import code_search, codes, index
from shiftod.core.vector_search.code_index import CodeIndex, try_codes
from shiftod.core.vector_search.tiles import choose_downcast


def assert_same_graph(found, expected):
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_array_equal(found[1], expected[1])


def decaying(n, width):
    """Rows whose spread falls from axis to axis, as that of embeddings does."""
    return sample("gaussian", n, width) * 0.97 ** np.arange(width) @ np.linalg.qr(sample("gaussian", width, width))[0]


@pytest.fixture(params=[False, True], ids=["every column", "projected"])
def forced_codes(request, monkeypatch):
    def always(points, k, norm, threads):
        downcast = choose_downcast(points, np.ptp(points, axis=0).max())
        axes = codes.leading_axes(points, downcast, points.shape[1] // 2) if request.param else None
        return CodeIndex(points, downcast, axes, norm, threads)

    monkeypatch.setattr(index, "try_codes", always)
    monkeypatch.setattr(index, "_FEW_POINTS", 0)
    monkeypatch.setattr(codes, "_LEAST_SHARE", 0)
    monkeypatch.setattr(code_search, "_STRETCH", 7)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("width", "k"), [(5, 3), (37, 24), (140, 2)])
def test_codes_give_the_twins_bits(forced_codes, shape, width, k):
    X = sample(shape, 251, width)
    assert_same_graph(kneighbors(X, k), naive.kneighbors(X, k))


def test_the_largest_sums_fit_their_halves(forced_codes):
    rng = np.random.default_rng(0)
    signs = np.repeat([[1.0] * 256, [-1.0] * 256, [1.0, -1.0] * 128, [-1.0, 1.0] * 128], 40, axis=0)
    spikes = np.repeat(np.eye(128, 256)[:40] + np.eye(128, 256, 1)[:40], 2, axis=0) * np.tile([[9], [-9]], (40, 1))
    X = np.vstack([signs, spikes]) * rng.normal(1, 0.01, (240, 256))
    assert_same_graph(kneighbors(X, 5), naive.kneighbors(X, 5))


def test_codes_give_the_trees_bits_under_the_cosine_distance(forced_codes, monkeypatch):
    X = decaying(250, 50)
    found = kneighbors(X, 6, "cosine")
    monkeypatch.undo()
    assert_same_graph(found, kneighbors(X, 6, "cosine"))


@pytest.mark.parametrize("reach", [1e-9, 1, 1e4, 1e30])
def test_new_rows_give_the_twins_bits(forced_codes, reach):
    reference, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, 2), decaying(400, 20))
    queries = sample("gaussian", 53, 20) * reach
    assert_same_graph(reference.distinct_graph(4, queries), naive.kneighbors(reference.points, 4, queries=queries))


def test_embeddings_are_projected_and_need_no_tree():
    embedded = index.VectorIndex(decaying(4000, 256), EUCLIDEAN, 2)
    embedded.search(10, lambda rows, found: None)
    assert embedded.planned(10).codes.axes is not None
    assert embedded.planned(10).codes.probe(10)[0] < 40
    assert "tree" not in vars(embedded)


def test_data_with_no_structure_is_not_projected():
    assert try_codes(sample("gaussian", 8000, 192), 5, EUCLIDEAN, 2).axes is None


@pytest.mark.parametrize(("shape", "norm"), [("line", EUCLIDEAN), ("far_clusters", EUCLIDEAN), ("gaussian", MANHATTAN)])
def test_codes_are_left_where_they_would_not_help(shape, norm):
    assert try_codes(sample(shape, 3000, 128), 5, norm, 1) is None
