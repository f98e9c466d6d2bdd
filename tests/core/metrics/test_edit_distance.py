import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from shiftod import kneighbors
from shiftod.core.metrics.edit_distance import StringSpace, pool_strings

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
