"""A constant has a score, whatever the estimator and the scoring."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import d2_tweedie_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from skfs import SequentialFeatureSelector
from skfs.evaluation._baseline import constant_scores
from skfs.evaluation._problem import Split
from skfs.selectors.selection._problem import build_problem

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(90, 2)), columns=["a", "stake"])
COUNTS = rng.poisson(np.exp(X["a"]))
LABELS = (COUNTS > 0).astype(int)
TRAIN, TEST = np.arange(60), np.arange(60, 90)
SURVIVAL = np.array(
    list(zip(rng.random(90) < 0.7, rng.exponential(size=90), strict=True)), "?,f8"
)


def constant(estimator, y, scoring=None):
    selector = SequentialFeatureSelector(estimator, scoring=scoring)
    return constant_scores(build_problem(selector, X, y, {})[1], [Split(TRAIN, TEST)])[
        0
    ]


def test_a_function_may_ask_for_decision_values():
    def auc(model, X, y):
        return roc_auc_score(y, model.decision_function(X))

    assert constant(LinearSVC(), LABELS, auc) == 0.5


def test_a_function_may_read_a_column_or_count_the_columns():
    def profit(model, X, y):
        return model.predict(X) @ X["stake"]

    assert constant(LogisticRegression(), LABELS, profit) == pytest.approx(
        np.bincount(LABELS[TRAIN]).argmax() * X["stake"][TEST].sum()
    )
    assert constant(Ridge(), COUNTS, lambda model, X, y: X.shape[1]) == 0


def test_an_estimators_own_score_keeps_its_scale():
    mean = np.full(30, COUNTS[TRAIN].mean())
    expected = d2_tweedie_score(COUNTS[TEST], mean, power=1)
    model = make_pipeline(StandardScaler(), PoissonRegressor())
    assert constant(model, COUNTS) == pytest.approx(expected)
    assert constant(GridSearchCV(model, {}), COUNTS) == pytest.approx(expected)
    search = GridSearchCV(LogisticRegression(), {}, scoring="roc_auc")
    assert constant(search, LABELS) == 0.5


def test_a_score_method_of_the_users_is_given_the_constants_predictions():
    class ByWorstError(Ridge):
        def score(self, X, y):
            return -self.alpha * np.abs(self.predict(X) - y).max()

    worst = np.abs(COUNTS[TEST] - COUNTS[TRAIN].mean()).max()
    assert constant(ByWorstError(alpha=2), COUNTS) == pytest.approx(-2 * worst)


def test_survival_models_have_a_constant():
    pytest.importorskip("sksurv")
    from sksurv import ensemble, linear_model, metrics, nonparametric

    cox, times = linear_model.CoxPHSurvivalAnalysis(), np.array([0.3, 0.6, 0.9])
    for model in (
        cox,
        make_pipeline(StandardScaler(), ensemble.RandomSurvivalForest()),
        GridSearchCV(cox, {}),
        metrics.as_concordance_index_ipcw_scorer(cox, tau=1),
    ):
        assert constant(model, SURVIVAL) == pytest.approx(0.5)

    train, test = SURVIVAL[TRAIN], SURVIVAL[TEST]
    curve = nonparametric.SurvivalFunctionEstimator().fit(train).predict_proba(times)
    brier = metrics.integrated_brier_score(train, test, np.tile(curve, (30, 1)), times)
    scored = metrics.as_integrated_brier_score_scorer(cox, times)
    assert constant(scored, SURVIVAL) == pytest.approx(-brier)
