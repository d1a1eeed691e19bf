import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import (
    GammaRegressor,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
    TweedieRegressor,
)
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer

from skfs.evaluation.exact._protocol import Declined
from skfs.evaluation.exact.metrics import find_metric
from skfs.evaluation.exact.metrics._metrics import (
    ClassificationMetric,
    RegressionMetric,
)
from tests.evaluation.exact.differential import random_weights
from tests.evaluation.exact.metrics.test_metrics import (
    N_ROWS,
    Echo,
    EchoRegressor,
    make_fold,
    real_score,
)
from tests.evaluation.exact.models.linear_checks import select_like_sklearn

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WEIGHTS = [None, random_weights(N_ROWS), random_weights(N_ROWS, 1) + 1]
PROBA = {"response_method": "predict_proba"}
LOSS = {"greater_is_better": False}


def known(names):
    return [name for name in names if name in get_scorer_names()]


@pytest.mark.parametrize(
    "scoring",
    [
        *known(["neg_brier_score", "d2_brier_score", "d2_log_loss_score"]),
        "matthews_corrcoef",
        "f1_macro",
        make_scorer(metrics.fbeta_score, beta=2),
        make_scorer(metrics.fbeta_score, beta=0.3, pos_label="a"),
        make_scorer(metrics.fbeta_score, beta=0.7, average="micro"),
        make_scorer(metrics.fbeta_score, beta=0.7, average="weighted", pos_label=None),
        make_scorer(metrics.f1_score, average="macro"),
        make_scorer(metrics.precision_score, pos_label=0, zero_division=0),
        make_scorer(metrics.recall_score, pos_label="b"),
        make_scorer(metrics.roc_auc_score, **PROBA),
        make_scorer(metrics.roc_auc_score, multi_class="ovr", **PROBA),
        make_scorer(metrics.average_precision_score, pos_label="a", **PROBA),
        make_scorer(metrics.average_precision_score, average="weighted", **PROBA),
        make_scorer(metrics.brier_score_loss, pos_label="a", **PROBA, **LOSS),
    ],
    ids=str,
)
def test_classifiers_score_within_the_interval_or_fail_and_are_declined(scoring):
    rng, n_answered = np.random.default_rng(0), 0
    for labels in map(np.array, ([0, 1], [2, 5], ["a", "b"], [0, 1, 2])):
        y, estimator = np.arange(N_ROWS) % 5 % len(labels), Echo(labels)
        shape = (1, N_ROWS) if len(labels) == 2 else (1, len(labels), N_ROWS)
        for weight, error in zip([None, *WEIGHTS], [0, 0.3, 0, 0], strict=True):
            values, errors = rng.normal(size=shape), error * rng.random(shape)
            response = (values + errors * rng.choice([-1, 1], shape))[0].T
            fold = make_fold(y, y, labels, weight)
            try:
                real = real_score(scoring, estimator, response, labels[y], weight)
            except (ValueError, TypeError):
                with pytest.raises(Declined):
                    ClassificationMetric(find_metric(scoring, estimator), fold)
                break
            metric = ClassificationMetric(find_metric(scoring, estimator), fold)
            _, low, high = metric.of_decisions(values, errors)[:, 0]
            assert low <= real <= high
            to_the_bit = metric.counted and weight is None
            assert error or high - low <= (0 if to_the_bit else 1e-11)
            n_answered += 1
    assert n_answered


@pytest.mark.parametrize("weight", WEIGHTS, ids=["", "fractions", "whole"])
def test_a_constant_answer_has_a_matthews_correlation_of_zero(weight):
    y = np.arange(N_ROWS) % 2
    metric = ClassificationMetric("matthews_corrcoef", make_fold(y, y, y[:2], weight))
    assert not metric.of_decisions(np.ones((1, N_ROWS)), 0.1).any()


