import importlib.util

import naive
import numpy as np
import pytest
from pyod.models import abod
from samples import sample

from shiftod.baselines import ABOD, MOGAAL, NC, ORC, QUE, mo_gaal
from shiftod.errors import NotApplicableError


@pytest.mark.parametrize("width", [2, 10, 50])
def test_abod_equals_pyods_without_ties(width):
    X, new = sample("gaussian", 150, width), sample("gaussian", 10, width)
    ours, theirs = ABOD(n_neighbors=8).fit(X), abod.ABOD(n_neighbors=8).fit(X)
    np.testing.assert_allclose(ours.decision_scores_, theirs.decision_scores_, rtol=1e-9)
    np.testing.assert_allclose(ours.decision_function(new), theirs.decision_function(new), rtol=1e-9)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_abod_is_finite_on_duplicates(scale):
    X = np.array([(0, 0)] * 4 + [(1, 0), (0, 1), (1, 1), (2, 1), (9, 9)]) * scale
    scores = ABOD(n_neighbors=3).fit(X).decision_scores_
    assert np.isfinite(scores).all()
    assert scores.argmax() == 8


@pytest.mark.parametrize(("width", "k"), [(3, 40), (19, 20), (20, 20), (60, 33)])
def test_nc_equals_its_twin_in_both_forms(width, k):
    X = sample("gaussian", 150, width)
    np.testing.assert_array_equal(NC(k).fit(X).decision_scores_, naive.nc(X, k))


@pytest.mark.parametrize("shape", ["gaussian", "duplicates", "binary", "heavy_tails", "huge", "tiny"])
@pytest.mark.parametrize("width", [1, 6, 120, 400])
def test_que_equals_its_twin_in_any_order(shape, width):
    X, new = np.insert(sample(shape, 100, width), 0, 7, axis=1), np.insert(sample(shape, 9, width, 1), 0, 7, axis=1)
    detector = QUE().fit(X)
    np.testing.assert_allclose(detector.decision_scores_, naive.que(X, X), rtol=1e-8)
    np.testing.assert_allclose(detector.decision_function(new), naive.que(X, new), rtol=1e-8)
    np.testing.assert_array_equal(QUE().fit(X[::-1]).decision_function(X), detector.decision_scores_)


@pytest.mark.parametrize("width", [3, 400])
def test_que_counts_another_value_in_a_constant_column(width):
    X = np.insert(sample("gaussian", 100, width), 1, 7, axis=1)
    detector, new = QUE().fit(X), X[:1] + 1e6 * (np.arange(width + 1) == 1)
    variances = np.linalg.eigvalsh(np.cov(np.delete(X, 1, axis=1).T))
    expected = detector.decision_scores_[0] + 1e12 / np.exp(4 * variances / variances.max()).sum()
    assert detector.decision_function(new)[0] == pytest.approx(expected, rel=1e-11)
    assert QUE().fit(np.zeros((5, 2))).predict([[0, 0], [0, 1]]).tolist() == [0, 1]


def test_que_on_equal_rows_flags_nothing():
    assert not QUE().fit(np.full((50, 2), 0.1)).decision_scores_.any()


def test_orc_drops_the_farthest_rows_round_by_round():
    X = np.vstack((sample("gaussian", 200, 2), [[30, 0], [0, 15]]))
    dropped = [np.flatnonzero(ORC(1, n_rounds=rounds).fit_predict(X) < 0).tolist() for rounds in (0, 1, 2)]
    assert dropped == [[], [200], [200, 201]]


def test_mo_gaal_without_torch_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(mo_gaal, "find_spec", lambda _: None)
    with pytest.raises(NotApplicableError, match="pip install torch"):
        MOGAAL().fit(sample("gaussian", 20, 2))


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the torch extra")
def test_mo_gaal_is_seeded_quiet_and_scores_generated_rows_higher(capsys):
    X = sample("gaussian", 200, 3) * 0.1 + 3  # its generators start out in the unit cube
    first, second = (MOGAAL(stop_epochs=8).fit(X) for _ in range(2))
    np.testing.assert_array_equal(first.decision_scores_, second.decision_scores_)
    assert first.decision_function(np.full((1, 3), 0.5))[0] > first.decision_scores_.max()
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("kind", [QUE, ABOD])
@pytest.mark.parametrize("scale", [1e-200, 1e-80, 1e85, 1e200])
def test_powers_keep_their_order_at_any_scale(kind, scale):
    X = sample("gaussian", 60, 3)
    np.testing.assert_array_equal(
        kind(contamination=0.1).fit_predict(X * scale), kind(contamination=0.1).fit_predict(X)
    )


def test_orc_never_empties_a_cluster():
    assert set(ORC(2, random_state=0).fit_predict([[0], [1], [2], [3], [100], [110]])) >= {0, 1}
