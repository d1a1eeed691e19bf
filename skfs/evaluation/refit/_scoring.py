"""The commonest scores without scikit-learn's input checks, equal to the last bit.

For a quick estimator those checks take longer than the fit.
"""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier, is_regressor

from ...features import family, final_estimator, sklearn_name
from .._problem import Problem

_REGRESSION = ("r2", "neg_mean_squared_error", "neg_mean_absolute_error")


def scoring_name(estimator: Any, scoring: Any) -> str | None:
    """Name the metric, with the default spelled out; None if it is opaque."""
    if scoring is not None:
        return scoring if isinstance(scoring, str) else None
    estimator = final_estimator(estimator, exact=True)
    method = getattr(type(estimator), "score", None)
    if method is ClassifierMixin.score or _is_neighbors_classifier(estimator):
        return "accuracy"
    if getattr(method, "__qualname__", "") == "SurvivalAnalysisMixin.score":
        return "concordance"
    return "r2" if method is RegressorMixin.score else None


def _is_neighbors_classifier(estimator: Any) -> bool:
    # Its own ``score`` only passes the call on.
    is_stock = sklearn_name(estimator) is not None
    return is_stock and family(estimator) == "neighbors" and is_classifier(estimator)


def direct_metric(problem: Problem) -> str | None:
    """Name the metric if ``direct_score`` can compute it for this problem."""
    name, y = scoring_name(problem.estimator, problem.scoring), problem.y
    if problem.narrow is not None and problem.scoring is None:
        return None  # it may give an estimator with another score
    if problem.other_params or not isinstance(y, np.ndarray) or y.ndim != 1:
        return None
    if name == "accuracy" and is_classifier(problem.estimator):
        return name
    wide = y.dtype == np.float64 or y.dtype.kind in "iu"
    if name in _REGRESSION and wide and is_regressor(problem.estimator):
        return name
    return None


def direct_score(
    metric: str, y: np.ndarray, predicted: Any, weights: np.ndarray | None
) -> float | None:
    """Score predictions; None leaves an unusual case to the real scorer."""
    if not isinstance(predicted, np.ndarray) or predicted.shape != y.shape:
        return None
    if len(y) < 2 or (weights is not None and not weights.any()):
        return None
    if metric == "accuracy":
        return _mean(y == predicted, weights) if y.dtype == predicted.dtype else None
    if predicted.dtype != np.float64:
        return None
    errors = y - predicted
    if metric == "neg_mean_absolute_error":
        score = -_mean(np.abs(errors), weights)
    elif metric == "neg_mean_squared_error":
        score = -_mean(errors**2, weights)
    else:
        scale = 1.0 if weights is None else weights
        spread = (scale * (y - _mean(y, weights)) ** 2).sum()
        score = 1 - (scale * errors**2).sum() / spread if spread else np.nan
    return float(score) if np.isfinite(score) else None


def _mean(values: np.ndarray, weights: np.ndarray | None) -> float:
    if weights is None:
        return float(values.sum() / len(values))
    return float((values * weights).sum() / weights.sum())
