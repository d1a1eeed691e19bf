"""What distill finds, and the limits that its tree keeps."""

import pickle
from copy import copy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer, r2_score, recall_score
from sklearn.tree import DecisionTreeClassifier

from skfs import (
    SequentialFeatureRegressor,
    distill,
    make_net_reward_scorer,
    mean_cost_scorer,
)
from skfs.acquisition.reports.tree._pruning import roundest
from tests.acquisition.problems import assert_same, fading, signpost
from tests.acquisition.serving.models import patients, quick, triage


@cache
def plain_policy():
    return quick(max_iter=0).fit(*fading(600))


@cache
def triage_tree():
    return distill(triage(), *patients())


def test_the_printout_gives_the_rule_behind_the_data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.uniform(20, 90, 800),
            "ward": rng.choice(["east", "west", "north"], 800),
            "marker": rng.uniform(0, 5, 800),
        }
    )
    y = np.where((X["age"] > 60) & (X["marker"] > 2), "ill", "well")
    policy = quick(
        DecisionTreeClassifier(),
        costs={"age": 0, "marker": 10},
        fixed_features=["age"],
        error_costs={"ill": 500, "well": 100},
        max_iter=0,
    ).fit(X.drop(columns="ward"), y)
    tree = distill(policy, X.drop(columns="ward"), y)
    assert [line.split(" (")[0] for line in str(tree).splitlines()] == [
        "start",
        "|-- age <= 60 or missing: predict well",
        "`-- age > 60: buy marker",
        "    |-- marker <= 2: predict well",
        "    `-- marker > 2 or missing: predict ill",
    ]


def test_a_feature_that_only_tells_what_to_buy_is_bought():
    X, y = signpost(1000)
    policy = quick(DecisionTreeClassifier(), budget=2, max_iter=0).fit(X, y)
    result = policy.acquire(X)
    result.mask[:] = False
    result.mask[:, 0] = result.mask[np.arange(1000), 1 + X[:, 0].astype(int)] = True
    result.proba = np.eye(2)[y]
    policy.acquire = lambda X: result  # the perfect policy, without its training
    tree, (X_new, y_new) = distill(policy, X), signpost(300, seed=1)
    assert_array_equal(tree.predict(X_new), y_new)
    assert tree.n_leaves_ == 8
    assert len(str(tree).splitlines()) == 13  # the three tests of x0 read as one


@pytest.mark.parametrize("labelled", [True, False])
def test_the_tree_costs_about_what_the_policy_does(labelled):
    X, y = patients(3000, seed=7)
    tree, earned = (
        distill(triage(), X, y if labelled else None),
        make_net_reward_scorer(),
    )
    # Evidence that adds up over six features is hard on a tree.
    new = patients(4000, seed=8)
    assert -earned(tree, *new) < -1.2 * earned(triage(), *new)
    assert tree.acquire(X).abstained.any()


@pytest.mark.parametrize("budget", [0, 3, 8])
def test_budget_prerequisites_and_shared_costs_hold(budget):
    X, y = patients(2000, seed=7)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    tree = distill(copy(triage()).set_params(budget=budget), X, y)
    result = tree.acquire(X)
    held = pd.DataFrame(result.mask, columns=X.columns)
    prices = held @ np.array([4, 3, 2, 0, 1, 0, 1]) + (held["iron"] | held["biopsy"])
    assert_allclose(result.cost, prices)
    assert budget / 2 <= result.cost.max() <= budget
    assert not (result.requested[:, 0] & ~held["scan"]).any()
    assert held["biopsy"].any() == (budget == 8)
    for order in result.order:
        assert "biopsy" not in order or order.index("scan") < order.index("biopsy")


def test_cells_that_are_not_bought_are_not_read():
    X, _ = patients(300, seed=7)
    result = triage_tree().acquire(X)
    assert not result.requested.all()
    assert_same(
        triage_tree().acquire(X.astype(object).where(result.requested, "?")), result
    )
    with pytest.raises(ValueError, match="must hold numbers"):
        triage_tree().acquire(X.astype(object).where(~result.requested, "?"))


@pytest.mark.parametrize("mean_budget", [0.5, 1.6])
def test_the_mean_budget_holds_on_the_rows_given(mean_budget):
    X, y = fading(3000, seed=1)
    tree = distill(copy(plain_policy()).set_params(mean_budget=mean_budget), X, y)
    assert int(mean_budget) <= -mean_cost_scorer(tree, X) <= mean_budget


def test_without_limits_the_tree_spends_no_more_than_the_policy():
    X, y = fading(3000, seed=1)
    tree = distill(FrozenEstimator(plain_policy()), X, y)
    assert mean_cost_scorer(tree, X) >= mean_cost_scorer(plain_policy(), X)
    assert get_scorer("roc_auc")(tree, *fading(2000, seed=2)) > 0.85


