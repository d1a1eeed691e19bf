import numpy as np
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score

from skfs.evaluation import Problem
from skfs.evaluation._baseline import constant_scores
from skfs.evaluation._problem import Split
from skfs.evaluation.refit._scoring import direct_score

REFERENCES = {
    "accuracy": (metrics.accuracy_score, 1),
    "r2": (metrics.r2_score, 1),
    "neg_mean_squared_error": (metrics.mean_squared_error, -1),
    "neg_mean_absolute_error": (metrics.mean_absolute_error, -1),
}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("weighted", [False, True])
def test_direct_scores_equal_sklearns_to_the_last_bit(name, weighted):
    rng = np.random.default_rng(0)
    function, sign = REFERENCES[name]
    for size in (2, 7, 40, 333, 9000):
        y, predicted = rng.normal(size=(2, size)) * 1e3
        if name == "accuracy":
            y, predicted = y > 0, predicted > 0
        weights = rng.uniform(size=size) if weighted else None
        expected = sign * function(y, predicted, sample_weight=weights)
        assert direct_score(name, y, predicted, weights) == expected


def baseline(estimator, scoring, y):
    X = np.zeros((len(y), 1))
    scorer = metrics.check_scoring(estimator, scoring)
    splits = [Split(*split) for split in KFold(3).split(X)]
    return constant_scores(Problem(estimator, X, y, None, scoring, scorer), splits)


@pytest.mark.parametrize(
    ("estimator", "dummy", "scoring"),
    [
        *((LogisticRegression(), DummyClassifier(), s) for s in (None, "neg_log_loss")),
        *((Ridge(), DummyRegressor(), s) for s in (None, "neg_median_absolute_error")),
    ],
)
def test_the_empty_subset_scores_as_a_constant_predictor(estimator, dummy, scoring):
    y = np.random.default_rng(0).choice(3, size=50, p=[0.2, 0.5, 0.3])
    expected = cross_val_score(
        dummy, np.zeros((50, 1)), y, cv=KFold(3), scoring=scoring
    )
    np.testing.assert_allclose(baseline(estimator, scoring, y), expected)


def test_an_unknown_default_score_has_no_baseline():
    assert np.isnan(baseline(KMeans(), None, np.arange(9.0))).all()
