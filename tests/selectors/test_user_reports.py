"""What people trip over in other selectors, answered rightly by each of ours."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import skfs
from tests.selectors.common import Spy, chosen, every_selector, planted


def with_category():
    X, y = planted()
    X["kind"] = pd.Categorical(np.where(np.arange(len(X)) % 2, "a", "b"))
    return X, y + 10 * (X["kind"] == "a")


@every_selector
def test_a_category_reaches_the_estimator_and_survives_transform(make):
    X, y = with_category()
    X = X[["x0", "x1", "kind"]]
    boosting = HistGradientBoostingRegressor(max_iter=5, learning_rate=0.5)
    selector = make(boosting, n_features_to_select=1, cv=2, refit=True)
    selected = selector.set_output(transform="pandas").fit_transform(X, y)
    pd.testing.assert_frame_equal(selected, X[["kind"]])
    assert selector.estimator_.is_categorical_.all()


@every_selector
@pytest.mark.parametrize("by_name", [True, False])
def test_column_transformer_is_narrowed_and_refitted(make, by_name):
    X, y = with_category()
    numbers, kinds = (list(X.columns[:6]), ["kind"]) if by_name else (range(6), [6])
    steps = [
        ("scale", StandardScaler(), list(numbers)),
        ("code", OneHotEncoder(sparse_output=by_name), kinds),
    ]
    model = make_pipeline(ColumnTransformer(steps), Ridge())
    selector = make(model, n_features_to_select=2, cv=3, refit=True).fit(X, y)
    assert chosen(selector) == ["x0", "kind"]
    assert selector.estimator_[0].named_transformers_["scale"].n_features_in_ == 1
    assert selector.score(X, y) > 0.85


@every_selector
def test_nan_before_an_imputer(make):
    X, y = planted()
    X.iloc[3, 0] = np.nan
    model = make_pipeline(SimpleImputer(), LinearRegression())
    selected = make(model, n_features_to_select=2).fit_transform(X, y)
    np.testing.assert_array_equal(selected, X[["x0", "x1"]])


@every_selector
@pytest.mark.parametrize("routing", [False, True])
def test_no_group_straddles_a_split(make, routing, watch):
    X, y = planted(n_columns=3)
    groups = np.arange(len(X)) % 8
    trained = []
    watch(lambda X, *_: trained.append(set(groups[X.index])))

    def scorer(model, X, y):
        if isinstance(model, Spy):
            assert not trained[-1] & set(groups[X.index])
        return model.score(X, y)

    selector = make(Spy(), n_features_to_select=2, cv=GroupKFold(4), scoring=scorer)
    with config_context(enable_metadata_routing=routing):
        selector.fit(X, y, groups=groups)
    assert not np.isnan(selector.cv_results_["mean_test_score"]).any()
    assert chosen(selector) == ["x0", "x1"]


@every_selector
@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_weights_reach_both_the_fit_and_the_score(make, engine):
    X, y = planted()
    X = X[["x0", "x1", "x4"]]
    second_half = np.arange(len(X)) % 2 == 0
    y = y.where(~second_half, 9 * X["x4"])
    model = make_pipeline(StandardScaler(), Ridge())
    selector = make(model, n_features_to_select=1, engine=engine, cv=3)
    assert chosen(selector.fit(X, y, sample_weight=~second_half)) == ["x0"]
    assert selector.best_score_ > 0.5
    assert chosen(selector.fit(X, y)) == ["x4"]


@every_selector
def test_a_failing_candidate_never_wins(make, watch):
    X, y = planted()

    def refuse_x2(X, *_):
        if "x2" in X:
            raise ArithmeticError("x2 is cursed")

    watch(refuse_x2)
    with pytest.warns(FitFailedWarning, match=r"\['x2'\].*x2 is cursed") as caught:
        selector = make(Spy(), n_features_to_select=3, cv=3).fit(X, y + 9 * X["x2"])
    assert "x2" not in chosen(selector) and selector.n_groups_selected_ == 3
    assert sum(one.category is FitFailedWarning for one in caught) == 1

    watch(lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        make(Spy(), n_features_to_select=3).fit(X, y)


@every_selector
def test_order_and_score_are_reported(make):
    X, y = planted()
    folds = list(KFold(5).split(X))
    selector = make(LinearRegression(), n_features_to_select=2, cv=folds).fit(X, y)
    assert [move["added"] for move in selector.path_[:2]] == [("x0",), ("x1",)]
    expected = cross_val_score(LinearRegression(), X[["x0", "x1"]], y, cv=folds)
    assert selector.best_score_ == pytest.approx(expected.mean(), rel=1e-9)
    table = pd.DataFrame(selector.cv_results_)
    row = table[table["features"] == ("x0", "x1")].iloc[0]
    assert row["std_test_score"] == pytest.approx(expected.std(), rel=1e-6)


@every_selector
def test_one_standard_error_drops_a_tiny_gain(make):
    X, y = planted(n_columns=3)
    folds = list(KFold(5).split(X))
    offsets = np.sqrt(2) * 0.02 * np.arange(-2, 3)  # a standard error of 0.02

    def scorer(model, X, y):
        return {1: 0.80, 2: 0.89, 3: 0.90}[X.shape[1]] + offsets[X.index[0] // 40]

    def size(rule):
        selector = make(Spy(), n_features_to_select=rule, cv=folds, scoring=scorer)
        return selector.fit(X, y).n_features_to_select_

    assert (size("one_se"), size("best")) == (2, 3)


@every_selector
@pytest.mark.parametrize("size", ["best", 3, 1.0, (2, 3)])
def test_everything_can_be_kept(make, size):
    X, _ = planted(n_columns=3)
    selector = make(LinearRegression(), n_features_to_select=size)
    assert selector.fit(X, X.sum(axis=1)).support_.all()


@every_selector
def test_a_fraction_that_rounds_to_nothing_is_an_error(make):
    with pytest.raises(ValueError, match=r"0\.1 of 3 features rounds down to none"):
        make(Ridge(), n_features_to_select=0.1).fit(*planted(n_columns=3))


@every_selector
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_fixed_features_stay(make, direction):
    selector = make(
        Ridge(), n_features_to_select=3, fixed_features=["x5"], direction=direction
    )
    assert chosen(selector.fit(*planted())) == ["x0", "x1", "x5"]


@every_selector
def test_dummies_come_all_or_none(make):
    X, y = planted()
    dummies = pd.get_dummies(np.arange(len(X)) % 3, prefix="d")
    X, y = X.join(dummies), y + 10 * dummies["d_0"]
    selector = make(
        Ridge(), n_features_to_select=2, feature_groups={"d": dummies.columns}
    )
    assert chosen(selector.fit(X, y)) == ["x0", "d_0", "d_1", "d_2"]
    assert (selector.n_groups_selected_, selector.n_features_to_select_) == (2, 4)


@pytest.mark.parametrize(
    "make", [skfs.SequentialFeatureSelector, skfs.BestFirstSelector]
)
def test_folds_are_drawn_once(make, watch):
    seen = set()
    watch(lambda X, *_: seen.add(tuple(X.index)))
    make(Spy(), n_features_to_select=2, cv=KFold(3, shuffle=True)).fit(*planted())
    assert len(seen) == 3


@every_selector
def test_grid_parameters_are_used_and_left_alone(make):
    X, y = planted()
    folds = list(KFold(3).split(X))
    selector = make(Ridge(), n_features_to_select=2, cv=folds)
    selector.set_params(estimator__alpha=500, scoring="neg_mean_absolute_error")
    before = selector.get_params()
    selector.fit(X, y)
    assert selector.get_params() == before
    assert not hasattr(selector.estimator, "coef_")
    expected = cross_val_score(
        Ridge(500), X[["x0", "x1"]], y, cv=folds, scoring="neg_mean_absolute_error"
    )
    assert selector.best_score_ == pytest.approx(expected.mean())


@every_selector
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_reordered_columns_are_refused(make, output):
    X, y = planted()
    selector = make(Ridge()).set_output(transform=output).fit(X, y)
    with pytest.raises(ValueError, match="same order"):
        selector.transform(X[X.columns[::-1]])


@every_selector
def test_no_target(make):
    X, _ = planted(n_rows=60, n_columns=4)
    clusters = KMeans(2, n_init=1, random_state=0)
    assert make(clusters, n_features_to_select=3, cv=2).fit_transform(X).shape == (
        60,
        3,
    )
