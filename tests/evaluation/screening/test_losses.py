import numpy as np
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRanker, LGBMRegressor
from scipy.optimize import approx_fprime
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import (
    HuberRegressor,
    LassoLarsIC,
    QuantileRegressor,
    Ridge,
    TweedieRegressor,
)
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.model_selection import GridSearchCV
from xgboost import XGBRegressor

from skfs.evaluation import Problem
from skfs.evaluation.screening._losses import Cox, Logistic, Softmax, Tweedie
from skfs.evaluation.screening._objective import objective

RNG = np.random.default_rng(0)
AMOUNTS, OFFSET = RNG.gamma(2, size=(30, 1)), RNG.normal(size=(30, 1))


@pytest.mark.parametrize(
    "loss",
    [
        Logistic((AMOUNTS > 2) * 1.0, OFFSET),
        Softmax(np.eye(3)[np.arange(30) % 3]),
        *(Tweedie(AMOUNTS, OFFSET, power) for power in (1, 1.5, 2)),
        Cox(np.arange(30) % 3 > 0, AMOUNTS[:, 0].round(), OFFSET),
    ],
    ids=lambda loss: type(loss).__name__,
)
def test_gradients_are_those_of_the_loss_and_balance_at_the_start(loss):
    weights = np.linspace(0, 2, 30)
    raw = loss.start(weights)
    descent, _ = loss.derivatives(raw, weights)
    slopes = approx_fprime(
        raw.ravel(), lambda flat: loss.total(flat.reshape(raw.shape), weights)
    )
    np.testing.assert_allclose(-descent.ravel(), slopes, atol=1e-4)
    np.testing.assert_allclose(descent.sum(axis=0), 0, atol=1e-3)


@pytest.mark.parametrize(
    ("model", "scoring", "expected"),
    [
        (Ridge(), None, ("usual",)),
        (LassoLarsIC(), "r2", ("usual",)),
        (RandomForestRegressor(), None, ("usual",)),
        (XGBRegressor(), "neg_root_mean_squared_error", ("usual",)),
        (CatBoostRegressor(), None, ("usual",)),
        (TweedieRegressor(power=0), None, ("usual",)),
        (Ridge(), "neg_mean_absolute_error", ("pinball", 0.5)),
        (Ridge(), make_scorer(mean_pinball_loss, alpha=0.2), ("pinball", 0.2)),
        (Ridge(), "neg_mean_absolute_percentage_error", ("relative",)),
        (Ridge(), "neg_mean_squared_log_error", ("log",)),
        (HuberRegressor(), None, ("pinball", 0.5)),
        (QuantileRegressor(quantile=0.1, alpha=3), None, ("pinball", 0.1)),
        (GradientBoostingRegressor(loss="huber"), None, ("pinball", 0.5)),
        (GradientBoostingRegressor(loss="quantile"), None, ("pinball", 0.9)),
        (HistGradientBoostingRegressor(loss="gamma"), None, ("tweedie", 2)),
        (RandomForestRegressor(criterion="poisson"), None, ("tweedie", 1)),
        (LGBMRegressor(objective="quantile"), None, ("pinball", 0.9)),
        (LGBMRegressor(objective="tweedie"), None, ("tweedie", 1.5)),
        (GridSearchCV(LGBMRegressor(objective="mae"), {}), None, ("pinball", 0.5)),
        (CatBoostRegressor(loss_function="Quantile:alpha=0.7"), None, ("pinball", 0.7)),
        (XGBRegressor(objective="survival:cox"), None, ("cox",)),
        (TransformedTargetRegressor(func=np.log, inverse_func=np.exp), None, ("log",)),
        (XGBRegressor(objective="survival:aft"), None, ("unknown",)),
        (CatBoostRegressor(loss_function="Lq:q=4"), None, ("unknown",)),
        (LGBMRanker(), None, ("unknown",)),
        (KMeans(), None, ("unknown",)),
    ],
)
def test_the_users_loss_is_recognised(model, scoring, expected):
    problem = Problem(model, AMOUNTS, AMOUNTS[:, 0], None, scoring, None)
    assert objective(problem)[: len(expected)] == expected
