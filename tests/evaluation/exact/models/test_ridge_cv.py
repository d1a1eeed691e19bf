from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skfs.evaluation.exact._protocol import Declined
from skfs.evaluation.exact.models.linear._ridge_cv import RidgeCVModel
from tests.evaluation.exact.differential import (
    KINDS,
    Case,
    awkward,
    pack,
    random_batch,
    random_weights,
)
from tests.evaluation.exact.models.linear_checks import (
    SparseCase,
    model_of,
    score_widths,
    select_like_sklearn,
)

ALPHAS = np.logspace(-1, 2, 13)  # so close that each subset has its own best


def case_of(estimator, kind="plain", seed=0, weight=None):
    classify = is_classifier(estimator)
    X, y = awkward(kind, seed, n_classes=(2 + seed % 2) * classify)
    return Case(estimator, "accuracy" if classify else "r2", X, y, weight)


@pytest.mark.parametrize("model", [RidgeCV, RidgeClassifierCV])
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_the_refit(model, kind):
    seed = KINDS.index(kind)
    weight = random_weights(24 if kind == "wide" else 90, seed) if seed % 3 else None
    widths = score_widths(case_of(model(ALPHAS), kind, seed, weight), (0, 5))
    if kind in ("plain", "discrete", "binary", "rare", "duplicate"):
        assert widths.max() < 1e-7


@pytest.mark.parametrize(
    "estimator",
    [
        RidgeCV(ALPHAS, fit_intercept=False),
        RidgeCV(ALPHAS, gcv_mode="svd", scoring="neg_mean_squared_error"),
        RidgeCV(3.0),
        RidgeCV(ALPHAS[::4], cv=3),
        RidgeCV(
            ALPHAS[::4],
            cv=KFold(2, shuffle=True, random_state=0),
            scoring="neg_mean_absolute_error",
        ),
        RidgeClassifierCV(ALPHAS, class_weight="balanced"),
        RidgeClassifierCV(ALPHAS[::4], cv=3),
    ],
)
def test_settings(estimator):
    case = case_of(estimator, seed=1)
    batch = pack([(True, [1]), (False, [0, 4])])
    widths = case.check_row_losses(model_of(case), np.array([0, 2, 4, 6]), batch)
    assert widths.max() < 1e-7


def test_several_targets_share_one_alpha():
    X, y = awkward("plain", n_classes=0)
    case = Case(RidgeCV(ALPHAS), "r2", X, np.c_[y, 3 * X[:, 4] ** 2])
    assert score_widths(case, [3]).max() < 1e-7


def test_one_hot_groups_dense_or_sparse():
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(6)[column] for column in rng.integers(0, 6, (3, 200))])
    y = X @ rng.normal(size=18) + rng.normal(size=200)
    changes = pack([(True, range(12, 18)), (False, range(6)), (True, [])])
    for kind in (Case, SparseCase):
        case = kind(RidgeCV(ALPHAS), "r2", X, y)
        model = model_of(case, replace(case.fold(), sparse=True))
        assert case.check_scores(model, np.arange(12), changes).max() < 1e-6


def test_an_alpha_in_doubt_widens_the_interval():
    case = case_of(RidgeCV([1.0, 1.0 + 1e-12, 1e6]))
    assert 0 < case.check_scores(model_of(case), *random_batch(7, 3)).max() < 1e-7


@pytest.mark.parametrize(
    ("estimator", "weighted", "reason"),
    [
        (RidgeCV(cv=3), True, "weights"),
        (RidgeCV(scoring="neg_mean_absolute_error"), False, "leave-one-out"),
        (RidgeCV(cv=KFold(shuffle=True)), False, "random_state"),
    ],
)
def test_declines(estimator, weighted, reason):
    with pytest.raises(Declined, match=reason):
        RidgeCVModel.check(estimator, "r2", weighted=weighted, sparse=False)


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("model", [RidgeCV, RidgeClassifierCV])
def test_same_subset_as_sklearn_behind_a_scaler(model, direction):
    case = case_of(model(ALPHAS))
    pipeline = make_pipeline(StandardScaler(), case.estimator)
    ours = select_like_sklearn(pipeline, case.X[:, :5], case.y, direction=direction)
    assert ours.engine_ == "least_squares"
