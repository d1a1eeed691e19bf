import json

import numpy as np
import pytest
from sklearn import config_context

from skfs.features import category_columns, widen_estimator
from tests.features.narrowing.by_hand import NAMES, assert_as_by_hand, at, each, table

xgboost = pytest.importorskip("xgboost")
X, y = table()
X_VAL, Y_VAL = table(1, 50)


def model(**settings):
    quick = {"n_estimators": 4, "max_depth": 3, "learning_rate": 0.7, "max_bin": 16}
    return xgboost.XGBRegressor(**{**quick, **settings}, n_jobs=1)


def groups(columns):
    return json.dumps([found for g in ("bd", "c") if (found := at(columns, *g))])


def signs(**entries):
    return lambda columns: tuple(each(columns, **entries))


@pytest.mark.parametrize(
    ("name", "value", "by_hand"),
    [
        ("monotone_constraints", "(1)", signs(a=1)),
        ("monotone_constraints", "(0, 1, 0, -1)", signs(b=1, d=-1)),
        ("monotone_constraints", (0, 1), signs(b=1)),
        ("monotone_constraints", {"d": -1}, signs(d=-1)),
        ("interaction_constraints", [["b", "d"], ["c"]], groups),
        ("interaction_constraints", "[[1, 3], [2]]", groups),
        ("feature_types", list("cqqq"), lambda c: each(c, "q", a="c")),
    ],
)
def test_settings(name, value, by_hand):
    def build(setting):
        return model(**{name: setting}, enable_categorical=True)

    assert_as_by_hand(build(value), lambda c: build(by_hand(c)), X, y)


def test_feature_weights():
    def build(columns):
        return model(feature_weights=each(columns, 1, d=9), colsample_bynode=0.5)

    assert_as_by_hand(build(NAMES), build, X, y)


@pytest.mark.parametrize("routing", [False, True])
def test_early_stopping(routing):
    def build(columns=None):
        return model(n_estimators=12, early_stopping_rounds=1)

    def fit(columns):
        return {"eval_set": [(X_VAL[columns], Y_VAL)], "verbose": False}

    with config_context(enable_metadata_routing=routing):
        estimator = build()
        if routing:
            estimator.set_fit_request(eval_set=True, verbose=True)
        assert_as_by_hand(estimator, build, X, y, params=fit(NAMES), fit=fit)


def test_flags_are_free_and_join_their_columns():
    estimator = model(
        monotone_constraints="(0,1)",
        interaction_constraints=[["b", "d"], ["c"]],
        feature_types=list("cqqq"),
        enable_categorical=True,
    )
    wide = widen_estimator(estimator, 4, tuple(NAMES), [[1], [2]])
    assert json.loads(wide.interaction_constraints) == [[1, 3, 4], [2, 5]]
    wide.fit(np.c_[X, X[["b", "c"]] > 0], y)
    assert category_columns(wide, 6, None).tolist() == [0]
