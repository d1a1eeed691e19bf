import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from skfs.evaluation.exact._protocol import Declined
from skfs.evaluation.exact.models.linear._discriminant import DiscriminantModel
from tests.evaluation.exact.differential import (
    CLASSIFICATION_SCORINGS,
    KINDS,
    Case,
    awkward,
    pack,
    random_batch,
    random_weights,
)
from tests.evaluation.exact.models.linear_checks import (
    model_of,
    score_widths,
    select_like_sklearn,
)

LDA = LinearDiscriminantAnalysis()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_the_refit(kind, n_classes):
    case = Case(LDA, "neg_log_loss", *awkward(kind, 1, n_classes))
    widths = score_widths(
        case, (2, 26) if kind == "wide" else (2, 6), hard=kind in ("constant", "rare")
    )
    if kind in ("plain", "duplicate", "discrete", "scales"):
        assert widths.max() < 1e-7


@pytest.mark.parametrize("scoring", CLASSIFICATION_SCORINGS)
def test_scorings_with_test_weights(scoring):
    X, y = awkward("plain", 1, 3 if scoring.endswith(("macro", "weighted")) else 2)
    case = Case(LDA, scoring, X, y, random_weights(len(y)))
    assert score_widths(case, [3]).max() < 1e-7


@pytest.mark.parametrize("priors", [[0.25, 0.75], [0.5, 0.125, 0.375]], ids=str)
def test_priors_and_row_losses(priors):
    X, y = awkward("plain", 0, len(priors))
    case = Case(LinearDiscriminantAnalysis(priors=priors), "neg_log_loss", X, y)
    assert case.check_row_losses(model_of(case), *random_batch(7, 3)).max() < 1e-7


def test_constant_columns_are_answered_only_if_their_means_are_exact():
    X, y = awkward("plain")
    X[:, 3], X[:, 4], X[:, 5] = 7, y, 0.1
    case, changes = Case(LDA, "neg_log_loss", X, y), pack([(True, [4]), (True, [5])])
    widths = case.check_scores(model_of(case), np.arange(4), changes)
    assert widths[0] < 1e-7 and widths[1] == np.inf


def test_class_means_almost_on_a_line_are_left_to_a_refit():
    X, y = awkward("plain", 0, 3)
    case = Case(LDA, "neg_log_loss", X, y)
    for label in range(3):
        mean = X[case.train][y[case.train] == label, :2].mean(axis=0)
        X[y == label, :2] += [label, 5e-5 * (label == 1)] - mean
    changes = pack([(True, [1]), (True, [2])])
    widths = case.check_scores(model_of(case), np.array([0]), changes)
    assert widths[0] == np.inf and widths[1] < 1e-7


def test_many_columns():
    case = Case(LDA, "neg_log_loss", *awkward("plain", 0, 3, n_columns=300))
    assert score_widths(case, [4]).max() < 1e-7


@pytest.mark.parametrize("setting", [{"solver": "lsqr"}, {"n_components": 2}], ids=str)
def test_declines(setting):
    estimator = LinearDiscriminantAnalysis(**setting)
    with pytest.raises(Declined, match=next(iter(setting))):
        DiscriminantModel.check(estimator, "accuracy", weighted=False, sparse=False)


@pytest.mark.parametrize("kind", ["plain", "duplicate", "binary", "scales", "float32"])
def test_same_subset_as_sklearn(kind):
    X, y = awkward(kind, 2, 2 + len(kind) % 2, n_columns=6)
    direction = "backward" if kind in ("duplicate", "scales") else "forward"
    ours = select_like_sklearn(LDA, X, y, direction=direction)
    assert ours.engine_ == "discriminant"
    assert kind not in ("plain", "duplicate") or ours.n_fits_ == 0
