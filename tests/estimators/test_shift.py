import naive
import numpy as np
import pandas as pd
import pytest
from samples import col, sample
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shiftod import MOD, ShiftFilter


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
