"""Frames of Polars and PyArrow are read as those of pandas are."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import sample

from shiftod import DOD, MOD, AutoShift, RandomSwap, kneighbors
from shiftod.baselines import KNN

SIZES = [0.5, 0.5, 0.5, 0.5]
RUNS = [MOD().fit, AutoShift().fit, RandomSwap(2).fit, lambda X: kneighbors(X, 1)]
DAYS = [dt.date(2020, 1, day) for day in (1, 2, 3, 9)]


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "pyarrow"])
def frame(request):
    return request.param


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        [dt.datetime(2020, 1, 1, hour) for hour in range(4)],
        [dt.datetime(2020, 1, 1, hour, tzinfo=dt.UTC) for hour in range(4)],
        [dt.timedelta(hours) for hours in range(4)],
        [dt.time(hour) for hour in range(4)],
    ],
)
def test_dates_and_times_are_refused(frame, run, cells):
    for columns in {"size": SIZES, "when": cells}, {"when": cells}:
        with pytest.raises(ValueError, match="row 0, column 'when'"):
            run(frame(columns))


@pytest.mark.parametrize(
    "X",
    [
        pa.table({"when": pa.array(DAYS).dictionary_encode()}),
        pd.DataFrame({"when": pd.to_datetime(DAYS)}, dtype="category"),
    ],
)
def test_dates_kept_as_categories_are_refused(X):
    with pytest.raises(ValueError, match="row 0, column 'when'"):
        MOD().fit(X)


@pytest.mark.parametrize(("start", "kind"), [(2**62, np.int64), (-(2**62), np.int64), (2**63, np.uint64)])
def test_long_integers_stay_exact_beside_floats(frame, start, kind):
    X, new = (
        frame({"size": SIZES, "id": np.array([start + step for step in steps], kind)})
        for steps in ([0, 1, 3, 10], [2, 4, 11, 30])
    )
    detector = KNN(n_neighbors=1).fit(X)
    assert detector.decision_scores_.tolist() == kneighbors(X, 1)[0].ravel().tolist() == [1, 1, 2, 7]
    assert detector.decision_function(new).tolist() == [1, 1, 1, 20]


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize(
    "cells", [[1, 2, None, 4], [1.5, 2.5, None, 4.5], [True, False, None, True], ["1", "2", "x", "4"]]
)
def test_a_bad_cell_is_located(frame, run, cells):
    with pytest.raises(ValueError, match="row 2, column 'b'"):
        run(frame({"a": SIZES, "b": cells}))


def test_numbers_of_mixed_types_keep_their_values(frame):
    columns = {
        "flag": [True, False, True, True],
        "price": [Decimal(text) for text in ("0.25", "1.50", "3.00", "9.75")],
        "count": np.array([2**24 + 1, 2**24, 2**24 + 3, 2**24 + 7], np.int32),
        "share": np.array([0.5, 0.25, 1, 2], np.float32),
    }
    X = np.column_stack([[float(cell) for cell in cells] for cells in columns.values()])
    np.testing.assert_array_equal(kneighbors(frame(columns), 2)[0], kneighbors(X, 2)[0])


def test_columns_keep_their_names_and_order(frame):
    a, b = sample("gaussian", 50, 2).T.copy()
    detector = MOD().fit(frame({"a": a, "b": b}))
    assert detector.explain(frame({"a": [0.0], "b": [40.0]}))[0].startswith("b 40")
    with pytest.raises(ValueError, match=r"\['b', 'a'\].*\['a', 'b'\]"):
        detector.predict(frame({"b": b, "a": a}))
    with pytest.raises(ValueError, match="feature names"):
        detector.predict(frame({"a": a, "c": b}))


def test_a_column_of_strings_is_scored(frame):
    names = ["denmark"] * 20 + ["finland"] * 20 + ["xq7#zzkw"]
    assert DOD(metric="levenshtein").fit_predict(frame({"name": names})).nonzero()[0].tolist() == [40]
    with pytest.raises(ValueError, match="row 1"):
        DOD(metric="levenshtein").fit(frame({"name": ["a", None, "b"]}))


def test_a_lazy_frame_is_refused():
    with pytest.raises(ValueError, match="Collect it first"):
        MOD().fit(pl.LazyFrame({"a": SIZES}))
