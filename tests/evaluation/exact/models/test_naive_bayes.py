from itertools import count

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector as Reference
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB

from skfs import SequentialFeatureSelector
from skfs.evaluation.exact._protocol import Declined
from skfs.evaluation.exact._registry import find_model
from skfs.evaluation.exact.models.bayes import _bayes_base, _gaussian
from tests.evaluation.exact.differential import (
    CLASSIFICATION_SCORINGS,
    KINDS,
    TWO_CLASS_SCORINGS,
    Case,
    awkward,
    pack,
    random_batch,
    random_weights,
)

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning:skfs", "ignore:The selected features score no better"
)
ESTIMATORS = [GaussianNB(), BernoulliNB(), CategoricalNB(min_categories=5)]
each_estimator = pytest.mark.parametrize(
    "estimator", ESTIMATORS, ids=["gaussian", "bernoulli", "categorical"]
)


def prepare(estimator, scoring, X, y, *options, **more):
    if isinstance(estimator, CategoricalNB):
        X = np.abs(X) % 5
    case = Case(estimator, scoring, X, y, *options, **more)
    return case, find_model(estimator)(estimator, scoring, case.fold())


@each_estimator
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_the_refit_on_awkward_data(estimator, kind):
    seeds = count(KINDS.index(kind))
    for scoring, size in [("accuracy", 0), ("f1_macro", 6), ("neg_log_loss", 3)]:
        seed = next(seeds)
        X, y = awkward(kind, seed, n_classes=3)
        if scoring == "neg_log_loss":
            y[:2] = 2  # the scorer needs even a rare class on both sides
        weight = random_weights(len(y), seed // 3) if seed % 3 == 0 else None
        case, model = prepare(estimator, scoring, X, y, weight)
        widths = case.check_scores(model, *random_batch(X.shape[1], size, seed, 1))
        if kind == "plain":
            assert np.median(widths) < 1e-7


@pytest.mark.parametrize("scoring", CLASSIFICATION_SCORINGS)
def test_every_scoring_is_held_tightly(scoring):
    X, y = awkward("plain", 1, 2 if scoring in TWO_CLASS_SCORINGS else 3, n_rows=91)
    for weight in (None, random_weights(len(y))):
        case, model = prepare(GaussianNB(), scoring, X, y, weight)
        assert case.check_scores(model, *random_batch(7, 3, 0, 1)).max() < 1e-9


@each_estimator
@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_equal_rows_are_known_to_tie(estimator, scoring):
    X, y = awkward("discrete", 2, n_rows=200)
    case, model = prepare(estimator, scoring, X, y + 1, random_weights(200))
    changes = pack([(True, []), (False, [0])])
    assert case.check_scores(model, np.array([0, 1]), changes).max() < 1e-9


@pytest.mark.parametrize(
    "estimator",
    [
        GaussianNB(priors=[0.2, 0.8], var_smoothing=0.3),
        GaussianNB(var_smoothing=0),
        BernoulliNB(alpha=0.01, binarize=1.0, fit_prior=False),
        BernoulliNB(alpha=0, force_alpha=False, binarize=1.0, class_prior=[0.9, 0.3]),
        CategoricalNB(alpha=3, class_prior=[0.3, 0.7]),
    ],
    ids=repr,
)
def test_parameters_are_honoured(estimator):
    X, y = awkward("discrete", 3)
    batch = random_batch(7, 3, n_single=1)
    case, model = prepare(estimator, "neg_log_loss", X, y)
    assert case.check_row_losses(model, *batch).min(axis=1).max() < 1e-6
    case, model = prepare(estimator, "neg_log_loss", X, y, leave_one_out=True)
    widths = case.check_left_out_losses(model, *batch, np.array([4, 1]))
    assert widths.min() < 0.1


@each_estimator
@pytest.mark.parametrize("kind", ["plain", "constant", "scales", "rare", "float32"])
def test_left_out_rows(estimator, kind):
    X, y = awkward(kind, 4, n_classes=3, n_rows=40)
    rows = np.array([5, y.argmax()])  # in "constant", row 5 alone varies in column 4
    for scoring in ("accuracy", "neg_log_loss"):
        case, model = prepare(estimator, scoring, X, y, leave_one_out=True)
        changes = pack([(True, [0, 6]), (False, [2])])
        widths = case.check_left_out_losses(model, np.array([2, 4, 5]), changes, rows)
        if kind == "plain":
            assert widths.max() < 1e-8


@each_estimator
def test_the_only_row_of_a_class_is_an_error_when_left_out(estimator):
    X, y = awkward("discrete")
    y[7] = 2
    case, model = prepare(estimator, "accuracy", X, y, leave_one_out=True)
    assert not case.check_left_out_losses(
        model, *random_batch(7, 2), np.array([7])
    ).any()


def test_a_constant_base_does_not_spoil_its_additions():
    X, y = awkward("constant")
    case, model = prepare(GaussianNB(), "accuracy", X, y)
    widths = case.check_scores(model, np.array([3]), pack([(True, [0]), (True, [])]))
    assert widths.tolist() == [0, np.inf]


def test_no_answer_where_a_category_would_fail():
    X, y = awkward("binary")
    X[0, 1], X[1, 2] = 4, -1
    changes = pack([(True, [1]), (True, [2]), (True, [3])])
    for leave_one_out in (False, True):
        case = Case(CategoricalNB(), "accuracy", X, y, leave_one_out=leave_one_out)
        model = find_model(case.estimator)(case.estimator, "accuracy", case.fold())
        batch = np.array([0]), changes
        if leave_one_out:
            answer = model.left_out_losses(*batch, np.array([0]))
        else:
            answer = model.scores(*batch)
        assert np.isnan(answer[0]).ravel().tolist() == [True, True, False]


@each_estimator
def test_answers_do_not_depend_on_chunks_or_on_earlier_calls(estimator, monkeypatch):
    _, model = prepare(estimator, "roc_auc", *awkward("discrete"))
    batch = random_batch(7, 4)
    whole = model.scores(*batch)
    model.scores(*random_batch(7, 2, seed=1))
    np.testing.assert_array_equal(model.scores(*batch), whole)
    for module in (_bayes_base, _gaussian):
        monkeypatch.setattr(module, "CHUNK_CELLS", 1)
    np.testing.assert_allclose(model.scores(*batch)[1:], whole[1:], atol=1e-12)


@pytest.mark.parametrize(
    ("estimator", "sparse", "reason"),
    [
        (GaussianNB(), True, "sparse"),
        (CategoricalNB(), True, "sparse"),
        (BernoulliNB(alpha=[1, 2]), False, "alpha"),
        (CategoricalNB(min_categories=[2, 3]), False, "min_categories"),
    ],
)
def test_declines(estimator, sparse, reason):
    with pytest.raises(Declined, match=reason):
        find_model(estimator).check(
            estimator, "accuracy", weighted=False, sparse=sparse
        )


@each_estimator
@pytest.mark.parametrize(
    ("kind", "direction", "scoring"),
    [
        ("duplicate", "forward", None),
        ("binary", "backward", "roc_auc"),
        ("float32", "forward", "neg_log_loss"),
    ],
)
def test_selects_as_scikit_learn_does(estimator, kind, direction, scoring):
    X, y = awkward(kind, 5, n_columns=5)
    X = np.abs(X) % 5 if isinstance(estimator, CategoricalNB) else X
    options = {"direction": direction, "scoring": scoring, "cv": 2}
    options["n_features_to_select"] = 2 if direction == "forward" else 3
    ours = SequentialFeatureSelector(estimator, engine="exact", **options).fit(X, y)
    theirs = Reference(estimator, **options).fit(X, y)
    np.testing.assert_array_equal(ours.support_, theirs.support_)
