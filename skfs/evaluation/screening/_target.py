"""The target as the stand-in learns it, and the rows that it learns from."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier, is_regressor

from ...features import take_rows
from .._problem import Problem

_MOST_OUTPUTS = 12  # the work grows with them; more are projected down to this many
_OUTLIER_SHARE = 0.002  # at each end; one wild target must not decide every split


class Target(NamedTuple):
    """Targets with a column for each output, and the classes' codes if it has any."""

    values: np.ndarray
    classes: np.ndarray | None
    weights: np.ndarray


def can_learn(y: Any) -> bool:
    """Tell whether y is a table of labels or numbers, unlike a survival target."""
    if y is None or issparse(y):
        return y is not None
    y = np.asarray(y)
    if y.dtype.kind == "O":
        return all(map(np.isscalar, y.flat))
    return y.dtype.kind in "biuUS" or (y.dtype.kind == "f" and np.isfinite(y).all())


def class_codes(problem: Problem) -> np.ndarray | None:
    """Number each row's class; None unless the target is one column of classes."""
    if issparse(problem.y) or is_regressor(problem.estimator):
        return None
    y = np.asarray(problem.y)
    labelled = is_classifier(problem.estimator) or y.dtype.kind in "bOUS"
    if not labelled or y.size > len(y):
        return None
    return np.unique(y.ravel(), return_inverse=True)[1]


def sample_rows(
    rows: np.ndarray, classes: np.ndarray | None, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Take at most ``size`` of ``rows``, in order; the largest classes give way."""
    if len(rows) <= size:
        return rows
    rows = rng.permutation(rows)
    if classes is not None:
        rows = rows[np.argsort(classes[rows], kind="stable")]
        codes = classes[rows]
        place_in_class = np.arange(len(rows)) - np.searchsorted(codes, codes)
        rows = rows[np.argsort(place_in_class, kind="stable")]
    return np.sort(rows[:size])


def encode_target(
    problem: Problem,
    classes: np.ndarray | None,
    rows: np.ndarray,
    rng: np.random.Generator,
) -> Target:
    """Give the target of ``rows``: indicators of a few classes, or standard scores."""
    weights = np.ones(len(rows))
    for given in (problem.score_weight, problem.fit_weight):
        weights = weights if given is None else np.asarray(given, dtype=float)[rows]
    weights = weights.clip(0) / max(weights.clip(0).mean(), np.finfo(float).tiny)
    if classes is None:
        values = _as_numbers(take_rows(problem.y, rows))
        if values.shape[1] > _MOST_OUTPUTS:
            values = values @ rng.normal(size=(values.shape[1], _MOST_OUTPUTS))
        return Target(_standardised(values), None, weights)
    codes = np.unique(classes[rows], return_inverse=True)[1]
    n_classes = codes.max() + 1
    if n_classes > _MOST_OUTPUTS:
        values = rng.normal(size=(n_classes, _MOST_OUTPUTS))[codes]
        return Target(_standardised(values), None, weights)
    # Halfway to balanced classes: rare ones count for more in AUC, F1 and recall.
    lift = np.bincount(codes)[codes] ** -0.5
    values = np.eye(n_classes)[codes, 1 if n_classes == 2 else 0 :]
    return Target(np.ascontiguousarray(values), codes, weights * lift / lift.mean())


def _as_numbers(y: Any) -> np.ndarray:
    y = y.toarray() if issparse(y) else np.asarray(y)
    y = y.reshape(len(y), -1)
    try:
        return y.astype(float)
    except ValueError:  # several columns of labels
        return np.hstack([one[:, None] == np.unique(one) for one in y.T]).astype(float)


def _standardised(values: np.ndarray) -> np.ndarray:
    ends = np.quantile(values, [_OUTLIER_SHARE, 1 - _OUTLIER_SHARE], axis=0)
    values = np.where(ends[0] < ends[1], values.clip(*ends), values)
    deviation = values.std(axis=0)
    values = (values - values.mean(axis=0)) / np.where(deviation > 0, deviation, 1)
    return np.ascontiguousarray(values)
