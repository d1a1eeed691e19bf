"""Failures that a search passes over, and those that it must not."""

import os
import signal

import numpy as np
import pytest
from joblib.externals.loky.process_executor import TerminatedWorkerError
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVR

import skfs
from tests.selectors.common import Spy, chosen, every_selector, planted

X, y = planted(60, 4)


def reading(*names, refused=()):
    def step(X):
        if set(refused) & set(X):
            raise ValueError("This column is no good.")
        return X.assign(extra=X[list(names)].sum(axis=1))

    return make_pipeline(FunctionTransformer(step), Ridge())


def sequential(estimator, **options):
    options = {"n_features_to_select": 2, "cv": 2, **options}
    return skfs.SequentialFeatureSelector(estimator, **options)


@every_selector
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_column_is_never_forced_in(make, direction):
    selector = make(reading("x2"), n_features_to_select=2, direction=direction, cv=2)
    with pytest.raises(ValueError, match=r"\['x2'\].*narrow=.*fixed_features"):
        selector.fit(X, y)
    assert not hasattr(selector, "support_")


def test_all_needed_columns_are_named_and_may_be_fixed():
    with pytest.raises(ValueError, match=r"without the columns \['x2', 'x3'\]"):
        sequential(reading("x2", "x3")).fit(X, y)
    fixed = sequential(reading("x2"), fixed_features=["x2"])
    assert chosen(fixed.fit(X, y)) == ["x0", "x2"]


def test_a_needed_column_is_found_beside_one_that_always_fails():
    with pytest.raises(ValueError, match=r"without the columns \['x2'\]"):
        sequential(reading("x2", refused=["x3"])).fit(X, y)


@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_predictions_that_a_metric_refuses_are_no_sign_of_a_needed_column(engine):
    # With no constant column, some predictions are negative.
    selector = sequential(
        Ridge(fit_intercept=False), scoring="neg_mean_gamma_deviance", engine=engine
    )
    with pytest.warns(FitFailedWarning, match="strictly positive"):
        selector.fit(X.assign(x3=1.0), 100 + y)
    assert "x3" in chosen(selector)


def test_a_step_that_reads_a_position_gets_the_same_advice():
    step = FunctionTransformer(lambda X: X[:, [2]])
    with pytest.raises(ValueError, match=r"IndexError.*narrow=.*fixed_features"):
        sequential(make_pipeline(step, Ridge())).fit(X.to_numpy(), y)


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (reading(refused=["x3"]), {}),
        (
            make_pipeline(PCA(2), Ridge()),
            {"direction": "backward", "n_features_to_select": (1, 2)},
        ),
        (make_pipeline(make_column_transformer(("passthrough", ["x0"])), SVR()), {}),
    ],
)
def test_other_failures_are_passed_over(estimator, options):
    with pytest.warns(FitFailedWarning):
        assert "x0" in chosen(sequential(estimator, **options).fit(X, y))


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsRegressor(metric="precomputed"),
        make_pipeline("passthrough", SVR(kernel="precomputed")),
        GridSearchCV(SVR(kernel="precomputed"), {"C": [1]}),
    ],
)
def test_precomputed_input_is_refused(estimator):
    with pytest.raises(ValueError, match=r"precomputed input.*no features to select"):
        sequential(estimator).fit(np.abs(X @ X.T).to_numpy(), y)


@pytest.mark.filterwarnings("ignore")
def test_a_grid_rejects_a_bad_value_in_every_fit():
    search = GridSearchCV(Ridge(), {"alpha": [-1, 500]}, cv=2)
    expected = cross_val_score(search, X[["x0", "x1"]], y, cv=2).mean()
    assert sequential(search).fit(X, y).best_score_ == pytest.approx(expected)


@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_a_misspelt_parameter_in_a_later_branch_is_an_error(engine):
    branch = (SimpleImputer(strategy="medain"), ["x1"])
    prepare = make_column_transformer(branch, remainder="passthrough")
    with pytest.raises(ValueError, match="'strategy' parameter of SimpleImputer"):
        sequential(make_pipeline(prepare, Ridge()), engine=engine).fit(X, y)


class Killed(Spy):
    """Its worker dies at three columns, as when memory runs out."""

    def __init__(self, parent):
        self.parent = parent

    def fit(self, X, y):
        if X.shape[1] == 3 and os.getpid() != self.parent:
            os.kill(os.getpid(), signal.SIGTERM)
        return super().fit(X, y)


def test_a_killed_worker_leaves_the_best_subset_so_far():
    selector = sequential(Killed(os.getpid()), n_features_to_select=3, n_jobs=2)
    with pytest.raises(TerminatedWorkerError):
        selector.fit(X, y)
    assert (selector.stop_reason_, chosen(selector)) == ("interrupted", ["x0", "x1"])
