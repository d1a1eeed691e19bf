"""Columns on their way through preprocessing: a frame, an array or a sparse matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ....features import take_columns

# A column that is encoded wider than this, such as an identifier, is left to refits.
_MAX_WIDTH = 2048
_MAX_DENSE_WIDTH = 256
_SPARSE_SHARE = 0.2  # of the cells; with more, dense products are the faster
# A step's dense output may have this many cells, or this many for each of its input.
_MAX_CELLS = 2**25
_MAX_GROWTH = 10


class Block(NamedTuple):
    """Both sides of a split, with where each column came from."""

    train: Any
    test: Any
    sources: np.ndarray  # the column of X behind each
    inexact: np.ndarray  # whether its last bit may vary with the subset

    def take(self, positions: np.ndarray) -> "Block":
        return Block(
            take_columns(self.train, positions),
            take_columns(self.test, positions),
            self.sources[positions],
            self.inexact[positions],
        )

    def keep(self, mask: np.ndarray) -> "Block":
        if mask.all():
            return self
        if not mask.any():  # a polars frame without columns forgets its rows
            n_train, n_test = self.train.shape[0], self.test.shape[0]
            train, test = np.empty((n_train, 0)), np.empty((n_test, 0))
            return Block(train, test, self.sources[:0], self.inexact[:0])
        return self.take(np.flatnonzero(mask))


def too_wide(sources: np.ndarray, n_rows: int, *, dense: bool) -> np.ndarray:
    """Mark the output columns whose source is encoded too wide to keep."""
    _, owners, widths = np.unique(sources, return_inverse=True, return_counts=True)
    most = _MAX_WIDTH
    if dense:
        most = _MAX_DENSE_WIDTH
        if len(sources) > max(_MAX_CELLS // n_rows, _MAX_GROWTH * len(widths)):
            most = _MAX_GROWTH
    return widths[owners] > most


def mostly_zeros(X: Any) -> bool:
    """Tell whether X is better left sparse."""
    n_rows, n_columns = X.shape
    wide = sparse.issparse(X) and n_columns > _MAX_DENSE_WIDTH
    return wide and X.nnz < _SPARSE_SHARE * n_rows * n_columns


def side_by_side(parts: Sequence[Any]) -> Any:
    """Join columns, as a sparse matrix if any part is one."""
    if len(parts) == 1:
        return parts[0]
    if not any(map(sparse.issparse, parts)):
        return np.hstack(parts)
    return sparse.csc_array(sparse.hstack([sparse.csc_array(part) for part in parts]))


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Convert to float64, with NaN throughout any column that is not all numbers."""
    if values.dtype != object:
        return values
    numbers = np.full(values.shape, np.nan)
    for i, column in enumerate(values.T):
        kinds = set(map(type, column))
        if all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
            numbers[:, i] = column
    return numbers
