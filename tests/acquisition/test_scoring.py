"""The scorers, the cost curve's losses and the exported tree."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from skfs import (
    SequentialFeatureRegressor,
    export_policy,
    make_net_reward_scorer,
    mean_cost_scorer,
)
from skfs.plots import CostCurveDisplay
from tests.acquisition.problems import fading
from tests.acquisition.serving.models import patients, quick, triage

X, y = fading(200, n_columns=3)
own_stakes = pickle.loads(pickle.dumps(make_net_reward_scorer()))


def money_lost(result, labels):
    errors = np.where(labels == "ill", 120, 60) * (result.prediction != labels)
    return np.where(result.abstained, 22, errors)


def test_own_stakes_are_spend_plus_errors_plus_handing_over():
    table, labels = patients(200, seed=5)
    result, weights = triage().acquire(table), np.arange(200)
    total = np.average(result.cost + money_lost(result, labels), weights=weights)
    assert own_stakes(triage(), table, labels, weights) == pytest.approx(-total)


def test_own_stakes_without_error_costs():
    model = quick(max_iter=0, class_weight={0: 1, 1: 10}, reward=8).fit(X, y)
    result = model.acquire(X)
    right = result.prediction == y
    expected = np.mean(8 * np.where(y, 10, 1) * right - result.cost)
    assert own_stakes(model, X, y) == pytest.approx(expected)
    released = np.mean(8 * right - result.cost)
    assert make_net_reward_scorer(8)(model, X, y) == pytest.approx(released)
    with pytest.raises(ValueError, match="neither error_costs nor a finite reward"):
        own_stakes(model.set_params(reward="auto"), X, y)
    model = SequentialFeatureRegressor(Ridge(), reward=30, max_iter=0).fit(X, y)
    assert own_stakes(model, X, y) == make_net_reward_scorer(30)(model, X, y)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: CalibratedClassifierCV(FrozenEstimator(model)),
        lambda model: CalibratedClassifierCV(model, cv=2, ensemble=False),
        lambda model: TunedThresholdClassifierCV(
            model, scoring="recall", cv="prefit", refit=False
        ),
        lambda model: make_pipeline(
            FunctionTransformer(), FixedThresholdClassifier(model, threshold=0.9)
        ),
    ],
)
def test_scorers_take_a_wrapper_s_predictions_and_the_inner_costs(wrap):
    model = quick(max_iter=0, budget=2).fit(X, y)
    wrapper, cost = wrap(model).fit(X, y), model.acquire(X).cost.mean()
    assert mean_cost_scorer(wrapper, X) == -cost
    expected = 10 * np.mean(wrapper.predict(X) == y) - cost
    assert make_net_reward_scorer(10)(wrapper, X, y) == pytest.approx(expected)


def test_a_calibrated_ensemble_has_no_one_cost():
    wrapper = CalibratedClassifierCV(quick(max_iter=0), cv=2).fit(X, y)
    with pytest.raises(ValueError, match=r"holds 2 models.*ensemble=False"):
        mean_cost_scorer(wrapper, X)


def test_the_curve_and_its_plot_show_what_errors_cost():
    table, labels = patients(400, seed=5)
    curve = triage().cost_curve(table, labels, mean_budgets=[0, 4])
    for mean_budget, loss in zip(curve.mean_budget, curve.mean_loss, strict=True):
        result = triage().acquire(table, mean_budget=mean_budget)
        assert loss == pytest.approx(money_lost(result, labels).mean())
    display = CostCurveDisplay.from_estimator(
        triage(), table, labels, mean_budgets=[0, 4]
    )
    np.testing.assert_allclose(
        display.line_.get_ydata(), curve.mean_cost + curve.mean_loss
    )
    plt.close("all")


def test_the_curve_and_its_plot_heed_class_weights():
    model = quick(max_iter=0, class_weight={0: 1, 1: 10}).fit(X, y)
    wrong = model.acquire(X, mean_budget=2).prediction != y
    loss = np.mean(np.where(y, 10, 1) * wrong)
    curve = model.cost_curve(X, y, mean_budgets=[2])
    for reward, height in ("auto", loss), (5, 5 * loss + curve.mean_cost[0]):
        model.set_params(reward=reward)
        display = CostCurveDisplay.from_estimator(model, X, y, mean_budgets=[2])
        assert display.line_.get_ydata() == pytest.approx([height])
    plt.close("all")


def test_the_tree_has_conditions_on_fixed_features_and_groups():
    bits = np.indices([2] * 4).reshape(4, -1).T
    table = pd.DataFrame(np.tile(bits, (30, 1)), columns=["old", "salt", "iron", "x"])
    model = quick(
        DecisionTreeClassifier(),
        feature_groups={"blood": ["salt", "iron"]},
        fixed_features=["old"],
        reward=20,
    ).fit(table, table["old"] & table["iron"])
    assert export_policy(model, table).splitlines() == [
        "buy blood: 50% (old = 1)",
        "|-- predict 0: 25% (iron = 0)",
        "`-- predict 1: 25% (iron = 1)",
        "predict 0: 50% (old = 0)",
    ]


def test_the_tree_shows_panels_and_rows_handed_over():
    table, _ = patients(200, seed=5)
    text = export_policy(triage(2), table, min_share=0)
    assert "abstain" in text
    assert any("," in line.split(":")[0] for line in text.splitlines())
