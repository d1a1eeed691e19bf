import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from skfs.evaluation.exact._protocol import Declined
from tests.evaluation.exact.differential import KINDS, Case, awkward, random_weights
from tests.evaluation.exact.models.iterative.solver_checks import (
    L1,
    WILD,
    DecisionCase,
    row_widths,
)
from tests.evaluation.exact.models.linear_checks import model_of, select_like_sklearn

L2_MODELS = [LinearSVC(), LogisticRegression(solver="liblinear")]
L1_MODELS = [
    LinearSVC(penalty="l1", random_state=0),
    LogisticRegression(solver="liblinear", random_state=0, **L1),
]
NAMES = ["svc", "logistic"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", L2_MODELS, ids=NAMES)
def test_retraced_steps_end_at_the_refit(estimator, kind):
    widths = row_widths(DecisionCase(estimator, *awkward(kind, 1)))
    assert kind in WILD or widths.max() < 1e-4


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", L1_MODELS, ids=NAMES)
def test_random_steps_end_near_the_optimum(estimator, kind):
    widths = row_widths(DecisionCase(estimator, *awkward(kind, 1, n_rows=300)))
    assert kind not in ("plain", "binary", "discrete") or widths.max() < 0.2


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "setting",
    [
        {"C": 0.01, "fit_intercept": False},
        {"intercept_scaling": 5.0, "class_weight": "balanced"},
        {"class_weight": {0: 3.0}, "tol": 0.1},
        {"max_iter": 1, "dual": False},
    ],
    ids=str,
)
def test_settings_with_weights(setting, n_classes):
    X, y = awkward("plain", 0, n_classes)
    case = DecisionCase(LinearSVC(**setting), X + 1, y, random_weights(len(y), 1))
    assert np.median(row_widths(case)) < 1e-4


@pytest.mark.parametrize("estimator", L2_MODELS, ids=NAMES)
def test_unscaled_columns_on_which_rounding_steers_the_steps(estimator):
    X, y = load_breast_cancer(return_X_y=True)
    case = DecisionCase(estimator, X, y)
    widths = np.concatenate([row_widths(case, size) for size in range(3, 14)])
    assert 0.1 < np.isfinite(widths).mean() < 1


def test_levels_that_add_up_to_the_intercept_are_bounded_under_l1():
    X, y = awkward("plain", n_rows=450)
    X = np.eye(4)[np.digitize(X[:, 0], [-1, 0, 1])]
    assert row_widths(DecisionCase(L1_MODELS[1], X, y), 4).max() < 0.05


def test_an_l1_solver_that_may_run_out_of_steps_is_left_to_a_refit():
    X, y = awkward("plain", n_rows=300)
    assert np.isinf(row_widths(DecisionCase(L1_MODELS[1], X + 50, y))).all()


def test_wide_subsets_are_left_to_the_dual_solver():
    X, y = awkward("wide")  # 16 training rows
    assert np.isinf(row_widths(DecisionCase(LinearSVC(), X, y), 20)).all()
    assert row_widths(DecisionCase(LinearSVC(dual=False), X, y), 20).max() < 1e-3


@pytest.mark.parametrize(
    ("estimator", "scoring", "reason"),
    [
        (LinearSVC(loss="hinge"), "accuracy", "squared_hinge"),
        (LinearSVC(dual=True), "accuracy", "dual=True"),
        (LinearSVC(multi_class="crammer_singer"), "accuracy", "ovr"),
        (LinearSVC(), "neg_log_loss", "predict_proba"),
        (LinearSVC(class_weight={0: 0.0}), "accuracy", "positive weight"),
        (LogisticRegression(solver="liblinear", dual=True), "accuracy", "dual=True"),
    ],
)
def test_declines(estimator, scoring, reason):
    with pytest.raises(Declined, match=reason):
        model_of(Case(estimator, scoring, *awkward("plain")))


@pytest.mark.parametrize("estimator", L2_MODELS + L1_MODELS, ids=NAMES * 2)
def test_same_subset_as_sklearn(estimator):
    X, y = awkward("plain", 2, 3 if estimator is L2_MODELS[0] else 2, n_columns=5)
    ours = select_like_sklearn(estimator, X, y)
    assert ours.engine_ in ("linear_svc", "logistic")
    assert ours.n_fits_ <= 4


@pytest.mark.parametrize("offset", [3, 7, 10])
@pytest.mark.parametrize("tol", [1e-4, 1e-7])
def test_l1_intervals_hold_where_the_solver_is_close_to_running_out(offset, tol):
    X, y = awkward("plain", n_rows=300)
    estimator = clone(L1_MODELS[1]).set_params(tol=tol)
    row_widths(DecisionCase(estimator, X + offset, y), 0)
