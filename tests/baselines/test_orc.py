import numpy as np
from samples import sample

from shiftod.baselines import ORC


def test_orc_drops_the_farthest_rows_round_by_round():
    X = np.vstack((sample("gaussian", 200, 2), [[30, 0], [0, 15]]))
    dropped = [np.flatnonzero(ORC(1, n_rounds=rounds).fit_predict(X) < 0).tolist() for rounds in (0, 1, 2)]
    assert dropped == [[], [200], [200, 201]]


def test_orc_never_empties_a_cluster():
    assert set(ORC(2, random_state=0).fit_predict([[0], [1], [2], [3], [100], [110]])) >= {0, 1}
