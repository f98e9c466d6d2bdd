import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from shiftod import kneighbors
from shiftod.core.metrics.edit_distance import StringSpace, pool_strings
from shiftod.core.neighbors.distinct import DistinctPoints

ALPHABETS = {"dna": "acgt", "emoji": "a😀🦆\U0010ffff\0\ud800", "wide": "".join(map(chr, range(0x4E00, 0x4E00 + 700)))}
LENGTHS = {
    "short": range(12),
    "edges": [0, 1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 300],
    "one_word": [15, 16],
}


def random_strings(alphabet, lengths, n, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(alphabet[at] for at in rng.integers(len(alphabet), size=size)) for size in rng.choice(lengths, n)]


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("lengths", LENGTHS)
@pytest.mark.parametrize("k", [1, 10, 299])
def test_neighbours_equal_rapidfuzzs(alphabet, lengths, k):
    strings = random_strings(ALPHABETS[alphabet], LENGTHS[lengths], 300)
    matrix = cdist(strings, strings, scorer=Levenshtein.distance).astype(float)
    np.fill_diagonal(matrix, np.inf)
    ranks = np.unique(np.array(strings, object), return_inverse=True)[1]
    expected = np.array([np.lexsort((ranks, row))[:k] for row in matrix])
    distances, indices = kneighbors(strings, k, "levenshtein")
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, expected, axis=1))


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_pairs_from_different_alphabets_equal_rapidfuzzs(alphabet):
    left, right = (
        random_strings("acg", LENGTHS["edges"], 200),
        random_strings(ALPHABETS[alphabet], LENGTHS["edges"], 200, 1),
    )
    found = StringSpace(1).distances(pool_strings(left), pool_strings(right))
    assert found.tolist() == list(map(Levenshtein.distance, left, right))


@pytest.mark.parametrize("length", [255, 256, 257, 32_767])
def test_no_counter_overflows(length):
    assert kneighbors(["a" * length, ""], 1, "levenshtein")[0].ravel().tolist() == [length, length]


def test_accents_are_composed_first():
    assert kneighbors(["caf\u00e9", "cafe\u0301", "tea"], 1, "levenshtein")[0].ravel().tolist() == [0, 0, 4]


def variants(n, length, seed=0):
    """Strings a few insertions and deletions apart, whose best paths run along the edge of a narrow band."""
    rng, (original,) = np.random.default_rng(seed), random_strings("abcdefgh", [length], 1, seed)
    cuts = rng.integers(7, size=(n, 4))
    return ["x" * head + original[start : length - stop] + "y" * tail for head, start, stop, tail in cuts]


@pytest.mark.parametrize("k", [1, 5])
def test_the_band_loses_no_neighbour(k):
    strings = sorted(set(variants(900, 60)))
    matrix = cdist(strings, strings, scorer=Levenshtein.distance)
    expected = matrix.argsort(axis=1, kind="stable")[:, 1 : k + 1]
    distances, indices = kneighbors(strings, k, "levenshtein")
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, expected, axis=1))


@pytest.mark.parametrize(
    ("n_strings", "n_sets", "k", "lengths"),
    [
        pytest.param(600, 700, 9, range(40), id="few strings"),
        pytest.param(2500, 4500, 3, range(6, 12), id="many strings"),
        pytest.param(400, 2, 300, range(20), id="sets wider than the lanes"),
        pytest.param(50, 10, 30, range(1700, 1800), id="several calls"),
        pytest.param(20, 5, 1, range(9), id="one member"),
    ],
)
def test_distances_within_sets_equal_rapidfuzzs(n_strings, n_sets, k, lengths):
    strings, rng = random_strings("abcdefgh", lengths, n_strings), np.random.default_rng(0)
    members = rng.integers(n_strings, size=(n_sets, k), dtype=np.int32)
    is_used = np.arange(k) <= rng.integers(k, size=(n_sets, 1))
    weights = rng.integers(1, 5, members.shape, np.int32) * is_used
    among = cdist(strings, strings, scorer=Levenshtein.distance)[members[:, :, None], members[:, None, :]]
    space, points = StringSpace(2), pool_strings(strings)
    np.testing.assert_array_equal(space.distances_among(points, members), among)
    sums = space.distance_sums(points, members, weights)
    np.testing.assert_array_equal(sums[is_used], (among * weights[:, None, :]).sum(axis=2)[is_used])


def test_ties_go_by_value_among_more_points_than_a_lane_can_number():
    strings = [f"{number:05}" for number in range(70_000)]
    queries = sorted(set(random_strings("0123456789", [4, 6], 40)))
    matrix, found = cdist(queries, strings, scorer=Levenshtein.distance), np.empty((len(queries), 12), int)
    index = StringSpace(1).index(pool_strings(strings))
    index.search(12, lambda rows, graph: found.__setitem__(rows, graph.neighbors), pool_strings(queries))
    np.testing.assert_array_equal(found, matrix.argsort(axis=1, kind="stable")[:, :12])


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_that_share_out_the_points_find_the_same(threads):
    points, queries = (pool_strings(sorted(set(random_strings("ab", range(150, 200), n, n)))) for n in (200, 150))
    for asked in None, queries:
        alone, shared = (
            DistinctPoints.of(StringSpace(count), points)[0].distinct_graph(7, asked) for count in (1, threads)
        )
        np.testing.assert_array_equal(shared, alone)
