import numpy as np
import pytest
from sklearn.linear_model import GammaRegressor, PoissonRegressor, TweedieRegressor

from skfs.evaluation.exact._protocol import Declined
from tests.evaluation.exact.differential import KINDS, Case, random_weights
from tests.evaluation.exact.models.iterative.solver_checks import (
    BADLY_SCALED,
    HAS_NEWTON_CD,
    WILD,
    OwnScoreCase,
    positive,
    row_widths,
)
from tests.evaluation.exact.models.linear_checks import (
    model_of,
    score_widths,
    select_like_sklearn,
)

FAMILIES = [
    PoissonRegressor(alpha=0.01),
    GammaRegressor(),
    TweedieRegressor(power=1.5, alpha=0.1),
    TweedieRegressor(),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", FAMILIES[:2], ids=str)
def test_intervals_hold_the_refit(estimator, kind):
    case = Case(estimator, "neg_mean_absolute_error", *positive(kind, 1))
    widths = row_widths(case, hard=kind in BADLY_SCALED)
    assert kind in WILD or widths.max() < 1e-3


@pytest.mark.parametrize(
    "estimator",
    [
        *FAMILIES,
        TweedieRegressor(power=3),
        TweedieRegressor(link="log"),
        PoissonRegressor(alpha=0, fit_intercept=False),
        PoissonRegressor(max_iter=2),
    ],
    ids=str,
)
def test_own_score_with_weights(estimator):
    X, y = positive("plain")
    case = OwnScoreCase(estimator, X, y, random_weights(len(y), 1))
    assert score_widths(case, [3]).max() < 1e-4


@pytest.mark.parametrize("estimator", [FAMILIES[0], FAMILIES[2]], ids=str)
def test_many_equal_rows_with_weights_and_zeros(estimator):
    X, y = positive("binary", n_rows=1500)
    case = OwnScoreCase(estimator, X, np.floor(y), random_weights(len(y), 1))
    assert score_widths(case, [3]).max() < 1e-4


@pytest.mark.parametrize(
    "setting",
    [{"solver": "newton-cholesky"}, {"tol": 1e-12}]
    + [{"l1_ratio": 0.5}] * HAS_NEWTON_CD,
    ids=str,
)
def test_steps_that_cannot_be_retraced_are_bounded_around_the_optimum(setting):
    case = OwnScoreCase(PoissonRegressor(alpha=0.1, **setting), *positive("plain"))
    assert score_widths(case, [3]).max() < 0.01


def test_a_first_step_that_overflows_in_float32_is_left_to_a_refit():
    X, y = positive("plain")
    estimator = PoissonRegressor(fit_intercept=False)
    case = OwnScoreCase(estimator, (X + 100).astype(np.float32), y)
    assert np.isinf(score_widths(case, [3], hard=True)).all()


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (TweedieRegressor(power=1.5, link="identity"), "link='log'"),
        (TweedieRegressor(power=3, solver="newton-cholesky"), "not convex"),
        (GammaRegressor(), "too low"),
    ],
)
def test_declines(estimator, reason):
    X, y = positive("plain")
    with pytest.raises(Declined, match=reason):
        model_of(Case(estimator, "r2", X, np.floor(y)))


@pytest.mark.parametrize("estimator", FAMILIES, ids=str)
def test_same_subset_as_sklearn(estimator):
    ours = select_like_sklearn(estimator, *positive("plain", 2, n_columns=5))
    assert ours.engine_ == "glm"
    assert ours.n_fits_ <= 2  # for the winner's score in full
