import numpy as np
import pytest
from scipy import sparse
from sklearn import feature_selection
from sklearn.datasets import load_wine, make_regression
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skfs import SequentialFeatureSelector
from tests.selectors.common import Spy, chosen, planted


def assert_same_as_sklearn(estimator, X, y, **options):
    theirs = feature_selection.SequentialFeatureSelector(estimator, **options).fit(X, y)
    for engine in ("auto", "refit"):
        ours = SequentialFeatureSelector(estimator, engine=engine, **options).fit(X, y)
        np.testing.assert_array_equal(ours.support_, theirs.support_)


@pytest.mark.parametrize(
    ("direction", "tol"),
    [
        *(("forward", tol) for tol in (None, 0, 0.02, 5.0)),
        *(("backward", tol) for tol in (None, 0, 0.02, -0.02, -5.0)),
    ],
)
def test_auto_follows_sklearns_rule(direction, tol):
    X, y = make_regression(60, 5, n_informative=3, noise=20, random_state=0)
    assert_same_as_sklearn(Ridge(), X, y, direction=direction, tol=tol, cv=2)


def test_a_gain_of_exactly_tol_counts():
    X, y = planted(n_columns=4)
    options = {"tol": 0.25, "cv": 2, "scoring": lambda model, X, y: X.shape[1] / 4}
    assert_same_as_sklearn(Ridge(), X.to_numpy(), y, **options)


@pytest.mark.parametrize("scoring", [None, "f1_macro"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_tree_on_a_frame_with_many_ties(scoring, direction):
    X, y = load_wine(return_X_y=True, as_frame=True)
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    options = {"scoring": scoring, "direction": direction, "n_features_to_select": 3}
    cv = ShuffleSplit(2, random_state=0)
    assert_same_as_sklearn(tree, X.iloc[:, :6], y.astype(str), cv=cv, **options)


def test_duplicate_columns_tie_as_in_sklearn():
    X, y = planted(n_columns=3)
    X = np.column_stack([X, X])
    assert_same_as_sklearn(LinearRegression(), X, y, n_features_to_select=4, cv=3)


def test_sparse_input_and_several_targets():
    X, y = make_regression(50, 5, n_targets=2, random_state=0)
    assert_same_as_sklearn(Lasso(), sparse.csr_array(X), y, cv=2)


def test_floating_undoes_an_early_choice():
    X, _ = planted(n_columns=5)
    y = X["x0"] + X["x1"] + 0.3 * X["x3"]
    X["x2"] = X["x0"] + X["x1"] + 0.5 * X["x2"]  # best alone, and then of no use
    options = {"estimator": LinearRegression(), "n_features_to_select": 3}
    assert "x2" in chosen(SequentialFeatureSelector(**options).fit(X, y))
    options["n_features_to_select"] = (3, 4)
    floating = SequentialFeatureSelector(floating=True, **options).fit(X, y)
    assert {"x0", "x1", "x3"} <= set(chosen(floating))
    assert ("x2",) in [move["removed"] for move in floating.path_]


def test_each_candidate_is_fitted_once_a_fold(watch):
    fits = []
    watch(lambda *_: fits.append(1))
    selector = SequentialFeatureSelector(Spy(), n_features_to_select=2, cv=3)
    selector.fit(*planted())
    assert selector.n_fits_ == len(fits) == (6 + 5) * 3
    assert (selector.engine_, selector.stop_reason_) == ("refit", "size")


def test_a_budget_is_kept_for_the_size_asked():
    costs = {"x0": 9, "x1": 5, "x2": 1, "x3": 2, "x4": 2, "x5": 2}
    selector = SequentialFeatureSelector(
        Ridge(), n_features_to_select=3, costs=costs, budget=10
    ).fit(*planted())
    assert "x1" in chosen(selector)  # x0 is better, but would leave too little
    assert sum(costs[name] for name in chosen(selector)) <= 10


def test_the_best_subset_at_each_cost_can_be_read_off():
    costs = [5, 1, 1, 1, 1, 1]
    selector = SequentialFeatureSelector(
        Ridge(), n_features_to_select=2, costs=costs, shared_costs={"lab": (2, [0, 1])}
    )
    results = selector.fit(*planted()).cv_results_
    best = results["best_at_cost"]
    front = dict(zip(results["cost"][best], results["features"][best], strict=True))
    assert (front[3], front[7], front[8]) == (("x1",), ("x0",), ("x0", "x1"))


def test_initial_features_may_leave():
    selector = SequentialFeatureSelector(
        Ridge(), n_features_to_select=2, initial_features=["x0", "x1", "x4"]
    )
    assert chosen(selector.fit(*planted())) == ["x0", "x1"]


def test_a_negative_tol_lets_a_smaller_subset_win():
    options = {"n_features_to_select": "best", "direction": "backward"}
    selector = SequentialFeatureSelector(Ridge(), tol=-0.5, **options)
    assert chosen(selector.fit(*planted())) == ["x0"]


@pytest.mark.parametrize("fault", ["huge", "nan_target"])
def test_skipped_checks_hide_no_fault(fault):
    X, y = (data.to_numpy().copy() for data in planted(40, 2))
    if fault == "huge":
        X[:, :] = 1e39
    else:
        y[0] = np.nan
    with pytest.raises(ValueError, match=r"too large|NaN"), np.errstate(over="ignore"):
        SequentialFeatureSelector(DecisionTreeRegressor()).fit(X, y)
