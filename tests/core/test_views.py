import numpy as np
import pytest
from samples import sample
from scipy.stats import norm, rankdata

from shiftod.core.scaling import sorted_columns
from shiftod.core.views import NormalScores


@pytest.mark.parametrize("shape", ["gaussian", "tenths", "binary"])
def test_normal_scores_interpolate_between_the_samples_ranks(shape):
    X, new = sample(shape, 200, 3), sample("gaussian", 500, 3, seed=1) * 3
    X[:, 2] = 7
    found = NormalScores.of_sorted(sorted_columns(X)).apply(new)
    for column, values in enumerate(np.sort(X.T)):
        expected = np.interp(new[:, column], values, norm.ppf((rankdata(values) - 0.5) / len(X)))
        np.testing.assert_allclose(found[:, column], expected, atol=1e-12)