@pytest.mark.parametrize("max_leaves", [1, 2, 5])
def test_max_leaves(max_leaves):
    tree = distill(triage(), *patients(2000, seed=7), max_leaves=max_leaves)
    assert max_leaves - 1 <= tree.n_leaves_ <= max_leaves


def test_no_path_has_more_purchases_than_the_policy_has_rounds():
    X, y = patients(2000, seed=7)
    assert max(map(len, distill(triage(2), X, y).acquire(X).order)) == 2


def test_min_recall_is_aimed_for():
    X, y = fading(3000, seed=1)
    policy = quick(max_iter=0, min_recall={1: 0.97}, budget=2).fit(X[:600], y[:600])
    said = distill(policy, X, y).predict(X)
    assert recall_score(y, said) > 0.95
    assert recall_score(y, said, pos_label=0) > 0.3


def test_a_ranking_score_gets_leaves_that_change_no_decision():
    X, y = fading(4000, seed=1)
    X, y = (part[(y == 0) | (np.arange(4000) < 200)] for part in (X / 1.0, y))
    policy = quick(max_iter=0, scoring="roc_auc", budget=2).fit(X, y)
    assert get_scorer("roc_auc")(distill(policy, X, y), *fading(2000, seed=2)) > 0.87


def test_tests_that_were_not_ordered_are_not_taken_to_be_free():
    X, y = fading(1000, n_columns=2)
    X[(np.arange(1000) % 4 > 0) & (X[:, 1] < 1), 0] = np.nan
    policy = quick(max_iter=0, costs=[1, 0], mean_budget=0.5, missing="unmeasured")
    tree = distill(policy.fit(X, y), X, y)
    assert 0.1 < -mean_cost_scorer(tree, fading(2000, seed=1, n_columns=2)[0]) < 0.56
    with pytest.raises(ValueError, match="Give y too"):
        distill(policy, X)


def test_integer_column_names_stay_names():
    X, y = fading(300, n_columns=2)
    X = pd.DataFrame(X, columns=[2, 1])
    tree = distill(quick(max_iter=0, budget=1).fit(X, y), X, y)
    assert str(tree).startswith("buy x2\n")
    assert tree.acquire(X).order[0] == [2]
    with pytest.raises(ValueError, match="same order"):
        tree.from_dict(tree.to_dict()).predict(X[[1, 2]])


def test_regression():
    X = np.random.default_rng(0).normal(size=(1500, 4))
    y = 1000 + X @ [300, 200, 0, 0]
    policy = SequentialFeatureRegressor(
        Ridge(), reward=0.01, max_iter=0, masking="fill"
    )
    tree = distill(policy.fit(X[:500], y[:500]), X[:1000])
    result = tree.acquire(X[1000:])
    assert r2_score(y[1000:], result.prediction) > 0.8
    assert not result.mask[:, 2:].any()
    error = np.sqrt(np.mean((result.prediction - y[1000:]) ** 2))
    assert result.std.mean() == pytest.approx(error, rel=0.3)
    assert result.proba is None
    with pytest.raises(ValueError, match="targets that it was fitted on"):
        distill(policy, X, X)
    assert not hasattr(tree, "predict_proba")


def test_a_pickled_tree_is_the_same_and_a_refit_leaves_it_alone():
    X, y = fading(300)
    policy = copy(plain_policy())
    tree = distill(policy, X, y)
    before = tree.acquire(X)
    policy.fit(X, 1 - y)
    assert_same(pickle.loads(pickle.dumps(tree)).acquire(X), before)


def test_bad_arguments():
    X, y = patients()
    with pytest.raises(NotFittedError):
        distill(quick(), X)
    with pytest.raises(ValueError, match="'policy' parameter must be a fitted"):
        distill(Ridge(), X)
    with pytest.raises(ValueError, match="'max_leaves' parameter"):
        distill(triage(), X, max_leaves=0)
    with pytest.raises(ValueError, match=r"classes \['dead'\]"):
        distill(triage(), X, np.where(y == "ill", "dead", y))
    with pytest.raises(ValueError, match="feature names should match"):
        triage_tree().predict(X.iloc[:, ::-1])
    with pytest.raises(TypeError, match="Call distill"):
        triage_tree().fit(X, y)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.0059, 0.0061, 0.006),
        (3, 4, 3),
        (-0.2, 7, 0),
        (612.3, 688, 650),
        (-31, -29, -30),
    ],
)
def test_thresholds_are_round(low, high, expected):
    assert roundest(low, high) == expected


def test_rounding_moves_no_row():
    rng = np.random.default_rng(0)
    for low in rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, size=300):
        for high in (
            np.nextafter(low, np.inf),
            low + abs(low) * 10 ** rng.uniform(-9, 1),
        ):
            assert low <= roundest(low, high) < high
