import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skfs.acquisition import (
    SequentialFeatureClassifier,
    SequentialFeatureRegressor,
    export_policy,
)
from skfs.datasets import make_cube
from tests.acquisition.problems import fading, quick, signpost


def boosting(max_iter=25):
    return HistGradientBoostingClassifier(max_iter=max_iter, learning_rate=0.4)


@pytest.fixture(scope="module")
def planner():
    return SequentialFeatureClassifier(boosting(), random_state=0).fit(*signpost(1000))


def test_buys_a_feature_that_only_tells_what_to_buy_next(planner):
    X, y = signpost(500, seed=1)
    for result in planner.acquire(X, budget=2), planner.acquire(X):
        starts = [order[:2] for order in result.order]
        assert starts == [[0, 1 + int(sign)] for sign in X[:, 0]]
        assert result.cost.mean() < 2.15  # the curve's scored points are that far apart
        assert (result.prediction == y).all()
    assert planner.policy_ == "multi_step"


def test_plans_for_the_budget_that_is_left(planner):
    X, _ = signpost(50, seed=1)
    assert planner.acquire(X, budget=1).order == [[5]] * 50


def test_one_step_ahead_misses_the_signpost():
    model = quick(boosting(), discount=0, budget=2).fit(*signpost(1000))
    assert model.score(*signpost(500, seed=1)) < 0.85


def test_the_tree_shows_each_branch_with_its_share(planner):
    X = np.zeros((4, 6))
    X[3, 0] = 2
    assert export_policy(planner, X, max_depth=2).splitlines() == [
        "buy x0: 100%",
        "|-- buy x1: 75% (x0 = 0)",
        "`-- buy x3: 25% (x0 = 2)",
    ]
    assert "other: 100%" in export_policy(planner, signpost(99)[0], min_share=0.5)


def test_history_shows_learning(planner):
    history = planner.history_
    assert {len(column) for column in history.values()} == {planner.n_iter_} == {8}
    assert (np.diff(history["temperature"]) < 0).all()
    assert history["mean_return"][-1] > history["mean_return"][0] + 0.5
    assert history["mean_length"][-1] < history["mean_length"][0]


def test_a_cheap_hint_does_not_spoil_the_budget_for_the_answer():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    X = np.column_stack([y ^ (rng.random(600) < 0.2), y])
    model = quick(DecisionTreeClassifier(), costs=[1, 5], max_iter=5).fit(X, y)
    assert model.acquire(X, budget=5).order == [[1]] * 600


def test_any_regressor_can_learn_the_values():
    q_estimator = DecisionTreeRegressor(min_samples_leaf=10)
    model = quick(boosting(), q_estimator=q_estimator, max_iter=5, budget=3)
    assert model.fit(*signpost(1000)).score(*signpost(500, seed=1)) > 0.9
    assert model.policy_ == "multi_step"


def test_a_model_per_subset_beats_the_fixed_order_on_the_cube():
    X, y = make_cube(4000, n_features=10, random_state=0)
    scores = [
        quick(budget=3, max_iter=rounds)
        .fit(X[:2000], y[:2000])
        .score(X[2000:], y[2000:])
        for rounds in (0, 5)
    ]
    assert scores[1] > scores[0] + 0.015


def test_small_real_data_loses_nothing_to_the_fixed_order():
    X, y = load_breast_cancer(return_X_y=True)
    X, X_test, y, y_test = train_test_split(
        X[:, ::2], y, train_size=150, random_state=0
    )
    fixed = quick(max_iter=0, stopping="confidence").fit(X, y)
    learned = quick(max_iter=3).fit(X, y)
    scores = [
        model.cost_curve(X_test, y_test, mean_budgets=[1.5, 2, 3, 5]).score.mean()
        for model in (fixed, learned)
    ]
    assert fixed.policy_ == "fixed_order"
    assert scores[1] > scores[0] - 0.015


@pytest.mark.parametrize("how", ["class_weight", "sample_weight"])
@pytest.mark.parametrize("estimator", [LogisticRegression(), boosting(max_iter=8)])
def test_weights_make_a_rare_class_worth_paying_for(how, estimator):
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.05).astype(int)
    X = rng.normal(size=(4000, 3)) + y[:, None] * [1.2, 0.8, 0]
    model = quick(estimator, class_weight="balanced" if how == "class_weight" else None)
    weights = np.where(y[:1000], 19, 1) if how == "sample_weight" else None
    result = model.fit(X[:1000], y[:1000], weights).acquire(X[1000:])
    assert result.cost.mean() >= 1
    assert balanced_accuracy_score(y[1000:], result.prediction) > 0.63


def test_probabilities_at_the_stop_are_calibrated():
    # Copies of one column make naive Bayes far too sure of itself.
    X, y = fading(5000, n_columns=1)
    X = X + np.random.default_rng(0).normal(0, 0.1, (5000, 4))
    model = quick(GaussianNB(), mean_budget=4).fit(X[:1000], y[:1000])
    result = model.acquire(X[1000:])
    assert result.cost.mean() > 3
    accuracy = (result.prediction == y[1000:]).mean()
    assert result.proba.max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)


def test_the_regressor_follows_a_signpost():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4))
    X[:, 0] = rng.integers(3, size=1500)
    y = X[np.arange(1500), 1 + X[:, 0].astype(int)]
    estimator = HistGradientBoostingRegressor(max_iter=40, learning_rate=0.3)
    model = SequentialFeatureRegressor(estimator, budget=2, random_state=0)
    assert model.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.9
    assert model.acquire(X).proba is None


def test_the_regressors_reward_is_per_unit_of_squared_error():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    y = 10 * X[:, 0] + 2 * X[:, 1]  # they remove 100 and 4 units
    model = SequentialFeatureRegressor(LinearRegression(), max_iter=3, random_state=0)
    model.fit(X, y)
    for reward, bought in [(0.005, []), (0.05, [0]), (1, [0, 1]), (np.inf, [0, 1])]:
        share = model.acquire(X, reward=reward).mask.mean(axis=0)
        np.testing.assert_allclose(share, np.isin(range(3), bought), atol=0.1)


def test_a_regression_network_gets_fresh_masks():
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = X[:, 1] + 0.2 * X[:, 2]
    network = MLPRegressor(hidden_layer_sizes=16, max_iter=60, learning_rate_init=0.03)
    model = SequentialFeatureRegressor(network, budget=1, max_iter=1, random_state=0)
    assert model.fit(X, y).score(X, y) > 0.9


def test_more_features_than_can_be_for_sale():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 120))
    y = X[:, 23] + X[:, 116] > 0
    model = quick(max_iter=1, budget=2).fit(X[:200], y[:200])
    assert len(model.order_) == 100
    assert sorted(model.order_[:2]) == [23, 116]
    assert model.score(X[200:], y[200:]) > 0.9


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_rows_that_lack_every_modelled_next_step_still_train():
    X, y = fading(200, n_columns=9)
    X[np.random.default_rng(0).random(X.shape) < 0.4] = np.nan
    model = quick(costs=range(1, 10), max_iter=3).fit(X, y)
    assert np.isfinite(model._agent.policy.first_values).all()
