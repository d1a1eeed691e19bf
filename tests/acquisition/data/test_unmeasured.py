import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from tests.acquisition.problems import quick


def six_tests(n_rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, 6)) + 0.9 * y[:, None], y


@pytest.mark.parametrize(
    ("estimator", "gaps"),
    [
        (LogisticRegression(), "anywhere"),
        (
            HistGradientBoostingClassifier(max_iter=15, learning_rate=0.3),
            "where x0 is low",
        ),
    ],
)
def test_the_mean_budget_holds_when_every_test_can_be_ordered(estimator, gaps):
    X, y = six_tests(2000, seed=0)
    chance = np.full(X.shape, 0.7)
    if gaps != "anywhere":
        chance[:] = np.where(X[:, :1] < 0.6, 0.9, 0.3)
        chance[:, 0] = 0
    X[np.random.default_rng(0).random(X.shape) < chance] = np.nan
    before = X.copy()
    model = quick(estimator, missing="unmeasured", mean_budget=2).fit(X, y)
    np.testing.assert_array_equal(X, before)
    X, y = six_tests(4000, seed=1)
    result = model.acquire(X)
    assert result.cost.mean() == pytest.approx(2, rel=0.15)
    assert (result.prediction == y).mean() > 0.73
