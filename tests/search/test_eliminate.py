import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from skfs import ProbabilisticWrapperSelector
from skfs.search import Eliminate
from tests.selectors.common import chosen, planted

DATA = make_classification(150, 13, n_informative=6, n_classes=3, random_state=0)


def eliminate(model, size, step=1, **options):
    return ProbabilisticWrapperSelector(
        model, search=Eliminate(step), n_features_to_select=size, cv=3, **options
    )


@pytest.mark.parametrize("step", [1, 4, 0.25])
@pytest.mark.parametrize(
    "model", [LogisticRegression(), RandomForestClassifier(5, random_state=0)]
)
def test_it_gives_the_subset_of_rfe_for_as_few_fits(model, step):
    theirs = RFE(model, n_features_to_select=3, step=step).fit(*DATA)
    ours = eliminate(model, 3, step, engine="refit").fit(*DATA)
    assert ours.support_.tolist() == theirs.support_.tolist()
    assert not any(step["added"] for step in ours.path_)
    assert ours.n_fits_ == theirs.ranking_.max() - 1 + 3


def test_an_open_size_is_cross_validated():
    X, y = planted()
    ranks = RFE(Ridge(), n_features_to_select=1).fit(X, y).ranking_
    nested = [list(X.columns[ranks <= size]) for size in range(1, 7)]
    best = max(nested, key=lambda one: cross_val_score(Ridge(), X[one], y, cv=3).mean())
    for size in ("auto", "best"):
        assert chosen(eliminate(Ridge(), size).fit(X, y)) == best


def test_importances_are_read_behind_a_scaler():
    model = make_pipeline(StandardScaler(), LogisticRegression())
    getter = "named_steps.logisticregression.coef_"
    theirs = RFE(model, n_features_to_select=4, importance_getter=getter).fit(*DATA)
    assert (
        eliminate(model, 4, engine="refit").fit(*DATA).support_.tolist()
        == theirs.support_.tolist()
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_without_importances_it_permutes(form):
    X, y = planted(200, 5)
    selector = eliminate(KNeighborsRegressor(), 2).fit(form(X.to_numpy()), y)
    assert selector.get_support(indices=True).tolist() == [0, 1]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame])
def test_encoders_and_groups(form):
    X, y = planted(200, 5)
    colour = np.random.default_rng(1).choice(["red", "green", "blue"], 200)
    y = y + 8 * (colour == "red")
    X = form({"colour": colour, **{name: X[name].to_numpy() for name in X}})
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["colour"]), remainder="passthrough"
    )
    selector = eliminate(
        make_pipeline(encoder, Ridge()), 2, feature_groups={"pair": ["x0", "x1"]}
    )
    assert chosen(selector.fit(X, y)) == ["colour", "x0", "x1"]


def test_a_linear_booster_is_not_judged_by_its_scrambled_weights():
    X = np.random.default_rng(0).normal(size=(300, 7))
    y = np.argmax([X[:, 2], X[:, 5], 0 * X[:, 0]], axis=0)
    model = XGBClassifier(booster="gblinear", n_estimators=10, n_jobs=1)
    assert eliminate(model, 2).fit(X, y).get_support(indices=True).tolist() == [2, 5]


def test_memory_spares_its_fits(tmp_path):
    selector = eliminate(LogisticRegression(), 3, memory=tmp_path, engine="refit")
    first = selector.fit(*DATA).support_
    assert (selector.fit(*DATA).support_ == first).all() and selector.n_fits_ == 0


@pytest.mark.parametrize("step", [0, -1, 1.5, True, "half"])
def test_a_bad_step(step):
    with pytest.raises(ValueError, match="'step'"):
        eliminate(Ridge(), 2, step).fit(*planted())
