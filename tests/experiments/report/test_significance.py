import numpy as np
import pandas as pd
import pytest

from shiftod.experiments.report.significance import holm, rank_methods


def test_holms_correction():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_only_methods_that_do_not_differ_are_joined():
    rng = np.random.default_rng(0)
    levels = {"good": 0.9, "alike": 0.7, "too": 0.7, "poor": 0.5}
    cells = [(name, at, level + rng.normal(0, 0.01)) for name, level in levels.items() for at in range(15)]
    ranking = rank_methods(pd.DataFrame(cells, columns=["method", "dataset", "auc"]))
    assert (ranking.ranks["good"], ranking.ranks["poor"], ranking.cliques) == (1, 4, [(1, 2)])
