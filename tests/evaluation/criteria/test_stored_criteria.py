"""Which criteria a ``memory`` folder of an earlier release may still supply."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, PoissonRegressor, TweedieRegressor

from skfs import SequentialFeatureSelector
from skfs.evaluation.criteria import criterion_as_released
from skfs.selectors.selection._problem import build_problem

rng = np.random.default_rng(0)
X, WHOLE = rng.normal(size=(60, 3)), rng.integers(1, 5, 60)
COUNTS = rng.poisson(np.exp(X[:, 0])) + 1


@pytest.mark.parametrize(
    ("model", "table", "y", "weight", "same"),
    [
        (LinearRegression(), X, COUNTS, None, True),
        (LinearRegression(), np.c_[X * 100, X[:, 0]], COUNTS, WHOLE, True),
        (PoissonRegressor(alpha=0), X, COUNTS, WHOLE, True),
        (LinearRegression(), X, COUNTS, WHOLE / 3, False),
        (PoissonRegressor(), X, COUNTS / WHOLE, WHOLE, False),
        (TweedieRegressor(link="log"), X, COUNTS, None, False),
        (LinearRegression(), np.vander(2000 + 5 * X[:, 0], 4), COUNTS, None, False),
        (PoissonRegressor(alpha=0), X * 100, COUNTS, None, False),
    ],
)
def test_only_scores_that_have_changed_are_dropped(model, table, y, weight, same):
    selector = SequentialFeatureSelector(model, scoring="neg_bic")
    problem = build_problem(selector, table, y, {"sample_weight": weight})[1]
    assert criterion_as_released(problem) == same
