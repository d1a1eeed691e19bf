"""Any base estimator, on any kind of table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from skfs.acquisition import export_policy
from tests.acquisition.problems import assert_same, clinic, fading, play, quick

FOREST = RandomForestClassifier(5, min_samples_leaf=30)


@pytest.mark.parametrize(
    ("estimator", "masking"),
    [
        (make_pipeline(PCA(), FOREST), "augment"),
        (make_pipeline(SimpleImputer(), FOREST), "augment"),
        (
            make_pipeline(
                StandardScaler().set_output(transform="pandas"),
                MLPClassifier(
                    8, max_iter=30, learning_rate_init=0.03, early_stopping=True
                ),
            ),
            "augment",
        ),
        (make_pipeline(StandardScaler(), LogisticRegression()), "refit"),
        (StackingClassifier([("forest", FOREST)], cv=2), "augment"),
        (RidgeClassifier(), "refit"),
        (KNeighborsClassifier(15), "refit"),
        (FrozenEstimator(SVC().fit(*fading(seed=5))), "fill"),
    ],
)
def test_base_estimators(estimator, masking):
    X, y = fading(200)
    model = quick(estimator, budget=3, max_iter=1, cv=2)
    model.fit(X, y, sample_weight=1 + np.arange(200) % 2)
    X, y = fading(500, seed=1)
    assert model.masking_ == masking
    assert model.score(X, y) > 0.76
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def by_name(model):
    columns = ColumnTransformer(
        [
            ("labels", OneHotEncoder(), ["ward", "note", "smoker"]),
            ("numbers", StandardScaler(), ["visits", "weight", "age"]),
        ]
    )
    return make_pipeline(columns, model)


@pytest.mark.parametrize("model", [LogisticRegression(), FOREST])
def test_a_messy_frame_through_a_column_transformer(model):
    X, y = clinic()
    before = X.copy()
    fitted = quick(by_name(model), max_iter=1, budget=3, cv=2).fit(X, y)
    pd.testing.assert_frame_equal(X, before)
    X, y = clinic(seed=1)
    result = fitted.acquire(X)
    assert (result.prediction == y).mean() > 0.8
    assert not result.mask[X.isna()].any()
    assert "(ward = " in export_policy(fitted, X)
    lazy = fitted.acquire_lazily(lambda name, rows: X[name].array[rows], len(X))
    assert_same(lazy, result)
    for at in range(3):
        assert play(fitted, X.iloc[at].get).order == result.order[at]
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(X[X.columns[::-1]])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_reach_the_estimator_with_their_dtypes(library):
    X, y = clinic(60)
    X = X if library == "pandas" else pl.from_pandas(X)
    seen = []

    def spy(frame):
        seen.append(frame)
        return frame[["weight"]]

    pipeline = make_pipeline(FunctionTransformer(spy), GaussianNB())
    quick(pipeline, masking="fill", max_iter=0).fit(X, y).predict(X)
    for frame in seen:
        assert type(frame) is type(X)
        assert list(frame.columns) == list(X.columns)
        assert list(frame.dtypes) == list(X.dtypes)


def test_a_pipeline_that_ignores_columns_or_takes_them_by_name():
    X, y = fading(200, n_columns=3)
    X = pd.DataFrame(X, columns=list("abc"))
    for first in (
        ColumnTransformer([("kept", StandardScaler(), ["b"])]),
        FunctionTransformer(lambda frame: frame[["b"]]),
    ):
        model = quick(make_pipeline(first, LogisticRegression()), budget=1).fit(X, y)
        assert model.acquire(X).order == [["b"]] * 200


def test_the_container_does_not_matter():
    X, y = fading(100, n_columns=3)
    X[::7, 0] = np.nan
    frame = pd.DataFrame(X, columns=list("abc"))
    frozen = X.copy()
    frozen.flags.writeable = False
    tables = [
        frozen,
        X.tolist(),
        frame,
        frame.astype("Float64"),
        pl.from_pandas(frame),
        pd.DataFrame(X),
    ]
    masks = [
        quick(max_iter=1, cv=2).fit(table, y).acquire(table).mask for table in tables
    ]
    assert (np.array(masks) == masks[0]).all()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_boosting_takes_categories_and_meets_new_ones(library):
    X, y = clinic()
    X = X[["ward", "visits", "smoker", "weight"]]
    new = X.assign(ward=pd.Categorical(["north"] * len(X)))
    if library == "polars":
        X, new = pl.from_pandas(X), pl.from_pandas(new)
    estimator = HistGradientBoostingClassifier(max_iter=8, learning_rate=0.4)
    try:
        estimator.fit(X, y)
    except ValueError:
        pytest.skip("this scikit-learn cannot read this library's categories")
    model = quick(estimator, max_iter=1, budget=2).fit(X, y)
    assert model.order_[0] == "ward"
    assert model.score(X, y) > 0.8
    assert model.score(new, y) > 0.55


def test_codes_are_filled_with_codes():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=100)
    X = 2 * (y[:, None] ^ (rng.random((100, 3)) < 0.2))
    X[0, 0] = 7  # no fold but one knows this
    for estimator in CategoricalNB(), make_pipeline(OneHotEncoder(), FOREST):
        assert quick(estimator, max_iter=1).fit(X, y).score(X, y) > 0.75


def test_an_array_of_strings():
    y = np.arange(60) % 2
    X = np.array([["a", "b"], ["c", "b"]])[y]
    model = quick(make_pipeline(OneHotEncoder(), LogisticRegression()), max_iter=0)
    assert model.fit(X, y).acquire(X).order == [[0]] * 60
    assert model.score(X, y) == 1


def test_a_group_is_fetched_as_a_frame_in_any_column_order():
    X, y = fading(100)
    X = pd.DataFrame(X, columns=list("abcde"))
    model = quick(
        feature_groups={"g": ["a", "b"]}, costs={"g": 1, **dict.fromkeys("cde", 1)}
    )
    model.fit(X, y)

    def fetch(name, rows):
        return X.iloc[rows][["b", "a"] if name == "g" else [name]]

    assert_same(model.acquire_lazily(fetch, 100), model.acquire(X))
    row = X.iloc[0]
    episode = play(model, lambda name: row[["b", "a"]] if name == "g" else row[name])
    np.testing.assert_allclose(episode.proba, model.predict_proba(X)[0])
