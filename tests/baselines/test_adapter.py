import numpy as np
import pandas as pd
import pytest
from pyod.models.cd import CD
from pyod.models.cof import COF
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lmdd import LMDD
from pyod.models.loci import LOCI
from pyod.models.lscp import LSCP
from pyod.models.mcd import MCD
from pyod.models.pca import PCA
from pyod.models.sod import SOD
from pyod.models.sos import SOS
from pyod.models.ts_matrix_profile import MatrixProfile
from pyod.models.ts_od import TimeSeriesOD
from pyod.models.ts_spectral_residual import SpectralResidual
from samples import sample
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from shiftod.baselines import Adapter
from shiftod.errors import NotApplicableError


@pytest.mark.parametrize(
    "detector", [IForest(random_state=0), MCD(random_state=0), IsolationForest(random_state=0), LocalOutlierFactor()]
)
def test_outliers_score_highest_in_any_order_of_rows(detector):
    X, order = sample("gaussian", 200, 3), np.random.default_rng(0).permutation(200)
    X[11] = 9
    scores = Adapter(detector).fit(X).decision_scores_
    assert scores.argmax() == 11
    np.testing.assert_array_equal(Adapter(detector).fit(X[order]).decision_scores_, scores[order])


def test_a_fitted_row_is_not_its_own_neighbour():
    adapter = Adapter(KNN(n_neighbors=1)).fit([[0], [1], [3], [10]])
    assert adapter.decision_function([[10], [14], [0]]).tolist() == [7, 4, 1]


def test_a_sample_is_fitted_and_every_row_scored():
    adapter = Adapter(KNN(n_neighbors=1), max_rows=50).fit(sample("gaussian", 300, 2))
    assert (len(adapter.detector_.decision_scores_), len(adapter.decision_scores_)) == (50, 300)
    assert adapter.decision_scores_.min() > 0  # no sampled row is its own neighbour


def test_a_detector_without_scores_is_told_what_to_add():
    class Silent:
        def fit(self, X):
            return self

    with pytest.raises(ValueError, match="decision_scores_"):
        Adapter(Silent()).fit([[0], [1]])


class FromBatchMean:
    def fit(self, X):
        self.decision_scores_ = self.decision_function(X)

    def decision_function(self, X):
        return np.linalg.norm(X - X.mean(axis=0), axis=1)


@pytest.mark.parametrize(
    "detector", [COF(), COF(n_neighbors=68), SOD(), SOS(), LOCI(), LMDD(n_iter=2), CD(), FromBatchMean()]
)
def test_a_detector_that_scores_a_batch_against_itself_is_refused_new_rows(detector):
    X, name = sample("gaussian", 30 if isinstance(detector, LOCI) else 80, 3), type(detector).__name__
    adapter = Adapter(detector, contamination=0.1).fit(X)
    np.testing.assert_array_equal(adapter.predict(X), adapter.labels_)
    with pytest.raises(NotApplicableError, match=f"{name} cannot score new rows"):
        adapter.predict(X + 50)
    with pytest.raises(NotApplicableError, match=f"{name} cannot score new rows"):
        Adapter(make_pipeline(StandardScaler(), detector), max_rows=len(X) - 5).fit(X)


class Noisy:
    def fit(self, X):
        self.rng = np.random.default_rng(0)

    def score_samples(self, X):
        return self.rng.normal(size=len(X)) - np.linalg.norm(X, axis=1)


@pytest.mark.parametrize("max_rows", [None, 100])
@pytest.mark.parametrize("detector", [ECOD(), COPOD(), KNN(), LocalOutlierFactor(), IForest(random_state=0), Noisy()])
def test_a_whole_batch_of_far_rows_is_flagged(detector, max_rows):
    X = sample("gaussian", 200, 3)
    assert Adapter(detector, contamination=0.05, max_rows=max_rows).fit(X).predict(X + 50).all()


@pytest.mark.parametrize("kind", [ECOD, COPOD])
@pytest.mark.parametrize("shape", ["gaussian", "tenths", "binary", "heavy_tails"])
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_ecod_and_copod_score_each_new_row_as_pyod_scores_it_alone(kind, shape):
    X, new = np.insert(sample(shape, 60, 4), 0, 7, axis=1), np.insert(sample(shape, 20, 4, 1) * 3, 0, 7, axis=1)
    new[::2, 0] = 8
    new = new[[not (row == X).all(axis=1).any() for row in new]]
    alone = [kind().fit(X).decision_function(row[None])[0] for row in new]
    np.testing.assert_allclose(Adapter(kind()).fit(X).decision_function(new), alone)


class FromLastRow(FromBatchMean):
    def decision_function(self, X):
        return np.abs(np.diff(X[:, 0], prepend=X[0, 0]))


class OwnSeries(SpectralResidual):
    pass


@pytest.mark.parametrize(
    ("detector", "name"),
    [
        (MatrixProfile(), "MatrixProfile"),
        (OwnSeries(), "OwnSeries"),
        (make_pipeline(StandardScaler(), TimeSeriesOD()), "TimeSeriesOD"),
        (LSCP([KNN(), SpectralResidual()]), "SpectralResidual"),
        (FromLastRow(), "FromLastRow"),
        (make_pipeline(FunctionTransformer(lambda X: np.diff(X, axis=0, prepend=0)), KNN()), "A step before KNN"),
    ],
)
def test_a_detector_for_sequences_is_refused(detector, name):
    with pytest.raises(NotApplicableError, match=f"{name} reads the rows as a sequence"):
        Adapter(detector).fit(sample("gaussian", 200, 1))


@pytest.mark.parametrize("max_rows", [None, 100])
@pytest.mark.parametrize(
    "last", [IForest(random_state=0), KNN(), ECOD(), IsolationForest(random_state=0), LocalOutlierFactor()]
)
def test_a_pipeline_equals_its_steps_taken_by_hand(last, max_rows):
    X, new = np.exp(sample("gaussian", 200, 3)), np.exp(3 * sample("gaussian", 20, 3))
    by_hand, log = Adapter(last, max_rows=max_rows).fit(np.log(X)), FunctionTransformer(np.log)
    for pipeline in make_pipeline(log, last), make_pipeline("passthrough", make_pipeline(make_pipeline(log), last)):
        adapter = Adapter(pipeline, max_rows=max_rows).fit(X)
        np.testing.assert_allclose(adapter.decision_scores_, by_hand.decision_scores_)
        np.testing.assert_allclose(adapter.decision_function(new), by_hand.decision_function(np.log(new)))


def test_a_pipeline_can_pick_columns_by_name():
    frame = pd.DataFrame({"size": sample("gaussian", 100, 1)[:, 0] * 1000, "code": np.arange(100) % 3})
    prepare = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(), ["code"]))
    adapter = Adapter(make_pipeline(prepare, KNN()), contamination=0.05).fit(frame)
    assert adapter.predict(pd.DataFrame({"size": [0, 9000], "code": [1, 1]})).tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore:Weighted PCA dropped")
def test_pyods_pca_gives_the_same_ranks_with_constant_columns():
    X = load_digits().data[:300]
    scores = [Adapter(PCA()).fit(rows).decision_scores_ for rows in (X, X[:, np.ptp(X, axis=0) > 0])]
    np.testing.assert_allclose(*scores, rtol=1e-6)
