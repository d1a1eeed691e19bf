import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.acquisition.problems import fading, quick

CHAIN = {0: [2], 2: [3]}


def chained(n_rows, seed=0):
    """x0 is the class and x1 a weak hint. x2 and x3, which lead to x0, are noise."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, 4)) + y[:, None] * [6, 0.7, 0, 0], y


@pytest.mark.parametrize("max_iter", [0, 3])
def test_useless_steps_are_bought_for_the_sake_of_a_valuable_one(max_iter):
    model = quick(requires=CHAIN, max_iter=max_iter).fit(*chained(700))
    X, y = chained(200, seed=1)
    assert model.acquire(X, budget=3).order == [[3, 2, 0]] * 200
    assert model.score(X, y) > 0.97
    assert {order[0] for order in model.acquire(X, budget=2).order} == {1}


@pytest.mark.parametrize("seed", range(3))
def test_no_order_breaks_a_requirement_or_the_budget(seed):
    rng = np.random.default_rng(seed)
    X, y = fading(200, seed, n_columns=6)
    X[rng.random(X.shape) < 0.15] = np.nan
    requires = {g: [h for h in range(g + 1, 6) if rng.random() < 0.3] for g in range(6)}
    costs, shared = [0, 1, 0, 2, 0.5, 1], {"draw": (1, [1, 4])}
    model = quick(costs=costs, shared_costs=shared, requires=requires).fit(X, y)
    for budget in 1, 3, 10:
        result = model.acquire(X, budget=budget)
        assert result.cost.max() <= budget
        for order, asked in zip(result.order, result.requested, strict=True):
            assert all(
                set(requires[g]) <= set(order[:at]) for at, g in enumerate(order)
            )
            assert all(set(requires[g]) <= set(order) for g in np.flatnonzero(asked))


@pytest.mark.parametrize(
    ("requires", "message"),
    [
        ({0: [1], 1: [2], 2: [0]}, "cycle: 0 -> 1 -> 2 -> 0"),
        ({1: [1]}, "cycle: 1 -> 1"),
        ({0: ["scan"]}, "unknown name 'scan'"),
        ([0, 1], "'requires'"),
    ],
)
def test_bad_requirements(requires, message):
    with pytest.raises(ValueError, match=message):
        quick(LogisticRegression(), requires=requires).fit(*chained(20))
