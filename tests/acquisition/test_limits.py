import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from tests.acquisition.problems import assert_same, fading, quick


@pytest.fixture(scope="module")
def model():
    return quick(max_iter=3).fit(*fading(3000))


@pytest.fixture(scope="module")
def new_rows():
    return fading(5000, seed=1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(4))
def test_costs_add_up_and_no_row_passes_the_budget(seed):
    rng = np.random.default_rng(seed)
    X, y = fading(200, seed, n_columns=7)
    X[rng.random(X.shape) < 0.15] = np.nan
    prices = {"pair": rng.uniform(1, 3), 2: 0.1, 3: 0.2, 4: rng.uniform(0, 2), 5: 0.0}
    model = quick(
        costs={**prices, 6: 100},
        feature_groups={"pair": [0, 1]},
        shared_costs={"draw": (0.7, [3, 4])},
        fixed_features=[6],
    ).fit(X, y)
    for budget in [0, 0.3, *rng.uniform(0, 6, 4)]:
        result = model.acquire(X, budget=budget, reward=np.inf)
        expected = [
            sum(prices[name] for name in order) + 0.7 * bool({3, 4} & set(order))
            for order in result.order
        ]
        np.testing.assert_allclose(result.cost, expected)
        assert result.cost.max() <= budget
        assert all(len(set(order)) == len(order) for order in result.order)
        assert (result.mask[:, 0] == result.mask[:, 1]).all()
        assert result.requested[:, 5:].all()
        np.testing.assert_array_equal(
            result.mask[:, 2:], (result.requested & ~np.isnan(X))[:, 2:]
        )


@pytest.mark.parametrize("mean_budget", [1.3, 2, 3.5])
def test_the_mean_budget_holds_on_new_rows(model, new_rows, mean_budget):
    cost = model.acquire(new_rows[0], mean_budget=mean_budget).cost.mean()
    assert cost == pytest.approx(mean_budget, rel=0.05)


def test_the_mean_budget_holds_for_a_model_that_remembers_its_rows(new_rows):
    memoriser = KNeighborsClassifier(9, weights="distance")
    model = quick(memoriser, max_iter=0, mean_budget=2.5).fit(*fading(1500))
    assert model.acquire(new_rows[0]).cost.mean() == pytest.approx(2.5, rel=0.05)


def test_the_tightest_limit_wins(model, new_rows):
    X, _ = new_rows
    both = model.acquire(X, budget=2, mean_budget=1.5).cost
    assert both.max() == 2
    assert both.mean() == pytest.approx(1.5, rel=0.05)
    assert not model.acquire(X, budget=3, mean_budget=2, reward=0).mask.any()


def test_reward_is_in_the_units_of_the_costs():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    X = (y ^ (rng.random(2000) < 0.25))[:, None]
    model = quick(DecisionTreeClassifier(), costs=[10]).fit(X, y)
    # A quarter more right answers, for 10, breaks even at 40.
    assert model.acquire(X, reward=33).cost.max() == 0
    assert model.acquire(X, reward=48).cost.min() == 10


def test_a_higher_reward_never_buys_less(model, new_rows):
    rewards = [0, 2, 10, 30, 100, np.inf]
    costs = [model.acquire(new_rows[0], reward=r).cost.mean() for r in rewards]
    assert costs == sorted(costs)
    assert costs[0] == 0 < costs[2] < costs[-1]


@pytest.mark.parametrize("limit", [{"budget": 2}, {"mean_budget": 2}, {"reward": 20}])
def test_an_override_is_the_same_as_a_refit(limit):
    X, y = fading()
    limited = quick(**limit).fit(X, y)
    assert_same(quick().fit(X, y).acquire(X, **limit), limited.acquire(X))
    lifted = limited.acquire(X, **dict.fromkeys(limit, np.inf))
    assert lifted.cost.max() > 2


@pytest.mark.parametrize("stopping", ["learned", "oracle"])
def test_the_currency_changes_nothing(stopping):
    X, y = fading()
    costs = np.array([0.3, 0.1, 0.2, 0.7, 0.1])
    one, thousand = (
        quick(
            costs=costs * unit,
            shared_costs={"draw": (0.1 * unit, [0, 1])},
            stopping=stopping,
            max_iter=3,
        ).fit(X, y)
        for unit in (1, 1000)
    )
    for limits in [{}, {"budget": 0.7}, {"mean_budget": 0.5}, {"reward": 4}]:
        scaled = {name: 1000 * value for name, value in limits.items()}
        assert_same(one.acquire(X, **limits), thousand.acquire(X, **scaled))


def test_confidence_is_where_a_row_stops():
    X, y = fading()
    result = quick(stopping="confidence", confidence=0.9).fit(X, y).acquire(X)
    sure = result.proba.max(axis=1) >= 0.9
    assert (sure | result.mask.all(axis=1)).all()
    assert result.cost[sure].min() == 1


def test_the_cost_curve_is_what_acquire_gives(model, new_rows):
    X, y = (part[:500] for part in new_rows)
    curve = model.cost_curve(X, y)
    assert curve.mean_cost[0] == 0
    assert (np.diff(curve.mean_cost) >= 0).all()
    assert curve.score[-1] > curve.score[1] > curve.score[0]
    result = model.acquire(X, mean_budget=curve.mean_budget[3])
    assert result.cost.mean() == curve.mean_cost[3]
    assert (result.prediction == y).mean() == curve.score[3]


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "f1"])
def test_scoring_decides_what_is_good_enough(scoring):
    rng = np.random.default_rng(0)
    y = (rng.random(600) < 0.1).astype(int)
    X = rng.normal(size=(600, 2)) + y[:, None] * [1.4, 0]
    model = quick(max_iter=0)
    assert model.fit(X, y).acquire(X).cost.max() == 0
    assert (
        clone(model).set_params(scoring=scoring).fit(X, y).acquire(X).mask[:, 0].all()
    )


@pytest.mark.parametrize("params", [{"costs": [0] * 5}, {"fixed_features": range(5)}])
@pytest.mark.parametrize("masking", ["refit", "augment", "fill"])
def test_with_nothing_to_pay_for_everything_is_used(params, masking):
    X, y = fading()
    model = quick(budget=0, masking=masking, **params).fit(X, y)
    result = model.acquire(X)
    assert result.mask.all()
    assert not result.cost.any()
    assert model.cost_curve(X, y).score[0] > 0.85


def test_rows_that_tie_do_not_make_the_mean_cost_leap():
    # Each 1 makes a row less sure, and so keener to buy than it was a step before.
    X = np.random.default_rng(0).random((3000, 4)) < [0.3, 0.7, 0.7, 0.7]
    model = quick(DecisionTreeClassifier(), max_iter=0).fit(X, X.all(axis=1))
    cost = model.acquire(X, mean_budget=1.35).cost.mean()
    assert cost == pytest.approx(1.35, rel=0.05)
