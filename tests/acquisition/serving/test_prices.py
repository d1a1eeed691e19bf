"""New prices, purchase rates, and the warnings that limits or prices do not hold."""

import copy
import pickle

import numpy as np
import pytest

from skfs.acquisition.serving import _table
from tests.acquisition.problems import assert_same, fading
from tests.acquisition.serving.models import PRICES, fetcher, patients, quick, triage

X, y = patients(1000, seed=5)
NUMBERS, LABELS = fading(2000, seed=1)
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module", params=[None, 2], ids=["in turn", "in panels"])
def model(request):
    return quick(mean_budget=2.5, max_rounds=request.param).fit(*fading(1000))


@pytest.mark.parametrize("max_rounds", [None, 2])
def test_a_dearer_feature_is_bought_less_and_the_original_stays(max_rounds):
    old = triage(max_rounds)
    before = old.acquire(X)
    new = old.with_costs(PRICES | {"scan": 30})
    result = pickle.loads(pickle.dumps(new)).acquire(X)
    assert result.mask[:, 1].mean() < 0.3 * before.mask[:, 1].mean()
    for order, cost in zip(result.order, result.cost, strict=True):
        needle = bool({"blood", "biopsy"} & set(order))
        assert cost == sum(new.costs[name] for name in order) + needle
    assert old.costs == PRICES
    with pytest.warns(UserWarning, match="measured at the old prices"):
        new.summary()
    assert new.estimator is not old.estimator
    assert_same(old.acquire(X), before)
    assert_same(old.with_costs(None).acquire(X), before)


@pytest.mark.parametrize("max_rounds", [None, 2])
def test_budget_holds_at_any_prices(max_rounds):
    rng = np.random.default_rng(0)
    for _ in range(5):
        prices = dict(zip(PRICES, rng.choice([0, 0.1, 1, 4], 6), strict=True))
        shared = {"visit": (rng.choice([0, 2.5]), ["scan", "pulse"])}
        new = triage(max_rounds).with_costs(prices, shared_costs=shared)
        budget = 6 * rng.random()
        for order in new.acquire(X[:50], budget=budget).order:
            visit = shared["visit"][0] * bool({"scan", "pulse"} & set(order))
            assert sum(prices[name] for name in order) + visit <= budget


def test_a_feature_that_was_free_is_charged_and_keeps_to_the_budget():
    old = quick(costs=[0, 1, 1, 1, 1], max_iter=0).fit(*fading())
    new = old.with_costs([5, 1, 1, 1, 1])
    assert sorted(new.order_) == [0, 1, 2, 3, 4]
    result = new.acquire(NUMBERS)
    np.testing.assert_array_equal(result.cost, result.mask @ [5, 1, 1, 1, 1])
    assert not new.acquire(NUMBERS, budget=4).requested[:, 0].any()


def test_rows_recalibrate_the_mean_budget_which_warns_without_them(model):
    prices = [2, 0.5, 0.5, 1, 1]
    with pytest.warns(UserWarning, match="mean_budget=2.5 has not been calibrated"):
        model.with_costs(prices)
    new = model.with_costs(prices, NUMBERS[:1000])
    result = new.acquire(NUMBERS[1000:])
    assert result.cost.mean() == pytest.approx(2.5, rel=0.15)
    np.testing.assert_allclose(new.summary()["share"], result.mask.mean(0), atol=0.08)


@pytest.mark.parametrize(
    ("change", "way_out"),
    [
        ({"costs": PRICES | {"scan": 9}}, "with_costs"),
        ({"shared_costs": None}, "with_costs"),
        ({"error_costs": {"ill": 1, "well": 1}}, "Refit"),
        ({"max_rounds": 1}, "Refit"),
    ],
)
def test_a_setting_changed_after_fit_warns(change, way_out):
    changed = copy.deepcopy(triage()).set_params(**change)
    for use in (changed.predict, changed.predict_proba, lambda _: changed.start()):
        with pytest.warns(UserWarning, match=f"{next(iter(change))} has.*{way_out}"):
            use(X[:5])


def test_a_large_batch_that_overspends_warns(model):
    model = copy.deepcopy(model).set_params(mean_budget=1.5)
    model.predict(NUMBERS)
    hard = np.tile(0.8 * 0.8 ** np.arange(5), (200, 1))
    model.predict(hard[:20])
    with pytest.warns(UserWarning, match="far above mean_budget=1.5"):
        model.predict(hard)
    with pytest.warns(UserWarning, match="far above mean_budget=1.5"):
        model.acquire_lazily(lambda at, rows: hard[rows, at], 200)


@pytest.mark.parametrize("max_rounds", [None, 2])
def test_summary_foresees_new_rows(max_rounds):
    model = triage(max_rounds)
    summary, orders = model.summary(), model.acquire_lazily(fetcher(X), len(X)).order
    assert sorted(summary["feature"]) == sorted(PRICES)
    for feature, price, share, step in zip(*summary.values(), strict=True):
        steps = [order.index(feature) + 1 for order in orders if feature in order]
        assert price == PRICES[feature]
        if feature == "age":
            assert (share, step) == (pytest.approx(1), 0)
            continue
        assert share == pytest.approx(len(steps) / len(X), abs=0.12)
        if share > 0.2:
            assert step == pytest.approx(np.mean(steps), abs=0.5)


def test_summary_follows_the_limits(model):
    for mean_budget in 1.5, 3:
        summary = copy.deepcopy(model).set_params(mean_budget=mean_budget).summary()
        assert summary["share"].sum() == pytest.approx(mean_budget, rel=0.2)


def test_batches_of_rows_give_the_same_answers(monkeypatch):
    whole, sizes, start = triage().acquire(X), [], _table.Run.start
    monkeypatch.setattr(_table, "BATCH_CELLS", 1)
    monkeypatch.setattr(_table, "MIN_BATCH_ROWS", 300)
    monkeypatch.setattr(
        _table.Run, "start", lambda *given: sizes.append(given[2]) or start(*given)
    )
    assert_same(triage().acquire(X), whole)
    assert sizes == [300, 300, 300, 100]
    np.testing.assert_array_equal(triage().predict(X), whole.prediction)
