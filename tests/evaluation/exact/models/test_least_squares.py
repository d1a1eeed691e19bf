import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier, RidgeCV
from sklearn.preprocessing import PowerTransformer

from skfs.evaluation.exact._protocol import Declined
from skfs.evaluation.exact._views import RowView
from skfs.evaluation.exact.models import _blocks
from skfs.evaluation.exact.models.linear._least_squares import (
    LeastSquaresModel,
    _cuts_off_at_tol,
)
from tests.evaluation.exact.differential import (
    KINDS,
    REGRESSION_SCORINGS,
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

ESTIMATORS = [LinearRegression(), Ridge(), RidgeClassifier()]
PERCENTAGE = "neg_mean_absolute_percentage_error"
NOTHING = np.empty(0, dtype=np.intp)


def case_of(estimator, kind, seed=0, **options):
    classify = is_classifier(estimator)
    X, y = awkward(kind, seed, n_classes=(2 + seed % 2) * classify)
    return Case(estimator, "accuracy" if classify else "r2", X, y, **options)


def is_hard(estimator, kind):
    """Before it had a tol, LinearRegression left a singular fit's rank to rounding."""
    singular = kind in ("duplicate", "collinear", "wide")
    unsteady = type(estimator) is LinearRegression and not _cuts_off_at_tol()
    return kind == "scales" or (singular and unsteady)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_the_refit(estimator, kind):
    case = case_of(estimator, kind, KINDS.index(kind))
    widths = score_widths(
        case, (2, 26) if kind == "wide" else (2, 6), hard=is_hard(estimator, kind)
    )
    if kind in ("plain", "discrete", "binary", "rare", "separable"):
        assert widths.max() < 1e-8


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("scoring", REGRESSION_SCORINGS)
def test_regression_scorings_with_weights(scoring, seed):
    X, y = awkward("plain", seed, n_classes=0)
    case = Case(ESTIMATORS[seed], scoring, X + 2, y + 5, random_weights(len(y), seed))
    assert score_widths(case, [3]).max() < 1e-8


@pytest.mark.parametrize(
    "scoring", ["balanced_accuracy", "f1", "roc_auc", "average_precision"]
)
@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.0}], ids=str)
def test_classifier_scorings_with_weights(scoring, class_weight):
    X, y = awkward("plain")
    estimator = RidgeClassifier(class_weight=class_weight)
    case = Case(estimator, scoring, X, y, random_weights(len(y)))
    assert score_widths(case, [3]).max() < 1e-8


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(fit_intercept=False),
        Ridge(30, fit_intercept=False),
        Ridge(0),
        Ridge(np.array([2.0]), solver="svd"),
    ],
    ids=str,
)
def test_settings(estimator):
    X, y = awkward("plain", n_classes=0)
    assert score_widths(Case(estimator, "r2", X + 1, y + 3), [0, 4]).max() < 1e-8


@pytest.mark.parametrize("kind", ["duplicate", "constant"])
def test_dependent_columns_in_the_base_need_no_refit(kind):
    base, changes = np.arange(6), pack([(True, [6]), (False, [0]), (False, [2, 3])])
    for estimator in [Ridge(), *[LinearRegression()] * _cuts_off_at_tol()]:
        case = case_of(estimator, kind)
        assert case.check_scores(model_of(case), base, changes).max() < 1e-7


def test_a_singular_value_near_the_cut_off_is_left_to_a_refit():
    X, y = awkward("plain", n_classes=0)
    X[:, 1] *= 1e-6 if _cuts_off_at_tol() else 1e-14
    case = Case(LinearRegression(), "r2", X, y)
    changes = pack([(True, [1]), (True, [2])])
    widths = case.check_scores(model_of(case), np.array([0]), changes)
    assert widths[0] == np.inf and widths[1] < 1e-8


def test_perfect_fits_tie_exactly():
    X, _ = awkward("plain")
    case = Case(LinearRegression(), "r2", X, X[:, 0] - 2 * X[:, 1])
    changes = pack([(True, [j]) for j in range(2, 7)])
    assert not case.check_scores(model_of(case), np.arange(2), changes).any()


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_absolute_error", "accuracy"])
def test_one_hot_groups_dense_or_sparse(scoring):
    rng = np.random.default_rng(0)
    codes = np.minimum(rng.geometric(0.3, (400, 3)) - 1, 11)
    X = np.hstack([np.eye(12)[column] for column in codes.T])
    y = X @ rng.normal(size=36) + rng.normal(size=400)
    estimator = Ridge()
    if scoring == "accuracy":
        estimator, y = RidgeClassifier(), (y > np.median(y)).astype(int)
    changes = pack([(True, range(24, 36)), (False, range(12)), (True, [])])
    for kind in (Case, SparseCase):
        case = kind(estimator, scoring, X, y)
        model = model_of(case, replace(case.fold(), sparse=True))
        assert case.check_scores(model, np.arange(24), changes).max() < 0.02
        case.check_row_losses(model, np.arange(24), changes)


