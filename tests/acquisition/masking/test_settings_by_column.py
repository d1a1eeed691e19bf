"""Estimators whose settings point at columns, or that come wrapped."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from skfs import SequentialFeatureRegressor
from tests.acquisition.problems import fading, quick

BOOSTING = HistGradientBoostingClassifier(
    max_iter=10, learning_rate=0.4, random_state=0
)


@pytest.mark.parametrize(
    ("kind", "missing"),
    [
        ("text", "unavailable"),
        ("text", "value"),
        ("codes", "unavailable"),
        ("array", "unavailable"),
    ],
)
def test_catboost_with_categories(kind, missing):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = pd.DataFrame(
        {"a": rng.integers(9, size=200), "c": y + 2 * rng.integers(2, size=200)}
    )
    if kind == "text":
        X["c"] = np.array(list("wxyz"))[X.c]
        X.loc[::17, "c"] = None
    X, named = (X.to_numpy(), [1]) if kind == "array" else (X, ["c"])
    estimator = CatBoostClassifier(
        10,
        0.5,
        3,
        cat_features=named,
        verbose=0,
        thread_count=1,
        allow_writing_files=False,
    )
    model = quick(estimator, max_iter=0, budget=1, missing=missing).fit(X, y)
    assert model.masking_ == "augment"
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("settings", [{}, {"missing": "value"}, {"fill": "mean"}])
@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingRegressor(max_iter=10, monotonic_cst=[0, -1, 0]),
        LGBMRegressor(
            n_estimators=10, monotone_constraints="0,-1,0", verbose=-1, n_jobs=1
        ),
    ],
)
def test_a_constraint_survives_masking(estimator, settings):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = X[:, 0] + X[:, 1]  # against the constraint
    model = SequentialFeatureRegressor(
        estimator, max_iter=0, random_state=0, **settings
    )
    model.fit(X, y)
    for known in {0: 0.3}, {0: 0.3, 2: 0.1}:
        low, high = (model.start(known | {1: value}).prediction for value in (-2, 2))
        assert high <= low + 1e-9
    assert model.start({0: 2}).prediction > model.start({0: -2}).prediction + 0.5


def test_a_subclass_of_pipeline_is_augmented_like_a_pipeline():
    class Own(Pipeline):
        pass

    steps = [("scale", StandardScaler()), ("forest", RandomForestClassifier(3))]
    assert quick(Own(steps), max_iter=0).fit(*fading(60)).masking_ == "augment"


def test_narrow_gets_each_subsets_names():
    X, y = fading(100, n_columns=3)
    X, seen = pd.DataFrame(X, columns=list("abc")), []

    def narrow(estimator, columns):
        seen.append(list(columns))
        return estimator

    quick(LogisticRegression(), narrow=narrow, max_iter=0).fit(X, y)
    assert ["a"] in seen
    assert ["a", "b", "c"] in seen
    with pytest.raises(ValueError, match="'narrow'"):
        quick(narrow="yes").fit(X, y)


def test_columns_that_the_pipeline_drops_are_not_paid_for():
    kept = ColumnTransformer([("kept", "passthrough", [2, 3])])
    model = quick(make_pipeline(kept, BOOSTING), max_iter=0).fit(*fading(200))
    assert sorted(model.order_) == [2, 3]


def test_with_everything_bought_a_regressor_is_the_plain_estimator():
    X, _ = fading(300)
    y, plain = X.sum(axis=1), HistGradientBoostingRegressor(max_iter=10)
    model = SequentialFeatureRegressor(plain, max_iter=0, random_state=0).fit(X, y)
    told = [model.start(dict(enumerate(row))).prediction for row in X[:5]]
    np.testing.assert_allclose(told, clone(plain).fit(X, y).predict(X[:5]))


@pytest.mark.parametrize("estimator", [BOOSTING, LogisticRegression()])
def test_blend_is_the_mean_of_the_estimator_and_the_networks(estimator):
    X, y = fading(300, n_columns=2)
    alone, blended = (
        quick(estimator, blend=blend, max_iter=0, budget=1).fit(X, y).predict_proba(X)
        for blend in (False, True)
    )
    networks = 2 * blended - alone
    assert 0.005 < np.abs(networks - alone).mean() < 0.15
    assert networks.min() > -1e-9
    assert (networks.argmax(axis=1) == y).mean() > 0.72


@pytest.mark.parametrize("masking", ["augment", "refit", "fill"])
def test_early_stopping_sees_validation_rows_as_the_model_does(masking):
    X, y = fading(400, n_columns=3)
    X = (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(kind=np.array(["u", "v"])[y ^ (X[:, 0] > 1)])
    )
    encode = ColumnTransformer(
        [("kind", OneHotEncoder(), ["kind"])], remainder="passthrough"
    )
    booster = XGBClassifier(
        n_estimators=500, early_stopping_rounds=2, max_depth=2, n_jobs=1
    )
    model = quick(make_pipeline(encode, booster), masking=masking, max_iter=0, budget=2)
    model.set_params(cv=2, feature_groups={"rest": ["x1", "x2"]})
    validation = [(X[300:], y[300:])]
    model.fit(X[:300], y[:300], xgbclassifier__eval_set=validation, verbose=False)
    assert model.score(X[300:], y[300:]) > 0.75


def test_validation_rows_are_masked():
    seen = []

    class Watched(RandomForestClassifier):
        def fit(self, X, y, X_val=None, y_val=None):
            seen.append((np.isnan(X).mean(), np.isnan(X_val).mean()))
            return super().fit(X, y)

    X, y = fading()
    quick(Watched(3), max_iter=0).fit(X, y, X_val=X, y_val=y)
    in_training, in_validation = np.transpose(seen)
    assert in_training.max() > 0.3
    np.testing.assert_allclose(in_validation, in_training, atol=0.07)


@pytest.mark.parametrize(
    "params",
    [{"categorical_feature": [0]}, {"init_score": np.zeros(300)}, {"scale__copy": 1}],
)
def test_fit_arguments_that_could_be_misread_are_refused(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        quick(BOOSTING).fit(*fading(), **params)
