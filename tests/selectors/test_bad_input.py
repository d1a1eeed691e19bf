import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from skfs import SequentialFeatureSelector
from tests.selectors.common import chosen, every_selector, planted


@every_selector
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_features_to_select": 0}, "'n_features_to_select' parameter.*Got 0"),
        ({"n_features_to_select": 1.5}, "Got 1.5"),
        ({"n_features_to_select": "all"}, "'one_se'. Got 'all'"),
        ({"n_features_to_select": 7}, "=7 and X has 6 features"),
        ({"n_features_to_select": (3, 2)}, "minimum above its maximum"),
        ({"n_features_to_select": 1, "fixed_features": [0, 1]}, "the 2 fixed_features"),
        ({"n_features_to_select": 3, "budget": 2}, "cheapest subset of 3 costs 3"),
        ({"fixed_features": [0, 1], "budget": 1}, "fixed_features cost 2.*budget=1"),
        ({"initial_features": ["x9"]}, "initial_features has the unknown name 'x9'"),
        ({"feature_groups": [[0, 1], [1, 2]]}, "overlap: column 'x1'"),
        ({"direction": "up"}, "'direction' parameter.*Got 'up'"),
        ({"scoring": "acc"}, "'scoring' parameter.*Got 'acc'"),
        ({"scoring": lambda *_: np.nan}, "returned NaN"),
        ({"scoring": lambda *_: {"a": 1}}, "must return a number"),
        ({"cv": 1}, "'cv' parameter.*Got 1"),
        ({"tol": np.nan}, "'tol' parameter"),
        ({"n_jobs": 0}, "'n_jobs' parameter"),
        ({"budget": -1}, "'budget' parameter"),
        ({"max_evaluations": 0}, "'max_evaluations' parameter"),
        ({"memory": 3}, "'memory' parameter"),
        ({"engine": "fast"}, "'engine' parameter"),
        ({"estimator": Ridge}, "'estimator' parameter"),
        ({"estimator": Ridge(alpha=-1)}, "'alpha' parameter"),
        ({"estimator": FrozenEstimator(Ridge().fit([[0]], [0]))}, "FrozenEstimator"),
        ({"estimator": DecisionTreeRegressor(), "engine": "exact"}, "DecisionTree"),
    ],
)
def test_bad_arguments(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(**{"estimator": Ridge(), **options}).fit(*planted(40))


@every_selector
@pytest.mark.parametrize(
    "estimator", [Ridge(), make_pipeline(StandardScaler(), Ridge())]
)
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.inf, r"infinity, in the columns \['x3'\]"),
        (np.nan, r"NaN, in the columns \['x3'\].*imputer"),
        ("text", r"needs numbers.*\['x3'\].*encoder"),
    ],
)
def test_cells_that_the_estimator_cannot_take(make, estimator, value, message):
    X, y = planted(40)
    X["x3"] = [value, *X["x3"][1:]]
    with pytest.raises(ValueError, match=message):
        make(estimator).fit(X, y)


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["east", "west"] * 20),
        pd.array([None, "west"] * 20, dtype="string"),
        pd.date_range("2020", periods=40, tz="UTC"),
        pd.date_range("2020", periods=40).date,
        pd.period_range("2020", periods=40, freq="M"),
        pd.cut(np.arange(40), 3),
    ],
)
def test_every_kind_of_column_that_is_no_number_is_named(column):
    X, y = planted(40)
    with pytest.raises(ValueError, match=r"needs numbers.*\['odd'\]"):
        SequentialFeatureSelector(Ridge()).fit(X.assign(odd=column), y)


def test_categories_are_named_when_the_estimator_fails_only_in_its_arithmetic():
    X, y = planted(40)
    X["odd"] = pd.Categorical(["east", "west"] * 20)
    with pytest.raises(ValueError, match=r"needs numbers.*\['odd'\]"):
        SequentialFeatureSelector(GaussianNB()).fit(X, y > 0)


