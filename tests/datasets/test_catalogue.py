import naive
import numpy as np
import pytest
from samples import sample
from sklearn.preprocessing import minmax_scale, scale

from shiftod.core.scaling import rescale
from shiftod.datasets import CATALOGUE, Dataset, load
from shiftod.datasets.downloads import sources
from shiftod.datasets.generators import COUNTRIES, make_countries
from shiftod.errors import NotApplicableError


@pytest.mark.parametrize(
    ("name", "shape", "n_outliers"),
    [
        ("kddcup99", (48_105, 38), 200),
        ("stamps", (340, 9), 31),
        ("pageblocks", (5393, 10), 510),
        ("pima", (768, 8), 268),
        ("arrhythmia", (450, 259), 206),
        ("parkinson", (195, 22), 147),
        ("s1", (5000, 2), 0),
        ("birch2", (100_000, 2), 0),
    ],
)
def test_sets_have_their_published_sizes(data_folder, name, shape, n_outliers):
    data = load(name)
    assert (data.X.shape, data.is_outlier.sum()) == (shape, n_outliers)


def test_every_file_has_a_source():
    assert {file for entry in CATALOGUE.values() for file in entry.files} <= set(sources())


@pytest.mark.parametrize("name", ["breast_cancer", "wine", "digits"])
def test_bundled_sets_keep_ten_outliers(name):
    assert load(name).is_outlier.sum() == 10


def test_added_outliers_follow_the_papers_model():
    clean = load("xor")
    assert np.bincount(clean.clusters).tolist() == [750, 750, 250, 250]
    noisy = clean.with_outliers(128, seed=3)
    added, mean = noisy.X[noisy.is_outlier], clean.X.mean(axis=0)
    assert len(added) == 2560
    np.testing.assert_allclose(np.abs(added - mean).max(axis=0) / np.abs(clean.X - mean).max(axis=0), 2, rtol=0.01)
    assert noisy.digest() == clean.with_outliers(128, seed=3).digest() != clean.with_outliers(128, seed=4).digest()


def test_true_outliers_are_drawn_whatever_the_order_of_rows():
    X, labels = sample("gaussian", 130, 2), np.arange(130) < 30
    first, second = Dataset(X, labels).with_outliers(10), Dataset(X[::-1], labels[::-1]).with_outliers(10)
    assert first.is_outlier.sum() == 10
    np.testing.assert_array_equal(first.X[first.is_outlier], second.X[second.is_outlier])
    with pytest.raises(NotApplicableError, match="takes 31 outliers; the set has 30"):
        Dataset(X, labels).with_outliers(31)


@pytest.mark.parametrize(("scaling", "peer"), [("standard", scale), ("minmax", minmax_scale)])
def test_scaling_agrees_with_scikit_learn_in_any_order(scaling, peer):
    X = np.column_stack((sample("gaussian", 10, 2), np.full(10, 0.1), np.arange(10) == 9))
    scaled = rescale(X, scaling)
    np.testing.assert_allclose(scaled, peer(X), atol=1e-12)
    np.testing.assert_array_equal(rescale(X[::-1], scaling), scaled[::-1])
    assert not scaled[:, 2].any()


def test_countries_are_misspelt_on_three_tenths_of_their_length():
    X, clusters = make_countries(seed=1)
    shares = [
        naive.edit_distance(word, COUNTRIES[at]) / len(COUNTRIES[at]) for word, at in zip(X, clusters, strict=True)
    ]
    assert (len(X), len(set(clusters))) == (2400, 48)
    assert 0.24 < np.mean(shares) <= 0.31
    noisy = load("countries", 1).with_outliers(12.5)
    assert noisy.is_outlier.sum() == 300
    assert set("".join(noisy.X[noisy.is_outlier])) <= set("".join(COUNTRIES))
