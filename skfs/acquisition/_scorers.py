"""Scorers that let a search over parameters see what predictions cost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_consistent_length, column_or_1d

from .._checks import check_number, reject
from ._base import BaseSequentialEstimator


def unwrap(estimator: Any, X: Any) -> tuple[BaseSequentialEstimator, Any]:
    """Find the buyer at the end of a pipeline or search, and the X that it gets."""
    inner = estimator
    while not isinstance(inner, BaseSequentialEstimator):
        if isinstance(inner, Pipeline):
            for _, step in inner.steps[:-1]:
                X = X if step in (None, "passthrough") else step.transform(X)
            inner = inner[-1]
        elif isinstance(inner, FrozenEstimator):
            inner = inner.estimator
        elif hasattr(inner, "best_estimator_"):
            inner = inner.best_estimator_
        else:
            expected = (
                "a SequentialFeatureClassifier, a SequentialFeatureRegressor, or a "
                "pipeline that ends in one"
            )
            raise reject("estimator", estimator, expected)
    return inner, X


def mean_cost_scorer(
    estimator: Any, X: Any, y: Any = None, sample_weight: Any = None
) -> float:
    """Give the mean cost per row, negated: for a scorer, greater is better.

    Parameters
    ----------
    estimator : SequentialFeatureClassifier, SequentialFeatureRegressor or Pipeline
    X : array-like or DataFrame of shape (n_rows, n_features)
    y : ignored
    sample_weight : array-like of shape (n_rows,), default=None

    Returns
    -------
    float

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs.acquisition import SequentialFeatureClassifier, mean_cost_scorer
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), budget=1).fit(X, y)
    >>> mean_cost_scorer(clf, X, y)
    -1.0
    """
    buyer, X = unwrap(estimator, X)
    return -float(np.average(buyer.acquire(X).cost, weights=sample_weight))


@dataclass(frozen=True)
class _NetRewardScorer:
    reward: float

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: Any = None
    ) -> float:
        buyer, X = unwrap(estimator, X)
        y = column_or_1d(y)
        check_consistent_length(X, y)
        result = buyer.acquire(X)
        if is_classifier(buyer):
            merit = result.prediction == y
        else:
            merit = -((result.prediction - y) ** 2)
        return float(
            np.average(self.reward * merit - result.cost, weights=sample_weight)
        )


def make_net_reward_scorer(reward: float) -> Any:
    """Make a scorer of what predictions earn, less what they cost, per row.

    That is ``reward * accuracy - mean cost``, or for regression
    ``-reward * mean squared error - mean cost``.

    Parameters
    ----------
    reward : float
        What a right answer, or one unit less of squared error, is worth in the
        units of the costs.

    Returns
    -------
    scorer : callable

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs.acquisition import SequentialFeatureClassifier, make_net_reward_scorer
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), budget=0).fit(X, y)
    >>> round(make_net_reward_scorer(30)(clf, X, y), 6)
    10.0
    """
    check_number("reward", reward, low=0)
    return _NetRewardScorer(float(reward))
