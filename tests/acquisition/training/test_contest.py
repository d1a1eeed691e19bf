"""The simple rivals inside the fit, and which strategy serves."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from skfs import SequentialFeatureRegressor
from skfs.acquisition.serving._table import finished_runs
from tests.acquisition.problems import fading, quick


@pytest.mark.parametrize("seed", [0, 2])
def test_noise_is_not_bought_and_fit_says_why(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(1000, 8)), rng.integers(2, size=1000)
    with pytest.warns(UserWarning, match="buys nothing.*chance"):
        model = quick(max_iter=1, random_state=seed).fit(X, y)
    assert not model.acquire(X).mask.any()


def test_with_no_limit_nearly_all_of_a_modest_lead_is_kept():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5600, 6))
    y = X @ [0.9, 0.5, 0.4, 0.3, 0, 0] + rng.logistic(size=5600) > 0.8
    model = quick(LogisticRegression()).fit(X[:600], y[:600])
    plain = LogisticRegression().fit(X[:600], y[:600]).score(X[600:], y[600:])
    constant = 1 - y.mean()
    assert model.score(X[600:], y[600:]) - constant > 0.7 * (plain - constant)


@pytest.mark.parametrize("seed", range(2))
def test_a_budget_gets_a_subset_that_forward_selection_misses(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 4))
    y = X[:, 0] + X[:, 1]
    X[:, 2] = y + 0.7 * X[:, 2]  # the best alone, but no part of the best pair
    model = SequentialFeatureRegressor(Ridge(), max_iter=0, random_state=seed).fit(X, y)
    assert model.acquire(X[:5], budget=1).order == [[2]] * 5
    assert sorted(model.acquire(X[:1], budget=2).order[0]) == [0, 1]


def test_cheap_features_decide_who_gets_a_dear_one():
    rng = np.random.default_rng(0)
    ill = rng.random(3000) < 0.1
    X = rng.normal(size=(3000, 2)) + ill[:, None] * [0.4, 6]
    model = quick(costs=[1, 22], error_costs={True: 2000, False: 200}, mean_budget=20)
    result = model.fit(X[:1500], ill[:1500]).acquire(X[1500:])
    assert result.cost.mean() == pytest.approx(20, rel=0.1)
    assert result.prediction[ill[1500:]].mean() > 0.85


def test_a_mean_budget_below_the_first_purchase_names_the_least_that_buys():
    with pytest.warns(UserWarning, match="least mean_budget that buys something is 5"):
        quick(costs=[5] * 5, mean_budget=4, max_iter=0).fit(*fading())


@pytest.mark.parametrize("max_rounds", [None, 2])
def test_the_kept_rivals_buy_what_their_names_say(max_rounds):
    X, y = fading(500)
    model = quick(mean_budget=2.5, max_rounds=max_rounds, max_iter=1).fit(X, y)

    def held(name):
        (run,) = finished_runs(*model._agent.rival(name, model._limits()), X)
        return run.states.held

    assert not held("nothing").any()
    assert held("everything").all()
    assert (held("fixed_subset") == held("fixed_subset")[0]).all()
    assert held("fixed_subset")[0].sum() == 2
    sizes = held("cascade").sum(axis=1)
    assert sizes.min() < sizes.max()
    assert sizes.mean() == pytest.approx(2.5, rel=0.2)
