"""Fitting an estimator's per-column settings to a subset of the columns."""

from typing import Any

import numpy as np
from sklearn.base import clone


def narrow_estimator(
    estimator: Any, columns: np.ndarray, n_columns: int, names: tuple[str, ...] | None
) -> Any:
    """Give an unfitted clone that works on ``take_columns(X, columns)``.

    ``columns`` are sorted positions among X's ``n_columns``, called ``names``.
    """
    return clone(estimator)