@pytest.mark.parametrize(
    "scoring",
    [
        "neg_mean_absolute_percentage_error",
        "neg_mean_poisson_deviance",
        "neg_mean_gamma_deviance",
        "neg_mean_squared_log_error",
        "neg_root_mean_squared_log_error",
        *(
            make_scorer(metrics.d2_tweedie_score, power=power)
            for power in (-1, 0, 1, 1.001, 1.5, 2, 3)
        ),
        make_scorer(metrics.mean_tweedie_deviance, power=1.5, **LOSS),
    ],
    ids=str,
)
def test_regressors_score_within_the_interval_or_fail_and_get_none(scoring):
    rng, estimator = np.random.default_rng(0), EchoRegressor()
    for weight, scale in zip(WEIGHTS, [1, 1e-6, 1e6], strict=True):
        for error, first_y, first_value in [
            (0, 1, 1),
            (0.1, 1, 1),
            (0, 0, 1),
            (0, -2, 1),
            (0, 1, -2),
        ]:
            y = scale * rng.gamma(2, size=N_ROWS)
            values = y * rng.lognormal(0, 0.2, (1, N_ROWS))
            y[0], values[0, 0] = first_y * scale, first_value * scale
            fold = make_fold(y, y, None, weight)
            metric = RegressionMetric(find_metric(scoring, estimator), fold)
            _, low, high = metric.of_predictions(values, error * abs(values))[:, 0]
            response = values[0] * (1 + 0.99 * error * np.sign(values[0] - y))
            try:
                real = real_score(scoring, estimator, response, y, weight)
            except ValueError:
                assert (low, high) == (-np.inf, np.inf)
            else:
                assert low <= real <= high
                assert error or high - low < 1e-7 * abs(real)


@pytest.mark.parametrize(
    "estimator",
    [
        PoissonRegressor(),
        GammaRegressor(),
        *(TweedieRegressor(power=p) for p in (0, 1.5)),
    ],
    ids=str,
)
def test_the_default_score_of_a_generalized_linear_model_is_its_own(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, 2))
    y, weight = rng.gamma(2, np.exp(X[:, 0])), WEIGHTS[1]
    values = estimator.fit(X, y).predict(X)[None]
    metric = RegressionMetric(
        find_metric(None, estimator), make_fold(y, y, None, weight)
    )
    _, low, high = metric.of_predictions(values, 0.0)[:, 0]
    assert low <= estimator.score(X, y, weight) <= high < low + 1e-10


def test_a_name_and_its_scorer_are_the_same_metric():
    n_known = 0
    for name in get_scorer_names():
        try:
            by_name = find_metric(name, LogisticRegression())
        except Declined:
            continue
        by_scorer = find_metric(get_scorer(name), LogisticRegression())
        assert by_name == by_scorer._replace(source=name)
        n_known += 1
    assert n_known >= 30


def accuracy_score(y_true, y_pred):
    return 0.0


@pytest.mark.parametrize(
    ("scoring", "reason"),
    [
        (lambda estimator, X, y: 0.0, "make_scorer"),
        (make_scorer(accuracy_score), "no exact form"),
        (make_scorer(metrics.cohen_kappa_score), "no exact form"),
        (make_scorer(metrics.accuracy_score, **LOSS), "greater_is_better=True"),
        (make_scorer(metrics.accuracy_score, normalize=False), "normalize"),
        (make_scorer(metrics.f1_score, labels=np.arange(2)), "labels"),
        (make_scorer(metrics.f1_score, zero_division=1), "zero_division"),
        (make_scorer(metrics.f1_score, average=None), "average"),
        (make_scorer(metrics.f1_score, beta=2), "beta"),
        (make_scorer(metrics.fbeta_score), "beta"),
        (make_scorer(metrics.d2_tweedie_score, power=0.5), "power"),
        (make_scorer(metrics.roc_auc_score, max_fpr=0.1), "max_fpr"),
        (make_scorer(metrics.roc_auc_score), "response_method"),
        (make_scorer(metrics.roc_auc_score, **PROBA), "response_method"),
    ],
)
def test_other_scorers_are_declined(scoring, reason):
    with pytest.raises(Declined, match=reason):
        find_metric(scoring, RidgeClassifier())


def test_a_scorer_with_unexpected_insides_is_declined():
    scorer = make_scorer(metrics.r2_score)
    del scorer._sign
    with pytest.raises(Declined):
        find_metric(scorer, Ridge())


def test_a_scorer_with_arguments_needs_no_fits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 6))
    y = np.where(X[:, 1] - X[:, 4] + rng.normal(size=80) > 0.5, "bad", "good")
    scorer = make_scorer(metrics.fbeta_score, beta=2, pos_label="bad")
    assert select_like_sklearn(RidgeClassifier(), X, y, scoring=scorer).n_fits_ == 0
