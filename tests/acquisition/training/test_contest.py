"""The simple rivals inside the fit, and which strategy serves."""

from typing import ClassVar

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold
from sklearn.tree import DecisionTreeClassifier

from skfs import SequentialFeatureRegressor
from skfs.acquisition.serving._table import finished_runs
from skfs.acquisition.training import _contest
from skfs.acquisition.training._scoring import HeldOutScorer
from tests.acquisition.problems import fading, quick, signpost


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


def test_a_mean_budget_does_as_well_as_the_same_hard_budget():
    X, y = signpost(1000)
    model = quick(DecisionTreeClassifier(), max_iter=4, mean_budget=2).fit(X, y)
    for limit in 1, 2, 3:
        hard, mean = (
            model.acquire(X, budget=budget, mean_budget=mean_budget)
            for budget, mean_budget in [(limit, np.inf), (np.inf, limit)]
        )
        assert mean.cost.mean() < 1.1 * limit
        assert (mean.prediction == y).mean() >= (hard.prediction == y).mean()
    # The policy may keep every row to the mean budget, but a person need not.
    episode = model.set_params(mean_budget=1).start()
    for feature in range(4):
        episode.tell(1.0, feature)
    assert episode.cost == 4


def screening(n_graded):
    """Give two cheap flags, some cheap graded features, and a dear and sure test."""
    rng = np.random.default_rng(0)
    ill = rng.random(3000) < 0.1
    flags = rng.random((3000, 2)) < np.where(ill, 0.2, 0.03)[:, None]
    shifts = ill[:, None] * ([0.1] * n_graded + [6])
    X = np.hstack([flags, rng.normal(size=shifts.shape) + shifts])
    stakes = {"error_costs": {True: 2000, False: 200}, "mean_budget": 15}
    costs = [1] * (2 + n_graded) + [22]
    return quick(LogisticRegression(), costs=costs, max_iter=0, **stakes), X, ill


def test_a_mean_budget_that_is_left_unspent_names_the_next_that_buys_more():
    model, X, ill = screening(n_graded=0)
    with pytest.warns(UserWarning, match=r"spends only [34]\..* buys more is 2[12]"):
        model.fit(X, ill)


def test_a_graded_cheap_feature_lets_a_cascade_meet_its_mean_budget():
    model, X, ill = screening(n_graded=1)
    assert model.fit(X, ill).acquire(X).cost.mean() == pytest.approx(15, rel=0.1)


class Counted(Ridge):
    sizes: ClassVar[list] = []

    def fit(self, X, y):
        self.sizes.append(len(y))
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("n_rows", "cv", "n_folds"),
    [
        (90, None, 9),
        (300, None, 6),
        (450, None, 3),
        (90, 3, 3),
        (90, RepeatedKFold(n_splits=3, n_repeats=4), 12),
    ],
)
def test_few_rows_have_their_folds_repeated(n_rows, cv, n_folds):
    X = np.random.default_rng(0).normal(size=(n_rows, 1))
    Counted.sizes.clear()
    SequentialFeatureRegressor(Counted(), masking="refit", cv=cv, max_iter=0).fit(
        X, X[:, 0]
    )
    assert sorted(Counted.sizes) == [2 * n_rows // 3] * n_folds + [n_rows]


def test_repeated_folds_are_no_more_evidence_than_their_rows(monkeypatch):
    scorers = []

    def keeping(*arguments):
        scorers.append(HeldOutScorer(*arguments))
        return scorers[-1]

    monkeypatch.setattr(_contest, "HeldOutScorer", keeping)
    X, y = fading(100)
    quick(cv=None, max_iter=0, budget=2).fit(X, y)
    (scorer,) = scorers
    assert (len(scorer.rows), scorer.n_rows) == (300, pytest.approx(100))
    assert scorer.error(scorer.truth[:, 1]) == pytest.approx(y.std() / 10)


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
