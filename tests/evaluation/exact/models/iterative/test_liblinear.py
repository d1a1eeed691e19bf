import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from skfs.evaluation.exact._protocol import Declined
from tests.evaluation.exact.differential import KINDS, Case, awkward, random_weights
from tests.evaluation.exact.models.iterative.solver_checks import (
    BADLY_SCALED,
    L1,
    DecisionCase,
    row_widths,
)
from tests.evaluation.exact.models.linear_checks import model_of, select_like_sklearn

MODELS = [LinearSVC(), LogisticRegression(solver="liblinear")]
NAMES = ["svc", "logistic"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", MODELS, ids=NAMES)
def test_the_solver_ends_near_the_optimum(estimator, kind):
    case = DecisionCase(estimator, *awkward(kind, 1, n_rows=300))
    widths = row_widths(case, hard=kind in BADLY_SCALED)
    assert kind not in ("plain", "binary", "discrete") or widths.max() < 0.05


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "setting",
    [
        {"C": 0.01, "fit_intercept": False},
        {"intercept_scaling": 5.0, "class_weight": "balanced"},
        {"class_weight": {0: 3.0}, "tol": 0.001},
    ],
    ids=str,
)
def test_settings_with_weights(setting, n_classes):
    X, y = awkward("plain", 0, n_classes)
    case = DecisionCase(LinearSVC(**setting), X + 1, y, random_weights(len(y), 1))
    assert np.median(row_widths(case)) < 0.1


@pytest.mark.parametrize("estimator", MODELS, ids=NAMES)
def test_unscaled_columns_on_which_the_solver_stops_early(estimator):
    X, y = load_breast_cancer(return_X_y=True)
    case = DecisionCase(estimator, X, y)
    widths = np.concatenate([row_widths(case, size, True) for size in range(1, 9)])
    assert 0.1 < np.isfinite(widths).mean() < 1


def test_a_solver_that_may_run_out_of_steps_is_left_to_a_refit():
    case = DecisionCase(LinearSVC(max_iter=2), *awkward("plain"))
    assert np.isinf(row_widths(case, hard=True)).all()


def test_wide_subsets_are_left_to_the_dual_solver():
    X, y = awkward("wide")  # 16 training rows
    assert np.isinf(row_widths(DecisionCase(LinearSVC(), X, y), 20, True)).all()
    primal = DecisionCase(LinearSVC(dual=False), X, y)
    assert row_widths(primal, 20, True).min() < 0.1


@pytest.mark.parametrize(
    ("estimator", "scoring", "reason"),
    [
        (LinearSVC(loss="hinge"), "accuracy", "squared_hinge"),
        (LinearSVC(dual=True), "accuracy", "dual=True"),
        (LinearSVC(multi_class="crammer_singer"), "accuracy", "ovr"),
        (LinearSVC(), "neg_log_loss", "predict_proba"),
        (LinearSVC(class_weight={0: 0.0}), "accuracy", "positive weight"),
        (LogisticRegression(solver="liblinear", dual=True), "accuracy", "dual=True"),
        (LinearSVC(penalty="l1"), "accuracy", "L1 penalty"),
        (LogisticRegression(solver="liblinear", **L1), "accuracy", "L1 penalty"),
    ],
)
def test_declines(estimator, scoring, reason):
    with pytest.raises(Declined, match=reason):
        model_of(Case(estimator, scoring, *awkward("plain")))


@pytest.mark.parametrize("estimator", MODELS, ids=NAMES)
def test_same_subset_as_sklearn(estimator):
    X, y = awkward("plain", 2, 3 if estimator is MODELS[0] else 2, n_columns=5)
    ours = select_like_sklearn(estimator, X, y)
    assert ours.engine_ in ("linear_svc", "logistic")
    assert ours.n_fits_ <= 4