@pytest.mark.parametrize(
    "estimator", [*ESTIMATORS, Ridge(solver="sparse_cg", fit_intercept=False)], ids=str
)
@pytest.mark.parametrize("kind", ["plain", "collinear", "constant", "rare", "float32"])
def test_left_out_losses(estimator, kind):
    case = case_of(estimator, kind, seed=1, leave_one_out=True)
    changes = pack([(True, [5, 6]), (False, [0]), (False, [3, 4])])
    rows = np.array([5, 40, case.y.argmax()])
    widths = case.check_left_out_losses(
        model_of(case), np.arange(5), changes, rows, hard=is_hard(estimator, kind)
    )
    if kind == "plain":
        assert widths.max() < (0.05 if "cg" in str(estimator) else 1e-7)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_row_losses(estimator):
    case = case_of(estimator, "plain", seed=1)
    assert case.check_row_losses(model_of(case), *random_batch(7, 3)).max() < 1e-7


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_absolute_error"])
def test_many_columns_get_no_full_gram_matrix(scoring):
    X, y = awkward("plain", n_classes=0, n_rows=60, n_columns=4000)
    case, base = Case(Ridge(), scoring, X, y), np.array([1, 3000])
    moves = [(False, [3000]), *((True, [j]) for j in range(2, 3000))]
    model, picked = model_of(case), [0, 1, 1500, 2998]
    few = pack([moves[i] for i in picked])
    assert case.check_scores(model, base, few).max() < 1e-8

    fold, changes = case.fold(), pack(moves)
    tracemalloc.start()
    answer = model_of(case, fold).scores(base, changes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes
    np.testing.assert_allclose(answer[:, picked], model.scores(base, few), atol=1e-10)


def test_a_huge_group_is_left_to_a_refit():
    X, y = awkward("plain", n_classes=0, n_rows=30, n_columns=1100)
    case = Case(Ridge(), "r2", X, y)
    changes = pack([(True, [0]), (True, range(2, 1100)), (True, [1])])
    widths = case.check_scores(model_of(case), NOTHING, changes)
    assert np.isinf(widths).tolist() == [False, True, False]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_removals_from_a_large_base(estimator, kind):
    classify, seed = is_classifier(estimator), KINDS.index(kind)
    X, y = awkward(kind, seed, (2 + seed % 2) * classify, n_rows=120, n_columns=30)
    case = Case(estimator, "accuracy" if classify else "r2", X, y)
    model, base = model_of(case), np.arange(29)
    removals = [(False, [j]) for j in range(8)]
    answer = model.scores(base, pack(removals))
    others = pack([removals[3], (True, []), (True, [29]), (False, [1, 2])])
    widths = case.check_scores(model, base, others, hard=is_hard(estimator, kind))
    np.testing.assert_allclose(model.scores(base, others)[:, 0], answer[:, 3])
    assert kind != "plain" or widths.max() < 1e-8


def test_a_base_that_shrinks_step_by_step_keeps_its_inverse_accurate():
    X, y = awkward("plain", n_classes=0, n_rows=150, n_columns=70)
    X[:, 40] = X[:, 41] + 1e-3 * X[:, 40]
    case, base = Case(LinearRegression(), "r2", X, y), np.arange(70)
    model = model_of(case)
    for gone in range(69, 24, -2):
        model.scores(base, pack([(False, [gone])]))
        base = base[base != gone]
    assert case.check_scores(model, base, pack([(False, [0]), (True, [])])).max() < 1e-7


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (Ridge(), "r2"),
        (Ridge(), "neg_mean_absolute_error"),
        (RidgeClassifier(), "f1"),
        (RidgeCV(), "r2"),
        (LinearRegression(), "r2"),
    ],
    ids=str,
)
@pytest.mark.parametrize("n_unused", [0, 600], ids=["whole", "windows"])
def test_many_levels_in_a_sparse_fold(estimator, scoring, n_unused):
    rng = np.random.default_rng(0)
    levels = [np.eye(15)[column, 1:] for column in rng.integers(0, 15, (4, 300))]
    X = np.hstack([*levels, 5 + rng.normal(size=(300, 2)), np.zeros((300, n_unused))])
    y = X @ rng.normal(size=X.shape[1]) + rng.normal(size=300)
    y = (y > np.median(y)).astype(int) if is_classifier(estimator) else y
    base = np.append(np.arange(28), 56)
    additions = pack([(True, range(28, 42)), (True, [57]), (True, range(42, 55))])
    removals = pack([(False, range(14)), (False, [56]), (True, [])])
    plain = isinstance(estimator, LinearRegression)
    for kind in [Case] if plain else [Case, SparseCase]:
        case = kind(estimator, scoring, X, y, random_weights(300))
        fold = case.fold()
        X_train, X_test = map(sparse.csc_array, (fold.X_train, fold.X_test))
        iterates = kind is SparseCase
        fold = replace(fold, X_train=X_train, X_test=X_test, sparse=iterates)
        model = model_of(case, fold)
        for batch in (base, additions), (base, removals), (NOTHING, additions):
            assert case.check_scores(model, *batch).max() < (0.05 if iterates else 1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS[:2], ids=str)
