import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from skfs.evaluation.exact._protocol import Declined, Fold
from skfs.evaluation.exact.metrics._metrics import (
    ClassificationMetric,
    RegressionMetric,
    check_scoring,
)
from tests.evaluation.exact.differential import (
    CLASSIFICATION_SCORINGS,
    REGRESSION_SCORINGS,
    TWO_CLASS_SCORINGS,
    random_weights,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
N_ROWS = 40


class Echo(ClassifierMixin, BaseEstimator):
    """Its input is its decision function."""

    def __init__(self, labels):
        self.labels = self.classes_ = labels

    def decision_function(self, X):
        return X

    def predict(self, X):
        return self.classes_[(X > 0).astype(int) if X.ndim == 1 else X.argmax(axis=1)]

    def predict_proba(self, X):
        return np.c_[1 - expit(X), expit(X)] if X.ndim == 1 else softmax(X, axis=1)


class EchoRegressor(RegressorMixin, BaseEstimator):
    def predict(self, X):
        return X


def make_fold(y_train, y_test, classes, weight=None):
    return Fold(None, None, y_train, y_test, classes, test_weight=weight)


def real_score(scoring, estimator, response, y, weight):
    return get_scorer(scoring)(estimator, response, y, sample_weight=weight)


@pytest.mark.parametrize(
    ("scoring", "labels"),
    [
        (scoring, labels)
        for scoring in CLASSIFICATION_SCORINGS
        for labels in ([0, 1], [1, 2], [0, 1, 2], range(9))
        if len(labels) == 2 or scoring not in TWO_CLASS_SCORINGS
    ],
    ids=str,
)
def test_decisions_within_their_errors_score_within_the_interval(scoring, labels):
    labels = np.array(labels)
    rng = np.random.default_rng(0)
    y = np.arange(N_ROWS) % len(labels)
    shape = (1, N_ROWS) if len(labels) == 2 else (1, len(labels), N_ROWS)
    for scale, error, weight in [
        (1, 0, None),
        (1, 0, random_weights(N_ROWS)),
        (1, 0, random_weights(N_ROWS, 1) + 1),
        (1, 0.3, None),
        (30, 1e-3, random_weights(N_ROWS)),
    ]:
        metric = ClassificationMetric(scoring, make_fold(y, y, labels, weight))
        values = scale * np.round(rng.normal(size=shape), 1)
        errors = error * rng.random(shape)
        _, low, high = metric.of_decisions(values, errors)[:, 0]
        response = (values + errors * rng.choice([-1, 1], shape))[0].T
        real = real_score(scoring, Echo(labels), response, labels[y], weight)
        assert low <= real <= high
        if error == 0 and "ovr" not in scoring:
            whole = weight is None or not (weight % 1).any()
            to_the_bit = whole and metric.counted
            assert high - low <= (0 if to_the_bit else 1e-12)


@pytest.mark.parametrize(
    "scoring", ["accuracy", "balanced_accuracy", "f1_macro", "f1_weighted"]
)
def test_either_side_may_lack_classes(scoring):
    labels = np.array(list("abcd"))
    y_train, y_test = np.array([0, 2, 3]), np.arange(N_ROWS) % 3
    metric = ClassificationMetric(scoring, make_fold(y_train, y_test, labels))
    values = np.random.default_rng(0).normal(size=(2, 3, N_ROWS))
    values[1, 2] = -9  # neither tested nor predicted, so not in a macro average
    for response, (_, low, high) in zip(
        values, metric.of_decisions(values, 0.0).T, strict=True
    ):
        estimator = Echo(labels[y_train])
        real = real_score(scoring, estimator, response.T, labels[y_test], None)
        assert low <= real <= high < low + 1e-12


@pytest.mark.parametrize(
    ("scoring", "labels", "y_test", "reason"),
    [
        ("f1", ["no", "yes"], [0, 1], "labelled 1"),
        ("average_precision", [0, 2], [0, 1], "labelled 1"),
        ("f1", [0, 1, 2], [0, 1, 2], "two classes"),
        ("roc_auc", [0, 1, 2], [0, 1, 2], "two classes"),
        ("roc_auc", [0, 1], [0, 0], "every class"),
    ],
)
def test_declines_where_the_scorer_fails(scoring, labels, y_test, reason):
    fold = make_fold(np.arange(len(labels)), np.array(y_test), np.array(labels))
    with pytest.raises(Declined, match=reason):
        ClassificationMetric(scoring, fold)


def test_scoring_must_suit_the_estimator():
    check_scoring("roc_auc", classifier=True, proba=False)
    for scoring, kind in [("neg_log_loss", True), ("r2", True), ("f1", False)]:
        with pytest.raises(Declined, match="The score"):
            check_scoring(scoring, classifier=kind, proba=False)


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "neg_log_loss"])
def test_a_response_that_is_not_finite_spoils_only_its_own_change(scoring):
    y = np.arange(N_ROWS) % 2
    metric = ClassificationMetric(scoring, make_fold(y, y, np.arange(2)))
    values = np.ones((3, N_ROWS))
    values[0, 5] = np.nan
    answer = metric.of_decisions(values, np.array([[0], [np.inf], [0]]))
    np.testing.assert_equal(answer[:, :2].T, [[np.nan, -np.inf, np.inf]] * 2)
    assert np.isfinite(answer[:, 2]).all()


def test_saturated_probabilities_tie():
    y = np.array([0, 1, 0, 1])
    metric = ClassificationMetric("roc_auc", make_fold(y, y, np.arange(2)))
    values = np.array([[[0, 0, 0, 0], [50, 60, -900, -800]]], dtype=float)
    np.testing.assert_allclose(metric.of_log_joint(values, 1e-9), 0.5)


@pytest.mark.parametrize("scoring", REGRESSION_SCORINGS)
@pytest.mark.parametrize("weight", [None, random_weights(N_ROWS)], ids=["", "weights"])
def test_predictions_within_their_errors_score_within_the_interval(scoring, weight):
    rng = np.random.default_rng(0)
    for offset, error in [(0, 0), (0, 0.1), (1e8, 0)]:
        y = offset + rng.normal(size=N_ROWS)
        values = y + rng.normal(size=(1, N_ROWS))
        metric = RegressionMetric(scoring, make_fold(y, y, None, weight))
        _, low, high = metric.of_predictions(values, error)[:, 0]
        response = values[0] + 0.99 * error * np.sign(values[0] - y)
        assert low <= real_score(scoring, EchoRegressor(), response, y, weight) <= high
        assert error or high - low < 1e-6


def test_r2_of_a_constant_target_is_left_to_the_scorer():
    y = np.full(5, 0.1)
    metric = RegressionMetric("r2", make_fold(y, y, None))
    assert np.isnan(metric.of_predictions(np.ones((1, 5)), 0.0)[0, 0])