def test_only_the_text_of_an_object_array_is_blamed():
    X, y = planted(40)
    with pytest.raises(ValueError, match=r"other values in the columns \[6\]\."):
        SequentialFeatureSelector(Ridge()).fit(X.assign(site="east").to_numpy(), y)


@every_selector
def test_dates_and_missing_labels_are_named(make):
    X, y = planted(40)
    with pytest.raises(ValueError, match=r"needs numbers.*\['day'\]"):
        make(Ridge()).fit(X.assign(day=pd.date_range("2020", periods=40)), y)
    with pytest.raises(ValueError, match="y has None in row 39"):
        make(LogisticRegression()).fit(X, np.array([*"ab" * 19, "a", None]))


@every_selector
def test_odd_column_names(make):
    X, y = planted()
    with pytest.raises(ValueError, match=r"duplicate column names: \['a'\]"):
        make(Ridge()).fit(X.set_axis(list("aabcde"), axis=1), y)
    with pytest.raises(TypeError, match="string names"):
        make(Ridge()).fit(X.set_axis([0, *"abcde"], axis=1), y)
    numbered = X.set_axis([5, 4, 3, 2, 1, 0], axis=1)
    selector = make(Ridge(), n_features_to_select=3, fixed_features=[5]).fit(
        numbered, y
    )
    assert list(selector.get_support(indices=True)) == [0, 1, 5]


@every_selector
def test_one_column_one_class_and_no_target(make):
    X, y = planted()
    assert chosen(make(Ridge()).fit(X[["x0"]], y)) == ["x0"]
    with pytest.raises(ValueError, match="only one class"):
        make(LogisticRegression()).fit(X, np.zeros(len(X)))
    with pytest.raises(ValueError, match="requires y"):
        make(Ridge()).fit(X)
    with pytest.raises(ValueError, match="Input y contains NaN"):
        make(Ridge()).fit(X, y.where(y > -5))


@every_selector
def test_bad_metadata(make):
    X, y = planted()
    with pytest.raises(ValueError, match=r"KNeighborsRegressor.. does not accept it"):
        make(KNeighborsRegressor()).fit(X, y, sample_weight=np.ones(200))
    with pytest.raises(ValueError, match="one weight per row"):
        make(Ridge()).fit(X, y, sample_weight=np.ones(3))
    with pytest.raises(ValueError, match="go in feature_groups"):
        make(Ridge()).fit(X, y, groups=[[0, 1], [2, 3]])


class Unweighted(Ridge):
    def score(self, X, y):
        return super().score(X, y)


@pytest.mark.parametrize(
    "estimator", [Unweighted(), GridSearchCV(Ridge(), {"alpha": [1]}, cv=2)]
)
def test_weights_with_a_score_that_takes_none(estimator):
    X, y = planted()
    selector = SequentialFeatureSelector(estimator, n_features_to_select=1, cv=2)
    with pytest.raises(ValueError, match=r"score of \w+ does not.*Name a scoring"):
        selector.fit(X, y, sample_weight=np.ones(200))
    selector.set_params(scoring="r2").fit(X, y, sample_weight=np.ones(200))
    assert selector.support_.sum() == 1


@every_selector
def test_a_warning_when_nothing_beats_the_empty_subset(make):
    X, y = pd.DataFrame(np.ones((50, 3))), np.arange(50) % 5 == 0
    with pytest.warns(UserWarning, match=r"no better than the empty subset.*\(0\.8\)"):
        selector = make(LogisticRegression()).fit(X, y)
    assert selector.n_features_to_select_ == 1


@every_selector
def test_default_folds_suit_any_data_that_five_folds_suit(make):
    X, y = planted(12)
    assert "x0" in chosen(make(Ridge()).fit(X, y))
    assert make(LogisticRegression()).fit(X, y > y.median()).support_.any()


@every_selector
def test_warnings_point_at_the_users_line(make):
    X = np.random.default_rng(0).normal(size=(60, 6))
    with pytest.warns(UserWarning, match="cut short") as caught:
        make(Ridge(), max_evaluations=3).fit(X, X.sum(axis=1))
    assert {warning.filename for warning in caught} == {__file__}
