import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from skfs.evaluation.exact._protocol import Declined
from skfs.evaluation.exact.models.iterative import _windows
from skfs.evaluation.exact.models.iterative._logistic import LogisticModel
from tests.evaluation.exact.differential import (
    CLASSIFICATION_SCORINGS,
    KINDS,
    Case,
    awkward,
    pack,
    random_batch,
    random_weights,
)
from tests.evaluation.exact.models.iterative.solver_checks import (
    HAS_NEWTON_CD,
    DecisionCase,
    row_widths,
)
from tests.evaluation.exact.models.linear_checks import (
    model_of,
    score_widths,
    select_like_sklearn,
)

HARD = ("scales", "offsets", "float32", "rare")


@pytest.mark.parametrize(
    ("kind", "n_classes"),
    [(kind, n) for kind in KINDS for n in (2, 3) if (kind, n) != ("float32", 3)],
)
def test_intervals_hold_the_refit(kind, n_classes):
    case = Case(LogisticRegression(), "neg_log_loss", *awkward(kind, 1, n_classes))
    widths = score_widths(case, [26 if kind == "wide" else 5], hard=kind in HARD)
    if kind not in (*HARD, "separable"):
        assert widths.max() < 1e-4


@pytest.mark.parametrize("scoring", CLASSIFICATION_SCORINGS)
def test_scorings_with_weights(scoring):
    X, y = awkward("plain", 1, 3 if scoring.endswith(("macro", "weighted")) else 2)
    case = Case(LogisticRegression(), scoring, X, y, random_weights(len(y)))
    assert score_widths(case, [2]).max() < 1e-4


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "setting",
    [
        {"C": np.inf},
        {"solver": "lbfgs"},
        {"alpha": 30.0} if hasattr(LogisticRegression(), "alpha") else {"C": 1 / 30},
        {"C": 0.01, "fit_intercept": False},
        {"class_weight": "balanced"},
        {"class_weight": {0: 3.0}},
        {"max_iter": 2},  # these two stop far from the optimum
        {"tol": 0.03},
    ],
    ids=str,
)
def test_settings(setting, n_classes):
    X, y = awkward("plain", 0, n_classes, n_rows=450)  # two blocks of rows
    estimator, weight = LogisticRegression(**setting), random_weights(len(y), 1)
    case = Case(estimator, "neg_log_loss", X + 1, y, weight)
    assert score_widths(case, [2]).max() < 1e-4


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_long_and_short_first_steps_of_the_line_search(factor):
    X, y = awkward("plain")
    estimator = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-4 * factor)
    case = Case(estimator, "neg_log_loss", X * factor, y)
    assert score_widths(case, [3]).max() < 1e-4


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cg", "newton-cholesky"])
def test_steps_that_cannot_be_retraced_are_bounded_around_the_optimum(solver):
    X, y = awkward("plain", n_rows=300)
    X = X.astype(np.float32 if solver == "lbfgs" else np.float64)
    case = Case(LogisticRegression(solver=solver), "neg_log_loss", X, y)
    assert case.check_row_losses(model_of(case), *random_batch(7, 3)).max() < 0.2
    with pytest.raises(Declined, match="two classes"):
        model_of(Case(case.estimator, "accuracy", X, np.arange(300) // 100))


def test_runs_that_magnify_rounding_are_left_to_a_refit():
    X, y = awkward("plain", 0, 3, n_columns=12)
    X = (X + 3) * np.geomspace(0.1, 1000, 12)
    case = Case(LogisticRegression(), "neg_log_loss", X, y)
    changes = pack([(False, [j]) for j in range(12)])
    widths = case.check_scores(model_of(case), np.arange(12), changes, hard=True)
    assert np.isinf(widths).sum() > 9


def test_a_batch_in_several_pieces():
    X, y = awkward("plain", n_columns=250)
    case, base = Case(LogisticRegression(), "neg_log_loss", X, y), np.array([1, 249])
    moves = [*((True, [j]) for j in range(2, 249)), (False, [249])]
    model, picked = model_of(case), [0, 150, 247]
    few = pack([moves[i] for i in picked])
    assert case.check_scores(model, base, few).max() < 1e-4
    answer = model.scores(base, pack(moves))
    np.testing.assert_allclose(answer[:, picked], model.scores(base, few))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kind", ["plain", "discrete"])
def test_enough_rows_to_sample_and_to_merge(kind, n_classes):
    X, y = awkward(kind, 0, n_classes, n_rows=2400)
    order = np.argsort(y)
    weight = random_weights(len(y), 1) if kind == "discrete" else None
    case = DecisionCase(LogisticRegression(), X[order], y[order], weight)
    assert row_widths(case, 3).max() < 1e-4


def test_columns_laid_out_for_each_batch(monkeypatch):
    case = DecisionCase(LogisticRegression(), *awkward("plain"))
    whole = row_widths(case)
    monkeypatch.setattr(_windows, "WINDOW_CELLS", 0)
    np.testing.assert_allclose(row_widths(case), whole, rtol=1e-3)


@pytest.mark.skipif(not HAS_NEWTON_CD, reason="the solver is new in scikit-learn 1.10")
@pytest.mark.parametrize("kind", KINDS)
def test_l1_penalties_under_the_automatic_solver(kind):
    estimator = LogisticRegression(l1_ratio=0.5 if len(kind) % 2 else 1)
    widths = row_widths(
        DecisionCase(estimator, *awkward(kind, 1, n_rows=300)), hard=kind in HARD
    )
    assert kind not in ("plain", "binary", "discrete") or widths.max() < 0.2


@pytest.mark.parametrize("solver", ["sag", "saga"])
def test_declines_stochastic_solvers(solver):
    estimator = LogisticRegression(solver=solver)
    with pytest.raises(Declined, match=solver):
        LogisticModel.check(estimator, "accuracy", weighted=False, sparse=False)


@pytest.mark.parametrize("kind", ["plain", "duplicate", "binary", "scales", "float32"])
def test_same_subset_as_sklearn(kind):
    X, y = awkward(kind, 2, 3 if kind in ("plain", "binary") else 2, n_columns=5)
    direction = "backward" if kind == "duplicate" else "forward"
    ours = select_like_sklearn(LogisticRegression(), X, y, direction=direction)
    assert ours.engine_ == "logistic"
    assert kind != "plain" or ours.n_fits_ == 0


@pytest.mark.parametrize("max_iter", [22, 28, 100])
def test_intervals_hold_where_conjugate_gradients_run_out_of_steps(max_iter):
    X, y = awkward("plain", n_rows=300)
    estimator = LogisticRegression(
        solver="newton-cg", C=1000, tol=1e-6, max_iter=max_iter
    )
    case = Case(estimator, "neg_log_loss", (X + 3) * 100, y)
    case.check_row_losses(model_of(case), *random_batch(7, 4), hard=max_iter < 100)