@pytest.mark.parametrize("scoring", [*REGRESSION_SCORINGS, PERCENTAGE])
def test_several_targets_of_unlike_sizes(estimator, scoring):
    X, y = awkward("plain", n_classes=0, n_columns=26)
    Y = np.c_[y, 1e6 * (X[:, 4] + y**2), 1e-6 * X[:, 5] ** 3 + 1e-4]
    case = Case(estimator, scoring, X, Y, random_weights(len(y)))
    widths = score_widths(case, (2, 25))
    assert widths.max() < 1e-7 * abs(case.real_score([0]))


@pytest.mark.parametrize("n_targets", [1, 2])
def test_a_frame_of_targets_gives_the_same_subset_as_sklearn(n_targets):
    X, y = awkward("plain", n_classes=0)
    Y = pd.DataFrame({"a": y, "b": X[:, 5] + y / 2}).iloc[:, :n_targets]
    assert select_like_sklearn(Ridge(), X, Y).n_fits_ == 0


@pytest.mark.parametrize("scoring", [None, PERCENTAGE, "neg_mean_gamma_deviance"])
@pytest.mark.parametrize(
    "options",
    [{"func": np.log, "inverse_func": np.exp}, {"transformer": PowerTransformer()}],
    ids=["log", "power"],
)
def test_a_transformed_target_gives_the_same_subset_as_sklearn(options, scoring):
    X, y = awkward("plain", n_classes=0, n_columns=4)
    model = TransformedTargetRegressor(Ridge(), **options)
    ours = select_like_sklearn(
        model, X, np.exp(y / 4), scoring=scoring, n_features_to_select=2
    )
    assert ours.n_fits_ == 0


@pytest.mark.parametrize(
    "estimator", [Ridge(), RidgeCV(), LinearDiscriminantAnalysis()], ids=str
)
def test_blocks_of_rows_add_up_to_the_whole(estimator, monkeypatch):
    case = case_of(estimator, "plain", 1, weight=random_weights(90))
    monkeypatch.setattr(_blocks, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(_blocks, "_LEAST_ROWS", 7)
    views = {
        name: RowView(case.X, rows)
        for name, rows in (("X_train", case.train), ("X_test", case.test))
    }
    model = model_of(case, replace(case.fold(), **views))
    assert case.check_scores(model, *random_batch(7, 3)).max() < 1e-8


@pytest.mark.parametrize(
    "estimator", [Ridge(), RidgeCV(), LinearDiscriminantAnalysis()], ids=str
)
def test_additions_among_many_columns(estimator):
    X, y = awkward("plain", 0, 3 * is_classifier(estimator), n_columns=600)
    case = Case(estimator, "neg_log_loss" if is_classifier(estimator) else "r2", X, y)
    changes = pack([(True, [299]), (True, []), (True, [1, 5, 7])])
    for base in (NOTHING, np.array([0, 2, 200])):
        asked = changes if len(base) else pack([(True, [299]), (True, [1])])
        assert case.check_scores(model_of(case), base, asked).max() < 1e-8


@pytest.mark.parametrize("factor", [1e-200, 1e200])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.filterwarnings("error")
def test_overflow_and_underflow_spoil_only_their_own_subsets(estimator, factor):
    case = case_of(estimator, "plain")
    case.X[:, 0] *= factor
    changes = pack([(True, [0]), (True, [1])])
    assert case.check_scores(model_of(case), NOTHING, changes)[1] < 1e-8


def test_conjugate_gradients_that_overflow_are_left_to_a_refit():
    X, y = awkward("plain", n_classes=0)
    X = (X * [1e9, 1, 1, 1, 1, 1, 1]).astype(np.float32)
    case = Case(Ridge(solver="sparse_cg"), "r2", X, 100 * y)
    changes = pack([(True, [0]), (True, [1])])
    widths = case.check_scores(model_of(case), NOTHING, changes)
    assert widths[0] == np.inf and widths[1] < 1e-3


@pytest.mark.parametrize(
    ("estimator", "is_sparse", "reason"),
    [
        (Ridge(positive=True), False, "positive"),
        (Ridge(solver="sag"), False, "solver"),
        (Ridge(solver="cholesky"), True, "solver"),
        (Ridge(max_iter=3), True, "max_iter"),
        (LinearRegression(), True, "sparse"),
    ],
)
def test_declines(estimator, is_sparse, reason):
    with pytest.raises(Declined, match=reason):
        LeastSquaresModel.check(estimator, "r2", weighted=False, sparse=is_sparse)


@pytest.mark.parametrize("kind", KINDS)
def test_same_subset_as_sklearn(kind):
    seed = KINDS.index(kind)
    case = case_of(ESTIMATORS[seed % 3], kind, seed)
    direction = "backward" if seed % 2 else "forward"
    X, y = (case.X[:10], case.y[:10]) if kind == "wide" else (case.X, case.y)
    ours = select_like_sklearn(case.estimator, X[:, :6], y, direction=direction)
    assert ours.engine_ == "least_squares"
    assert kind != "plain" or ours.n_fits_ == 0
