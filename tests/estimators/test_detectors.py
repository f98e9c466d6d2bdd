"""What holds for every detector that searches for neighbours."""

import pickle
import tracemalloc

import naive
import numpy as np
import pandas as pd
import pytest
from samples import SHAPES, col, sample
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shiftod import MOD, ShiftFilter, sweep_k
from shiftod.detectors.sweep_k import DETECTORS

every_detector = pytest.mark.parametrize("name", DETECTORS)


def scores(name, X, k=5, **settings):
    return DETECTORS[name](n_neighbors=k, **settings).fit(X).decision_scores_


@every_detector
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("width", "metric"), [(1, "euclidean"), (2, "euclidean"), (3, "manhattan"), (17, "euclidean"), (300, "euclidean")]
)
def test_scores_equal_the_twins(name, shape, width, metric):
    X = sample(shape, 60, width)
    # From far away all angles are alike, and their variance cancels in the twin as well.
    rtol = 1e-5 if (name, shape) == ("abod", "heavy_tails") else 1e-11
    if name == "abod" and shape in ("huge", "tiny"):
        X = X / np.abs(X).max() ** 0.5  # its fourth power has to be a float
    np.testing.assert_allclose(scores(name, X, 7, metric=metric), naive.scores(name, X, 7, metric), rtol=rtol)


@every_detector
@pytest.mark.parametrize("shape", ["gaussian", "grid", "duplicates"])
def test_new_rows_equal_the_twins(name, shape):
    X, new = sample(shape, 90, 3), sample(shape, 70, 3, seed=1) + 0.5
    found = DETECTORS[name](n_neighbors=6).fit(X).decision_function(new)
    np.testing.assert_allclose(found, naive.scores(name, X, 6, queries=new), rtol=1e-12)


@every_detector
@pytest.mark.parametrize(("shape", "width"), [("grid", 4), ("tenths", 2), ("binary", 40), ("gaussian", 30)])
def test_order_of_rows_and_threads_change_no_bit(name, shape, width):
    X, order = sample(shape, 1500, width), np.random.default_rng(0).permutation(1500)
    first, second = DETECTORS[name](n_jobs=1).fit(X), DETECTORS[name](n_jobs=3).fit(X[order])
    np.testing.assert_array_equal(first.decision_scores_[order], second.decision_scores_)
    assert first.threshold_ == second.threshold_


@pytest.mark.parametrize(("shape", "width"), [("grid", 3), ("tenths", 2), ("duplicates", 5), ("gaussian", 40)])
def test_a_sweep_equals_separate_fits(shape, width):
    X, ks = sample(shape, 600, width), [40, 2, 11, 100]
    for name, swept in sweep_k(X, DETECTORS, ks).items():
        np.testing.assert_array_equal(swept, [scores(name, X, k) for k in ks])


@every_detector
def test_fitted_rows_keep_their_results_in_any_batch(name):
    X = sample("tenths", 200, 2)
    detector = DETECTORS[name](contamination=0.1)
    labels = detector.fit_predict(X)
    np.testing.assert_array_equal(detector.predict(X), labels)
    mixed = detector.decision_function(np.vstack([X[:5] + 0.013, X[5:9]]))
    np.testing.assert_array_equal(mixed[5:], detector.decision_scores_[5:9])
    assert mixed[0] == detector.decision_function(X[:1] + 0.013)[0]


@every_detector
@pytest.mark.parametrize("constant", [7, 0.1, 1e299])
def test_a_constant_column_changes_no_score(name, constant):
    X = sample("tenths", 100, 2)
    np.testing.assert_array_equal(scores(name, np.insert(X, 1, constant, axis=1)), scores(name, X))


@pytest.mark.parametrize("name", [name for name in DETECTORS if name != "abod"])
@pytest.mark.parametrize("power", [-900, 900])
def test_extreme_scales_change_only_the_units(name, power):
    X = sample("gaussian", 100, 3)
    plain, scaled = DETECTORS[name]().fit(X), DETECTORS[name]().fit(np.ldexp(X, power))
    in_units = name[:3] in ("mod", "dod", "knn")
    np.testing.assert_array_equal(scaled.decision_scores_, np.ldexp(plain.decision_scores_, power * in_units))
    np.testing.assert_array_equal(scaled.labels_, plain.labels_)
    np.testing.assert_array_equal(scaled.predict(np.ldexp(X * 2, power)), plain.predict(X * 2))


@every_detector
def test_equal_rows_score_alike_and_are_not_flagged(name):
    detector = DETECTORS[name](contamination=0.1).fit(np.full((50_000, 3), 0.1))
    assert np.isfinite(detector.decision_scores_).all()
    assert np.ptp(detector.decision_scores_) == 0
    assert not detector.labels_.any()
    assert np.isfinite(detector.decision_function([[1, 2, 3]])).all()


@every_detector
def test_a_detector_survives_pickling_and_changes_to_its_input(name):
    X, new = sample("gaussian", 300, 3), sample("gaussian", 9, 3)
    detector = DETECTORS[name]().fit(X)
    expected = detector.decision_function(new)
    X[:] = 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(detector)).decision_function(new), expected)


@pytest.mark.parametrize(
    ("offset", "dtype"), [(1.7e9, float), (2**22, np.float32), (17 * 10**17, np.int64), (2**63, np.uint64), (245, "u1")]
)
@pytest.mark.parametrize("frame", [False, True])
def test_large_offsets_cancel_exactly(offset, dtype, frame):
    X = np.zeros((4, 16), dtype)
    X[:, 0] = [offset + step for step in (0, 1, 3, 10)]
    X = pd.DataFrame(X).astype({1: float}) if frame else X
    detector = DETECTORS["knn"](n_neighbors=1).fit(X)
    assert detector.decision_scores_.tolist() == detector.decision_function(X).tolist() == [1, 1, 2, 7]


@pytest.mark.parametrize("center", ["mean", "medoid"])
def test_the_filter_equals_its_twin(center):
    X, new = sample("tenths", 150, 2), sample("gaussian", 20, 2)
    shifter = ShiftFilter(n_neighbors=8, center=center)
    np.testing.assert_array_equal(shifter.fit_transform(X), naive.shift(X, 8, 3, center))
    np.testing.assert_array_equal(shifter.transform(X), shifter.shifted_)
    np.testing.assert_array_equal(shifter.transform(new), naive.shift(X, 8, 3, center, queries=new))


def test_shifted_rows_are_in_the_users_units():
    X = col([0, 1, 2, 9]) * 2.0**700
    np.testing.assert_array_equal(MOD(2, 1).fit(X).shifted_, col([1.5, 1, 0.5, 1.5]) * 2.0**700)


def test_detectors_work_in_a_pipeline_of_frames():
    frame = pd.DataFrame(sample("gaussian", 100, 2), columns=["a", "b"])
    frame.loc[17, "b"] = 40
    cleaned = make_pipeline(StandardScaler(), ShiftFilter()).set_output(transform="pandas").fit_transform(frame)
    assert list(cleaned.columns) == ["a", "b"]
    assert make_pipeline(StandardScaler(), MOD(contamination=0.01)).fit_predict(frame).nonzero()[0].tolist() == [17]


def test_a_refit_frees_the_older_fit_first():
    X, detector = sample("gaussian", 100_000, 2), MOD(n_jobs=1)
    detector.fit(X[:500])  # compiling allocates too
    tracemalloc.start()
    peaks = []
    for _ in range(2):
        tracemalloc.reset_peak()
        detector.fit(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
