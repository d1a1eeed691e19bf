"""A StandardScaler before a tall matrix, fitted and applied with no copy of it."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ..._problem import Split
from .._chunks import checkpoint
from .._views import RowView
from ._last_bit import nearly_constant

_BLOCK_CELLS = 2**19


def scaled_views(
    scaler: Any, X: np.ndarray, split: Split
) -> tuple[RowView, RowView] | None:
    """Give a split's two sides, scaled; None if some column needs a closer look."""
    fitted, train = clone(scaler), RowView(X, split.train)
    ends = np.full((2, X.shape[1]), np.nan)
    step = max(_BLOCK_CELLS // X.shape[1], 1)
    for start in range(0, len(train), step):
        checkpoint()
        block = train[start : start + step]
        fitted.partial_fit(block)
        np.fmin(ends[0], block.min(axis=0), out=ends[0])
        np.fmax(ends[1], block.max(axis=0), out=ends[1])
    scaling = np.ones((2, X.shape[1]))
    scaling[0] = fitted.mean_ if scaler.with_mean else 0
    scaling[1] = fitted.scale_ if scaler.with_std else 1
    # Equal whole numbers add up exactly; other columns with no spread are noise.
    steady = (ends[0] == ends[1]) & (ends[0] % 1 == 0) & (np.abs(ends[0]) < 2**20)
    if (nearly_constant(ends, 0.0) & ~steady).any() or not np.isfinite(scaling).all():
        return None
    return RowView(X, split.train, scaling), RowView(X, split.test, scaling)
