"""Checking the targets that a fitted policy is judged on."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from ..data import refuse_missing_labels


def checked_targets(policy: Any, X: Any, y: Any) -> np.ndarray:
    """Give labels as one column, and numbers as floats; one target is flat."""
    if y is None:
        raise ValueError("y is None, but a policy is judged by its targets. Give y.")
    refuse_missing_labels(y)
    if is_classifier(policy):
        y = column_or_1d(y)
        if y.dtype.kind == "O" and all(isinstance(label, Integral) for label in y):
            y = np.array(y.tolist())
    else:
        y = check_array(y, ensure_2d=False, dtype=float, input_name="y")
        y = y[:, 0] if y.shape[1:] == (1,) else y
    check_consistent_length(X, y)
    return y


def check_same_targets(y: np.ndarray, prediction: np.ndarray) -> None:
    if y.shape != prediction.shape:
        raise ValueError(
            f"y has the shape {y.shape}, but the policy's predictions have "
            f"{prediction.shape}. Give the targets that it was fitted on."
        )
