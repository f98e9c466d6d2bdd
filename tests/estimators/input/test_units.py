import numpy as np
import pandas as pd
import pytest
from estimators.registry import DETECTORS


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
