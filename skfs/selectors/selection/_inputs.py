"""Checking X and y against the estimator, and choosing the form it gets them in."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.utils import check_array, check_consistent_length, get_tags

from ...features import (
    holds_columns,
    is_frame,
    is_pandas,
    is_stock,
    needs_narrowing,
    number_columns,
    refuse_precomputed,
    refuse_too_many_classes,
)


def prepare_table(
    X: Any, estimator: Any, scoring: Any, narrow: Any = None, fit_params: Any = ()
) -> Any:
    """Turn X into a numeric array where that cannot be noticed, as fits are quicker."""
    refuse_precomputed(estimator)
    if isinstance(X, np.ndarray) and X.dtype == object:
        return _as_numbers_if_possible(X)
    if not is_frame(X) or callable(scoring) or len(number_columns(X)) < X.shape[1]:
        return X
    if narrow is not None or any(map(holds_columns, fit_params)):
        return X
    has_functions = any(map(callable, estimator.get_params(deep=True).values()))
    if has_functions or not is_stock(estimator) or needs_narrowing(estimator):
        return X
    return check_array(X, ensure_all_finite=False)


def _as_numbers_if_possible(X: np.ndarray) -> np.ndarray:
    if any(isinstance(cell, str) for cell in X.flat):
        return X
    return check_array(X, ensure_all_finite=False)


def prepare_target(y: Any, X: Any, estimator: Any, scoring: Any) -> Any:
    """Check y; leave a Series as it is where the user's own code may want its index."""
    if y is None:
        if get_tags(estimator).target_tags.required:
            raise ValueError(
                f"{type(estimator).__name__} requires y to be passed, but the target "
                "y is None."
            )
        return None
    if is_pandas(y) and (callable(scoring) or not is_stock(estimator)):
        target = y
    else:
        target = y if issparse(y) else np.asarray(y)
    if target.ndim == 0:
        raise ValueError(f"y must have one entry per row of X. Got {y!r} instead.")
    check_consistent_length(X, target)
    if not issparse(target):
        _refuse_gaps_in_labels(np.asarray(target))
        if is_classifier(estimator):
            refuse_too_many_classes(target)
    return target


def _refuse_gaps_in_labels(y: np.ndarray) -> None:
    """Name a missing label, which would otherwise fail deep inside a sort."""
    if y.dtype != object or y.ndim != 1:
        return
    is_text = np.array([isinstance(label, str) for label in y])
    if is_text.any() and not is_text.all():
        row = int(is_text.argmin())
        raise ValueError(
            f"y has {y[row]!r} in row {row}, among labels that are strings. Drop the "
            "rows that have no label."
        )
