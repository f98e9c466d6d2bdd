"""Data that one float32 frame cannot resolve must still be searched exactly, and at about the usual cost."""

import naive
import numpy as np
import pytest

from shiftod.core.arrays import Graph
from shiftod.core.neighbors.unique_rows import collapse_rows
from shiftod.core.norms import EUCLIDEAN, MANHATTAN
from shiftod.core.vector_search.frames import STRIP
from shiftod.core.vector_search.tree import build_tree
from shiftod.core.vector_search.tree_search import search_tree


def with_stand_ins(value):
    def spoil(X, rng):
        X[rng.integers(0, len(X), len(X) // 200), 0] = value
        return X

    return spoil


SPOILERS = {
    "stand-ins of 1e9": with_stand_ins(1e9),
    "stand-ins of -3e38": with_stand_ins(-3e38),
    "stand-ins of -1e140": with_stand_ins(-1e140),
    "nested scales": lambda X, rng: X * 1e-35 ** rng.integers(0, 4, (len(X), 1)),
    "tight clumps": lambda X, rng: X * 1e-9 + X[rng.integers(0, len(X) // 12, len(X))],
    "squares that underflow": lambda X, rng: X * np.where(rng.random((len(X), 1)) < 0.2, 1e-170, 1),
}


def gaussian(count, spoiler=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 2))
    return collapse_rows(SPOILERS[spoiler](X, rng) if spoiler else X)[0]


def search(points, k, norm):
    """The graph in the order of the points, and the number of strips."""
    tree, found = build_tree(points, 1), Graph.empty(len(points), k)
    rows = tree.order[: len(points)]
    strips = search_tree(tree, points, points, rows, tree.starts, True, norm, found)
    return [part[rows.argsort()] for part in found], strips


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize(("k", "norm", "metric"), [(5, EUCLIDEAN, "euclidean"), (30, MANHATTAN, "manhattan")])
def test_mixed_scales_give_the_twins_bits(spoiler, k, norm, metric):
    points = gaussian(1500, spoiler)
    for found, expected in zip(search(points, k, norm)[0], naive.kneighbors(points, k, metric), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("spoiler", [name for name in SPOILERS if "underflow" not in name])
def test_mixed_scales_do_not_make_the_walk_quadratic(spoiler):
    assert search(gaussian(40_000, spoiler), 10, EUCLIDEAN)[1] < 10 * search(gaussian(40_000), 10, EUCLIDEAN)[1]


@pytest.mark.parametrize(("norm", "metric"), [(EUCLIDEAN, "euclidean"), (MANHATTAN, "manhattan")])
def test_new_rows_far_from_all_points_are_exact_and_skip_most(norm, metric):
    points, queries = gaussian(40_000), gaussian(20) + np.array([0, 1e9])
    found, rows = Graph.empty(len(queries), 10), np.arange(len(queries), dtype=np.int32)
    strips = search_tree(build_tree(points, 1), points, queries, rows, np.arange(len(rows) + 1), False, norm, found)
    for part, expected in zip(found, naive.kneighbors(points, 10, metric, queries=queries), strict=True):
        np.testing.assert_array_equal(part, expected)
    assert strips * STRIP < len(queries) * len(points) / 4
