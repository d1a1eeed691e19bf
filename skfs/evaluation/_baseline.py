"""The score of the empty subset: that of a constant predictor."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.dummy import DummyRegressor
from sklearn.metrics import check_scoring

from ..features import (
    clone,
    comes_from,
    final_estimator,
    is_a,
    take_rows,
    with_attributes,
)
from ._constants import (
    ConstantClassifier,
    ConstantRisk,
    OffsetClassifier,
    OffsetRegressor,
)
from ._problem import Problem, Split
from .refit._engine import scored_offset, split_params
from .refit._scoring import direct_metric, direct_score, scoring_name

_RESPONSES = ("predict", "predict_proba", "decision_function", "classes_")


def constant_scores(problem: Problem, splits: Iterable[Split]) -> list[float]:
    """Score a model that has an intercept at most; NaN where that makes no sense."""
    metric = direct_metric(problem)
    scores = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a constant makes precision undefined
        for split in splits:
            try:
                score = _directly(problem, split, metric) if metric else None
                score = _by_constant_model(problem, split) if score is None else score
                scores.append(float(score))
            except Exception:  # a scorer may need more than a constant can offer
                scores.append(np.nan)
    return scores


def left_out_constant_scores(problem: Problem, metric: str) -> np.ndarray:
    """Give ``constant_scores`` for each row left out, all at once, without weights."""
    y = np.asarray(problem.y)
    if metric == "accuracy":
        codes = np.unique(y, return_inverse=True)[1]
        counts = np.bincount(codes)
        leader = counts.argmax()  # no other class can win once a row of its own is gone
        counts[leader] -= 1
        return ((codes == leader) & (counts.argmax() == leader)).astype(np.float64)
    y = y.astype(np.float64)
    errors = np.abs(y - y.mean()) * len(y) / (len(y) - 1)
    return -errors if metric == "neg_mean_absolute_error" else -(errors**2)


def _directly(problem: Problem, split: Split, metric: str) -> float | None:
    y, weights = problem.y[split.train], take_rows(problem.fit_weight, split.train)
    if metric == "accuracy":
        labels, codes = np.unique(y, return_inverse=True)
        constant = labels[[np.bincount(codes, weights).argmax()]]
    else:
        constant = np.array([np.average(y, weights=weights)])
    return direct_score(
        metric,
        problem.y[split.test],
        constant.repeat(len(split.test)),
        take_rows(problem.score_weight, split.test),
    )


def _by_constant_model(problem: Problem, split: Split) -> float:
    (train, test), model = split, _constant_model(problem, split)
    y, weights = take_rows(problem.y, train), take_rows(problem.fit_weight, train)
    zeros, scorer = np.zeros((len(train), 1)), problem.scorer
    model.fit(zeros, y, sample_weight=weights)
    if problem.scoring is None:
        weighted = {} if weights is None else {"sample_weight": weights}
        scorer = _own_scorer(problem.estimator, model, zeros, y, weighted)
    y, n_columns = take_rows(problem.y, test), int(problem.scoring is None)
    params = split_params(problem.score_params, test, problem.X.shape[0])
    try:
        return scorer(model, np.zeros((len(test), n_columns)), y, **params)
    except Exception:  # the user's function may read a column, such as a sum at stake
        return scorer(model, take_rows(problem.X, test), y, **params)


def _constant_model(problem: Problem, split: Split) -> Any:
    classifies, offset = is_classifier(problem.estimator), scored_offset(problem)
    if problem.survival is not None:
        return ConstantRisk()
    if offset is not None:
        return (OffsetClassifier if classifies else OffsetRegressor)(offset, *split)
    if classifies:
        return ConstantClassifier()
    if is_regressor(problem.estimator) or problem.queries is not None:
        return DummyRegressor()
    raise ValueError("No constant stands for an estimator of this kind.")


def _own_scorer(
    estimator: Any, constant: Any, zeros: np.ndarray, y: Any, params: dict[str, Any]
) -> Any:
    """Give a scorer for the constant that does as the estimator's ``score``."""
    model = final_estimator(estimator, exact=not comes_from(estimator, "imblearn"))
    if is_a(model, "BaseSearchCV"):
        if model.scoring is not None:
            return check_scoring(model.estimator, model.scoring)
        return _own_scorer(model.estimator, constant, zeros, y, params)
    if scoring_name(model, None) or comes_from(model, "catboost"):
        model = constant
    elif comes_from(model, "sksurv.metrics"):  # a wrapper that brings a score
        model = clone(model).set_params(estimator=constant).fit(zeros, y, **params)
    elif is_a(model, "PoissonRegressor", "GammaRegressor", "TweedieRegressor"):
        model = clone(model).fit(zeros, y, **params)  # its score calls no predict
    else:
        names = (name for name in _RESPONSES if hasattr(constant, name))
        model = with_attributes(
            model, **{name: getattr(constant, name) for name in names}
        )
    return lambda _, X, y, **params: model.score(X, y, **params)
