"""Scores that are means of one loss per row, which is what races feed on."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier, is_regressor

from ._problem import Problem
from .refit._engine import RefitEngine
from .refit._scoring import direct_score, scoring_name

# For bounds that need a range, log loss is cut off at this probability.
_LEAST_PROBABILITY = 1e-3


class RowMetric(NamedTuple):
    """A score as ``top - mean(loss) * scale``.

    ``width`` is the range of a scaled loss, known in advance. Unless ``bounded``,
    a loss can exceed it, and has to be clipped for a bound to hold.
    """

    name: str
    top: float
    scale: float
    width: float
    bounded: bool = False


def row_metric(problem: Problem) -> RowMetric | None:
    """Describe the scoring as row losses, if it is an unweighted mean of them."""
    name, y = scoring_name(problem.estimator, problem.scoring), problem.y
    if problem.fit_params or problem.score_params or getattr(y, "ndim", 0) != 1:
        return None
    if is_classifier(problem.estimator):
        if name == "accuracy":
            return RowMetric(name, 1.0, 1.0, 1.0, bounded=True)
        if name == "neg_log_loss":
            return RowMetric(name, 0.0, 1.0, -np.log(_LEAST_PROBABILITY))
    y = np.asarray(y)
    if not is_regressor(problem.estimator) or y.dtype.kind not in "iuf":
        return None
    y = y.astype(np.float64)
    span = np.ptp(y)
    if not 0 < span < np.inf:
        return None
    if name == "r2":
        return RowMetric(name, 1.0, 1 / y.var(), span**2 / y.var())
    if name == "neg_mean_squared_error":
        return RowMetric(name, 0.0, 1.0, span**2)
    return (
        RowMetric(name, 0.0, 1.0, span) if name == "neg_mean_absolute_error" else None
    )


def row_losses(name: str, model: Any, X: Any, y: Any) -> tuple[np.ndarray, Any]:
    """Give a fitted model's unscaled loss on each row, and its response."""
    y = np.asarray(y)
    if name == "neg_log_loss":
        response = model.predict_proba(X)
        hit = (response * (y[:, None] == model.classes_)).sum(axis=1)
        eps = np.finfo(response.dtype).eps
        return -np.log(np.clip(hit, eps, 1 - eps), dtype=np.float64), response
    response = model.predict(X)
    if name == "accuracy":
        return (np.ravel(response) != y).astype(np.float64), response
    errors = np.abs(np.subtract(y, np.ravel(response), dtype=np.float64))
    if not np.isfinite(errors).all():
        raise ValueError("The estimator predicted NaN or infinity.")
    return (errors if name == "neg_mean_absolute_error" else errors**2), response


def fit_for_losses(
    name: str, engine: RefitEngine, columns: np.ndarray, split: int
) -> np.ndarray:
    """The job that gives the losses of a split's test rows."""
    return row_losses(name, *engine.fit(columns, split))[0]


def fit_for_score_and_losses(
    name: str, engine: RefitEngine, columns: np.ndarray, split: int
) -> np.ndarray:
    """The job that gives a split's score, followed by the losses of its test rows."""
    model, X, y = engine.fit(columns, split)
    losses, response = row_losses(name, model, X, y)
    score = direct_score(name, y, response, None) if engine.direct_metric else None
    if score is None:
        score = engine.score_fitted(model, X, y, split)
    return np.append(score, losses)


def close_enough(bounds: np.ndarray, metric: RowMetric) -> np.ndarray:
    """Mark the losses that an exact engine knows to within rounding."""
    estimate, low, high = bounds
    with np.errstate(invalid="ignore"):
        return (
            high - low <= 1e-7 * np.abs(estimate) + 1e-10 * metric.width / metric.scale
        )
