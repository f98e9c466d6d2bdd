"""Bad input gets an error that names the cause and the place."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from estimators.registry import DETECTORS, NEIGHBOR_DETECTORS, lack_of, make
from samples import sample
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from shiftod import MOD, AutoShift, ClusterOutlier, RandomSwap, ShiftFilter, kneighbors, sweep_k
from shiftod.baselines import ORC

SEARCHERS = [*NEIGHBOR_DETECTORS.values(), ShiftFilter]
ESTIMATORS = [partial(make, name) for name in DETECTORS if not lack_of(name)]
ESTIMATORS += [ShiftFilter, partial(RandomSwap, n_swaps=20), ClusterOutlier, partial(ORC, n_rounds=1)]
PYOD_SIGNS = {
    "check_outliers_train": "wants -1 and 1 from predict, and lower scores for outliers; PyOD has 1 and 0, and higher",
    "check_outliers_fit_predict": "wants -1 and 1 from fit_predict; PyOD has 1 and 0",
}


@parametrize_with_checks([kind() for kind in ESTIMATORS], expected_failed_checks=lambda _: PYOD_SIGNS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_check_of_column_names(kind):
    check_dataframe_column_names_consistency("estimator", kind())


@pytest.mark.parametrize(
    "run", [MOD().fit, AutoShift().fit, lambda X: kneighbors(X, 2), lambda X: sweep_k(X, "knn", [2])]
)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, None, "12..5", pd.NA, 1e308, 1e290])
def test_a_bad_cell_is_located(run, bad):
    X = sample("gaussian", 10, 3).astype(object)
    X[4, 2] = X[7, 0] = bad
    with pytest.raises(ValueError, match="row 4, column 2"):
        run(X)
    with pytest.raises(ValueError, match="row 4, column 'c'"):
        run(pd.DataFrame(X, columns=list("abc")))


def test_a_masked_cell_is_a_gap():
    with pytest.raises(ValueError, match="row 1, column 0"):
        MOD().fit(np.ma.masked_equal([[1], [-999], [3]], -999))


@pytest.mark.parametrize("kind", SEARCHERS)
@pytest.mark.parametrize(("n", "k", "message"), [(4, 4, "k=4.*=4"), (1, "auto", "k=1.*=1"), (0, 3, "k=3.*=0")])
def test_too_few_rows_name_k_and_n(kind, n, k, message):
    with pytest.raises(ValueError, match=message):
        kind(n_neighbors=k).fit(np.zeros((n, 2)))


@pytest.mark.parametrize(
    "setting",
    [
        {"n_neighbors": 0},
        {"n_neighbors": 2.5},
        {"n_neighbors": True},
        {"n_iter": 0},
        {"metric": "euclid"},
        {"contamination": 1.0},
        {"contamination": "3sd"},
        {"n_jobs": 0},
    ],
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        MOD(**setting).fit(sample("gaussian", 20, 2))


def test_reordered_columns_are_named():
    frame = pd.DataFrame(sample("gaussian", 20, 2), columns=["a", "b"])
    with pytest.raises(ValueError, match=r"\['b', 'a'\].*\['a', 'b'\]"):
        MOD().fit(frame).predict(frame[["b", "a"]])


def test_an_unknown_detector_gets_a_hint():
    with pytest.raises(ValueError, match="Did you mean 'mod_plus'"):
        sweep_k([[1], [2]], ["modplus"], [1])


def test_reordered_columns_are_refused_whatever_their_labels():
    frame = pd.DataFrame(sample("gaussian", 20, 3))
    with pytest.raises(ValueError, match=r"\[2, 1, 0\]"):
        MOD().fit(frame).predict(frame[[2, 1, 0]])


def test_dates_are_not_taken_for_numbers():
    with pytest.raises(ValueError, match="dates or times at row 0, column 'day'"):
        MOD().fit(pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None, "2020-01-03"])}))


def test_long_integers_stay_exact_in_lists_and_spare_short_ones():
    assert kneighbors([[2**60 + step, 0.5] for step in (0, 1, 3, 10)], 1)[0].ravel().tolist() == [1, 1, 2, 7]
    assert kneighbors(np.array([[0], [1], [3], [2**60], [2**61], [2**62]]), 1)[0][:3, 0].tolist() == [1, 1, 2]
