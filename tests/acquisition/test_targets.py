"""Several targets, and the error to expect of each prediction."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline

from skfs import SequentialFeatureRegressor


def regressor(estimator, **params):
    params = {"max_iter": 0, "cv": 2, "random_state": 0, **params}
    return SequentialFeatureRegressor(estimator, **params)


def scales(n_rows, seed=0):
    """Give a large target that needs x0 and a little x2, and a tiny one of x1."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    Y = X @ [[1, 0], [0, 1], [0.3, 0]] + 0.2 * rng.normal(size=(n_rows, 2))
    return X, Y * [1000, 0.001] + [5000, 0]


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        BayesianRidge(),
        RandomForestRegressor(5),
        HistGradientBoostingRegressor(max_iter=12, learning_rate=0.3),
        make_pipeline(SelectKBest(f_regression, k="all"), Ridge()),
        FrozenEstimator(Ridge().fit(*scales(200, seed=2))),
    ],
)
def test_targets_count_equally_whatever_their_units(estimator):
    X, Y = scales(250)
    model = regressor(estimator, budget=2).fit(X, pd.DataFrame(Y))
    X, Y = scales(300, seed=1)
    result = pickle.loads(pickle.dumps(model)).acquire(X, reward=np.inf)
    assert result.mask[:, :2].mean() > 0.95
    assert r2_score(Y, result.prediction, multioutput="raw_values").min() > 0.6
    errors = np.sqrt(np.square((Y - result.prediction) / result.std).mean(axis=0))
    np.testing.assert_allclose(errors, 1, atol=0.35)

    episode = model.start(dict(enumerate(X[0, :2])), budget=0)
    np.testing.assert_allclose(episode.prediction, result.prediction[0])
    np.testing.assert_allclose(episode.std, result.std[0])
    assert {"prediction_1", "std_1"} <= set(result.summary())
    assert np.diff(model.cost_curve(X, Y, mean_budgets=[0, 2]).mean_loss) < 0


def test_std_follows_what_is_held_and_how_noisy_the_row_is():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 3))
    y = 10 * (2 * X[:, 0] + X[:, 1] + np.exp(X[:, 2] / 2) * rng.normal(size=1500) / 2)
    model = regressor(Ridge(), budget=0).fit(X, y)
    for known, expected in [
        ({}, y.std()),
        ({0: 0.0}, 11.9),
        ({1: 0.0}, 21.0),
        ({0: 0.0, 1: 0.0}, 6.4),
    ]:
        assert model.start(known).std == pytest.approx(expected, rel=0.25)
    calm, noisy = (model.start({0: 0.0, 1: 0.0, 2: level}).std for level in (-1, 1))
    assert calm < 5 < 6.5 < noisy < 10
    assert model.acquire(X[:5]).std.shape == (5,)
