import numpy as np
import pytest
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import ElasticNet, Lasso

from skfs.evaluation.exact._protocol import Declined
from tests.evaluation.exact.differential import (
    KINDS,
    REGRESSION_SCORINGS,
    Case,
    awkward,
    random_weights,
)
from tests.evaluation.exact.models.iterative.solver_checks import row_widths
from tests.evaluation.exact.models.linear_checks import (
    model_of,
    score_widths,
    select_like_sklearn,
)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", [Lasso(0.01), ElasticNet(0.3)], ids=str)
def test_intervals_hold_the_refit(estimator, kind):
    case = Case(estimator, "r2", *awkward(kind, 1, 0))
    widths = score_widths(case, [26 if kind == "wide" else 5])
    assert kind in ("scales", "offsets", "float32") or np.median(widths) < 1e-7
    row_widths(case)


@pytest.mark.parametrize("scoring", REGRESSION_SCORINGS)
@pytest.mark.parametrize(
    "setting",
    [
        {"positive": True, "precompute": True},
        {"fit_intercept": False, "max_iter": 3},
        {"tol": 0.01},
        {"tol": 0.0},
    ],
    ids=str,
)
def test_settings_with_weights(setting, scoring):
    X, y = awkward("plain", 0, 0)
    case = Case(Lasso(0.05, **setting), scoring, X + 1, y, random_weights(len(y), 1))
    assert score_widths(case, [4]).max() < 1e-7


def test_a_start_that_only_some_releases_accept():
    X, y = awkward("plain", 0, 0, n_columns=3)
    train = np.arange(len(y)) % 3 > 0
    largest = np.abs(np.cov(X[train].T, y[train], bias=True)[-1, :-1]).max()
    widths = score_widths(Case(Lasso(0.995 * largest), "r2", X, y), [3])
    assert 1e-4 < widths.max() < 0.05


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_absolute_error"])
def test_more_columns_than_one_matrix_of_products_takes(scoring):
    case = Case(Lasso(0.05), scoring, *awkward("plain", 0, 0, n_columns=300))
    assert score_widths(case, [0, 5]).max() < 1e-7


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (Lasso(0), "Ridge"),
        (ElasticNet(l1_ratio=0), "Ridge"),
        (Lasso(selection="random"), "cyclic"),
    ],
)
def test_declines(estimator, reason):
    with pytest.raises(Declined, match=reason):
        model_of(Case(estimator, "r2", *awkward("plain", 0, 0)))


@pytest.mark.parametrize("kind", ["plain", "duplicate", "scales", "float32"])
@pytest.mark.parametrize("alpha", [0.01, 0.5])  # the second leaves ties at zero
def test_same_subset_as_sklearn(kind, alpha):
    X, y = awkward(kind, 2, 0, n_columns=5)
    direction = "backward" if kind == "duplicate" else "forward"
    ours = select_like_sklearn(Lasso(alpha), X, y, direction=direction)
    assert ours.engine_ == "lasso"
    assert (kind, alpha) != ("plain", 0.01) or ours.n_fits_ == 0


def test_sparse_columns_and_a_transformed_target():
    X, y = awkward("binary", 2, 0, n_columns=5)
    logged = TransformedTargetRegressor(Lasso(0.01), func=np.log, inverse_func=np.exp)
    assert (
        select_like_sklearn(logged, sparse.csr_array(X), np.exp(y)).engine_ == "lasso"
    )
