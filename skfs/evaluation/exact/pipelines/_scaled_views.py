"""A lone StandardScaler before a matrix, applied as rows are read.

The real one would copy the fold several times, and take longer than a linear search.
Means and scales agree with its own up to their last bits.
"""

from typing import Any

import numpy as np

from ..._problem import Split
from .._views import RowView
from ..models._blocks import EVERY_COLUMN, centred_blocks, column_means
from ._last_bit import LEAST_RANGE, nearly_constant

# Beyond these deviations, squares may underflow or overflow.
_SAFE = 1e-100, 1e100


def standardised(
    scaler: Any, X: np.ndarray, split: Split, *, lazily: bool
) -> tuple[Any, Any] | None:
    """Give a split's two sides, scaled; None if some column needs a closer look.

    They are views if ``lazily``, and arrays otherwise.
    """
    train: Any = RowView(X, split.train)
    train = train if lazily else train[:]
    with np.errstate(all="ignore"):
        mean = column_means(train, EVERY_COLUMN, None)
        blocks = centred_blocks(train, EVERY_COLUMN, mean, None)
        squares = sum(np.einsum("ij,ij->j", block, block) for _, block in blocks)
        scale = np.sqrt(squares / len(train))
    # Equal whole numbers add up exactly; other columns with no spread are noise.
    steady = (scale == 0) & (mean % 1 == 0) & (np.abs(mean) < 2**20)
    if not (steady | (scale > _SAFE[0]) & (scale < _SAFE[1])).all():
        return None
    narrow = np.flatnonzero(~steady & (scale < LEAST_RANGE * np.abs(mean)))
    if any(nearly_constant(train[:, column], 0.0) for column in narrow):
        return None
    scale[steady | (not scaler.with_std)] = 1
    scaling = np.array([mean * bool(scaler.with_mean), scale])
    test = RowView(X, split.test, scaling)
    if lazily:
        return RowView(X, split.train, scaling), test
    train -= scaling[0]
    train /= scale
    return train, test[:]
