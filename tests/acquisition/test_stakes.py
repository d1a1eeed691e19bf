"""Error costs, abstaining, recall, scorers and rare classes."""

import re
from copy import copy

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

from skfs import export_policy, make_net_reward_scorer
from tests.acquisition.problems import quick
from tests.acquisition.serving.models import patients, triage

BOOSTING = HistGradientBoostingClassifier(max_iter=20, learning_rate=0.3, max_depth=3)
STAKES = {0: 20, 1: 200}


def risky(n_rows, seed=0):
    """Give about a tenth positives, with two useful columns and one of noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    return X, (rng.random(n_rows) < expit(X @ [1.5, 1.5, 0] - 3.4)).astype(int)


X, Y = risky(2500)
NEW, NEW_Y = risky(8000, seed=1)


def total(cost, prediction):
    errors = np.where(NEW_Y, STAKES[1], STAKES[0]) * (prediction != NEW_Y)
    return (cost + errors).mean()


@pytest.mark.parametrize("estimator", [LogisticRegression(), BOOSTING])
def test_error_costs_pay_only_where_the_decision_can_turn(estimator):
    model = quick(estimator, costs=[0, 2, 2], error_costs=STAKES).fit(X, Y)
    result = model.acquire(NEW)
    plain = clone(estimator).fit(X[:, :2], Y).predict_proba(NEW[:, :2])[:, 1]
    for cost, said in (2, plain > 1 / 11), (0, model.acquire(NEW, budget=0).prediction):
        assert total(result.cost, result.prediction) < total(cost, said)
    assert result.mask[NEW[:, 0] < -1.5, 1].mean() < 0.1
    assert result.mask[abs(NEW[:, 0] - 0.5) < 0.3, 1].mean() > 0.9
    assert result.mask[:, 2].mean() < 0.15
    assert result.proba[:, 1].mean() == pytest.approx(NEW_Y.mean(), abs=0.012)
    np.testing.assert_array_equal(result.prediction, result.proba[:, 1] > 1 / 11)
    assert model.acquire(NEW, mean_budget=0.5).cost.mean() == pytest.approx(
        0.5, rel=0.15
    )
    with pytest.raises(ValueError, match="error_costs and reward"):
        model.acquire(NEW, reward=5)


def test_free_features_are_served_as_fixed_ones_are():
    free, fixed = (
        quick(LogisticRegression(), error_costs=STAKES, **given).fit(X, Y).acquire(NEW)
        for given in ({"costs": [0, 2, 2]}, {"costs": [0, 2, 2], "fixed_features": [0]})
    )
    np.testing.assert_array_equal(free.mask, fixed.mask)


def test_nothing_is_bought_if_errors_are_cheaper_than_features():
    model = quick(error_costs={0: 0.1, 1: 1}, max_iter=0).fit(X[:600], Y[:600])
    assert not model.acquire(NEW).mask.any()


def test_rows_are_handed_over_where_that_is_cheaper():
    model = quick(LogisticRegression(), error_costs=STAKES, abstain_cost=10, max_iter=0)
    result = model.fit(X, Y).acquire(NEW)
    least = (result.proba * [STAKES[0], STAKES[1]]).min(axis=1)
    np.testing.assert_array_equal(result.abstained, least > 10)
    assert 0.05 < result.abstained.mean() < 0.6


def test_min_recall_holds_on_new_rows_under_any_limit():
    model = quick(LogisticRegression(), min_recall={1: 0.9}).fit(X, Y)
    for limits in {}, {"budget": 1}, {"mean_budget": 1.5}:
        result = model.acquire(NEW, **limits)
        assert 0.86 < recall_score(NEW_Y, result.prediction) < 0.96
        assert result.proba[:, 1].mean() == pytest.approx(NEW_Y.mean(), abs=0.012)
    assert model.acquire(NEW, budget=0).prediction.all()


def test_a_frozen_model_is_calibrated_on_partial_rows_and_kept_on_whole_ones():
    frozen = LogisticRegression().fit(*risky(2500, seed=2))
    model = quick(FrozenEstimator(frozen), fixed_features=[2], max_iter=0).fit(X, Y)
    assert frozen.predict_proba(NEW * [0, 0, 1])[:, 1].mean() < NEW_Y.mean() / 2
    for budget in 0, 1:
        proba = model.acquire(NEW, budget=budget).proba
        assert proba[:, 1].mean() == pytest.approx(NEW_Y.mean(), abs=0.012)
    whole = model.acquire(NEW, mean_budget=10)
    np.testing.assert_allclose(whole.proba, frozen.predict_proba(NEW), atol=1e-8)


def test_a_ranking_score_spends_on_other_rows_than_accuracy_does():
    accurate, ranking = (
        quick(
            LogisticRegression(), fixed_features=[0], mean_budget=0.3, scoring=scoring
        )
        .fit(X, Y)
        .acquire(NEW)
        for scoring in (None, "roc_auc")
    )
    assert NEW[ranking.mask[:, 1], 0].mean() < NEW[accurate.mask[:, 1], 0].mean() - 0.1
    unaided = roc_auc_score(NEW_Y, NEW[:, 0])
    assert roc_auc_score(NEW_Y, ranking.proba[:, 1]) > unaided + 0.02


def test_buying_nothing_for_a_rare_class_gets_a_warning():
    weak = X[:800] + np.random.default_rng(0).normal(0, 10, (800, 3))
    with pytest.warns(UserWarning, match="error_costs"):
        quick(max_iter=0).fit(weak, Y[:800])


def test_a_sample_keeps_every_rare_row_and_weighs_the_rest_back():
    rng = np.random.default_rng(0)
    data = quick()._training_set(X, Y, None, None, {}, rng)
    rows, stands_for = data.sample(data.usable, 1000, rng)
    assert Y[rows].sum() == Y.sum()
    assert np.average(Y[rows], weights=stands_for) == pytest.approx(Y.mean())


def test_a_larger_budget_never_costs_much_more_in_all():
    model, (table, y) = triage(), patients(3000, seed=7)
    scorer, totals = make_net_reward_scorer(), []
    for budget in 3, 6, 9, 12:
        totals.append(-scorer(copy(model).set_params(budget=budget), table, y))
    assert np.diff(totals).max() < 0.5


def test_free_features_are_conditions_of_the_exported_policy():
    model = quick(LogisticRegression(), costs=[0, 2, 2], error_costs=STAKES, max_iter=0)
    text = export_policy(model.fit(X, Y), NEW, max_depth=1)
    assert "buy x0" not in text
    assert re.search(r"buy x1: \d+% \(x0 from", text)
