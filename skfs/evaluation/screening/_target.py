"""The target as the stand-in learns it, and the rows that it learns from."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier, is_regressor

from ...features import survival_events, take_rows
from .._problem import Problem
from ._losses import Cox, Logistic, Loss, Pinball, Softmax, Tweedie
from ._objective import objective

_MOST_OUTPUTS = 12  # the work grows with them; more are projected down to this many


class Target(NamedTuple):
    """The loss on some rows, and their weights, which average 1."""

    loss: Loss
    weights: np.ndarray

    @property
    def is_squared_error(self) -> bool:
        """Whether the loss is that of a plain regression."""
        return type(self.loss) is Loss

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the response and weights of least squares that approximate the loss."""
        start = self.loss.start(self.weights)
        descent, curvature = self.loss.derivatives(start, self.weights)
        # An early event has next to no curvature, and so would have a wild response.
        weights = self.weights if isinstance(self.loss, Cox) else curvature.mean(axis=1)
        weights = weights / max(weights.mean(), np.finfo(float).tiny)
        return descent / np.where(weights > 0, weights, 1)[:, None], weights


def can_learn(y: Any) -> bool:
    """Tell whether y is a table of labels or numbers, or a survival target."""
    if y is None or issparse(y) or survival_events(y) is not None:
        return y is not None
    y = np.asarray(y)
    if y.dtype.kind == "O":
        return all(map(np.isscalar, y.flat))
    return y.dtype.kind in "biuUS" or (y.dtype.kind == "f" and np.isfinite(y).all())


def can_stand_in(problem: Problem) -> bool:
    """Tell whether a stand-in can learn this target by the loss that the user wants."""
    return can_learn(problem.y) and objective(problem).kind != "unknown"


def class_codes(problem: Problem) -> np.ndarray | None:
    """Number each row's class, or event; None unless y is one column of those."""
    if (events := survival_events(problem.y)) is not None:
        return events.astype(np.intp)
    if issparse(problem.y) or is_regressor(problem.estimator):
        return None
    y = np.asarray(problem.y)
    labelled = is_classifier(problem.estimator) or y.dtype.kind in "bOUS"
    if not labelled or y.size > len(y):
        return None
    return np.unique(y.ravel(), return_inverse=True)[1]


def sample_rows(rows: np.ndarray, classes: np.ndarray | None, size: int) -> np.ndarray:
    """Take at most ``size`` of ``rows``, in order; the largest classes give way."""
    if len(rows) <= size:
        return rows
    rows = np.random.default_rng(0).permutation(rows)  # not every selector has a seed
    if classes is not None:
        rows = rows[np.argsort(classes[rows], kind="stable")]
        codes = classes[rows]
        place_in_class = np.arange(len(rows)) - np.searchsorted(codes, codes)
        rows = rows[np.argsort(place_in_class, kind="stable")]
    return np.sort(rows[:size])


def encode_target(problem: Problem, rows: np.ndarray) -> Target:
    """Give the target of ``rows`` under the user's loss, or else the usual one."""
    weights = np.ones(len(rows))
    for given in (problem.score_weight, problem.fit_weight):
        weights = weights if given is None else np.asarray(given, dtype=float)[rows]
    offset: Any = 0.0
    if problem.offset is not None:
        offset = problem.offset.values[rows].reshape(len(rows), -1)
    y, (kind, setting) = take_rows(problem.y, rows), objective(problem)
    classes = class_codes(problem)
    loss: Loss | None = None
    if (survival := problem.survival) is not None:
        loss = Cox(survival.event[rows], survival.time[rows], offset)
    elif classes is not None:
        loss = _class_loss(np.unique(classes[rows], return_inverse=True)[1], offset)
    elif (y := _as_numbers(y)).shape[1] > _MOST_OUTPUTS:
        loss = Loss(y @ _projection(y.shape[1]))
    elif problem.offset is not None and problem.offset.link == "logit":  # of shares
        loss = Logistic(y, offset)
    elif kind == "cox":  # XGBoost and CatBoost code censoring into the sign of y
        loss = Cox(y[:, 0] > 0, np.abs(y[:, 0]), offset)
    elif kind in ("pinball", "relative"):
        loss = Pinball(y - offset, setting)
        if kind == "relative" and y.all():
            weights = weights / np.abs(y).mean(axis=1)
    elif kind == "tweedie" and y.min() >= 0 and y.any(axis=0).all():
        loss = Tweedie(y, offset, setting)
    elif kind == "log" and y.min() > -1:
        loss = Loss(np.log(y) if y.min() > 0 else np.log1p(y), offset)
    weights = weights.clip(0) / max(weights.clip(0).mean(), np.finfo(float).tiny)
    return Target(loss or Loss(y, offset), weights)


def _class_loss(codes: np.ndarray, offset: Any) -> Loss:
    n_classes = codes.max() + 1
    if n_classes > _MOST_OUTPUTS:
        return Loss(_projection(n_classes)[codes])
    if n_classes == 2:
        return Logistic(codes[:, None] * 1.0, offset)
    fits = np.shape(offset)[1:] == (n_classes,)  # not if the rows lack a class
    return Softmax(np.eye(n_classes)[codes], offset if fits else 0.0)


def _projection(n_outputs: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(n_outputs, _MOST_OUTPUTS))


def _as_numbers(y: Any) -> np.ndarray:
    y = y.toarray() if issparse(y) else np.asarray(y)
    y = y.reshape(len(y), -1)
    try:
        return y.astype(float)
    except ValueError:  # several columns of labels
        return np.hstack([one[:, None] == np.unique(one) for one in y.T]).astype(float)
