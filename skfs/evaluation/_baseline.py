"""The score of the empty subset: that of a constant predictor."""

import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.base import is_classifier, is_regressor

from ..features import take_rows
from ._problem import Problem, Split
from .refit._engine import split_params
from .refit._scoring import direct_metric, direct_score, scoring_name


def constant_scores(problem: Problem, splits: Iterable[Split]) -> list[float]:
    """Score the majority class or the mean; NaN where that makes no sense."""
    metric = direct_metric(problem)
    scores = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a constant makes precision undefined
        for split in splits:
            try:
                score = _directly(problem, split, metric) if metric else None
                score = _by_dummy(problem, split) if score is None else score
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


def _by_dummy(problem: Problem, split: Split) -> float:
    from sklearn.dummy import DummyClassifier, DummyRegressor

    estimator = problem.estimator
    if not (is_classifier(estimator) or is_regressor(estimator)):
        return np.nan
    if problem.scoring is None and scoring_name(estimator, None) is None:
        return np.nan  # the estimator's own score is on a scale unknown to us
    model = DummyClassifier() if is_classifier(estimator) else DummyRegressor()
    model.fit(
        np.empty((len(split.train), 0)),
        take_rows(problem.y, split.train),
        take_rows(problem.fit_weight, split.train),
    )
    return problem.scorer(
        model,
        np.empty((len(split.test), 0)),
        take_rows(problem.y, split.test),
        **split_params(problem.score_params, split.test, problem.X.shape[0]),
    )
