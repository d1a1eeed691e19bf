"""Scorers that let a search over parameters see what predictions cost."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import (
    check_is_fitted,
)

from ..._checks import check_number, reject
from ...features import is_pipeline, is_sampler, pipeline_steps
from ...storage import Versioned
from .._base import BaseSequentialEstimator
from ..serving import Acquisition
from ._inputs import checked_targets
from ._stakes import error_costs, has_stakes, squared_errors, stakes_of
from .tree import PolicyTree


def unwrap(estimator: Any, X: Any) -> tuple[Any, Any, bool]:
    """Find the estimator or tree that buys, inside pipelines, searches and calibrators.

    Also give the X that it gets, and whether a wrapper makes the decision in its place.
    """
    inner, overruled = estimator, False
    while not isinstance(inner, BaseSequentialEstimator | PolicyTree):
        if isinstance(inner, FrozenEstimator):
            inner = inner.estimator
        elif is_pipeline(inner):
            *steps, inner = (step for _, step in pipeline_steps(inner))
            for step in steps:
                X = X if is_sampler(step) else step.transform(X)
        elif isinstance(inner, CalibratedClassifierCV):
            inner, overruled = _calibrated_model(inner), True
        elif isinstance(inner, TunedThresholdClassifierCV | FixedThresholdClassifier):
            check_is_fitted(inner)
            inner, overruled = getattr(inner, "estimator_", inner.estimator), True
        elif hasattr(inner, "best_estimator_"):
            inner = inner.best_estimator_
        else:
            expected = (
                "a SequentialFeatureClassifier, a SequentialFeatureRegressor, or a "
                "pipeline that ends in one"
            )
            raise reject("estimator", estimator, expected)
    return inner, X, overruled


def _calibrated_model(calibrated: CalibratedClassifierCV) -> Any:
    check_is_fitted(calibrated)
    models = [member.estimator for member in calibrated.calibrated_classifiers_]
    if any(model is not models[0] for model in models):
        raise ValueError(
            f"This CalibratedClassifierCV holds {len(models)} models, and each buys "
            "its own features. Fit it with ensemble=False, or around a FrozenEstimator."
        )
    return models[0]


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
    buyer, X, _ = unwrap(estimator, X)
    return -float(np.average(buyer.acquire(X).cost, weights=sample_weight))


@dataclass(frozen=True)
class NetRewardScorer(Versioned):
    """The scorer that :func:`make_net_reward_scorer` gives.

    Parameters
    ----------
    reward : float or None
        None uses the stakes of each model that is scored.

    Examples
    --------
    >>> from skfs import make_net_reward_scorer
    >>> make_net_reward_scorer(30)
    NetRewardScorer(reward=30.0)
    """

    reward: float | None

    def __call__(
        self, estimator: Any, X: Any, y: Any, sample_weight: Any = None
    ) -> float:
        buyer, table, overruled = unwrap(estimator, X)
        y, result = checked_targets(buyer, X, y), buyer.acquire(table)
        if overruled:
            decided = np.zeros_like(result.abstained)
            result = replace(result, prediction=estimator.predict(X), abstained=decided)
        if self.reward is None:
            earned = _own_earnings(buyer, y, result)
        elif is_classifier(buyer):
            earned = self.reward * (result.prediction == y)
        else:
            weights = stakes_of(buyer)["target_weights"]
            earned = -self.reward * squared_errors(y, result) @ weights
        return float(np.average(earned - result.cost, weights=sample_weight))


def _own_earnings(buyer: Any, y: np.ndarray, result: Acquisition) -> np.ndarray:
    stakes = stakes_of(buyer)
    if not has_stakes(stakes):
        raise ValueError(
            "make_net_reward_scorer() uses the model's own stakes, but this model has "
            "neither error_costs nor a finite reward. Set one of those, or give the "
            "scorer a reward."
        )
    if stakes["error_costs"] is None and is_classifier(buyer):
        weights = (y[:, None] == buyer.classes_) @ stakes["class_weights"]
        return stakes["reward"] * weights * (result.prediction == y)
    return -error_costs(buyer, y, result)


def make_net_reward_scorer(reward: float | None = None) -> NetRewardScorer:
    """Make a scorer of what predictions earn, less what they cost, per row.

    That is ``reward * accuracy - mean cost``, or for regression
    ``-reward * mean squared error - mean cost``.

    The scorers see through pipelines, searches, ``TunedThresholdClassifierCV`` and a
    ``CalibratedClassifierCV`` that holds one model. The predictions are the wrapper's.

    Parameters
    ----------
    reward : float, default=None
        What a right answer, or one unit less of squared error, is worth in the
        units of the costs. None uses the model's own stakes. With ``error_costs``,
        the score is minus the mean of spend plus errors, rows handed over included.
        Else it takes the model's ``reward``, times each row's ``class_weight``.

    Returns
    -------
    scorer : NetRewardScorer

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
    check_number("reward", reward, low=0, optional=True)
    return NetRewardScorer(None if reward is None else float(reward))
